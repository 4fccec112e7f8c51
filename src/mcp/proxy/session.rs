//! What becomes of each line that the client sends.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::Proxy;
use super::message::{Invalid, Message, ToolCall};
use super::replies::{self, Answer, Reply};
use super::rounds::{Rounds, identity};
use crate::action::Call;
use crate::finding::Finding;
use crate::limits;
use crate::machine::checkpoint::Passage;
use crate::machine::digest;
use crate::machine::home::is_unattended;
use crate::machine::log::Outcome;
use crate::policy::Verdict;

const PARSE_ERROR: i32 = -32700;

/// The lines to write.
#[derive(Default)]
pub(super) struct Outbox<'a> {
    /// With its line end.
    pub to_server: Option<Cow<'a, [u8]>>,
    pub to_client: Vec<Reply>,
}

/// One client's talk with the server.
pub(super) struct Session {
    proxy: Proxy,
    rounds: Arc<Rounds>,
    /// Whether the client said in `initialize` that it shows forms.
    can_ask: bool,
    /// Starts the ids and states that are ours. It is random, and the server never sees it, so none of the server's can clash.
    prefix: String,
    /// What tokens are made from. Neither side sees it.
    secret: [u8; 32],
    questions: u64,
    waiting: VecDeque<Waiting>,
    to_client: Vec<Reply>,
}

/// A call that a person is being asked about. All that the answer decides is kept here, so a token has nothing to tamper with.
struct Waiting {
    token: String,
    call: Box<ToolCall>,
    json: Box<RawValue>,
    passage: Passage,
}

/// What the server gets of a message.
enum Relay {
    Unchanged,
    Instead(String),
    Nothing,
}

