//! The prompt, in a pseudo-terminal.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use super::mcp::{greet, name_server};
use super::script::{APIS, Api, Wish, exec, holds, low, outcomes, shell};
use super::server::{Server, ok, response};
use crate::support::{Run, Scratch};

const QUESTION: &str = "Run it? ";

/// apx with a terminal for all three streams.
struct Screen {
    apx: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Screen {
    fn open(run: Run, typed_ahead: &str) -> Self {
        let mut keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
        let terminal =
            OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(name).unwrap();
        keyboard.write_all(typed_ahead.as_bytes()).unwrap();
        let stream = || terminal.try_clone().unwrap();
        let apx = run
            .env("NO_COLOR", "1")
            .command
            .stdin(stream())
            .stdout(stream())
            .stderr(stream())
            .spawn()
            .unwrap();
        let (mut screen, (sender, output)) = (keyboard.try_clone().unwrap(), channel());
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut buffer) {
                sender.send(buffer[..count].to_vec()).ok();
            }
        });
        Self { apx, keyboard, output, unread: Vec::new() }
    }

    /// All that is shown until `words` are.
    #[track_caller]
    fn until(&mut self, words: &str) -> String {
        loop {
            let shown = String::from_utf8_lossy(&self.unread).replace("\r\n", "\n");
            if shown.contains(words) {
                self.unread.clear();
                return shown;
            }
            let Ok(more) = self.output.recv_timeout(Duration::from_secs(60)) else {
                panic!("no `{words}` in:\n{shown}")
            };
            self.unread.extend(more);
        }
    }

    /// Waits for a question, answers it, and gives what was shown.
    #[track_caller]
    fn answer(&mut self, question: &str, answer: &str) -> String {
        let shown = self.until(question);
        writeln!(self.keyboard, "{answer}").unwrap();
        shown
    }

    /// Waits for the reply, with no question before it.
    #[track_caller]
    fn done(mut self) -> String {
        let shown = self.until("done\n");
        assert!(self.apx.wait().unwrap().success(), "{shown}");
        shown
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.apx.kill().ok();
        self.apx.wait().ok();
    }
}

fn attend(scratch: &Scratch) -> Screen {
    Screen::open(exec(scratch, &[]), "")
}

fn write(path: &str, content: &str) -> Wish {
    low("write_file", json!({"path": path, "content": content}))
}

#[test]
fn once_is_once_and_no_takes_a_word_to_the_model() {
    for api in APIS {
        let scratch = Scratch::new();
        let model = api.making(
            &scratch,
            &[shell("echo x >> count"), shell("echo x >> count"), shell("echo x >> count")],
        );
        let mut screen = attend(&scratch);
        let shown = screen.answer(QUESTION, "y");
        holds(
            &shown,
            &["echo x >> count", "writes count: it changes files", "automatico.apxp:", "default ask write"],
        );
        screen.answer(QUESTION, "");
        screen.answer(QUESTION, "n once is enough");
        screen.until(QUESTION);
        screen.keyboard.write_all(b"\x04").unwrap();
        screen.done();
        assert_eq!(scratch.read("count"), "x\n");
        holds(&model.told()[1], &["refused", "once is enough"]);
        holds(&model.told()[2], &["refused"]);
        holds(&scratch.run("log").ok().stdout, &["approved", "refused"]);
    }
}

#[test]
fn the_rest_of_the_run_covers_the_lines_shown_and_no_more() {
    let scratch = Scratch::new();
    scratch.write("a", "same\nold\n");
    Api::OpenAi.making(&scratch, &[write("a", "same\nnew\n"), write("a", "newer"), write("b", "")]);
    let mut screen = attend(&scratch);
    holds(&screen.answer(QUESTION, "r"), &["     same\n    -old\n    +new\n", "allow write \"./a\""]);
    holds(&screen.answer(QUESTION, "n"), &["path: b"]);
    screen.done();
    assert_eq!(scratch.read("a"), "newer");
    assert!(!scratch.path("b").exists() && !scratch.home.policy().exists());
}

#[test]
fn always_appends_the_lines_shown() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/policy.apxp", "# mine\r\nallow run \"true\"");
    Api::Anthropic.making(&scratch, &[shell("touch a"), shell("touch a")]);
    let mut screen = attend(&scratch);
    holds(&screen.answer(QUESTION, "a"), &["~/.apx/policy.apxp:\n       allow run \"touch a\"\n"]);
    screen.done();
    assert_eq!(
        scratch.read("~/.apx/policy.apxp"),
        "# mine\r\nallow run \"true\"\r\nallow run \"touch a\"\r\n"
    );
    Api::Anthropic.making(&scratch, &[shell("touch a"), shell("touch b")]);
    assert_eq!(outcomes(&scratch, &[]), ["ran", "unattended"]);
}

