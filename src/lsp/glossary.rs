//! What each word of the language means, in a line.

use crate::action::{Effect, Grade};
use crate::policy::{Field, Flag};

pub(super) fn keyword(word: &str) -> &'static str {
    match word {
        "allow" => "lets it run, unless a stricter rule or the floor stops it",
        "ask" => "pauses it for a person",
        "deny" => "refuses it",
        "grade" => "sets the risk that the floor sees",
        "default" => "makes a rule decide only where no other rule matches",
        "use" => "takes in another file, or a starter",
        "let" => "names a string or a list",
        "mode" => "a named set of rules",
        "strict" => "makes a mode ignore `allow` rules outside mode and agent blocks",
        "floor" => "rules that hold in every mode, and may read the risk",
        "agent" => "rules for one agent",
        "project" => "rules for the projects in a folder",
        "test" => "calls with the verdicts that they must get",
        "autonomy" => "sets the mode",
        "expect" => "a call, with the verdict that it must get",
        "extends" => "names the mode that this one builds on",
        "any" => "every action",
        "run" => "every action of a command",
        "tool" => "every action of a tool",
        "path" => "`list`, `read`, `write` and `delete` of a path",
        "when" => "what must also hold",
        "unless" => "what must not hold",
        "because" => "the reason that the person and the model are given",
        "not" => "the opposite",
        "and" => "both hold",
        "or" => "at least one holds",
        "in" => "among a list; in a test, under a mode",
        "as" => "the agent that makes the call",
        "at" => "the project folder of the call",
        "graded" => "the grade that the model gives the call",
        _ => "a boolean",
    }
}

pub(super) fn effect(effect: Effect) -> &'static str {
    match effect {
        Effect::None => "prints, waits or talks to the user",
        Effect::List => "shows names, sizes, counts or local state",
        Effect::Read => "shows contents",
        Effect::Note => "keeps the runtime's own tasks and memory",
        Effect::Write => {
            "creates or changes a file or a repository; in `ask` and `deny` it covers `delete` too"
        }
        Effect::Delete => "removes data or discards work",
        Effect::Fetch => "reads from the network",
        Effect::Send => "uploads, messages someone or changes something remote",
        Effect::Exec => "runs code that apx cannot see",
        Effect::System => "changes the machine or the runtime",
        Effect::Mcp => "calls an MCP tool",
    }
}

pub(super) fn grade(grade: Grade) -> &'static str {
    match grade {
        Grade::Low => "harmless",
        Grade::Medium => "ordinary work",
        Grade::High => "hard to undo, or a leak: the floor pauses it while the risk gate is on",
    }
}

pub(super) fn field(field: Field) -> &'static str {
    match field {
        Field::Tool => "the name of the tool that is called",
        Field::Agent => "the agent's name, or empty text",
        Field::Client => "the client's name, or empty text",
        Field::Project => "the project's folder",
        Field::Mode => "the mode; it also equals those that it extends",
        Field::AllowedTools => "the list of tools that `permiso` runs",
        Field::Risk => "the higher of the action's grade and the model's",
        Field::ConfirmAt => "the grade from which the floor asks",
        Field::Flag(Flag::RiskGate) => "whether the risk gate is on",
        Field::Flag(Flag::ConfirmUnknown) => "whether a call that lacks a grade asks",
        Field::Flag(Flag::Ungraded) => "whether the model left out a grade that it was asked for",
    }
}

pub(super) const ARGUMENTS: &str = "the call's JSON arguments, as in `args.path`; for MCP, the remote tool's";
