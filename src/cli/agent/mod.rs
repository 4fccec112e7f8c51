//! `apx agent`: agents' cards, and this machine's grants to them.

mod change;
mod show;

use clap::Subcommand;

use self::change::Fields;
use super::context::Context;
use super::failure::{Failure, Outcome};
use super::output::Format;
use crate::machine::card::{Card, Slug};
use crate::machine::files::Reader;
use crate::text::nearest;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  apx agent add reviewer --autonomy permiso --tools read_file,git_diff")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Write a new card in .apc/agents
    #[command(after_help = "Example:\n  apx agent add reviewer --role 'Code reviewer' --autonomy permiso")]
    Add(Fields),
    /// Change a card. What no flag names is kept
    #[command(aliases = ["edit", "update"], after_help = "Example:\n  apx agent set reviewer --autonomy inherit")]
    Set(Fields),
    /// Print a card, and whether its autonomy is granted
    #[command(alias = "show", after_help = "Example:\n  apx agent get reviewer")]
    Get(Name),
    /// List the project's agents
    #[command(alias = "ls", after_help = "Example:\n  apx agent list --json")]
    List,
    /// Grant, on this machine, the autonomy that a card asks for
    #[command(after_help = "Example:\n  apx agent trust builder")]
    Trust(Name),
    /// Take a grant back, so that the card can only tighten
    #[command(after_help = "Example:\n  apx agent untrust builder")]
    Untrust(Name),
}

#[derive(Debug, clap::Args)]
struct Name {
    /// The agent: its card's file name without `.md`
    slug: Slug,
}

impl Arguments {
    pub fn run(self) -> Outcome {
        let (context, format) = (&Context::here()?, self.format);
        match self.command {
            Command::Add(fields) => change::add(context, &fields, format),
            Command::Set(fields) => change::set(context, &fields, format),
            Command::Get(Name { slug }) => show::get(context, &slug, format),
            Command::List => show::list(context, format),
            Command::Trust(Name { slug }) => change::trust(context, &slug, format),
            Command::Untrust(Name { slug }) => change::untrust(context, &slug, format),
        }
    }
}

/// The card of an agent that must exist.
fn card(context: &Context, slug: &Slug) -> Result<Card, Failure> {
    Card::load(&mut Reader::default(), &context.home, &context.project, slug.as_str())?
        .ok_or_else(|| unknown(context, slug))
}

fn unknown(context: &Context, slug: &Slug) -> Failure {
    let known = Card::list(&mut Reader::default(), &context.home, &context.project).unwrap_or_default();
    let help = match nearest(slug.as_str(), known.cards.iter().map(|(slug, _)| slug.as_str())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("`apx agent list` shows the agents, and `apx agent add {slug}` makes this one"),
    };
    Failure::new(format!("this project has no agent `{slug}`"), help)
}
