//! `call_agent` and `ask_questions`.

use serde_json::{Value, json};

use super::{Invocation, Output};
use crate::agent::{Session, Stop, limits};

pub fn call_agent(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let callers = &invocation.profile.chain;
    if callers.len() >= limits::AGENT_DEPTH {
        return Err(format!("a chain of agents may be only {} long; do this yourself", limits::AGENT_DEPTH));
    }
    let chain = callers.iter().cloned().chain([invocation.text("agent").to_owned()]).collect();
    session.converse(chain, invocation.text("prompt")).map_err(|stop| match &stop {
        Stop::CutOff(text) => format!("{}:\n{text}", stop.message()),
        _ => stop.message().to_owned(),
    })
}

pub fn ask_questions(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let console = &mut session.guard.console;
    if !console.can_ask() {
        return Ok(
            "Nobody is there to answer. Go on by your best judgement, and say what you assumed.".into()
        );
    }
    let mut answers = Vec::new();
    for entry in invocation.get("questions").and_then(Value::as_array).into_iter().flatten() {
        let question = text(entry, "question").ok_or("each entry of `questions` needs a `question`")?;
        let options = entry["options"].as_array().into_iter().flatten();
        let options: Vec<&str> = options.filter_map(|option| text(option, "label")).collect();
        answers.push(json!({"question": question, "answer": console.inquire(question, &options)}));
    }
    Ok(Value::from(answers).to_string())
}

/// A string, or the one under `key` in an object.
fn text<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.as_str().or_else(|| value[key].as_str())
}