impl Session {
    pub fn new(proxy: Proxy, rounds: Arc<Rounds>) -> io::Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let prefix = format!("apx-{}", digest::short([secret]));
        let (waiting, to_client) = Default::default();
        Ok(Self { proxy, rounds, can_ask: false, prefix, secret, questions: 0, waiting, to_client })
    }

    /// Takes a line with its end, or the start of one that is too long.
    pub fn receive<'a>(&mut self, line: &'a [u8]) -> Outbox<'a> {
        let to_server = match self.relay(line) {
            Relay::Unchanged => Some(line.into()),
            Relay::Instead(json) => Some((json + "\n").into_bytes().into()),
            Relay::Nothing => None,
        };
        Outbox { to_server: to_server.map(on_one_line), to_client: std::mem::take(&mut self.to_client) }
    }

    /// The client's input has ended, so no question will be answered.
    pub fn end(mut self) -> Outbox<'static> {
        while let Some(waiting) = self.waiting.pop_front() {
            self.give_up(waiting);
        }
        Outbox { to_client: self.to_client, ..Outbox::default() }
    }

    fn relay(&mut self, line: &[u8]) -> Relay {
        if line.len() > limits::CALL_BYTES {
            return self.reject(&Invalid::new(format!("it is longer than {} MiB", limits::CALL_BYTES >> 20)));
        }
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let read = match json.first() {
            None => return Relay::Unchanged,
            Some(b'[') => serde_json::from_slice(json).map(|batch: Vec<&RawValue>| self.batch(&batch)),
            Some(_) => serde_json::from_slice(json).map(|message| self.message(message)),
        };
        read.unwrap_or_else(|error| {
            self.reject(&Invalid { code: PARSE_ERROR, ..Invalid::new(format!("it is not JSON: {error}")) })
        })
    }

    fn batch(&mut self, messages: &[&RawValue]) -> Relay {
        if messages.len() > limits::BATCH_MESSAGES {
            return self
                .reject(&Invalid::new(format!("it holds more than {} messages", limits::BATCH_MESSAGES)));
        }
        let relayed: Vec<Option<Cow<'_, str>>> = messages
            .iter()
            .map(|message| match self.message(message) {
                Relay::Unchanged => Some(message.get().into()),
                Relay::Instead(json) => Some(json.into()),
                Relay::Nothing => None,
            })
            .collect();
        let (responses, requests): (Vec<_>, _) =
            self.to_client.drain(..).partition(|reply| reply.is_response);
        self.to_client = requests;
        if !responses.is_empty() {
            let responses: Vec<String> = responses.into_iter().map(|reply| reply.json).collect();
            self.to_client.push(Reply { json: format!("[{}]", responses.join(",")), is_response: true });
        }
        if relayed.iter().all(|json| matches!(json, Some(Cow::Borrowed(_)))) {
            return Relay::Unchanged;
        }
        match relayed.into_iter().flatten().collect::<Vec<_>>().as_slice() {
            [] => Relay::Nothing,
            rest => Relay::Instead(format!("[{}]", rest.join(","))),
        }
    }

    fn message(&mut self, json: &RawValue) -> Relay {
        match Message::read(json) {
            Err(invalid) => return self.reject(&invalid),
            Ok(Message::Call(call)) => return self.call(call, json),
            Ok(Message::Response { id: Value::String(token), result }) if token.starts_with(&self.prefix) => {
                let result = result.and_then(|result| serde_json::from_str(result.get()).ok());
                return self.answered(&token, Answer::of(&result.unwrap_or_default()));
            }
            Ok(Message::Initialize { can_ask }) => self.can_ask = can_ask,
            Ok(Message::Cancel { request }) => {
                let is_it = |waiting: &Waiting| {
                    waiting.call.stateless.is_none() && waiting.call.id_value().as_ref() == Some(&request)
                };
                if let Some(waiting) = self.take(is_it) {
                    self.to_client.push(replies::withdrawal(&waiting.token));
                    self.report(waiting.passage.record(None).err());
                    return Relay::Nothing;
                }
            }
            Ok(Message::Response { .. } | Message::Other) => {}
        }
        Relay::Unchanged
    }

    fn call(&mut self, mut call: Box<ToolCall>, json: &RawValue) -> Relay {
        let token =
            call.round.state.as_ref().and_then(Value::as_str).filter(|state| state.starts_with(&self.prefix));
        let result = call.round.responses.as_ref().and_then(|responses| responses.get(&self.prefix));
        if token.is_none() && result.is_none() {
            let answer = self.rounds.resume(&call).then_some(Answer::Yes);
            return self.decide(call, json, answer);
        }
        // A token that is unknown, spent or for another call answers nothing, so the person is asked again.
        let answer = result.map(Answer::of);
        let asked = self.take(|waiting| {
            waiting.call.stateless.is_some()
                && Some(&*waiting.token) == token
                && identity(&waiting.call) == identity(&call)
        });
        let answer = answer.filter(|_| asked.is_some());
        call.round = asked.map(|waiting| waiting.call.round).unwrap_or_default();
        match RawValue::from_string(call.round.put_into(json)) {
            Ok(json) => self.decide(call, &json, answer).of(&json),
            Err(error) => self.reject(&Invalid::new(error.to_string())),
        }
    }

    fn answered(&mut self, token: &str, answer: Answer) -> Relay {
        match self.take(|waiting| waiting.call.stateless.is_none() && waiting.token == token) {
            Some(Waiting { call, json, .. }) => self.decide(call, &json, Some(answer)).of(&json),
            None => Relay::Nothing,
        }
    }

    /// Decides by the policy as it is now, so that an answer never outranks a `deny` that was written meanwhile.
    fn decide(&mut self, call: Box<ToolCall>, json: &RawValue, answer: Option<Answer>) -> Relay {
        let Proxy { name, gate, .. } = &mut self.proxy;
        let ours = Call { client: Some("mcp-proxy".into()), ..Call::new("call_mcp") };
        let ours = ours.arg("mcp", &**name).arg("tool", &*call.name).arg("args", call.arguments.clone());
        gate.refresh(&ours);
        let passage = if matches!(answer, Some(Answer::Yes | Answer::No)) {
            gate.watch(&ours)
        } else {
            gate.pass(&ours)
        };
        let can_ask = call.id.is_some() && call.stateless.unwrap_or(self.can_ask) && !is_unattended();
        match (passage.decision.verdict, answer) {
            (Verdict::Deny, _) => self.refuse(&call, &passage.refusal(), passage.record(None).err()),
            (_, Some(Answer::No)) => {
                let text =
                    "A person refused this call, so it did not run. Do not try it again; go on without it.";
                self.refuse(&call, text, passage.record(Some(Outcome::Refused)).err());
            }
            (Verdict::Allow, _) => return self.run(passage, Outcome::Ran),
            (Verdict::Ask, _) if passage.may_run() || answer == Some(Answer::Yes) => {
                self.rounds.start(&call);
                return self.run(passage, Outcome::Approved);
            }
            (Verdict::Ask, None) if can_ask => self.ask(call, json, passage),
            (Verdict::Ask, _) => self.leave_for_approval(&call, passage),
        }
        Relay::Nothing
    }

    fn run(&self, passage: Passage, outcome: Outcome) -> Relay {
        self.report(passage.record(Some(outcome)).err());
        Relay::Unchanged
    }

    fn ask(&mut self, call: Box<ToolCall>, json: &RawValue, passage: Passage) {
        if self.waiting.len() >= limits::PENDING_CALLS
            && let Some(oldest) = self.waiting.pop_front()
        {
            self.give_up(oldest);
        }
        self.questions += 1;
        let token =
            format!("{}-{}", self.prefix, digest::of([&self.secret[..], &self.questions.to_le_bytes()]));
        self.to_client.push(replies::question(&call, &passage.decision.reason, &token, &self.prefix));
        self.waiting.push_back(Waiting { token, call, json: json.to_owned(), passage });
    }

    /// Stops waiting for an answer. A stateless call has had its response already.
    fn give_up(&mut self, Waiting { token, call, passage, .. }: Waiting) {
        if call.stateless.is_some() {
            return self.report(passage.record(None).err());
        }
        self.to_client.push(replies::withdrawal(&token));
        self.leave_for_approval(&call, passage);
    }

    fn leave_for_approval(&mut self, call: &ToolCall, passage: Passage) {
        let (text, faults) = passage.unattended();
        self.refuse(call, &text, faults);
    }

    fn refuse(&mut self, call: &ToolCall, text: &str, faults: impl IntoIterator<Item = Finding>) {
        match replies::tool_error(call, text) {
            Some(reply) => self.to_client.push(reply),
            None => (self.proxy.warn)(text),
        }
        self.report(faults);
    }

    fn reject(&mut self, invalid: &Invalid) -> Relay {
        (self.proxy.warn)(&invalid.text());
        self.to_client.push(replies::invalid(invalid));
        Relay::Nothing
    }

    fn take(&mut self, is_it: impl Fn(&Waiting) -> bool) -> Option<Waiting> {
        self.waiting.remove(self.waiting.iter().position(is_it)?)
    }

    fn report(&self, faults: impl IntoIterator<Item = Finding>) {
        faults.into_iter().for_each(|fault| (self.proxy.warn)(&fault.message));
    }
}

impl Relay {
    /// For a call, `json`, that is not the message which the client just sent.
    fn of(self, json: &RawValue) -> Self {
        if matches!(self, Self::Unchanged) { Self::Instead(json.get().into()) } else { self }
    }
}

/// To JSON a carriage return is a blank, but some servers end a line there and would read a message inside this one.
fn on_one_line(mut line: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    let end = line.trim_ascii_end().len();
    if line[..end].contains(&b'\r') {
        line.to_mut()[..end].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b' ');
    }
    line
}
