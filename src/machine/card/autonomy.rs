//! The three modes that a card may ask for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::finding::Finding;
use crate::machine::located::Located;
use crate::text::{nearest, one_of, shortened};

/// A mode that means the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Autonomy {
    /// Runs everything that the floor lets through.
    Total,
    /// Runs what only looks, and asks about the rest.
    #[default]
    Automatico,
    /// Asks about everything but `allowed_tools`.
    Permiso,
}

/// What a card's `autonomy` says.
#[derive(Clone, Debug)]
pub enum Request {
    /// Nothing, or `inherit`.
    Inherit,
    /// One of the three modes.
    Mode(Located<Autonomy>),
    /// Some other word. The agent inherits, and the error says why.
    Unrecognised(Finding),
}

impl Autonomy {
    /// All three, loosest first.
    pub const ALL: [Self; 3] = [Self::Total, Self::Automatico, Self::Permiso];
    /// The words that a card's `autonomy` may hold.
    pub const WORDS: [&str; 4] = ["total", "automatico", "permiso", "inherit"];

    /// The mode's name.
    pub fn name(self) -> &'static str {
        Self::WORDS[self as usize]
    }

    /// The mode with this name. Letter case and accents are spelling; a near word is another word.
    pub fn named(word: &str) -> Option<Self> {
        let word = folded(word);
        Self::ALL.into_iter().find(|mode| mode.name() == word)
    }

    /// Whether the word is `inherit`.
    pub fn is_inherit(word: &str) -> bool {
        folded(word) == "inherit"
    }
}

impl fmt::Display for Autonomy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Request {
    /// The mode asked for, if it is one.
    pub fn mode(&self) -> Option<Autonomy> {
        match self {
            Self::Mode(mode) => Some(mode.value),
            Self::Inherit | Self::Unrecognised(_) => None,
        }
    }

    pub(super) fn read(word: &Located<&str>) -> Self {
        if word.value.is_empty() || Autonomy::is_inherit(word.value) {
            return Self::Inherit;
        }
        if let Some(mode) = Autonomy::named(word.value) {
            return Self::Mode(Located::new(mode, &word.source, word.span));
        }
        let message = format!("unknown autonomy `{}`", shortened(word.value, 60));
        let help = format!("use {}; until then the agent inherits its mode", one_of(Autonomy::WORDS));
        let fault = word.error("unknown-autonomy", message, help);
        Self::Unrecognised(fault.suggesting(nearest(word.value, Autonomy::WORDS)))
    }
}

/// Lower case, without accents, whether composed or (as macOS writes them) combining.
pub(super) fn folded(word: &str) -> String {
    let plain = |c| match c {
        'à'..='å' => Some('a'),
        'è'..='ë' => Some('e'),
        'ì'..='ï' => Some('i'),
        'ò'..='ö' => Some('o'),
        '\u{300}'..='\u{36f}' => None,
        c => Some(c),
    };
    word.trim().chars().flat_map(char::to_lowercase).filter_map(plain).collect()
}
