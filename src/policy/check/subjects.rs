//! Checks subjects and compiles their patterns.

use smallvec::SmallVec;

use super::Checker;
use super::names::elements;
use crate::action::{Effect, TargetKind};
use crate::finding::Span;
use crate::policy::pattern::{PathPattern, Sort};
use crate::policy::{Effects, List, ListId, Part, Pattern, PatternKind, Subject};
use crate::syntax::ast;

/// The built-in list that every loaded policy file joins.
const CONTROLS: &str = "controls";

impl<'a> Checker<'a> {
    pub(super) fn subject(&mut self, subject: &'a ast::Subject) -> Option<Subject> {
        let paths = Effect::ALL.into_iter().filter(|effect| effect.target_kind() == Some(TargetKind::Path));
        let (effects, sort) = match &subject.kind {
            ast::SubjectKind::Any => (Some(Effects::ALL), None),
            ast::SubjectKind::Run => (Some(Effects::ALL), Some(Sort::Run)),
            ast::SubjectKind::Tool => (Some(Effects::ALL), Some(Sort::Tool)),
            ast::SubjectKind::Path => (Some(paths.collect()), Some(Sort::Path)),
            ast::SubjectKind::Effects(names) => self.effects(names, !subject.patterns.is_empty()),
        };
        let faults = self.findings.len();
        let mut parts = SmallVec::<[Part; 1]>::new();
        let strings = subject.patterns.iter().filter_map(|pattern| {
            if let ast::Pattern::Text(text) = pattern { Some((text.value.as_str(), text.span)) } else { None }
        });
        let own =
            sort.filter(|_| strings.clone().next().is_some()).map(|sort| self.list(sort, strings, false));
        parts.extend(own.map(|list| Part { list, cut_by: smallvec::smallvec![list] }));
        for pattern in &subject.patterns {
            if let ast::Pattern::Name(name) = pattern {
                self.named_parts(&name.text, name.span, sort, &mut own.into_iter().collect(), &mut parts);
            }
        }
        let lists = &self.policy.lists;
        let exceptions: SmallVec<[ListId; 2]> =
            parts.iter().map(|part| part.list).filter(|list| !lists[*list].has_members).collect();
        for part in &mut parts {
            part.cut_by.extend_from_slice(&exceptions);
            part.cut_by.retain(|list| lists[*list].has_exceptions);
        }
        let is_sound = self.findings.len() == faults && parts.is_empty() == subject.patterns.is_empty();
        if is_sound
            && !parts.is_empty()
            && parts.iter().all(|part| !lists[part.list].has_members)
            && parts.iter().any(|part| lists[part.list].has_exceptions)
        {
            self.error(
                "bad-pattern",
                subject.span,
                "`!` takes a path out of the others, and there are no others".into(),
                "add what it is an exception to, as in `\".\", \"!./vendor\"`",
            );
        }
        Some(Subject { effects: effects.filter(|_| is_sound)?, parts })
    }

    fn effects(&mut self, names: &[ast::Name], has_patterns: bool) -> (Option<Effects>, Option<Sort>) {
        let mut effects = SmallVec::<[(Effect, &ast::Name); 4]>::new();
        for name in names {
            match Effect::named(&name.text) {
                Some(effect) => effects.push((effect, name)),
                None => self.unknown(
                    "unknown-effect",
                    "effect",
                    name,
                    &[Effect::ALL.map(Effect::name).as_slice(), &["any", "run", "tool", "path"]].concat(),
                ),
            }
        }
        let kind = effects.first().and_then(|(first, _)| first.target_kind());
        let odd = effects.iter().find(|(effect, _)| {
            has_patterns && (effect.target_kind().is_none() || effect.target_kind() != kind)
        });
        match odd {
            Some((effect, name)) if effect.target_kind().is_none() => {
                self.error(
                    "type-mismatch",
                    name.span,
                    format!("`{effect}` has no target for a pattern to match"),
                    "to name a command write `run \"...\"`, and to name a tool `tool \"...\"`",
                );
            }
            Some((effect, name)) => {
                self.error(
                    "type-mismatch",
                    name.span,
                    format!("`{}` and `{effect}` have different kinds of target", effects[0].0),
                    "give paths, hosts and MCP tools a rule each",
                );
            }
            None => {}
        }
        let sort = kind.filter(|_| odd.is_none()).map(|kind| match kind {
            TargetKind::Path => Sort::Path,
            TargetKind::Host => Sort::Host,
            TargetKind::Mcp => Sort::Mcp,
        });
        (
            (effects.len() == names.len() && odd.is_none())
                .then(|| effects.iter().map(|(effect, _)| *effect).collect()),
            sort,
        )
    }

