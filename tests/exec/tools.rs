//! The file, search and shell tools act on what was judged, and on nothing else.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::script::{Api, KEY, exec, holds, low, shell, told, unguarded};
use crate::support::{Scratch, as_people_save};

fn pipe(scratch: &Scratch) {
    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
}

#[test]
fn paths_start_from_the_working_folder_or_the_home() {
    let scratch = unguarded();
    scratch.write("sub/here", "").write("~/far/inner/x", "").link("sub/link", "~/far/inner");
    let write = |path| low("write_file", json!({"path": path, "content": "new"}));
    let pwd = |cwd| low("run_shell", json!({"command": "pwd", "cwd": cwd}));
    let writes = ["deep/a", "~/b", "$HOME/c", "link/../d"].map(write);
    let others = [low("list_files", json!({})), pwd("link"), pwd("link/.."), pwd("~")];
    let model = Api::Anthropic.making(&scratch, &[writes, others].concat());
    exec(&scratch, &[]).cwd(scratch.path("sub")).run().exits(0);
    assert_eq!(["sub/deep/a", "~/b", "sub/$HOME/c", "~/far/d"].map(|name| scratch.read(name)), ["new"; 4]);
    let told = model.told();
    assert_eq!(told[4], "$HOME/\ndeep/\nhere\nlink/\n");
    for (told, end) in told[5..].iter().zip(["/proj/sub/link\n", "/home/far\n", "/home\n"]) {
        assert!(told.ends_with(end), "{told}");
    }
}

#[test]
fn an_edit_keeps_links_permissions_and_the_way_the_file_was_saved() {
    for (old, new) in as_people_save("one\ntwo\n").into_iter().zip(as_people_save("1\n2\n")) {
        let scratch = unguarded();
        scratch.write("real", old).link("link", "real");
        fs::set_permissions(scratch.path("real"), Permissions::from_mode(0o750)).unwrap();
        told(&scratch, &[low("edit_file", json!({"path": "link", "search": "one\ntwo", "replace": "1\n2"}))]);
        assert_eq!(fs::read(scratch.path("real")).unwrap(), new);
        assert!(scratch.path("link").is_symlink());
        assert_eq!(scratch.permissions("real"), 0o750);
    }
}

#[test]
fn an_edit_that_is_not_clear_changes_nothing() {
    let scratch = unguarded();
    scratch.write("a", "x x").write("b", "x x");
    let edit = |path, search, all| {
        low("edit_file", json!({"path": path, "search": search, "replace": "y", "all": all}))
    };
    let told = told(
        &scratch,
        &[edit("a", "x", false), edit("a", "z", false), edit("no/a", "x", false), edit("b", "x", true)],
    );
    holds(&told.concat(), &["occurs 2 times", "does not hold", "does not exist"]);
    assert_eq!([scratch.read("a"), scratch.read("b")], ["x x", "y y"]);
    assert!(!scratch.path("no").exists());
}

#[test]
fn pipes_and_devices_are_refused_at_once() {
    let scratch = unguarded();
    pipe(&scratch);
    scratch.write(".git/HEAD", "").link(".gitignore", "pipe").link(".ignore", "pipe");
    let read = |path| low("read_file", json!({"path": path}));
    let grep = |path| low("grep", json!({"pattern": "word", "path": path}));
    let write = low("write_file", json!({"path": "pipe", "content": "x"}));
    let told = told(
        &scratch,
        &[read("pipe"), read("/dev/zero"), read("/dev/stdin"), write, grep("pipe"), grep(".")],
    );
    told[..5].iter().for_each(|told| holds(told, &["not a"]));
    assert_eq!(told[5], "nothing matches");
}

#[test]
fn a_long_file_is_read_in_parts() {
    let scratch = unguarded();
    scratch.write("long", (1..=20_000).map(|line| format!("line {line}\n")).collect::<String>());
    let told = told(
        &scratch,
        &[
            low("read_file", json!({"path": "long"})),
            low("read_file", json!({"path": "long", "offset": 20_000})),
        ],
    );
    let (last, next) = told[0].rsplit_once("\n[the file goes on; read on with `offset` ").unwrap();
    assert!(last.ends_with(&format!("line {}", next.trim_end_matches(']').parse::<u32>().unwrap() - 1)));
    assert_eq!(told[1], "line 20000\n");
}

