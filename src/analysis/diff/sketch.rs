//! An answer of the solver, in the terms of a call.

use serde_json::Value as Json;

use super::atoms::Shape;
use super::model::Model;
use crate::action::{Effect, Grade, Str};
use crate::eval::Settings;
use crate::policy::DEFAULT_MODE;

/// An action and a machine on which two policies might differ. No call need be like it.
#[derive(Clone)]
pub struct Sketch<'p> {
    /// The patterns that match, the changed ones first.
    pub shapes: Vec<Shape<'p>>,
    /// The client's own name for the tool matches this.
    pub client_tool: Option<&'p str>,
    /// The action's effect.
    pub effect: Effect,
    /// Whether its target or an operand cannot be told.
    pub is_in_doubt: bool,
    /// Whether its program cannot be told, or its line cannot be read.
    pub is_unreadable: bool,
    /// Whether it is the source of a move.
    pub moved: bool,
    /// Whether the project is only the home folder.
    pub untrusted: bool,
    /// The agent, the client and the arguments, by their variables' names.
    pub values: Vec<(Vec<Str>, Json)>,
    /// The model's own grade.
    pub model_grade: Option<Grade>,
    /// Whether the call lacks a grade that was asked for.
    pub ungraded: bool,
    /// The baseline.
    pub mode: &'p str,
    /// Whether it is `--mode` that names it.
    pub by_flag: bool,
    /// The settings, but for `allowed_tools`.
    pub settings: Settings,
    /// Whether the tool is in `allowed_tools`.
    pub listed: bool,
}

impl<'p> Model<'p> {
    /// The last answer, with the atoms in `first` before the others.
    pub fn sketch(&self, first: &[usize]) -> Sketch<'p> {
        let (world, circuit) = (&self.world, &self.world.circuit);
        let holds = |bit| circuit.holds(bit);
        let mut matching = world.matching();
        matching.sort_by_key(|id| !first.contains(id));
        let atoms = || matching.iter().map(|id| &world.atoms[*id]);
        let client_tool = atoms().find_map(|atom| match atom.shape {
            Shape::Tool(name) if !holds(atom.layers[0]) => Some(name),
            _ => None,
        });
        let shapes = atoms().filter(|atom| !matches!(atom.shape, Shape::Tool(_)) || holds(atom.layers[0]));
        Sketch {
            shapes: shapes.map(|atom| atom.shape.clone()).collect(),
            client_tool,
            effect: Effect::ALL
                .into_iter()
                .find(|effect| holds(world.effects[*effect as usize]))
                .unwrap_or(Effect::None),
            is_in_doubt: holds(world.unknown_target) || atoms().any(|atom| !holds(atom.tightening.sure)),
            is_unreadable: holds(world.unknown_program) || holds(world.unparsed),
            moved: holds(world.moved),
            untrusted: holds(world.untrusted),
            values: world
                .variables
                .iter()
                .filter_map(|it| Some((it.name.clone(), it.value(circuit)?)))
                .collect(),
            model_grade: Some(Grade::ALL[world.model_grade.place(circuit)])
                .filter(|grade| *grade > Grade::Low),
            ungraded: holds(world.ungraded),
            mode: self
                .choice
                .modes
                .iter()
                .find(|(_, bit)| holds(*bit))
                .map_or(DEFAULT_MODE, |(name, _)| name),
            by_flag: holds(self.choice.by_flag),
            settings: Settings {
                allowed_tools: Vec::new(),
                risk_gate: holds(world.risk_gate),
                confirm_at: Grade::ALL[world.confirm_at.place(circuit)],
                confirm_unknown: holds(world.confirm_unknown),
            },
            listed: holds(world.listed),
        }
    }
}
