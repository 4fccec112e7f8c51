//! `apx permission show`.

use std::process::ExitCode;

use serde_json::json;

use super::names::Modes;
use crate::cli::context::Context;
use crate::cli::failure::Outcome;
use crate::cli::output::{self, Format};
use crate::cli::render;
use crate::machine::card::Autonomy;
use crate::machine::config::{Configs, Permissions};
use crate::machine::files::Reader;
use crate::machine::home::Home;
use crate::machine::located::Located;
use crate::text::printable;

pub fn run(format: Format) -> Outcome {
    let Context { home, project } = Context::here()?;
    let configs = Configs::load(&mut Reader::default(), &home, &project)?;
    render::report(&[configs.global.warnings(), configs.project.warnings()].concat());

    let modes = Modes::load();
    let mut here = configs.permissions();
    let mut mode = modes.chosen(&here)?.cloned();
    if configs.only_tightens {
        let global = modes.chosen(&configs.global.permissions)?;
        let strictness = |mode: Option<&Located<String>>| {
            mode.and_then(|mode| modes.root_of(&mode.value)).unwrap_or_default() as u8
        };
        if strictness(global) > strictness(mode.as_ref()) {
            mode = global.cloned();
        }
        hold_to(&mut here, &configs.global.permissions);
        output::warning(
            "this project's config can only tighten, since its folder is not listed under `projects`",
            "if the config is meant for this folder, run `apx permission set MODE --project`",
        );
    }

    let name = mode.as_ref().map_or(Autonomy::default().name(), |mode| &mode.value);
    let tools: Vec<&str> = here.allowed_tools().collect();
    let rows = [
        ("permission_mode", name.to_owned(), origin(&mode)),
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
            output::table(&rows.map(|(key, value, origin)| [key.to_owned(), value, place(&home, origin)]));
        format!(
            "permission_mode={}\nallowed_tools={}\n\n{table}",
            printable(name),
            printable(&tool_list(&tools))
        )
    })?;
    Ok(ExitCode::SUCCESS)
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
