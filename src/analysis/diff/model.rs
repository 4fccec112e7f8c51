//! Both policies' verdicts on one action, under whichever modes apply to its agent. It follows `eval::standing`.

use std::collections::BTreeMap;

use super::circuit::{Bit, Level};
use super::gates::{Judged, Say};
use super::rules::Rules;
use super::slice::Slice;
use super::world::World;
use crate::policy::{BUILT_IN_MODES, Block, ModeId, Policy};

/// The place of the old policy in a pair.
pub const OLD: usize = 0;
/// The place of the new one.
pub const NEW: usize = 1;

/// One policy's verdict.
pub struct Side<'p> {
    /// Its rules.
    pub rules: Rules<'p>,
    /// The action under the baseline and under the agent's own mode, each with whether that counts at all.
    pub held: [(Judged, Bit); 2],
    /// For each of its modes, that the action is judged under it.
    pub applies: Vec<Bit>,
    /// The strictest say of a mode.
    pub mode: Level,
    /// The strictest say of the floor.
    pub floor: Level,
    /// The verdict.
    pub verdict: Level,
}

/// What chooses a mode, outside the policies.
pub struct Choice<'p> {
    /// The baseline that the flag, the config, or a `project` block which both policies share, names.
    pub modes: Vec<(&'p str, Bit)>,
    /// It is `--mode` that names it.
    pub by_flag: Bit,
    /// The agent's card asks for a mode.
    pub has_card: Bit,
    /// For each project block whose `autonomy` differs, that none is nearer to the project.
    pub nearest: BTreeMap<&'p str, Bit>,
    card: [Bit; BUILT_IN_MODES.len()],
    is_granted: Bit,
}

/// Two policies over one world.
pub struct Model<'p> {
    /// The action and the machine.
    pub world: World<'p>,
    /// What chooses the mode.
    pub choice: Choice<'p>,
    /// The old policy and the new.
    pub sides: [Side<'p>; 2],
}

/// The mode of `policy` that stands for one of the new policy's: itself, or else the nearest one that it extends.
pub fn counterpart(name: &str, policy: &Policy, new: &Policy) -> Option<ModeId> {
    new.modes[new.mode(name)?].chain.iter().find_map(|above| policy.mode(&new.modes[*above].name))
}

/// Each block that sets a mode, by name, with its place and the mode's name.
pub fn autonomies<'p>(blocks: &'p [Block], policy: &'p Policy) -> BTreeMap<&'p str, (usize, &'p str)> {
    let named = |(id, block): (usize, &'p Block)| {
        Some((block.name.as_str(), (id, policy.modes[block.autonomy?.0].name.as_str())))
    };
    blocks.iter().enumerate().filter_map(named).collect()
}

