//! Redirections, which are actions of their own and belong to no command.

use super::run::Shell;
use super::tree::{Redirect, RedirectKind};
use super::world::World;
use crate::action::reader::PIPE;
use crate::action::value::{Unknown, Value};
use crate::action::{Action, Effect, Host, Target};

impl Shell<'_, '_> {
    /// Records what a redirection does, and gives the new standard input if it sets that.
    pub(super) fn redirect(&mut self, redirect: &Redirect, world: &mut World) -> Option<Value> {
        if let Some(name) = &redirect.variable {
            world.set(name, Value::plain());
        }
        let fetches = self.reader.fetches;
        let is_output = matches!(redirect.kind, RedirectKind::Write | RedirectKind::DuplicateOutput);
        let descriptor =
            if redirect.variable.is_some() { 10 } else { redirect.descriptor.unwrap_or(is_output.into()) };
        if redirect.kind == RedirectKind::Text {
            let text = self.single(&redirect.word, world);
            if text.is_secret() {
                self.reader.push(Action { span: Some(redirect.span), ..self.reader.environment() });
            }
            return (descriptor == 0).then_some(text);
        }
        let (mut words, mut input) = (Vec::new(), None);
        self.expand(&redirect.word, world, &mut words);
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
