//! Gives each operand its phrase, by one form of an entry.

use super::Plan;
use super::arguments::Arguments;
use crate::action::catalog::{Behaviour, Role, Step};
use crate::action::reader::Reader;
use crate::action::value::{Argument, Value};
use crate::action::{Added, Effect, Grade, OptionName};

impl Reader<'_> {
    /// Adds the steps of one form. `true` if there are more operands than it knows of.
    pub(super) fn plan_form<'c>(
        &self,
        form: &'c Behaviour,
        chosen_by: &[OptionName],
        arguments: &Arguments<'c, '_>,
        plan: &mut Plan<'c>,
    ) -> bool {
        let (plain, first_job) = (&arguments.entry.plain, plan.jobs.len());
        let operands = form.operands.as_ref().or(plain.operands.as_ref());
        let is_unknown_subcommand = arguments.entry.has_subcommands
            && !arguments.operands.is_empty()
            && operands.is_none()
            && form.does.is_none() | std::ptr::eq(form, plain);
        if is_unknown_subcommand {
            plan.is_unknown_subcommand = true;
        } else if let Some(does) = form.does.as_ref().or(plain.does.as_ref()) {
            plan.add(does, None, Added::No, None);
        }
        let defaults = form.defaults.as_ref().or(plain.defaults.as_ref()).filter(|_| !self.is_pattern);
        let implied = defaults
            .into_iter()
            .flatten()
            .skip(arguments.operands.len())
            .take_while(|default| !default.is_empty());
        plan.implied = implied
            .map(|default| {
                Argument::new(
                    if default == "?" {
                        Value::unknown()
                    } else {
                        self.around.place.expand(default).as_deref().unwrap_or(default).into()
                    },
                    plan.span,
                )
            })
            .collect();
        let count = arguments.operands.len() + plan.implied.len();
        let mut surplus = false;
        for at in 0..count {
            let Some(operands) = operands else { break };
            let operand = arguments
                .operands
                .get(at)
                .cloned()
                .unwrap_or_else(|| plan.implied[at - arguments.operands.len()].clone());
            let slot = operands.slot_of(at, count);
            let Some(phrase) = operands.slots.get(slot) else {
                surplus = true;
                break;
            };
            let rest = arguments.operands.get(at..).unwrap_or_default();
            if phrase.has(Role::Command) {
                (plan.command, plan.handed_over_at) = (rest.to_vec(), Some(at));
                plan.add(phrase, Some(&operand), Added::No, Some(at));
                break;
            } else if phrase.has(Role::Shell) && operands.repeating == Some(slot) {
                plan.add(phrase, Argument::joined(rest).as_ref(), Added::No, Some(at));
                break;
            } else if phrase.has(Role::Shell) {
                plan.script_arguments = rest.get(1..).unwrap_or_default().to_vec();
            }
            plan.add(phrase, Some(&operand), Added::No, Some(at));
            // A word that may be several also stands in the slots that they would fill.
            if operand.value.is_many() {
                let fills = |other: &usize| {
                    *other != slot
                        && (Some(*other) == operands.repeating
                            || *other > slot && (at + 1 == count || operands.repeating.is_none()))
                };
                (0..operands.slots.len())
                    .filter(fills)
                    .for_each(|other| plan.add(&operands.slots[other], Some(&operand), Added::No, None));
            }
        }
        if !chosen_by.is_empty() {
            let weight = |step: &Step| step.acting_effect().map(|effect| (effect, step.grade()));
            let is_plain = |step: &Step| {
                weight(step).is_none_or(|(effect, grade)| {
                    plain.steps().filter_map(weight).any(|usual| usual.0 == effect && usual.1 >= grade)
                })
            };
            plan.jobs[first_job..]
                .iter_mut()
                .filter(|job| !is_plain(job.step))
                .for_each(|job| job.added = Added::By(chosen_by.to_vec()));
        }
        surplus
    }
}

impl Step {
    fn grade(&self) -> Option<Grade> {
        match self {
            Self::Act(act) => Some(act.grade.unwrap_or(act.effect.usual_grade())),
            _ => self.acting_effect().map(Effect::usual_grade),
        }
    }
}
