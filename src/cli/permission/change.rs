//! `apx permission set`, `allow`, `revoke` and `risk`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::show::{switch, tool_list};
use crate::action::{Catalog, Grade};
use crate::cli::context::Context;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, Format};
use crate::finding::Finding;
use crate::machine::card::Autonomy;
use crate::machine::config::{Config, Permissions, edit};
use crate::machine::files::{Reader, real_path};
use crate::machine::home::Home;
use crate::machine::project::{Manifest, Project};
use crate::machine::rules::load_rules;
use crate::machine::scaffold;
use crate::machine::workplace::unknown_mode_flag;
use crate::text::{is_unprintable, nearest, printable};

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Scope {
    /// Change it for this project only, on this machine
    #[arg(long)]
    project: bool,
}

pub fn mode(word: &str, scope: Scope, format: Format) -> Outcome {
    let (policy, faults) = load_rules(&mut Reader::default(), &Home::from_env()?, None);
    let name = Autonomy::named(word).map_or(word, |mode| mode.name());
    // A built-in mode can be set whatever is wrong with the policy.
    if Autonomy::named(word).is_none() && !faults.is_empty() {
        return Err(faults.into());
    }
    let root = policy.root_of(policy.mode(name).ok_or_else(|| {
        let fault = unknown_mode_flag(word, &policy);
        Failure::new(fault.message, fault.help)
    })?);
    let target = Target::of(scope)?;
    target.change(|path| edit::set_mode(path, name, root))?;
    target.warn_if_overridden("permission_mode", |own| {
        own.permission_mode.is_some() || own.policy_mode.is_some()
    });
    target.print(format, json!({"permission_mode": name}), &format!("permission_mode={name}"))
}

pub fn tools(words: &[String], allow: bool, scope: Scope, format: Format) -> Outcome {
    let names: Vec<&str> = words.iter().map(|word| word.trim()).filter(|name| !name.is_empty()).collect();
    let is_odd =
        |name: &&&str| allow && name.contains(|c: char| c == '*' || c.is_whitespace() || is_unprintable(c));
    if let Some(name) = names.iter().find(is_odd).or(names.is_empty().then_some(&"")) {
        let help =
            "give exact names such as `read_file`; for a command or a pattern, write a rule in the policy";
        return Err(Failure::usage(format!("`{name}` is not the name of a tool"), help));
    }
    let catalog = Catalog::default();
    for name in names.iter().filter(|name| allow && !catalog.knows_tool(name)) {
        let help = nearest(name, catalog.tool_names()).map(|near| format!("did you mean `{near}`?"));
        output::warning(&format!("unknown tool `{name}`"), &help.unwrap_or_default());
    }
    let target = Target::of(scope)?;
    let global = if scope.project { load(&target.home.config())? } else { Config::default() };
    let inherited: Vec<&str> = global.permissions.allowed_tools().collect();
    let (add, remove): (&[&str], &[&str]) = if allow { (&names, &[]) } else { (&[], &names) };
    let change = target.change(|path| edit::change_tools(path, &inherited, add, remove))?;
    for name in remove.iter().filter(|name| !change.before.iter().any(|tool| tool == *name)) {
        let near = nearest(name, change.before.iter().map(String::as_str));
        let help = near.map(|near| format!("did you mean `{near}`?")).unwrap_or_default();
        output::warning(&format!("`{name}` was not in `allowed_tools`"), &help);
    }
    target.warn_if_overridden("allowed_tools", |own| own.allowed_tools.is_some());
    let listed: Vec<&str> = change.after.iter().map(String::as_str).collect();
    target.print(format, json!({"allowed_tools": listed}), &format!("allowed_tools={}", tool_list(&listed)))
}

pub fn risk(on: bool, confirm_at: Option<Grade>, scope: Scope, format: Format) -> Outcome {
    let target = Target::of(scope)?;
    target.change(|path| edit::set_risk_gate(path, on, confirm_at))?;
    target.warn_if_overridden("security_risk", |own| {
        own.risk_gate.is_some() || (confirm_at.is_some() && own.confirm_at.is_some())
    });
    let (mut result, mut line) = (json!({"risk_gate": on}), format!("risk_gate={}", switch(on)));
    if let Some(grade) = confirm_at {
        result["confirm_at"] = json!(grade);
        line += &format!(" confirm_at={grade}");
    }
    target.print(format, result, &line)
}

/// The config file that a command changes.
struct Target {
    home: Home,
    path: PathBuf,
    /// The project whose own config it is; none for the global one.
    project: Option<Project>,
}

impl Target {
    fn of(scope: Scope) -> Result<Self, Failure> {
        if !scope.project {
            let home = Home::from_env()?;
            return Ok(Self { path: home.config(), home, project: None });
        }
        let mut context = Context::here()?;
        context.require_manifest()?;
        if context.project.config(&context.home).is_none() {
            scaffold::ensure_id(&context.project.root)?;
            context = Context::here()?;
        }
        let Context { home, project } = context;
        let path = project.config(&home).ok_or_else(|| Failure::new("the project has no `apx_id`", ""))?;
        Ok(Self { home, path, project: Some(project) })
    }

    /// Makes the edit without loading the settings first, so that it can mend them.
    fn change<T>(&self, edit: impl FnOnce(&Path) -> Result<T, Finding>) -> Result<T, Failure> {
        let outcome = edit(&self.path)?;
        if let Some(project) = &self.project {
            edit::list_project(&self.home, project)?;
            self.warn_if_shared(project);
        }
        for fault in load(&self.path).err().unwrap_or_default() {
            let message = format!("{}:{}: {}", self.home.abbreviate(&self.path), fault.line(), fault.message);
            output::warning(&message, "every call is denied until that is mended too");
        }
        Ok(outcome)
    }

    fn warn_if_shared(&self, project: &Project) {
        let id = |manifest: Option<Manifest>| manifest.and_then(|manifest| manifest.apx_id);
        let listed = load(&self.home.config()).unwrap_or_default().projects;
        for other in listed.iter().map(|path| real_path(path)) {
            let theirs = id(Manifest::load(&mut Reader::default(), &other).ok().flatten());
            if other != project.main && other != project.root && theirs == id(project.manifest.clone()) {
                let other = self.home.abbreviate(other);
                let help = "to part them, remove `apx_id` from this project's `.apc/project.json` and set both again";
                output::warning(&format!("`{other}` has the same `apx_id`, so it shares this config"), help);
            }
        }
    }

    fn warn_if_overridden(&self, key: &str, overrides: impl FnOnce(&Permissions) -> bool) {
        let own = || load(&Context::here().ok()?.project.config(&self.home)?).ok();
        if self.project.is_none() && own().is_some_and(|own| overrides(&own.permissions)) {
            output::warning(
                &format!("this project has its own `{key}`"),
                "add `--project` to change that one",
            );
        }
    }

    fn print(&self, format: Format, mut result: Value, line: &str) -> Outcome {
        result["file"] = json!(self.path.to_string_lossy());
        format.print(&result, || format!("{}\n", printable(line)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn load(path: &Path) -> Result<Config, Vec<Finding>> {
    Config::load(&mut Reader::default(), path)
}
