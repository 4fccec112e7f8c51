//! Walks the statements of a line, through every state that the shell may be in.

use std::rc::Rc;

use super::parse::parse;
use super::traps::Traps;
use super::tree::{Kind, Statement};
use super::word::{Origin, Text};
use super::world::World;
use super::worlds::Worlds;
use crate::action::program::Launch;
use crate::action::reader::Reader;
use crate::action::value::{Argument, Unknown, Value, concatenated, either};
use crate::action::{Action, Effect, Target};
use crate::finding::Span;
use crate::limits;

/// Bytes of text that count as one step.
pub(super) const STEP_BYTES: usize = 256;

/// One shell process.
pub(in crate::action) struct Shell<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    /// The command that started it.
    pub(super) wrapper: Option<usize>,
    pub(super) input: Value,
    /// Whether that input is surely a pipe.
    pub(super) is_piped: bool,
    /// What the last process substitution prints.
    pub(super) piped: Option<Value>,
    /// The states at each `break`, `continue` and `return`, which may be those after any enclosing loop or function.
    pub(super) jumped: Worlds,
    /// The states at each fault for which bash drops the rest of the line, and goes on with the next.
    pub(super) aborted: Worlds,
    pub(super) traps: Traps,
    /// Every function, and whether it was called.
    pub(super) defined: Vec<(Rc<Statement>, bool)>,
    /// The functions that the current command lies in.
    pub(super) running: Vec<Rc<Statement>>,
}

/// Where a statement leaves the shell, and what it prints.
pub(super) struct Outcome {
    pub succeeded: Worlds,
    pub failed: Worlds,
    pub output: Value,
}

impl Outcome {
    pub fn either_way(worlds: Worlds, output: Value) -> Self {
        Self { succeeded: worlds.clone(), failed: worlds, output }
    }

    pub fn worlds(&self) -> Worlds {
        self.succeeded.clone().with(&self.failed)
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            succeeded: self.succeeded.with(&other.succeeded),
            failed: self.failed.with(&other.failed),
            output: either(self.output, other.output),
        }
    }
}

/// What is printed by something that runs any number of times.
pub(super) fn repeated(output: Value) -> Value {
    if output.text().is_some_and(|text| !text.is_empty()) { Value::unknown() } else { output }
}

impl<'r, 'a> Shell<'r, 'a> {
    pub(super) fn new(reader: &'r mut Reader<'a>, wrapper: Option<usize>, input: Value) -> Self {
        Self {
            reader,
            wrapper,
            input,
            is_piped: false,
            piped: None,
            jumped: Worlds::default(),
            aborted: Worlds::default(),
            traps: Traps::default(),
            defined: Vec::new(),
            running: Vec::new(),
        }
    }

    /// Reads `script` as a new shell would run it, with `$0` and the rest in `arguments`. Gives what it prints.
    pub fn start(
        reader: &'r mut Reader<'a>,
        script: &Argument,
        arguments: &[Argument],
        launch: &Launch,
    ) -> Value {
        let mut world = launch.world.child(&launch.variables);
        // A wrapper may empty the environment, as `sudo` and `env -i` do.
        if launch.wrapper.is_some_and(|shell| reader.reading.commands[shell].wrapper.is_some()) {
            world.forget_values();
        }
        if let Some((name, rest)) = arguments.split_first() {
            world.set("0", name.value.clone());
            world.set_all("@", rest.iter().map(|argument| argument.value.clone()).collect());
        }
        let mut shell = Self::new(reader, launch.wrapper, launch.input.clone());
        let start = Worlds::from(world);
        let outcome = shell.script(script, &start);
        if !shell.defined.is_empty() {
            shell.call_the_uncalled(&outcome.worlds().with(&shell.jumped).or(&start));
        }
        outcome.output
    }

