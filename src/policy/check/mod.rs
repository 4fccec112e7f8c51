//! The type checker: resolves names, compiles patterns, and reports every fault at once.

mod conditions;
mod names;
mod subjects;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pattern::{Anchor, PathPattern, Sort};
use super::{Block, Condition, File, Index, ListId, Location, Outcome, Policy, Rule, Scope, Verdict};
use crate::action::{Catalog, Grade};
use crate::finding::{Finding, Span};
use crate::syntax::ast;
use crate::text;

pub(super) fn check(
    loaded: Vec<(File, ast::File)>,
    catalog: Arc<Catalog>,
    is_complete: bool,
    findings: &mut Vec<Finding>,
) -> Policy {
    let (files, mut trees): (Vec<File>, Vec<ast::File>) = loaded.into_iter().unzip();
    // Room for the built-in policies and a starter as well. Growing would touch the memory twice.
    let items = trees.iter().map(|tree| tree.items.len()).sum::<usize>();
    let policy = Policy {
        catalog,
        files,
        rules: Vec::with_capacity(32 + items),
        modes: Vec::new(),
        agents: Vec::new(),
        projects: Vec::new(),
        patterns: Vec::with_capacity(512 + items),
        lists: Vec::with_capacity(32 + items),
        folders: Vec::new(),
        tests: Vec::new(),
        unused: Vec::new(),
        index: Index::default(),
        mode_ids: FxHashMap::default(),
        agent_ids: FxHashMap::default(),
    };
    let (lets, lists, project_ids) = Default::default();
    let mut checker = Checker {
        policy,
        findings,
        file: 0,
        lets,
        lists,
        project_ids,
        broken_names: Vec::new(),
        is_complete,
    };
    let items =
        || trees.iter().enumerate().flat_map(|(file, tree)| tree.items.iter().map(move |item| (file, item)));
    checker.declare(items());
    for (file, item) in items() {
        checker.file = file;
        match item {
            ast::Item::Rule(rule) => checker.rule(rule, Some(Scope::Top)),
            ast::Item::Block(block) => checker.block(block),
            ast::Item::Test(test) => {
                test.expectations.iter().for_each(|expectation| checker.expectation(expectation))
            }
            ast::Item::Let(it) => checker.check_let(it),
            ast::Item::Use(_) | ast::Item::Placeholder(_) => {}
        }
    }
    let Checker { mut policy, lets, .. } = checker;
    policy.unused = lets
        .values()
        .filter(|it| !it.is_used)
        .map(|it| Location { file: it.file, span: it.statement.name.span })
        .collect();
    policy.unused.sort_unstable();
    for (file, tree) in trees.iter_mut().enumerate() {
        policy.tests.extend(
            tree.items
                .drain(..)
                .filter_map(|item| if let ast::Item::Test(test) = item { Some((file, test)) } else { None }),
        );
    }
    policy.index = Index::new(&mut policy);
    policy
}

struct Checker<'a> {
    policy: Policy,
    findings: &'a mut Vec<Finding>,
    /// The file that spans lie in.
    file: usize,
    lets: FxHashMap<&'a str, names::Let<'a>>,
    /// Each `let`'s own strings, compiled once for each sort of pattern.
    lists: FxHashMap<(&'a str, Sort), ListId>,
    project_ids: FxHashMap<&'a str, usize>,
    /// Names whose definition has a syntax fault, and whose uses are no faults of their own.
    broken_names: Vec<&'a str>,
    is_complete: bool,
}

impl<'a> Checker<'a> {
    fn at(&self, span: Span) -> Location {
        Location { file: self.file, span }
    }

    fn error(&mut self, code: &'static str, span: Span, message: String, help: impl Into<String>) {
        self.suggest(code, span, message, help, None);
    }

    fn suggest(
        &mut self,
        code: &'static str,
        span: Span,
        message: String,
        help: impl Into<String>,
        word: Option<&str>,
    ) {
        self.findings.push(
            Finding::error(code, &self.policy.files[self.file].source, span, message, help).suggesting(word),
        );
    }

    /// Reports a word that is not one of a few, with the list of them.
    fn unknown(&mut self, code: &'static str, what: &str, name: &ast::Name, known: &[&str]) {
        let near = text::nearest(&name.text, known.iter().copied());
        self.suggest(
            code,
            name.span,
            format!("unknown {what} `{}`", name.text),
            format!("use {}", text::one_of(known.iter().copied())),
            near,
        );
    }

    fn grade(&mut self, name: &ast::Name) -> Option<Grade> {
        let grade = Grade::named(&name.text);
        if grade.is_none() {
            self.unknown("unknown-grade", "grade", name, &Grade::ALL.map(Grade::name));
        }
        grade
    }

    fn block(&mut self, block: &'a ast::Block) {
        let scope = match &block.header {
            ast::Header::Floor => Some(Scope::Floor),
            ast::Header::Mode { name, .. } => self.policy.mode(&name.text).map(Scope::Mode),
            ast::Header::Agent(name) => {
                let id = *self
                    .policy
                    .agent_ids
                    .entry(name.text.as_str().into())
                    .or_insert(self.policy.agents.len());
                if id == self.policy.agents.len() {
                    self.policy.agents.push(Block {
                        name: name.text.as_str().into(),
                        folders: Vec::new(),
                        autonomy: None,
                    });
                }
                Some(Scope::Agent(id))
            }
            ast::Header::Project(folder) => {
                let id = *self
                    .project_ids
                    .entry(folder.value.trim_end_matches('/'))
                    .or_insert(self.policy.projects.len());
                if id == self.policy.projects.len() {
                    let folders = self.folders(&folder.value, folder.span);
                    self.policy.projects.push(Block {
                        name: folder.value.as_str().into(),
                        folders,
                        autonomy: None,
                    });
                }
                Some(Scope::Project(id))
            }
            ast::Header::Broken => None,
        };
        block.autonomies.iter().for_each(|name| self.autonomy(name, scope));
        block.rules.iter().for_each(|rule| self.rule(rule, scope));
    }

