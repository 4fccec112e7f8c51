//! Checks catalog files and turns them into entries. The build script runs this on the built-in ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::entry::{Behaviour, Entry, EntryOption, Operands, Prints, Style, Takes};
use super::phrase::{Condition, Phrase, Step};

/// How long a chain of `like` and parent entries may be, which also ends a cycle.
const DEEPEST: usize = 16;

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    does: Option<Text>,
    operands: Option<Vec<Text>>,
    defaults: Option<Vec<String>>,
    prints: Option<Prints>,
    flags: Option<Text>,
    #[serde(default)]
    options: BTreeMap<String, Text>,
    forms: Option<Vec<WrittenForm>>,
    implies: Option<BTreeMap<String, Text>>,
    any_option: Option<bool>,
    abbreviated: Option<bool>,
    style: Option<Style>,
    options_first: Option<bool>,
    global: Option<bool>,
    help: Option<String>,
    #[serde(default)]
    aliases: Vec<Text>,
    like: Option<Text>,
    same: Option<Text>,
    otherwise: Option<String>,
    bare: Option<String>,
    #[serde(default)]
    examples: BTreeMap<String, Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenForm {
    when: Text,
    does: Option<Text>,
    operands: Option<Vec<Text>>,
    defaults: Option<Vec<String>>,
    prints: Option<Prints>,
    #[serde(default)]
    options: BTreeMap<String, Text>,
}

/// A place in one of the files, by its index.
pub(crate) type At = (usize, Range<usize>);

/// All that a set of files says.
#[derive(Default)]
pub(crate) struct Compiled {
    pub entries: BTreeMap<String, Entry>,
    /// Other names, each with the name of its entry.
    pub aliases: BTreeMap<String, String>,
    /// Shell lines with the actions that they must give.
    pub examples: Vec<(At, String, String)>,
    pub faults: Vec<(At, String)>,
}

/// Compiles `files` together. `outside` finds the entries that they build on but do not hold.
pub(crate) fn compile(files: &[&str], outside: &dyn Fn(&str) -> Option<Entry>) -> Compiled {
    let mut compiled = Compiled::default();
    let mut written = BTreeMap::new();
    for (file, text) in files.iter().enumerate() {
        match toml::from_str::<BTreeMap<Text, Written>>(text) {
            Err(error) => {
                compiled.faults.push(((file, error.span().unwrap_or(0..0)), error.message().to_owned()))
            }
            Ok(tables) => {
                for (name, table) in tables {
                    let at = (file, name.span());
                    if written.insert(name.get_ref().clone(), (at.clone(), table)).is_some() {
                        compiled.faults.push((at, format!("`{name}` has an entry in another file too")));
                    }
                }
            }
        }
    }
    let mut compiler = Compiler { written: &written, outside, compiled, file: 0 };
    for name in written.keys() {
        compiler.entry(name, 0);
    }
    compiler.compiled
}

struct Compiler<'a> {
    written: &'a BTreeMap<String, (At, Written)>,
    outside: &'a dyn Fn(&str) -> Option<Entry>,
    compiled: Compiled,
    file: usize,
}