    /// Reads text that this shell runs.
    pub(super) fn script(&mut self, script: &Argument, worlds: &Worlds) -> Outcome {
        let nothing = || Outcome::either_way(worlds.clone(), Value::unknown());
        let Some(source) = script.text() else {
            self.reader.unknown_program(script, self.wrapper);
            return nothing();
        };
        if source.len() > limits::SHELL_BYTES {
            self.reader.refuse(|| format!("the command is longer than {} bytes", limits::SHELL_BYTES));
        }
        if !self.reader.step(source.len().max(script.span.of(self.reader.line).len()) / STEP_BYTES) {
            return nothing();
        }
        let written = script.span.of(self.reader.line);
        let at = if written.len() == source.len() {
            (written == source).then_some(0)
        } else {
            written.find(source)
        };
        let origin = at.map_or(Origin::Within(script.span), |at| Origin::At(script.span.start + at));
        let parsed = if source.contains('\0') {
            Err("it holds a NUL byte")
        } else {
            let shell = self.wrapper.and_then(|at| self.reader.reading.commands[at].program.as_deref());
            parse(Text {
                source,
                origin,
                depth: self.reader.depth,
                for_sh: matches!(shell, Some("sh" | "dash")),
            })
        };
        let statements = match parsed {
            Ok(statements) => statements,
            Err(why) => {
                let depths = source.bytes().scan(0_usize, |depth, byte| {
                    *depth = (*depth + usize::from(b"({".contains(&byte)))
                        .saturating_sub(b")}".contains(&byte).into());
                    Some(*depth)
                });
                if depths.max() > Some(limits::NESTING) {
                    self.reader
                        .refuse(|| format!("the command is nested more than {} deep", limits::NESTING));
                }
                self.reader.unparsed(script.span, why);
                return nothing();
            }
        };
        let earlier = std::mem::take(&mut self.aborted);
        let mut outcome = self.deeper(worlds, |shell| shell.sequence(&statements, worlds, true));
        outcome.failed.add_all(&self.aborted);
        self.aborted.add_all(&earlier);
        outcome
    }

    pub(super) fn deeper(&mut self, worlds: &Worlds, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if !self.reader.enter() {
            return Outcome::either_way(worlds.clone(), Value::unknown());
        }
        let outcome = read(self);
        self.reader.depth -= 1;
        outcome
    }

    /// Reads what runs in a copy of the shell, whose jumps, faults and traps are its own.
    pub(super) fn subshell(&mut self, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let inherited = self.traps.inherited();
        let traps = std::mem::replace(&mut self.traps, inherited);
        let (jumped, aborted) = (std::mem::take(&mut self.jumped), std::mem::take(&mut self.aborted));
        let outcome = read(self);
        (self.traps, self.jumped, self.aborted) = (traps, jumped, aborted);
        outcome
    }

    /// Notes that bash may give up on the current line here.
    pub(super) fn may_abort(&mut self, world: &World) {
        self.aborted.add(world);
        self.reader.output_doubts += 1;
    }

    /// What `$(...)` prints.
    pub(super) fn substitution(&mut self, body: &[Statement], world: &World, input: Option<Value>) -> Value {
        let (fetches, doubts, worlds) =
            (self.reader.fetches, self.reader.output_doubts, Worlds::from(world.clone()));
        let read = |shell: &mut Self| shell.deeper(&worlds, |shell| shell.list(body, &worlds));
        let output = self.subshell(|shell| shell.with_input(input, true, read)).output;
        // `$(<file)` prints the file with no command.
        let only_redirects =
            matches!(body, [Statement { kind: Kind::Simple { words, .. }, .. }] if words.is_empty());
        let is_unsure = only_redirects || output.text().is_some() && self.reader.output_doubts > doubts;
        self.tainted(if is_unsure { Value::unknown() } else { output }, fetches)
    }

    /// What two commands print in turn. The first may end the shell or move its output, so the second is in doubt.
    pub(super) fn in_turn(&mut self, first: Value, second: Value) -> Value {
        self.reader.output_doubts += usize::from(second.text() != Some(""));
        concatenated(first, second)
    }

