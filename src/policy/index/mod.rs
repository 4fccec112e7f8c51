//! Finds the few patterns and rules that could match an action, however many there are.
//!
//! The index only narrows: whatever it finds is then matched in full, so a clash of hashes costs time and nothing else.

mod table;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::table::{Ids, Table, key};
use super::pattern::Scene;
use super::{
    Condition, Effects, Field, Outcome, PatternId, PatternKind, Policy, RuleId, Scope, Term, Verdict,
};
use crate::action::{Command, CommandWord, Effect, path};
use crate::syntax::ast::Operator;

/// `run` patterns that are matched one by one sooner than told apart by their words.
const FEW: usize = 2;

/// See the module's description.
#[derive(Debug, Default)]
pub struct Index {
    paths: Table,
    hosts: Table,
    mcps: Table,
    tools: Table,
    /// The `project` blocks.
    projects: Table,
    programs: FxHashMap<u64, Program>,
    any_program: Vec<PatternId>,
    /// Rules with no pattern, by their scope or by a value that their condition needs.
    plain: FxHashMap<u64, Vec<RuleId>>,
    has_needs: bool,
    /// Rules with a pattern, all of which an unknown target or command might match.
    patterned: Vec<RuleId>,
    /// The effects that some path pattern is used with, and those for which one can make a verdict stricter.
    path_effects: Effects,
    tightened_effects: Effects,
}

/// The `run` patterns of one program. They are read when it is first seen.
#[derive(Debug, Default)]
struct Program {
    patterns: Ids,
    by_word: OnceLock<Table>,
}

fn scope_key(scope: Scope) -> u64 {
    let (kind, id) = match scope {
        Scope::Top => (0, 0),
        Scope::Floor => (1, 0),
        Scope::Mode(id) => (2, id),
        Scope::Agent(id) => (3, id),
        Scope::Project(id) => (4, id),
    };
    (id as u64) << 3 | kind
}

/// The key of a name that a condition needs. Its low bits keep it apart from those of scopes.
fn need_key(name: &str) -> u64 {
    key(0, name.as_bytes()) | 7
}

/// `server/tool`, and then its two halves.
fn mcp_names(name: &str) -> impl Iterator<Item = &str> + Clone {
    [name].into_iter().chain(name.split_once('/').into_iter().flat_map(|(server, tool)| [server, tool]))
}

fn word_key(word: &CommandWord) -> Option<u64> {
    let text = path::file_name(word.text.as_deref()?);
    Some(key(0, text.as_bytes())).filter(|_| {
        text.is_ascii() && !text.contains('*') && !matches!(text, "" | "." | "..") && !text.starts_with('\0')
    })
}

impl Program {
    /// Its patterns that share a word with the command at `at`, or have none; `None` if a word is unknown.
    fn by_words(
        &self,
        policy: &Policy,
        Scene { commands, place, disk, .. }: Scene<'_>,
        at: usize,
    ) -> Option<SmallVec<[PatternId; 8]>> {
        let table = self.by_word.get_or_init(|| {
            let mut table = Table::default();
            for id in &self.patterns {
                let PatternKind::Run(run) = &policy.patterns[*id].kind else { continue };
                // Reading a pattern decodes its catalog entries, which is spared while its subcommand is rare.
                let by_subcommand = run.subcommand(&policy.catalog).map(|word| key(0, word.as_bytes()));
                if let Some(key) = by_subcommand.filter(|key| table.count(*key) < FEW) {
                    table.add(*id, [key].into_iter());
                    continue;
                }
                let commands = run.commands(&policy.catalog);
                let inner = commands
                    .iter()
                    .skip(1)
                    .filter_map(|inner| inner.program.as_deref())
                    .filter(|name| !name.contains('*'));
                let words = commands.first().into_iter().flat_map(|first| first.words.iter().rev());
                table.add(*id, inner.map(|name| key(0, name.as_bytes())).chain(words.filter_map(word_key)));
            }
            table
        });
        let mut ids = SmallVec::from_slice(&table.always);
        let mut find =
            |name: &str| table.find(key(0, path::file_name(name).as_bytes()), &mut |id| ids.push(id));
        for word in &commands[at].words {
            find(word.text.as_ref()?);
            word.path.iter().flat_map(|path| [&path.written, path.real(place, disk)]).for_each(&mut find);
        }
        for inner in Command::wrapped_by(commands, at) {
            find(commands[inner].program.as_ref()?);
        }
        ids.sort_unstable();
        ids.dedup();
        Some(ids)
    }
}

