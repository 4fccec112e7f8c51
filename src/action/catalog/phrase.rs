//! The small language in which an entry says what a program does.

use serde::{Deserialize, Serialize};

use crate::action::effect::{Effect, Grade};

/// Alternatives, of which the first whose guard matches applies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Phrase(pub Vec<Alternative>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Alternative {
    pub guard: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    Act(Act),
    Role(Role),
    As(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Act {
    pub effect: Effect,
    pub grade: Option<Grade>,
    pub modifiers: Vec<Modifier>,
    pub target: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Modifier {
    Tree,
    Named,
    Source,
    Into,
    Dash,
    Base,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Text,
    Name,
    Command,
    Shell,
    ShellInput,
    Cd,
    Move,
    Env,
    Sed,
    Awk,
    Jq,
    Patch,
    Urls,
    Opaque,
    Include,
    Exclude,
    ExcludeDir,
    Glob,
    Extension,
    Depth,
    Recursive,
    Follow,
    SkipHidden,
    Hidden,
    SkipIgnored,
    Ignored,
    Last,
    Find,
    Xargs,
    Placeholder,
}

/// Terms that must all hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Condition(pub Vec<Term>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Term {
    pub negated: bool,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Choice {
    Option {
        spelling: String,
        value: Option<String>,
    },
    Piped,
    Count {
        count: usize,
        or_more: bool,
    },
    /// An operand by its place from 1, from the end if negative, or any.
    Operand {
        place: Option<isize>,
        value: String,
    },
}

/// The variant of a plain enum that serde knows by `word`.
fn variant<'de, T: Deserialize<'de>>(word: &'de str) -> Option<T> {
    T::deserialize(serde::de::value::BorrowedStrDeserializer::<serde::de::value::Error>::new(word)).ok()
}

impl Phrase {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut alternatives = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (guard, body) = match rest.strip_prefix('[') {
                Some(guarded) => {
                    let (guard, body) =
                        guarded.split_once("] ").ok_or("a guard needs `] ` and a step after it")?;
                    (Some(guard.to_owned()), body)
                }
                None => (None, rest),
            };
            let (steps, after) = body.split_once(';').unwrap_or((body, ""));
            alternatives.push(Alternative {
                guard,
                steps: steps.split(',').map(Step::parse).collect::<Result<_, _>>()?,
            });
            rest = after.trim_start();
        }
        Ok(Self(alternatives))
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.0.iter().flat_map(|alternative| &alternative.steps)
    }

    pub fn has(&self, role: Role) -> bool {
        self.steps().any(|step| *step == Step::Role(role))
    }
}

impl Step {
    fn parse(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace().peekable();
        let first = words.next().ok_or("a step is empty")?;
        let step = if first == "as" {
            Self::As(words.next().ok_or("`as` needs a target")?.to_owned())
        } else if let Some(effect) = Effect::named(first) {
            let grade = words.next_if(|word| Grade::named(word).is_some()).and_then(Grade::named);
            let modifiers =
                std::iter::from_fn(|| variant(words.next_if(|word| variant::<Modifier>(word).is_some())?))
                    .collect();
            let target = words.next().map(str::to_owned);
            match (effect, target.as_deref()) {
                (_, Some("...")) => return Err("only a phrase under `operands` may end in `...`".into()),
                (Effect::Exec, Some(target)) if target == "-" || target.contains("{}") => {}
                (_, Some(target)) if effect.target_kind().is_none() => {
                    return Err(format!("`{effect}` cannot have the target `{target}`"));
                }
                _ => {}
            }
            Self::Act(Act { effect, grade, modifiers, target })
        } else {
            Self::Role(variant(first).ok_or_else(|| format!("`{first}` is neither an effect nor a role"))?)
        };
        match words.next() {
            Some(extra) => Err(format!("unexpected `{extra}` in `{}`", text.trim())),
            None => Ok(step),
        }
    }

    /// What it can do beyond looking.
    pub fn acting_effect(&self) -> Option<Effect> {
        match self {
            Self::Act(act) => Some(act.effect).filter(|effect| !effect.only_looks()),
            Self::Role(
                Role::Command | Role::Shell | Role::ShellInput | Role::Sed | Role::Awk | Role::Opaque,
            ) => Some(Effect::Exec),
            Self::Role(Role::Move | Role::Patch) => Some(Effect::Write),
            Self::Role(Role::Urls) => Some(Effect::Fetch),
            Self::Role(_) | Self::As(_) => None,
        }
    }
}

impl Act {
    pub fn is(&self, modifier: Modifier) -> bool {
        self.modifiers.contains(&modifier)
    }
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, String> {
        let terms = text.split_whitespace().map(|term| {
            let choices = term.strip_prefix('!').unwrap_or(term).split('|');
            let choices = choices.map(|choice| {
                Choice::parse(choice).ok_or_else(|| format!("`{choice}` is not a term of a condition"))
            });
            Ok(Term { negated: term.starts_with('!'), choices: choices.collect::<Result<_, String>>()? })
        });
        let terms: Vec<Term> = terms.collect::<Result<_, String>>()?;
        if terms.is_empty() { Err("a condition is empty".into()) } else { Ok(Self(terms)) }
    }

    /// The spellings of the options that it asks about.
    pub fn options(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|term| &term.choices).filter_map(|choice| match choice {
            Choice::Option { spelling, .. } => Some(spelling.as_str()),
            _ => None,
        })
    }
}

impl Choice {
    fn parse(text: &str) -> Option<Self> {
        if text == "<piped>" {
            return Some(Self::Piped);
        } else if let Some(count) = text.strip_prefix('#') {
            return Some(Self::Count {
                count: count.trim_end_matches('+').parse().ok()?,
                or_more: count.ends_with('+'),
            });
        }
        let (name, value) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value.to_ascii_lowercase())));
        match name.strip_prefix('$') {
            Some("*") => Some(Self::Operand { place: None, value: value? }),
            Some(place) => Some(Self::Operand {
                place: Some(place.parse().ok().filter(|place| *place != 0)?),
                value: value?,
            }),
            None => name.starts_with(['-', '+']).then(|| Self::Option { spelling: name.to_owned(), value }),
        }
    }
}
