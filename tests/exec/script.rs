//! A model that says what a test wants it to, in either API.

use serde_json::{Value, json};

use super::server::{Response, Server, ok};
use crate::support::{Run, Scratch};

pub const KEY: &str = "dummy-key-of-the-model";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

pub const APIS: [Api; 2] = [Api::OpenAi, Api::Anthropic];

/// A tool with its arguments.
pub type Wish = (&'static str, Value);

/// A call that the model grades LOW.
pub fn low(tool: &'static str, mut arguments: Value) -> Wish {
    arguments["security_risk"] = "LOW".into();
    (tool, arguments)
}

pub fn shell(line: &str) -> Wish {
    low("run_shell", json!({"command": line}))
}

impl Api {
    /// The body of a reply with this text and these calls. A string stands for arguments as they are written.
    pub fn body(self, text: &str, calls: &[Wish]) -> Value {
        let calls = calls.iter().enumerate().map(|(at, (tool, arguments))| match self {
            Self::OpenAi => {
                let written = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
                json!({"id": format!("c{at}"), "type": "function", "function": {"name": tool, "arguments": written}})
            }
            Self::Anthropic => json!({"type": "tool_use", "id": format!("c{at}"), "name": tool, "input": arguments}),
        });
        let calls: Vec<Value> = calls.collect();
        let stop = |with, without| if calls.is_empty() { without } else { with };
        match self {
            Self::OpenAi => {
                let message = json!({"role": "assistant", "content": text, "tool_calls": calls});
                json!({"choices": [{"message": message, "finish_reason": stop("tool_calls", "stop")}]})
            }
            Self::Anthropic => {
                let content = [&[json!({"type": "text", "text": text})], calls.as_slice()].concat();
                json!({"type": "message", "content": content, "stop_reason": stop("tool_use", "end_turn")})
            }
        }
    }

    pub fn calls(self, calls: &[Wish]) -> Response {
        ok(&self.body("", calls))
    }

    pub fn says(self, text: &str) -> Response {
        ok(&self.body(text, &[]))
    }

    /// A model that gives these answers in turn, and is the one in the scratch home's config.
    pub fn serve(self, scratch: &Scratch, responses: impl IntoIterator<Item = Response>) -> Model {
        let server = Server::scripted(responses);
        let (engine, path) = if self == Self::OpenAi { ("openai", "/v1") } else { ("anthropic", "") };
        let old = std::fs::read(scratch.home.config()).unwrap_or_default();
        let mut config: Value = serde_json::from_slice(&old).unwrap_or_default();
        config["super_agent"]["model"] = format!("{engine}:small").into();
        config["engines"][engine] = json!({"base_url": format!("{}{path}", server.url), "api_key": KEY});
        scratch.write("~/.apx/config.json", config.to_string());
        Model { server }
    }

    /// A model that makes these calls at once, and then says `done`.
    pub fn making(self, scratch: &Scratch, calls: &[Wish]) -> Model {
        self.serve(scratch, [self.calls(calls), self.says("done")])
    }
}

pub struct Model {
    pub server: Server,
}

impl Model {
    /// The body of a request.
    pub fn request(&self, at: usize) -> Value {
        self.server.requests()[at].body.clone()
    }

    /// What the last request says of each call.
    pub fn told(&self) -> Vec<String> {
        let last = self.server.requests().pop().unwrap().body;
        let messages = last["messages"].as_array().unwrap().iter();
        let parts = messages
            .flat_map(|message| message["content"].as_array().cloned().unwrap_or(vec![message.clone()]));
        let results = parts.filter(|part| part["role"] == "tool" || part["type"] == "tool_result");
        results.map(|result| result["content"].as_str().unwrap().to_owned()).collect()
    }

    /// The name and the schema of each tool in a request.
    pub fn offered(&self, at: usize) -> Vec<(String, Value)> {
        let described = |tool: &Value| {
            let tool = tool.get("function").unwrap_or(tool);
            (
                tool["name"].as_str().unwrap().to_owned(),
                tool.get("parameters").unwrap_or(&tool["input_schema"]).clone(),
            )
        };
        self.request(at)["tools"].as_array().unwrap().iter().map(described).collect()
    }
}

/// `apx exec` with these flags.
pub fn exec(scratch: &Scratch, flags: &[&str]) -> Run {
    scratch.apx(&[&["exec", "go"], flags].concat())
}

/// What became of each call of a run that ends well.
pub fn outcomes(scratch: &Scratch, flags: &[&str]) -> Vec<String> {
    let report = exec(scratch, &[flags, &["--json"]].concat()).run().exits(0).json();
    report["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["outcome"].as_str().unwrap().to_owned())
        .collect()
}

/// A home in which everything runs.
pub fn unguarded() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure(json!({"permission_mode": "total", "security_risk": {"enabled": false}}));
    scratch
}

/// What a model is told of these calls, when they are all that it makes.
pub fn told(scratch: &Scratch, calls: &[Wish]) -> Vec<String> {
    let model = Api::Anthropic.making(scratch, calls);
    exec(scratch, &[]).run().exits(0);
    model.told()
}

#[track_caller]
pub fn holds(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no `{word}` in:\n{text}");
    }
}
