//! The HTTP client that models, tools and MCP servers are reached with.

use std::error::Error;

use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};

use super::limits;
use crate::action::Host;

/// `text` as an HTTP address, unless the gate and the client could take it for different hosts.
pub fn address(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.filter(|url| Host::parse(text).is_none_or(|host| Some(host) == Host::parse(url.as_str())))
        .ok_or_else(|| "it is not a plain `http://` or `https://` address".into())
}

/// A client for `url`. It follows no redirect, since that would take keys to a host that nobody judged.
pub fn client(url: &Url) -> Result<Client, String> {
    // This fails only if it has been done already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds without aws-lc")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut builder = Client::builder()
        .redirect(Policy::none())
        .connect_timeout(limits::CONNECT_TIME)
        .user_agent(concat!("apx/", env!("CARGO_PKG_VERSION")));
    if Host::parse(url.as_str()).is_some_and(|host| host.is_loopback()) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // A local model needs no certificates, and a container may have none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().map_err(cause)
}

/// The first `most` bytes of a body, and whether that is all of it.
pub async fn body(mut response: Response, most: usize) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most {
            bytes.truncate(most);
            return Ok((bytes, false));
        }
    }
    Ok((bytes, true))
}

/// The innermost cause of a failure. The outer ones only repeat the address.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
    innermost.unwrap_or(&error).to_string().to_lowercase()
}
