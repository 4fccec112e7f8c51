//! What makes an example easy to find and to read. The solver keeps as many of these as it can.

use super::atoms::Shape;
use super::circuit::Bit;
use super::model::{Model, NEW};
use super::targets;
use super::world::World;
use crate::action::{Call, Effect, EmptyDisk, Surroundings, read_call};
use crate::policy::DEFAULT_MODE;

/// The effects that make a less telling example than a write, the least telling first.
const LESS_TELLING: [Effect; 10] = {
    use Effect::{Delete, Exec, Fetch, List, Mcp, None, Note, Read, Send, System};
    [None, Note, List, Mcp, System, Send, Delete, Exec, Fetch, Read]
};

/// In each list, the most important wish is the first.
pub struct Wishes {
    /// That it needs nothing on the disk, without which there is no example.
    pub needed: Vec<Bit>,
    /// That the call and the settings are the usual ones.
    pub usual: Vec<Bit>,
    /// That it reads well.
    nice: Vec<Bit>,
}

impl Wishes {
    /// For a model whose formulas are all built.
    pub fn new(model: &mut Model<'_>, is_plain: Bit) -> Self {
        // Of the built-in lists, the first patterns are the ones that everybody knows.
        let (world, side) = (&mut model.world, &mut model.sides[NEW]);
        let policy = side.rules.policy;
        let [rare, built_in] = [2, 0].map(|known| {
            let patterns = policy.lists.iter().flat_map(|list| list.patterns.clone().skip(known));
            let built_in = patterns.filter(|id| policy.is_built_in(policy.patterns[*id].at));
            let atoms: Vec<usize> = built_in.map(|pattern| side.rules.atom(world, pattern)).collect();
            world.circuit.any(atoms.into_iter().map(|id| world.atoms[id].tightening.sure))
        });
        let clients =
            world.atoms.iter().filter(|atom| matches!(atom.shape, Shape::Tool(_))).map(|atom| atom.layers[1]);
        let circuit = &mut world.circuit;
        let by_client = circuit.any(clients);
        let odd_types: Vec<Bit> = world.variables.iter().map(|variable| variable.is_odd(circuit)).collect();
        let usual_grades = Effect::ALL.map(|effect| {
            [world.effects[effect as usize], world.grade.is(effect.usual_grade() as usize, circuit)]
        });
        let is_usual = circuit.any_pair(usual_grades);
        let has_usual_gate = circuit.all([world.risk_gate, world.confirm_at.0[1]]);
        let choice = &model.choice;
        let mut nice =
            vec![is_usual, !circuit.any(odd_types), !by_client, !world.moved, world.confirm_unknown];
        nice.extend(choice.modes.iter().filter(|(name, _)| *name == DEFAULT_MODE).map(|(_, bit)| *bit));
        nice.extend([!rare, !built_in]);
        nice.extend(LESS_TELLING.map(|effect| !world.effects[effect as usize]));
        Self {
            needed: vec![!choice.has_card, !world.linked, !world.in_passing],
            usual: vec![
                choice.by_flag,
                !world.untrusted,
                is_plain,
                !world.listed,
                !world.ungraded,
                !world.model_grade.0[0],
                has_usual_gate,
            ],
            nice,
        }
    }

    /// All of them, with a guess at the effect.
    pub fn in_order(&self, effect: Option<Bit>) -> Vec<Bit> {
        [&self.needed, effect.as_slice(), &self.usual, &self.nice].concat()
    }
}

/// That the effect is one which the plainest commands of the first of `atoms` have.
pub fn likely_effect(world: &mut World<'_>, atoms: &[usize]) -> Option<Bit> {
    let Shape::Run(run) = world.atoms[*atoms.first()?].shape else { return None };
    let around = Surroundings { catalog: world.catalog, place: &targets::place(None), disk: &EmptyDisk };
    let lines = [run.example(), format!("{} x", run.example())];
    let actions = lines.iter().flat_map(|line| read_call(&Call::shell(line), around).actions);
    let effects: Vec<Effect> = actions.map(|action| action.effect).collect();
    Some(world.effect_is(|effect| effects.contains(&effect)))
}
