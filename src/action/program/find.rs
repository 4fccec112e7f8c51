//! Reads the expression of `find`: what it does, and to which entries.

use std::rc::Rc;
use std::sync::Arc;

use super::plan::Plan;
use super::{Launch, word, xargs};
use crate::action::catalog::Entry;
use crate::action::reader::Reader;
use crate::action::tree::Test;
use crate::action::value::{Argument, Files, Value, either};
use crate::action::{
    Action, Added, CommandOption, CommandWord, Effect, FileKind, Grade, OptionName, Target, Tree, Truth,
    WordKind,
};

/// Words of an expression up to which its tests narrow the walk.
const MOST_WORDS: usize = 200;

/// The primaries of GNU and BSD find that take one word, but for `-newerXY`. Any other is read as taking none, so it hides nothing.
const TAKE_A_WORD: &str = "-amin -anewer -atime -Bmin -Bnewer -Btime -cmin -cnewer -context -ctime -files0-from -flags -fls -fprint -fprint0 \
    -fstype -gid -group -ilname -iname -inum -ipath -iregex -iwholename -links -lname -maxdepth -mindepth -mmin -mnewer -mtime -name -path -perm \
    -printf -regex -regextype -samefile -size -type -uid -used -user -wholename -xattrname -xtype";

/// The part of the expression inside one pair of brackets.
#[derive(Default)]
struct Group {
    /// The alternatives before the last `-o`.
    earlier: Vec<Test>,
    terms: Vec<Test>,
    negates_next: bool,
}

impl Group {
    fn add(&mut self, test: Test) {
        self.terms.push(if std::mem::take(&mut self.negates_next) { test.negated() } else { test });
    }
}

/// A primary that does something, with its words and the test under which it is reached.
struct Deed<'w> {
    name: String,
    words: &'w [Argument],
    reached: Option<Test>,
}

#[derive(Default)]
struct Expression<'w> {
    tree: Tree,
    deeds: Vec<Deed<'w>>,
    options: Vec<(&'w Argument, Option<&'w Argument>)>,
    /// What it prints if nothing in it does anything.
    whole: Option<Test>,
    open: bool,
}

