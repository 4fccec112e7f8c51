//! One request to a model, tried again while that is worth it.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::Client;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use super::Model;
use crate::agent::{Console, Event, Stop, limits, network};
use crate::text::shortened;

/// A try that failed.
struct Setback {
    message: String,
    help: String,
    /// Whether the same request could succeed later.
    may_pass: bool,
    /// How long the server wants to be left alone.
    wait: Option<Duration>,
}

/// The JSON that the model's server answers `request` with.
pub async fn send(
    client: &Client,
    model: &Model,
    request: &Value,
    console: &mut dyn Console,
) -> Result<Value, Stop> {
    let mut attempts = 0;
    loop {
        let Setback { mut message, help, may_pass, wait } = match attempt(client, model, request).await {
            Ok(response) => return Ok(response),
            Err(setback) => setback,
        };
        // Some servers quote the key that they refuse.
        if let Some(key) = model.key.as_deref().filter(|key| key.len() >= 8) {
            message = message.replace(key, "***");
        }
        let wait = wait.unwrap_or(limits::FIRST_WAIT * (1 << attempts));
        attempts += 1;
        if !may_pass || attempts == limits::ATTEMPTS {
            return Err(Stop::new(message, help));
        } else if wait > limits::LONGEST_WAIT {
            return Err(Stop::new(message, format!("try again in {} seconds", wait.as_secs())));
        }
        console.show(Event::Retrying(&message, wait));
        tokio::time::sleep(wait).await;
    }
}

async fn attempt(client: &Client, model: &Model, request: &Value) -> Result<Value, Setback> {
    let engine = &model.engine;
    let check_address = format!("check the model's name, and `engines.{engine}.base_url` in the config");
    let lost = |error: reqwest::Error| Setback {
        // A reply that took all its time would only take as long again.
        may_pass: !error.is_builder() && (error.is_connect() || !error.is_timeout()),
        message: format!(
            "no answer from `{engine}` at {}: {}",
            model.url.origin().ascii_serialization(),
            network::cause(error)
        ),
        help: format!("check that the server is running, and `engines.{engine}` in the config"),
        wait: None,
    };
    let post = client.post(model.url.clone()).timeout(limits::REPLY_TIME).json(request);
    let headers = model.api.headers(model.key.as_deref()).into_iter();
    let response =
        headers.fold(post, |post, (name, value)| post.header(name, value)).send().await.map_err(lost)?;
    let (status, wait) = (response.status(), retry_after(response.headers(), Timestamp::now()));
    let (bytes, is_whole) = network::body(response, limits::REPLY_BYTES).await.map_err(lost)?;
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    // OpenRouter reports a provider's failure under status 200, and Gemini puts its error in a list.
    let errors = [&body["error"], &body["choices"][0]["error"], &body[0]["error"]];
    let error = errors.into_iter().find(|error| !error.is_null());
    if status.is_success() && error.is_none() {
        let message = match (is_whole, body.is_object()) {
            (true, true) => return Ok(body),
            (true, false) => format!("`{engine}` answered with something that is not JSON"),
            (false, _) => format!("`{engine}` answered with more than {} MiB", limits::REPLY_BYTES >> 20),
        };
        return Err(Setback { message, help: check_address, may_pass: is_whole, wait });
    }
    let error = error.unwrap_or(&body);
    let code = error["code"].as_u64().filter(|_| status.is_success()).unwrap_or(status.as_u16().into());
    let raw = String::from_utf8_lossy(&bytes);
    let said = error["message"].as_str().or(error.as_str()).unwrap_or(&raw).trim();
    Err(Setback {
        message: format!("`{engine}` answered {code}: {}", shortened(said, 500))
            .trim_end_matches([':', ' '])
            .into(),
        help: match code {
            401 | 403 => format!("check the API key of `{engine}`"),
            300..=399 | 404 | 405 => check_address,
            _ => String::new(),
        },
        may_pass: matches!(code, 408 | 409 | 429 | 500..) && error["code"] != "insufficient_quota",
        wait,
    })
}

/// `Retry-After`, which is a number of seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = DateTimeParser::new().parse_timestamp(text).ok()?;
            Some(date.duration_since(now).try_into().unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |text: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]);
            retry_after(&headers, "2015-10-21T07:28:00Z".parse().unwrap()).map(|wait| wait.as_millis())
        };
        assert_eq!(wait("1.5"), Some(1500));
        assert_eq!(wait("Wed, 21 Oct 2015 07:28:30 GMT"), Some(30_000));
        assert_eq!(wait("Wed, 21 Oct 2015 07:00:00 GMT"), Some(0));
        assert_eq!([wait("-1"), wait("NaN"), wait("soon")], [None; 3]);
    }
}
