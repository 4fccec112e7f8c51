//! Bounds on what the catalog can make of any call, for proofs about all calls at once.

use super::{Catalog, Entry, Phrase, Role, Step, Tool};
use crate::action::{Command, CommandOption, Effect, Grade};

impl Catalog {
    /// Whether it is sure that an option of `command` never adds an action.
    pub fn adds_nothing(&self, command: &Command, option: &CommandOption) -> bool {
        let Some(entry) = command.entry.as_deref().and_then(|name| self.entry(name)) else { return false };
        let above = entry.name.match_indices(' ').filter_map(|(space, _)| self.entry(&entry.name[..space]));
        let owner = above.chain([entry]).find(|owner| Some(owner.depth()) == option.name.depth);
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
        let mut entries: Vec<&Entry> = command.entry.iter().filter_map(|name| self.entry(name)).collect();
        while let Some(entry) = entries.pop() {
            if entry.steps().any(|step| matches!(step, Step::Role(Role::Sed | Role::Awk))) {
                return true;
            }
            let below =
                self.subcommands(Some(entry)).into_iter().filter_map(|word| self.subcommand(entry, word));
            entries.extend(below.filter(|below| below.depth() > entry.depth()));
        }
        false
    }

    /// Whether an entry of the user's says `LOW`. No built-in one does, so that only looking and notes have that grade.
    pub fn grades_low(&self) -> bool {
        self.entries.values().any(Entry::grades_low)
    }
}

impl Entry {
    fn steps(&self) -> impl Iterator<Item = &Step> {
        let forms =
            self.forms.iter().map(|(_, form)| form).chain([&self.plain]).flat_map(|form| form.steps());
        forms.chain(self.options.iter().flat_map(|option| option.phrase.steps()))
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

impl Tool {
    /// Every effect that a call of it can have, each with whether it can have a target. `None` if it runs a command.
    pub fn reach(&self) -> Option<Vec<(Effect, bool)>> {
        let mut reach = self.unless.as_ref().map_or(Some(Vec::new()), |(_, _, other)| other.reach())?;
        for step in self.does.steps().chain(self.args.iter().flat_map(|(_, phrase, _)| phrase.steps())) {
            match step {
                Step::Act(act) => {
                    reach.push((act.effect, act.target.is_some()));
                    // A `file:` URL is a path.
                    match (act.effect, &act.target) {
                        (Effect::Fetch, Some(_)) => reach.push((Effect::Read, true)),
                        (Effect::Send, Some(_)) => reach.push((Effect::Write, true)),
                        _ => {}
                    }
                }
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

    #[test]
    fn no_built_in_entry_grades_low() {
        for name in PROGRAMS.names_from("") {
            assert!(PROGRAMS.get(name).is_some_and(|entry| !entry.grades_low()), "{name}");
        }
    }
}
