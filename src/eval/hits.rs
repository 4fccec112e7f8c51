//! The patterns that one action matches, and from those, whether it is among a subject.

use smallvec::SmallVec;

use super::Evaluator;
use crate::action::{Action, Call, Command, Effect, PathTarget, Reading, Target, Truth, wildcard};
use crate::policy::pattern::{Anchor, PathPattern, Scene};
use crate::policy::{ListId, Pattern, PatternId, PatternKind, Sort, Subject};

/// A pattern that matches in at least one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hit {
    pub pattern: PatternId,
    pub list: ListId,
    pub is_path: bool,
    pub is_exception: bool,
    pub tightening: Truth,
    pub loosening: Truth,
}

/// In the order of their patterns, and so of their lists, but with those of paths last.
pub(super) type Hits = SmallVec<[Hit; 4]>;

/// The `run` patterns that catch a command or one of its wrappers, each with that one's place.
#[derive(Default)]
pub(super) struct Caught {
    command: Option<usize>,
    patterns: SmallVec<[(PatternId, usize, Truth); 4]>,
}

/// One action with all that it matches.
pub(super) struct Matched<'a> {
    pub action: &'a Action,
    pub hits: Hits,
    /// Whether its target could be anything.
    pub any_target: bool,
    /// Whether its command could be.
    pub any_command: bool,
    /// Whether its path is one that a recursive read only passes over.
    pub in_passing: bool,
}

impl<'a> Matched<'a> {
    /// The action, with no hits yet.
    #[inline]
    pub fn of(action: &'a Action, reading: &Reading) -> Self {
        let any_command =
            action.unparsed || action.command.is_some_and(|at| reading.commands[at].program.is_none());
        Self {
            action,
            hits: Hits::new(),
            any_target: action.unparsed || matches!(action.target, Target::Unknown),
            any_command,
            in_passing: false,
        }
    }
}

