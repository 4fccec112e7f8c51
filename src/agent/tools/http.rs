//! `http_get` and `http_post`. Each redirect is a call of its own to the gate.

use std::time::Duration;

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use serde_json::Value;

use super::{Invocation, Output};
use crate::action::Call;
use crate::agent::{Session, limits, network};

pub fn request(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let address = |text: &str| network::address(text).map_err(|why| format!("cannot fetch `{text}`: {why}"));
    let mut url = address(invocation.text("url"))?;
    let given = invocation.get("headers").and_then(Value::as_object).into_iter().flatten();
    let mut headers = header_map(
        given.map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))),
    )?;
    let mut is_post = invocation.tool() == "http_post";
    let time = invocation.time("timeout_ms", Duration::from_millis(1)).unwrap_or(limits::HTTP_TIME);
    for hop in 0..=limits::REDIRECTS {
        let method = if is_post { Method::POST } else { Method::GET };
        let mut request =
            network::client(&url)?.request(method, url.clone()).headers(headers.clone()).timeout(time);
        if is_post {
            request = match invocation.get("json") {
                Some(json) => request.json(json),
                None => request.body(invocation.text("body").to_owned()),
            };
        }
        let response = session.runtime.block_on(async { request.send().await }).map_err(network::cause)?;
        let status = response.status();
        let location =
            response.headers().get(LOCATION).filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308));
        let Some(next) = location.and_then(|location| url.join(location.to_str().ok()?).ok()) else {
            let (body, _) = session
                .runtime
                .block_on(network::body(response, limits::RESULT_BYTES))
                .map_err(network::cause)?;
            return Ok(format!("HTTP {status}\n\n{}", String::from_utf8_lossy(&body)));
        };
        if hop == limits::REDIRECTS {
            break;
        }
        let next = address(next.as_str())?;
        let is_same_server = next.origin() == url.origin();
        is_post &= matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if !is_same_server {
            // Any header may be a credential, so none but the body's type goes to another server.
            headers = headers.remove(CONTENT_TYPE).map(|kind| (CONTENT_TYPE, kind)).into_iter().collect();
        }
        let mut step = Call::new(if is_post { "http_post" } else { "http_get" }).arg("url", next.as_str());
        let sent = ["body", "json"].into_iter().filter(|_| is_post);
        step.args.extend(sent.filter_map(|name| Some((name.to_owned(), invocation.get(name)?.clone()))));
        let (guard, chain, step) = (&mut session.guard, &invocation.profile.chain, invocation.step(step));
        let admitted = if is_same_server {
            guard.admit_sequel(chain, &step)
        } else {
            guard.admit(chain, &step, &|| None)
        };
        admitted.map_err(|why| format!("the server redirects to {next}, which was not followed. {why}"))?;
        url = next;
    }
    Err(format!("gave up after {} redirects", limits::REDIRECTS))
}

/// Headers for a request. `Host` would let it reach another site than the one that was judged.
pub fn header_map<'a>(headers: impl Iterator<Item = (&'a String, String)>) -> Result<HeaderMap, String> {
    let header = |(name, value): (&String, String)| {
        let known = HeaderName::try_from(name).ok().filter(|name| ![HOST, CONTENT_LENGTH].contains(name));
        known.zip(HeaderValue::try_from(value).ok()).ok_or_else(|| format!("cannot set the header `{name}`"))
    };
    headers.map(header).collect()
}
