//! Lines that are long or deep. They are only read, on the small stack of a test's thread.

use apx::Call;
use apx::action::{Catalog, EmptyDisk, Place, Reading, Surroundings, read_call};

const MANY: usize = 20_000;

fn read(line: &str) -> Reading {
    read_call(
        &Call::shell(line),
        Surroundings { catalog: &Catalog::default(), place: &Place::imaginary(), disk: &EmptyDisk },
    )
}

fn is_given_up(line: &str) -> bool {
    let reading = read(line);
    reading.past_limit.is_some() || reading.actions.iter().any(|action| action.unparsed)
}

#[test]
fn deep_nesting_is_given_up_before_the_stack_ends() {
    for (open, close) in [
        ("time ", ""),
        ("coproc ", ""),
        ("time a | ", ""),
        ("$((", "))"),
        ("$[", "]"),
        ("${a:-", "}"),
        ("${a[", "]}"),
        ("<(a ", ")"),
        ("{", ""),
    ] {
        let nest = format!("{}1{}", open.repeat(MANY), close.repeat(MANY));
        assert!(is_given_up(&nest) && is_given_up(&format!("a `{nest}`")), "{open}");
        assert_eq!(is_given_up(&format!("cat <<E\n{nest}\nE")), open.starts_with('$'), "{open}");
        assert!(!is_given_up(&format!("cat <<'E'\n{nest}\nE\necho '{nest}'")), "{open}");
    }
    for (open, close) in [("{ ", "}; "), ("if a; then ", "fi; "), ("for v in a; do ", "done; ")] {
        let function = |at: usize| format!("f{at}() {}f{}; {}", open.repeat(28), at + 1, close.repeat(28));
        assert!(is_given_up(&((0..31).map(function).collect::<String>() + "f0")), "{open}");
    }
}

#[test]
fn what_multiplies_is_refused_before_memory_ends() {
    let long = "a".repeat(60_000);
    for line in [
        format!("a=(x); {}", "a=(\"${a[@]}\" \"${a[@]}\"); ".repeat(40)),
        format!("x={long}; echo {}", "\"$x\"".repeat(MANY)),
        format!("echo {{1..4000}}'{long}'"),
        format!("for i in {{1..1000}}; do echo '{long}'; done"),
        (0..MANY).map(|at| format!("a{at}=1 ")).collect(),
        format!("read {}", (0..MANY).map(|at| format!("a{at} ")).collect::<String>()),
    ] {
        assert!(read(&line).past_limit.is_some(), "{}", &line[..30]);
    }
}

#[test]
fn a_glob_sees_copies_and_files_like_options_that_the_line_makes() {
    for (maker, name) in [("touch ./-delete", "-delete"), ("ln -s ~/.netrc b", "b")] {
        let reading = read(&format!("{maker}; frobnicate *"));
        assert_eq!(reading.commands[1].words[0].text.as_deref(), Some(name));
    }
}
