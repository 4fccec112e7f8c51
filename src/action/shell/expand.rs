//! Works out the arguments that a word becomes: braces, `~`, variables, substitutions, splitting and globs.

use smallvec::SmallVec;

use super::braces::{self, Fault, Piece, pieces};
use super::run::{STEP_BYTES, Shell};
use super::tree::{Part, Word, name_length};
use super::world::World;
use crate::action::reader::PIPE;
use crate::action::value::{Argument, MOST_FOLLOWED_BYTES, Unknown, Value};
use crate::action::wildcard;
use crate::finding::Span;
use crate::limits;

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

impl Shell<'_, '_> {
    /// Adds the arguments that `word` becomes.
    pub(super) fn expand(&mut self, word: &Word, world: &mut World, arguments: &mut Vec<Argument>) {
        let special = |part: &Part, letters: &[char]| matches!(part, Part::Text { text, quoted: false } if text.contains(letters));
        if let [part @ Part::Text { text, .. }] = word.parts.as_slice()
            && !special(part, &['{', '~', '*', '?', '['])
        {
            let fits = self.reader.step(text.len() / STEP_BYTES);
            return arguments.extend(fits.then(|| Argument::new(Value::Text(text.clone()), word.span)));
        }
        let has_braces = word.parts.iter().any(|part| special(part, &['{']));
        let words = match if has_braces { braces::expanded(word) } else { Ok(vec![pieces(word, false)]) } {
            Ok(words) => words,
            Err(Fault::TooMany) => {
                return self
                    .reader
                    .refuse(|| format!("a word's braces expand to more than {} words", limits::EXPANSION));
            }
            Err(Fault::Unclear) => {
                return self.reader.unparsed(word.span, "its braces could join text into something else");
            }
        };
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
            let length = match piece {
                Piece::Bare(text) => text.len(),
                Piece::Part(Part::Text { text, .. }) => text.len(),
                _ => 0,
            };
            if !self.reader.step(length / STEP_BYTES) {
                break;
            }
            let (values, quoted) = match piece {
                // Whether a `~` after a colon expands depends on the shell, and on the kind of word.
                Piece::Bare(text)
                    if text.contains(":~")
                        && (!splits || matches!(pieces[0], Piece::Bare(first) if first.contains('='))) =>
                {
                    field.add_text(text.split('~').next().unwrap_or_default(), false);
                    ([Value::unknown()].into(), true)
                }
                Piece::Bare(text) => {
                    let ends_word = index + 1 == pieces.len()
                        || matches!(pieces[index + 1], Piece::Bare(next) if next.starts_with('/'));
                    let rest = if index == 0 {
                        self.tilde(text, ends_word, splits, world, &mut field)
                    } else {
                        text
                    };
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
                    // `$*` joins with the first letter of `IFS`.
                    field.add(if world.variable("IFS").is_none() { " ".into() } else { Value::unknown() });
                }
                self.reader.fetches += usize::from(value.is_fetched());
                self.reader.step(usize::from(index > 0) + value.prefix().len() / STEP_BYTES);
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

    /// Expands a leading `~`, or in an argument one after `name=`, and gives the rest of the text.
    fn tilde<'t>(
        &mut self,
        text: &'t str,
        ends_word: bool,
        is_argument: bool,
        world: &World,
        field: &mut Field,
    ) -> &'t str {
        let name = name_length(text);
        let (before, rest) = text.split_at(if is_argument && name > 0 && text[name..].starts_with("=~") {
            name + 1
        } else {
            0
        });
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
    pub(super) fn values(
        &mut self,
        part: &Part,
        span: Span,
        world: &mut World,
    ) -> (SmallVec<[Value; 1]>, bool) {
        let (value, quoted) = match part {
            Part::Variable { name, quoted, operation, .. } => {
                let mut values = self.variable(name, world);
                let is_all = operation
                    .as_ref()
                    .and_then(|operation| operation.index.as_ref()?.literal())
                    .unwrap_or(name);
                match operation.as_deref() {
                    Some(operation) if !operation.operator.is_empty() || !matches!(is_all, "@" | "*") => {
                        (self.operation(name, values, operation, span, world), *quoted)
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
}