    /// Adds the lists of a `let` and of those that it names. `above` are the lists that lead to it.
    fn named_parts(
        &mut self,
        name: &str,
        span: Span,
        sort: Option<Sort>,
        above: &mut SmallVec<[ListId; 2]>,
        parts: &mut SmallVec<[Part; 1]>,
    ) {
        let Some((file, statement)) = self.find_let(name) else {
            return self.unknown_name("unknown-name", "name", name, span, &[]);
        };
        let Some(sort) = sort else { return };
        let (key, values, user) =
            ((statement.name.text.as_str(), sort), elements(&statement.value), self.file);
        let list = self.lists.get(&key).copied();
        if self.is_cycle(name, span, above.len(), list.is_some_and(|list| above.contains(&list)))
            || parts.iter().any(|part| Some(part.list) == list)
        {
            return;
        }
        // A fault in a built-in list is a fault of the place that uses it for another sort of pattern.
        if self.policy.is_built_in(crate::policy::Location { file, span }) && sort != Sort::Path {
            return self.error(
                "type-mismatch",
                span,
                format!("`{name}` is a list of paths"),
                "use it with `read`, `write`, `delete`, `list` or `path`",
            );
        }
        self.file = file;
        let list = list.unwrap_or_else(|| {
            let strings = values.iter().filter_map(|value| {
                if let ast::ValueKind::Text(text) = &value.kind {
                    Some((text.as_str(), value.span))
                } else {
                    None
                }
            });
            self.list(sort, strings, name == CONTROLS)
        });
        self.lists.insert(key, list);
        above.push(list);
        parts.push(Part { list, cut_by: above.clone() });
        for value in values {
            match &value.kind {
                ast::ValueKind::Text(_) => {}
                ast::ValueKind::Name(inner) => self.named_parts(inner, value.span, Some(sort), above, parts),
                _ => self.error(
                    "type-mismatch",
                    value.span,
                    format!("`{name}` is used for patterns, and this is not a string"),
                    "put it in quotes",
                ),
            }
        }
        above.pop();
        self.file = user;
    }

    fn list<'t>(
        &mut self,
        sort: Sort,
        strings: impl Iterator<Item = (&'t str, Span)>,
        with_policy_files: bool,
    ) -> ListId {
        let (list, first) = (self.policy.lists.len(), self.policy.patterns.len());
        let mut last = Span::default();
        for (text, span) in strings {
            let (at, member) = (self.at(span), text.strip_prefix('!'));
            last = span;
            match PatternKind::parse(sort, member.unwrap_or(text), &self.policy.catalog) {
                Ok(_) if member.is_some() && sort != Sort::Path => self.error(
                    "bad-pattern",
                    span,
                    format!("`{text}` starts with `!`, which only a path may"),
                    "make the exception with `unless`",
                ),
                Ok(kinds) => self.policy.patterns.extend(kinds.into_iter().map(|kind| Pattern {
                    kind,
                    list,
                    is_exception: member.is_some(),
                    at,
                })),
                Err(bad) => self.error(
                    if sort == Sort::Run { "bad-command-pattern" } else { "bad-pattern" },
                    span,
                    format!("`{text}` {}", bad.why),
                    bad.help,
                ),
            }
        }
        if with_policy_files {
            let at = self.at(last);
            let paths = self
                .policy
                .files
                .iter()
                .flat_map(|file| file.real_path.iter().flat_map(|real| [real, &file.source.name]))
                .filter(|path| path.starts_with('/'));
            self.policy.patterns.extend(paths.map(|path| Pattern {
                kind: PatternKind::Path(PathPattern::literal(path)),
                list,
                is_exception: false,
                at,
            }));
        }
        let patterns = first..self.policy.patterns.len();
        let has = |is_exception| {
            self.policy.patterns[patterns.clone()].iter().any(|pattern| pattern.is_exception == is_exception)
        };
        let (has_members, has_exceptions) = (has(false), has(true));
        self.policy.lists.push(List {
            sort,
            patterns,
            has_members,
            has_exceptions,
            rules: SmallVec::new(),
            effects: Effects::default(),
            can_tighten: false,
        });
        list
    }
}
