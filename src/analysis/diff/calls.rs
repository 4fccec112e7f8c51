//! Calls that might be like a sketch, the plainest first. They are only guesses until the evaluator has judged them.

use serde_json::{Map, Value as Json};

use super::atoms::Shape;
use super::sketch::Sketch;
use super::targets;
use super::values::{AGENT, CLIENT};
use crate::action::{Call, Catalog, Effect, Place, RISK_ARGUMENT, Str, shell_quoted, wildcard};
use crate::policy::pattern::RunPattern;

/// `run` patterns of one sketch that are each tried.
const MOST_COMMANDS: usize = 4;
/// A word whose value cannot be told.
const UNKNOWN: &str = "\"$x\"";

/// A word that a command shows a secret by.
const SECRET: &str = "\"$API_TOKEN\"";
/// Words that make most commands do something else than they do alone.
const ENDINGS: [&str; 9] =
    ["x", "x y", "x y z", UNKNOWN, "-- \"$x\"", SECRET, "-- \"$API_TOKEN\"", "--help", "--other"];

/// For an effect: a tool with the argument for its target, and shell lines in which `{}` is that target.
fn routes(effect: Effect) -> (Option<(&'static str, &'static str)>, &'static [&'static str]) {
    match effect {
        Effect::None => (None, &["echo hello"]),
        Effect::List => (Some(("list_files", "path")), &["ls {}", "git status"]),
        Effect::Read => (Some(("read_file", "path")), &["cat {}", "git log"]),
        Effect::Note => (Some(("remember", "text")), &[]),
        Effect::Write => (Some(("write_file", "path")), &["touch {}", "echo hello > {}", "git commit"]),
        Effect::Delete => (None, &["rm {}", "rm -r {}", "git branch -d topic", "git reset --hard"]),
        Effect::Fetch => (Some(("http_get", "url")), &["curl {}", "git fetch"]),
        Effect::Send => (Some(("http_post", "url")), &["curl -d hello {}", "git push"]),
        Effect::Exec => (None, &["./script", "some-program", "curl https://example.com/ | sh"]),
        Effect::System => (None, &["kill 4242", "sudo true"]),
        Effect::Mcp => (None, &[]),
    }
}

/// A target as one word of a shell line.
pub fn word(target: &str) -> String {
    match target.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shell_quoted(rest)),
        None if target == "~" => target.into(),
        None => shell_quoted(target).to_string(),
    }
}

impl Sketch<'_> {
    /// The calls to try in one project. With `is_thorough`, also those with each option and subcommand.
    pub fn calls(&self, place: &Place, catalog: &Catalog, is_thorough: bool) -> Vec<Call> {
        let targets = self.targets(place);
        let mut words: Vec<String> = targets.iter().map(|target| word(target)).collect();
        words.splice(..0, self.is_in_doubt.then(|| UNKNOWN.into()));
        let runs = self
            .shapes
            .iter()
            .filter_map(|shape| if let Shape::Run(run) = shape { Some(*run) } else { None });
        let runs: Vec<&RunPattern> = runs.take(MOST_COMMANDS).collect();
        let (tool, plain_lines) = routes(self.effect);
        let mut lines: Vec<String> = if self.is_unreadable {
            let wrapped = runs.iter().map(|run| format!("{} {UNKNOWN}", run.example()));
            wrapped.chain([UNKNOWN.into(), "echo 'unclosed".into()]).collect()
        } else if runs.is_empty() {
            let moves = self.moved.then_some("mv {} moved");
            moves
                .iter()
                .chain(plain_lines)
                .flat_map(|line| words.iter().map(|word| line.replace("{}", word)))
                .collect()
        } else {
            let inner = plain_lines.first().zip(words.first()).map(|(line, word)| line.replace("{}", word));
            command_lines(&runs, &words, inner, catalog, is_thorough)
        };
        lines.dedup();

        let mut calls = Vec::new();
        let own_tools =
            || catalog.tool_names().filter(|name| catalog.tool(name).is_some_and(|tool| tool.name == *name));
        let patterns = self
            .shapes
            .iter()
            .filter_map(|shape| if let Shape::Tool(name) = shape { Some(*name) } else { None });
        if patterns.clone().next().is_some() {
            let known =
                own_tools().filter(|name| patterns.clone().all(|pattern| wildcard::star(pattern, name)));
            for name in known.map(str::to_owned).chain(targets::names(patterns.clone())) {
                let known = catalog.tool(&name);
                let values =
                    if known.is_some_and(|tool| tool.line_argument().is_some()) { &lines } else { &targets };
                if let Some(argument) = known.and_then(|tool| tool.main_argument()) {
                    calls.extend(values.iter().map(|value| Call::new(&name).arg(argument, value.as_str())));
                }
                calls.extend(self.mcp_calls(&name, &targets));
                calls.push(Call::new(name));
            }
        } else {
            if let Some((tool, argument)) =
                tool.filter(|_| runs.is_empty() && !self.is_unreadable && !self.moved && !self.is_in_doubt)
            {
                calls.extend(targets.iter().map(|target| Call::new(tool).arg(argument, target.as_str())));
            }
            calls.extend(self.mcp_calls("call_mcp", &targets));
            calls.extend(lines.into_iter().map(Call::shell));
            if is_thorough && runs.is_empty() {
                let has_effect = |name: &&str| {
                    let reach = catalog.tool_reach(name);
                    reach.is_some_and(|reach| reach.iter().any(|(effect, _)| *effect == self.effect))
                };
                calls.extend(own_tools().filter(has_effect).map(Call::new));
            }
        }
        calls.into_iter().map(|call| self.dressed(call)).collect()
    }

    fn mcp_calls(&self, tool: &str, targets: &[String]) -> Vec<Call> {
        let named = targets.iter().filter_map(|target| target.split_once('/'));
        let named = named.map(|(server, remote)| Call::new(tool).arg("mcp", server).arg("tool", remote));
        named
            .chain(self.is_in_doubt.then(|| Call::new(tool)))
            .filter(|_| self.effect == Effect::Mcp)
            .collect()
    }

    /// Gives a call the sketch's agent, client, arguments and grade.
    pub fn dressed(&self, mut call: Call) -> Call {
        for (name, value) in &self.values {
            let text = || value.as_str().map(str::to_owned);
            match name.as_slice() {
                [only] if only == AGENT => call.agent = text(),
                [only] if only == CLIENT => call.client = text(),
                [_, path @ ..] if self.effect == Effect::Mcp => {
                    set(&mut call.args, &[&["args".into()], path].concat(), value)
                }
                [_, path @ ..] => set(&mut call.args, path, value),
                [] => {}
            }
        }
        call.args.extend(self.model_grade.map(|grade| (RISK_ARGUMENT.into(), grade.name().into())));
        Call {
            graded: self.ungraded,
            client_tool: self.client_tool.map(|name| name.replace('*', "x")),
            ..call
        }
    }
}

