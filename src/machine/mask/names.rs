//! Names of variables, options, headers and arguments whose values stay out of the log.

/// These make a name secret even when joined to its start: `PGPASSWORD`.
const ENDINGS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "authorization",
    "credential",
    "credentials",
];
/// These must be a word of their own, since `bypass` and `compat` are not secrets.
const LAST_WORDS: [&str; 12] =
    ["pass", "pwd", "pw", "auth", "bearer", "cookie", "cookies", "signature", "sig", "pat", "jwt", "otp"];
/// A key of one of these kinds opens nothing.
const PLAIN_KEYS: [&str; 10] = [
    "sort",
    "primary",
    "foreign",
    "cache",
    "public",
    "partition",
    "issue",
    "project",
    "object",
    "idempotency",
];
/// After `secret` or `password`, these say where it is rather than what.
const REFERENCES: [&str; 9] = ["file", "path", "dir", "name", "id", "stdin", "url", "type", "length"];
const CONTENTS: [&str; 18] = [
    "content",
    "contents",
    "search",
    "replace",
    "diff",
    "oldstring",
    "newstring",
    "oldstr",
    "newstr",
    "oldtext",
    "newtext",
    "filetext",
    "filecontent",
    "filecontents",
    "newcontent",
    "newsource",
    "inserttext",
    "codeedit",
];
const LONGEST_NAME: usize = 100;

/// Whether the value of something with this name is a credential.
pub fn is_secret(name: &str) -> bool {
    if name.len() > LONGEST_NAME || name == "PWD" || name.starts_with("--no-") {
        return false;
    }
    let lower = spaced(name);
    let mut words =
        lower.split_whitespace().rev().skip_while(|word| word.bytes().all(|b| b.is_ascii_digit()));
    let Some(last) = words.next() else { return false };
    ENDINGS.iter().any(|ending| last.ends_with(ending))
        || LAST_WORDS.contains(&last)
        || (last == "key" && words.clone().next().is_some_and(|kind| !PLAIN_KEYS.contains(&kind)))
        || (!REFERENCES.contains(&last) && words.any(|word| matches!(word, "secret" | "password" | "token")))
}

/// Whether an argument with this name holds what is in a file.
pub fn is_contents(name: &str) -> bool {
    let joined = spaced(name).replace(' ', "");
    CONTENTS.contains(&joined.as_str()) || joined.ends_with("base64")
}

/// A name in lower case, with spaces between its words: `X-Api-Key` and `xApiKey` are `x api key`.
fn spaced(name: &str) -> String {
    let (mut spaced, mut after_lower) = (String::with_capacity(name.len() + 4), false);
    for c in name.chars() {
        if after_lower && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    spaced
}
