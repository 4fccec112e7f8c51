//! Edits to a config file that keep every other key, and the layout.

use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject};

use crate::action::Grade;
use crate::finding::Finding;
use crate::machine::edit::Access;
use crate::machine::files::about;
use crate::machine::home::Home;
use crate::machine::json::{self, Fields};
use crate::machine::project::Project;

/// Stores a mode whose built-in root is `root`, whatever was there.
///
/// The Node APX takes a mode that it does not know for `total`, so a custom name goes in a key of its own.
pub fn set_mode(path: &Path, mode: &str, root: &str) -> Result<bool, Finding> {
    let check = |fields: &mut Fields<'_>, agent: Section<'_>| {
        fields.value(agent, "permission_mode");
        fields.value(agent, "policy_mode");
    };
    edit_agent(path, check, |agent| {
        json::set(agent, "permission_mode", root);
        if mode != root {
            json::set(agent, "policy_mode", mode);
        } else if let Some(custom) = agent.get("policy_mode") {
            custom.remove();
        }
    })
}

/// `allowed_tools` on each side of an edit.
#[derive(Debug, Default)]
pub struct ToolChange {
    /// The names that were listed.
    pub before: Vec<String>,
    /// The names that are listed now.
    pub after: Vec<String>,
}

/// Adds and removes names in `allowed_tools`. A file without that list starts from `inherited`, since its
/// list will replace the one below it.
pub fn change_tools(
    path: &Path,
    inherited: &[&str],
    add: &[&str],
    remove: &[&str],
) -> Result<ToolChange, Finding> {
    let mut change = ToolChange::default();
    let check = |fields: &mut Fields<'_>, agent: Section<'_>| drop(fields.texts(agent, "allowed_tools"));
    edit_agent(path, check, |agent| {
        if agent.array_value("allowed_tools").is_none() {
            json::set(agent, "allowed_tools", inherited.to_vec());
        }
        let list = agent.array_value_or_set("allowed_tools");
        for item in list.elements() {
            let name = json::text_of(&item).unwrap_or_default();
            if remove.contains(&name.as_str()) {
                item.remove();
            } else {
                change.after.push(name.clone());
            }
            change.before.push(name);
        }
        for tool in add {
            if !change.after.iter().any(|name| name == tool) {
                list.append((*tool).into());
                change.after.push((*tool).to_owned());
            }
        }
    })?;
    Ok(change)
}

/// Turns the risk gate on or off, and sets its threshold if one is given.
pub fn set_risk_gate(path: &Path, enabled: bool, confirm_at: Option<Grade>) -> Result<bool, Finding> {
    let check = |fields: &mut Fields<'_>, agent: Section<'_>| {
        let risk = fields.object(agent, "security_risk");
        fields.value(risk, "enabled");
        fields.value(risk, "confirm_at");
    };
    edit_agent(path, check, |agent| {
        let risk = agent.object_value_or_set("security_risk");
        json::set(&risk, "enabled", enabled);
        if let Some(grade) = confirm_at {
            json::set(&risk, "confirm_at", grade.name());
        }
    })
}

/// Lists the project under `projects` in the global config, which lets its own config loosen.
pub fn list_project(home: &Home, project: &Project) -> Result<bool, Finding> {
    let folder = storable(&project.main)?;
    let check = |fields: &mut Fields<'_>, root: &jsonc_parser::ast::Object<'_>| {
        fields.list(Some(root), "projects");
    };
    json::edit(&home.config(), Access::Private, check, |root| {
        let list = root.array_value_or_set("projects");
        let path = |entry: &CstNode| json::text_of(&entry.as_object()?.get("path")?.value()?);
        if !list.elements().iter().filter_map(path).any(|path| Path::new(&path) == project.main) {
            // The Node APX numbers projects by their position, so a new one goes last.
            list.append(CstInputValue::Object(vec![("path".to_owned(), folder.into())]));
        }
    })
}

/// A folder's path as JSON can hold it. A lossy spelling could name another folder.
pub(in crate::machine) fn storable(folder: &Path) -> Result<&str, Finding> {
    folder.to_str().ok_or_else(|| {
        about(
            folder,
            "bad-encoding",
            format!("the path `{}` is not UTF-8", folder.display()),
            "rename the folder",
        )
    })
}

type Section<'a> = Option<&'a jsonc_parser::ast::Object<'a>>;

fn edit_agent(
    path: &Path,
    check: impl FnOnce(&mut Fields<'_>, Section<'_>),
    change: impl FnOnce(&CstObject),
) -> Result<bool, Finding> {
    json::edit(
        path,
        Access::Private,
        |fields, root| {
            let agent = fields.object(Some(root), "super_agent");
            check(fields, agent);
        },
        |root| change(&root.object_value_or_set("super_agent")),
    )
}
