//! Works out the arguments that a word becomes: braces, `~`, variables, substitutions, splitting and globs.

use smallvec::SmallVec;

use super::run::Shell;
use super::tree::{Operation, Part, Word, name_length};
use super::world::World;
use crate::action::catalog::VARIABLES;
use crate::action::reader::PIPE;
use crate::action::value::{Argument, MOST_FOLLOWED_BYTES, Unknown, Value, either};
use crate::action::{Str, wildcard};
use crate::finding::Span;
use crate::limits;

/// A part of a word, or a piece of its unquoted text once braces are expanded.
#[derive(Clone, Copy)]
enum Piece<'w> {
    Bare(&'w str),
    Number(i64, usize),
    Part(&'w Part),
}

/// An argument in the making.
#[derive(Default)]
struct Field {
    value: Option<Value>,
    /// The text so far as a glob, once it holds an unquoted `*`, `?` or `[`.
    glob: Option<String>,
}

impl Field {
    fn add_text(&mut self, text: &str, may_glob: bool) {
        if self.glob.is_none() && may_glob && text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[')) {
            self.glob = Some(wildcard::escaped(self.value.as_ref().map_or("", Value::prefix)));
        }
        if let Some(glob) = &mut self.glob {
            glob.push_str(&if may_glob { text.into() } else { wildcard::escaped(text) });
        }
        match &mut self.value {
            Some(Value::Text(known)) => known.push_str(text),
            _ => self.add(text.into()),
        }
    }

    fn add(&mut self, more: Value) {
        self.value = Some(match (self.value.take(), more) {
            (None, more) => more,
            (Some(Value::Text(empty)), value) | (Some(value), Value::Text(empty)) if empty.is_empty() => {
                value
            }
            (Some(Value::Text(text)), Value::Text(more)) => Value::Text(text + &more),
            (Some(Value::Text(text)), more) => {
                let plain = Value::from(text.trim_start_matches('-')).blurred();
                Value::Unknown(Unknown { prefix: text + more.prefix(), ..plain }.joined(&more.blurred()))
            }
            (Some(value), more) => {
                let prefix = if value.prefix() == PIPE {
                    "/".into()
                } else if let Value::Files(_) = value {
                    "./".into()
                } else {
                    value.prefix().into()
                };
                // After the start of a word, a dash makes no option.
                let more = if let Value::Text(text) = &more {
                    Value::from(text.trim_start_matches('-'))
                } else {
                    more
                };
                Value::Unknown(Unknown { prefix, ..value.blurred() }.joined(&more.blurred()))
            }
        });
    }
}

/// Whether a variable is named like a key, a token or a password.
pub(in crate::action) fn is_secret_name(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    !VARIABLES.not_secret.iter().any(|pattern| wildcard::star(pattern, &upper))
        && upper
            .split('_')
            .any(|word| VARIABLES.secret_words.iter().any(|pattern| wildcard::star(pattern, word)))
}

impl Shell<'_, '_> {
    /// Adds the arguments that `word` becomes.
    pub(super) fn expand(&mut self, word: &Word, world: &mut World, arguments: &mut Vec<Argument>) {
        let special = |part: &Part, letters: &[char]| matches!(part, Part::Text { text, quoted: false } if text.contains(letters));
        if let [part @ Part::Text { text, .. }] = word.parts.as_slice()
            && !special(part, &['{', '~', '*', '?', '['])
        {
            return arguments.push(Argument::new(Value::Text(text.clone()), word.span));
        }
        let mut words = Vec::new();
        if !word.parts.iter().any(|part| special(part, &['{'])) {
            words.push(pieces(word, false));
        } else if braces(pieces(word, true), &mut words, 0).is_none() {
            return self
                .reader
                .refuse(|| format!("a word's braces expand to more than {} words", limits::EXPANSION));
        }
        for pieces in &words {
            if !self.reader.step(pieces.len()) {
                return;
            }
            for field in self.fields(pieces, word.span, world, true) {
                match field {
                    Field { value: Some(Value::Text(text)), glob: Some(glob) } if !self.reader.is_pattern => {
                        self.glob(&glob, text, word.span, world, arguments)
                    }
                    Field { value: Some(Value::Unknown(unknown)), glob: Some(_) } => arguments
                        .push(Argument::new(Value::Unknown(Unknown { plain: false, ..unknown }), word.span)),
                    Field { value, .. } => {
                        arguments.extend(value.map(|value| Argument::new(value, word.span)))
                    }
                }
            }
        }
    }

    /// The value of a word that is neither split nor globbed, as in an assignment.
    pub(super) fn single(&mut self, word: &Word, world: &mut World) -> Value {
        self.fields(&pieces(word, false), word.span, world, false)
            .pop()
            .and_then(|field| field.value)
            .unwrap_or_else(|| "".into())
    }

    fn fields(
        &mut self,
        pieces: &[Piece<'_>],
        span: Span,
        world: &mut World,
        splits: bool,
    ) -> SmallVec<[Field; 1]> {
        let (mut done, mut field) = (SmallVec::new(), Field::default());
        for (index, piece) in pieces.iter().enumerate() {
            let (values, quoted) = match piece {
                Piece::Bare(text) => {
                    let ends_word = index + 1 == pieces.len()
                        || matches!(pieces[index + 1], Piece::Bare(next) if next.starts_with('/'));
                    let rest = if index == 0 { self.tilde(text, ends_word, world, &mut field) } else { text };
                    field.add_text(rest, splits);
                    continue;
                }
                Piece::Number(number, width) => ([format!("{number:0width$}").as_str().into()].into(), true),
                Piece::Part(Part::Text { text, .. }) => {
                    field.add_text(text, false);
                    continue;
                }
                Piece::Part(part) => self.values(part, span, world),
            };
            for (index, value) in values.into_iter().enumerate() {
                if index > 0 && splits {
                    done.push(std::mem::take(&mut field));
                } else if index > 0 {
                    field.add_text(" ", false);
                }
                self.reader.fetches += usize::from(value.is_fetched());
                match value {
                    Value::Text(text) if text.len() > MOST_FOLLOWED_BYTES => {
                        field.add(Value::unknown().taken(splits && !quoted))
                    }
                    Value::Text(text) if quoted || !splits => field.add_text(&text, false),
                    value if quoted || !splits => field.add(value),
                    Value::Text(text) if world.variable("IFS").is_none() => {
                        self.reader.step(text.len() / 16);
                        for (index, piece) in text.split([' ', '\t', '\n']).enumerate() {
                            done.extend((index > 0).then(|| std::mem::take(&mut field)));
                            if !piece.is_empty() {
                                field.add_text(piece, true);
                            }
                        }
                    }
                    Value::Text(_) => field.add(Value::unknown().taken(true)),
                    Value::Unknown(unknown) if !unknown.prefix.contains([' ', '\t', '\n']) => {
                        field.add(Value::Unknown(Unknown { many: true, ..unknown }))
                    }
                    // A loop's variable holds one name; a substitution holds them all.
                    value @ Value::Files(_) => field.add(value),
                    value => field.add(value.taken(true)),
                }
            }
        }
        done.push(field);
        done
    }

    /// Expands a leading `~`, or one after `name=`, and gives the rest of the text.
    fn tilde<'t>(&self, text: &'t str, ends_word: bool, world: &World, field: &mut Field) -> &'t str {
        let name = name_length(text);
        let (before, rest) =
            text.split_at(if name > 0 && text[name..].starts_with("=~") { name + 1 } else { 0 });
        let (prefix, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if !prefix.starts_with('~') || after.is_empty() && !ends_word {
            return text;
        }
        field.add_text(before, false);
        match prefix {
            "~" => self.variable("HOME", world),
            "~+" => self.variable("PWD", world),
            _ => [Value::Unknown(Unknown { prefix: "/".into(), ..Unknown::default() })].into(),
        }
        .into_iter()
        .take(1)
        .for_each(|folder| field.add(folder));
        after
    }

    /// The words that a part gives, and whether it is quoted.
    fn values(&mut self, part: &Part, span: Span, world: &mut World) -> (SmallVec<[Value; 1]>, bool) {
        let (value, quoted) = match part {
            Part::Variable { name, quoted, operation } => {
                let mut values = self.variable(name, world);
                let is_all = operation
                    .as_ref()
                    .and_then(|operation| operation.index.as_ref()?.literal())
                    .unwrap_or(name);
                match operation.as_deref() {
                    Some(operation) if !operation.operator.is_empty() || !matches!(is_all, "@" | "*") => {
                        (self.operation(name, values, operation, world), *quoted)
                    }
                    _ if is_all == "@" || is_all == "*" && !quoted => return (values, *quoted),
                    _ if is_all == "*" && values.len() != 1 => (Value::unknown(), true),
                    _ => (if values.is_empty() { "".into() } else { values.swap_remove(0) }, *quoted),
                }
            }
            Part::Command { body, quoted } => match self.substitution(body, world, None) {
                Value::Text(text) => (text.trim_end_matches('\n').into(), *quoted),
                output => (output.taken(!quoted), *quoted),
            },
            Part::Process { body, reads } => {
                let input = reads.then(|| {
                    Value::Unknown(Unknown { fetched: self.reader.fetches > 0, ..Unknown::default() })
                });
                let output = self.substitution(body, world, input);
                let fetched = output.is_fetched();
                self.piped = Some(output);
                (Value::Unknown(Unknown { prefix: PIPE.into(), fetched, ..Unknown::default() }), true)
            }
            Part::Arithmetic(sum) => (self.compute(sum, span, world), true),
            Part::Text { .. } | Part::Opaque => (Value::unknown(), true),
        };
        ([value].into(), quoted)
    }

    /// The elements of a variable.
    pub(super) fn variable(&self, name: &str, world: &World) -> SmallVec<[Value; 1]> {
        let position = name.parse::<usize>().ok().filter(|position| *position > 0);
        let key = if position.is_some() || name == "*" { "@" } else { name };
        let value = match (world.variable(key), position) {
            (Some(variable), None) => return variable.values.clone(),
            (Some(arguments), Some(position)) => {
                match arguments.values.iter().take(position).find(|argument| argument.is_many()) {
                    Some(many) if arguments.values.len() == 1 => many.taken(false),
                    Some(_) => Value::unknown(),
                    None => arguments.values.get(position - 1).cloned().unwrap_or_else(|| "".into()),
                }
            }
            (None, _) => match (name, &world.folder) {
                ("HOME", _) => self.reader.around.place.home.as_str().into(),
                ("PWD", Some(folder)) => (**folder).into(),
                ("@" | "*", _) => Value::unknown().taken(true),
                _ if VARIABLES.plain.iter().any(|plain| plain == name) => Value::plain(),
                _ => Value::Unknown(Unknown { secret: is_secret_name(name), ..Unknown::default() }),
            },
        };
        [value].into()
    }

    fn operation(
        &mut self,
        name: &str,
        values: SmallVec<[Value; 1]>,
        operation: &Operation,
        world: &mut World,
    ) -> Value {
        let index = operation.index.as_ref();
        let is_all = matches!(index.map_or(Some(name), Word::literal), Some("@" | "*"));
        if let Some(index) = index.filter(|_| !is_all) {
            self.compute(index, index.span, world);
        }
        let value = match index
            .map_or(Some(0), |index| index.literal()?.parse().ok())
            .filter(|_| !is_all)
            .and_then(|at: usize| values.get(at))
        {
            Some(value) => value.clone(),
            None => values.into_iter().reduce(either).unwrap_or_else(Value::unknown).taken(is_all),
        };
        let operand = match operation.operator {
            ":" => self.compute(&operation.operand, operation.operand.span, world),
            _ => self.single(&operation.operand, world),
        };
        let is_set = value.text().is_some_and(|text| !text.is_empty());
        match (operation.operator, value.text(), operand.text()) {
            ("length", ..) => Value::plain(),
            ("" | ":?" | "?", ..) => value,
            (":-" | "-" | ":=" | "=", ..) if is_set => value,
            (":+" | "+", ..) => operand.taken(false),
            ("#" | "##" | "%" | "%%", Some(text), Some(glob))
                if operation.operand.parts.iter().all(
                    |part| matches!(part, Part::Text { text, quoted } if !quoted || !wildcard::is_glob(text)),
                ) && text.len() < 1024 =>
            {
                trimmed(text, glob, operation.operator).into()
            }
            (operator, ..) => {
                let unknown =
                    Value::Unknown(Unknown { plain: false, ..value.blurred().joined(&operand.blurred()) });
                if operator.ends_with('=') {
                    world.set(name, unknown.clone());
                }
                unknown
            }
        }
    }

    /// Evaluates arithmetic. The shell takes the value of each name in it for more arithmetic, in which an index runs commands.
    pub(super) fn compute(&mut self, sum: &Word, span: Span, world: &mut World) -> Value {
        let mut text = Str::default();
        for part in &sum.parts {
            match part {
                Part::Text { text: more, .. } => text.push_str(more),
                // A variable from outside the line is the user's own.
                Part::Variable { name, operation: None, .. }
                    if world.variable(name).is_none() && name_length(name) > 0 =>
                {
                    text.push('0')
                }
                part => {
                    self.values(part, span, world).0.iter().for_each(|value| text.push_str(sum_text(value)))
                }
            }
        }
        self.check_sum(&text, span, world);
        Value::plain()
    }

    /// Follows the text of arithmetic, or of a name with an index.
    pub(super) fn check_sum(&mut self, text: &str, span: Span, world: &mut World) {
        let names = |text: &str| -> Vec<Str> {
            text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .filter(|name| name_length(name) > 0)
                .map(Str::from)
                .collect()
        };
        let (mut texts, mut seen) = (vec![Str::from(text)], Vec::new());
        let mut assigned = Vec::new();
        while let Some(text) = texts.pop().filter(|_| self.reader.step(1)) {
            if text.contains(['$', '`']) {
                return self.reader.unparsed(span, "its arithmetic takes in text that could run a command");
            }
            let bare = text.replace("==", "").replace("!=", "").replace(" <=", "").replace(" >=", "");
            for name in names(&text) {
                if bare.contains('=') || bare.contains("++") || bare.contains("--") {
                    assigned.push(name.clone());
                }
                if let Some(variable) = world.variable(&name).filter(|_| !seen.contains(&name)) {
                    texts.extend(variable.values.iter().map(|value| sum_text(value).into()));
                    seen.push(name);
                }
            }
        }
        for name in assigned.iter().take(super::world::MOST_NAMES) {
            let earlier = world.variable(name).and_then(|variable| variable.values.first().cloned());
            world.set(name, earlier.map_or_else(Value::plain, |earlier| either(earlier, Value::plain())));
        }
    }
}

/// A value as arithmetic, with `$` for what could be anything.
pub(super) fn sum_text(value: &Value) -> &str {
    match value {
        Value::Text(text) => text,
        Value::Unknown(Unknown { plain: true, .. }) => "0",
        _ => "$",
    }
}

/// `${text#glob}` and its kin.
fn trimmed<'t>(text: &'t str, glob: &str, operator: &str) -> &'t str {
    let cuts = || text.char_indices().map(|(at, _)| at).chain([text.len()]).map(|at| text.split_at(at));
    let found = match operator {
        "#" => cuts().find(|(start, _)| wildcard::glob(glob, start, false)).map(|(_, rest)| rest),
        "##" => cuts().rfind(|(start, _)| wildcard::glob(glob, start, false)).map(|(_, rest)| rest),
        "%" => cuts().rfind(|(_, end)| wildcard::glob(glob, end, false)).map(|(rest, _)| rest),
        _ => cuts().find(|(_, end)| wildcard::glob(glob, end, false)).map(|(rest, _)| rest),
    };
    found.unwrap_or(text)
}

/// A word's parts; with `cut`, each unquoted brace and comma is a piece of its own.
fn pieces(word: &Word, cut: bool) -> Vec<Piece<'_>> {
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

/// Expands the braces in `word` into `words`. `None` past the limit.
fn braces<'w>(word: Vec<Piece<'w>>, words: &mut Vec<Vec<Piece<'w>>>, depth: usize) -> Option<()> {
    if words.len() >= limits::EXPANSION
        || depth > limits::NESTING
        || word.len() > limits::EXPANSION && depth > 0
    {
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
    choices
        .into_iter()
        .try_for_each(|choice| braces([&word[..start], &choice, &word[end + 1..]].concat(), words, depth + 1))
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
