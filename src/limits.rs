//! Bounds on input. `docs/limits.md` says what happens past each.

/// Bytes of one call, as JSON.
pub const CALL_BYTES: usize = 32 << 20;
/// Bytes of one shell line.
pub const SHELL_BYTES: usize = 4 << 20;
/// Bytes of one policy, config or catalog file.
pub const FILE_BYTES: usize = 4 << 20;
/// Bytes of one agent card.
pub const CARD_BYTES: usize = 1 << 20;
/// Brackets within brackets in a policy, and commands within commands in a shell line.
pub const NESTING: usize = 32;
/// Syntax faults reported for one policy file.
pub const SYNTAX_FAULTS: usize = 10_000;
/// Syntax faults reported for one line. Showing each takes time in step with the line's length.
pub const LINE_FAULTS: usize = 16;
/// Findings that an editor is sent for one file, errors first.
pub const EDITOR_FINDINGS: usize = 1000;
/// Policy files that `use` one another in a chain.
pub const USE_DEPTH: usize = 16;
/// Messages in one batch that the MCP proxy relays.
pub const BATCH_MESSAGES: usize = 1000;
/// Rules that one imported file may come to.
pub const IMPORTED_RULES: usize = 5000;
/// Words that one word may become through braces or a glob.
pub const EXPANSION: usize = 4096;
/// Words and commands read in one shell line, counting each turn of a loop.
pub const SHELL_STEPS: usize = 200_000;
/// Folder entries looked at for one call.
pub const WALK_ENTRIES: usize = 300_000;
/// Bytes at which the decision log starts a new file.
pub const LOG_FILE_BYTES: u64 = 16 << 20;
/// Files of the decision log. All but the newest are full, so 100,000 records of 1 KiB are always kept.
pub const LOG_FILES: usize = 8;
/// Paused calls that wait for `apx approve`.
pub const PENDING_CALLS: usize = 200;
/// Seconds in which a hook answers, counting its wait for the call.
pub const HOOK_SECONDS: u64 = 2;
/// Steps of reasoning in each direction of a comparison of two policies. What is left after them is undecided.
pub const PROOF_STEPS: u64 = 80_000_000;