#[test]
fn where_no_narrow_rule_helps_the_prompt_says_so_and_remembers_only_the_call() {
    let scratch = Scratch::new();
    scratch.write("name", "made").write("other", "not-made").write("make.sh", "touch \"$1\"");
    let high = ("run_shell", json!({"command": "ls", "security_risk": "HIGH"}));
    let unknown = |file: &str| shell(&format!("bash make.sh \"$(head {file})\""));
    Api::OpenAi.making(&scratch, &[high.clone(), high, unknown("name"), unknown("name"), unknown("other")]);
    let mut screen = attend(&scratch);
    holds(&screen.answer(QUESTION, "a"), &["not always: the model itself graded", "this very call"]);
    screen.answer(QUESTION, "r");
    holds(&screen.answer(QUESTION, "a"), &["head name", "much more than this call", "this very call"]);
    screen.answer("Type `yes`", "y");
    screen.answer(QUESTION, "r");
    holds(&screen.answer(QUESTION, "n"), &["head other"]);
    screen.done();
    assert!(
        scratch.path("made").exists()
            && !scratch.path("not-made").exists()
            && !scratch.home.policy().exists()
    );
}

#[test]
fn what_was_typed_ahead_answers_nothing() {
    let scratch = Scratch::new();
    Api::OpenAi.making(&scratch, &[shell("touch a"), shell("touch b")]);
    let mut screen = Screen::open(exec(&scratch, &[]), "y\ny\n");
    screen.answer(QUESTION, "n\ny");
    screen.answer(QUESTION, "n");
    screen.done();
    assert!(!scratch.path("a").exists() && !scratch.path("b").exists());
}

#[test]
fn control_characters_are_shown_and_never_obeyed() {
    let (scratch, api) = (Scratch::new(), Api::OpenAi);
    let calls = [shell("touch a #\u{1b}[2K\rls\necho \u{202e}"), write("b\u{1b}[1A", "\u{1b}]0;x\u{7}")];
    api.serve(&scratch, [ok(&api.body("\u{1b}[2Jhi", &calls)), api.says("\u{9b}2J\ndone")]);
    let mut screen = attend(&scratch);
    let shown = screen.answer(QUESTION, "n") + &screen.answer(QUESTION, "n") + &screen.done();
    holds(
        &shown,
        &[r"touch a #\u{1b}[2K\rls", r"│ echo \u{202e}", r"+\u{1b}]0;x\u{7}", r"\u{1b}[2Jhi", r"\u{9b}2J"],
    );
    assert!(!shown.contains(|c: char| c != '\n' && apx::text::is_unprintable(c)), "{shown:?}");
}

#[test]
fn ctrl_c_at_the_prompt_runs_nothing() {
    let scratch = Scratch::new();
    Api::OpenAi.making(&scratch, &[shell("touch a")]);
    let mut screen = attend(&scratch);
    screen.until(QUESTION);
    kill_process(Pid::from_child(&screen.apx), Signal::INT).unwrap();
    assert_eq!(screen.apx.wait().unwrap().code(), Some(130));
    assert!(!scratch.path("a").exists());
}

#[test]
fn an_unattended_call_waits_for_approve_which_lets_it_through_once() {
    let scratch = Scratch::new();
    name_server(&scratch, ".mcp.json", "x", json!({}));
    let calls = [shell("echo x >> count"), greet()];
    Api::OpenAi.making(&scratch, &calls);
    let shown = Screen::open(exec(&scratch, &[]).env("APX_UNATTENDED", "1"), "").done();
    for id in shown.split("`apx approve ").skip(1).map(|rest| rest.split('`').next().unwrap()) {
        let mut screen = Screen::open(scratch.apx(&["approve", id]), "");
        screen.answer("[y/N]", "y");
        screen.until("Approved");
    }
    Api::OpenAi.making(&scratch, &[&calls[..], &calls[..1]].concat());
    assert_eq!(outcomes(&scratch, &[]), ["approved", "approved", "approved", "unattended"]);
    assert_eq!(scratch.read("count"), "x\n");
}

#[test]
fn a_yes_covers_a_redirect_within_the_server_and_no_denied_file() {
    let scratch = Scratch::new();
    scratch
        .write("~/.apx/policy.apxp", "deny read \"./private\"\n")
        .write("private/a", "word")
        .write("public/a", "word");
    let site = Server::scripted([response(302, &["location: /b"], ""), response(200, &[], "page")]);
    let model = Api::OpenAi.making(
        &scratch,
        &[low("http_get", json!({"url": site.url})), low("grep", json!({"pattern": "word"}))],
    );
    let mut screen = attend(&scratch);
    screen.answer(QUESTION, "y");
    holds(&screen.answer(QUESTION, "y"), &["reaches private"]);
    screen.done();
    assert_eq!(model.told(), ["HTTP 200 OK\n\npage", "public/a:1:word\n"]);
}

#[test]
fn the_model_can_ask_the_person_if_there_is_one() {
    let scratch = Scratch::new();
    let questions = [(
        "ask_questions",
        json!({"questions": [{"question": "Colour?", "options": ["red", "blue"]}, "Why?"]}),
    )];
    let model = Api::OpenAi.making(&scratch, &questions);
    let mut screen = attend(&scratch);
    holds(&screen.answer("Your answer: ", "2"), &["Colour?", "2. blue"]);
    screen.answer("Your answer: ", "taste");
    screen.done();
    holds(&model.told()[0], &[r#""answer":"blue""#, r#""answer":"taste""#]);
    holds(&super::script::told(&scratch, &questions)[0], &["Nobody is there"]);
}
