//! The engines' API keys, which neither a child process nor a model gets to see.

use std::env;
use std::ffi::OsString;

use serde_json::Value;

use super::model::key_variables;

/// A shorter key is a stand-in such as `none`, which other text holds by chance.
const SHORTEST_REAL: usize = 12;

/// Every key that the environment or a config holds.
#[derive(Debug)]
pub struct Keys(Vec<String>);

impl Keys {
    /// The keys in the environment, and each `api_key` in these configs.
    pub fn gather(configs: &[Value]) -> Self {
        let mut keys: Vec<String> = key_variables().filter_map(|name| env::var(name).ok()).collect();
        let mut objects: Vec<_> = configs.iter().filter_map(Value::as_object).collect();
        while let Some(object) = objects.pop() {
            keys.extend(object.get("api_key").and_then(Value::as_str).map(str::to_owned));
            objects.extend(object.values().filter_map(Value::as_object));
        }
        Self(keys.iter().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty()).collect())
    }

    /// This process's variables, without those that are named for a key or hold one.
    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        env::vars_os().filter(|(name, value)| {
            let value = value.to_string_lossy();
            !key_variables().any(|variable| name == variable)
                && !self.0.iter().any(|key| *key == value)
                && !self.are_in(&value)
        })
    }

    /// Whether `text` holds a key.
    pub fn are_in(&self, text: &str) -> bool {
        self.real().any(|key| text.contains(key))
    }

    /// `text` without the keys in it.
    pub fn hidden_in(&self, text: String) -> String {
        self.real().fold(text, |text, key| text.replace(key, "[API key withheld]"))
    }

    fn real(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|key| key.len() >= SHORTEST_REAL)
    }
}
