//! `${...}` in a server's settings.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use crate::machine::mask;

/// What placeholders are filled from.
pub struct Placeholders<'a> {
    pub environment: &'a BTreeMap<String, String>,
    pub variables: &'a Map<String, Value>,
    pub root: &'a Path,
}

/// A part of a filled text.
pub enum Piece {
    Plain(String),
    /// A credential, which prompts and rules know only by the name of a variable.
    Secret {
        name: String,
        value: String,
    },
}

impl Placeholders<'_> {
    /// Fills `${var.NAME}`, `${env:NAME}`, `${NAME}`, `${NAME:-default}` and `${workspaceFolder}`.
    pub fn fill(&self, mut text: &str) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        while let Some((before, (inside, after))) =
            text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            let filled = self.value(inside).ok_or_else(|| format!("`${{{inside}}}` has no value"))?;
            pieces.extend([Piece::Plain(before.to_owned()), filled]);
            text = after;
        }
        pieces.push(Piece::Plain(text.to_owned()));
        Ok(pieces)
    }

    fn value(&self, inside: &str) -> Option<Piece> {
        if inside == "workspaceFolder" {
            return Some(Piece::Plain(self.root.to_string_lossy().into_owned()));
        } else if let Some(name) = inside.strip_prefix("var.") {
            let value = self.variables.get(name)?.as_str()?.to_owned();
            let name = format!("APX_VAR_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            return Some(Piece::Secret { name, value });
        }
        let inside = inside.strip_prefix("env:").unwrap_or(inside);
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
        match self
            .environment
            .get(name)
            .filter(|value| is_variable(name) && (default.is_none() || !value.is_empty()))
        {
            Some(value) if mask::is_secret(name) => {
                Some(Piece::Secret { name: name.into(), value: value.clone() })
            }
            value => value.map(String::as_str).or(default).map(|value| Piece::Plain(value.to_owned())),
        }
    }
}

/// Whether bash takes `name` for a variable's.
pub fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
