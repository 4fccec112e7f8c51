//! Agent cards: `.apc/agents/<slug>.md`, or `<home>/agents/<slug>.md` for an imported agent.

mod autonomy;
pub mod edit;
mod front_matter;
mod store;

use std::sync::Arc;

pub use self::autonomy::{Autonomy, Request};
use self::front_matter::{Entry, FrontMatter, Line};
pub use self::store::{Listing, Slug};
use super::located::Located;
use crate::finding::{Finding, Source, Span};
use crate::text::nearest;

/// The keys that limit an agent. A doubt about one of them is an error, never a guess.
const LIMITS: [&str; 2] = ["autonomy", "tools"];

/// What a card says about an agent.
#[derive(Clone, Debug)]
pub struct Card {
    /// The file.
    pub source: Arc<Source>,
    /// The mode that it asks for.
    pub autonomy: Request,
    /// The only tools that the agent may call, as written; `None` if the card sets no limit.
    pub tools: Option<Located<Vec<Located<String>>>>,
    /// Every other key, in lower case, with its text. The span is the key's.
    pub fields: Vec<(String, Located<String>)>,
    prompt: Span,
}

impl Card {
    /// Reads the text of a card. An error stops the agent; an unrecognised autonomy is not one.
    pub fn parse(source: &Arc<Source>) -> Result<Self, Finding> {
        let prompt = Span { start: 0, end: source.text.len() };
        let mut card = Self {
            source: source.clone(),
            autonomy: Request::Inherit,
            tools: None,
            fields: Vec::new(),
            prompt,
        };
        let Some(front) = FrontMatter::of(source)? else {
            return front_matter::lines(&source.text)
                .find_map(|line| unfenced(source, line))
                .map_or(Ok(card), Err);
        };
        if let Some(fault) = front.strays.iter().find_map(|line| garbled(source, *line)) {
            return Err(fault);
        }
        card.prompt.start = front.closing.next;

        let autonomy = |entry: &Entry<'_>| {
            let word = entry.word();
            Request::read(&Located::new(word.text, source, word.span()))
        };
        if let Some(entry) = only(source, &front, "autonomy", |entry| autonomy::folded(entry.word().text))? {
            card.autonomy = autonomy(entry);
        }
        let names = |entry: &Entry<'_>| -> Option<Vec<String>> {
            Some(entry.names()?.iter().map(|name| name.text.to_owned()).collect())
        };
        card.tools = only(source, &front, "tools", names)?.and_then(|entry| {
            let names = entry
                .names()?
                .into_iter()
                .map(|name| Located::new(name.text.to_owned(), source, name.span()));
            Some(Located::new(names.collect(), source, entry.first.piece.trim().span()))
        });
        card.fields = (front.entries.iter().filter(|entry| !LIMITS.contains(&entry.name.as_str())))
            .map(|entry| {
                (entry.name.clone(), Located::new(entry.text(&source.text), source, entry.key.span()))
            })
            .collect();
        Ok(card)
    }

    /// The text of a key such as `role`, unless it is absent or empty. The last of several wins.
    pub fn field(&self, key: &str) -> Option<&str> {
        let (_, text) = self.fields.iter().rfind(|(name, _)| name == key)?;
        Some(text.value.as_str()).filter(|text| !text.is_empty())
    }

    /// The model that it names, unless it inherits the configured one.
    pub fn model(&self) -> Option<&str> {
        let model = self.field("model")?.split_whitespace().next()?.trim_matches(['"', '\'']);
        Some(model).filter(|model| !Autonomy::is_inherit(model) && !model.starts_with('#'))
    }

    /// The system prompt.
    pub fn prompt(&self) -> &str {
        self.prompt.of(&self.source.text).trim()
    }

    /// What `check` reports: an unrecognised autonomy, and keys that look like limits but are not read.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Request::Unrecognised(fault) = &self.autonomy {
            findings.push(fault.clone());
        }
        for (key, place) in &self.fields {
            let meant = match key.replace(['-', '_'], "").as_str() {
                "permissionmode" | "permission" | "permissions" | "mode" => Some("autonomy"),
                "allowedtools" => Some("tools"),
                _ => nearest(key, LIMITS),
            };
            if meant.is_some() {
                let message = format!("the key `{key}` does not limit the agent");
                findings.push(place.warning("stray-key", message, "").suggesting(meant));
            }
        }
        findings.sort_by_key(|finding| finding.span);
        findings
    }
}

/// The entry for a limit. It may be repeated, but only with the same meaning.
fn only<'a, T: PartialEq>(
    source: &Arc<Source>,
    front: &'a FrontMatter<'a>,
    key: &str,
    meaning: impl Fn(&Entry<'_>) -> T,
) -> Result<Option<&'a Entry<'a>>, Finding> {
    let mut entries = front.entries.iter().filter(|entry| entry.name == key);
    let Some(first) = entries.next() else { return Ok(None) };
    let meant = meaning(first);
    let Some(other) = entries.find(|entry| meaning(entry) != meant) else { return Ok(Some(first)) };
    let message = format!("`{key}` is given twice, with different values");
    let help = format!("keep either this one or the one on line {}", source.line(first.key.start));
    Err(Finding::error("duplicate-key", source, other.first.piece.trim().span(), message, help))
}

/// A limit in a card that has no front matter: the opening fence is missing, or something stands above it.
fn unfenced(source: &Arc<Source>, line: Line<'_>) -> Option<Finding> {
    let mut entry = Entry::starting(line)?;
    if entry.value.text.is_empty() {
        entry.more.extend(front_matter::lines(source.text.get(line.next..)?).next());
    }
    let is_limit = match entry.name.as_str() {
        "autonomy" => Autonomy::named(entry.word().text).is_some(),
        // Prose such as "Tools: use them with care" is only a prompt.
        "tools" => entry.names()?.iter().all(|name| !name.text.contains(' ')),
        _ => false,
    };
    let message = format!("`{}` is outside any front matter", entry.name);
    let help = "start the card with a line `---`, and put another after the last key";
    is_limit.then(|| Finding::error("missing-front-matter", source, entry.key.span(), message, help))
}

/// A line of the front matter that starts with a limit's key, but is not `key: value`.
fn garbled(source: &Arc<Source>, line: Line<'_>) -> Option<Finding> {
    let word = line.piece.text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())?;
    let key = LIMITS.into_iter().find(|key| key.eq_ignore_ascii_case(word))?;
    let (message, help) = (format!("cannot read this `{key}` line"), format!("write it as `{key}: VALUE`"));
    Some(Finding::error("bad-card-line", source, line.piece.trim().span(), message, help))
}
