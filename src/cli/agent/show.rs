//! `apx agent get` and `list`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::{self, BOLD, DIM, Format};
use crate::cli::render;
use crate::finding::{Finding, Severity};
use crate::machine::card::{Autonomy, Card, Request, Slug};
use crate::machine::files::Reader;
use crate::machine::grants::Grants;
use crate::text::{printable, shortened};

/// An agent, as `--json` gives it.
#[derive(Debug, Default, Serialize)]
pub struct Agent<'a> {
    slug: &'a str,
    file: &'a str,
    name: Option<&'a str>,
    role: Option<&'a str>,
    model: Option<&'a str>,
    description: Option<&'a str>,
    tools: Option<Vec<&'a str>>,
    /// What the card asks for; none if the agent inherits.
    autonomy: Option<Autonomy>,
    granted: bool,
    /// The word that was dropped for not being a mode.
    unrecognised_autonomy: Option<&'a str>,
    other: BTreeMap<&'a str, &'a str>,
    prompt: &'a str,
    /// The fault that stops the agent.
    error: Option<&'a str>,
}

impl<'a> Agent<'a> {
    pub fn load(context: &Context, slug: &'a Slug, card: &'a Card) -> Result<Self, Failure> {
        let grants = Grants::load(&mut Reader::default(), &context.home)?;
        Ok(Self::new(slug, card, grants.granted(&context.project, slug.as_str())))
    }

    fn new(slug: &'a Slug, card: &'a Card, grant: Option<Autonomy>) -> Self {
        let mut other: BTreeMap<_, _> =
            card.fields.iter().map(|(key, text)| (key.as_str(), text.value.as_str())).collect();
        other.retain(|_, text| !text.is_empty());
        Self {
            slug: slug.as_str(),
            file: &card.source.name,
            name: other.remove("name"),
            role: other.remove("role"),
            model: other.remove("model"),
            description: other.remove("description"),
            tools: card
                .tools
                .as_ref()
                .map(|list| list.value.iter().map(|tool| tool.value.as_str()).collect()),
            autonomy: card.autonomy.mode(),
            granted: grant.is_some() && grant == card.autonomy.mode(),
            unrecognised_autonomy: match &card.autonomy {
                Request::Unrecognised(fault) => Some(fault.span.of(&card.source.text)),
                Request::Inherit | Request::Mode(_) => None,
            },
            other,
            prompt: card.prompt(),
            error: None,
        }
    }

    /// One indented line a key.
    pub fn fields(&self, context: &Context) -> String {
        let tools = self
            .tools
            .as_ref()
            .map(|tools| if tools.is_empty() { "(none)".into() } else { tools.join(", ") });
        let (autonomy, file) = (self.standing(), context.home.abbreviate(self.file));
        let known = [
            ("name", self.name),
            ("role", self.role),
            ("model", self.model),
            ("description", self.description),
            ("tools", tools.as_deref()),
            ("autonomy", Some(&autonomy)),
        ];
        let mut text = String::new();
        let known = known.into_iter().filter_map(|(key, value)| Some((key, value?)));
        for (key, value) in known.chain(self.other.clone()).chain([("file", file.as_str())]) {
            for (index, line) in value.lines().enumerate() {
                let key = if index == 0 { key } else { "" };
                if !line.is_empty() {
                    text += &format!("  {DIM}{key:<12}{DIM:#} {}", printable(line));
                }
                text.push('\n');
            }
        }
        text
    }

    fn standing(&self) -> String {
        match (self.autonomy, self.unrecognised_autonomy) {
            _ if self.error.is_some() => "broken card: every call is denied".to_owned(),
            (Some(mode), _) if self.granted => format!("{mode} (granted)"),
            (Some(mode), _) => format!("{mode} (not granted: only tightens)"),
            (None, Some(word)) => format!("inherit (`{}` is not a mode)", shortened(word, 30)),
            (None, None) => "inherit".to_owned(),
        }
    }
}

pub fn get(context: &Context, slug: &Slug, format: Format) -> Outcome {
    let card = super::card(context, slug)?;
    render::report(&warnings(&card));
    let agent = Agent::load(context, slug, &card)?;
    format.print(&agent, || {
        let prompt = agent.prompt.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ");
        let lines: String = prompt.lines().map(|line| format!("\n{}", printable(line))).collect();
        let prompt = lines + if prompt.is_empty() { "" } else { "\n" };
        format!("{BOLD}{slug}{BOLD:#}\n{}{prompt}", agent.fields(context))
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn list(context: &Context, format: Format) -> Outcome {
    let reader = &mut Reader::default();
    let listing = Card::list(reader, &context.home, &context.project)?;
    let grants = Grants::load(reader, &context.home)?;
    let mut findings = listing.warnings.clone();
    let mut agents = Vec::new();
    for (slug, card) in &listing.cards {
        findings.extend(card.as_ref().map_or_else(|fault| vec![fault.clone()], warnings));
        agents.push(match card {
            Ok(card) => Agent::new(slug, card, grants.granted(&context.project, slug.as_str())),
            Err(fault) => Agent {
                slug: slug.as_str(),
                file: &fault.source.name,
                error: Some(&fault.message),
                ..Agent::default()
            },
        });
    }
    render::report(&findings);
    if agents.is_empty() && !format.json {
        output::diagnostic(&format!(
            "no agents here\n{}",
            output::help_line("make one with `apx agent add SLUG`")
        ));
        return Ok(ExitCode::SUCCESS);
    }
    format.print(&agents, || {
        let cell = |text: Option<&str>| shortened(text.unwrap_or("-"), 40).into_owned();
        let rows = agents
            .iter()
            .map(|agent| [agent.slug.to_owned(), cell(agent.role), cell(agent.model), agent.standing()]);
        let heading = ["AGENT", "ROLE", "MODEL", "AUTONOMY"].map(str::to_owned);
        output::table(&std::iter::once(heading).chain(rows).collect::<Vec<_>>())
    })?;
    Ok(ExitCode::SUCCESS)
}

/// What `check` fails on does not stop a command that only shows the card.
pub fn warnings(card: &Card) -> Vec<Finding> {
    card.findings().into_iter().map(|finding| Finding { severity: Severity::Warning, ..finding }).collect()
}
