//! Which mode applies to an agent, and why.

use smallvec::SmallVec;

use super::steady::Worked;
use super::{Settings, Site};
use crate::action::Str;
use crate::policy::{DEFAULT_MODE, Location, ModeId, Policy};

/// What says which mode applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModeOrigin {
    /// Nothing does.
    Default,
    /// A config file, by its path and line.
    Config(String, usize),
    /// `autonomy` in a `project` block.
    ProjectBlock(Location),
    /// `--mode`.
    Flag,
    /// The agent's card, by its path, and whether this machine has granted what it asks for.
    Card(String, bool),
    /// `autonomy` in an `agent` block.
    AgentBlock(Location),
}

/// How much of a mode counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// All of it.
    Fully,
    /// Its `deny` rules: it is a baseline that an agent's own mode has replaced.
    ToDenials,
}

/// A mode that a call is judged under.
#[derive(Clone, Debug)]
pub struct Held {
    /// The mode.
    pub mode: ModeId,
    /// How much of it counts.
    pub hold: Hold,
    /// What chose it.
    pub origin: ModeOrigin,
    /// The settings that rules read under it.
    pub settings: Settings,
    pub(super) worked: Worked,
}

/// What an agent's card asks for.
#[derive(Clone, Debug, Default)]
pub struct CardRequest {
    /// The card's path.
    pub path: String,
    /// Its `autonomy`, if that is a mode.
    pub autonomy: Option<ModeId>,
    /// Whether this machine has granted that.
    pub is_granted: bool,
    /// Its `tools`, if it has the key.
    pub tools: Option<Vec<Str>>,
}

/// All that has a say outside the policy. The default is that nothing has.
#[derive(Clone, Debug, Default)]
pub struct ModeSources {
    /// The config's mode.
    pub config: Option<(ModeId, ModeOrigin)>,
    /// Its other settings.
    pub settings: Settings,
    /// `--mode`.
    pub flag: Option<ModeId>,
    /// The agent's card.
    pub card: Option<CardRequest>,
}

/// The modes and limits that one agent's calls are held to. The strictest verdict under any of them stands.
///
/// It belongs to one policy and site, and remembers what it has worked out for them: to change it, clone it first.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The modes, the one with the last word first.
    pub modes: SmallVec<[Held; 2]>,
    /// The agent's name; empty if there is none.
    pub agent: Str,
    /// Its block, in [`Policy::agents`].
    pub block: Option<usize>,
    /// The only tools that its card lets it call, with the card's path.
    pub tools: Option<(Vec<Str>, String)>,
}

impl Standing {
    /// Works out the modes in the order that `docs/modes.md` gives.
    pub fn new(policy: &Policy, site: &Site, agent: &str, sources: ModeSources) -> Self {
        let held = |(mode, origin)| Held {
            mode,
            hold: Hold::Fully,
            origin,
            settings: sources.settings.clone(),
            worked: Worked::default(),
        };
        let blocks = || {
            site.projects.iter().filter_map(|(id, length)| Some((policy.projects[*id].autonomy?, *length)))
        };
        let nearest = blocks().map(|(_, length)| length).max();
        // Blocks that are equally near all hold, so that their order does not matter.
        let mut modes: SmallVec<[Held; 2]> = blocks()
            .filter(|(_, length)| Some(*length) == nearest)
            .map(|((mode, at), _)| held((mode, ModeOrigin::ProjectBlock(at))))
            .collect();
        if let Some(mode) = sources.flag {
            modes = smallvec::smallvec![held((mode, ModeOrigin::Flag))];
        } else if modes.is_empty() {
            let default = || (policy.mode(DEFAULT_MODE).unwrap_or_default(), ModeOrigin::Default);
            modes.push(held(sources.config.clone().unwrap_or_else(default)));
        }
        let block = policy.agent(agent);
        let own = block
            .and_then(|block| policy.agents[block].autonomy)
            .map(|(mode, at)| (mode, ModeOrigin::AgentBlock(at)));
        let asked = || {
            sources
                .card
                .as_ref()
                .and_then(|card| Some((card.autonomy?, ModeOrigin::Card(card.path.clone(), card.is_granted))))
        };
        if let Some((mode, origin)) = own.or_else(asked) {
            if sources.flag.is_none() && !matches!(origin, ModeOrigin::Card(_, false)) {
                modes.iter_mut().for_each(|baseline| baseline.hold = Hold::ToDenials);
            }
            modes.retain(|baseline| baseline.mode != mode);
            modes.insert(0, held((mode, origin)));
        }
        let tools = sources.card.and_then(|card| {
            Some((
                card.tools?.iter().map(|tool| policy.catalog.own_tool_name(tool).into()).collect(),
                card.path,
            ))
        });
        Self { modes, agent: agent.into(), block, tools }
    }

    /// Holds the agent to `other` as well.
    pub fn also(mut self, other: Self) -> Self {
        for held in other.modes {
            if !self
                .modes
                .iter()
                .any(|own| (own.mode, own.hold, &own.settings) == (held.mode, held.hold, &held.settings))
            {
                self.modes.push(held);
            }
        }
        self
    }

    /// The standing of `agent` in exactly one mode.
    pub fn in_mode(policy: &Policy, agent: &str, mode: ModeId, settings: Settings) -> Self {
        let modes = smallvec::smallvec![Held {
            mode,
            hold: Hold::Fully,
            origin: ModeOrigin::Flag,
            settings,
            worked: Worked::default()
        }];
        Self { modes, agent: agent.into(), block: policy.agent(agent), tools: None }
    }
}