impl<'p> Model<'p> {
    /// For an old policy and a new one, which were read with one catalog.
    pub fn new(policies: [&'p Policy; 2], [old, new]: [Slice; 2]) -> Self {
        let mut world = World::new(&policies[NEW].catalog);
        let rules = [Rules::new(policies[OLD], old), Rules::new(policies[NEW], new)];
        world.wrapping = rules.iter().flat_map(Rules::wrapping).collect();
        let circuit = &mut world.circuit;
        let (mut any_mode, mut has_card) = (!circuit.yes, !circuit.yes);
        let modes =
            policies[NEW].mode_names().map(|name| (name, circuit.alternative(&mut any_mode))).collect();
        circuit.require([any_mode]);
        let card = BUILT_IN_MODES.map(|_| circuit.alternative(&mut has_card));
        let mut choice = Choice {
            modes,
            by_flag: !circuit.input(),
            has_card,
            nearest: BTreeMap::new(),
            card,
            is_granted: circuit.input(),
        };
        let projects = policies.map(|policy| autonomies(&policy.projects, policy));
        let overrides = [OLD, NEW].map(|side| {
            let mut overrides = Vec::new();
            for (name, (block, mode)) in &projects[side] {
                let other = projects[1 - side].get(name).map(|(_, mode)| mode);
                if other != Some(mode) {
                    let nearest = *choice.nearest.entry(name).or_insert_with(|| world.circuit.input());
                    let applies = world.is_in_project(&policies[side].projects[*block]);
                    world.circuit.require([!nearest, applies]);
                    world.circuit.require([!nearest, !choice.by_flag]);
                    overrides.extend(policies[side].mode(mode).map(|mode| (other.is_none(), nearest, mode)));
                }
            }
            // A block that only this side has may be nearer than one that both have, so it has the later word.
            overrides.sort_by_key(|(is_its_own, ..)| *is_its_own);
            overrides.into_iter().map(|(_, nearest, mode)| (nearest, mode)).collect::<Vec<_>>()
        });
        let [old, new] = rules;
        let sides = [(OLD, old), (NEW, new)]
            .map(|(side, rules)| Side::new(&mut world, rules, policies[NEW], &choice, &overrides[side]));
        Self { world, choice, sides }
    }
}

/// Makes `mode` the selected one where `bit` holds.
fn select(world: &mut World<'_>, selected: &mut [Bit], bit: Bit, mode: ModeId) {
    for (id, known) in selected.iter_mut().enumerate() {
        *known =
            if id == mode { world.circuit.any([*known, bit]) } else { world.circuit.all([*known, !bit]) };
    }
}

impl<'p> Side<'p> {
    fn new(
        world: &mut World<'p>,
        mut rules: Rules<'p>,
        new: &Policy,
        choice: &Choice<'p>,
        overrides: &[(Bit, ModeId)],
    ) -> Self {
        let policy = rules.policy;
        let mut baseline = vec![!world.circuit.yes; policy.modes.len()];
        let mut own = baseline.clone();
        for (name, bit) in &choice.modes {
            if let Some(mode) = counterpart(name, policy, new) {
                baseline[mode] = world.circuit.any([baseline[mode], *bit]);
            }
        }
        overrides.iter().for_each(|(bit, mode)| select(world, &mut baseline, *bit, *mode));

        let mut by_block = Vec::new();
        for block in &policy.agents {
            by_block.extend(block.autonomy.map(|(mode, _)| (mode, world.is_agent(&block.name))));
        }
        let circuit = &mut world.circuit;
        let has_block = circuit.any(by_block.iter().map(|(_, bit)| *bit));
        let cards =
            BUILT_IN_MODES.iter().zip(choice.card).filter_map(|(name, bit)| Some((policy.mode(name)?, bit)));
        by_block.extend(cards.map(|(mode, bit)| (mode, circuit.all([bit, !has_block]))));
        by_block.into_iter().for_each(|(mode, bit)| own[mode] = circuit.any([own[mode], bit]));
        let has_own = circuit.any([has_block, choice.has_card]);
        let is_replaced = circuit.any_pair([[has_block, has_own], [choice.is_granted, choice.has_card]]);
        let is_replaced = circuit.all([is_replaced, !choice.by_flag]);
        let applies =
            baseline.iter().zip(&own).map(|(baseline, own)| circuit.any([*baseline, *own])).collect();

        let (under_baseline, under_own) = (rules.judge(world, &baseline), rules.judge(world, &own));
        let circuit = &mut world.circuit;
        let mut strictest = |baseline: Say, own: Say| {
            let [asks, denies] = baseline.verdict.0;
            let denials = circuit.any([denies, baseline.doubts_a_denial]);
            let baseline = Level([circuit.choose(is_replaced, denials, asks), denies]);
            Level(own.verdict.0.map(|bit| circuit.all([bit, has_own]))).max(baseline, circuit)
        };
        let (mode, floor) = (
            strictest(under_baseline.mode, under_own.mode),
            strictest(under_baseline.floor, under_own.floor),
        );
        let held = [(under_baseline, circuit.yes), (under_own, has_own)];
        Self { rules, held, applies, mode, floor, verdict: mode.max(floor, circuit) }
    }
}
