//! Brace expansion. Bash does it on the text of a word, before it knows what any of that text means.

use super::tree::{Part, Word};
use crate::limits;

/// Why a word's braces are not expanded.
pub(super) enum Fault {
    TooMany,
    /// The pieces would read otherwise once joined, or bash pairs the braces in a way of its own.
    Unclear,
}

/// A part of a word, or a piece of its unquoted text once braces are expanded.
#[derive(Clone, Copy)]
pub(super) enum Piece<'w> {
    Bare(&'w str),
    Number(i64, usize),
    Part(&'w Part),
}

/// The words that the braces in `word` give.
pub(super) fn expanded(word: &Word) -> Result<Vec<Vec<Piece<'_>>>, Fault> {
    let (whole, mut words) = (pieces(word, true), Vec::new());
    let length = whole.len();
    if has_odd_pairs(&whole) {
        return Err(Fault::Unclear);
    }
    braces(whole, &mut words, 0, limits::EXPANSION.min(limits::SHELL_STEPS / length.max(1)).max(1))
        .ok_or(Fault::TooMany)?;
    let is_changed = !matches!(words.as_slice(), [only] if only.len() == length);
    if is_changed && words.iter().any(|word| reads_otherwise(word)) { Err(Fault::Unclear) } else { Ok(words) }
}

/// Whether bash may look past a `}` for a later one, as in `{a}b,c}`, or take `..` for a range that is none.
fn has_odd_pairs(word: &[Piece<'_>]) -> bool {
    // For each open brace: whether a comma stands directly in it, whether `..` does, and whether a comma lies deeper.
    let (mut open, mut has_closed) = (Vec::<[bool; 3]>::new(), false);
    for piece in word {
        match (piece, open.last_mut()) {
            (Piece::Bare("{"), _) => open.push([false; 3]),
            (Piece::Bare("}"), None) if has_closed => return true,
            (Piece::Bare("}"), Some(&mut [comma, dots, deeper])) => {
                if dots && deeper && !comma {
                    return true;
                }
                open.pop();
                open.last_mut().into_iter().for_each(|outer| outer[2] |= comma || deeper);
                has_closed |= !comma;
            }
            (Piece::Bare(","), Some([comma, ..])) => *comma = true,
            (Piece::Bare(text), Some([_, dots, _])) => *dots |= text.contains(".."),
            (Piece::Part(Part::Text { text, .. }), Some([.., deeper])) => *deeper |= text.contains(','),
            _ => {}
        }
    }
    false
}

/// Whether two pieces that now touch make a variable's name or a `~name`, or a range of letters gave a quote.
fn reads_otherwise(word: &[Piece<'_>]) -> bool {
    let extends_a_name = |piece: &Piece<'_>| match piece {
        Piece::Bare(text) => text.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_'),
        piece => matches!(piece, Piece::Number(..)),
    };
    let is_user = matches!(word, [Piece::Bare(first), Piece::Bare(_) | Piece::Number(..), ..] if first.starts_with('~') && !first.contains('/'));
    is_user && !matches!(word[1], Piece::Bare(next) if next.starts_with('/'))
        || word.iter().any(|piece| matches!(piece, Piece::Bare("\\" | "`")))
        || word.windows(2).any(|pair| match pair[0] {
            Piece::Bare(text) => text.ends_with('$'),
            Piece::Part(Part::Variable { braced: false, quoted: false, .. }) => extends_a_name(&pair[1]),
            _ => false,
        })
}

/// A word's parts; with `cut`, each unquoted brace and comma is a piece of its own.
pub(super) fn pieces(word: &Word, cut: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::with_capacity(word.parts.len());
    for part in &word.parts {
        match part {
            Part::Text { text, quoted: false } if cut => {
                for piece in text.split_inclusive(['{', ',', '}']) {
                    let (text, mark) = piece.split_at(piece.trim_end_matches(['{', ',', '}']).len());
                    pieces
                        .extend([text, mark].into_iter().filter(|piece| !piece.is_empty()).map(Piece::Bare));
                }
            }
            Part::Text { text, quoted: false } => pieces.push(Piece::Bare(text)),
            part => pieces.push(Piece::Part(part)),
        }
    }
    pieces
}

/// Expands the braces in `word` into `words`. `None` if they are more than `most`.
fn braces<'w>(
    word: Vec<Piece<'w>>,
    words: &mut Vec<Vec<Piece<'w>>>,
    depth: usize,
    most: usize,
) -> Option<()> {
    if words.len() >= most || depth > limits::NESTING {
        return None;
    }
    // The open braces, each with the commas directly inside it.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut outermost: Option<(usize, usize, Vec<Vec<Piece<'w>>>)> = None;
    for (at, piece) in word.iter().enumerate() {
        match piece {
            Piece::Bare("{") => open.push(vec![at]),
            Piece::Bare(",") => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            Piece::Bare("}") => {
                let Some(mut marks) =
                    open.pop().filter(|marks| outermost.as_ref().is_none_or(|(start, ..)| marks[0] < *start))
                else {
                    continue;
                };
                let start = marks[0];
                marks.push(at);
                let choices = match &word[start + 1..at] {
                    _ if marks.len() > 2 => {
                        marks.windows(2).map(|marks| word[marks[0] + 1..marks[1]].to_vec()).collect()
                    }
                    [Piece::Bare(range)] => sequence(range)
                        .map(|steps| steps.take(limits::EXPANSION + 1).map(|step| vec![step]).collect())
                        .unwrap_or_default(),
                    _ => Vec::new(),
                };
                if open.len() > limits::NESTING {
                    return None;
                } else if !choices.is_empty() {
                    outermost = Some((start, at, choices));
                }
            }
            _ => {}
        }
    }
    let Some((start, end, choices)) = outermost else {
        words.push(word);
        return Some(());
    };
    choices.into_iter().try_for_each(|choice| {
        braces([&word[..start], &choice, &word[end + 1..]].concat(), words, depth + 1, most)
    })
}

/// The members of `1..9`, `01..10..2` or `a..f`.
fn sequence(range: &str) -> Option<impl Iterator<Item = Piece<'static>>> {
    const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz";
    let mut ends = range.splitn(3, "..");
    let (first, last) = (ends.next()?, ends.next()?);
    let stride = usize::try_from(
        ends.next().map_or(Some(1), |stride| stride.parse::<i64>().ok())?.unsigned_abs().max(1),
    )
    .ok()?;
    let letter =
        |end: &str| LETTERS.find(end).filter(|_| end.len() == 1).and_then(|at| i64::try_from(at).ok());
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let padded =
        [first, last].iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
    let width = if padded { first.len().max(last.len()) } else { 0 };
    Some((0..=from.abs_diff(to)).step_by(stride).map(move |step| {
        let member =
            if from <= to { from.saturating_add_unsigned(step) } else { from.saturating_sub_unsigned(step) };
        let at = usize::try_from(member).ok().filter(|_| letters.is_some());
        at.and_then(|at| LETTERS.get(at..=at)).map_or(Piece::Number(member, width), Piece::Bare)
    }))
}
