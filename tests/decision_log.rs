//! The decision log.

use std::collections::BTreeSet;
use std::fs;
use std::thread;

use apx::action::Call;
use apx::eval::Decision;
use apx::machine::gate::{Gate, Options};
use apx::machine::log::{Log, Outcome, Record};
use apx::text::printable;

use crate::support::Scratch;

const STORED: &str = include_str!("fixtures/stored/log-1.jsonl");
const FILE: &str = "~/.apx/log/decisions.jsonl";

fn shell(line: &str) -> Record {
    let decision = Decision { reason: format!("runs {}", printable(line)), ..Decision::broken(&[]) };
    Record::new(Call::shell(line), &decision, "/srv/shop".into(), String::new())
}

fn all(log: &Log) -> Vec<Record> {
    log.records().unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_stored_record_is_read_and_written_the_same() {
    let (old, new) = (Scratch::bare(), Scratch::bare());
    let record = all(&Log::of(&old.write(FILE, STORED).home)).remove(0);
    assert_eq!((record.id.as_str(), record.outcome), ("00112233aabb", Some(Outcome::Unattended)));
    assert!(all(&Log::of(&new.home)).is_empty());
    Log::of(&new.home).append(record).unwrap();
    assert_eq!((new.read(FILE).as_str(), new.permissions(FILE)), (STORED, 0o600));
}

#[test]
fn a_record_is_one_masked_line_of_bounded_size() {
    let scratch = Scratch::bare();
    let log = Log::of(&scratch.home);
    log.append(shell("TOKEN=hunter2 make\ncat <<EOF\nprivate\nEOF")).unwrap();
    log.append(shell(&"ls ".repeat(100_000))).unwrap();
    let text = scratch.read(FILE);
    assert!(!text.contains("hunter2") && !text.contains("private") && text.len() < 20_000);
    assert_eq!(all(&log).iter().map(|record| record.cut).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn bad_lines_are_reported_and_hide_nothing() {
    let scratch = Scratch::bare();
    let log = Log::of(&scratch.write(FILE, format!("{{\"version\":2}}\n{STORED}{}", &STORED[..50])).home);
    let after = shell("ls");
    log.append(after.clone()).unwrap();
    let read: Vec<String> = log
        .records()
        .unwrap()
        .map(|item| item.map_or_else(|fault| fault.message, |record| record.id))
        .collect();
    assert!(read[0].contains("version `2`") && read[2].starts_with("line 3") && read[2].contains("torn"));
    assert_eq!([&read[1], &read[3]], ["00112233aabb", &after.id]);
    assert_eq!(log.newest(|_| true).unwrap(), Some(after));
}

#[test]
fn the_newest_match_is_found_across_blocks_and_files() {
    let scratch = Scratch::bare();
    let log = Log::of(&scratch.home).rotating_at(200_000);
    let records: Vec<Record> = (0..12).map(|size| shell(&"x".repeat(size * 9_000))).collect();
    for record in &records {
        log.append(record.clone()).unwrap();
    }
    let mut backwards = Vec::new();
    let none = log.newest(|record| {
        backwards.insert(0, record.clone());
        false
    });
    assert_eq!((none.unwrap(), &backwards), (None, &all(&log)));
    assert!(backwards.iter().map(|record| &record.id).eq(records.iter().map(|record| &record.id)));
}

#[test]
fn fifty_writers_lose_nothing_across_rotations() {
    let scratch = Scratch::bare();
    let log = &Log::of(&scratch.home).rotating_at(50_000);
    thread::scope(|scope| {
        for _ in 0..50 {
            scope.spawn(|| (0..20).for_each(|_| log.append(shell("ls")).unwrap()));
        }
    });
    assert_eq!(all(log).into_iter().map(|record| record.id).collect::<BTreeSet<_>>().len(), 1000);
    assert!(scratch.path("~/.apx/log/decisions.1.jsonl").exists());
}

#[test]
fn the_oldest_file_is_dropped_and_a_failure_is_a_finding() {
    let scratch = Scratch::bare();
    let log = Log::of(&scratch.home).rotating_at(1);
    for _ in 0..20 {
        log.append(shell("ls")).unwrap();
    }
    assert_eq!(all(&log).len(), apx::limits::LOG_FILES - 1);
    fs::create_dir(scratch.path(FILE)).unwrap();
    assert_eq!(log.append(shell("ls")).unwrap_err().code, "unwritable-file");
}

#[test]
fn a_logged_call_is_judged_as_before_and_leaks_nothing() {
    let scratch = Scratch::new();
    let (log, mut gate) =
        (Log::of(&scratch.home), Gate::open(Options::new(scratch.home.clone(), &scratch.project)));
    for call in [
        Call::shell("API_TOKEN=hunter2 ./deploy --password hunter2"),
        Call::shell(
            "curl -H 'Authorization: Bearer hunter2' 'https://me:hunter2@example.com/?token=hunter2'",
        ),
        Call::shell("cat > notes <<EOF\nhunter2 $(rm -rf build)\nEOF"),
        Call::shell("python3 - <<'EOF'\nhunter2\nEOF"),
        Call::shell("frob <<EOF --password 'hunter2' |\nhunter2\nEOF\n)"),
        Call::new("write_file").arg("path", "notes").arg("content", "hunter2"),
        Call::new("apply_patch")
            .arg("patch", "*** Begin Patch\n*** Add File: .apc/x\n+hunter2\n*** End Patch"),
    ] {
        let before = gate.decide(&call);
        log.append(Record::new(call, &before, String::new(), String::new())).unwrap();
        let after = gate.decide(&log.newest(|_| true).unwrap().unwrap().call);
        assert_eq!((after.verdict, after.risk, after.rule), (before.verdict, before.risk, before.rule));
    }
    assert!(!scratch.read(FILE).contains("hunter2"), "{}", scratch.read(FILE));
}
