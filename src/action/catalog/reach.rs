//! Bounds on what the catalog can make of any call, for proofs about all calls at once.

use super::built_in::CLIENT_TOOLS;
use super::{Act, Behaviour, Catalog, Choice, Condition, Entry, EntryOption, Phrase, Role, Step, Tool};
use crate::action::{Command, CommandOption, Effect, Grade};

/// Effects, each with whether it can have a target.
type Reach = Vec<(Effect, bool)>;

impl Catalog {
    /// Whether it is sure that an option of `command` never adds an action.
    pub fn adds_nothing(&self, command: &Command, option: &CommandOption) -> bool {
        let Some(entry) = command.entry.as_deref().and_then(|name| self.entry(name)) else { return false };
        let owner =
            self.above(&entry.name).chain([entry]).find(|owner| Some(owner.depth()) == option.name.depth);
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

    /// What the actions that a pattern with this command covers, loosening, can be. `None` if there is no telling.
    pub fn covered_reach(&self, pattern: &Command) -> Option<Reach> {
        let family = self.family(pattern);
        let is_unlisted = pattern.options.iter().any(|option| option.name.depth.is_none());
        let is_unknown = pattern.program_path.is_some()
            || family.first().is_none_or(|entry| entry.has_subcommands || !self.entries.is_empty());
        let mut reach = vec![(Effect::None, false)];
        reach.extend((is_unlisted || is_unknown).then_some((Effect::Exec, false)));
        let is_named = |option: &&EntryOption| {
            is_unlisted || pattern.options.iter().any(|named| named.name.name == option.name)
        };
        let entries =
            || family.iter().copied().chain(self.above(pattern.entry.as_deref().unwrap_or_default()));
        let options = entries()
            .flat_map(|entry| entry.options.iter().filter(is_named))
            .flat_map(|option| option.phrase.steps());
        // An entry further up reads the command only by taking a subcommand for an operand.
        let could_read = |entry: &&Entry| {
            usize::from(entry.depth()) >= pattern.depth()
                || entry.behaviours().any(|it| it.operands.is_some())
        };
        let forms: Vec<(&Entry, &Behaviour)> = entries()
            .filter(could_read)
            .flat_map(|entry| entry.behaviours_for(pattern).map(move |form| (entry, form)))
            .collect();
        for step in forms.iter().flat_map(|(_, form)| form.steps()).chain(options) {
            match step {
                Step::Act(act) => reach.extend(act.reach()),
                // Of a wrapped command only the `exec` is covered. With none, the environment is shown.
                Step::Role(Role::Command | Role::Shell | Role::ShellInput) => {
                    reach.extend([(Effect::Exec, false), (Effect::Read, true)])
                }
                _ if step.is_idle() => {}
                _ => return None,
            }
        }
        // A command that only looks shows a secret variable that it is given.
        let acts = |(entry, form): &(&Entry, &Behaviour)| {
            form.does.as_ref().or(entry.plain.does.as_ref()).is_some_and(Phrase::surely_acts)
        };
        reach.extend((!forms.iter().all(acts)).then_some((Effect::Read, true)));
        pattern.program.as_ref().is_some_and(|program| !program.contains('*')).then_some(reach)
    }

    /// What the actions of a call of this tool, from any client, can be. `None` if it runs a command.
    pub fn tool_reach(&self, name: &str) -> Option<Reach> {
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

    /// Whether an entry of the user's says `LOW`. No built-in one does, so that only looking and notes have that grade.
    pub fn grades_low(&self) -> bool {
        self.entries.values().any(Entry::grades_low)
    }
}

impl Entry {
    fn behaviours(&self) -> impl Iterator<Item = &Behaviour> {
        self.forms.iter().map(|(_, form)| form).chain([&self.plain])
    }

    /// Its behaviours, but for those that need fewer operands than `pattern` names.
    fn behaviours_for(&self, pattern: &Command) -> impl Iterator<Item = &Behaviour> {
        let named =
            pattern.words.iter().skip(self.depth().into()).filter(|word| word.text.as_deref() != Some("*"));
        let least = if self.behaviours().any(|it| it.defaults.is_some()) { 0 } else { named.count() };
        let is_too_few = move |choice: &Choice| matches!(choice, Choice::Count { count, or_more: false } if *count < least);
        let can_hold = move |when: &Condition| {
            when.0.iter().all(|term| term.negated || !term.choices.iter().all(is_too_few))
        };
        self.forms.iter().filter(move |(when, _)| can_hold(when)).map(|(_, form)| form).chain([&self.plain])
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

impl Phrase {
    /// Whether it always gives an action that does more than look.
    fn surely_acts(&self) -> bool {
        let is_sure =
            |act: &Act| !act.effect.only_looks() && (act.target.is_none() || act.effect == Effect::Exec);
        let acts = |step: &Step| matches!(step, Step::Act(act) if is_sure(act));
        self.0.first().is_some_and(|first| first.guard.is_none() && first.steps.iter().any(acts))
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
    fn reach(&self) -> impl Iterator<Item = (Effect, bool)> {
        let on_a_file = match self.effect {
            Effect::Fetch => Some(Effect::Read),
            Effect::Send | Effect::Mcp => Some(Effect::Write),
            _ => None,
        };
        let is_aimed = self.target.is_some();
        on_a_file.filter(|_| is_aimed).into_iter().chain([self.effect]).map(move |effect| (effect, is_aimed))
    }
}

impl Tool {
    fn reach(&self) -> Option<Reach> {
        let mut reach = self.unless.as_ref().map_or(Some(Vec::new()), |(_, _, other)| other.reach())?;
        for step in self.does.steps().chain(self.args.iter().flat_map(|(_, phrase, _)| phrase.steps())) {
            match step {
                Step::Act(act) => reach.extend(act.reach()),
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
    use crate::action::{
        Added, Call, Catalog, EmptyDisk, Place, Surroundings, Target, read_call, read_pattern,
    };

    #[test]
    fn no_plain_action_is_out_of_reach() {
        let (catalog, place) = (Catalog::default(), Place::imaginary());
        for name in PROGRAMS.names_from("") {
            let Some(reach) = read_pattern(name, &catalog).first().and_then(|it| catalog.covered_reach(it))
            else {
                continue;
            };
            for ending in ["", "a b", "\"$API_TOKEN\"", "file:///a", "-- a"] {
                let call = Call::shell(format!("{name} {ending}"));
                let reading =
                    read_call(&call, Surroundings { catalog: &catalog, place: &place, disk: &EmptyDisk });
                // `eval` leaves no command of its own, only the one that it is given.
                if reading.commands.first().is_some_and(|first| first.entry.is_none()) {
                    continue;
                }
                let mut plain =
                    reading.actions.iter().filter(|it| it.command == Some(0) && it.added == Added::No);
                assert!(
                    plain.all(|action| [true, action.target != Target::Absent]
                        .iter()
                        .any(|is_aimed| reach.contains(&(action.effect, *is_aimed)))),
                    "{name} {ending}"
                );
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