fn expression(mut words: &[Argument]) -> Expression<'_> {
    let (mut found, mut groups) = (Expression::default(), vec![Group::default()]);
    let (mut is_exact, mut prunes, mut is_depth_first) = (words.len() <= MOST_WORDS, Vec::new(), false);
    let reached = |groups: &[Group], is_exact: bool| {
        let tests = groups.iter().filter(|_| is_exact).flat_map(|group| {
            group.earlier.iter().cloned().map(Test::negated).chain(group.terms.iter().cloned())
        });
        Some(tests.filter(|test| *test != Test::Fixed(Truth::Yes)).collect::<Vec<_>>())
            .filter(|tests| !tests.is_empty())
            .map(Test::All)
    };
    while let Some(primary) = words.split_off_first() {
        // A primary pasted from a page may start with a longer dash. find refuses that, but it is judged as it was meant.
        let name = &primary.text().unwrap_or_default().replacen(['–', '—'], "-", 1)[..];
        let count = match name {
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let ends = |at: usize| {
                    words[at].text() == Some(";")
                        || words[at].text() == Some("+")
                            && at > 0
                            && words[at - 1].value.prefix().contains("{}")
                };
                (0..words.len()).find(|at| ends(*at)).map_or(words.len(), |end| end + 1)
            }
            "-fprintf" => 2,
            _ => usize::from(
                name.starts_with("-newer")
                    || name.starts_with('-') && TAKE_A_WORD.split(' ').any(|known| known == name),
            ),
        };
        let own = words.split_off(..count.min(words.len())).unwrap_or_default();
        // An unknown word may be a primary, or the `;` that lets the words after it be ones.
        found.open |= primary.value.may_be_option() || own.iter().any(|word| word.value.may_spill_options());
        found.open |= own.len() > 2
            && own.iter().zip(&own[1..]).any(|(word, _)| word.value.may_be_option())
            && own.iter().any(|word| {
                matches!(
                    word.text(),
                    Some("-delete" | "-exec" | "-execdir" | "-fprint" | "-fprintf" | "-fls")
                )
            });
        found.options.extend(name.starts_with('-').then_some((primary, own.first().filter(|_| count == 1))));
        let value = own.first().and_then(Argument::text);
        let test = match (name, value) {
            ("(", _) => {
                groups.push(Group::default());
                continue;
            }
            (")", _) if groups.len() > 1 => groups
                .pop()
                .map(|group| Test::Any(group.earlier.into_iter().chain([Test::All(group.terms)]).collect())),
            ("!" | "-not" | "-o" | "-or" | "-a" | "-and", _) => {
                let Some(group) = groups.last_mut() else { continue };
                group.negates_next ^= matches!(name, "!" | "-not");
                if name.starts_with("-o") {
                    group.earlier.push(Test::All(std::mem::take(&mut group.terms)));
                }
                continue;
            }
            ("-name" | "-iname", Some(glob)) => {
                Some(Test::Name { glob: glob.into(), fold: name == "-iname" })
            }
            ("-path" | "-wholename" | "-ipath" | "-iwholename", Some(glob)) => {
                Some(Test::Path { glob: glob.into(), fold: name.starts_with("-i") })
            }
            ("-type", Some("f")) => Some(Test::Kind(FileKind::File)),
            ("-type", Some("d")) => Some(Test::Kind(FileKind::Folder)),
            ("-type", Some("l")) => Some(Test::Kind(FileKind::Link)),
            ("-maxdepth", _) => {
                found.tree.depth = value.and_then(|depth| depth.parse().ok());
                Some(Test::Fixed(Truth::Yes))
            }
            ("-prune" | "-follow" | "-depth" | "-d" | "-mindepth" | "-xdev" | "-true", _) => {
                prunes.extend(
                    (name == "-prune").then(|| reached(&groups, is_exact).unwrap_or(Test::Fixed(Truth::Yes))),
                );
                found.tree.follow |= name == "-follow";
                is_depth_first |= matches!(name, "-depth" | "-d" | "-mindepth");
                Some(Test::Fixed(Truth::Yes))
            }
            _ if is_deed(name) => {
                is_depth_first |= name == "-delete";
                found.deeds.push(Deed {
                    name: name.to_owned(),
                    words: own,
                    reached: reached(&groups, is_exact),
                });
                None
            }
            _ => {
                is_exact &= name.starts_with('-');
                None
            }
        };
        if let Some(group) = groups.last_mut().filter(|_| is_exact) {
            group.add(test.unwrap_or(Test::Fixed(Truth::Maybe)));
        }
    }
    if !is_exact {
        found.deeds.iter_mut().for_each(|deed| deed.reached = None);
    } else if let Some(group) = groups
        .pop()
        .filter(|group| groups.is_empty() && (!group.terms.is_empty() || !group.earlier.is_empty()))
    {
        found.whole = Some(Test::Any(group.earlier.into_iter().chain([Test::All(group.terms)]).collect()));
    }
    found.tree.prune = (is_exact && !is_depth_first && !prunes.is_empty()).then_some(Test::Any(prunes));
    found
}

fn is_deed(primary: &str) -> bool {
    ["-print", "-fprint", "-exec", "-ok"].iter().any(|start| primary.starts_with(start))
        && primary != "-executable"
        || matches!(primary, "-ls" | "-fls" | "-delete" | "-rm" | "-files0-from")
}