    /// `output`, marked as fetched if anything from the network has been seen since the count was `fetches`.
    pub(super) fn tainted(&self, output: Value, fetches: usize) -> Value {
        if self.reader.fetches == fetches {
            output
        } else {
            Value::Unknown(Unknown { fetched: true, ..output.blurred() })
        }
    }

    pub(super) fn with_input(
        &mut self,
        input: Option<Value>,
        is_piped: bool,
        read: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let Some(input) = input else { return read(self) };
        let earlier =
            (std::mem::replace(&mut self.input, input), std::mem::replace(&mut self.is_piped, is_piped));
        let outcome = read(self);
        (self.input, self.is_piped) = earlier;
        outcome
    }

    pub(super) fn list(&mut self, statements: &[Statement], worlds: &Worlds) -> Outcome {
        self.sequence(statements, worlds, false)
    }

    fn sequence(&mut self, statements: &[Statement], worlds: &Worlds, is_script: bool) -> Outcome {
        let Some((first, rest)) = statements.split_first() else {
            return Outcome::either_way(worlds.clone(), "".into());
        };
        let (mut before, mut outcome) = (worlds.clone(), self.statement(first, worlds));
        for statement in rest {
            before = outcome.worlds().or(&before);
            if is_script && statement.starts_line {
                before.add_all(&std::mem::take(&mut self.aborted));
            }
            let next = self.statement(statement, &before);
            outcome = Outcome { output: self.in_turn(outcome.output, next.output), ..next };
        }
        outcome
    }

    pub(super) fn statement(&mut self, statement: &Statement, worlds: &Worlds) -> Outcome {
        if !self.reader.step(1) {
            return Outcome::either_way(worlds.clone(), Value::unknown());
        }
        let interrupted = self.spring_traps(worlds);
        let worlds = interrupted.as_ref().unwrap_or(worlds);
        let (first_action, fetches) = (self.reader.reading.actions.len(), self.reader.fetches);
        let Statement { kind, redirects, .. } = statement;
        let mut outcome = match kind {
            Kind::Simple { assignments, words } => {
                self.in_each(worlds, |shell, world| shell.simple(assignments, words, redirects, world))
            }
            Kind::Chain(..) | Kind::Pipeline(_) => {
                self.redirected(redirects, worlds, |shell, worlds| shell.compound(kind, worlds))
            }
            _ => self.redirected(redirects, worlds, |shell, worlds| {
                shell.deeper(worlds, |shell| shell.compound(kind, worlds))
            }),
        };
        if !self.traps.is_empty() {
            self.spring_traps(&outcome.worlds());
        }
        let writes_as_it_fetches = matches!(statement.kind, Kind::Simple { .. } | Kind::Pipeline(_))
            || !statement.redirects.is_empty();
        if writes_as_it_fetches && self.reader.fetches > fetches {
            self.reader.remember_downloads(first_action);
        }
        if statement.background {
            outcome = Outcome::either_way(worlds.clone(), outcome.output);
        } else if statement.negated {
            std::mem::swap(&mut outcome.succeeded, &mut outcome.failed);
        }
        outcome
    }

    pub(super) fn in_each(
        &mut self,
        worlds: &Worlds,
        mut read: impl FnMut(&mut Self, World) -> Outcome,
    ) -> Outcome {
        let outcomes = worlds.iter().map(|world| read(self, world.clone()));
        outcomes.reduce(Outcome::or).unwrap_or_else(|| Outcome::either_way(Worlds::default(), "".into()))
    }

    /// Records code that is out of sight, though it is no program.
    pub(super) fn hidden_code(&mut self, span: Span, remark: &str) {
        self.reader.push(Action {
            span: Some(span),
            remark: Some(remark.into()),
            ..Action::new(Effect::Exec, Target::Absent)
        });
    }
}
