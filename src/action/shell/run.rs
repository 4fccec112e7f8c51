//! Walks the statements of a line, through every state that the shell may be in.

use std::rc::Rc;

use smallvec::SmallVec;

use super::parse::parse;
use super::tree::{Kind, RedirectKind, Statement, Word};
use super::word::{Origin, Text};
use super::world::{Function, MOST_NAMES, World, Worlds};
use crate::action::program::Launch;
use crate::action::reader::Reader;
use crate::action::value::{Argument, Unknown, Value, concatenated, either};
use crate::action::{Action, Effect, Str, Target};
use crate::finding::Span;
use crate::limits;

/// Values of a `for` that are followed one by one.
const MOST_TURNS: usize = 1024;

/// One shell process.
pub(in crate::action) struct Shell<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    /// The command that started it.
    pub(super) wrapper: Option<usize>,
    pub(super) input: Value,
    /// Whether that input is surely a pipe.
    is_piped: bool,
    /// What the last process substitution prints.
    pub(super) piped: Option<Value>,
    /// The states at each `break`, `continue` and `return`, which may be those after any enclosing loop or function.
    pub(super) jumped: Worlds,
    /// The names that each running function has made local.
    pub(super) locals: Vec<Vec<Str>>,
    /// Commands that `trap` runs later.
    pub(super) traps: Vec<Argument>,
    /// Every function, and whether it was called.
    defined: Vec<(Rc<Statement>, bool)>,
    running: Vec<Rc<Statement>>,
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
fn repeated(output: Value) -> Value {
    if output.text().is_some_and(|text| !text.is_empty()) { Value::unknown() } else { output }
}

impl<'r, 'a> Shell<'r, 'a> {
    pub(super) fn new(reader: &'r mut Reader<'a>, wrapper: Option<usize>, input: Value) -> Self {
        let (locals, traps, defined, running) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        Self {
            reader,
            wrapper,
            input,
            is_piped: false,
            piped: None,
            jumped: Worlds::default(),
            locals,
            traps,
            defined,
            running,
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
        if let Some((name, rest)) = arguments.split_first() {
            world.set("0", name.value.clone());
            world.set_all("@", rest.iter().map(|argument| argument.value.clone()).collect());
        }
        let mut shell = Self::new(reader, launch.wrapper, launch.input.clone());
        let start = Worlds::from(world);
        let outcome = shell.script(script, &start);
        if !shell.traps.is_empty() || !shell.defined.is_empty() {
            shell.finish(&outcome.worlds().with(&shell.jumped).or(&start));
        }
        outcome.output
    }

    /// Reads the traps once more as the line ends, and the functions that nothing called.
    fn finish(&mut self, worlds: &Worlds) {
        for trap in std::mem::take(&mut self.traps) {
            self.script(&trap, worlds);
        }
        while let Some(body) = self.defined.iter().find(|(_, called)| !called).map(|(body, _)| body.clone()) {
            for world in worlds.merged().iter() {
                self.call(&body, [Value::unknown().taken(true)].into(), world);
            }
        }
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
        if !self.reader.step(source.len() / 256) {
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
            parse(Text { source, origin, depth: self.reader.depth })
        };
        match parsed {
            Ok(statements) => self.deeper(worlds, |shell| shell.list(&statements, worlds)),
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
                nothing()
            }
        }
    }

    fn deeper(&mut self, worlds: &Worlds, read: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if !self.reader.enter() {
            return Outcome::either_way(worlds.clone(), Value::unknown());
        }
        let outcome = read(self);
        self.reader.depth -= 1;
        outcome
    }

    /// What `$(...)` prints.
    pub(super) fn substitution(&mut self, body: &[Statement], world: &World, input: Option<Value>) -> Value {
        let (fetches, worlds) = (self.reader.fetches, Worlds::from(world.clone()));
        let output = self
            .with_input(input, true, |shell| shell.deeper(&worlds, |shell| shell.list(body, &worlds)))
            .output;
        // `$(<file)` prints the file with no command.
        let only_redirects =
            matches!(body, [Statement { kind: Kind::Simple { words, .. }, .. }] if words.is_empty());
        self.tainted(if only_redirects { Value::unknown() } else { output }, fetches)
    }

    /// `output`, marked as fetched if anything from the network has been seen since the count was `fetches`.
    fn tainted(&self, output: Value, fetches: usize) -> Value {
        if self.reader.fetches == fetches {
            output
        } else {
            Value::Unknown(Unknown { fetched: true, ..output.blurred() })
        }
    }

