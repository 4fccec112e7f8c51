//! The importers, whose output must always be a sound policy.
#![no_main]

use apx::analysis::import::{Format, Options, import};
use apx::finding::Source;
use apx::policy::Policy;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in Format::ALL {
        if let Ok(imported) = import(&Source::new("rules", text), Options { format: Some(format), ..Options::default() }) {
            assert!(Policy::from_text("imported.apxp", &imported.policy).is_ok(), "{}", imported.policy);
        }
    }
});
