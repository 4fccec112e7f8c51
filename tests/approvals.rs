//! Approving one paused call.

use std::thread;

use apx::action::Call;
use apx::limits;
use apx::machine::approvals::{Approvals, ExactCall, VALID_FOR, WAITS_FOR};
use jiff::{SignedDuration, Timestamp};

use crate::support::Scratch;

const PENDING: &str = include_str!("fixtures/stored/pending-1.json");
const APPROVAL: &str = include_str!("fixtures/stored/approval-1.json");
/// The hash of [`call`], worked out apart from apx.
const HASH: &str = "14545baa0f3a1d5841631bd02e08e688ca2736508e3c31edcf8ed97a15116d82";
const SECOND: SignedDuration = SignedDuration::from_secs(1);

fn call() -> ExactCall {
    let call = Call { cwd: Some("/srv/shop/api".into()), ..Call::shell("rm -rf build").by("builder") };
    ExactCall::of(&call, "/srv/shop")
}

fn approved(scratch: &Scratch, now: Timestamp) -> Approvals {
    let approvals = Approvals::of(&scratch.home);
    let id = approvals.offer(call(), "it changes files", now).unwrap();
    assert!(!approvals.spend(&call(), now));
    approvals.approve(&approvals.pending(&id, now).unwrap().unwrap(), now).unwrap();
    approvals
}

#[test]
fn the_stored_formats_stay_the_same() {
    let (scratch, then) = (Scratch::bare(), "2027-01-02T10:00:00Z".parse().unwrap());
    let id = Approvals::of(&scratch.home).offer(call(), "it changes files", then).unwrap();
    let waiting = format!("~/.apx/approvals/{id}.json");
    assert_eq!((scratch.read(&waiting).as_str(), scratch.permissions(&waiting)), (PENDING, 0o600));
    approved(&scratch, then);
    assert_eq!(scratch.read(&format!("~/.apx/approvals/{HASH}.approved")), APPROVAL);
    assert!(!scratch.path(&waiting).exists());
}

#[test]
fn an_approval_is_for_that_exact_call() {
    let (scratch, now) = (Scratch::bare(), Timestamp::now());
    let approvals = approved(&scratch, now);
    let with = |name: &str, value: &str| {
        let mut call = call();
        call.args.insert(name.into(), value.into());
        call
    };
    for other in [
        with("command", "rm -rf build "),
        with("cwd", "/"),
        ExactCall { tool: "run_command".into(), ..call() },
        ExactCall { agent: None, ..call() },
        ExactCall { cwd: "/srv/shop".into(), ..call() },
        ExactCall { project: "/srv".into(), ..call() },
    ] {
        assert!(!approvals.spend(&other, now));
    }
    assert!(approvals.spend(&with("security_risk", "HIGH"), now));
}

#[test]
fn an_approval_is_spent_once_within_ten_minutes() {
    let (scratch, now) = (Scratch::bare(), Timestamp::now());
    let approvals = approved(&scratch, now);
    let spent = thread::scope(|scope| {
        let tries: Vec<_> =
            (0..50).map(|_| scope.spawn(|| approvals.spend(&call(), now + VALID_FOR))).collect();
        tries.into_iter().map(|attempt| usize::from(attempt.join().unwrap())).sum::<usize>()
    });
    assert_eq!(spent, 1);
    assert!(!approved(&scratch, now).spend(&call(), now + VALID_FOR + SECOND));
}

#[test]
fn only_a_sound_and_recent_call_waits() {
    let (scratch, now) = (Scratch::bare(), Timestamp::now());
    let approvals = Approvals::of(&scratch.home);
    let id = approvals.offer(call(), "", now).unwrap();
    assert_eq!(approvals.all_pending(now).unwrap()[0].call, call());
    assert_eq!(approvals.pending("../config", now).unwrap(), None);
    assert_eq!(approvals.pending(&id, now + WAITS_FOR + SECOND).unwrap(), None);
    scratch.write(&format!("~/.apx/approvals/{id}.json"), PENDING.replace("rm -rf build", "ls"));
    assert_eq!(approvals.pending(&id, now).unwrap_err().code, "bad-approval");
}

#[test]
fn waiting_calls_do_not_pile_up() {
    let (scratch, now) = (Scratch::bare(), Timestamp::now());
    let approvals = Approvals::of(&scratch.home);
    for index in 0..limits::PENDING_CALLS + 10 {
        approvals.offer(ExactCall { tool: index.to_string(), ..call() }, "", now).unwrap();
    }
    assert_eq!(approvals.all_pending(now).unwrap().len(), limits::PENDING_CALLS);
    approvals.all_pending(now + WAITS_FOR * 2).unwrap();
    assert_eq!(std::fs::read_dir(scratch.path("~/.apx/approvals")).unwrap().count(), 0);
}
