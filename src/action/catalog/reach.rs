//! Bounds on what the catalog can make of any call, for proofs about all calls at once.

use super::built_in::CLIENT_TOOLS;
use super::{Act, Behaviour, Catalog, Entry, EntryOption, Phrase, Role, Step, Tool};
use crate::action::{Command, CommandOption, Effect, Grade};

impl Catalog {
    /// Whether it is sure that an option of `command` never adds an action.
    pub fn adds_nothing(&self, command: &Command, option: &CommandOption) -> bool {
        let Some(entry) = command.entry.as_deref().and_then(|name| self.entry(name)) else { return false };
        let owner = self.above(command).chain([entry]).find(|owner| Some(owner.depth()) == option.name.depth);
        let Some((owner, known)) = owner.and_then(|owner| Some((owner, owner.option(&option.name.name)?)))
        else {
            return false;
        };
        let is_it = |spelling: &str| owner.option(spelling).is_some_and(|other| other.name == known.name);
        let is_idle = |phrase: &Phrase| phrase.steps().all(Step::is_idle);
        let adds_by_form = entry.forms.iter().any(|(when, form)| {
            when.options().any(is_it) && form.steps().any(|step| step.acting_effect().is_some())
                || form.options.iter().any(|(spelling, phrase)| is_it(spelling) && !is_idle(phrase))
        });
        is_idle(&known.phrase)
            && !adds_by_form
            && self.subcommands(Some(entry)).is_empty()
            && !entry.plain.steps().any(|step| *step == Step::Role(Role::Find))
    }

    /// Whether `command`, or a subcommand of it, may have a script that adds actions.
    pub fn reads_a_script(&self, command: &Command) -> bool {
        let is_script = |step: &Step| matches!(step, Step::Role(Role::Sed | Role::Awk));
        self.family(command).into_iter().flat_map(Entry::steps).any(is_script)
    }

    /// Every effect of an action that a pattern with this command covers, loosening. `None` if there is no telling.
    pub fn covered_effects(&self, pattern: &Command) -> Option<Vec<Effect>> {
        let mut effects = vec![Effect::None, Effect::Exec];
        let is_named = |option: &&EntryOption| {
            pattern.options.iter().any(|named| named.name.depth.is_none() || named.name.name == option.name)
        };
        let family = self.family(pattern);
        for entry in family.iter().copied().chain(self.above(pattern)) {
            let named = entry.options.iter().filter(is_named).flat_map(|option| option.phrase.steps());
            for step in entry.behaviours().flat_map(Behaviour::steps).chain(named) {
                match step {
                    Step::Act(act) => effects.extend(act.effects()),
                    // Of a wrapped command only the `exec` is covered. With none, the environment is shown.
                    Step::Role(Role::Command | Role::Shell | Role::ShellInput) => effects.push(Effect::Read),
                    _ if step.is_idle() => {}
                    _ => return None,
                }
            }
        }
        // A command that only looks shows a secret variable that it is given.
        let acts = |does: &Phrase| {
            let is_sure = |step: &Step| matches!(step, Step::Act(act) if act.effect == Effect::Exec);
            does.0.first().is_some_and(|first| first.guard.is_none() && first.steps.iter().any(is_sure))
        };
        let always_acts = |entry: &&Entry| {
            entry.behaviours().all(|it| it.does.as_ref().or(entry.plain.does.as_ref()).is_some_and(acts))
        };
        effects.extend((!family.iter().all(always_acts)).then_some(Effect::Read));
        pattern.program.as_ref().is_some_and(|program| !program.contains('*')).then_some(effects)
    }

    /// Every effect that a call of this tool can have, from any client, each with whether it can have a target.
    /// `None` if it runs a command.
    pub fn tool_reach(&self, name: &str) -> Option<Vec<(Effect, bool)>> {
        let mut reach = self.tool(name).map_or(Some(vec![(Effect::Exec, false)]), Tool::reach)?;
        let readings = CLIENT_TOOLS.names_from("").filter_map(|key| CLIENT_TOOLS.get(key)?.reading.as_ref());
        for reading in readings.filter(|reading| reading.name == name) {
            reach.extend(reading.reach()?);
        }
        Some(reach)
    }

