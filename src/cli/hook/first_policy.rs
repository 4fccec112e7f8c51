//! The policy that `apx hook install` writes for someone who has none: starters, and the client's own rules.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;

use crate::action::shell_quoted;
use crate::analysis::import::{self, Format, Imported};
use crate::analysis::starters_for;
use crate::cli::context::Context;
use crate::cli::failure::Failure;
use crate::cli::output;
use crate::cli::policy::report_notes;
use crate::finding::Finding;
use crate::hook::Client;
use crate::hook::settings::Settings;
use crate::limits;
use crate::machine::edit::{Access, edit};
use crate::machine::files::Reader;
use crate::policy::STARTERS;
use crate::text::printable;

#[derive(Debug, clap::Args)]
pub struct Wishes {
    /// Put the client's own permission rules into the first policy
    #[arg(long)]
    import: bool,
    /// Use this starter in the first policy; give it again for another
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(STARTERS.map(|(name, _)| name)))]
    starter: Vec<String>,
    /// Do not offer a first policy
    #[arg(long, conflicts_with_all = ["import", "starter"])]
    no_policy: bool,
}

impl Wishes {
    /// The text of the policy that the flags or, failing those, the person asks for.
    pub fn draft(
        self,
        policy: &Path,
        settings: &Settings,
        context: &Context,
        may_offer: bool,
    ) -> Result<Option<String>, Failure> {
        let is_told = self.import || !self.starter.is_empty() || self.no_policy;
        if policy.exists() {
            self.decline(policy, settings, context)?;
            return Ok(None);
        }
        let offers = may_offer && !is_told && io::stdin().is_terminal() && io::stderr().is_terminal();
        let rules = if offers { offer_rules(settings, context)? } else { self.asked_rules(settings)? };
        let starters = if offers { offer_starters(context)? } else { self.starter };
        let uses: String = starters.iter().map(|name| format!("use \"starter:{name}\"\n")).collect();
        let mut parts: Vec<&str> = rules.iter().map(|(_, rules)| rules.policy.as_str()).collect();
        parts.splice(..0, (!uses.is_empty()).then_some(uses.as_str()));
        rules.iter().for_each(|(_, rules)| report_notes(&rules.notes));
        Ok((!parts.is_empty()).then(|| parts.join("\n")))
    }

    fn asked_rules(&self, settings: &Settings) -> Result<Vec<(PathBuf, Imported)>, Finding> {
        let rules = if self.import { client_rules(settings)? } else { Vec::new() };
        if self.import && rules.is_empty() {
            output::warning(&format!("{} has no rules to import", settings.client.title()), "");
        }
        Ok(rules)
    }

    /// Says how to get what the flags ask for into a policy that is already there.
    fn decline(&self, policy: &Path, settings: &Settings, context: &Context) -> Result<(), Finding> {
        let spelt = |path: &Path| match path.strip_prefix(&context.home.user) {
            Ok(rest) => format!("~/{}", shell_quoted(&rest.to_string_lossy())),
            Err(_) => shell_quoted(&path.to_string_lossy()),
        };
        let files = if self.import { settings.rule_files()? } else { Vec::new() };
        let imports =
            files.iter().map(|file| format!("run `apx policy import {} >> {}`", spelt(file), spelt(policy)));
        let steps: Vec<String> =
            self.starter.iter().map(|name| format!("add `use \"starter:{name}\"`")).chain(imports).collect();
        if !steps.is_empty() {
            output::warning(
                &format!("you have a policy, so {} is left as it is", spelt(policy)),
                &steps.join("; "),
            );
        }
        Ok(())
    }
}

/// Writes the policy unless there is one by now, and says whether it did.
pub fn write(policy: &Path, text: String) -> Result<bool, Finding> {
    edit(policy, limits::FILE_BYTES, Access::Private, |old| Ok(old.map_or(text, |old| old.text.clone())))
}

/// Each of the client's files that has any rules.
fn client_rules(settings: &Settings) -> Result<Vec<(PathBuf, Imported)>, Finding> {
    let format = match settings.client {
        Client::ClaudeCode => Format::ClaudeCode,
        Client::Codex => Format::Codex,
        Client::Gemini => Format::Gemini,
    };
    let mut all = Vec::new();
    for file in settings.rule_files()? {
        let source = Reader::default().read(&file, limits::FILE_BYTES)?;
        let Some(source) = source.filter(|source| !source.text.trim().is_empty()) else { continue };
        let rules =
            import::import(&source, import::Options { format: Some(format), is_user_settings: true })?;
        if !rules.notes.is_empty()
            || rules.policy.lines().any(|line| !line.is_empty() && !line.starts_with('#'))
        {
            all.push((file, rules));
        }
    }
    Ok(all)
}

fn offer_rules(settings: &Settings, context: &Context) -> Result<Vec<(PathBuf, Imported)>, Failure> {
    // Nobody has asked for these rules yet, so a fault in them does not stop the install.
    let rules = client_rules(settings).unwrap_or_else(|fault| {
        output::warning(&format!("cannot import `{}`: {}", fault.source.name, fault.message), &fault.help);
        Vec::new()
    });
    let files: Vec<String> = rules.iter().map(|(file, _)| context.home.abbreviate(file)).collect();
    let question = format!("Import your rules from {}?", printable(&files.join(", ")));
    Ok(if !rules.is_empty() && output::confirm(&question)? { rules } else { Vec::new() })
}

fn offer_starters(context: &Context) -> Result<Vec<String>, Failure> {
    let files = Reader::default().list(&context.project.root)?;
    let starters = starters_for(files.iter().filter_map(|file| file.file_name()?.to_str()));
    let question = format!(
        "A starter lets everyday edits, builds, tests and commits run unasked. A build runs the project's code.\n\
         Use the starters that fit here ({})?",
        starters.join(", ")
    );
    Ok(if output::confirm(&question)? {
        starters.into_iter().map(str::to_owned).collect()
    } else {
        Vec::new()
    })
}
