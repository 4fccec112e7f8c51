//! Warnings: what is valid, but probably not what its author meant.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Trial;
use super::diff::{Futility, Prover};
use crate::action::{
    Action, Call, Catalog, Command, Effect, Grade, Host, PathTarget, Reading, Target, Truth, WordKind, path,
};
use crate::eval::Evaluator;
use crate::finding::{Finding, Source, Span};
use crate::policy::pattern::Anchor;
use crate::policy::{
    Condition, Field, Location, Outcome, Pattern, PatternKind, Policy, Rule, RuleId, Scope, Term, Verdict,
};
use crate::text::{nearest, shortened};

const OVERRIDDEN: &str = "allow-overridden";

/// The warnings about a policy's own files, in order. `is_sound` says that it loaded with no error, so that no rule is missing.
pub fn lints(policy: &Policy, is_sound: bool) -> Vec<Finding> {
    let mut lints = Lints { policy, found: Vec::new() };
    policy
        .patterns
        .iter()
        .filter(|pattern| policy.is_users(pattern.at))
        .for_each(|pattern| lints.spelling(pattern));
    let (mut trials, mut prover) = (FxHashMap::default(), Prover::new(policy));
    for (id, rule) in policy.rules.iter().enumerate().filter(|(_, rule)| policy.is_users(rule.at)) {
        lints.compared_tools(rule);
        if let Some(futility) = is_sound.then(|| prover.never_matches(rule)).flatten() {
            lints.never_matches(rule, futility);
            continue;
        }
        let first = lints.found.len();
        if rule.outcome == Outcome::Verdict(Verdict::Allow) && !rule.default {
            lints.breadth(rule);
            if is_sound {
                lints.overridden(
                    id,
                    &trials
                        .entry(rule.scope)
                        .or_insert_with(|| Trial::inside(policy, rule.scope))
                        .evaluator(),
                );
            }
        }
        if is_sound && rule.outcome != Outcome::Verdict(Verdict::Deny) {
            lints.never_wins(rule, first, &mut prover);
        }
    }
    for (file, test) in &policy.tests {
        for tool in test.expectations.iter().map(|expectation| &expectation.tool) {
            lints.tool(&tool.text, Location { file: *file, span: tool.span });
        }
    }
    for at in policy.unused.iter().filter(|at| is_sound && policy.is_users(**at)) {
        lints.warn(
            "unused-let",
            *at,
            format!("`{}` is never used", policy.text(*at)),
            format!("use it in a rule, such as `allow run {}`, or remove it", policy.text(*at)),
            None,
        );
    }
    lints.found.sort_by_key(|(at, finding)| (*at, finding.code));
    lints.found.dedup_by(|later, first| (later.0, &later.1.message) == (first.0, &first.1.message));
    lints.found.into_iter().map(|(_, finding)| finding).collect()
}

/// A warning if no tool has this name.
pub fn unknown_tool(
    name: &str,
    source: &std::sync::Arc<Source>,
    span: Span,
    catalog: &Catalog,
) -> Option<Finding> {
    if catalog.knows_tool(name) {
        return None;
    }
    let written = span.of(&source.text);
    let mut finding = Finding::warning(
        "unknown-tool",
        source,
        span,
        format!("unknown tool `{name}`"),
        "a tool that apx does not know counts as an `exec`",
    )
    .suggesting(nearest(name, catalog.tool_names()));
    finding.replacement =
        finding.replacement.filter(|_| written.contains(name)).map(|near| written.replacen(name, &near, 1));
    Some(finding)
}

struct Lints<'p> {
    policy: &'p Policy,
    found: Vec<(Location, Finding)>,
}

impl<'p> Lints<'p> {
    /// `mended` is a word at the place, with the one that was probably meant.
    fn warn(
        &mut self,
        code: &'static str,
        at: Location,
        message: String,
        help: impl Into<String>,
        mended: Option<(&str, &str)>,
    ) {
        let mut finding = Finding::warning(code, self.policy.source(at), at.span, message, help)
            .suggesting(mended.map(|(_, near)| near));
        finding.replacement = mended.map(|(word, near)| self.policy.text(at).replacen(word, near, 1));
        self.found.push((at, finding));
    }

    fn tool(&mut self, name: &str, at: Location) {
        let finding = unknown_tool(name, self.policy.source(at), at.span, &self.policy.catalog);
        self.found.extend(finding.filter(|_| self.policy.is_users(at)).map(|finding| (at, finding)));
    }

