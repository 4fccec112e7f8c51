//! OpenAI's chat completions, which most other servers speak too.

use serde_json::{Value, json};

use super::{Api, Model, Reply, Schema, ToolResult, Wish, object, text_in};

/// Reasoning that OpenRouter, DeepSeek and llama.cpp want back with the calls that it led to.
const ECHOED: [&str; 2] = ["reasoning_details", "reasoning_content"];

pub struct ChatCompletions;

impl Api for ChatCompletions {
    fn path(&self, _base: &str) -> &'static str {
        "/chat/completions"
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn opening(&self, model: &Model, system: &str, tools: &[Schema], most_tokens: Option<u32>) -> Value {
        let tools = tools.iter().map(|Schema { name, description, parameters }| {
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
        });
        let mut request = json!({
            "model": model.name,
            "messages": [{"role": "system", "content": system}],
            "tools": tools.collect::<Value>(),
        });
        if let Some(most) = most_tokens {
            // OpenAI's reasoning models refuse the older name, which is the only one that Ollama reads.
            let is_openai = model.url.host_str() == Some("api.openai.com");
            request[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = most.into();
        }
        request
    }

    fn reply(&self, response: &Value, turn: usize) -> Result<(Reply, Value), String> {
        let choice = &response["choices"][0];
        let message = &choice["message"];
        if let Some(refusal) = message["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
            return Err(format!("declined to answer: {refusal}"));
        } else if choice["finish_reason"] == "content_filter" {
            return Err("withheld the reply by its content filter".into());
        } else if !message.is_object() {
            return Err("answered with something that is not a chat completion".into());
        }
        let made = message["tool_calls"].as_array().into_iter().flatten().enumerate();
        let (calls, echoes): (Vec<_>, Vec<_>) =
            made.map(|(at, call)| wish(call, || format!("call_{turn}_{at}"))).unzip();
        let text = text_in(&message["content"]);
        let mut echo = json!({"role": "assistant", "content": text, "tool_calls": echoes});
        for key in ECHOED.into_iter().filter(|key| !message[key].is_null()) {
            echo[key] = message[key].clone();
        }
        Ok((Reply { text, calls, is_cut_off: choice["finish_reason"] == "length" }, echo))
    }

    fn results(&self, results: Vec<ToolResult>) -> Vec<Value> {
        let message = |(id, result): ToolResult| {
            let content = result.unwrap_or_else(|error| json!({"error": error}).to_string());
            json!({"role": "tool", "tool_call_id": id, "content": content})
        };
        results.into_iter().map(message).collect()
    }
}

/// A call, and how later requests repeat it: servers refuse a history with broken arguments in it.
fn wish(call: &Value, new_id: impl FnOnce() -> String) -> (Wish, Value) {
    let id = call["id"].as_str().filter(|id| !id.is_empty()).map_or_else(new_id, str::to_owned);
    let tool = call["function"]["name"].as_str().unwrap_or_default().to_owned();
    let arguments = match &call["function"]["arguments"] {
        Value::String(text) if text.trim().is_empty() => object(Value::Null),
        Value::String(text) => serde_json::from_str(text)
            .map_err(|error| format!("the arguments are not valid JSON: {error}"))
            .and_then(object),
        other => object(other.clone()),
    };
    let repeated = Value::Object(arguments.clone().unwrap_or_default()).to_string();
    let mut echo = json!({"id": id, "type": "function", "function": {"name": tool, "arguments": repeated}});
    // Gemini keeps the signature of its reasoning here, and refuses a history without it.
    if let Some(extra) = call.get("extra_content") {
        echo["extra_content"] = extra.clone();
    }
    (Wish { id, tool, arguments }, echo)
}
