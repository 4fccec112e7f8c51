//! The person at the terminal, if there is one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::os::fd::AsFd;

use rustix::termios::{QueueSelector, tcflush};

use super::{progress, prompt};
use crate::agent::{Answer, Console, Event, Pause};
use crate::cli::output::{self, BOLD};
use crate::machine::home::is_unattended;
use crate::text::printable;

/// Shows a run on stderr, and reads answers from the keyboard.
pub struct Terminal {
    keyboard: Option<File>,
}

impl Terminal {
    /// Somebody can be asked only if they would see the question. The prompt of the run may have used up stdin.
    pub fn find() -> Self {
        let is_attended = io::stderr().is_terminal() && !is_unattended();
        let open = || match io::stdin() {
            stdin if stdin.is_terminal() => stdin.as_fd().try_clone_to_owned().map(File::from),
            _ => File::open("/dev/tty"),
        };
        Self { keyboard: is_attended.then(open).and_then(Result::ok) }
    }

    /// Shows a question, and reads one line. What was typed before the question is thrown away.
    pub fn read_line(&mut self, question: &str) -> Option<String> {
        let keyboard = self.keyboard.as_ref()?;
        let mut line = Vec::new();
        if tcflush(keyboard, QueueSelector::IFlush).is_ok() {
            output::diagnostic(question);
            BufReader::new(keyboard).read_until(b'\n', &mut line).ok();
        }
        if line.is_empty() {
            output::diagnostic("\n");
            return None;
        }
        Some(String::from_utf8_lossy(&line).trim().to_owned())
    }
}

impl Console for Terminal {
    fn show(&mut self, event: Event<'_>) {
        output::diagnostic(&progress::text(&event));
    }

    fn can_ask(&self) -> bool {
        self.keyboard.is_some()
    }

    fn confirm(&mut self, pause: &Pause<'_>) -> Answer {
        prompt::ask(self, pause).unwrap_or(Answer::No(String::new()))
    }

    fn inquire(&mut self, question: &str, options: &[&str]) -> Option<String> {
        let listed: String =
            (1..).zip(options).map(|(number, it)| format!("  {number}. {}\n", printable(it))).collect();
        let asked = format!(
            "\n{BOLD}The model asks:{BOLD:#}\n{}{listed}Your answer: ",
            progress::lines(question, "  │ ")
        );
        let answer = self.read_line(&asked).filter(|answer| !answer.is_empty())?;
        let chosen = answer.parse().ok().and_then(|number: usize| options.get(number.checked_sub(1)?));
        Some(chosen.map_or(answer.clone(), |option| (*option).to_owned()))
    }
}