#[test]
fn searches_stay_within_what_was_judged() {
    let scratch = Scratch::new();
    scratch
        .write("src/a.rs", "one\nTODO two\nthree\n")
        .write("src/deep/b.rs", "todo\n")
        .write("src/c.txt", "TODO\n");
    scratch
        .write(".env", "TODO secret\n")
        .write("~/outside/d.rs", "TODO outside\n")
        .write("built/e.rs", "TODO\n");
    scratch
        .link("src/folder", "~/outside")
        .link("src/file.rs", ".env")
        .write(".git/HEAD", "")
        .write(".gitignore", "built\n");
    let told = told(
        &scratch,
        &[
            low("grep", json!({"pattern": "todo", "glob": "*.rs"})),
            low("grep", json!({"pattern": "TODO", "path": "src/a.rs", "context": 1, "case_sensitive": true})),
            low("grep", json!({"pattern": "todo", "path": "src", "limit": 1})),
            low("grep", json!({"pattern": "todo", "glob": "{.env,x}"})),
            low("glob", json!({"pattern": "**/*.rs"})),
            low("glob", json!({"pattern": "*.rs", "cwd": "src"})),
            low("glob", json!({"pattern": "{..,x}/outside/*"})),
        ],
    );
    assert_eq!(told[0], "src/a.rs:2:TODO two\nsrc/deep/b.rs:1:todo\n");
    assert_eq!(told[1], "src/a.rs-1-one\nsrc/a.rs:2:TODO two\nsrc/a.rs-3-three\n");
    assert!(told[2].starts_with("src/a.rs:2:TODO two\n[there are more"), "{}", told[2]);
    assert_eq!(told[4..], ["src/a.rs\nsrc/deep/b.rs\n", "a.rs\n", "nothing matches"]);
    assert!(!told.concat().contains("secret") && !told.concat().contains("outside"), "{told:?}");
}

#[test]
fn bash_runs_the_line_and_nothing_else() {
    let scratch = unguarded();
    scratch.write("start-up", "touch by-start-up\n").write("~/elsewhere/sub/x", "");
    let model =
        Api::Anthropic.making(&scratch, &[shell("ls; [[ a == a ]] && cd sub; cat; echo oops >&2; exit 3")]);
    let run = exec(&scratch, &[])
        .env("BASH_ENV", scratch.path("start-up"))
        .env("CDPATH", scratch.path("~/elsewhere"));
    run.env("BASH_FUNC_ls%%", "() { touch by-function; }").stdin("not for cat").run().exits(0);
    let told = &model.told()[0];
    holds(told, &["exit status: 3\n[stdout]\nstart-up\n\n[stderr]", "sub: No such file", "oops"]);
    assert!(!scratch.path("by-start-up").exists() && !scratch.path("by-function").exists());
}

#[test]
fn keys_reach_neither_a_child_nor_the_model() {
    let scratch = unguarded();
    let model = Api::OpenAi
        .making(&scratch, &[shell("env > seen"), low("read_file", json!({"path": "~/.apx/config.json"}))]);
    let run =
        exec(&scratch, &[]).env("GROQ_API_KEY", "short").env("ANTHROPIC_API_KEY", "dummy-of-another-engine");
    run.env("COPY", format!("Bearer {KEY}"))
        .env("OTHER", "dummy-of-another-engine")
        .env("KEPT", "yes")
        .run()
        .exits(0);
    let seen = scratch.read("seen");
    assert!(seen.contains("KEPT=yes") && !seen.contains("dummy") && !seen.contains("API_KEY"), "{seen}");
    assert!(!model.request(1).to_string().contains(KEY));
    holds(&model.told()[1], &["[API key withheld]"]);
}

#[test]
fn output_and_time_are_bounded() {
    let scratch = unguarded();
    let slow = low("run_shell", json!({"command": "echo begun; sleep 600", "timeout_s": 1}));
    let told = told(&scratch, &[shell("seq 1 200000"), slow, shell("sleep 600 & echo left")]);
    holds(&told[0], &["\n1\n2\n", "bytes left out", "\n200000\n"]);
    assert!(told[0].len() < 1 << 16);
    holds(&told[1], &["ended after 1 s", "begun"]);
    holds(&told[2], &["exit status: 0", "left"]);
}

#[test]
fn ctrl_c_ends_the_whole_group_and_exits_130() {
    let scratch = unguarded();
    pipe(&scratch);
    Api::OpenAi.making(
        &scratch,
        &[shell("trap '' TERM; exec > pipe; sleep 600 & echo begun; wait"), shell("touch made")],
    );
    let mut apx = exec(&scratch, &[]).command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut pipe = BufReader::new(File::open(scratch.path("pipe")).unwrap());
    pipe.read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&apx), Signal::INT).unwrap();
    assert_eq!(apx.wait().unwrap().code(), Some(130));
    // The pipe ends only once the last process that holds it has.
    assert_eq!(io::read_to_string(pipe).unwrap(), "");
    assert!(!scratch.path("made").exists());
}
