//! How a server is started, in a form that the gate can judge.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::placeholders::{Piece, Placeholders, is_variable};
use crate::action::shell_quoted;
use crate::machine::files::real_path;

/// How to reach a server.
#[derive(Debug)]
pub enum Launch {
    /// By running a shell line, and speaking over its input and output.
    Command {
        /// The variables, the program and its arguments.
        line: String,
        /// Where it runs.
        folder: PathBuf,
        /// The variables that stand in the line for credentials.
        secrets: BTreeMap<String, String>,
    },
    /// By posting to an address.
    Http {
        /// The address.
        url: String,
        /// The headers of each request.
        headers: BTreeMap<String, String>,
        /// Both as the arguments of `http_post`, with names in place of credentials.
        shown: Map<String, Value>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, Value>,
    cwd: String,
    url: Option<String>,
    /// Gemini CLI's name for it.
    #[serde(rename = "httpUrl")]
    http_url: Option<String>,
    headers: BTreeMap<String, String>,
}

impl Launch {
    pub(super) fn new(settings: &Value, placeholders: &Placeholders<'_>) -> Result<Self, String> {
        let settings = Settings::deserialize(settings).map_err(|error| error.to_string())?;
        let filled = |text: &str| placeholders.fill(text).map(|pieces| joined(&pieces, false));
        if let Some(url) = settings.http_url.or(settings.url) {
            let named = |text: &str| placeholders.fill(text).map(|pieces| joined(&pieces, true));
            let headers = |fill: &dyn Fn(&str) -> Result<String, String>| -> Result<BTreeMap<_, _>, String> {
                settings.headers.iter().map(|(name, value)| Ok((name.clone(), fill(value)?))).collect()
            };
            let mut shown = Map::from_iter([("url".to_owned(), named(&url)?.into())]);
            if !settings.headers.is_empty() {
                shown.insert("headers".into(), json!(headers(&named)?));
            }
            return Ok(Self::Http { url: filled(&url)?, headers: headers(&filled)?, shown });
        }
        let program = settings.command.ok_or("it has neither a `command` nor a `url`")?;
        let (mut words, mut secrets) = (Vec::new(), BTreeMap::new());
        for (name, value) in &settings.env {
            if !is_variable(name) {
                return Err(format!("`{name}` cannot be the name of a variable"));
            }
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            words.push(format!("{name}={}", word(placeholders.fill(&value)?, &mut secrets)));
        }
        for text in [&program].into_iter().chain(&settings.args) {
            words.push(word(placeholders.fill(text)?, &mut secrets));
        }
        let folder = real_path(&placeholders.root.join(filled(&settings.cwd)?));
        Ok(Self::Command { line: words.join(" "), folder, secrets })
    }
}

fn joined(pieces: &[Piece], hides_secrets: bool) -> String {
    let texts = pieces.iter().map(|piece| match piece {
        Piece::Secret { name, .. } if hides_secrets => format!("${{{name}}}"),
        Piece::Plain(value) | Piece::Secret { value, .. } => value.clone(),
    });
    texts.collect()
}

/// One word of a shell line. Its credentials go into `secrets`.
fn word(pieces: Vec<Piece>, secrets: &mut BTreeMap<String, String>) -> String {
    let (mut word, mut plain) = (String::new(), String::new());
    for piece in pieces {
        match piece {
            Piece::Plain(text) => plain += &text,
            Piece::Secret { name, value } => {
                word.extend((!plain.is_empty()).then(|| shell_quoted(&std::mem::take(&mut plain))));
                word += &format!("\"${name}\"");
                secrets.insert(name, value);
            }
        }
    }
    if word.is_empty() || !plain.is_empty() { word + &shell_quoted(&plain) } else { word }
}