    fn with_input(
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

    fn list(&mut self, statements: &[Statement], worlds: &Worlds) -> Outcome {
        let Some((first, rest)) = statements.split_first() else {
            return Outcome::either_way(worlds.clone(), "".into());
        };
        let (mut before, mut outcome) = (worlds.clone(), self.statement(first, worlds));
        for statement in rest {
            before = outcome.worlds().or(&before);
            let next = self.statement(statement, &before);
            outcome = Outcome { output: concatenated(outcome.output, next.output), ..next };
        }
        outcome
    }

    fn statement(&mut self, statement: &Statement, worlds: &Worlds) -> Outcome {
        if !self.reader.step(1) {
            return Outcome::either_way(worlds.clone(), Value::unknown());
        }
        let (first_action, fetches) = (self.reader.reading.actions.len(), self.reader.fetches);
        let mut outcome = if statement.redirects.is_empty() {
            self.command(statement, worlds)
        } else {
            self.redirected(statement, worlds)
        };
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

    fn redirected(&mut self, statement: &Statement, worlds: &Worlds) -> Outcome {
        let (mut after, mut input, first) = (Worlds::default(), None, self.reader.reading.actions.len());
        for mut world in worlds.iter().cloned() {
            let last =
                statement.redirects.iter().filter_map(|redirect| self.redirect(redirect, &mut world)).last();
            input = input.into_iter().chain(last).reduce(either);
            after.add(&world);
        }
        let (own, replaces_input) = (self.reader.reading.actions.len() - first, input.is_some());
        let outcome = self.with_input(input, false, |shell| shell.command(statement, &after));
        if let Kind::Simple { words, .. } = &statement.kind {
            // In the order of the line, a command comes before its redirections.
            self.reader.reading.actions[first..].rotate_left(own);
            if replaces_input && words.first().and_then(Word::literal) == Some("exec") {
                (self.input, self.is_piped) = (Value::unknown(), false);
            }
        }
        let keeps_output = statement.redirects.iter().all(|redirect| {
            redirect.descriptor == Some(2) || matches!(redirect.kind, RedirectKind::Read | RedirectKind::Text)
        });
        let output =
            if keeps_output || outcome.output.text() == Some("") { outcome.output } else { Value::unknown() };
        // If a redirection fails, the command does not run.
        Outcome { failed: outcome.failed.with(worlds), output, succeeded: outcome.succeeded }
    }

    fn command(&mut self, statement: &Statement, worlds: &Worlds) -> Outcome {
        match &statement.kind {
            Kind::Simple { assignments, words } => {
                self.in_each(worlds, |shell, world| shell.simple(assignments, words, world))
            }
            Kind::Chain(first, rest) => {
                let mut outcome = self.statement(first, worlds);
                for (after_success, statement) in rest {
                    let Outcome { succeeded, failed, output } = outcome;
                    let (taken, passed) =
                        if *after_success { (succeeded, failed) } else { (failed, succeeded) };
                    let mut next = self.statement(statement, &taken.or(&passed).or(worlds));
                    (if *after_success { &mut next.failed } else { &mut next.succeeded }).add_all(&passed);
                    outcome = Outcome { output: concatenated(output, repeated(next.output)), ..next };
                }
                outcome
            }
            Kind::Pipeline(statements) => {
                let (fetches, mut input, mut last) = (self.reader.fetches, None, Worlds::default());
                for statement in statements {
                    let outcome = self.with_input(input, true, |shell| shell.statement(statement, worlds));
                    last = outcome.worlds();
                    input = Some(self.tainted(outcome.output, fetches));
                }
                // zsh, and bash with `lastpipe`, run the last command in the shell itself.
                Outcome::either_way(worlds.clone().with(&last), input.unwrap_or_else(Value::unknown))
            }
            Kind::Group(body) => self.list(body, worlds),
            Kind::Subshell(body) => Outcome::either_way(worlds.clone(), self.list(body, worlds).output),
            Kind::If { branches, otherwise } => {
                let (mut left, mut all) = (worlds.clone(), Outcome::either_way(Worlds::default(), "".into()));
                for (condition, body) in branches {
                    let tested = self.list(condition, &left);
                    let taken = self.list(body, &tested.succeeded.or(&left));
                    all = all.or(Outcome { output: concatenated(tested.output, taken.output), ..taken });
                    left = tested.failed.or(&left);
                }
                all.or(self.list(otherwise, &left))
            }
            Kind::Loop { condition, body } => self.repeat(worlds, |shell, worlds| {
                let tested = shell.list(condition, worlds);
                let turn = shell.list(body, &tested.worlds().or(worlds));
                Outcome::either_way(
                    tested.worlds().with(&turn.worlds()),
                    concatenated(tested.output, turn.output),
                )
            }),
            Kind::For { name, words, body, chosen } => self
                .in_each(worlds, |shell, world| shell.for_loop(name, words.as_deref(), body, *chosen, world)),
            Kind::Case { words, bodies } => {
                // With `;&` one body runs on into the next, so each may start where the others end.
                let mut all = self.test(words, worlds);
                for body in bodies {
                    let taken = self.list(body, &all.worlds());
                    all = all.or(taken);
                }
                all
            }
            Kind::Test(words) => self.test(words, worlds),
            Kind::Function { name, body } => {
                if self.defined.len() >= MOST_NAMES {
                    self.reader.refuse(|| format!("the command defines more than {MOST_NAMES} functions"));
                } else if !self.defined.iter().any(|(known, _)| Rc::ptr_eq(known, body)) {
                    self.defined.push((body.clone(), false));
                }
                let defined = worlds.changed(|world| {
                    let functions = &mut world.scope_mut().functions;
                    functions.retain(|function| function.name != name);
                    functions.push(Function { name: name.clone(), body: body.clone(), sure: true });
                });
                Outcome::either_way(defined, "".into())
            }
        }
    }

    fn in_each(&mut self, worlds: &Worlds, mut read: impl FnMut(&mut Self, World) -> Outcome) -> Outcome {
        let outcomes = worlds.iter().map(|world| read(self, world.clone()));
        outcomes.reduce(Outcome::or).unwrap_or_else(|| Outcome::either_way(Worlds::default(), "".into()))
    }

    fn test(&mut self, words: &[Word], worlds: &Worlds) -> Outcome {
        self.in_each(worlds, |shell, mut world| {
            words.iter().for_each(|word| drop(shell.single(word, &mut world)));
            Outcome::either_way(world.into(), "".into())
        })
    }

    /// Reads a loop's turn until another could show nothing new.
    fn repeat(&mut self, worlds: &Worlds, mut turn: impl FnMut(&mut Self, &Worlds) -> Outcome) -> Outcome {
        let mut worlds = worlds.clone();
        for turns in 0.. {
            let copies = self.reader.copies.len();
            let outcome = turn(self, &worlds);
            let next = worlds.clone().with(&outcome.worlds()).with(&self.jumped);
            let next = if turns > 0 && next != worlds { next.merged() } else { next };
            if next == worlds && copies == self.reader.copies.len() || !self.reader.step(turns) {
                return Outcome::either_way(next, repeated(outcome.output));
            }
            worlds = next;
        }
        Outcome::either_way(worlds, Value::unknown())
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &[Statement],
        chosen: bool,
        mut world: World,
    ) -> Outcome {
        let mut values = Vec::new();
        match words {
            Some(words) => words.iter().for_each(|word| self.expand(word, &mut world, &mut values)),
            None => values.extend(
                self.variable("@", &world).into_iter().map(|value| Argument::new(value, Span::default())),
            ),
        }
        let by_glob = usize::from(values.iter().any(|value| value.globbed));
        if chosen || values.is_empty() || values.len() > MOST_TURNS {
            let any = values.drain(..).map(|value| value.value).reduce(either).filter(|_| !chosen);
            values.push(Argument::new(any.unwrap_or_else(Value::unknown).taken(true), Span::default()));
        }
        self.reader.glob_loops += by_glob;
        let mut all = Outcome::either_way(world.into(), "".into());
        for Argument { value, .. } in values {
            let is_known = value.text().is_some();
            let one = if is_known { value } else { value.taken(false) };
            let turn = |shell: &mut Self, worlds: &Worlds| {
                shell.list(body, &worlds.changed(|world| world.set(name, one.clone())))
            };
            let outcome =
                if is_known { turn(self, &all.succeeded) } else { self.repeat(&all.succeeded, turn) };
            let worlds = outcome.worlds().with(&self.jumped).or(&all.succeeded);
            all = Outcome::either_way(worlds, concatenated(all.output, outcome.output));
        }
        self.reader.glob_loops -= by_glob;
        all
    }

    fn simple(&mut self, assignments: &[Word], words: &[Word], mut world: World) -> Outcome {
        let mut arguments = Vec::with_capacity(words.len());
        let mut declared = Vec::new();
        for word in words {
            match &word.assigns {
                Some(assignee) => {
                    declared.push((arguments.len(), self.assigned(word, assignee, &mut world)));
                    arguments.push(Argument::new(Value::Text(assignee.name.clone() + "="), word.span));
                }
                None => self.expand(word, &mut world, &mut arguments),
            }
        }
        // Each assignment sees the ones before it.
        let mut assigned = world.clone();
        let mut variables = Vec::new();
        for (word, assignee) in assignments.iter().filter_map(|word| Some((word, word.assigns.as_deref()?))) {
            let values = self.assigned(word, assignee, &mut assigned);
            variables.push((assignee.name.clone(), values.first().cloned().unwrap_or_else(|| "".into())));
            assigned.set_all(&assignee.name, values);
        }
        self.reader.step(arguments.len() + assigned.variables().len() / 16);
        if assigned.variables().len() > MOST_NAMES {
            self.reader.refuse(|| format!("the command sets more than {MOST_NAMES} variables"));
        }
        let Some(first) = arguments.first() else { return Outcome::either_way(assigned.into(), "".into()) };
        let name = first.text().unwrap_or_default();
        if world.scope().is_some_and(|scope| scope.aliases.iter().any(|alias| alias == name)) {
            self.reader.unknown_program(&first.with(Value::unknown()), self.wrapper);
        }
        let functions: SmallVec<[Function; 1]> =
            world.functions().iter().filter(|function| function.name == name).cloned().collect();
        let mut outcomes: SmallVec<[Outcome; 1]> = SmallVec::new();
        for function in &functions {
            let outcome = self.call(
                &function.body,
                arguments[1..].iter().map(|argument| argument.value.clone()).collect(),
                &assigned,
            );
            outcomes.push(super::builtins::forgetting(outcome, &variables));
        }
        if !functions.iter().any(|function| function.sure) {
            let launch = Launch {
                world,
                variables,
                input: self.input.clone(),
                is_piped: self.is_piped,
                wrapper: self.wrapper,
                is_builtin: false,
                is_by_runner: false,
            };
            outcomes.push(self.builtin_or_program(&arguments, &declared, assigned, launch));
        }
        outcomes
            .into_iter()
            .reduce(Outcome::or)
            .unwrap_or_else(|| Outcome::either_way(Worlds::default(), "".into()))
    }

    /// The elements that a variable has after an assignment.
    fn assigned(
        &mut self,
        word: &Word,
        assignee: &super::tree::Assignee,
        world: &mut World,
    ) -> SmallVec<[Value; 1]> {
        let mut earlier = self.variable(&assignee.name, world);
        if let Some(elements) = &assignee.elements {
            let mut values = Vec::new();
            elements.iter().for_each(|element| self.expand(element, world, &mut values));
            let keyed = values
                .iter()
                .filter(|value| value.value.prefix().starts_with('['))
                .map(|value| (Str::from(super::expand::sum_text(&value.value)), value.span));
            let keyed: Vec<_> = keyed.collect();
            keyed.iter().for_each(|(key, span)| self.check_sum(key, *span, world));
            if !keyed.is_empty() {
                return [Value::unknown().taken(true)].into();
            }
            earlier.truncate(if assignee.appends { limits::EXPANSION } else { 0 });
            return earlier.into_iter().chain(values.into_iter().map(|value| value.value)).collect();
        }
        let value = self.single(word, world);
        if let Some(index) = &assignee.index {
            self.compute(index, word.span, world);
        }
        match earlier.as_slice() {
            [_] if assignee.index.is_none() && !assignee.appends => [value].into(),
            [Value::Text(text)] if assignee.index.is_none() && value.text().is_some() => {
                [Value::Text(text.clone() + value.prefix())].into()
            }
            _ => [earlier.into_iter().fold(value, either).taken(assignee.index.is_some())].into(),
        }
    }

    fn call(&mut self, body: &Rc<Statement>, arguments: SmallVec<[Value; 1]>, world: &World) -> Outcome {
        self.defined
            .iter_mut()
            .filter(|(known, _)| Rc::ptr_eq(known, body))
            .for_each(|(_, called)| *called = true);
        if self.running.iter().any(|running| Rc::ptr_eq(running, body)) {
            self.reader.unparsed(body.span, "a function in it calls itself");
            return Outcome::either_way(world.clone().into(), Value::unknown());
        }
        let mut inside = world.clone();
        inside.set_all("@", arguments);
        let inside = Worlds::from(inside);
        self.running.push(body.clone());
        self.locals.push(vec!["@".into()]);
        let jumped = std::mem::take(&mut self.jumped);
        let outcome = self.deeper(&inside, |shell| shell.statement(body, &inside));
        let returned = std::mem::replace(&mut self.jumped, jumped);
        let locals = self.locals.pop().unwrap_or_default();
        self.running.pop();
        let after = outcome
            .worlds()
            .with(&returned)
            .changed(|after| locals.iter().for_each(|name| after.restore(name, world)));
        Outcome::either_way(
            after,
            if returned.is_empty() { outcome.output } else { repeated(outcome.output) },
        )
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
