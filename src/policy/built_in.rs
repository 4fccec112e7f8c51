//! The policy files that ship inside the binary.

/// The modes that every machine has, and the only ones that a card may name.
pub const BUILT_IN_MODES: [&str; 3] = ["total", "automatico", "permiso"];

/// The mode that applies where nothing names one.
pub const DEFAULT_MODE: &str = "automatico";

/// The files that every policy starts with, by name.
pub const BUILT_INS: [(&str, &str); 4] = [
    ("total", include_str!("../../policies/total.apxp")),
    ("automatico", include_str!("../../policies/automatico.apxp")),
    ("permiso", include_str!("../../policies/permiso.apxp")),
    ("floor", include_str!("../../policies/floor.apxp")),
];

/// The files that `use "starter:NAME"` takes in, by name.
pub const STARTERS: [(&str, &str); 6] = [
    ("base", include_str!("../../policies/starters/base.apxp")),
    ("rust", include_str!("../../policies/starters/rust.apxp")),
    ("node", include_str!("../../policies/starters/node.apxp")),
    ("python", include_str!("../../policies/starters/python.apxp")),
    ("go", include_str!("../../policies/starters/go.apxp")),
    ("unattended", include_str!("../../policies/starters/unattended.apxp")),
];
