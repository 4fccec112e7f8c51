//! Settings that someone meant and that apx does not read.

use std::sync::Arc;

use jsonc_parser::ast::Object;

use crate::finding::{Finding, Source};
use crate::limits;
use crate::machine::files::Reader;
use crate::machine::json;
use crate::machine::project::{MANIFEST, Project};
use crate::text::nearest;

/// The keys that are read, by the object that holds them.
const LEVELS: [(&str, &[&str]); 3] = [
    ("", &["super_agent"]),
    ("super_agent", &["permission_mode", "policy_mode", "allowed_tools", "security_risk"]),
    ("super_agent.security_risk", &["enabled", "confirm_at", "confirm_unknown"]),
];

/// Warnings about permission settings under the project's `.apc/`, where they are never read.
pub fn committed_settings(reader: &mut Reader, project: &Project) -> Vec<Finding> {
    let help = "a repository cannot say what may run; use `apx permission set MODE --project`, or a \
                `project` block in this machine's policy";
    let mut warnings = Vec::new();
    for name in [".apc/config.json", MANIFEST, ".apc/policy.apxp"] {
        let Ok(Some(source)) = reader.read(&project.root.join(name), limits::FILE_BYTES) else { continue };
        let mut warn = |what: &str, span| {
            let message = format!("{what} in `{name}` is never read");
            warnings.push(Finding::warning("committed-settings", &source, span, message, help));
        };
        if name.ends_with(".apxp") {
            warn("the policy", (0..0).into());
        } else if let Ok(root) = json::parse(&source) {
            let keys =
                objects(&root).flat_map(|(_, object)| &object.properties).map(|property| &property.name);
            for key in keys.filter(|key| LEVELS[1].1.contains(&key.as_str())) {
                warn(&format!("`{}`", key.as_str()), json::inside_quotes(key));
            }
        }
    }
    warnings
}

pub(super) fn stray_keys(source: &Arc<Source>) -> Vec<Finding> {
    let Ok(root) = json::parse(source) else { return Vec::new() };
    let mut warnings = Vec::new();
    for (known, object) in objects(&root) {
        for name in object.properties.iter().map(|property| &property.name) {
            let key = name.as_str();
            // The Node APX has an `enabled` of its own at several levels.
            if known.contains(&key) || key == "enabled" {
                continue;
            }
            let warn = |help: &str| {
                let message = format!("the key `{key}` is not read here");
                Finding::warning("stray-key", source, json::inside_quotes(name), message, help)
            };
            let last = key.rsplit('.').next().unwrap_or(key);
            let belongs = |(_, keys): &&(&str, &[&str])| keys.contains(&last);
            if let Some((place, _)) = LEVELS.iter().skip(1).find(belongs) {
                warnings.push(warn(&format!("`{last}` belongs inside the object `{place}`")));
            } else if let Some(meant) = nearest(key, known.iter().copied()) {
                warnings.push(warn("").suggesting(Some(meant)));
            }
        }
    }
    warnings.sort_by_key(|warning| warning.span);
    warnings
}

/// Each object of [`LEVELS`] that the file has, with its keys.
fn objects<'a>(root: &'a Object<'a>) -> impl Iterator<Item = (&'static [&'static str], &'a Object<'a>)> {
    let agent = root.get_object("super_agent");
    let risk = agent.and_then(|agent| agent.get_object("security_risk"));
    LEVELS.into_iter().zip([Some(root), agent, risk]).filter_map(|((_, keys), object)| Some((keys, object?)))
}