impl Reader<'_> {
    pub(super) fn find(
        &mut self,
        entry: &Entry,
        mut words: &[Argument],
        index: usize,
        launch: &Launch,
    ) -> Value {
        let plan = Plan::new(Some(index), self.reading.commands[index].span, launch);
        let (mut follow, mut is_depth_first, mut roots) = (false, false, Vec::new());
        while let Some(letters) =
            words.first().and_then(Argument::text).and_then(|text| text.strip_prefix('-'))
            && !letters.is_empty()
            && (letters.bytes().all(|letter| b"HLPEXdsxO0123-".contains(&letter))
                || matches!(letters, "D" | "f"))
        {
            (follow, is_depth_first) =
                (follow || letters.contains(['H', 'L']), is_depth_first || letters.contains('d'));
            roots.extend(words.get(1).filter(|_| letters == "f").cloned());
            words = words.get(if matches!(letters, "D" | "f") { 2 } else { 1 }..).unwrap_or_default();
        }
        while let Some(root) = words.first().filter(|word| {
            !word.value.prefix().starts_with(['-', '–', '—']) && !matches!(word.text(), Some("(" | "!"))
        }) {
            roots.push(root.clone());
            words = &words[1..];
        }
        let mut found = expression(words);
        found.open |= roots.iter().any(|root| root.value.may_be_option());
        found.tree.follow |= follow;
        found.tree.prune.take_if(|_| is_depth_first);
        let kind = if roots.is_empty() { WordKind::Implied } else { WordKind::Operand };
        if found.deeds.iter().any(|deed| deed.name == "-files0-from") {
            roots.push(Argument::new(Value::unknown(), plan.span));
        } else if roots.is_empty() && !self.is_pattern {
            roots.push(Argument::new(".", plan.span));
        }
        let folder = plan.folder.as_deref();
        let roots: Vec<(&Argument, Target)> = roots
            .iter()
            .flat_map(|root| {
                self.path_targets(Effect::List, &root.value, folder)
                    .into_iter()
                    .map(move |target| (root, target))
            })
            .collect();
        let targets = |keep: &Option<Test>, handed: bool| {
            let targets = roots.iter().cloned().map(|(root, mut target)| {
                if let Target::Path(path) = &mut target
                    && (found.tree.depth != Some(0) || path.tree.is_some())
                {
                    // Roots that were themselves found may lie at any depth and be spelt in any way.
                    let tree = if path.tree.is_some() {
                        Tree { follow: true, ..Tree::default() }
                    } else {
                        Tree { keep: keep.clone(), shown: root.value.prefix().into(), ..found.tree.clone() }
                    };
                    path.tree = Some(Arc::new(Tree { handed, ..tree }));
                }
                target
            });
            targets.collect::<Vec<_>>()
        };
        let files = |keep: &Option<Test>, relative_to: Option<Rc<str>>, many: bool| {
            let paths = targets(keep, true)
                .into_iter()
                .map(|target| if let Target::Path(path) = target { Some(path) } else { None });
            let relative_to =
                relative_to.filter(|_| roots.iter().any(|(root, _)| !root.value.prefix().starts_with('/')));
            let unknown = || {
                Value::Unknown(crate::action::value::Unknown { prefix: "./".into(), ..Default::default() })
            };
            paths
                .collect::<Option<_>>()
                .map_or_else(unknown, |roots| Value::Files(Rc::new(Files { roots, relative_to, many })))
        };
        let option = |name: &str| OptionName { name: name.into(), depth: None };
        let command = &mut self.reading.commands[index];
        (command.entry, command.open) = (Some(entry.name.as_str().into()), found.open);
        command.words = roots
            .iter()
            .map(|(root, target)| CommandWord {
                path: root.text().and(Action::new(Effect::List, target.clone()).path().cloned()),
                ..word(kind, &root.value)
            })
            .collect();
        let values = |value: Option<&Argument>| value.map(|value| value.text().map(Into::into));
        command.options = found
            .options
            .iter()
            .map(|(primary, value)| CommandOption {
                name: option(primary.value.prefix()),
                written: primary.value.prefix().into(),
                value: values(*value),
            })
            .collect();
        let listed = if found.deeds.is_empty() { &found.whole } else { &None };
        targets(listed, false)
            .into_iter()
            .for_each(|target| self.push(plan.action(Effect::List, target, None)));
        let mut output =
            if found.deeds.is_empty() { files(&found.whole, plan.folder.clone(), true) } else { "".into() };
        for Deed { name, words, reached } in &found.deeds {
            let added = |action: Action| Action { added: Added::By(vec![option(name)]), ..action };
            let printed = match name.as_str() {
                "-print" | "-print0" => files(reached, plan.folder.clone(), true),
                "-delete" | "-rm" => {
                    targets(reached, false)
                        .into_iter()
                        .for_each(|target| self.push(added(plan.action(Effect::Delete, target, None))));
                    continue;
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let ending =
                        words.last().and_then(Argument::text).filter(|last| matches!(*last, ";" | "+"));
                    let mut inner = plan.inner(launch);
                    inner.world.folder.take_if(|_| name.ends_with("dir"));
                    let each = files(reached, inner.world.folder.clone(), ending == Some("+"));
                    let command: Vec<Argument> = words[..words.len() - usize::from(ending.is_some())]
                        .iter()
                        .map(|word| xargs::replaced(word, "{}", &each))
                        .collect();
                    if command.is_empty() {
                        continue;
                    } else {
                        self.wrapped(&command, inner, &plan).taken(true)
                    }
                }
                "-printf" | "-ls" => Value::unknown(),
                _ => {
                    let effect = if name == "-files0-from" { Effect::Read } else { Effect::Write };
                    for target in words
                        .first()
                        .map(|file| self.path_targets(effect, &file.value, folder))
                        .unwrap_or_default()
                    {
                        self.push(added(plan.action(effect, target, None)));
                    }
                    Value::unknown()
                }
            };
            output = either(output, printed);
        }
        for (effect, target) in [(Effect::Exec, Target::Absent), (Effect::Delete, Target::Unknown)]
            .into_iter()
            .filter(|_| found.open)
        {
            let remark = Some("an unknown word may be an option that does this".into());
            self.push(Action {
                grade: Grade::Medium,
                added: Added::Unknown,
                remark,
                ..plan.action(effect, target, None)
            });
        }
        output
    }
}
