//! A pattern of hosts.

use super::{BadPattern, bad};
use crate::action::{Host, Str, Truth, wildcard};

/// A name with `*`, and perhaps a port.
#[derive(Debug)]
pub struct HostPattern {
    /// In lower case.
    pub name: Str,
    /// The only port that it covers.
    pub port: Option<u16>,
}

impl HostPattern {
    pub(super) fn parse(text: &str) -> Result<Self, BadPattern> {
        // A star may stand wherever a letter may.
        const STAR: &str = "star-";
        let host = Host::parse(&text.trim().replace('*', STAR));
        match host.map(|host| Self {
            name: host.name.replace(STAR, if text.contains('*') { "*" } else { STAR }).into(),
            port: host.port,
        }) {
            Some(pattern) if text.contains(['/', '@', '?', '#']) => bad(
                "is more than a host",
                format!("a rule sees only the host and port: write \"{}\"", pattern.name),
            ),
            Some(pattern) if pattern.port.is_some() || !text.contains(':') || pattern.name.contains(':') => {
                Ok(pattern)
            }
            _ => bad(
                "is not a host",
                "write a name or an address, such as \"docs.rs\", \"*.example.com\" or \"localhost:8080\"",
            ),
        }
    }

    /// Whether it covers `host`.
    pub fn matches(&self, host: &Host) -> Truth {
        match (wildcard::star(&self.name, &host.name), self.port, host.port) {
            (false, ..) => Truth::No,
            (true, None, _) => Truth::Yes,
            (true, Some(_), None) => Truth::Maybe,
            (true, wanted, port) => (wanted == port).into(),
        }
    }
}