    /// The patterns of a string that names a project.
    fn folders(&mut self, text: &str, span: Span) -> Vec<PathPattern> {
        match PathPattern::parse(text) {
            Ok(patterns) if patterns.iter().all(|pattern| pattern.anchor != Anchor::Project) => {
                return patterns.into_vec();
            }
            Ok(_) => self.error(
                "bad-pattern",
                span,
                format!("`{text}` does not say where the project is"),
                "start with `~/`, `/` or `**/`",
            ),
            Err(bad) => self.error("bad-pattern", span, format!("`{text}` {}", bad.why), bad.help),
        }
        Vec::new()
    }

    fn autonomy(&mut self, name: &ast::Name, scope: Option<Scope>) {
        let (at, mode) = (self.at(name.span), self.policy.mode(&name.text));
        let Some(mode) = mode else {
            if name.text != "inherit" {
                self.unknown_mode("unknown-autonomy", "autonomy", name, Some("inherit"));
            }
            return;
        };
        let block = match scope {
            Some(Scope::Agent(id)) => &mut self.policy.agents[id],
            Some(Scope::Project(id)) => &mut self.policy.projects[id],
            _ => return,
        };
        let (owner, first) = (block.name.clone(), block.autonomy.get_or_insert((mode, at)).1);
        if first != at {
            let help = format!("the first is at {}; keep one", self.place_of(first));
            self.error("duplicate-autonomy", name.span, format!("`{owner}` has a second `autonomy`"), help);
        }
    }

    fn place_of(&self, at: Location) -> String {
        let source = self.policy.source(at);
        if at.file == self.file {
            format!("line {}", source.line(at.span.start))
        } else {
            format!("{}:{}", source.name, source.line(at.span.start))
        }
    }

    /// Checks a rule. With no scope, its block has a fault, and it is checked as if it were in the right one.
    fn rule(&mut self, rule: &'a ast::Rule, scope: Option<Scope>) {
        let outcome = match &rule.outcome {
            ast::Outcome::Allow => Some(Outcome::Verdict(Verdict::Allow)),
            ast::Outcome::Ask => Some(Outcome::Verdict(Verdict::Ask)),
            ast::Outcome::Deny => Some(Outcome::Verdict(Verdict::Deny)),
            ast::Outcome::Grade(name) => self.grade(name).map(Outcome::Grade),
        };
        let word = rule.outcome_span.of(&self.policy.files[self.file].source.text).to_owned();
        let is_grade = matches!(rule.outcome, ast::Outcome::Grade(_));
        if scope == Some(Scope::Floor) && (is_grade || rule.outcome == ast::Outcome::Allow) {
            let help = "a floor may only `ask` or `deny`; to let something past it, lower its grade outside the floor: `grade MEDIUM ...`";
            self.error(
                "floor-cannot-allow",
                rule.outcome_span,
                format!("`{word}` cannot stand in a floor"),
                help,
            );
        } else if rule.default && !is_grade && !matches!(scope, None | Some(Scope::Mode(_))) {
            let span = Span { start: rule.span.start, end: rule.outcome_span.end };
            self.error(
                "default-outside-mode",
                span,
                format!("`default {word}` stands outside a mode"),
                "remove `default`, or move the rule into a block such as `mode automatico { ... }`",
            );
        }
        let in_floor = scope.is_none_or(|scope| scope == Scope::Floor);
        let subject = self.subject(&rule.subject);
        let when = rule.when.as_ref().map(|when| self.condition(when, in_floor));
        let unless = rule
            .unless
            .as_ref()
            .map(|unless| Some(Condition::Not(Box::new(self.condition(unless, in_floor)?))));
        let parts: Option<Vec<Condition>> = when.into_iter().chain(unless).collect();
        if let (Some(outcome), Some(scope), Some(subject), Some(mut parts)) = (outcome, scope, subject, parts)
        {
            let condition =
                if parts.len() > 1 { Some(Condition::All(parts)) } else { parts.pop() }.map(Box::new);
            let because = rule.because.as_ref().map(|because| because.value.clone());
            self.policy.rules.push(Rule {
                outcome,
                default: rule.default,
                scope,
                subject,
                condition,
                because,
                at: self.at(rule.span),
            });
        }
    }

    fn expectation(&mut self, expectation: &ast::Expectation) {
        if Verdict::named(&expectation.verdict.text).is_none() {
            self.unknown(
                "unknown-verdict",
                "verdict",
                &expectation.verdict,
                &Verdict::ALL.map(Verdict::name),
            );
        }
        if let Some(mode) = expectation.mode.as_ref().filter(|mode| self.policy.mode(&mode.text).is_none()) {
            self.unknown_mode("unknown-mode", "mode", mode, None);
        }
        if let Some(project) = &expectation.project {
            self.folders(&project.value, project.span);
        }
        if let Some(grade) = &expectation.graded {
            self.grade(grade);
        }
    }
}
