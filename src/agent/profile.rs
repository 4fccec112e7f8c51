//! What the policy, the config and its card make of one agent, before it says a word.

use serde_json::Value;

use super::keys::Keys;
use super::tools::{TOOLS, Tool};
use super::{Console, Event, Stop};
use crate::action::Call;
use crate::machine::card::Card;
use crate::machine::files::Reader;
use crate::machine::gate::Gate;
use crate::mcp::servers::Servers;
use crate::text::{nearest, shortened};

/// An agent that is ready to start.
pub struct Profile {
    /// The agents that started it, from the first, and then its own name. The default agent's is empty.
    pub chain: Vec<String>,
    /// Its card.
    pub card: Option<Card>,
    /// The config that applies in the project.
    pub config: Value,
    /// The keys that its tools must not pass on.
    pub keys: Keys,
    /// The tools that its card and those of its callers allow.
    pub tools: Vec<&'static Tool>,
    /// Whether its model is asked to grade its calls.
    pub is_graded: bool,
    /// The project's agents, each with its description.
    pub agents: Vec<(String, String)>,
    /// The project's MCP servers.
    pub servers: Servers,
}

impl Profile {
    /// Loads the last agent of `chain`, and warns of what is dropped on the way.
    pub fn load(gate: &mut Gate, chain: Vec<String>, console: &mut dyn Console) -> Result<Self, Stop> {
        let (mut tools, mut is_graded): (Vec<&Tool>, _) = (TOOLS.iter().collect(), false);
        gate.refresh(&Call::default());
        for agent in &chain {
            gate.with_evaluator(&Call::default().by(agent), |evaluator, _| {
                is_graded |= evaluator.standing.modes.iter().any(|held| held.settings.risk_gate);
                if let Some((allowed, _)) = &evaluator.standing.tools {
                    tools.retain(|tool| !tool.has_effect() || allowed.iter().any(|name| name == tool.name));
                }
            })?;
        }
        let name = chain.last().map_or("", String::as_str);
        let (policy, options, workplace) = gate.workplace(&Call::default());
        let (loaded, agent) = workplace.agent(policy, options, name)?;
        let (home, project, configs) = (&options.home, &loaded.project, &loaded.configs);
        let cards = Card::list(&mut Reader::default(), home, project)?.cards.into_iter();
        let described = |card: Card| {
            shortened(card.field("description").or(card.field("role")).unwrap_or_default(), 200).into_owned()
        };
        let agents: Vec<(String, String)> = cards
            .filter_map(|(slug, card)| Some((slug.as_str().to_owned(), described(card.ok()?))))
            .collect();
        // A misspelt name would run without the limits of the card that was meant.
        if !name.is_empty() && agent.card.is_none() && policy.agent(name).is_none() {
            let help = match nearest(name, agents.iter().map(|(slug, _)| slug.as_str())) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "`apx agent list` shows the project's agents".into(),
            };
            return Err(Stop::new(format!("there is no agent `{}`", shortened(name, 60)), help));
        }
        let servers = Servers::load(home, project, configs.global.lists(project));
        let unreadable = servers.faults.iter().filter(|_| chain.len() == 1);
        agent
            .dropped_autonomy()
            .into_iter()
            .chain(unreadable)
            .for_each(|it| console.show(Event::Warning(it)));
        let keys = Keys::gather(&[configs.global.json()?, configs.project.json()?]);
        let (card, config) = (agent.card.clone(), configs.json()?);
        Ok(Self { chain, card, config, keys, tools, is_graded, agents, servers })
    }

    /// Its name, unless it is the default agent.
    pub fn name(&self) -> Option<&str> {
        self.chain.last().map(String::as_str).filter(|name| !name.is_empty())
    }

    /// Its system prompt, for work in `folder`.
    pub fn instructions(&self, folder: &str) -> String {
        let own = self.card.as_ref().map(Card::prompt).or(self.config["super_agent"]["system"].as_str());
        let shared = format!(
            "You work in the folder {folder} with the tools that you are given. A policy checks each call. If one is \
             denied or refused, do not try to reach the same end another way: go on without it, and say what was left \
             undone. When you are finished, answer in plain text."
        );
        format!("{}\n\n{shared}", own.unwrap_or_default()).trim_start().to_owned()
    }
}
