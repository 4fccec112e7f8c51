//! What is sure about two `run` patterns. It follows `policy::pattern::command`, where they are matched.
//!
//! Every `true` here is a fact that a proof rests on. `false` only means that it is not known.

use crate::action::{Catalog, Command, CommandOption, CommandWord, WordKind, wildcard};
use crate::policy::pattern::{RunPattern, label, words};

/// Whether each command of a pattern wraps just the next.
fn is_chain(commands: &[Command]) -> bool {
    !commands.is_empty()
        && commands.iter().enumerate().all(|(at, command)| command.wrapper == at.checked_sub(1))
}

fn text_covers(wide: Option<&str>, narrow: Option<&str>) -> bool {
    wide == narrow || wide.zip(narrow).is_some_and(|(wide, narrow)| wildcard::star(wide, narrow))
}

fn word_covers(wide: &CommandWord, narrow: &CommandWord) -> bool {
    let [wide_path, narrow_path] =
        [wide, narrow].map(|word| word.path.as_ref().map(|path| path.written.as_str()));
    // A path with a wildcard is matched from its folder, which an absolute one or one that climbs has left.
    let is_alike =
        wide_path.zip(narrow_path).is_none_or(|(wide, narrow)| wide == narrow || !narrow.contains(".."));
    (wide.kind == WordKind::Name) == (narrow.kind == WordKind::Name)
        && text_covers(wide.text.as_deref(), narrow.text.as_deref())
        && text_covers(wide_path, narrow_path)
        && is_alike
        && label(wide) == label(narrow)
        && (wide.text == narrow.text
            || label(narrow).is_none()
            || !narrow.text.as_ref().is_some_and(|text| text.ends_with("=*")))
}

fn is_same_option(one: &CommandOption, other: &CommandOption) -> bool {
    one.name == other.name && (one.name.depth.is_some() || one.written == other.written)
}

fn value_covers(wide: &CommandOption, narrow: &CommandOption) -> bool {
    match (&wide.value, &narrow.value) {
        (None, _) => true,
        (Some(wide), narrow) => {
            narrow.as_ref().is_some_and(|narrow| text_covers(wide.as_deref(), narrow.as_deref()))
        }
    }
}

/// Whether, tightening, `wide` matches at least as surely as `narrow`.
pub fn catches(wide: &RunPattern, narrow: &RunPattern, catalog: &Catalog) -> bool {
    catches_from(0, wide.commands(catalog), narrow.commands(catalog))
}

/// Whether, in a call that `narrow` catches, `wide` at least as surely catches a wrapped command: `rm` in `sudo rm`.
pub fn catches_inside(wide: &RunPattern, narrow: &RunPattern, catalog: &Catalog) -> bool {
    let (wide, narrow) = (wide.commands(catalog), narrow.commands(catalog));
    (1..narrow.len()).any(|start| catches_from(start, wide, narrow))
}

fn catches_from(start: usize, wide: &[Command], narrow: &[Command]) -> bool {
    start + wide.len() <= narrow.len()
        && wide.iter().zip(&narrow[start..]).all(|(wide, narrow)| command_catches(wide, narrow))
        && is_chain(wide)
        && is_chain(narrow)
}

fn command_catches(wide: &Command, narrow: &Command) -> bool {
    let mut left = words(narrow).0.iter();
    let mut is_aligned = true;
    let appears = |wanted: &CommandWord| match wanted.kind {
        WordKind::Name => is_aligned && left.next().is_some_and(|word| word_covers(wanted, word)),
        _ => left
            .position(|word| word_covers(wanted, word))
            .map(|skipped| is_aligned &= skipped == 0)
            .is_some(),
    };
    text_covers(wide.program.as_deref(), narrow.program.as_deref())
        && words(wide).0.iter().all(appears)
        && wide.options.iter().all(|wanted| {
            narrow.options.iter().any(|given| is_same_option(wanted, given) && value_covers(wanted, given))
        })
}

/// Whether, loosening, `wide` matches at least as surely as `narrow`, given that it [`catches`] it.
pub fn covers(wide: &RunPattern, narrow: &RunPattern, catalog: &Catalog) -> bool {
    let keeps_code = wide.is_any_code(catalog) || !narrow.is_any_code(catalog);
    let (wide, narrow) = (wide.commands(catalog), narrow.commands(catalog));
    keeps_code
        && wide.len() == narrow.len()
        && wide.iter().zip(narrow).all(|(wide, narrow)| command_covers(wide, narrow, catalog))
}

fn command_covers(wide: &Command, narrow: &Command, catalog: &Catalog) -> bool {
    let is_exact = |command: &Command| {
        let (words, is_open_ended) = words(command);
        !is_open_ended && words.iter().any(|word| word.kind == WordKind::Operand)
    };
    let spells_a_script = |command: &Command| {
        !words(command).0.is_empty() || command.options.iter().any(|option| option.value.is_some())
    };
    let (wide_words, narrow_words) = (words(wide).0, words(narrow).0);
    text_covers(wide.program_path.as_deref(), narrow.program_path.as_deref())
        && wide_words.iter().zip(narrow_words).all(|(wide, narrow)| word_covers(wide, narrow))
        && (!is_exact(wide) || is_exact(narrow) && wide_words.len() == narrow_words.len())
        && (spells_a_script(wide) || !spells_a_script(narrow) || !catalog.reads_a_script(narrow))
        && narrow.options.iter().all(|given| {
            let mut named = wide.options.iter().filter(|wanted| wanted.name == given.name).peekable();
            match named.peek() {
                Some(_) => named.any(|wanted| value_covers(wanted, given)),
                None => narrow.entry.is_none() && !given.is_variable() || catalog.adds_nothing(narrow, given),
            }
        })
}

