//! Matches one text against one pattern, with nothing to compile first.

/// Whether `text` matches `pattern`, in which only `*` is special.
#[inline]
pub fn star(pattern: &str, text: &str) -> bool {
    match pattern.bytes().position(|byte| byte == b'*') {
        None => pattern == text,
        Some(at) => around_stars(&pattern[..at], &pattern[at + 1..], text),
    }
}

/// Whether `text` matches `first`, a star, and `rest`.
fn around_stars(first: &str, rest: &str, text: &str) -> bool {
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(mut text) = text.strip_prefix(first).and_then(|text| text.strip_suffix(last)) else {
        return false;
    };
    middle.split('*').all(|piece| text.split_once(piece).map(|(_, after)| text = after).is_some())
}

/// Whether a glob holds anything but plain characters.
pub fn is_glob(pattern: &str) -> bool {
    pattern.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'\\'))
}

/// A glob that matches only `text`.
pub fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|c| matches!(c, '*' | '?' | '[' | '\\').then_some('\\').into_iter().chain([c]))
        .collect()
}

/// Whether `text` matches a glob of `*`, `?`, `[...]` and `\`. `fold` ignores letter case.
pub fn glob(pattern: &str, text: &str, fold: bool) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    let mut last_star: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            if rest.is_empty() {
                return true;
            }
            (pattern, last_star) = (rest, Some((rest, text)));
            continue;
        }
        let mut letters = text.chars();
        let Some(letter) = letters.next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, letter, fold) {
            (pattern, text) = (rest, letters.as_str());
            continue;
        }
        let Some((after_star, from)) = last_star else { return false };
        let mut from = from.chars();
        from.next();
        (pattern, text) = (after_star, from.as_str());
        last_star = Some((pattern, text));
    }
}

/// A name that a glob matches, unless it is broken.
pub fn sample(mut pattern: &str) -> Option<String> {
    let mut name = String::new();
    while let Some(first) = pattern.chars().next() {
        if first == '[' {
            class(&pattern[1..], ' ', false)?;
        }
        let letters =
            ['x'].into_iter().chain(pattern.chars().take(3)).chain('!'..='~').filter(|letter| *letter != '/');
        let found = if first == '*' {
            Some(('x', &pattern[1..]))
        } else {
            letters.filter_map(|letter| Some((letter, step(pattern, letter, false)?))).next()
        };
        name.push(found?.0);
        pattern = found?.1;
    }
    Some(name)
}

/// The rest of the pattern, if its first element accepts `letter`.
fn step(pattern: &str, letter: char, fold: bool) -> Option<&str> {
    let mut rest = pattern.chars();
    let wanted = match rest.next()? {
        '?' => return Some(rest.as_str()),
        '[' => match class(rest.as_str(), letter, fold) {
            Some((accepted, after)) => return accepted.then_some(after),
            None => '[',
        },
        '\\' => rest.next().unwrap_or('\\'),
        plain => plain,
    };
    (wanted == letter || fold && wanted.to_lowercase().eq(letter.to_lowercase())).then_some(rest.as_str())
}

/// Reads a class after its `[`: whether it accepts `letter`, and what follows it. `None` if it is never closed.
fn class(body: &str, letter: char, fold: bool) -> Option<(bool, &str)> {
    let mut rest = body.strip_prefix(['!', '^']).unwrap_or(body);
    let (negated, first) = (rest.len() < body.len(), rest.len());
    let cases = if fold { [letter.to_ascii_lowercase(), letter.to_ascii_uppercase()] } else { [letter; 2] };
    let mut found = false;
    loop {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|named| named.split_once(":]")) {
            found |= cases.iter().any(|letter| in_named_class(name, *letter));
            rest = after;
            continue;
        }
        if let Some(after) = rest.strip_prefix(']').filter(|_| rest.len() < first) {
            return Some((found != negated, after));
        }
        let low = class_member(&mut rest)?;
        let high = match rest.strip_prefix('-').filter(|after| !after.starts_with(']')) {
            Some(after) => {
                rest = after;
                class_member(&mut rest)?
            }
            None => low,
        };
        found |= cases.iter().any(|letter| (low..=high).contains(letter));
    }
}

fn class_member(rest: &mut &str) -> Option<char> {
    let mut letters = rest.strip_prefix('\\').unwrap_or(rest).chars();
    let member = letters.next()?;
    *rest = letters.as_str();
    Some(member)
}

fn in_named_class(name: &str, letter: char) -> bool {
    match name {
        "alpha" => letter.is_alphabetic(),
        "alnum" => letter.is_alphanumeric(),
        "word" => letter.is_alphanumeric() || letter == '_',
        "digit" => letter.is_ascii_digit(),
        "xdigit" => letter.is_ascii_hexdigit(),
        "lower" => letter.is_lowercase(),
        "upper" => letter.is_uppercase(),
        "punct" => letter.is_ascii_punctuation(),
        "space" => letter.is_whitespace(),
        "blank" => matches!(letter, ' ' | '\t'),
        "cntrl" => letter.is_control(),
        "ascii" => letter.is_ascii(),
        "graph" => !letter.is_control() && letter != ' ',
        "print" => !letter.is_control(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars() {
        assert!(star("a*b*c", "a-b-b-c") && star("*", "") && star("a?", "a?"));
        assert!(!star("a*a", "a") && !star("a?", "ab"));
    }

    #[test]
    fn globs() {
        for (pattern, text) in [
            ("*.r?", "é.rs"),
            ("[!a-c]x", "dx"),
            ("[]]", "]"),
            (r"\*", "*"),
            ("[", "["),
            ("[[:digit:]]*", "1a"),
        ] {
            assert!(glob(pattern, text, false), "{pattern}");
        }
        assert!(!glob("*.rs", "a.RS", false) && glob("*.rs", "a.RS", true) && !glob(r"\*", "a", false));
    }
}