impl Index {
    pub(super) fn new(policy: &mut Policy) -> Self {
        let mut index = Self::default();
        for (id, rule) in policy.rules.iter().enumerate() {
            let mut note = |subject: &super::Subject, tightens: bool| {
                let effects = subject.effects.widened().within(rule.subject.effects.widened());
                for part in &subject.parts {
                    let list = &mut policy.lists[part.list];
                    list.effects = list.effects.union(effects);
                    list.can_tighten |= tightens || list.has_exceptions;
                }
            };
            // Whether a grade tightens depends on the action.
            let (tightens, loosens) =
                (rule.outcome != Outcome::Verdict(Verdict::Allow), !rule.outcome.stops());
            note(&rule.subject, tightens);
            if let Some(condition) = &rule.condition {
                condition.each(false, &mut |part, negated| {
                    if let Condition::Subject(subject) = part {
                        note(subject, if negated { loosens } else { tightens });
                    }
                });
            }
            rule.subject.parts.iter().for_each(|part| policy.lists[part.list].rules.push(id));
            if rule.subject.parts.is_empty() {
                let need = rule.condition.as_deref().and_then(needed_value);
                index.has_needs |= need.is_some();
                index.plain.entry(need.unwrap_or(scope_key(rule.scope))).or_default().push(id);
            } else {
                index.patterned.push(id);
            }
        }
        for (id, pattern) in policy.patterns.iter().enumerate() {
            match &pattern.kind {
                PatternKind::Path(path) => {
                    let list = &policy.lists[pattern.list];
                    index.path_effects = index.path_effects.union(list.effects);
                    index.tightened_effects = index.tightened_effects.union(if list.can_tighten {
                        list.effects
                    } else {
                        Effects::default()
                    });
                    index.paths.add_path(id, path);
                }
                PatternKind::Host(host) => {
                    let domain = host
                        .name
                        .rfind('*')
                        .map_or(Some(host.name.as_str()), |star| Some(host.name[star..].split_once('.')?.1));
                    index.hosts.add_names(id, domain.into_iter().chain([host.name.as_str()]));
                }
                PatternKind::Mcp(name) => {
                    // A star in the server's name may take in a slash.
                    let parts =
                        if name.split('/').next().is_some_and(|server| server.contains('*')) { 1 } else { 3 };
                    index.mcps.add_names(id, mcp_names(name).take(parts));
                }
                PatternKind::Tool(name) => index.tools.add_names(id, [name.as_str()].into_iter()),
                PatternKind::Run(run) if run.program.contains('*') => index.any_program.push(id),
                PatternKind::Run(run) => {
                    index.programs.entry(key(0, run.program.as_bytes())).or_default().patterns.push(id)
                }
            }
        }
        for (id, block) in policy.projects.iter().enumerate() {
            block.folders.iter().for_each(|folder| index.projects.add_path(id, folder));
        }
        index
    }

    /// Whether any path pattern is used with this effect, so that the disk is worth asking.
    pub fn has_paths_for(&self, effect: Effect) -> bool {
        self.path_effects.contains(effect)
    }

    /// Whether a path beneath a folder could get a stricter verdict than the folder.
    pub fn can_tighten(&self, effect: Effect) -> bool {
        self.tightened_effects.contains(effect)
    }

    /// The path patterns that could match `path`, some more than once.
    pub fn for_path(&self, path: &str, found: &mut impl FnMut(PatternId)) {
        self.paths.find_names(path::names(path), found);
    }

