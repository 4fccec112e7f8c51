//! The one set of names that all files share: `let`s and modes.

use super::Checker;
use crate::action::{Effect, Grade};
use crate::finding::Span;
use crate::policy::{BUILT_IN_MODES, BUILT_INS, Field, Location, Mode, ModeId};
use crate::syntax::{KEYWORDS, ast};
use crate::{limits, text};

pub(super) struct Let<'a> {
    pub file: usize,
    pub statement: &'a ast::Let,
    pub is_used: bool,
}

/// What the blocks of one mode say about it.
struct Declared<'a> {
    name: Location,
    extends: Option<(usize, &'a ast::Name)>,
}

/// The values of a `let`: the elements of its list, or its one value.
pub(super) fn elements(value: &ast::Value) -> &[ast::Value] {
    match &value.kind {
        ast::ValueKind::List(elements) => elements,
        _ => std::slice::from_ref(value),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self, items: impl Iterator<Item = (usize, &'a ast::Item)>) {
        let mut modes = Vec::new();
        for (file, item) in items {
            self.file = file;
            match item {
                ast::Item::Placeholder(name) => self.broken_names.push(&name.text),
                ast::Item::Let(statement) if self.is_free(&statement.name, &modes) => {
                    self.lets.insert(
                        &statement.name.text,
                        Let { file, statement, is_used: file < BUILT_INS.len() },
                    );
                }
                ast::Item::Block(ast::Block {
                    header: ast::Header::Mode { strict, name, extends }, ..
                }) => self.declare_mode(name, *strict, extends.as_ref(), &mut modes),
                _ => {}
            }
        }
        let parents: Vec<Option<ModeId>> =
            modes.iter().enumerate().map(|(id, declared)| self.parent(id, declared)).collect();
        for (id, declared) in modes.iter().enumerate() {
            let chain: Vec<ModeId> =
                std::iter::successors(Some(id), |mode| parents[*mode]).take(limits::NESTING + 1).collect();
            if let Some((file, parent)) = declared.extends.filter(|_| chain.len() > limits::NESTING) {
                self.file = file;
                let name = &self.policy.modes[id].name;
                let fault = if chain[1..].contains(&id) {
                    "extends itself".into()
                } else {
                    format!("does not reach a built-in mode in {} steps", limits::NESTING)
                };
                self.error(
                    "mode-cycle",
                    parent.span,
                    format!("`{name}` {fault} through `{}`", parent.text),
                    format!("a chain of `extends` must end at {}", text::one_of(BUILT_IN_MODES)),
                );
            }
            self.policy.modes[id].strict = chain.iter().any(|mode| self.policy.modes[*mode].strict);
            self.policy.modes[id].chain = chain;
        }
    }

    fn declare_mode(
        &mut self,
        name: &'a ast::Name,
        strict: bool,
        extends: Option<&'a ast::Name>,
        modes: &mut Vec<Declared<'a>>,
    ) {
        let known = self.policy.mode(&name.text);
        if known.is_none() && !self.is_free(name, modes) {
            return;
        }
        let at = self.at(name.span);
        let id = known.unwrap_or_else(|| {
            self.policy.mode_ids.insert(name.text.as_str().into(), modes.len());
            self.policy.modes.push(Mode { name: name.text.as_str().into(), chain: Vec::new(), strict, at });
            modes.push(Declared { name: at, extends: None });
            modes.len() - 1
        });
        if strict || extends.is_some() {
            self.policy.modes[id].at = at;
        }
        self.policy.modes[id].strict |= strict;
        match (extends, modes[id].extends) {
            (Some(parent), _) if self.policy.is_built_in(modes[id].name) => {
                self.error(
                    "built-in-mode-extends",
                    parent.span,
                    format!("the built-in mode `{}` cannot extend `{}`", name.text, parent.text),
                    "remove `extends` to add to it, or give your mode a name of its own",
                );
            }
            (Some(parent), Some((_, first))) if parent.text != first.text => {
                self.error(
                    "duplicate-name",
                    parent.span,
                    format!("`{}` already extends `{}`", name.text, first.text),
                    "a mode extends one other; a second block for it needs no `extends`",
                );
            }
            (Some(parent), None) => modes[id].extends = Some((self.file, parent)),
            _ => {}
        }
    }

    fn parent(&mut self, id: ModeId, declared: &Declared<'a>) -> Option<ModeId> {
        let name = self.policy.modes[id].name.clone();
        let Some((file, parent)) = declared.extends else {
            if !self.policy.is_built_in(declared.name) && !self.broken_names.contains(&name.as_str()) {
                self.file = declared.name.file;
                let help = format!("say what it builds on: `mode {name} extends automatico`");
                self.suggest(
                    "mode-extends-nothing",
                    declared.name.span,
                    format!("the mode `{name}` extends nothing"),
                    help,
                    text::nearest(&name, BUILT_IN_MODES),
                );
            }
            return None;
        };
        self.file = file;
        let found = self.policy.mode(&parent.text);
        if found.is_none() {
            self.unknown_mode("unknown-mode", "mode", parent, None);
        }
        found
    }

    /// Whether a new `let` or mode may have this name. If not, that is reported.
    fn is_free(&mut self, name: &'a ast::Name, modes: &[Declared<'a>]) -> bool {
        let word = name.text.as_str();
        let kinds = [
            (KEYWORDS.contains(&word) || word == "inherit", "a keyword"),
            (Effect::named(word).is_some(), "an effect"),
            (Field::named(word).is_some() || word.split('.').next() == Some("args"), "a field"),
            (Grade::ALL.iter().any(|grade| grade.name() == word), "a grade"),
        ];
        if let Some((_, kind)) = kinds.into_iter().find(|(is, _)| *is) {
            self.broken_names.push(word);
            self.error(
                "reserved-name",
                name.span,
                format!("`{word}` is {kind}"),
                format!("choose another name, such as `my_{word}`"),
            );
            return false;
        }
        let first =
            self.lets.get(word).map(|first| Location { file: first.file, span: first.statement.name.span });
        let Some(first) = first.or_else(|| Some(modes.get(self.policy.mode(word)?)?.name)) else {
            return true;
        };
        let help = format!("the first is at {}; all files share one set of names", self.place_of(first));
        self.error("duplicate-name", name.span, format!("`{word}` is already defined"), help);
        false
    }

    /// Whether a name that is not defined may be so in a part of the policy that could not be read.
    fn may_be_defined(&self, name: &str) -> bool {
        !self.is_complete || self.broken_names.contains(&name)
    }

    pub(super) fn unknown_mode(
        &mut self,
        code: &'static str,
        what: &str,
        name: &ast::Name,
        also: Option<&str>,
    ) {
        if !self.may_be_defined(&name.text) {
            let known: Vec<String> =
                self.policy.mode_names().chain(also).take(limits::NESTING).map(str::to_owned).collect();
            self.unknown(code, what, name, &known.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }

    /// The `let` with this name, which is then used.
    pub(super) fn find_let(&mut self, name: &str) -> Option<(usize, &'a ast::Let)> {
        let found = self.lets.get_mut(name)?;
        found.is_used = true;
        Some((found.file, found.statement))
    }

    /// Reports a name that is not defined. `others` are what else could stand there.
    pub(super) fn unknown_name(
        &mut self,
        code: &'static str,
        what: &str,
        name: &str,
        span: Span,
        others: &[&str],
    ) {
        if self.may_be_defined(name) {
            return;
        }
        let mut known: Vec<&str> =
            self.lets.keys().copied().take(if self.findings.len() < 100 { usize::MAX } else { 0 }).collect();
        known.sort_unstable();
        let help = match what {
            "field" => format!(
                "the fields are {} and `args.NAME`",
                others
                    .iter()
                    .filter(|name| Field::named(name).is_some())
                    .map(|name| format!("`{name}`"))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            _ => format!("define it with `let {name} = [...]`, or write \"{name}\" in quotes"),
        };
        self.suggest(
            code,
            span,
            format!("unknown {what} `{name}`"),
            help,
            text::nearest(name, others.iter().copied().chain(known)),
        );
    }

    /// Checks what a `let` holds, whether or not anything uses it.
    pub(super) fn check_let(&mut self, statement: &'a ast::Let) {
        if !matches!(statement.value.kind, ast::ValueKind::Text(_) | ast::ValueKind::List(_)) {
            let message = format!(
                "`{}` is neither a string nor a list",
                statement.value.span.of(&self.policy.files[self.file].source.text)
            );
            return self.error(
                "type-mismatch",
                statement.value.span,
                message,
                "a `let` names a \"string\" or a [list]",
            );
        }
        for element in elements(&statement.value) {
            if let ast::ValueKind::Name(name) = &element.kind
                && self.find_let(name).is_none()
                && Grade::named(name).is_none()
                && self.policy.mode(name).is_none()
            {
                self.unknown_name("unknown-name", "name", name, element.span, &[]);
            }
        }
    }

    /// Reports a `let` that is reached again through `open`, or too deep down.
    pub(super) fn is_cycle(&mut self, name: &str, span: Span, open: usize, is_open: bool) -> bool {
        let is_cycle = is_open || open >= limits::NESTING;
        if is_cycle {
            let fault = if is_open {
                "holds itself".into()
            } else {
                format!("lies more than {} lists deep", limits::NESTING)
            };
            self.error("let-cycle", span, format!("`{name}` {fault}"), "write its members out in one list");
        }
        is_cycle
    }
}
