//! `apx policy diff`, on policies of 200 rules and of 2,000.

use std::fs;

use serde_json::Value;

use crate::Outcome;
use crate::inputs::{Machine, mixed_rules};
use crate::processes::{peak_memory, run};
use crate::timing::{heading, medians, shown};

/// What becomes of a line, given its number and how many there are.
type Edit = fn(&str, usize, usize) -> String;

const ARGUMENTS: [&str; 5] = ["policy", "diff", "old.apxp", "new.apxp", "--json"];

fn renamed(line: &str, number: usize) -> String {
    line.replacen(&number.to_string(), &format!("{number}x"), 1)
}

pub fn all(apx: &str) -> Outcome {
    let edits: [(&str, Edit); 3] = [
        ("Ten lines changed", |line, number, count| {
            let step = count / 10;
            if number % step == number / step { renamed(line, number) } else { line.into() }
        }),
        ("Every line changed", |line, number, _| renamed(line, number)),
        ("Each plain rule split in two, which is no change", |line, _, _| {
            let is_plain = line.ends_with('"') && !line.contains("==") && !line.contains("because");
            let halves = ["when", "unless"].map(|word| format!("{line} {word} agent == \"a\""));
            if is_plain { halves.join("\n") } else { line.into() }
        }),
    ];
    heading(&[
        "`diff`",
        "200 rules (target: 1 s)",
        "2,000 rules (target: 20 s)",
        "Peak memory (target: 500 MB)",
        "Undecided",
    ]);
    for (name, edit) in edits {
        let (small, large) = (compared(apx, 200, edit)?, compared(apx, 2000, edit)?);
        println!(
            "| {name} | {} | {} | {} | {} |",
            shown(small.0),
            shown(large.0),
            large.1,
            small.2 + large.2
        );
    }
    Ok(())
}

/// The time, the peak memory, and how many entries are undecided.
fn compared(apx: &str, rules: usize, edit: Edit) -> Outcome<(f64, String, usize)> {
    let (machine, old, mut undecided) = (Machine::new(None)?, mixed_rules(rules), 0);
    let new = old.lines().enumerate().map(|(number, line)| edit(line, number, rules) + "\n");
    fs::write(machine.project.join("new.apxp"), new.collect::<String>())?;
    fs::write(machine.project.join("old.apxp"), old)?;
    let mut compare = || -> Outcome {
        let report: Value = run(machine.command(apx, &ARGUMENTS), "", 0)?[0].parse()?;
        undecided = report["undecided"].as_array().ok_or("no report")?.len();
        Ok(())
    };
    let [time] = medians(3, 1, [&mut compare])?;
    Ok((time, peak_memory(&machine, apx, &ARGUMENTS, ""), undecided))
}