    /// The patterns of a rule's subject, without the exceptions.
    fn members(&self, rule: &'p Rule) -> impl Iterator<Item = &'p Pattern> + use<'p> {
        let policy = self.policy;
        rule.subject
            .parts
            .iter()
            .flat_map(|part| &policy.patterns[policy.lists[part.list].patterns.clone()])
            .filter(|pattern| !pattern.is_exception)
    }

    fn spelling(&mut self, pattern: &Pattern) {
        match &pattern.kind {
            PatternKind::Tool(name) if !name.contains('*') => self.tool(name, pattern.at),
            PatternKind::Run(run) => run
                .commands(&self.policy.catalog)
                .iter()
                .for_each(|command| self.command_spelling(command, pattern.at)),
            _ => {}
        }
    }

    fn command_spelling(&mut self, command: &Command, at: Location) {
        let catalog = &*self.policy.catalog;
        let Some((name, entry)) =
            command.entry.as_deref().and_then(|name| Some((name, catalog.entry(name)?)))
        else {
            return;
        };
        let first = command.words.get(command.depth());
        // Where a program also takes operands of its own, a short one is too often like a subcommand by chance.
        if let Some(word) = first.and_then(|word| {
            word.text
                .as_deref()
                .filter(|text| !text.contains('*') && (word.kind == WordKind::Raw || text.len() > 5))
        }) && let Some(near) = nearest(word, catalog.subcommands(Some(entry)))
            .filter(|near| first.is_some_and(|first| first.kind == WordKind::Raw) || near.len() == word.len())
        {
            self.warn(
                "misspelt-subcommand",
                at,
                format!("`{name}` has no subcommand `{word}`"),
                "",
                Some((word, near)),
            );
        }
        let known: Vec<&str> = catalog
            .above(name)
            .chain([entry])
            .flat_map(|entry| entry.option_spellings())
            .filter(|known| known.len() > 3)
            .collect();
        let is_own = first.is_none_or(|word| word.kind != WordKind::Raw) && !entry.runs_its_operands();
        for option in command.options.iter().filter(|option| {
            is_own
                && option.name.depth.is_none()
                && option.written.len() > 3
                && option.written.starts_with('-')
        }) {
            let word = option.written.as_str();
            let is_near = |near: &&str| {
                strsim::osa_distance(&word.to_lowercase(), near) <= if word.len() > 9 { 2 } else { 1 }
            };
            if let Some(near) = nearest(word, known.iter().copied())
                .filter(is_near)
                .filter(|_| !known.contains(&word) && !word.contains('*') && !entry.has_option_like(word))
            {
                self.warn(
                    "misspelt-option",
                    at,
                    format!("`{name}` has no option `{word}`"),
                    "",
                    Some((word, near)),
                );
            }
        }
    }

    fn compared_tools(&mut self, rule: &Rule) {
        let Some(condition) = &rule.condition else { return };
        condition.each(false, &mut |part, _| {
            let Condition::Compare(Term::Field(Field::Tool), _, other) = part else { return };
            for name in (if let Term::List(members) = other {
                members.as_slice()
            } else {
                std::slice::from_ref(other)
            })
            .iter()
            {
                let Term::Text(name) = name else { continue };
                let start =
                    self.policy.text(rule.at).rfind(name.as_str()).map(|offset| rule.at.span.start + offset);
                self.tool(
                    name,
                    Location {
                        span: start.map_or(rule.at.span, |start| (start..start + name.len()).into()),
                        ..rule.at
                    },
                );
            }
        });
    }

