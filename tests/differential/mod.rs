//! Runs harmless lines with real bash, and asserts that apx foresaw all that they did.
//!
//! `APX_SEEDS=0..20000 cargo test generated_lines` tries more lines than the usual few hundred.

mod bash;
mod lines;
mod mended;
mod size;

use self::bash::Bench;

#[test]
fn generated_lines_do_nothing_that_apx_missed() {
    let seeds = std::env::var("APX_SEEDS").unwrap_or_else(|_| "0..300".into());
    let (from, to) = seeds.split_once("..").expect("`APX_SEEDS` is a range such as 0..300");
    let (bench, seeds) = (Bench::new(), from.parse().unwrap()..to.parse().unwrap());
    let trials: Vec<_> = seeds.map(|seed| (seed, bench.trial(&lines::line(seed)))).collect();
    let mut missed: Vec<String> = trials
        .iter()
        .filter(|(_, trial)| !trial.missed.is_empty())
        .map(|(seed, trial)| format!("seed {seed}: {trial}"))
        .collect();
    missed.sort_by_key(String::len);
    assert!(
        missed.is_empty(),
        "{} lines, the shortest:\n{}",
        missed.len(),
        missed[..missed.len().min(12)].join("\n")
    );

    // Giving up on a line, or a line that does nothing, would pass the test above.
    let telling = trials.iter().filter(|(_, trial)| !trial.is_marked && trial.deeds > 0).count();
    let deeds: usize =
        trials.iter().filter(|(_, trial)| !trial.is_marked).map(|(_, trial)| trial.deeds).sum();
    println!("{telling} of {} lines were compared, with {deeds} programs and files", trials.len());
    assert!(telling * 3 >= trials.len() * 2, "only {telling} of {} lines were compared", trials.len());
}
