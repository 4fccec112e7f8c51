//! The shell reader, the catalog and the evaluator behind it, and the log's masking. Nothing is ever run.
#![no_main]

use std::sync::LazyLock;

use apx::Call;
use apx::analysis::Trial;
use apx::machine::mask;
use apx::policy::Policy;

const RULES: &str = "deny run \"git push -f\", \"sudo rm -r a\"\nallow run \"cat *\", \"uv run x\"\nask write \"./a/*/b\"";
static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::from_text("fuzz.apxp", RULES).unwrap());

libfuzzer_sys::fuzz_target!(|line: &str| {
    let (trial, call) = (Trial::new(&POLICY, None, "", None), Call::shell(line));
    let reading = trial.evaluator().read(&call);
    assert!(!reading.actions.is_empty());
    assert!(reading.actions.iter().filter_map(|action| action.span).all(|span| line.get(span.start..span.end).is_some()));
    let judgement = trial.evaluator().judge(&call, &reading);
    assert!(!trial.evaluator().decision(&reading, &judgement).reason.contains(char::is_control));
    mask::command(line);
});
