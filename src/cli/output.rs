//! Results on stdout and diagnostics on stderr, in colour where that is wanted.
//!
//! Everything is written with its styles, miette's reports too, and these streams strip them. So there is
//! one decision about colour, and it honours `NO_COLOR` and `CLICOLOR_FORCE`.

use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::text::printable;

/// A name or heading.
pub const BOLD: Style = Style::new().bold();
/// A detail.
pub const DIM: Style = Style::new().dimmed();
/// An error, or `deny`.
pub const RED: Style = AnsiColor::Red.on_default().bold();
/// A warning, or `ask`.
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
/// Success, or `allow`.
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
/// Advice.
pub const CYAN: Style = AnsiColor::Cyan.on_default();

// The `--json` flag of a command that prints a result.
#[expect(missing_docs, reason = "clap would print a doc comment in place of the command's own summary")]
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Prints `value` under `--json`, and else the text that `human` makes.
    pub fn print(self, value: &impl Serialize, human: impl FnOnce() -> String) -> io::Result<()> {
        if self.json { json(value) } else { print(&human()) }
    }
}

/// Prints text, which may hold styles, on stdout. Unlike `print!`, it does not panic on a closed pipe.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Prints a value on stdout as one line of JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut stdout, value)?;
    stdout.write_all(b"\n")?;
    stdout.flush()
}

/// Prints text, which may hold styles, on stderr. If that fails, there is nowhere left to say so.
pub fn diagnostic(text: &str) {
    // Stripped in memory: on the unbuffered stream, each run between two styles would be a system call.
    let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    styled.write_all(text.as_bytes()).and_then(|()| io::stderr().write_all(&styled.into_inner())).ok();
}

/// Asks on stderr, and says whether the person answers yes.
pub fn confirm(question: &str) -> io::Result<bool> {
    diagnostic(&format!("{question} [y/N] "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Prints an error, and its help if there is any.
pub fn error(message: &str, help: &str) {
    diagnostic(&labelled(RED, "error", message, help));
}

/// Prints a warning, and its help if there is any.
pub fn warning(message: &str, help: &str) {
    diagnostic(&labelled(YELLOW, "warning", message, help));
}

/// A message after its label, with the help below.
pub fn labelled(style: Style, label: &str, message: &str, help: &str) -> String {
    format!("{style}{label}{style:#}: {BOLD}{}{BOLD:#}\n{}", printable(message), help_line(help))
}

/// The line that gives a fix, or nothing if there is none.
pub fn help_line(help: &str) -> String {
    if help.is_empty() { String::new() } else { format!("  {CYAN}help:{CYAN:#} {}\n", printable(help)) }
}

/// Rows of plain cells as aligned columns, with the first in bold.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |cell: &str| printable(cell).chars().count();
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or_default());
    let mut text = String::new();
    for row in rows {
        let mut line = String::new();
        for (column, (cell, most)) in row.iter().zip(widths).enumerate() {
            let style = if column == 0 { BOLD } else { Style::new() };
            line += &format!("{style}{}{style:#}{}", printable(cell), " ".repeat(most - width(cell) + 2));
        }
        text += line.trim_end();
        text.push('\n');
    }
    text
}
