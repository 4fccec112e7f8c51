//! The reader of patches, and the paths that they name.
#![no_main]

use apx::action::{Catalog, EmptyDisk, Place, Surroundings, read_call};
use apx::{Call, Effect};

libfuzzer_sys::fuzz_target!(|patch: &str| {
    let around = Surroundings { catalog: &Catalog::default(), place: &Place::imaginary(), disk: &EmptyDisk };
    let actions = read_call(&Call::new("apply_patch").arg("patch", format!("*** Add File: a\n{patch}")), around).actions;
    assert!(actions.iter().any(|action| action.effect == Effect::Write));
});
