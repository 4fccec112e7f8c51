//! Anthropic's messages.

use serde_json::{Value, json};

use super::{Api, Model, Reply, Schema, ToolResult, Wish, object, text_in};

const VERSION: &str = "2023-06-01";
/// The API requires a limit, and every current model accepts this one.
const MOST_TOKENS: u32 = 8192;

pub struct Messages;

impl Api for Messages {
    fn path(&self, base: &str) -> &'static str {
        // Anthropic's SDKs take a base without the version, and OpenAI's one with it.
        if base.ends_with("/v1") { "/messages" } else { "/v1/messages" }
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        [("anthropic-version", VERSION.to_owned())].into_iter().chain(key).collect()
    }

    fn opening(&self, model: &Model, system: &str, tools: &[Schema], most_tokens: Option<u32>) -> Value {
        let tools = tools.iter().map(|Schema { name, description, parameters }| {
            json!({"name": name, "description": description, "input_schema": parameters})
        });
        json!({
            "model": model.name,
            "max_tokens": most_tokens.unwrap_or(MOST_TOKENS),
            "system": system,
            "messages": [],
            "tools": tools.collect::<Value>(),
        })
    }

    fn reply(&self, response: &Value, _turn: usize) -> Result<(Reply, Value), String> {
        let stop = response["stop_reason"].as_str().unwrap_or_default();
        if stop == "refusal" {
            return Err("declined to answer".into());
        }
        let content =
            response["content"].as_array().ok_or("answered with something that is not a message")?;
        let (mut calls, mut echoes) = (Vec::new(), Vec::new());
        // Thinking goes back as it came. A blank text block would be refused.
        for block in
            content.iter().filter(|block| block["text"].as_str().is_none_or(|it| !it.trim().is_empty()))
        {
            let mut echo = block.clone();
            if block["type"] == "tool_use" {
                let text = |key: &str| block[key].as_str().unwrap_or_default().to_owned();
                let arguments = object(block["input"].clone());
                echo["input"] = arguments.clone().unwrap_or_default().into();
                calls.push(Wish { id: text("id"), tool: text("name"), arguments });
            }
            echoes.push(echo);
        }
        let is_cut_off = matches!(stop, "max_tokens" | "model_context_window_exceeded");
        let reply = Reply { text: text_in(&response["content"]), calls, is_cut_off };
        Ok((reply, json!({"role": "assistant", "content": echoes})))
    }

    fn results(&self, results: Vec<ToolResult>) -> Vec<Value> {
        let block = |(id, result): ToolResult| {
            let is_error = result.is_err();
            let (Ok(content) | Err(content)) = result;
            json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error})
        };
        // The results of parallel calls belong in one message.
        vec![json!({"role": "user", "content": results.into_iter().map(block).collect::<Value>()})]
    }
}