impl Compiler<'_> {
    fn fault(&mut self, span: Range<usize>, message: String) {
        self.compiled.faults.push(((self.file, span), message));
    }

    fn checked<T>(&mut self, text: &Text, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.fault(text.span(), message)).ok()
    }

    fn entry(&mut self, name: &str, depth: usize) -> Option<Entry> {
        let Some(((file, span), table)) = self.written.get(name) else { return (self.outside)(name) };
        if let Some(done) = self.compiled.entries.get(name) {
            return Some(done.clone());
        }
        if depth > DEEPEST {
            return None;
        }
        let above: Vec<Option<Entry>> =
            name.rmatch_indices(' ').map(|(space, _)| self.entry(&name[..space], depth + 1)).collect();
        let like = table.like.as_ref().map(|like| (like, self.entry(like.get_ref(), depth + 1)));
        self.file = *file;
        if name.split(' ').any(|word| word.is_empty() || word.contains('/')) {
            self.fault(span.clone(), format!("`{name}` is not a program's name followed by subcommands"));
        } else if let (Some(None), Some((parent, _))) = (above.first(), name.rsplit_once(' ')) {
            self.fault(span.clone(), format!("`{name}` needs an entry for `{parent}`"));
        }
        let above: Vec<Entry> = above.into_iter().flatten().collect();
        let mut entry = match (like, above.first()) {
            (Some((_, Some(like))), _) => like,
            (Some((like, None)), _) => {
                self.fault(like.span(), format!("`{like}` is no entry, or leads back to this one"));
                Entry::default()
            }
            (None, Some(parent)) => Entry {
                abbreviated: parent.abbreviated,
                style: parent.style,
                help: parent.help.clone(),
                ..Entry::default()
            },
            (None, None) => Entry { help: vec!["--help".into(), "--version".into()], ..Entry::default() },
        };
        entry.name = name.to_owned();
        let children = format!("{name} ");
        entry.has_subcommands = self
            .written
            .range(children.clone()..)
            .next()
            .is_some_and(|(next, _)| next.starts_with(&children))
            || (self.outside)(name).is_some_and(|replaced| replaced.has_subcommands);
        self.fill(&mut entry, table, &above);
        self.name(name, table);
        self.compiled.entries.insert(name.to_owned(), entry.clone());
        Some(entry)
    }

    /// Records the entry's other names and its examples.
    fn name(&mut self, name: &str, table: &Written) {
        let parent = &name[..name.rfind(' ').map_or(0, |space| space + 1)];
        for alias in &table.aliases {
            let other = format!("{parent}{alias}");
            if self.written.contains_key(&other)
                || self.compiled.aliases.insert(other, name.to_owned()).is_some()
            {
                self.fault(alias.span(), format!("`{alias}` already names another entry"));
            }
        }
        if let Some(same) = &table.same {
            if self
                .written
                .get(same.get_ref())
                .map_or_else(|| (self.outside)(same.get_ref()).is_none(), |(_, other)| other.same.is_some())
            {
                self.fault(same.span(), format!("`{same}` is no entry, or has a `same` of its own"));
            }
            self.compiled.aliases.insert(name.to_owned(), same.get_ref().clone());
        }
        for (line, actions) in &table.examples {
            self.compiled.examples.push((
                (self.file, actions.span()),
                line.clone(),
                actions.get_ref().clone(),
            ));
        }
    }

    fn fill(&mut self, entry: &mut Entry, table: &Written, above: &[Entry]) {
        entry.any_option = table.any_option.unwrap_or(entry.any_option);
        entry.abbreviated = table.abbreviated.unwrap_or(entry.abbreviated);
        entry.style = table.style.unwrap_or(entry.style);
        entry.options_first = table.options_first.unwrap_or(entry.options_first);
        entry.global = table.global.unwrap_or(entry.global);
        if let Some(help) = &table.help {
            entry.help = help.split_whitespace().map(str::to_owned).collect();
        }
        let plain = std::mem::take(&mut entry.plain);
        entry.plain = Behaviour {
            does: self.phrase(table.does.as_ref()).or(plain.does),
            operands: self.operands(table.operands.as_deref()).or(plain.operands),
            defaults: table.defaults.clone().or(plain.defaults),
            prints: table.prints.or(plain.prints),
            options: Vec::new(),
        };
        (entry.otherwise, entry.bare) = (table.otherwise.clone(), table.bare.clone());
        self.options(entry, table);
        if let Some(forms) = &table.forms {
            let forms = forms.iter().filter_map(|form| {
                let (does, operands) =
                    (self.phrase(form.does.as_ref()), self.operands(form.operands.as_deref()));
                let when = self.condition(form.when.get_ref(), &form.when, entry, above)?;
                let options = form.options.iter().filter_map(|(spelling, phrase)| {
                    self.condition(spelling, phrase, entry, above)?;
                    Some((spelling.clone(), self.phrase(Some(phrase))?))
                });
                Some((
                    when,
                    Behaviour {
                        options: options.collect(),
                        does,
                        operands,
                        defaults: form.defaults.clone(),
                        prints: form.prints,
                    },
                ))
            });
            entry.forms = forms.collect();
        }
        if let Some(implies) = &table.implies {
            let implies = implies.iter().filter_map(|(when, option)| {
                self.condition(option.get_ref(), option, entry, above)?;
                Some((self.condition(when, option, entry, above)?, option.get_ref().clone()))
            });
            entry.implies = implies.collect();
        }
        let chosen = entry
            .forms
            .iter()
            .filter(|(when, _)| when.options().next().is_some())
            .flat_map(|(_, form)| form.steps());
        let new = chosen.filter(|step| !entry.plain.steps().any(|plain| plain == *step));
        let effects = entry
            .options
            .iter()
            .flat_map(|option| option.phrase.steps())
            .chain(new)
            .filter_map(Step::acting_effect);
        entry.option_effects = effects.collect::<BTreeSet<_>>().into_iter().collect();
    }

    fn phrase(&mut self, text: Option<&Text>) -> Option<Phrase> {
        self.checked(text?, Phrase::parse(text?.get_ref()))
    }

    fn operands(&mut self, texts: Option<&[Text]>) -> Option<Operands> {
        let mut operands = Operands::default();
        for (index, text) in texts?.iter().enumerate() {
            let repeated = text.get_ref().trim_end().strip_suffix(" ...");
            if repeated.is_some() && operands.repeating.replace(index).is_some() {
                self.fault(text.span(), "only one phrase under `operands` may end in `...`".into());
            }
            operands.slots.push(
                self.checked(text, Phrase::parse(repeated.unwrap_or(text.get_ref()))).unwrap_or_default(),
            );
        }
        Some(operands)
    }

    fn condition(&mut self, text: &str, at: &Text, entry: &Entry, above: &[Entry]) -> Option<Condition> {
        let condition = self.checked(at, Condition::parse(text))?;
        let listed = |spelling: &str| {
            spelling == "--"
                || above.iter().chain([entry]).any(|entry| {
                    entry.option(spelling).is_some() || entry.option_by_prefix(spelling).is_some()
                })
        };
        for spelling in condition.options().filter(|spelling| !listed(spelling)) {
            self.fault(at.span(), format!("`{spelling}` is not under `flags` or `options`"));
        }
        Some(condition)
    }

    fn options(&mut self, entry: &mut Entry, table: &Written) {
        let mut spellings: BTreeMap<String, usize> = entry.spellings.drain(..).collect();
        let mut prefixes: BTreeMap<String, usize> = entry.prefixes.drain(..).collect();
        let inherited = entry.options.len();
        let flags = table
            .flags
            .iter()
            .flat_map(|flags| flags.get_ref().split_whitespace().map(move |flag| (flag, flags, None)));
        for (written, at, phrase) in
            flags.chain(table.options.iter().map(|(option, phrase)| (option.as_str(), phrase, Some(phrase))))
        {
            let endings =
                [("[=]", Takes::Attached), ("[=N]", Takes::Number), ("==", Takes::Two), ("=", Takes::One)];
            let ending =
                endings.into_iter().find_map(|(ending, takes)| Some((written.strip_suffix(ending)?, takes)));
            let (names, takes) = ending.unwrap_or((written, Takes::Nothing));
            for spelling in names.split('|') {
                let (known, key) = spelling
                    .strip_suffix('*')
                    .map_or((&mut spellings, spelling), |prefix| (&mut prefixes, prefix));
                if !spelling.starts_with(['-', '+'])
                    || spelling.contains(|c: char| c.is_whitespace() || c == '=' && key == spelling)
                {
                    self.fault(
                        at.span(),
                        format!("`{written}` is not an option such as `-v|--verbose` or `-o|--output=`"),
                    );
                } else if known
                    .insert(key.to_owned(), entry.options.len())
                    .is_some_and(|earlier| earlier >= inherited)
                {
                    self.fault(at.span(), format!("`{spelling}` is listed twice"));
                }
            }
            let name = names
                .rsplit('|')
                .max_by_key(|name| (name.starts_with("--"), name.len() > 2))
                .unwrap_or(names)
                .to_owned();
            let phrase = self.phrase(phrase).unwrap_or_default();
            entry.options.push(EntryOption { name, takes, phrase });
        }
        (entry.spellings, entry.prefixes) = (spellings.into_iter().collect(), prefixes.into_iter().collect());
    }
}