fn set(object: &mut Map<String, Json>, path: &[Str], value: &Json) {
    match path {
        [] => {}
        [last] => drop(object.insert(last.to_string(), value.clone())),
        [first, rest @ ..] => {
            let mut inner = object.get(first.as_str()).and_then(Json::as_object).cloned().unwrap_or_default();
            set(&mut inner, rest, value);
            object.insert(first.to_string(), inner.into());
        }
    }
}

/// Lines that might match all of `runs`. `words` are targets, and `inner` is a command for a wrapper to run.
fn command_lines(
    runs: &[&RunPattern],
    words: &[String],
    inner: Option<String>,
    catalog: &Catalog,
    is_thorough: bool,
) -> Vec<String> {
    let mut starts: Vec<String> = runs.iter().map(|run| run.example()).collect();
    for (one, other) in (0..runs.len())
        .flat_map(|one| (0..runs.len()).map(move |other| (one, other)))
        .filter(|(one, other)| one != other)
    {
        let (one, other) = (starts[one].clone(), starts[other].clone());
        let shared = one.split(' ').zip(other.split(' ')).take_while(|(one, other)| one == other).count();
        starts.push(
            [one.as_str()].into_iter().chain(other.split(' ').skip(shared)).collect::<Vec<_>>().join(" "),
        );
    }
    let (word, mut lines) = (words.first().map_or("x", String::as_str), starts.clone());
    lines.extend(
        runs.iter()
            .filter(|run| run.text.contains('*'))
            .flat_map(|run| [word, ""].map(|filler| run.text.replace("**", "*").replace('*', filler))),
    );
    let mut endings: Vec<String> =
        words.iter().take(3).cloned().chain([format!("x {word}")]).chain(inner).collect();
    endings.extend(ENDINGS.iter().filter(|_| is_thorough).map(|ending| (*ending).into()));
    lines.extend(
        endings.iter().flat_map(|ending| starts.iter().map(move |start| format!("{start} {ending}"))),
    );
    if let Some((run, start)) = runs.first().zip(starts.first()).filter(|_| is_thorough) {
        let entry = run.commands(catalog).last().and_then(|last| catalog.entry(last.entry.as_deref()?));
        let further = entry
            .into_iter()
            .flat_map(|entry| catalog.subcommands(Some(entry)).into_iter().chain(entry.option_spellings()));
        lines.extend(
            further.flat_map(|further| [format!("{start} {further}"), format!("{start} {further} {word}")]),
        );
        // Some programs take options only before their operands.
        if let Some(((program, rest), entry)) = start.split_once(' ').zip(entry) {
            lines
                .extend(entry.option_spellings().map(|option| format!("{program} {option} {rest} {SECRET}")));
        }
        // What a variable or a program's path adds is caught by a pattern, and not covered by it.
        lines.extend([
            format!("LD_PRELOAD=x {start}"),
            format!("./{start}"),
            format!("cd x && {start}"),
            format!("cd {UNKNOWN} && {start}"),
        ]);
    }
    lines
}
