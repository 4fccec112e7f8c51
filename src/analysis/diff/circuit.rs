//! Boolean formulas over a SAT solver. Equal formulas are one bit, so what two policies share is built once.

use std::ops::Not;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Clauses that the solver learns before it tries probes, and those that it learns between looks at the work done.
const PATIENCE: [usize; 2] = [100, 1000];

/// Bits under one gate. The solver scans a clause each time one of its bits is set, so a long one costs its square.
const WIDEST_GATE: usize = 16;

/// A formula.
pub type Bit = Lit;

/// A [`Truth`](crate::action::Truth) as two formulas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kleene {
    /// It is `Yes`.
    pub sure: Bit,
    /// It is not `No`.
    pub possible: Bit,
}

impl From<Bit> for Kleene {
    fn from(bit: Bit) -> Self {
        Self { sure: bit, possible: bit }
    }
}

impl Not for Kleene {
    type Output = Self;

    fn not(self) -> Self {
        Self { sure: !self.possible, possible: !self.sure }
    }
}

/// Whether some bits can all hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// They can, and [`Circuit::holds`] says how.
    Possible,
    /// They cannot.
    Impossible,
    /// The solver gave up.
    TooHard,
}

#[derive(Default)]
struct Learnt {
    count: usize,
    most: usize,
    /// In all the clauses ever learnt. Long ones slow every step after them.
    bits: u64,
}

impl Callbacks for Learnt {
    fn on_start(&mut self) {
        self.count = 0;
    }

    fn on_new_clause(&mut self, clause: &[Lit], _: ClauseKind) {
        self.count += 1;
        self.bits += clause.len() as u64;
    }

    fn stop(&self) -> bool {
        self.count > self.most
    }
}

/// Formulas, and facts about them.
pub struct Circuit {
    solver: Solver<Learnt>,
    gates: FxHashMap<SmallVec<[Bit; 4]>, Bit>,
    clause: Vec<Bit>,
    probed: FxHashSet<Bit>,
    probing: Bit,
    /// The formula that always holds.
    pub yes: Bit,
}

