//! The words that the grammar gives a meaning.

/// Every keyword. No `let` or mode may be named like one. Effects, grades and fields are not among them.
pub const KEYWORDS: [&str; 32] = [
    "allow", "ask", "deny", "grade", "default", "use", "let", "mode", "strict", "floor", "agent", "project",
    "test", "autonomy", "expect", "extends", "any", "run", "tool", "path", "when", "unless", "because",
    "not", "and", "or", "in", "as", "at", "graded", "true", "false",
];
