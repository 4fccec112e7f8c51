//! `apx policy show`.

use std::fmt::Write;
use std::process::ExitCode;

use serde_json::json;

use crate::action::Call;
use crate::analysis::HeldMode;
use crate::cli::deciding::Deciding;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{BOLD, DIM, Format};
use crate::eval::{Evaluator, Hold};
use crate::policy::{self, BUILT_INS, Rule, STARTERS, Scope, Verdict};
use crate::text::{nearest, one_of, printable};

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  apx policy show --agent reviewer\n  apx policy show floor")]
pub struct Arguments {
    /// Print this built-in file: total, automatico, permiso, floor or starter:NAME
    name: Option<String>,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let Some(name) = self.name else {
            self.deciding
                .gate()?
                .with_evaluator(&Call::default(), |evaluator, _| in_force(evaluator, self.format))??;
            return Ok(ExitCode::SUCCESS);
        };
        let starters = STARTERS.iter().map(|(name, text)| (format!("starter:{name}"), *text));
        let files: Vec<(String, &str)> =
            BUILT_INS.iter().map(|(name, text)| ((*name).to_owned(), *text)).chain(starters).collect();
        let Some((name, text)) =
            files.iter().find(|(known, _)| *known == name || known.strip_prefix("starter:") == Some(&name))
        else {
            let names = || files.iter().map(|(name, _)| name.as_str());
            let near =
                nearest(&name, names()).map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
            return Err(Failure::usage(
                format!("no built-in file is called `{name}`"),
                format!("{near}use {}; for a mode of your own, `--mode NAME`", one_of(names())),
            ));
        };
        self.format.print(&json!({"name": name, "text": text}), || (*text).to_owned())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn in_force(evaluator: &Evaluator<'_>, format: Format) -> std::io::Result<()> {
    let (policy, modes) = (evaluator.policy, &evaluator.standing.modes);
    let counts = |rule: &&Rule| {
        let is_denial = rule.outcome == policy::Outcome::Verdict(Verdict::Deny);
        modes
            .iter()
            .any(|held| evaluator.is_in_force(rule, held.mode) && (held.hold == Hold::Fully || is_denial))
    };
    let block = |rule: &Rule| match rule.scope {
        Scope::Top => None,
        Scope::Floor => Some("floor".to_owned()),
        Scope::Mode(mode) => Some(format!("mode {}", policy.modes[mode].name)),
        Scope::Agent(agent) => Some(format!("agent {}", policy.agents[agent].name)),
        Scope::Project(project) => {
            Some(format!("project {}", crate::text::quoted(&policy.projects[project].name)))
        }
    };
    let rules: Vec<&Rule> = policy.rules.iter().filter(counts).collect();
    let line = |rule: &Rule| policy.source(rule.at).line(rule.at.span.start);
    let modes: Vec<HeldMode> = modes.iter().map(|held| HeldMode::of(evaluator, held)).collect();
    let listed = rules.iter().map(|rule| json!({"file": policy.source(rule.at).name, "line": line(rule), "block": block(rule), "text": policy.text(rule.at)}));
    format.print(&json!({"modes": modes, "rules": listed.collect::<Vec<_>>()}), || {
        let (mut text, mut heading) = (super::explanation::modes(&modes), None);
        for rule in &rules {
            if heading.replace((rule.at.file, rule.scope)) != Some((rule.at.file, rule.scope)) {
                let (file, block) = (
                    evaluator.site.place.shorten(&policy.source(rule.at).name),
                    block(rule).map(|block| format!(", {block}")).unwrap_or_default(),
                );
                _ = writeln!(text, "\n{BOLD}{}{BOLD:#}", printable(&(file + &block)));
            }
            for (number, written) in (line(rule)..).zip(policy.text(rule.at).lines()) {
                _ = writeln!(text, "{DIM}{number:>4}{DIM:#}  {}", printable(&written.replace('\t', "  ")));
            }
        }
        text
    })
}
