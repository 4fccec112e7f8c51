//! What each of a client's rules becomes, by what the evaluator makes of it.

use super::command::Prober;
use super::draft::{Notes, Rule, Subject};
use super::{Format, NoteKind};
use crate::action::{Call, Effect, path};
use crate::eval::Evaluator;
use crate::policy::Verdict;
use crate::policy::pattern::{PatternKind, Sort};
use crate::text::quoted;

/// A rule of the policy, in parts, so that those which differ only in their patterns can share a line.
pub(super) struct Statement {
    /// What follows the verdict: `run`, `tool`, effects or `any`.
    pub subject: &'static str,
    pub patterns: Vec<String>,
    /// Its `when` or `unless`, with a space before it.
    pub condition: String,
}

impl Statement {
    fn of(subject: &'static str, pattern: &str) -> Self {
        Self { subject, patterns: vec![pattern.into()], condition: String::new() }
    }
}

/// The statement for a rule, unless it is needless or has no equivalent. `evaluator` has only the built-in rules.
pub(super) fn statement(
    rule: &Rule,
    format: Format,
    evaluator: Evaluator<'_>,
    notes: &mut Notes,
) -> Option<Statement> {
    let mut meaning = Meaning { rule, format, evaluator, notes };
    let statement = match rule.verdict {
        Verdict::Allow => meaning.loosened(),
        _ => meaning.tightened().map(Some),
    };
    match &statement {
        Ok(Some(_)) => {}
        Ok(None) => notes.add(
            NoteKind::Needless,
            &rule.origin,
            "left out, since `automatico` already runs all that it would allow",
        ),
        Err(why) => notes.lost(&rule.origin, rule.verdict, why),
    }
    statement.ok().flatten()
}

struct Meaning<'a> {
    rule: &'a Rule,
    format: Format,
    evaluator: Evaluator<'a>,
    notes: &'a mut Notes,
}

impl Meaning<'_> {
    fn parsed(&self, effects: &str, pattern: &str) -> Result<PatternKind, String> {
        let sort = match effects {
            "tool" => Sort::Tool,
            "mcp" => Sort::Mcp,
            _ if effects.starts_with("fetch") => Sort::Host,
            _ => Sort::Path,
        };
        let kinds = PatternKind::parse(sort, pattern, &self.evaluator.policy.catalog);
        let first = kinds.map_err(|bad| format!("it {}", bad.why))?.pop();
        first.filter(|_| !pattern.starts_with('!')).ok_or_else(|| "a leading `!` would turn it round".into())
    }

    /// A tool's name in the catalog, which covers the client's.
    fn tool(&self, name: &str) -> Result<String, String> {
        self.parsed("tool", name)?;
        Ok(self.evaluator.policy.catalog.own_tool_name(name).into())
    }

    fn tightened(&mut self) -> Result<Statement, String> {
        let rule = self.rule;
        let mut statement = match &rule.subject {
            Subject::Command { glob, is_exact } => {
                let patterns = Prober(self.evaluator).tighten(rule, glob, *is_exact, self.notes)?;
                Statement { subject: "run", patterns, condition: String::new() }
            }
            Subject::Target { effects, pattern } => {
                self.parsed(effects, pattern)?;
                Statement::of(effects, pattern)
            }
            Subject::Tool(name) => Statement::of("tool", &self.tool(name)?),
            Subject::Agent(name) => Statement {
                subject: "any",
                patterns: Vec::new(),
                condition: format!(" when agent == {}", quoted(name)),
            },
        };
        let mut exceptions: Vec<String> =
            rule.exceptions.iter().filter_map(|it| self.exception(it).ok()).collect();
        exceptions.dedup();
        if !exceptions.is_empty() {
            statement.condition = format!(" unless {}", exceptions.join(" or "));
        }
        Ok(statement)
    }

    fn exception(&self, subject: &Subject) -> Result<String, String> {
        Ok(match subject {
            Subject::Command { glob, is_exact } => {
                let allow = Prober(self.evaluator).loosen(glob, *is_exact)?;
                let unless = allow.unless.map(|unless| format!(" and not run {}", quoted(&unless)));
                format!("run {}{}", quoted(&allow.pattern), unless.unwrap_or_default())
            }
            Subject::Target { effects, pattern } => {
                self.parsed(effects, pattern).map(|_| format!("{effects} {}", quoted(pattern)))?
            }
            Subject::Tool(name) => format!("tool {}", quoted(&self.tool(name)?)),
            Subject::Agent(name) => format!("agent == {}", quoted(name)),
        })
    }

    fn loosened(&mut self) -> Result<Option<Statement>, String> {
        let rule = self.rule;
        match &rule.subject {
            Subject::Command { glob, is_exact } => {
                let prober = Prober(self.evaluator);
                let allow = prober.loosen(glob, *is_exact)?;
                let is_needed = prober.is_needed(rule, glob, *is_exact, &allow, self.notes);
                let condition = allow.unless.map(|unless| format!(" unless run {}", quoted(&unless)));
                Ok(is_needed.then(|| Statement {
                    condition: condition.unwrap_or_default(),
                    ..Statement::of("run", &allow.pattern)
                }))
            }
            Subject::Target { effects, pattern } => {
                match self.parsed(effects, pattern)? {
                    PatternKind::Path(paths) if *effects == "read" => {
                        let start = path::join(paths.anchor.folder(&self.evaluator.site.place), &paths.fixed);
                        let read = Call::new("read_file")
                            .arg("path", paths.example(&start, None, false).unwrap_or(start));
                        if self.evaluator.decide(&read).verdict == Verdict::Allow {
                            return Ok(None);
                        }
                    }
                    PatternKind::Mcp(_) => {}
                    _ => self
                        .notes
                        .changed(&rule.origin, format!("it now covers a `{effects}` by any tool or command")),
                }
                Ok(Some(Statement::of(effects, pattern)))
            }
            Subject::Tool(name) => self.whole_tool(&self.tool(name)?),
            Subject::Agent(_) => Err("a rule cannot allow an agent to start".into()),
        }
    }

    fn whole_tool(&mut self, name: &str) -> Result<Option<Statement>, String> {
        let catalog = &self.evaluator.policy.catalog;
        let mut call = match catalog.tool(name) {
            Some(_) => Call::new(name),
            None => Call::of_client(self.format.name(), name, Default::default()),
        };
        let tool = catalog.tool(&call.tool);
        call.args
            .extend(tool.and_then(|tool| tool.main_argument()).map(|argument| (argument.into(), "x".into())));
        let decision = self.evaluator.decide(&call);
        if decision.verdict == Verdict::Allow {
            return Ok(None);
        }
        // The clients themselves keep their editing tools to the project.
        if decision.actions.iter().all(|action| action.effect == Effect::Write && action.target.is_some()) {
            self.notes
                .changed(&self.rule.origin, "it now covers a `write` in the project by any tool or command");
            return Ok(Some(Statement::of("write", ".")));
        }
        Ok(Some(Statement::of("tool", name)))
    }
}
