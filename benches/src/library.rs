//! A whole call through the library, on the real disk.

use std::hint::black_box;

use apx::{Call, Stage};
use shuck_parser::parser::Parser;

use crate::Outcome;
use crate::inputs::{Machine, mixed_rules};
use crate::timing::{heading, median, medians, shown};

pub fn whole_call(lines: &[String]) -> Outcome {
    let machines = [
        Machine::new(None)?,
        Machine::new(Some(&mixed_rules(10)))?,
        Machine::new(Some(&mixed_rules(10_000)))?,
    ];
    let [mut none, mut few, mut many] = machines.each_ref().map(Machine::gate);
    let mut times = [const { Vec::new() }; 4];
    for line in lines {
        let call = Call::shell(line);
        let decide = |gate: &mut apx::Gate| {
            if black_box(gate.decide(&call)).gate == Stage::Error {
                Err(format!("a fault on `{line}`").into())
            } else {
                Ok(())
            }
        };
        let mut parse = || -> Outcome {
            black_box(Parser::new(line).parse());
            Ok(())
        };
        // A walk of the whole disk takes long, and lies far above the median however often it is timed.
        let [first] = medians(1, 1, [&mut || decide(&mut none)])?;
        let each = if first > 0.01 {
            [medians(5, 1, [&mut parse])?[0], first, first, first]
        } else {
            medians(
                5,
                3,
                [&mut parse, &mut || decide(&mut none), &mut || decide(&mut few), &mut || decide(&mut many)],
            )?
        };
        times.iter_mut().zip(each).for_each(|(times, time)| times.push(time));
    }
    let mut growths: Vec<f64> = times[3].iter().zip(&times[2]).map(|(many, few)| many / few).collect();
    growths.sort_by(f64::total_cmp);
    let steep = growths.iter().filter(|growth| **growth > 2.0).count();
    let [parse, none, few, many] = times.map(median);
    heading(&[&format!("A whole call, median of {} commands", lines.len()), "Time", "Ratio", "Target"]);
    println!("| The shell parser alone | {} | | |", shown(parse));
    println!("| No policy | {} | {:.1}x the parser | at most 4x |", shown(none), none / parse);
    println!("| 10 mixed rules | {} | | |", shown(few));
    println!("| 10,000 mixed rules | {} | {:.2}x that at 10 | at most 2x |", shown(many), many / few);
    let most = growths.last().ok_or("there are no commands")?;
    println!("\n{steep} commands take more than twice as long at 10,000 rules, the worst {most:.0}x.");
    Ok(())
}
