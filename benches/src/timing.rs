//! Medians of runs that take turns, so that a slow spell of the machine falls on all alike.

use std::time::Instant;

use crate::Outcome;

/// Something to time.
pub type Job<'a> = &'a mut dyn FnMut() -> Outcome;

/// The median seconds of each job, over `rounds` rounds of `batch` runs.
pub fn medians<const JOBS: usize>(
    rounds: usize,
    batch: u32,
    mut jobs: [Job<'_>; JOBS],
) -> Outcome<[f64; JOBS]> {
    let mut times = [const { Vec::new() }; JOBS];
    for _ in 0..rounds {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            (0..batch).try_for_each(|_| job())?;
            times.push(start.elapsed().as_secs_f64() / f64::from(batch));
        }
    }
    Ok(times.map(median))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// Seconds in the unit that suits them.
pub fn shown(seconds: f64) -> String {
    let (value, unit) = [(1.0, "s"), (1e3, "ms")]
        .into_iter()
        .map(|(scale, unit)| (seconds * scale, unit))
        .find(|(value, _)| *value >= 1.0)
        .unwrap_or((seconds * 1e6, "µs"));
    format!("{value:.*} {unit}", if value < 10.0 { 2 } else { usize::from(value < 100.0) })
}

/// Starts a Markdown table.
pub fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