impl Circuit {
    /// One with no formula yet.
    pub fn new() -> Self {
        let mut solver = Solver::new(SolverOpts::default(), Learnt::default());
        let yes = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![yes]);
        let probing = Lit::new(solver.new_var(lbool::FALSE, true), true);
        Self {
            solver,
            gates: FxHashMap::default(),
            clause: Vec::new(),
            probed: FxHashSet::default(),
            probing,
            yes,
        }
    }

    /// A free variable. The solver chooses only these, and tries `false` first, so few hold in an answer.
    pub fn input(&mut self) -> Bit {
        Lit::new(self.solver.new_var(lbool::FALSE, true), true)
    }

    /// A free variable that excludes those made before it. `any` is that one of them holds.
    pub fn alternative(&mut self, any: &mut Bit) -> Bit {
        let bit = self.input();
        self.require([!bit, !*any]);
        *any = self.any([bit, *any]);
        bit
    }

    /// The same formula, which the solver may choose as it does a free variable. Splitting on one that many others
    /// share settles them all at once.
    pub fn pivot(&mut self, bit: Bit) -> Bit {
        if let Some(known) = self.gates.get([bit].as_slice()) {
            return *known;
        }
        let pivot = self.input();
        [[pivot, !bit], [!pivot, bit]].into_iter().for_each(|fact| self.require(fact));
        self.gates.insert(SmallVec::from_slice(&[bit]), pivot);
        pivot
    }

    /// Has the solver try, in a hard question, what follows if this formula holds. To rule out one of many alternatives
    /// it would else set all the others to `false` first, each time anew.
    fn probe(&mut self, bit: Bit) {
        if bit.var() != self.yes.var() && self.probed.insert(bit) {
            let probe = Lit::new(self.solver.new_var(lbool::TRUE, true), true);
            [bit, self.probing].into_iter().for_each(|needed| self.require([!probe, needed]));
        }
    }

    /// A constant.
    pub fn constant(&self, holds: bool) -> Bit {
        if holds { self.yes } else { !self.yes }
    }

    /// States that at least one of `bits` holds.
    pub fn require(&mut self, bits: impl IntoIterator<Item = Bit>) {
        self.clause.clear();
        self.clause.extend(bits);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    /// That all hold.
    pub fn all(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        let mut bits: SmallVec<[Bit; 4]> = bits.into_iter().filter(|bit| *bit != self.yes).collect();
        bits.sort_unstable();
        bits.dedup();
        if bits.contains(&!self.yes) || bits.windows(2).any(|pair| pair[0] == !pair[1]) {
            return !self.yes;
        } else if bits.len() < 2 {
            return bits.first().copied().unwrap_or(self.yes);
        } else if bits.len() > WIDEST_GATE {
            let parts: Vec<Bit> = bits.chunks(WIDEST_GATE).map(|part| self.all(part.to_vec())).collect();
            return self.all(parts);
        } else if let Some(known) = self.gates.get(&bits) {
            return *known;
        }
        let gate = Lit::new(self.solver.new_var(lbool::UNDEF, false), true);
        bits.iter().for_each(|bit| self.require([!gate, *bit]));
        self.require(bits.iter().map(|bit| !*bit).chain([gate]));
        self.gates.insert(bits, gate);
        gate
    }

    /// That any holds.
    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        !self.all(bits.into_iter().map(Not::not))
    }

    /// That all the bits of any pair hold.
    pub fn any_pair(&mut self, pairs: impl IntoIterator<Item = [Bit; 2]>) -> Bit {
        let pairs: Vec<Bit> = pairs.into_iter().map(|pair| self.all(pair)).collect();
        self.any(pairs)
    }

    /// `then` where `condition` holds, else `otherwise`.
    pub fn choose(&mut self, condition: Bit, then: Bit, otherwise: Bit) -> Bit {
        if then == otherwise { then } else { self.any_pair([[condition, then], [!condition, otherwise]]) }
    }

    /// The least of some truths.
    pub fn least(&mut self, truths: &[Kleene]) -> Kleene {
        Kleene {
            sure: self.all(truths.iter().map(|truth| truth.sure)),
            possible: self.all(truths.iter().map(|truth| truth.possible)),
        }
    }

    /// The greatest of some truths.
    pub fn greatest(&mut self, truths: &[Kleene]) -> Kleene {
        Kleene {
            sure: self.any(truths.iter().map(|truth| truth.sure)),
            possible: self.any(truths.iter().map(|truth| truth.possible)),
        }
    }

    /// Like [`Self::greatest`], with help for the solver if they are many.
    pub fn one_of_many(&mut self, truths: &[Kleene]) -> Kleene {
        let any = self.greatest(truths);
        if truths.len() <= 4 * WIDEST_GATE {
            return any;
        }
        truths.iter().flat_map(|truth| [truth.sure, truth.possible]).for_each(|bit| self.probe(bit));
        Kleene { sure: self.pivot(any.sure), possible: self.pivot(any.possible) }
    }

    /// `truth`, but at least maybe where `doubt` holds.
    pub fn or_maybe(&mut self, truth: Kleene, doubt: Bit) -> Kleene {
        Kleene { possible: self.any([truth.possible, doubt]), ..truth }
    }

    /// Whether all of `bits` can hold together, unless the work passes `most_work` first.
    pub fn solve(&mut self, bits: &[Bit], most_work: u64) -> Answer {
        let (mut probes, mut patience) = (false, PATIENCE[0]);
        while self.work() <= most_work {
            match self.solve_within(bits, probes, if probes { PATIENCE[1] } else { patience }) {
                Answer::TooHard => probes = true,
                // Probes crowd an answer, but what they ruled out is kept.
                Answer::Possible if probes => (probes, patience) = (false, PATIENCE[1].min(2 * patience)),
                answer => return answer,
            }
        }
        Answer::TooHard
    }

    fn solve_within(&mut self, bits: &[Bit], probes: bool, most_learnt: usize) -> Answer {
        self.solver.cb_mut().most = most_learnt;
        let probing = if probes { self.probing } else { !self.probing };
        match self.solver.solve_limited(&[&[probing], bits].concat()) {
            answer if answer == lbool::TRUE => Answer::Possible,
            answer if answer == lbool::FALSE => Answer::Impossible,
            _ => Answer::TooHard,
        }
    }

    /// Whether a bit holds in the last answer.
    pub fn holds(&self, bit: Bit) -> bool {
        self.solver.value_lit(bit) == lbool::TRUE
    }

    /// Whether a bit had a part in making the last question impossible.
    pub fn is_to_blame(&self, bit: Bit) -> bool {
        self.solver.unsat_core_contains_lit(!bit)
    }

    /// A measure of the time and memory spent, which is the same on every machine.
    pub fn work(&self) -> u64 {
        self.solver.num_propagations() + 40 * self.solver.num_clauses() + 16 * self.solver.cb().bits
    }
}

/// A verdict or a grade: whether it is at least the second of the three, and whether it is the third.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(pub [Bit; 2]);

impl Level {
    /// The level at this place among the three.
    pub fn constant(place: usize, circuit: &Circuit) -> Self {
        Self([circuit.constant(place >= 1), circuit.constant(place >= 2)])
    }

    /// Any of the three.
    pub fn input(circuit: &mut Circuit) -> Self {
        let bits = [circuit.input(), circuit.input()];
        circuit.require([bits[0], !bits[1]]);
        Self(bits)
    }

    /// The higher of two.
    pub fn max(self, other: Self, circuit: &mut Circuit) -> Self {
        Self([0, 1].map(|at| circuit.any([self.0[at], other.0[at]])))
    }

    /// That it is higher than `other`.
    pub fn exceeds(self, other: Self, circuit: &mut Circuit) -> Bit {
        circuit.any_pair([0, 1].map(|at| [self.0[at], !other.0[at]]))
    }

    /// That it is the level at this place.
    pub fn is(self, place: usize, circuit: &mut Circuit) -> Bit {
        circuit.all([0, 1].map(|at| if place > at { self.0[at] } else { !self.0[at] }))
    }

    /// Its place in the last answer.
    pub fn place(self, circuit: &Circuit) -> usize {
        self.0.iter().filter(|bit| circuit.holds(**bit)).count()
    }
}
