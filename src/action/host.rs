//! The machine that a URL or an address names.

use std::fmt;
use std::net::IpAddr;

use super::Str;

/// A host in lower case, with the port that is reached if that is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    /// A name or an address, without brackets or a last dot.
    pub name: Str,
    /// The port given, else the scheme's.
    pub port: Option<u16>,
}

impl Host {
    /// The host of a URL, of `user@host:path` or of a bare name. `None` where clients could disagree about it.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest))
                if scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b)) =>
            {
                (scheme, rest)
            }
            _ => ("", text),
        };
        let authority = rest.split(['/', '?', '#']).next()?;
        if authority.contains(|c: char| c == '\\' || c.is_whitespace()) || authority.matches('@').count() > 1
        {
            return None;
        }
        let address = authority.rsplit('@').next()?;
        let (name, port) = match address.strip_prefix('[') {
            Some(bracketed) => {
                bracketed.split_once(']').map(|(name, port)| (name, port.trim_start_matches(':')))?
            }
            None if address.parse::<IpAddr>().is_ok() => (address, ""),
            None => address.split_once(':').unwrap_or((address, "")),
        };
        // `https:evil.com` and `http:/evil.com` are URLs to some clients.
        if scheme.is_empty() && usual_port(name).is_some() {
            return None;
        }
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        let name = match name.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().to_string(),
            // `2130706433` and `0x7f.1` are other spellings of an address.
            Err(_)
                if name.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_digit())
                    && name.bytes().all(|b| b.is_ascii_hexdigit() || b"x.".contains(&b)) =>
            {
                return None;
            }
            Err(_)
                if !name.is_empty()
                    && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b)) =>
            {
                name
            }
            Err(_) => return None,
        };
        Some(Self { name: name.into(), port: port.parse().ok().or_else(|| usual_port(scheme)) })
    }

    /// Whether it is this machine.
    pub fn is_loopback(&self) -> bool {
        self.name == "localhost"
            || self.name.ends_with(".localhost")
            || self
                .name
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback() || address.is_unspecified())
    }
}

fn usual_port(scheme: &str) -> Option<u16> {
    let ports = [("http", 80), ("https", 443), ("ws", 80), ("wss", 443), ("ftp", 21), ("ssh", 22)];
    ports.iter().find(|(name, _)| name.eq_ignore_ascii_case(scheme)).map(|(_, port)| *port)
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Option<String> {
        Host::parse(text).map(|host| host.name.to_string())
    }

    #[test]
    fn the_host_is_the_one_that_is_reached() {
        assert_eq!(name("https://docs.rs@Example.org./a@b").as_deref(), Some("example.org"));
        assert_eq!(name("git@github.com:a/b.git").as_deref(), Some("github.com"));
        assert_eq!(name("evil.org/?u=https://docs.rs").as_deref(), Some("evil.org"));
        assert_eq!(name("http://[::ffff:127.0.0.1]:80/").as_deref(), Some("127.0.0.1"));
    }

    #[test]
    fn doubtful_spellings_are_unknown() {
        for text in [
            r"https://docs.rs\@evil.org",
            "http://2130706433/",
            "http://{a,b}.org",
            "https:evil.org",
            "http://ev%69l.org",
            "",
        ] {
            assert_eq!(name(text), None, "{text}");
        }
    }
}