    /// Warns about an `allow` that gives away the whole gate.
    fn breadth(&mut self, rule: &'p Rule) {
        const ANY_CODE: &str = "code can do whatever the other rules forbid; name the script or the task, as in `allow run \"python3 scripts/check.py\"`";
        const ANYWHERE: &str = "name the folders, as in `allow write \".\", \"/tmp\"`";
        let (policy, effects) = (self.policy, rule.subject.effects);
        let changes = effects.contains(Effect::Write) || effects.contains(Effect::Delete);
        let written = policy.text(rule.at).lines().next().unwrap_or_default();
        match rule.subject.parts.is_empty() && rule.condition.is_none() {
            true if effects.contains(Effect::Exec) => self.warn(
                "allows-any-code",
                rule.at,
                format!("`{written}` lets any code run"),
                ANY_CODE,
                None,
            ),
            true if changes => self.warn(
                "allows-any-write",
                rule.at,
                format!("`{written}` lets files change anywhere on the disk"),
                ANYWHERE,
                None,
            ),
            _ => {}
        }
        for pattern in self.members(rule).filter(|pattern| policy.is_users(pattern.at)) {
            let text = policy.text(pattern.at).trim_matches(['"', '\'']);
            match &pattern.kind {
                PatternKind::Run(run) if run.is_any_code(&policy.catalog) => self.warn(
                    "allows-any-code",
                    pattern.at,
                    format!("allowing `{text}` lets any code run"),
                    ANY_CODE,
                    None,
                ),
                PatternKind::Tool(name)
                    if rule.condition.is_none()
                        && (name == "*"
                            || policy
                                .catalog
                                .tool(name)
                                .is_some_and(|tool| tool.line_argument().is_some())) =>
                {
                    self.warn(
                        "allows-any-code",
                        pattern.at,
                        format!("allowing the tool `{text}` lets any command run"),
                        ANY_CODE,
                        None,
                    );
                }
                PatternKind::Path(path)
                    if changes && path.anchor == Anchor::Root && path.fixed.is_empty() =>
                {
                    self.warn(
                        "allows-any-write",
                        pattern.at,
                        format!("`{text}` lets files change anywhere on the disk"),
                        ANYWHERE,
                        None,
                    );
                }
                _ => {}
            }
        }
    }

    /// The start of a rule, and where it stands as seen from another place.
    fn cited(&self, rule: &Rule, from: Location) -> (String, String) {
        let source = self.policy.source(rule.at);
        let file = if rule.at.file == from.file { "line ".into() } else { format!("{}:", source.name) };
        let start = shortened(self.policy.text(rule.at).lines().next().unwrap_or_default(), 60);
        (start.into_owned(), format!("{file}{}", source.line(rule.at.span.start)))
    }

    fn never_matches(&mut self, rule: &Rule, futility: Futility) {
        let (what, help) = match futility {
            Futility::Subject => (
                "can never match: its patterns leave nothing",
                "fill the empty list, or narrow the `!` pattern that takes the others back",
            ),
            Futility::Condition => (
                "can never match: its condition never holds for its subject",
                "look for an `and` that should be an `or`, an `unless` that takes all back, or an empty list",
            ),
            Futility::Block => (
                "can never match: its condition holds only where it is not in force",
                "move it into the block of the mode or agent that it is about; a `strict` mode ignores other allows",
            ),
            Futility::SameCommands => (
                "can never match its own command: the `unless` takes that back",
                "name a narrower command after `unless`; to match only what an option adds, name the option",
            ),
        };
        let (start, _) = self.cited(rule, rule.at);
        self.warn("never-matches", rule.at, format!("`{start}` {what}"), help, None);
    }

    /// Warns where a stricter rule provably applies too, but not again where the findings from `first` on have said so.
    fn never_wins(&mut self, rule: &'p Rule, first: usize, prover: &mut Prover<'p>) {
        let policy = self.policy;
        let overridden = self.found[first..].iter().filter(|(_, finding)| finding.code == OVERRIDDEN);
        let said: FxHashSet<Location> = overridden.map(|(at, _)| *at).collect();
        let ids: Vec<_> =
            rule.subject.parts.iter().flat_map(|part| policy.lists[part.list].patterns.clone()).collect();
        // The choices in the braces of one string are outranked together, or not at all.
        let strings = ids.chunk_by(|one, other| policy.patterns[*one].at == policy.patterns[*other].at);
        let strings = strings
            .filter(|ids| !policy.patterns[ids[0]].is_exception)
            .map(|ids| (policy.patterns[ids[0]].at, ids));
        for (at, ids) in strings.chain(ids.is_empty().then_some((rule.at, [].as_slice()))) {
            if !policy.is_users(at) || said.contains(&at) {
                continue;
            }
            let Some(winner) = prover.outranked(rule, ids) else { continue };
            let (winner, place) = self.cited(&policy.rules[winner], at);
            let name = if ids.is_empty() {
                self.cited(rule, at).0
            } else {
                policy.text(at).trim_matches(['"', '\'']).into()
            };
            let (code, what) = match rule.outcome {
                Outcome::Verdict(Verdict::Allow) if !ids.is_empty() => (OVERRIDDEN, "is allowed, but"),
                _ => ("never-wins", "never decides:"),
            };
            let help = format!(
                "the strictest rule wins; remove this, or make an exception with `unless` in the one at {place}"
            );
            self.warn(code, at, format!("`{name}` {what} `{winner}` overrides that"), help, None);
        }
    }

