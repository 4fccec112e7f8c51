//! What a command might do besides: through a variable, an unlisted option or an unknown word.

use super::Launch;
use super::arguments::Arguments;
use crate::action::catalog::VARIABLES;
use crate::action::reader::Reader;
use crate::action::{Action, Added, CommandOption, Effect, Grade, OptionName, Str, Target, wildcard};
use crate::finding::Span;

impl Reader<'_> {
    /// Adds an `exec` for each variable that could make the program do something else.
    pub(super) fn variables(&mut self, launch: &Launch, only_looks: bool, exec: &Action) {
        let earlier = launch
            .world
            .variables()
            .iter()
            .filter_map(|variable| Some((&variable.name, variable.values.first()?, false)));
        let earlier = earlier.filter(|(name, ..)| !launch.variables.iter().any(|(own, _)| own == *name));
        for (name, value, is_own) in
            launch.variables.iter().map(|(name, value)| (name, value, true)).chain(earlier)
        {
            let is_among = |patterns: &[String]| {
                patterns.iter().any(|pattern| match pattern.split_once('=') {
                    Some((wanted, text)) => wanted == name && value.text() == Some(text),
                    None => wildcard::star(pattern, name),
                })
            };
            let adds =
                (is_own && only_looks || is_among(&VARIABLES.load_code)) && !is_among(&VARIABLES.harmless);
            let option = OptionName { name: name.clone() + "=", depth: None };
            if adds {
                let remark = Some(format!("`{name}` can change what it runs").into());
                self.push(Action { added: Added::By(vec![option.clone()]), remark, ..exec.clone() });
            }
            if let Some(index) = exec.command.filter(|_| adds || is_own) {
                let value = Some(value.text().map(Str::from));
                self.reading.commands[index].options.push(CommandOption {
                    written: option.name.clone(),
                    name: option,
                    value,
                });
            }
        }
    }

    /// Adds what unlisted options and unknown words might do.
    pub(super) fn doubts(
        &mut self,
        arguments: &Arguments<'_, '_>,
        surplus: bool,
        index: usize,
        first_action: usize,
    ) {
        let span = self.reading.commands[index].span;
        let doubt = |effect: Effect, span: Span, added: Added, remark: String| {
            let target = if effect.target_kind().is_some() { Target::Unknown } else { Target::Absent };
            Action {
                grade: Grade::Medium,
                span: Some(span),
                command: Some(index),
                added,
                remark: Some(remark.into()),
                ..Action::new(effect, target)
            }
        };
        let only_looks = self.reading.actions[first_action..]
            .iter()
            .all(|action| action.command != Some(index) || action.effect.only_looks());
        for option in
            arguments.options.iter().filter(|option| option.known.is_none() && option.written != "--")
        {
            // Before a subcommand or a wrapped command, an unlisted option may have hidden where that starts.
            if (only_looks || option.is_before_subcommand) && !option.entry.any_option {
                self.push(doubt(
                    Effect::Exec,
                    option.span,
                    Added::By(vec![option.name()]),
                    format!("apx does not know the option `{}`", option.written),
                ));
            }
        }
        if surplus && only_looks {
            self.push(doubt(
                Effect::Exec,
                span,
                Added::Unknown,
                "it has more operands than apx knows of".into(),
            ));
        }
        if let Some((span, entry)) = arguments.open {
            let unlisted = (only_looks && !entry.any_option).then_some(Effect::Exec);
            let mut effects: Vec<Effect> = arguments
                .reachable(entry)
                .flat_map(|entry| entry.option_effects.iter().copied())
                .chain(unlisted)
                .collect();
            effects.sort_unstable();
            effects.dedup();
            for effect in effects {
                self.push(doubt(
                    effect,
                    span,
                    Added::Unknown,
                    "an unknown word may be an option that does this".into(),
                ));
            }
        }
    }
}