    /// The entry of a command, and those of all its subcommands.
    fn family(&self, command: &Command) -> Vec<&Entry> {
        let mut family: Vec<&Entry> = command.entry.iter().filter_map(|name| self.entry(name)).collect();
        for at in 0.. {
            let Some(entry) = family.get(at).copied() else { break };
            let below =
                self.subcommands(Some(entry)).into_iter().filter_map(|word| self.subcommand(entry, word));
            family.extend(below.filter(|below| below.depth() > entry.depth()));
        }
        family
    }

    /// The entries on the way to that of a command.
    fn above<'c>(&'c self, command: &'c Command) -> impl Iterator<Item = &'c Entry> {
        let name = command.entry.as_deref().unwrap_or_default();
        name.match_indices(' ').filter_map(move |(space, _)| self.entry(&name[..space]))
    }

    /// Whether an entry of the user's says `LOW`. No built-in one does, so that only looking and notes have that grade.
    pub fn grades_low(&self) -> bool {
        self.entries.values().any(Entry::grades_low)
    }
}

impl Entry {
    fn behaviours(&self) -> impl Iterator<Item = &Behaviour> {
        self.forms.iter().map(|(_, form)| form).chain([&self.plain])
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.behaviours()
            .flat_map(Behaviour::steps)
            .chain(self.options.iter().flat_map(|option| option.phrase.steps()))
    }

    fn grades_low(&self) -> bool {
        self.steps().any(|step| matches!(step, Step::Act(act) if act.grade == Some(Grade::Low)))
    }
}

impl Step {
    /// Whether it only says how other steps are read.
    fn is_idle(&self) -> bool {
        match self {
            Self::Act(_) | Self::Role(Role::Env | Role::Jq | Role::Find | Role::Xargs) => false,
            _ => self.acting_effect().is_none(),
        }
    }
}

impl Act {
    /// Its effect, and the one that it has instead on a `file:` URL.
    fn effects(&self) -> impl Iterator<Item = Effect> {
        let on_a_file = match self.effect {
            Effect::Fetch => Some(Effect::Read),
            Effect::Send | Effect::Mcp => Some(Effect::Write),
            _ => None,
        };
        on_a_file.filter(|_| self.target.is_some()).into_iter().chain([self.effect])
    }
}

impl Tool {
    fn reach(&self) -> Option<Vec<(Effect, bool)>> {
        let mut reach = self.unless.as_ref().map_or(Some(Vec::new()), |(_, _, other)| other.reach())?;
        for step in self.does.steps().chain(self.args.iter().flat_map(|(_, phrase, _)| phrase.steps())) {
            match step {
                Step::Act(act) => reach.extend(act.effects().map(|effect| (effect, act.target.is_some()))),
                _ if step.is_idle() => {}
                _ => return None,
            }
        }
        reach.push((if self.mcp.is_some() { Effect::Mcp } else { Effect::None }, self.mcp.is_some()));
        self.command.is_empty().then_some(reach)
    }
}

#[cfg(test)]
mod tests {
    use super::super::PROGRAMS;
    use crate::action::{Added, Call, Catalog, EmptyDisk, Place, Surroundings, read_call, read_pattern};

    #[test]
    fn no_plain_action_is_out_of_reach() {
        let (catalog, place) = (Catalog::default(), Place::imaginary());
        for name in PROGRAMS.names_from("") {
            let Some(effects) =
                read_pattern(name, &catalog).first().and_then(|it| catalog.covered_effects(it))
            else {
                continue;
            };
            for ending in ["", "a b", "\"$API_TOKEN\"", "file:///a", "-- a"] {
                let call = Call::shell(format!("{name} {ending}"));
                let reading =
                    read_call(&call, Surroundings { catalog: &catalog, place: &place, disk: &EmptyDisk });
                let mut plain =
                    reading.actions.iter().filter(|it| it.command == Some(0) && it.added == Added::No);
                assert!(plain.all(|action| effects.contains(&action.effect)), "{name} {ending}");
            }
        }
    }

    #[test]
    fn no_built_in_entry_grades_low() {
        for name in PROGRAMS.names_from("") {
            assert!(PROGRAMS.get(name).is_some_and(|entry| !entry.grades_low()), "{name}");
        }
    }
}