    /// The `project` blocks that could match a folder by its spelling.
    pub fn for_project(&self, folder: &str, found: &mut impl FnMut(usize)) {
        self.projects.find_names(path::names(folder), found);
    }

    /// The patterns that could match a tool.
    #[inline]
    pub fn for_tool(&self, name: &str, found: &mut impl FnMut(PatternId)) {
        self.tools.find_names([name].into_iter(), found);
    }

    /// Those that could match a host.
    #[inline]
    pub fn for_host(&self, name: &str, found: &mut impl FnMut(PatternId)) {
        let domains = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
        self.hosts.find_names(domains, found);
    }

    /// Those that could match `server/tool`.
    #[inline]
    pub fn for_mcp(&self, name: &str, found: &mut impl FnMut(PatternId)) {
        self.mcps.find_names(mcp_names(name), found);
    }

    /// The `run` patterns that could match the command at `at` from its own first word on.
    #[inline]
    pub fn for_command(
        &self,
        policy: &Policy,
        scene: Scene<'_>,
        at: usize,
        found: &mut impl FnMut(PatternId),
    ) {
        self.any_program.iter().for_each(|id| found(*id));
        let Some(program) =
            scene.commands[at].program.as_ref().and_then(|name| self.programs.get(&key(0, name.as_bytes())))
        else {
            return;
        };
        match (program.patterns.len() > FEW).then(|| program.by_words(policy, scene, at)).flatten() {
            Some(ids) => ids.into_iter().for_each(found),
            None => program.patterns.iter().for_each(|id| found(*id)),
        }
    }

    /// Whether any rule is filed under [`Index::rules_needing`].
    pub fn has_needs(&self) -> bool {
        self.has_needs
    }

    /// The rules of a scope that have no pattern, and need no one value.
    pub fn plain_rules(&self, scope: Scope) -> &[RuleId] {
        self.plain.get(&scope_key(scope)).map_or(&[], Vec::as_slice)
    }

    /// The rules with no pattern whose condition needs the tool, the agent or the client to be `name`.
    pub fn rules_needing(&self, name: &str) -> &[RuleId] {
        self.plain.get(&need_key(name)).map_or(&[], Vec::as_slice)
    }

    /// Every rule that has a pattern.
    pub fn patterned_rules(&self) -> &[RuleId] {
        &self.patterned
    }
}

/// The key of the name without which a condition cannot hold.
fn needed_value(condition: &Condition) -> Option<u64> {
    match condition {
        Condition::All(parts) => parts.iter().find_map(needed_value),
        Condition::Compare(
            Term::Field(Field::Tool | Field::Agent | Field::Client),
            Operator::Equal,
            Term::Text(name),
        ) => Some(need_key(name)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::Catalog;
    use crate::policy::Sort;

    #[test]
    fn a_subcommand_that_is_known_by_its_name_is_the_first_word_of_its_pattern() {
        let (catalog, mut checked) = (Catalog::default(), 0);
        for program in catalog.subcommands(None) {
            let words = catalog.entry(program).map(|entry| catalog.subcommands(Some(entry)));
            for word in words.into_iter().flatten() {
                let below =
                    catalog.entry(&format!("{program} {word}")).map(|entry| catalog.subcommands(Some(entry)));
                for ending in below.into_iter().flatten().chain(["", "a", "--help", "-x a b"]) {
                    let text = format!("{program} {word} {ending}");
                    let kind =
                        PatternKind::parse(Sort::Run, &text, &catalog).ok().and_then(|mut it| it.pop());
                    let Some(PatternKind::Run(run)) = kind else { continue };
                    let Some(word) = run.subcommand(&catalog) else { continue };
                    let first = run.commands(&catalog).first().and_then(|it| word_key(it.words.first()?));
                    assert_eq!(first, Some(key(0, word.as_bytes())), "{text}");
                    checked += 1;
                }
            }
        }
        assert!(checked > 1000);
    }
}
