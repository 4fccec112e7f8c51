//! A catalog entry once it has been checked. The build script stores the built-in ones in this form.

use serde::{Deserialize, Serialize};

use super::phrase::{Condition, Phrase, Role, Step};
use crate::action::effect::Effect;

/// What one program or subcommand does. `docs/catalog.md` describes each part.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// The program and its subcommands, joined by spaces.
    pub name: String,
    pub(crate) plain: Behaviour,
    pub(crate) forms: Vec<(Condition, Behaviour)>,
    pub(crate) implies: Vec<(Condition, String)>,
    pub(crate) options: Vec<EntryOption>,
    /// Each exact spelling with its place in `options`, sorted.
    pub(crate) spellings: Vec<(String, usize)>,
    /// The same for the spellings that end in `*`, without it.
    pub(crate) prefixes: Vec<(String, usize)>,
    pub(crate) any_option: bool,
    pub(crate) abbreviated: bool,
    pub(crate) style: Style,
    pub(crate) options_first: bool,
    pub(crate) global: bool,
    pub(crate) help: Vec<String>,
    /// The subcommand that an unknown one is the first operand of.
    pub(crate) otherwise: Option<String>,
    /// The subcommand that it runs when none is named.
    pub(crate) bare: Option<String>,
    pub(crate) has_subcommands: bool,
    /// What its listed options can make it do, beyond looking.
    pub(crate) option_effects: Vec<Effect>,
}

/// The keys that a form can replace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Behaviour {
    pub does: Option<Phrase>,
    pub operands: Option<Operands>,
    pub defaults: Option<Vec<String>>,
    pub prints: Option<Prints>,
    /// Other phrases for some of the entry's options, by a spelling.
    pub options: Vec<(String, Phrase)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Operands {
    pub slots: Vec<Phrase>,
    /// The slot that takes any number of operands.
    pub repeating: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EntryOption {
    /// Its first long spelling, else its first.
    pub name: String,
    pub takes: Takes,
    pub phrase: Phrase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Takes {
    Nothing,
    Attached,
    /// A value if it is attached, or if the next word is a number.
    Number,
    One,
    Two,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Style {
    #[default]
    Gnu,
    SingleDash,
    Tar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Prints {
    Data,
    Nothing,
    Word,
    Files,
    Input,
    Part,
    Arguments,
    Folder,
    Checkout,
}

/// What one of an agent's tools does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tool {
    /// Its own name.
    pub name: String,
    pub(crate) does: Phrase,
    /// A phrase for each argument that matters, with the value assumed where it is missing.
    pub(crate) args: Vec<(String, Phrase, Option<String>)>,
    /// Another `does` and `args` unless the named argument is missing or has one of these values.
    pub(crate) unless: Option<(String, Vec<String>, Box<Tool>)>,
    pub(crate) command: Vec<String>,
    /// The arguments that hold the server, the remote tool and its arguments.
    pub(crate) mcp: Option<[String; 3]>,
}

/// How one tool of a client, such as Claude Code, becomes a call. `policies/clients/claude-code.toml` describes each part.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClientTool {
    pub(crate) tool: Option<String>,
    pub(crate) pass: Vec<(String, String)>,
    /// Also the arguments that `tool` would read and the client would not.
    pub(crate) drop: Vec<String>,
    pub(crate) split: Vec<String>,
    pub(crate) reading: Option<Tool>,
    /// Whether the client's own question about it is worth asking, even when apx allows it.
    pub confirms: bool,
}

/// Which variables change what a program does. Each is a name with `*`, or `NAME=value`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Variables {
    pub harmless: Vec<String>,
    pub load_code: Vec<String>,
    pub plain: Vec<String>,
    pub secret_words: Vec<String>,
    pub not_secret: Vec<String>,
}

/// Where the search for a name starts in a built-in table of `slots` places, a power of two.
pub(crate) fn first_slot(name: &str, slots: usize) -> usize {
    let hash = name.bytes().fold(0_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    (hash ^ hash >> 16) as usize & (slots - 1)
}

impl Entry {
    /// Every spelling of its options.
    pub fn option_spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(|(spelling, _)| spelling.as_str())
    }

    /// Whether `word`, given alone, only makes it print.
    pub fn is_help(&self, word: &str) -> bool {
        self.help.iter().any(|help| help == word)
    }

    /// Whether a spelling with `*`, such as `--no-*`, stands for `word`.
    pub fn has_option_like(&self, word: &str) -> bool {
        self.option_by_prefix(word).is_some()
    }

    /// Whether its operands, or its input, are code that it runs: an interpreter, a shell or a runner.
    pub fn runs_its_operands(&self) -> bool {
        let is_exec = |step: &Step, needs_target: bool| matches!(step, Step::Act(act) if act.effect == Effect::Exec && (act.target.is_some() || !needs_target));
        let is_runner = self.plain.hands_over_at(0) && self.plain.steps().any(|step| is_exec(step, false));
        is_runner || self.plain.steps().any(|step| is_exec(step, true))
    }

    /// Whether the option with this spelling can add an action of `effect`.
    pub fn option_adds(&self, spelling: &str, effect: Effect) -> bool {
        let mut steps = self.option(spelling).into_iter().flat_map(|option| option.phrase.steps());
        steps.any(|step| matches!(step, Step::Act(act) if act.effect == effect))
    }

    /// The option with exactly this spelling.
    pub(crate) fn option(&self, spelling: &str) -> Option<&EntryOption> {
        let at = self.spellings.binary_search_by(|(known, _)| known.bytes().cmp(spelling.bytes())).ok()?;
        self.options.get(self.spellings[at].1)
    }

    /// The option whose `*` spelling covers the most of `word`, and the length of that spelling.
    pub(crate) fn option_by_prefix(&self, word: &str) -> Option<(&EntryOption, usize)> {
        let (prefix, index) = self.prefixes.iter().rfind(|(prefix, _)| word.starts_with(prefix))?;
        Some((self.options.get(*index)?, prefix.len()))
    }

    /// The options that `word` could be short for.
    pub(crate) fn options_starting(&self, word: &str) -> impl Iterator<Item = &EntryOption> {
        let from = self.spellings.partition_point(|(known, _)| known.as_str() < word);
        let longer = self.spellings[from..].iter().take_while(move |(known, _)| known.starts_with(word));
        longer.filter_map(|(_, index)| self.options.get(*index))
    }

    /// How many subcommands deep it is.
    pub(crate) fn depth(&self) -> u8 {
        u8::try_from(self.name.bytes().filter(|byte| *byte == b' ').count()).unwrap_or(u8::MAX)
    }
}

impl Behaviour {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        let operands = self.operands.iter().flat_map(|operands| &operands.slots);
        self.does
            .iter()
            .chain(operands)
            .chain(self.options.iter().map(|(_, phrase)| phrase))
            .flat_map(Phrase::steps)
    }

    /// Whether the operand at `index` starts another command, so that options end there.
    pub fn hands_over_at(&self, index: usize) -> bool {
        self.operands.as_ref().is_some_and(|operands| {
            let repeats = operands.repeating == Some(index);
            operands
                .slots
                .get(index)
                .is_some_and(|slot| slot.has(Role::Command) || repeats && slot.has(Role::Shell))
        })
    }
}

impl Operands {
    /// The place in `slots` for the operand at `index` of `count`.
    pub fn slot_of(&self, index: usize, count: usize) -> usize {
        let Some(repeating) = self.repeating.filter(|repeating| index >= *repeating) else { return index };
        let after = self.slots.len() - repeating - 1;
        let from_end = count - index;
        if from_end <= after { self.slots.len() - from_end } else { repeating }
    }
}
