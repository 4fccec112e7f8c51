//! Reads an awk program for what reaches outside it: pipes, `system`, redirections and `getline`.

use super::sed::after_brackets;
use super::steps::Deed;
use crate::action::Effect;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'s> {
    Word(&'s str),
    Text(&'s str),
    Regex,
    Mark(&'s str),
}

/// Whether the program is `{ print $N }`.
pub(super) fn only_prints_a_field(program: &str) -> bool {
    use Token::{Mark, Word};
    matches!(tokens(program).as_deref(), Some([Mark("{"), Word("print"), Mark("$"), Word(_), Mark("}")]))
}

/// What a program does besides filtering.
pub(super) fn deeds(program: &str) -> Vec<Deed> {
    use Token::{Mark, Text, Word};
    let Some(tokens) = tokens(program) else { return vec![Deed::Runs("its program could not be read")] };
    let (mut deeds, mut depth) = (Vec::new(), 0_i32);
    // The depth of brackets at which a `print` or a `getline` waits for a redirection.
    let (mut printing, mut getting) = (None, None);
    for (at, token) in tokens.iter().enumerate() {
        let file = |effect| match &tokens[at + 1..] {
            [Text(name), ..] if name.starts_with("/inet") => Deed::Runs("its program opens a connection"),
            [Text(name)] | [Text(name), Mark(";" | "}" | "\n" | ")"), ..] if !name.contains('\\') => {
                Deed::On(effect, Some((*name).to_owned()))
            }
            _ => Deed::On(effect, None),
        };
        match token {
            Word("system" | "extension") | Mark("|" | "@") => {
                deeds.push(Deed::Runs("its program runs a command"))
            }
            Word("ARGV" | "SYMTAB") => deeds.push(Deed::On(Effect::Read, None)),
            Word("ENVIRON") => deeds.push(Deed::Shows(match &tokens[at + 1..] {
                [Mark("["), Text(name), Mark("]"), ..] if !name.contains('\\') => Some((*name).to_owned()),
                _ => None,
            })),
            Word("print" | "printf") => printing = Some(depth),
            Word("getline") => getting = Some(depth),
            Mark("(" | "[") => depth += 1,
            Mark(")" | "]") => {
                depth -= 1;
                getting.take_if(|started| *started > depth);
            }
            Mark(">" | ">>") if printing.is_some_and(|started| depth <= started) => {
                deeds.push(file(Effect::Write))
            }
            Mark("<") if getting == Some(depth) => deeds.push(file(Effect::Read)),
            Mark("\n") if at > 0 && matches!(tokens[at - 1], Mark("," | "&&" | "||" | "?" | ":")) => {}
            Mark(";" | "}" | "\n") if printing.is_none_or(|started| depth <= started) => {
                (printing, getting) = (None, None)
            }
            _ => {}
        }
    }
    deeds.dedup();
    deeds
}

fn tokens(mut rest: &str) -> Option<Vec<Token<'_>>> {
    use Token::{Mark, Regex, Text, Word};
    let mut tokens = Vec::new();
    // For each open bracket, whether it holds the condition of a statement, after which a `/` starts a regular expression.
    let (mut conditions, mut after_condition) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            ' ' | '\t' | '\r' => (None, 1),
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '#' => (None, rest.find('\n').unwrap_or(rest.len())),
            '\n' if tokens.last() == Some(&Mark("\n")) => (None, 1),
            '"' => closed_by(rest, '"').map(|length| (Some(Text(&rest[1..length - 1])), length))?,
            '/' => match tokens.last() {
                // Versions of awk read these differently.
                Some(Mark("++" | "--") | Word("length" | "getline"))
                    if rest[1..].contains(['"', '#', '/']) =>
                {
                    return None;
                }
                Some(Word("print" | "printf" | "return" | "else" | "do" | "in" | "case" | "exit")) => {
                    (Some(Regex), closed_by(rest, '/')?)
                }
                Some(Word(_) | Text(_) | Regex | Mark("]" | "++" | "--")) => (Some(Mark("/")), 1),
                Some(Mark(")")) if !after_condition => (Some(Mark("/")), 1),
                _ => (Some(Regex), closed_by(rest, '/')?),
            },
            first if first.is_ascii_alphanumeric() || first == '_' || first == '.' => {
                // `1system(...)` is a number and then a call.
                let is_name = !first.is_ascii_digit() && first != '.';
                let length = rest
                    .find(|c: char| {
                        !(c.is_ascii_digit()
                            || if is_name { c.is_ascii_alphabetic() || c == '_' } else { c == '.' })
                    })
                    .unwrap_or(rest.len());
                let word = &rest[..length];
                let after_number =
                    matches!(tokens.last(), Some(Word(number)) if !number.starts_with(char::is_alphabetic));
                let hidden = ["system", "getline", "ENVIRON", "ARGV"]
                    .into_iter()
                    .find(|name| after_number && word.ends_with(name));
                (Some(Word(hidden.unwrap_or(word))), length)
            }
            first => {
                let length =
                    if ["||", "&&", ">>", ">=", "<=", "++", "--"].iter().any(|pair| rest.starts_with(pair)) {
                        2
                    } else {
                        first.len_utf8()
                    };
                match first {
                    '(' => conditions.push(matches!(tokens.last(), Some(Word("if" | "while" | "for")))),
                    ')' => after_condition = conditions.pop()?,
                    _ => {}
                }
                (Some(Mark(&rest[..length])), length)
            }
        };
        tokens.extend(token);
        rest = &rest[length..];
    }
    Some(tokens)
}

/// The length of the string or regular expression that `text` starts with.
fn closed_by(text: &str, close: char) -> Option<usize> {
    let mut rest = &text[1..];
    loop {
        let mut letters = rest[rest.find([close, '\\', '[', '\n'])?..].chars();
        rest = match letters.next()? {
            '\n' => return None,
            '\\' => letters.next().map(|_| letters.as_str())?,
            '[' if close == '/' => {
                let inside = letters.as_str();
                let after = after_brackets(inside)?;
                let class = &inside[..inside.len() - after.len()];
                // Versions of awk disagree on where such a class ends, which matters only if more could be hidden.
                if (class.contains('/') || class.ends_with("\\]"))
                    && after.contains(['"', '#'])
                    && (after.contains("system") || after.contains("getline") || after.contains(['|', '>']))
                {
                    return None;
                }
                after
            }
            '[' => letters.as_str(),
            _ => return Some(text.len() - letters.as_str().len()),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparisons_and_strings_do_nothing() {
        for program in [
            "$1 > 2 { print ($1 > 3), \"a|b > c\" }",
            "/a|\"/ { n++ } END { print n / 2, n / 3 }",
            "{ print $1; if (a > b) x = 1 }",
            "{ getline; if (a < b) print }",
        ] {
            assert_eq!(deeds(program), [], "{program}");
        }
    }

    #[test]
    fn every_way_out_is_found() {
        assert_eq!(deeds("{ print a,\n b >> \"f\" }"), [Deed::On(Effect::Write, Some("f".into()))]);
        assert_eq!(deeds("{ printf(\"x\") > \"f\" n }"), [Deed::On(Effect::Write, None)]);
        for program in [
            "{ \"id\" | getline }",
            "{ if (1) /\"/; system(\"id\") } #\"",
            "{ x = 1system(\"id\") }",
            "{ print \"x",
        ] {
            assert!(matches!(deeds(program)[..], [Deed::Runs(_), ..]), "{program}");
        }
    }
}
