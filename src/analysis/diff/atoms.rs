//! Each distinct pattern as variables, and the facts that tie patterns together.
//!
//! Most pairs of patterns never meet in an answer, so a fact is stated only once an answer needs it.

use smallvec::{SmallVec, smallvec};

use super::circuit::{Answer, Bit, Kleene};
use super::world::World;
use super::{commands, paths};
use crate::action::{Catalog, Effect, Str, TargetKind, wildcard};
use crate::policy::pattern::{Anchor, HostPattern, PathPattern, RunPattern};
use crate::policy::{Pattern, PatternKind, Policy};

/// What a pattern matches, whichever file it stands in.
#[derive(Clone, Debug)]
pub enum Shape<'p> {
    /// The action's path.
    Path(&'p PathPattern),
    /// The policy's own files, wherever they will lie.
    PolicyFile,
    /// Its host.
    Host(&'p HostPattern),
    /// Its MCP tool.
    Mcp(&'p str),
    /// The call's tool.
    Tool(&'p str),
    /// Its command.
    Run(&'p RunPattern),
    /// The project, as a block names it.
    Block(&'p PathPattern),
    /// The project, as a comparison names it.
    Folder(PathPattern),
}

/// A pattern's truth.
pub struct Atom<'p> {
    /// The pattern.
    pub shape: Shape<'p>,
    /// Where it tightens.
    pub tightening: Kleene,
    /// Where it loosens.
    pub loosening: Kleene,
    /// The variables behind those. For a path: the real one and the written one. For a tool: its own name and the
    /// client's. For a host: surely and possibly. For a command: the same, tightening and then loosening.
    pub layers: SmallVec<[Bit; 4]>,
    /// How many of the first atoms are known to cover it or not.
    known_covers: usize,
}

impl<'p> Shape<'p> {
    /// The shape of one of a policy's patterns.
    pub fn of(pattern: &'p Pattern, policy: &Policy) -> Self {
        let is_loaded = |path: &PathPattern| {
            let names = policy.files.iter().flat_map(|file| file.real_path.iter().chain([&file.source.name]));
            names.filter(|name| name.starts_with('/')).any(|name| PathPattern::literal(name) == *path)
        };
        match &pattern.kind {
            PatternKind::Path(path) if policy.is_built_in(pattern.at) && is_loaded(path) => Self::PolicyFile,
            PatternKind::Path(path) => Self::Path(path),
            PatternKind::Host(host) => Self::Host(host),
            PatternKind::Mcp(name) => Self::Mcp(name),
            PatternKind::Tool(name) => Self::Tool(name),
            PatternKind::Run(run) => Self::Run(run),
        }
    }

    /// Text that only equal shapes share.
    pub fn key(&self) -> String {
        if let Self::Run(run) = self { format!("run {}", run.text) } else { format!("{self:?}") }
    }

    /// How many of the first layers of `narrow` each imply the same one of this.
    pub fn covered_layers(&self, narrow: &Self, catalog: &Catalog) -> usize {
        let covers = match (self, narrow) {
            (Self::Path(wide), Self::Path(narrow)) | (Self::Block(wide), Self::Block(narrow)) => {
                paths::covers(wide, narrow)
            }
            (Self::Block(wide), Self::Folder(narrow)) => paths::covers(wide, narrow),
            (Self::Host(wide), Self::Host(narrow)) => {
                (wide.port.is_none() || wide.port == narrow.port) && wildcard::star(&wide.name, &narrow.name)
            }
            (Self::Mcp(wide), Self::Mcp(narrow)) | (Self::Tool(wide), Self::Tool(narrow)) => {
                wildcard::star(wide, narrow)
            }
            (Self::Run(wide), Self::Run(narrow)) if commands::catches(wide, narrow, catalog) => {
                return if commands::covers(wide, narrow, catalog) { 4 } else { 2 };
            }
            _ => false,
        };
        if covers { 2 } else { 0 }
    }

    /// Whether no layer can hold for both. Commands never exclude each other, since one may wrap the other.
    fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path(one), Self::Path(other)) => paths::are_apart(one, other),
            (Self::Host(one), Self::Host(other)) => paths::names_are_apart(&one.name, &other.name),
            (Self::Mcp(one), Self::Mcp(other)) | (Self::Tool(one), Self::Tool(other)) => {
                paths::names_are_apart(one, other)
            }
            _ => false,
        }
    }
}

impl<'p> World<'p> {
    /// The place of a pattern among the atoms.
    pub fn atom(&mut self, shape: Shape<'p>) -> usize {
        let id = *self.atom_ids.entry(shape.key()).or_insert(self.atoms.len());
        if id == self.atoms.len() {
            let (layers, tightening, loosening) = self.truths(&shape);
            self.atoms.push(Atom { shape, tightening, loosening, layers, known_covers: 0 });
        }
        id
    }

    fn truths(&mut self, shape: &Shape<'p>) -> (SmallVec<[Bit; 4]>, Kleene, Kleene) {
        let first = self.circuit.input();
        let mut aimed_at = |kind, bit: Bit| {
            let aimed = self.is_aimed_at(kind);
            self.circuit.require([!bit, aimed]);
        };
        match shape {
            Shape::Path(_) | Shape::PolicyFile => {
                let other = self.circuit.input();
                let written = self.circuit.choose(self.linked, other, first);
                let (either, aimed) =
                    (self.circuit.any([first, written]), self.is_aimed_at(TargetKind::Path));
                self.circuit.require([!either, aimed]);
                let is_projects = matches!(shape, Shape::Path(path) if path.anchor == Anchor::Project);
                let loosens = if is_projects { self.circuit.all([first, !self.untrusted]) } else { first };
                (smallvec![first, written], either.into(), loosens.into())
            }
            Shape::Host(host) => {
                aimed_at(TargetKind::Host, first);
                let sure = if host.port.is_some() { self.circuit.input() } else { first };
                self.circuit.require([!sure, first]);
                let truth = Kleene { sure, possible: first };
                (smallvec![sure, first], truth, truth)
            }
            Shape::Mcp(_) => {
                aimed_at(TargetKind::Mcp, first);
                (smallvec![first], first.into(), first.into())
            }
            Shape::Tool(name) => {
                // A client that uses one of apx's names for a tool means that tool.
                let theirs =
                    if self.catalog.tool(name).is_some() { !self.circuit.yes } else { self.circuit.input() };
                if let Some(reach) = self.catalog.tool_reach(name).filter(|_| !name.contains('*')) {
                    self.bound(first, &reach);
                    self.circuit.require([!first, !self.unparsed]);
                    self.circuit.require([!first, !self.unknown_program]);
                }
                let either = self.circuit.any([first, theirs]).into();
                (smallvec![first, theirs], either, either)
            }
            Shape::Run(run) => {
                let [sure, loosely_sure, loosely] = [(); 3].map(|()| self.circuit.input());
                let mut facts = vec![
                    [!sure, first],
                    [!loosely_sure, loosely],
                    [!loosely, first],
                    [!first, !self.unparsed],
                ];
                facts.extend(commands::is_regular(run, self.catalog).then_some([!loosely_sure, sure]));
                let bounds =
                    run.commands(self.catalog).iter().map(|command| self.catalog.covered_reach(command));
                if let Some(bounds) = bounds.collect::<Option<Vec<_>>>() {
                    self.bound(loosely_sure, &bounds.concat());
                }
                facts.into_iter().for_each(|fact| self.circuit.require(fact));
                let loosening = Kleene { sure: loosely_sure, possible: loosely };
                (smallvec![sure, first, loosely_sure, loosely], Kleene { sure, possible: first }, loosening)
            }
            Shape::Block(_) | Shape::Folder(_) => (smallvec![first], first.into(), first.into()),
        }
    }

    /// States that where `bit` holds, the action has one of some effects, and a target only if that one can.
    fn bound(&mut self, bit: Bit, reach: &[(Effect, bool)]) {
        let can = self.effect_is(|effect| reach.iter().any(|(other, _)| *other == effect));
        let can_aim = self.effect_is(|effect| reach.contains(&(effect, true)));
        self.circuit.require([!bit, can]);
        self.circuit.require([!bit, !self.named, can_aim]);
        self.circuit.require([!bit, !self.unknown_target, can_aim]);
    }

    /// That the call's tool has exactly this name.
    pub fn is_tool(&mut self, name: &'p Str) -> Kleene {
        let id = self.atom(Shape::Tool(name));
        self.atoms[id].tightening
    }

    /// States which patterns cover this one, and gives those facts.
    pub fn learn_covers(&mut self, id: usize) -> Vec<[Bit; 2]> {
        let count = self.atoms.len();
        let known = std::mem::replace(&mut self.atoms[id].known_covers, count);
        let narrow = &self.atoms[id];
        let facts = self.atoms.iter().enumerate().skip(known).filter(|(other, _)| *other != id).flat_map(
            |(_, wide)| {
                let layers = narrow.layers.iter().zip(&wide.layers);
                layers
                    .take(wide.shape.covered_layers(&narrow.shape, self.catalog))
                    .map(|(narrow, wide)| [!*narrow, *wide])
            },
        );
        let facts: Vec<[Bit; 2]> = facts.collect();
        self.other_work += (count - known) as u64 / 2;
        facts.iter().for_each(|fact| self.circuit.require(*fact));
        facts
    }

    /// States which patterns this one excludes.
    fn learn_rivals(&mut self, id: usize) {
        let own = &self.atoms[id];
        for rival in self.atoms.iter().filter(|other| own.shape.excludes(&other.shape)) {
            own.layers
                .iter()
                .zip(&rival.layers)
                .for_each(|(own, rival)| self.circuit.require([!*own, !*rival]));
        }
    }

    /// The patterns that may match in the last answer.
    pub fn matching(&self) -> Vec<usize> {
        (0..self.atoms.len()).filter(|id| self.circuit.holds(self.atoms[*id].tightening.possible)).collect()
    }

    /// Whether all of `bits` can hold together with all that is sure about patterns.
    pub fn solve(&mut self, bits: &[Bit]) -> Answer {
        loop {
            let answer = self.circuit.solve(bits, self.most_work.saturating_sub(self.other_work));
            if answer != Answer::Possible {
                return answer;
            }
            let (matching, mut stands) = (self.matching(), true);
            self.other_work += (self.atoms.len() + matching.len().pow(2)) as u64;
            for id in &matching {
                let facts = self.learn_covers(*id);
                stands &= facts.iter().all(|fact| fact.iter().any(|bit| self.circuit.holds(*bit)));
                let own = &self.atoms[*id];
                let clashes = |other: &Atom<'_>| {
                    let mut layers = own.layers.iter().zip(&other.layers);
                    layers.any(|(own, other)| self.circuit.holds(*own) && self.circuit.holds(*other))
                        && own.shape.excludes(&other.shape)
                };
                if stands && matching.iter().any(|other| clashes(&self.atoms[*other])) {
                    self.learn_rivals(*id);
                    stands = false;
                }
            }
            if stands {
                return answer;
            }
        }
    }

    /// Like [`Self::solve`], but keeps as many of `wishes` as it can, giving up the last ones first.
    pub fn solve_wishing(&mut self, bits: &[Bit], wishes: &[Bit]) -> Answer {
        let mut all = [bits, wishes].concat();
        loop {
            let answer = self.solve(&all);
            let blamed = || (bits.len()..all.len()).rfind(|at| self.circuit.is_to_blame(all[*at]));
            match (answer == Answer::Impossible).then(blamed).flatten() {
                Some(at) => drop(all.remove(at)),
                None => return answer,
            }
        }
    }

    /// Whether the work has passed its bound.
    pub fn is_spent(&self) -> bool {
        self.work() > self.most_work
    }
}