    /// Warns about each pattern of an `allow` whose own example does not run.
    fn overridden(&mut self, id: RuleId, evaluator: &Evaluator<'_>) {
        let (policy, rule) = (self.policy, &self.policy.rules[id]);
        let Some(held) = evaluator.standing.modes.first() else { return };
        for pattern in self.members(rule).filter(|pattern| policy.is_users(pattern.at)) {
            let Some((call, reading, kind)) = example(pattern, rule, evaluator) else { continue };
            let judgement = evaluator.judge(&call, &reading);
            let covers = |id: RuleId, action: &Action| {
                evaluator
                    .trace(&call, &reading, action, held, [id].into_iter())
                    .iter()
                    .any(|trace| trace.is_in_force && trace.matches == Truth::Yes)
            };
            let mut stopped = reading
                .actions
                .iter()
                .zip(&judgement.rulings)
                .filter(|(_, ruling)| ruling.verdict() != Verdict::Allow && !ruling.deciding().is_doubt);
            let Some((action, ruling)) = stopped.find(|(action, _)| covers(id, action)) else { continue };
            // A lower grade does not help where the floor also guards the target as a control.
            let is_control = || {
                policy.built_in_rules().any(|id| {
                    let rule = &policy.rules[id];
                    rule.scope == Scope::Floor && !rule.subject.parts.is_empty() && covers(id, action)
                })
            };
            let Some(winner) = ruling.deciding().rule.map(|winner| &policy.rules[winner]) else { continue };
            let text = policy.text(pattern.at);
            let name = text.trim_matches(['"', '\'']);
            let mut addition = None;
            let (message, help) = match (policy.is_built_in(winner.at), ruling.grade) {
                (true, Grade::High) if !is_control() => (
                    format!("`{name}` is allowed, but the floor still pauses it: its risk is HIGH"),
                    format!(
                        "if it is safe here, add `{}`",
                        addition.insert(format!("grade MEDIUM {kind} {text}"))
                    ),
                ),
                (true, _) => (
                    format!("`{name}` is allowed, but the floor still pauses it: it controls what may run"),
                    "no rule lifts that outside `total`; remove the pattern".into(),
                ),
                (false, _) => {
                    let (winner, place) = self.cited(winner, pattern.at);
                    (
                        format!("`{name}` is allowed, but `{winner}` overrides that"),
                        format!(
                            "the strictest rule wins; to make an exception, add `unless {kind} {text}` to the one at {place}"
                        ),
                    )
                }
            };
            let finding =
                Finding::warning(OVERRIDDEN, policy.source(pattern.at), pattern.at.span, message, help);
            self.found.push((pattern.at, Finding { addition, ..finding }));
        }
    }
}

/// The plainest call that a pattern is about, with the word that starts its subject.
fn example(
    pattern: &Pattern,
    rule: &Rule,
    evaluator: &Evaluator<'_>,
) -> Option<(Call, Reading, &'static str)> {
    let effect = rule.subject.effects.iter().last()?;
    let place = &evaluator.site.place;
    let target = match &pattern.kind {
        PatternKind::Run(run) => {
            let call = Call::shell(run.example());
            return Some((call.clone(), evaluator.read(&call), "run"));
        }
        PatternKind::Tool(name) => {
            return Some(Call::new(name.as_str()))
                .map(|call| (call.clone(), evaluator.read(&call), "tool"))
                .filter(|_| !name.contains('*'));
        }
        PatternKind::Path(pattern) => Target::Path(PathTarget::new(
            "/",
            &pattern.example(&path::join(pattern.anchor.folder(place), &pattern.fixed), None, false)?,
        )),
        PatternKind::Host(host) => {
            Target::Host(Host { name: host.name.replace('*', "x").into(), port: host.port })
        }
        PatternKind::Mcp(tool) => Target::Mcp(tool.replace('*', "x").into()),
    };
    // Of several effects, one that can run is enough. A file can be deleted by name, which is not HIGH.
    let effect = rule.subject.effects.iter().find(|effect| *effect != Effect::List).unwrap_or(effect);
    let action = Action::new(effect, target);
    let action =
        Action { grade: if effect == Effect::Delete { Grade::Medium } else { action.grade }, ..action };
    Some((Call::default(), Reading { actions: vec![action], ..Reading::default() }, effect.name()))
}
