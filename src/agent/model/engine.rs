//! From `engine:name` to an address, an API and a key.

use std::env;

use reqwest::Url;
use serde_json::Value;

use super::Api;
use super::anthropic::Messages;
use super::openai::ChatCompletions;
use crate::agent::{Stop, network};
use crate::text::{nearest, one_of};

/// An engine that needs no settings.
struct Engine {
    name: &'static str,
    base: &'static str,
    /// The variables that may hold its key.
    variables: &'static [&'static str],
    /// How the names of its models start, for those that are given without an engine.
    models: &'static [&'static str],
}

const ENGINES: [Engine; 7] = [
    Engine {
        name: "anthropic",
        base: "https://api.anthropic.com",
        variables: &["ANTHROPIC_API_KEY"],
        models: &["claude"],
    },
    Engine {
        name: "openai",
        base: "https://api.openai.com/v1",
        variables: &["OPENAI_API_KEY"],
        models: &["gpt", "o1", "o3", "o4"],
    },
    Engine {
        name: "gemini",
        base: "https://generativelanguage.googleapis.com/v1beta/openai",
        variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        models: &["gemini"],
    },
    Engine {
        name: "groq",
        base: "https://api.groq.com/openai/v1",
        variables: &["GROQ_API_KEY"],
        models: &[],
    },
    Engine {
        name: "openrouter",
        base: "https://openrouter.ai/api/v1",
        variables: &["OPENROUTER_API_KEY"],
        models: &[],
    },
    Engine {
        name: "cerebras",
        base: "https://api.cerebras.ai/v1",
        variables: &["CEREBRAS_API_KEY"],
        models: &[],
    },
    Engine { name: "ollama", base: "http://localhost:11434", variables: &["OLLAMA_API_KEY"], models: &[] },
];

/// Every variable that may hold an engine's key.
pub fn key_variables() -> impl Iterator<Item = &'static str> {
    ENGINES.iter().flat_map(|engine| engine.variables).copied()
}

/// A model, and how to reach it.
pub struct Model {
    /// The engine's name in the config.
    pub engine: String,
    /// The model's name at that engine.
    pub name: String,
    /// Where requests go.
    pub url: Url,
    pub(super) key: Option<String>,
    pub(super) api: &'static dyn Api,
}

impl Model {
    /// The model that `named` stands for, or else the config's.
    pub fn choose(named: Option<&str>, config: &Value) -> Result<Self, Stop> {
        let named = match named {
            Some(named) => named,
            None => setting(config, &["super_agent", "model"])?.ok_or_else(|| {
                Stop::new(
                    "no model is set",
                    "pass `--model ENGINE:NAME`, such as `--model ollama:qwen3`, or set `super_agent.model` in `~/.apx/config.json`",
                )
            })?,
        };
        let (engine, name) = split(named.trim())?;
        let own = |key| setting(config, &["engines", &engine, key]);
        let configured = own("base_url")?;
        let kind = kind(&engine, own("engine")?, configured.is_some(), config)?;
        let base = match kind.name {
            "ollama" => ollama_base(configured.or(variable("OLLAMA_HOST").as_deref()).unwrap_or(kind.base)),
            _ => configured.unwrap_or(kind.base).trim_end_matches('/').to_owned(),
        };
        // An engine of the user's own, at another address, does not get the key of the one that it resembles.
        let inherited = kind.variables.iter().filter(|_| engine == kind.name || base == kind.base);
        let key = own("api_key")?.map(str::to_owned).or_else(|| inherited.copied().find_map(variable));
        let needs_key = base == kind.base && kind.name != "ollama";
        if let Some(variable) = kind.variables.first().filter(|_| needs_key && key.is_none()) {
            let help = format!("set `{variable}`, or `engines.{engine}.api_key` in `~/.apx/config.json`");
            return Err(Stop::new(format!("`{engine}` needs an API key"), help));
        }
        let api: &dyn Api = if kind.name == "anthropic" { &Messages } else { &ChatCompletions };
        let url = network::address(&format!("{base}{}", api.path(&base))).map_err(|why| {
            Stop::new(format!("cannot use `{base}`: {why}"), format!("mend `engines.{engine}.base_url`"))
        })?;
        Ok(Self { engine, name: name.to_owned(), url, key, api })
    }
}

