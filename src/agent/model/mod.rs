//! A conversation with a model, in either of the two APIs.

mod anthropic;
mod engine;
mod openai;
mod request;

use serde_json::{Map, Value, json};

pub use self::engine::{Model, key_variables};
use super::runtime::Runtime;
use super::{Choices, Console, Stop, network};

/// A tool as a model is told of it.
#[derive(Debug)]
pub struct Schema {
    pub name: &'static str,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// What a model answered.
#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Wish>,
    /// Whether it ran out of tokens, so that the text or a call may be incomplete.
    pub is_cut_off: bool,
}

/// A call as the model wrote it.
#[derive(Debug)]
pub struct Wish {
    pub id: String,
    pub tool: String,
    /// Its arguments, or why they cannot be read.
    pub arguments: Result<Map<String, Value>, String>,
}

/// The id of a call, with its output or its error.
pub type ToolResult = (String, Result<String, String>);

/// The shapes of one API.
trait Api: Sync {
    /// What follows the base URL.
    fn path(&self, base: &str) -> &'static str;
    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)>;
    /// A request, without the messages that follow the system prompt.
    fn opening(&self, model: &Model, system: &str, tools: &[Schema], most_tokens: Option<u32>) -> Value;
    /// The reply in a response, and the message that stands for it in later requests.
    fn reply(&self, response: &Value, turn: usize) -> Result<(Reply, Value), String>;
    fn results(&self, results: Vec<ToolResult>) -> Vec<Value>;
}

/// The messages so far.
pub struct Conversation {
    model: Model,
    client: reqwest::Client,
    request: Value,
    turn: usize,
}

impl Conversation {
    /// Starts with the user's prompt. Nothing is sent yet.
    pub fn new(
        model: Model,
        system: &str,
        tools: &[Schema],
        prompt: &str,
        choices: &Choices,
    ) -> Result<Self, Stop> {
        let client = network::client(&model.url)
            .map_err(|why| Stop::new(format!("cannot set up a connection: {why}"), ""))?;
        let mut request = model.api.opening(&model, system, tools, choices.most_tokens);
        if let Some(temperature) = choices.temperature {
            request["temperature"] = temperature.into();
        }
        let mut conversation = Self { model, client, request, turn: 0 };
        conversation.add([json!({"role": "user", "content": prompt})]);
        Ok(conversation)
    }

    /// Asks the model what comes next.
    pub fn next(&mut self, runtime: &Runtime, console: &mut dyn Console) -> Result<Reply, Stop> {
        let response = runtime.block_on(request::send(&self.client, &self.model, &self.request, console))?;
        self.turn += 1;
        let (reply, message) = (self.model.api.reply(&response, self.turn))
            .map_err(|why| Stop::new(format!("`{}` {why}", self.model.engine), ""))?;
        self.add([message]);
        Ok(reply)
    }

    /// Answers every call of the last reply.
    pub fn answer(&mut self, results: Vec<ToolResult>) {
        self.add(self.model.api.results(results));
    }

    fn add(&mut self, messages: impl IntoIterator<Item = Value>) {
        if let Some(earlier) = self.request["messages"].as_array_mut() {
            earlier.extend(messages);
        }
    }
}

fn object(arguments: Value) -> Result<Map<String, Value>, String> {
    match arguments {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        _ => Err("the arguments must be a JSON object".into()),
    }
}

/// The text in a message's content, which is a string or a list of blocks.
fn text_in(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    content.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str())).collect()
}
