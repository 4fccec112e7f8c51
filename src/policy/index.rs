//! Finds the few patterns and rules that could match an action, however many there are.
//!
//! The index only narrows: whatever it finds is then matched in full, so a clash of hashes costs time and nothing else.

use std::hash::Hasher;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::pattern::{Scene, Segment};
use super::{
    Condition, Effects, Field, Outcome, PatternId, PatternKind, Policy, RuleId, Scope, Term, Verdict,
};
use crate::action::{Command, CommandWord, Effect, Target, path, wildcard};
use crate::syntax::ast::Operator;

/// The lengths at which the fixed start or end of a glob is indexed.
const AFFIXES: [usize; 4] = [2, 4, 8, 16];
/// `run` patterns that are matched one by one sooner than told apart by their words.
const FEW: usize = 2;

type Ids = SmallVec<[usize; 2]>;

/// See the module's description.
#[derive(Debug, Default)]
pub struct Index {
    paths: Table,
    /// Which of [`AFFIXES`] are in use for the starts and the ends of names.
    affixes: [[bool; 4]; 2],
    /// Hosts, MCP tools and tools.
    names: Table,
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

#[derive(Debug, Default)]
struct Table {
    keyed: FxHashMap<u64, Ids>,
    always: Vec<PatternId>,
}

/// The `run` patterns of one program. They are read when it is first seen.
#[derive(Debug, Default)]
struct Program {
    patterns: Ids,
    by_word: OnceLock<Table>,
}

#[inline]
fn key(kind: u8, text: &[u8]) -> u64 {
    // Setting a bit in each byte folds ASCII letters, and some marks with them.
    const FOLD: u64 = u64::from_ne_bytes([0x20; 8]);
    let (words, rest) = text.as_chunks::<8>();
    let mut hasher = FxHasher::with_seed(kind.into());
    words.iter().for_each(|word| hasher.write_u64(u64::from_le_bytes(*word) | FOLD));
    hasher.write_u64(rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)) | FOLD);
    hasher.finish()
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

impl Table {
    /// Files a pattern under whichever of its keys has the fewest others, the first of those.
    fn add(&mut self, pattern: PatternId, keys: impl Iterator<Item = u64>) {
        match keys.min_by_key(|key| self.count(*key)) {
            Some(key) => self.keyed.entry(key).or_default().push(pattern),
            None => self.always.push(pattern),
        }
    }

    fn count(&self, key: u64) -> usize {
        self.keyed.get(&key).map_or(0, Ids::len)
    }

    #[inline]
    fn find(&self, key: u64, found: &mut impl FnMut(PatternId)) {
        if let Some(ids) = self.keyed.get(&key) {
            ids.iter().for_each(|id| found(*id));
        }
    }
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
            let (tightens, loosens) = (
                rule.outcome != Outcome::Verdict(Verdict::Allow),
                !matches!(rule.outcome, Outcome::Verdict(Verdict::Ask | Verdict::Deny)),
            );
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
                    let globs = path.rest.iter().filter_map(|segment| {
                        if let Segment::Name(glob) = segment { Some(glob.as_str()) } else { None }
                    });
                    let plain =
                        path::names(&path.fixed).chain(globs.clone().filter(|glob| !wildcard::is_glob(glob)));
                    let affixes: SmallVec<[u64; 2]> = globs
                        .filter(|glob| wildcard::is_glob(glob))
                        .filter_map(|glob| index.affix_key(glob))
                        .collect();
                    index.paths.add(
                        id,
                        plain
                            .rev()
                            .filter(|name| name.is_ascii())
                            .map(|name| key(0, name.as_bytes()))
                            .chain(affixes),
                    );
                }
                PatternKind::Host(host) => {
                    let fixed = host
                        .name
                        .rfind('*')
                        .map_or(Some(host.name.as_str()), |star| Some(host.name[star..].split_once('.')?.1));
                    index.names.add(id, fixed.map(|fixed| key(0, fixed.as_bytes())).into_iter());
                }
                PatternKind::Mcp(name) | PatternKind::Tool(name) => {
                    let names = [Some(name.as_str()), name.split_once('/').map(|(server, _)| server)];
                    index.names.add(
                        id,
                        names
                            .into_iter()
                            .flatten()
                            .filter(|name| !name.contains('*'))
                            .map(|name| key(0, name.as_bytes())),
                    );
                }
                PatternKind::Run(run) if run.program.contains('*') => index.any_program.push(id),
                PatternKind::Run(run) => {
                    index.programs.entry(key(0, run.program.as_bytes())).or_default().patterns.push(id)
                }
            }
        }
        index
    }

    fn affix_key(&mut self, glob: &str) -> Option<u64> {
        let is_plain = |byte: &&u8| byte.is_ascii() && !b"*?[]\\".contains(byte);
        let (start, end) = (
            glob.as_bytes().iter().take_while(is_plain).count(),
            glob.as_bytes().iter().rev().take_while(is_plain).count(),
        );
        let size = AFFIXES.iter().rposition(|length| *length <= start.max(end))?;
        self.affixes[usize::from(end > start)][size] = true;
        Some(if end > start {
            key(2, &glob.as_bytes()[glob.len() - AFFIXES[size]..])
        } else {
            key(1, &glob.as_bytes()[..AFFIXES[size]])
        })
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
        self.paths.always.iter().copied().for_each(&mut *found);
        for name in path::names(path).map(str::as_bytes) {
            self.paths.find(key(0, name), found);
            for (size, length) in
                AFFIXES.into_iter().enumerate().take_while(|(_, length)| *length <= name.len())
            {
                if self.affixes[0][size] {
                    self.paths.find(key(1, &name[..length]), found);
                }
                if self.affixes[1][size] {
                    self.paths.find(key(2, &name[name.len() - length..]), found);
                }
            }
        }
    }

    /// The tool, host and MCP patterns that could match a call's tool or an action's target.
    #[inline]
    pub fn for_names(
        &self,
        tool: &str,
        client_tool: Option<&str>,
        target: &Target,
        found: &mut impl FnMut(PatternId),
    ) {
        self.names.always.iter().for_each(|id| found(*id));
        let mut find = |name: &str| self.names.find(key(0, name.as_bytes()), found);
        find(tool);
        client_tool.into_iter().for_each(&mut find);
        match target {
            Target::Host(host) => {
                std::iter::successors(Some(host.name.as_str()), |name| Some(name.split_once('.')?.1))
                    .for_each(find)
            }
            Target::Mcp(name) => [name.as_str()].into_iter().chain(name.split('/').next()).for_each(find),
            Target::Absent | Target::Unknown | Target::Path(_) => {}
        }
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