impl Evaluator<'_> {
    fn hit(&self, pattern: PatternId, tightening: Truth, loosening: Truth, hits: &mut Hits) {
        if tightening.max(loosening) == Truth::No {
            return;
        }
        let known = &self.policy.patterns[pattern];
        let is_path = matches!(known.kind, PatternKind::Path(_));
        match hits.binary_search_by_key(&(is_path, pattern), |hit| (hit.is_path, hit.pattern)) {
            Ok(at) => {
                let hit = &mut hits[at];
                (hit.tightening, hit.loosening) =
                    (hit.tightening.max(tightening), hit.loosening.max(loosening))
            }
            Err(at) => {
                let Pattern { list, is_exception, .. } = *known;
                hits.insert(at, Hit { pattern, list, is_path, is_exception, tightening, loosening })
            }
        }
    }

    /// Adds the patterns that match all but the action's path.
    pub(super) fn add_hits(
        &self,
        matched: &mut Matched<'_>,
        call: &Call,
        reading: &Reading,
        caught: &mut Caught,
    ) {
        let (policy, action, hits) = (self.policy, matched.action, &mut matched.hits);
        let is_tool = |pattern: &str, theirs: Option<&str>| {
            Truth::from(
                wildcard::star(pattern, &reading.tool)
                    || theirs.is_some_and(|it| wildcard::star(pattern, it)),
            )
        };
        let mut consider = |id: PatternId| {
            let truth = match (&policy.patterns[id].kind, &action.target) {
                (PatternKind::Tool(pattern), _) => {
                    let tightening = is_tool(pattern, call.client_tool.as_deref());
                    return self.hit(id, tightening, is_tool(pattern, call.client_alias()), hits);
                }
                (PatternKind::Host(pattern), Target::Host(host)) => pattern.matches(host),
                (PatternKind::Mcp(pattern), Target::Mcp(tool)) => wildcard::star(pattern, tool).into(),
                _ => Truth::No,
            };
            self.hit(id, truth, truth, hits);
        };
        for tool in [reading.tool.as_str()].into_iter().chain(call.client_tool.as_deref()) {
            policy.index.for_tool(tool, &mut consider);
        }
        match &action.target {
            Target::Host(host) => policy.index.for_host(&host.name, &mut consider),
            Target::Mcp(name) => policy.index.for_mcp(name, &mut consider),
            Target::Absent | Target::Unknown | Target::Path(_) => {}
        }
        let commands = reading.commands.as_slice();
        let scene = Scene {
            commands,
            place: &self.site.place,
            trusts_project: self.site.trusts_project,
            disk: self.disk,
            catalog: &policy.catalog,
        };
        if action.command != caught.command {
            self.catch(action.command, scene, caught);
        }
        for (id, at, tightening) in &caught.patterns {
            if let PatternKind::Run(run) = &policy.patterns[*id].kind {
                self.hit(*id, *tightening, run.covers(*at, action, scene), hits);
            }
        }
    }

    fn catch(&self, command: Option<usize>, scene: Scene<'_>, caught: &mut Caught) {
        caught.command = command;
        caught.patterns.clear();
        for at in command.into_iter().flat_map(|at| Command::chain(scene.commands, at)) {
            self.policy.index.for_command(self.policy, scene, at, &mut |id| {
                let PatternKind::Run(run) = &self.policy.patterns[id].kind else { return };
                let truth = run.catches(at, scene);
                if truth != Truth::No {
                    caught.patterns.push((id, at, truth));
                }
            });
        }
    }

    /// Adds the patterns that match a path.
    pub(super) fn path_hits(&self, effect: Effect, path: &PathTarget, hits: &mut Hits) {
        if self.policy.index.has_paths_for(effect) {
            self.hits_at(effect, &path.written, path.real(&self.site.place, self.disk), hits);
        }
    }

    pub(super) fn hits_at(&self, effect: Effect, written: &str, real: &str, hits: &mut Hits) {
        let (policy, place) = (self.policy, &self.site.place);
        let links = self.site.links(policy, effect, self.disk);
        let mut consider = |id: PatternId| {
            let pattern = &policy.patterns[id];
            let PatternKind::Path(path) = &pattern.kind else { return };
            if !policy.lists[pattern.list].effects.contains(effect) {
                return;
            }
            let (fold, start) = (self.disk.folds_case(), links.starts.get(&id));
            let through_link = start.filter(|(start, _)| path.covers_from(start, "", real, fold));
            let really = path.covers(place, real, fold);
            let tightens =
                really || through_link.is_some() || written != real && path.covers(place, written, fold);
            let loosens =
                (really || through_link.is_some_and(|(_, loosens)| *loosens)) && self.may_loosen(path);
            self.hit(id, tightens.into(), loosens.into(), hits);
        };
        policy.index.for_path(real, &mut consider);
        if written != real {
            policy.index.for_path(written, &mut consider);
        }
        links.renamed.iter().copied().for_each(consider);
    }

    fn may_loosen(&self, pattern: &PathPattern) -> bool {
        pattern.anchor != Anchor::Project || self.site.trusts_project
    }

    /// Some hits among which are all those of a list.
    #[inline]
    fn hits_from<'h>(&self, hits: &'h Hits, list: ListId) -> &'h [Hit] {
        if !hits.spilled() {
            return hits;
        }
        let key = (self.policy.lists[list].sort == Sort::Path, list);
        let rest = &hits[hits.partition_point(|hit| (hit.is_path, hit.list) < key)..];
        &rest[..rest.partition_point(|hit| hit.list == list)]
    }

    /// Whether the action is among a subject.
    pub(super) fn is_among(&self, matched: &Matched<'_>, subject: &Subject, tightens: bool) -> Truth {
        let (action, effects) = (matched.action, subject.effects);
        let covers_more = action.effect == Effect::Delete && effects.contains(Effect::Write)
            || action.moved && effects.contains(Effect::Delete);
        let has_effect = Truth::from(effects.contains(action.effect) || tightens && covers_more)
            .max(Truth::maybe_if(action.unparsed));
        if has_effect == Truth::No || subject.parts.is_empty() {
            return has_effect;
        }
        let matches = |list: ListId, is_exception: bool| {
            let mut known = Truth::No;
            for hit in self
                .hits_from(&matched.hits, list)
                .iter()
                .filter(|hit| hit.list == list && hit.is_exception == is_exception)
            {
                // An exception pulls the other way.
                known = known.max(if tightens != is_exception { hit.tightening } else { hit.loosening });
            }
            if !matched.any_command && !matched.any_target {
                return known;
            }
            let list = &self.policy.lists[list];
            let is_open = match list.sort {
                Sort::Run => matched.any_command,
                Sort::Tool => false,
                Sort::Path | Sort::Host | Sort::Mcp => matched.any_target,
            };
            known.max(Truth::maybe_if(
                is_open && if is_exception { list.has_exceptions } else { list.has_members },
            ))
        };
        let parts = subject.parts.iter().map(|part| match matches(part.list, false) {
            Truth::No => Truth::No,
            truth if tightens => truth.min(!Truth::any(part.cut_by.iter().map(|list| matches(*list, true)))),
            truth => truth.min(!Truth::any(subject.parts.iter().map(|part| matches(part.list, true)))),
        });
        has_effect.min(Truth::any(parts))
    }
}
