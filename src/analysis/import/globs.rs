//! A regular expression over a command, as the few globs that it comes to.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::draft::Subject;

/// Globs that one expression may give, and characters that a class may be spelt out as.
const MOST_GLOBS: usize = 256;
const MOST_CHOICES: usize = 8;
/// Bytes of an expression that is worth reading.
const LONGEST: usize = 4096;
/// Stands for `$`, which no command holds.
const END: char = '\0';

/// The commands that start with a match of `regex`. With `tightens` they may be more, and else fewer.
pub(super) fn commands(regex: &str, tightens: bool) -> Option<Vec<Subject>> {
    let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
    let hir = parser.parse(Some(regex).filter(|regex| regex.len() <= LONGEST)?).ok()?;
    let subjects = globs(&hir, tightens)?.into_iter().map(|glob| {
        let (text, is_exact) = glob.split_once(END).map_or((&*glob, false), |(text, _)| (text, true));
        // The closing quote of the JSON text that Gemini matches against ends the command too.
        let (text, is_exact) = match text.strip_suffix('"').filter(|start| !start.contains('"')) {
            Some(start) => (start, true),
            None => (text, is_exact),
        };
        let is_open = tightens && !is_exact && !text.ends_with([' ', '*']);
        let words = text.split_whitespace().collect::<Vec<_>>().join(" ") + if is_open { "*" } else { "" };
        let start = words.strip_suffix(" *");
        Subject::Command { glob: start.unwrap_or(&words).into(), is_exact: is_exact && !words.ends_with('*') }
    });
    Some(subjects.collect())
}

fn globs(hir: &Hir, tightens: bool) -> Option<Vec<String>> {
    let one = |text: &str| Some(vec![text.to_owned()]);
    let anything = || one("*").filter(|_| tightens);
    let globs = match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::Start) => one(""),
        HirKind::Look(Look::End) => one(&END.to_string()),
        HirKind::Look(_) => {
            one("").filter(|_| tightens || matches!(hir.kind(), HirKind::Look(Look::WordAscii)))
        }
        HirKind::Literal(bytes) => {
            one(str::from_utf8(&bytes.0).ok().filter(|text| tightens || !text.contains('*'))?)
        }
        HirKind::Capture(group) => globs(&group.sub, tightens),
        HirKind::Class(class) => match members(class) {
            members if members.len() <= MOST_CHOICES && !members.contains(&'*') => {
                Some(members.into_iter().map(String::from).collect())
            }
            _ => anything(),
        },
        HirKind::Repetition(repeated) => match (globs(&repeated.sub, tightens), repeated.sub.kind()) {
            (Some(blank), _) if blank == [" "] && repeated.min > 0 => Some(blank),
            (Some(once), _) if repeated.min == 0 && (once == [" "] || repeated.max == Some(1)) => {
                Some([vec![String::new()], once].concat())
            }
            (_, HirKind::Class(class)) if repeated.max.is_none() && is_any_character(class) => one("*"),
            _ => anything(),
        },
        HirKind::Alternation(choices) => {
            choices.iter().try_fold(Vec::new(), |all, choice| Some([all, globs(choice, tightens)?].concat()))
        }
        HirKind::Concat(parts) => parts.iter().try_fold(vec![String::new()], |starts, part| {
            let ends = globs(part, tightens).filter(|ends| ends.len() * starts.len() <= MOST_GLOBS)?;
            Some(
                starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect(),
            )
        }),
    };
    globs.filter(|globs| globs.len() <= MOST_GLOBS)
}

/// The printable ASCII characters of a class.
fn members(class: &Class) -> Vec<char> {
    let holds = |c: char| match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&c)),
        Class::Bytes(class) => {
            class.iter().any(|range| (range.start().into()..=char::from(range.end())).contains(&c))
        }
    };
    (' '..='~').filter(|c| holds(*c)).collect()
}

fn is_any_character(class: &Class) -> bool {
    members(class).into_iter().eq(' '..='~')
}
