//! The readers of `sed`, `awk` and `jq` scripts.
#![no_main]

use apx::Call;
use apx::action::{Catalog, EmptyDisk, Place, Surroundings, read_call, shell_quoted};

libfuzzer_sys::fuzz_target!(|script: &str| {
    let around = Surroundings { catalog: &Catalog::default(), place: &Place::imaginary(), disk: &EmptyDisk };
    for program in ["sed -e", "awk --", "jq --"] {
        assert!(!read_call(&Call::shell(format!("{program} {} a", shell_quoted(script))), around).actions.is_empty());
    }
});
