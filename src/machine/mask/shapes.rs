//! Credentials that can be told by their looks, wherever they stand.

use std::ops::Range;

use super::{is_name_byte, rest, run_end, words};

/// How issuers start their tokens.
const PREFIXES: [&str; 36] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "xoxa-",
    "xoxb-",
    "xoxe-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "GOCSPX-",
    "npm_",
    "pypi-",
    "hf_",
    "gsk_",
    "xai-",
    "dop_v1_",
    "dckr_pat_",
    "shpat_",
    "lin_api_",
    "tskey-",
    "AGE-SECRET-KEY-",
];
/// How tokens with dots in them start. The first is any JSON web token.
const DOTTED: [&str; 4] = ["eyJ", "ya29.", "SG.", "hvs."];
/// URLs whose remaining path is the credential.
const WEBHOOKS: [&str; 3] =
    ["hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"];
/// Bytes after its prefix that the shortest token has.
const SHORTEST: usize = 16;

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for (start, word) in words(text) {
        if let Some(range) = (start >= done).then(|| token(text, start, word)).flatten() {
            done = range.end;
            found.push(range);
        }
    }
    found.extend(text.match_indices("://").filter_map(|(at, _)| user_information(text, at)));
    for hook in WEBHOOKS {
        for (at, _) in text.match_indices(hook) {
            let start = at + hook.len();
            found.push(start..run_end(text, start, |byte| is_name_byte(byte) || byte == b'/'));
        }
    }
    for (at, header) in text.match_indices("PRIVATE KEY-----") {
        private_key(text, at + header.len(), text.get(..at).unwrap_or_default(), found);
    }
}

fn token(text: &str, start: usize, word: &str) -> Option<Range<usize>> {
    let end = start + word.len();
    if let Some(body) = PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix)) {
        // `npm_config_registry_url` and `sk-learn-experiments` are words; a token has a long unbroken run.
        let is_random = body.split(['_', '-']).any(|run| run.len() >= SHORTEST)
            || (body.len() >= SHORTEST && body.contains(|c: char| c.is_ascii_digit()));
        return is_random.then_some(start..end);
    }
    if DOTTED.iter().any(|prefix| rest(text, start).starts_with(prefix)) {
        let end = run_end(text, end, |byte| is_name_byte(byte) || byte == b'.');
        return (end - start > SHORTEST + 4).then_some(start..end);
    }
    // A Telegram bot's token is its number, a colon and 35 characters.
    let number = word.strip_prefix("bot").unwrap_or(word);
    let is_bot = number.len() >= 6
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && rest(text, end).starts_with(':');
    is_bot.then(|| end + 1..run_end(text, end + 1, is_name_byte)).filter(|secret| secret.len() >= 30)
}

/// The password in `scheme://user:password@host`, or a token in place of the user.
fn user_information(text: &str, separator: usize) -> Option<Range<usize>> {
    let start = separator + "://".len();
    let end = run_end(text, start, |byte| !byte.is_ascii_whitespace() && !b"/\"'`<>()|".contains(&byte));
    let (user, _) = text.get(start..end)?.rsplit_once('@')?;
    let secret = match user.split_once(':') {
        Some((name, password)) if name.len() < SHORTEST && !password.is_empty() => start + name.len() + 1,
        Some(_) => start,
        None if user.len() >= SHORTEST => start,
        None => return None,
    };
    let is_variable = rest(text, secret)
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with(|c: char| c == '{' || c.is_ascii_uppercase()));
    (!is_variable).then_some(secret..start + user.len())
}

/// The lines of base64 after a key's `BEGIN` line. Any other line ends it, so that no command is hidden.
fn private_key(text: &str, mut at: usize, before: &str, found: &mut Vec<Range<usize>>) {
    let label = before.trim_end_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
    if !rest(before, label.len()).starts_with("BEGIN") {
        return;
    }
    loop {
        at = run_end(text, at, |byte| byte.is_ascii_whitespace());
        if rest(text, at).starts_with("\\n") {
            at += 2;
            continue;
        }
        let end = run_end(text, at, |byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        let is_last = rest(text, end).trim_start().trim_start_matches("\\n").starts_with("-----END");
        if end == at || (end - at < SHORTEST && !is_last) {
            return;
        }
        found.push(at..end);
        at = end;
    }
}
