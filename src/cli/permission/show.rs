//! `apx permission show`.

use std::process::ExitCode;

use serde_json::json;

use crate::action::Call;
use crate::cli::deciding::Deciding;
use crate::cli::failure::Outcome;
use crate::cli::output::{self, Format};
use crate::cli::render;
use crate::eval::{Evaluator, ModeOrigin};
use crate::finding::Finding;
use crate::machine::config::Permissions;
use crate::machine::gate::Options;
use crate::machine::home::Home;
use crate::machine::located::Located;
use crate::policy::BUILT_IN_MODES;
use crate::text::printable;

pub fn run(format: Format) -> Outcome {
    let mut gate = Deciding::default().gate()?;
    let (name, chosen_at) =
        gate.with_evaluator(&Call::default(), |evaluator, _| strictest_mode(evaluator))?;
    let (_, Options { home, .. }, workplace) = gate.workplace(&Call::default());
    let configs = &workplace.loaded().map_err(<[Finding]>::to_vec)?.configs;
    render::report(&[configs.global.warnings(), configs.project.warnings()].concat());

    let mut here = configs.permissions();
    if configs.only_tightens {
        hold_to(&mut here, &configs.global.permissions);
        output::warning(
            "this project's config can only tighten, since its folder is not listed under `projects`",
            "if the config is meant for this folder, run `apx permission set MODE --project`",
        );
    }

    let tools: Vec<&str> = here.allowed_tools().collect();
    let rows = [
        ("permission_mode", name.clone(), chosen_at.as_ref().map(|(file, line)| (file.as_str(), *line))),
        ("allowed_tools", tool_list(&tools), origin(&here.allowed_tools)),
        ("risk_gate", switch(here.risk_gate()).to_owned(), origin(&here.risk_gate)),
        ("confirm_at", here.confirm_at().to_string(), origin(&here.confirm_at)),
        ("confirm_unknown", switch(here.confirm_unknown()).to_owned(), origin(&here.confirm_unknown)),
    ];
    let sources: serde_json::Map<_, _> = (rows.iter())
        .map(|(key, _, origin)| {
            ((*key).to_owned(), json!(origin.map(|(file, line)| json!({"file": file, "line": line}))))
        })
        .collect();
    let result = json!({
        "permission_mode": name,
        "allowed_tools": tools,
        "risk_gate": here.risk_gate(),
        "confirm_at": here.confirm_at(),
        "confirm_unknown": here.confirm_unknown(),
        "sources": sources,
        "project_config_only_tightens": configs.only_tightens,
    });
    format.print(&result, || {
        let table =
            output::table(&rows.map(|(key, value, origin)| [key.to_owned(), value, place(home, origin)]));
        format!(
            "permission_mode={}\nallowed_tools={}\n\n{table}",
            printable(&name),
            printable(&tool_list(&tools))
        )
    })?;
    Ok(ExitCode::SUCCESS)
}

/// The baseline, with the file and line that chose it. Where a call is held to several, the one with the strictest root.
fn strictest_mode(evaluator: &Evaluator<'_>) -> (String, Option<(String, usize)>) {
    let policy = evaluator.policy;
    let strictness = |mode| BUILT_IN_MODES.iter().position(|root| *root == policy.root_of(mode));
    let held = evaluator.standing.modes.iter().rev().max_by_key(|held| strictness(held.mode));
    let origin = held.and_then(|held| match &held.origin {
        ModeOrigin::Config(file, line) => Some((file.clone(), *line)),
        ModeOrigin::ProjectBlock(at) => {
            Some((policy.source(*at).name.clone(), policy.source(*at).line(at.span.start)))
        }
        _ => None,
    });
    (held.map(|held| policy.modes[held.mode].name.to_string()).unwrap_or_default(), origin)
}

/// `allowed_tools` as the Node APX prints it.
pub fn tool_list(tools: &[&str]) -> String {
    if tools.is_empty() { "(none)".to_owned() } else { tools.join(",") }
}

pub fn switch(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

/// Puts the global value back wherever the project's is looser.
fn hold_to(here: &mut Permissions, global: &Permissions) {
    if let Some(tools) = &mut here.allowed_tools {
        tools.value.retain(|tool| global.allowed_tools().any(|allowed| allowed == tool.value));
    }
    if global.risk_gate() && !here.risk_gate() {
        here.risk_gate.clone_from(&global.risk_gate);
    }
    if global.confirm_at() < here.confirm_at() {
        here.confirm_at.clone_from(&global.confirm_at);
    }
    if global.confirm_unknown() && !here.confirm_unknown() {
        here.confirm_unknown.clone_from(&global.confirm_unknown);
    }
}

fn origin<T>(value: &Option<Located<T>>) -> Option<(&str, usize)> {
    value.as_ref().map(|value| (value.source.name.as_str(), value.line()))
}

fn place(home: &Home, origin: Option<(&str, usize)>) -> String {
    origin.map_or("by default".to_owned(), |(file, line)| format!("from {}:{line}", home.abbreviate(file)))
}
