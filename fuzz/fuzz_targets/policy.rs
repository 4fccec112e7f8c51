//! The policy front end, the lints and the formatter.
#![no_main]

use apx::analysis::{Trial, lints};
use apx::finding::Source;
use apx::policy::{File, NoFiles, Policy};
use apx::{Call, syntax};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (policy, faults) = Policy::load(vec![File::new("fuzz.apxp", text)], Default::default(), &mut NoFiles);
    for finding in faults.iter().chain(&lints(&policy, faults.is_empty())) {
        assert!(finding.source.text.get(finding.span.start..finding.span.end).is_some() && finding.column() > 0);
    }
    if faults.is_empty() {
        Trial::new(&policy, None, "a", None).evaluator().decide(&Call::shell("git push -f a b; rm -r c; curl d.org"));
    }
    match syntax::format(&Source::new("fuzz.apxp", text)) {
        Ok(tidy) => assert_eq!(syntax::format(&Source::new("fuzz.apxp", tidy.as_str())).ok(), Some(tidy)),
        Err(faults) => assert!(faults.iter().all(|fault| fault.code != "cannot-format")),
    }
});
