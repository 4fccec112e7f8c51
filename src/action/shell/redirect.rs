//! Redirections, which are actions of their own and belong to no command.

use super::run::{Outcome, Shell};
use super::tree::{Redirect, RedirectKind};
use super::world::World;
use super::worlds::Worlds;
use crate::action::reader::PIPE;
use crate::action::value::{Unknown, Value, either};
use crate::action::{Action, Effect, Host, Target};

impl Shell<'_, '_> {
    /// Reads what `run` does under these redirections.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        worlds: &Worlds,
        run: impl FnOnce(&mut Self, &Worlds) -> Outcome,
    ) -> Outcome {
        if redirects.is_empty() {
            return run(self, worlds);
        }
        let (mut after, mut input) = (Worlds::default(), None);
        for mut world in worlds.iter().cloned() {
            let last = redirects.iter().filter_map(|redirect| self.redirect(redirect, &mut world)).last();
            input = input.into_iter().chain(last).reduce(either);
            after.add(&world);
        }
        let outcome = self.with_input(input, false, |shell| run(shell, &after));
        let keeps_output = redirects.iter().all(|redirect| {
            redirect.descriptor == Some(2) || matches!(redirect.kind, RedirectKind::Read | RedirectKind::Text)
        });
        let output =
            if keeps_output || outcome.output.text() == Some("") { outcome.output } else { Value::unknown() };
        // Any other may fail, so that the command does not run, or add its complaints to what it prints.
        self.reader.output_doubts +=
            usize::from(redirects.iter().any(|it| it.word.literal() != Some("/dev/null")));
        Outcome { failed: outcome.failed.with(worlds).with(&after), output, succeeded: outcome.succeeded }
    }

    /// Records what a redirection does, and gives the new standard input if it sets that.
    fn redirect(&mut self, redirect: &Redirect, world: &mut World) -> Option<Value> {
        if let Some(name) = &redirect.variable {
            world.set(name, Value::plain());
        }
        let fetches = self.reader.fetches;
        let descriptor = redirect.descriptor();
        if redirect.kind == RedirectKind::Text {
            let text = self.single(&redirect.word, world);
            if text.is_secret() {
                self.reader.push(Action { span: Some(redirect.span), ..self.reader.environment() });
            }
            return (descriptor == 0).then_some(text);
        }
        let (mut words, mut input) = (Vec::new(), None);
        self.expand(&redirect.word, world, &mut words);
        self.reader.step(words.len());
        for word in &words {
            let copied = word
                .text()
                .filter(|text| text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit()));
            let effects: &[Effect] = match redirect.kind {
                RedirectKind::DuplicateInput | RedirectKind::DuplicateOutput if copied.is_some() => &[],
                RedirectKind::Write | RedirectKind::DuplicateOutput => &[Effect::Write],
                RedirectKind::ReadWrite => &[Effect::Read, Effect::Write],
                _ => &[Effect::Read],
            };
            self.reader.streams_moved |= matches!(descriptor, 1 | 2)
                && !effects.contains(&Effect::Write)
                && !matches!(copied, Some("1" | "2" | "-"));
            if word.value.prefix() == PIPE {
                input = self.piped.take();
            }
            let socket =
                ["/dev/tcp/", "/dev/udp/"].iter().find_map(|prefix| word.value.prefix().strip_prefix(prefix));
            if let Some(address) = socket {
                let host = word.text().and_then(|_| Host::parse(&address.replacen('/', ":", 1)));
                self.reader.push(Action {
                    span: Some(redirect.span),
                    ..Action::new(Effect::Send, host.map_or(Target::Unknown, Target::Host))
                });
                continue;
            }
            for effect in effects {
                for target in self.reader.path_targets(*effect, &word.value, world.folder.as_deref()) {
                    self.reader.push(Action { span: Some(redirect.span), ..Action::new(*effect, target) });
                }
            }
        }
        (descriptor == 0).then(|| {
            input.unwrap_or(Value::Unknown(Unknown {
                fetched: self.reader.fetches > fetches,
                ..Unknown::default()
            }))
        })
    }
}
