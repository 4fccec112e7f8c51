//! One action of any call, on any machine, as free variables.

use rustc_hash::FxHashMap;

use super::atoms::{Atom, Shape};
use super::circuit::{Bit, Circuit, Kleene, Level};
use super::values::Variable;
use crate::action::{Catalog, Effect, Grade, Str, TargetKind};
use crate::limits::PROOF_STEPS;
use crate::policy::pattern::RunPattern;

/// All that a rule can ask about. The same world stands under both policies.
pub struct World<'p> {
    /// The formulas.
    pub circuit: Circuit,
    /// What programs and tools do.
    pub catalog: &'p Catalog,
    /// The action's effect, in the order of [`Effect::ALL`].
    pub effects: [Bit; Effect::ALL.len()],
    /// The catalog's grade of it.
    pub grade: Level,
    /// It has a known target.
    pub named: Bit,
    /// It has a target that cannot be told.
    pub unknown_target: Bit,
    /// Its program cannot be told.
    pub unknown_program: Bit,
    /// It stands for a line that could not be read.
    pub unparsed: Bit,
    /// It takes the source of a move away.
    pub moved: Bit,
    /// Its path is one that a recursive read passes over.
    pub in_passing: Bit,
    /// Its path as written is not its real one.
    pub linked: Bit,
    /// The project is only the home folder or `/`.
    pub untrusted: Bit,
    /// The model's own grade. `LOW` changes as little as none.
    pub model_grade: Level,
    /// The call lacks a grade that was asked for.
    pub ungraded: Bit,
    /// The setting `confirm_at`.
    pub confirm_at: Level,
    /// The setting `enabled` of the risk gate.
    pub risk_gate: Bit,
    /// The setting `confirm_unknown`.
    pub confirm_unknown: Bit,
    /// The tool is in `allowed_tools`.
    pub listed: Bit,
    /// Each distinct pattern.
    pub atoms: Vec<Atom<'p>>,
    /// Their places, by [`Shape::key`].
    pub atom_ids: FxHashMap<String, usize>,
    /// The `run` patterns of either policy that tighten and name a wrapper with its command.
    pub wrapping: Vec<&'p RunPattern>,
    /// The agent, the client and each argument that is compared.
    pub variables: Vec<Variable>,
    /// Their places, by name.
    pub variable_ids: FxHashMap<Vec<Str>, usize>,
    /// Comparisons about which nothing is known but that they come out the same under both policies.
    pub opaque: FxHashMap<String, Kleene>,
    /// Work done outside the solver, in the units of [`Circuit::work`].
    pub other_work: u64,
    /// The work after which every question is too hard.
    pub most_work: u64,
}

impl<'p> World<'p> {
    /// A world in which no pattern is known yet.
    pub fn new(catalog: &'p Catalog) -> Self {
        let mut circuit = Circuit::new();
        let (mut any_effect, mut any_target) = (!circuit.yes, !circuit.yes);
        let effects = Effect::ALL.map(|_| circuit.alternative(&mut any_effect));
        circuit.require([any_effect]);
        let [named, unknown_target, unknown_program, unparsed] =
            [(); 4].map(|()| circuit.alternative(&mut any_target));
        let [moved, in_passing, linked, untrusted, ungraded, listed] = [(); 6].map(|()| circuit.input());
        let [grade, model_grade, lowered] = [(); 3].map(|()| Level::input(&mut circuit));
        let mut world = Self {
            risk_gate: !circuit.input(),
            confirm_unknown: !circuit.input(),
            confirm_at: Level([!lowered.0[1], !lowered.0[0]]),
            circuit,
            catalog,
            effects,
            grade,
            named,
            unknown_target,
            unknown_program,
            unparsed,
            moved,
            in_passing,
            linked,
            untrusted,
            model_grade,
            ungraded,
            listed,
            atoms: Vec::new(),
            atom_ids: FxHashMap::default(),
            wrapping: Vec::new(),
            variables: Vec::new(),
            variable_ids: FxHashMap::default(),
            opaque: FxHashMap::default(),
            other_work: 0,
            most_work: PROOF_STEPS,
        };
        let is_low = world.effect_is(|effect| effect.usual_grade() == Grade::Low || catalog.grades_low());
        let (exec, write) = (effects[Effect::Exec as usize], effects[Effect::Write as usize]);
        let facts = [
            [!unparsed, exec],
            [!unparsed, grade.0[1]],
            [!unknown_program, exec],
            [!moved, write],
            [!in_passing, world.effect_is(|effect| matches!(effect, Effect::List | Effect::Read))],
            [!ungraded, !model_grade.0[0]],
            [is_low, grade.0[0]],
        ];
        facts.into_iter().for_each(|fact| world.circuit.require(fact));
        world
    }

    /// That the action's effect is one of those that `picks`.
    pub fn effect_is(&mut self, picks: impl Fn(Effect) -> bool) -> Bit {
        let picked = Effect::ALL.into_iter().filter(|effect| picks(*effect));
        let bits: Vec<Bit> = picked.map(|effect| self.effects[effect as usize]).collect();
        if bits.len() == Effect::ALL.len() { self.circuit.yes } else { self.circuit.any(bits) }
    }

    /// That the action has a known target of this kind.
    pub fn is_aimed_at(&mut self, kind: TargetKind) -> Bit {
        let effect = self.effect_is(|effect| effect.target_kind() == Some(kind));
        self.circuit.all([effect, self.named])
    }

    /// That nothing about the action is in doubt, and that no link or odd project bends its path.
    pub fn is_plain(&mut self) -> Bit {
        let mut odd = vec![self.unknown_target, self.unknown_program, self.unparsed];
        odd.extend([self.in_passing, self.linked, self.untrusted]);
        for atom in self.atoms.iter().filter(|atom| matches!(atom.shape, Shape::Run(_) | Shape::Host(_))) {
            odd.push(self.circuit.all([atom.tightening.possible, !atom.tightening.sure]));
        }
        !self.circuit.any(odd)
    }

    /// The time and memory spent so far.
    pub fn work(&self) -> u64 {
        self.circuit.work() + self.other_work
    }
}
