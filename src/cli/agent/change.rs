//! `apx agent add`, `set`, `trust` and `untrust`.

use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;

use serde_json::json;

use super::show::{self, Agent};
use crate::cli::context::Context;
use crate::cli::failure::{Failure, Outcome};
use crate::cli::output::Format;
use crate::cli::render;
use crate::limits;
use crate::machine::card::edit::Changes;
use crate::machine::card::{Autonomy, Card, Request, Slug};
use crate::machine::files::{self, Reader};
use crate::machine::grants::Grants;
use crate::text::{one_of, printable};

#[derive(Debug, clap::Args)]
pub struct Fields {
    /// The agent: its card's file name without `.md`
    slug: Slug,
    /// The name that people see
    #[arg(long)]
    name: Option<String>,
    /// Its job, in a few words
    #[arg(long)]
    role: Option<String>,
    /// `engine:model`, or `inherit`
    #[arg(long)]
    model: Option<String>,
    /// When to use it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// The only tools that it may call, with commas between; `inherit` lifts the limit
    #[arg(long, value_name = "TOOL,...", value_parser = tools)]
    tools: Option<String>,
    /// `total`, `automatico` or `permiso`, which is also granted on this machine; or `inherit`
    #[arg(long, value_name = "MODE", value_parser = autonomy)]
    autonomy: Option<Wish>,
    /// Its system prompt; `-` reads it from stdin
    #[arg(long, alias = "system", value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

/// A mode, or none for `inherit`.
#[derive(Clone, Copy, Debug)]
struct Wish(Option<Autonomy>);

pub fn add(context: &Context, fields: &Fields, format: Format) -> Outcome {
    context.require_manifest()?;
    let (Context { home, project }, slug) = (context, &fields.slug);
    let mut changes = fields.changes()?;
    if slug.source(&mut Reader::default(), home, project)?.is_some() {
        let help = format!("change it with `apx agent set {slug}`");
        return Err(Failure::new(format!("the agent `{slug}` exists already"), help));
    }
    if fields.name.is_none() {
        changes.fields.insert(0, ("name", slug.to_string()));
    }
    // Damaged grants are found before the card is written, so that a failure leaves nothing half done.
    Grants::load(&mut Reader::default(), home)?;
    changes.create(&slug.path(project))?;
    // Also without the flag: a new agent must not come into the grant of a deleted namesake.
    Grants::set(home, project, slug.as_str(), fields.autonomy.and_then(|wish| wish.0))?;
    report(context, slug, "Added", format)
}

pub fn set(context: &Context, fields: &Fields, format: Format) -> Outcome {
    let (Context { home, project }, slug) = (context, &fields.slug);
    let changes = fields.changes()?;
    if changes.fields.is_empty() && changes.prompt.is_none() {
        return Err(Failure::usage("nothing to change", "give a flag such as `--role` or `--autonomy`"));
    }
    let source =
        slug.source(&mut Reader::default(), home, project)?.ok_or_else(|| super::unknown(context, slug))?;
    Grants::load(&mut Reader::default(), home)?;
    // An imported card serves other projects too, so the change goes into a copy that is this project's own.
    let mut changed = changes.update(&slug.path(project), &source)?;
    if let Some(Wish(autonomy)) = fields.autonomy {
        changed |= Grants::set(home, project, slug.as_str(), autonomy)?;
    }
    report(context, slug, if changed { "Updated" } else { "Unchanged" }, format)
}

pub fn trust(context: &Context, slug: &Slug, format: Format) -> Outcome {
    let autonomy = match super::card(context, slug)?.autonomy {
        Request::Mode(mode) => mode.value,
        Request::Unrecognised(fault) => return Err(fault.into()),
        Request::Inherit => {
            let help =
                format!("it inherits its mode; give it one with `apx agent set {slug} --autonomy MODE`");
            return Err(Failure::new(format!("the card of `{slug}` asks for no autonomy"), help));
        }
    };
    let changed = Grants::set(&context.home, &context.project, slug.as_str(), Some(autonomy))?;
    let project = context.home.abbreviate(&context.project.main);
    format
        .print(&json!({"slug": slug, "autonomy": autonomy, "granted": true, "changed": changed}), || {
            format!("Granted {autonomy} to agent {slug} in {}\n", printable(&project))
        })?;
    Ok(ExitCode::SUCCESS)
}

pub fn untrust(context: &Context, slug: &Slug, format: Format) -> Outcome {
    let Context { home, project } = context;
    // A grant can be taken back whatever has become of the card; a mistyped name must not pass for done.
    let changed = Grants::set(home, project, slug.as_str(), None)?;
    if !changed && matches!(Card::load(&mut Reader::default(), home, project, slug.as_str()), Ok(None)) {
        return Err(super::unknown(context, slug));
    }
    format.print(&json!({"slug": slug, "granted": false, "changed": changed}), || {
        let what = if changed { "has no grant any more" } else { "had no grant" };
        format!("Agent {slug} {what}: its card can only tighten\n")
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Fields {
    fn changes(&self) -> Result<Changes, Failure> {
        let autonomy = self.autonomy.map(|wish| wish.0.map_or("", Autonomy::name).to_owned());
        let fields = [
            ("name", &self.name),
            ("role", &self.role),
            ("model", &self.model),
            ("description", &self.description),
            ("tools", &self.tools),
            ("autonomy", &autonomy),
        ];
        let fields = fields.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect();
        let prompt =
            if self.prompt.as_deref() == Some("-") { Some(piped_prompt()?) } else { self.prompt.clone() };
        Ok(Changes { fields, prompt })
    }
}

fn piped_prompt() -> Result<String, Failure> {
    let mut bytes = Vec::new();
    io::stdin().take(limits::CARD_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limits::CARD_BYTES {
        return Err(files::too_large(Path::new("stdin"), limits::CARD_BYTES).into());
    }
    Ok(files::decode(Path::new("stdin"), &bytes)?.text.clone())
}

fn report(context: &Context, slug: &Slug, verb: &str, format: Format) -> Outcome {
    let card = super::card(context, slug)?;
    render::report(&show::warnings(&card));
    let agent = Agent::load(context, slug, &card)?;
    format.print(&agent, || format!("{verb} agent {slug}\n{}", agent.fields(context)))?;
    Ok(ExitCode::SUCCESS)
}

fn autonomy(word: &str) -> Result<Wish, String> {
    match Autonomy::named(word) {
        None if !Autonomy::is_inherit(word) => Err(format!("use {}", one_of(Autonomy::WORDS))),
        mode => Ok(Wish(mode)),
    }
}

/// The list as a card holds it; empty for `inherit`. An empty flag, as from an unset variable, lifts nothing.
fn tools(list: &str) -> Result<String, &'static str> {
    if Autonomy::is_inherit(list) {
        return Ok(String::new());
    }
    let names: Vec<&str> = list.split([',', ' ']).filter(|name| !name.is_empty()).collect();
    let is_name = |name: &&str| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c))
    };
    if names.is_empty() || !names.iter().all(is_name) {
        return Err("give names such as `read_file,git_diff`, or `inherit` for no limit");
    }
    Ok(names.join(", "))
}