/// Whether what it surely covers, loosening, it also surely catches.
pub fn is_regular(pattern: &RunPattern, catalog: &Catalog) -> bool {
    let commands = pattern.commands(catalog);
    is_chain(commands)
        && commands.iter().all(|command| command.program.as_ref().is_some_and(|name| !name.contains('*')))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::action::{Call, EmptyDisk, Place, Surroundings, Truth, read_call};
    use crate::policy::pattern::Scene;
    use crate::policy::{PatternKind, Sort};

    const PATTERNS: &str = "*|git|git *|git p*|git push|git push *|git push **|git push origin|git push origin *|git push origin main|\
        git push main|git push * main|git push -f|git push --force|git push -v|git push origin +main|git -C api push|git -c a=b push|\
        git stash|git stash drop|git log|git log -p|git log --oneline|git commit -m a|git commit -m a*|git commit -m *|git reset|\
        git reset --hard|git checkout|git checkout -b a|rm|rm -r|rm -rf|rm a|rm a b|rm b|rm a*|rm *.o|rm ./a|rm ../a|rm /a|rm ~/a|rm **|\
        sed|sed -n|sed -i|sed -i s/a/b/|sed 'w b'|find|find . -delete|find . -name a|sudo|sudo rm|sudo rm a|sudo *|sudo env rm -r|env|sudo git push|xargs rm|sudo true|true|tsc|npx|npx tsc|npx tsc -b|\
        python|python -m pytest|python -m *|python a.py|python *.py|A=1 cargo test|cargo test|cargo test --release|cargo test --other|\
        cargo test --config a=b|tool|tool a|tool a b|tool --flag|tool -x a|./tool|./tool a|./t*|t*|npm run|npm run a|npm run a*|npm test|\
        dd **|dd if=*|dd if=**|dd if=a|dd of=a|dd if=/a";
    const ENDINGS: [&str; 10] =
        ["", " a", " b a", " \"$x\"", " $x", " -f", " --other", " -- a", " rm a", " -i"];

    #[test]
    fn every_fact_holds_for_every_line() {
        let (catalog, place) = (Catalog::default(), Place::imaginary());
        let kinds = PATTERNS
            .split('|')
            .flat_map(|text| PatternKind::parse(Sort::Run, text, &catalog).into_iter().flatten());
        let runs: Vec<RunPattern> = kinds
            .filter_map(|kind| if let PatternKind::Run(run) = kind { Some(run) } else { None })
            .collect();
        let pairs = (0..runs.len()).flat_map(|wide| (0..runs.len()).map(move |narrow| (wide, narrow)));
        let facts: Vec<_> = pairs
            .filter(|(wide, narrow)| catches(&runs[*wide], &runs[*narrow], &catalog))
            .map(|(wide, narrow)| (wide, narrow, covers(&runs[wide], &runs[narrow], &catalog)))
            .collect();
        assert!(facts.iter().filter(|(wide, narrow, covers)| wide != narrow && *covers).count() > 60);
        let inside: Vec<(&RunPattern, &RunPattern)> = runs
            .iter()
            .flat_map(|wide| runs.iter().map(move |narrow| (wide, narrow)))
            .filter(|(wide, narrow)| catches_inside(wide, narrow, &catalog))
            .collect();
        assert!(inside.len() > 10);
        let starts = runs
            .iter()
            .flat_map(|run| ["", "cd \"$d\"; ", "A=1 "].map(|before| format!("{before}{}", run.example())));
        for line in starts.flat_map(|start| ENDINGS.map(|ending| format!("{start}{ending}"))) {
            let call = Call::shell(&line);
            let reading =
                read_call(&call, Surroundings { catalog: &catalog, place: &place, disk: &EmptyDisk });
            let scene = Scene {
                commands: &reading.commands,
                place: &place,
                trusts_project: true,
                disk: &EmptyDisk,
                catalog: &catalog,
            };
            let in_call = |run: &RunPattern| {
                let owners = reading.actions.iter().filter_map(|action| action.command);
                Truth::any(
                    owners
                        .flat_map(|at| Command::chain(&reading.commands, at))
                        .map(|at| run.catches(at, scene)),
                )
            };
            for (wide, narrow) in &inside {
                assert!(
                    in_call(wide) >= in_call(narrow),
                    "`{}` and `{}` on `{line}`",
                    wide.text,
                    narrow.text
                );
            }
            for action in &reading.actions {
                let truths = |run: &RunPattern| {
                    let chain =
                        action.command.into_iter().flat_map(|at| Command::chain(&reading.commands, at));
                    let caught =
                        chain.map(|at| (at, run.catches(at, scene))).filter(|(_, truth)| *truth != Truth::No);
                    caught.fold([Truth::No; 2], |[tight, loose], (at, truth)| {
                        [tight.max(truth), loose.max(run.covers(at, action, scene))]
                    })
                };
                let truths: Vec<[Truth; 2]> = runs.iter().map(truths).collect();
                for (wide, narrow, covers) in &facts {
                    let holds =
                        (0..=usize::from(*covers)).all(|way| truths[*wide][way] >= truths[*narrow][way]);
                    assert!(
                        holds,
                        "`{}` and `{}` on `{line}`: {action:?}",
                        runs[*wide].text, runs[*narrow].text
                    );
                }
                for (run, [tight, loose]) in runs.iter().zip(truths) {
                    assert!(
                        loose < Truth::Yes || tight == loose || !is_regular(run, &catalog),
                        "`{}` on `{line}`",
                        run.text
                    );
                }
            }
        }
    }
}