fn split(named: &str) -> Result<(String, &str), Stop> {
    let implied = || {
        let is_own = |engine: &&Engine| engine.models.iter().any(|start| named.starts_with(start));
        Some((ENGINES.iter().find(is_own)?.name, named))
    };
    match named.split_once(':').or_else(implied) {
        Some((engine, name)) if !name.is_empty() => Ok((engine.to_lowercase(), name)),
        _ => Err(Stop::new(
            format!("`{named}` does not name an engine and a model"),
            "write it as `ENGINE:NAME`, such as `ollama:qwen3`",
        )),
    }
}

/// The built-in engine that `engine` is, or is `like`.
fn kind(engine: &str, like: Option<&str>, has_base: bool, config: &Value) -> Result<&'static Engine, Stop> {
    let built_in = |name: &str| ENGINES.iter().find(|known| known.name.eq_ignore_ascii_case(name));
    let wanted = like.unwrap_or(engine);
    built_in(wanted).or_else(|| built_in("openai").filter(|_| like.is_none() && has_base)).ok_or_else(|| {
        let names = ENGINES.iter().map(|known| known.name);
        let own = config["engines"].as_object().into_iter().flat_map(|own| own.keys()).map(String::as_str);
        let help = match nearest(wanted, own.chain(names.clone().map(|name| -> &str { name }))) {
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                format!("use {}, or set `engines.{engine}.base_url` in `~/.apx/config.json`", one_of(names))
            }
        };
        Stop::new(format!("unknown engine `{wanted}`"), help)
    })
}

/// Ollama's address may lack a scheme, and then a port. Its chat completions are under `/v1`.
fn ollama_base(address: &str) -> String {
    let address = address.trim_end_matches('/').trim_end_matches("/v1");
    if address.contains("://") {
        return format!("{address}/v1");
    }
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let host = if address.starts_with(':') { "localhost" } else { "" };
    format!("http://{host}{address}{}/v1", if has_port { "" } else { ":11434" })
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The text at `keys`. Were a mistyped `base_url` skipped, its key would go to the default address.
fn setting<'a>(config: &'a Value, keys: &[&str]) -> Result<Option<&'a str>, Stop> {
    let mistyped = || {
        Stop::new(format!("`{}` in the config must be text in quotes", keys.join(".")), "correct the value")
    };
    let mut value = config;
    for key in keys {
        value = if value.is_object() || value.is_null() { &value[key] } else { return Err(mistyped()) };
    }
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
        _ => Err(mistyped()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_cut_at_its_first_colon_or_implies_its_engine() {
        assert_eq!(split("Ollama:llama3.2:3b").unwrap(), ("ollama".into(), "llama3.2:3b"));
        assert_eq!(split("claude-haiku-4-5").unwrap(), ("anthropic".into(), "claude-haiku-4-5"));
        assert!(split("llama3").is_err() && split("groq:").is_err());
    }

    #[test]
    fn ollama_takes_the_addresses_that_its_own_client_does() {
        assert_eq!(ollama_base("0.0.0.0"), "http://0.0.0.0:11434/v1");
        assert_eq!(ollama_base("box:8080"), "http://box:8080/v1");
        assert_eq!(ollama_base(":8080"), "http://localhost:8080/v1");
        assert_eq!(ollama_base("https://box/v1/"), "https://box/v1");
    }

    #[test]
    fn each_api_has_its_path() {
        let url = |engine: Value| {
            Model::choose(Some("own:m"), &json!({"engines": {"own": engine}})).unwrap().url.to_string()
        };
        assert_eq!(url(json!({"base_url": "http://box/v1/"})), "http://box/v1/chat/completions");
        for base in ["http://box", "http://box/v1"] {
            assert_eq!(url(json!({"engine": "anthropic", "base_url": base})), "http://box/v1/messages");
        }
        assert_eq!(
            url(json!({"engine": "groq", "api_key": "k"})),
            "https://api.groq.com/openai/v1/chat/completions"
        );
    }
}
