//! One run: the turns of an agent, and of those that it starts.

use serde_json::Map;

use super::guard::Guard;
use super::model::{Conversation, Model, Wish};
use super::profile::Profile;
use super::runtime::Runtime;
use super::tools::{self, Connections, Invocation};
use super::{CallRecord, Console, Event, Stop, process};
use crate::action::Call;
use crate::machine::card::Card;
use crate::machine::files::cause;
use crate::machine::gate::Gate;

/// What the command line says about the model.
#[derive(Clone, Debug)]
pub struct Choices {
    /// The model of every agent, in place of the cards' and the config's.
    pub model: Option<String>,
    /// How freely it samples.
    pub temperature: Option<f64>,
    /// Tokens in one reply.
    pub most_tokens: Option<u32>,
    /// Replies in the whole run.
    pub most_turns: u32,
}

/// A run. Dropping it ends the MCP servers that it started.
pub struct Session<'a> {
    pub(super) guard: Guard<'a>,
    pub(super) connections: Connections,
    pub(super) runtime: Runtime,
    choices: Choices,
    turns: u32,
}

impl<'a> Session<'a> {
    /// Prepares a run. From here on, Ctrl-C ends its child processes and then this one.
    ///
    /// The gate must have a fixed project and no default agent.
    pub fn new(gate: Gate, choices: Choices, console: &'a mut dyn Console) -> Result<Self, Stop> {
        let runtime = Runtime::start()
            .and_then(|runtime| process::end_on_signals(&runtime).map(|()| runtime))
            .map_err(|error| Stop::new(format!("cannot start the loop: {}", cause(&error)), ""))?;
        let (guard, connections) = (Guard::new(gate, console), Connections::default());
        Ok(Self { guard, connections, runtime, choices, turns: 0 })
    }

    /// Lets an agent, or with `None` the default one, work on `prompt`, and gives its reply.
    pub fn run(&mut self, agent: Option<&str>, prompt: &str) -> Result<String, Stop> {
        self.converse(vec![agent.unwrap_or_default().to_owned()], prompt)
    }

    /// Every call so far, in order.
    pub fn calls(&self) -> &[CallRecord] {
        &self.guard.records
    }

    /// The turns of the last agent of `chain`.
    pub(super) fn converse(&mut self, chain: Vec<String>, prompt: &str) -> Result<String, Stop> {
        let profile = Profile::load(&mut self.guard.gate, chain, self.guard.console)?;
        let named = self.choices.model.as_deref().or(profile.card.as_ref().and_then(Card::model));
        let model = Model::choose(named, &profile.config)?;
        self.guard.console.show(Event::Started(profile.name(), &format!("{}:{}", model.engine, model.name)));
        let system = profile.instructions(&self.guard.folder());
        let mut conversation =
            Conversation::new(model, &system, &tools::schemas(&profile), prompt, &self.choices)?;
        while self.turns < self.choices.most_turns {
            self.turns += 1;
            let reply = conversation.next(&self.runtime, self.guard.console)?;
            if reply.calls.is_empty() {
                return if reply.is_cut_off { Err(Stop::CutOff(reply.text)) } else { Ok(reply.text) };
            }
            self.guard.console.show(Event::Said(&reply.text));
            let (mut results, mut summary) = (Vec::new(), None);
            for mut wish in reply.calls {
                if reply.is_cut_off {
                    wish.arguments =
                        Err("the reply was cut off at the token limit; make smaller calls".into());
                }
                let (id, is_last) = (wish.id.clone(), wish.tool == tools::FINISH);
                let result = self.carry_out(wish, &profile);
                summary = result.as_ref().ok().filter(|_| is_last).cloned().or(summary);
                results.push((id, tools::fit_for_model(result, &profile.keys)));
            }
            if let Some(summary) = summary {
                return Ok(summary);
            }
            conversation.answer(results);
        }
        Err(Stop::new(
            format!("the model was not done after {} turns", self.turns),
            "allow more with `--max-turns`, or ask for less at once",
        ))
    }

    /// Checks a call, puts it through the gate and, if it may, runs it.
    fn carry_out(&mut self, wish: Wish, profile: &Profile) -> Result<String, String> {
        let (args, unreadable) =
            wish.arguments.map_or_else(|why| (Map::new(), Some(why)), |args| (args, None));
        let call = Call {
            args,
            graded: profile.is_graded,
            agent: profile.name().map(str::to_owned),
            ..Call::new(self.guard.gate.policy().0.catalog.own_tool_name(&wish.tool))
        };
        let tool = match unreadable.map_or_else(|| tools::check(&call, profile), Err) {
            Ok(tool) => tool,
            Err(why) => return Err(self.guard.reject(call, why)),
        };
        let invocation = Invocation::new(&call, profile, &mut self.guard);
        if let Err(stopped) = self.guard.admit(&profile.chain, &call, &|| tool.preview(&invocation)) {
            tool.foresee(self, &invocation);
            return Err(stopped);
        }
        let result = tool.run(self, &invocation);
        if let Err(error) = &result {
            self.guard.console.show(Event::Failed(&profile.keys.hidden_in(error.clone())));
        }
        result
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.runtime.block_on(self.connections.close());
    }
}
