//! Every tool, under the names and arguments of `policies/tools.toml`.

use super::tool::Kind::{Count, Flag, Name, Object, Questions, Text};
use super::tool::{Extra, Kind, Parameter, Tool};
use super::{files, http, mcp, search, shell, talk};

/// The tool whose output is the agent's reply.
pub const FINISH: &str = "finish";

const fn required(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, is_required: true, description }
}

const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, is_required: false, description }
}

const FILE: Parameter = required("path", Name, "The file, from the working folder");
const FOLDER: Parameter = optional("cwd", Text, "The folder to start in; the working folder if left out");
const LIMIT: Parameter = optional("limit", Count, "The most results to give");
const URL: Parameter = required("url", Name, "An http or https address");
const HEADERS: Parameter = optional("headers", Object, "Header names with their values");
const WAIT: Parameter = optional("timeout_ms", Count, "Milliseconds to wait for the answer");
const SERVER: Parameter = required("mcp", Name, "The server's name");

/// The tools, in the order in which a model is told of them.
pub static TOOLS: [Tool; 14] = [
    Tool {
        name: "read_file",
        description: "Read a text file.",
        parameters: &[FILE, optional("offset", Count, "The line to start at, from 1")],
        run: files::read,
        extra: Extra::Nothing,
    },
    Tool {
        name: "write_file",
        description: "Create a text file, with the folders above it, or replace all that it holds.",
        parameters: &[FILE, required("content", Text, "The whole new text")],
        run: files::change,
        extra: Extra::Diff(files::diff),
    },
    Tool {
        name: "edit_file",
        description: "Replace a piece of text in a file.",
        parameters: &[
            FILE,
            required("search", Name, "The exact text to replace. It must occur once, unless `all` is set"),
            required("replace", Text, "The text to put in its place"),
            optional("all", Flag, "Replace every occurrence"),
        ],
        run: files::change,
        extra: Extra::Diff(files::diff),
    },
    Tool {
        name: "list_files",
        description: "List one folder. The names of folders end in a slash.",
        parameters: &[optional("path", Text, "The folder; the working folder if left out")],
        run: files::list,
        extra: Extra::Nothing,
    },
    Tool {
        name: "glob",
        description: "Find files by name, leaving out those that git ignores.",
        parameters: &[
            required("pattern", Name, "A pattern that is relative to `cwd`, such as src/**/*.rs"),
            FOLDER,
            optional("dot", Flag, "Include names that start with a dot"),
            optional("absolute", Flag, "Give absolute paths"),
            LIMIT,
        ],
        run: search::glob,
        extra: Extra::Nothing,
    },
    Tool {
        name: "grep",
        description: "Find lines in text files, leaving out files that git ignores.",
        parameters: &[
            required("pattern", Name, "A regular expression"),
            optional("path", Text, "A file or folder; the working folder if left out"),
            optional("glob", Text, "Search only files that match this, such as *.rs"),
            optional("case_sensitive", Flag, "Tell upper from lower case"),
            optional("context", Count, "Lines to show around each match"),
            LIMIT,
        ],
        run: search::grep,
        extra: Extra::Nothing,
    },
    Tool {
        name: "run_shell",
        description: "Run a bash command line, with no input or terminal. What it leaves in the background is ended.",
        parameters: &[
            required("command", Name, "The command line"),
            FOLDER,
            optional("timeout_s", Count, "Seconds after which it is ended"),
        ],
        run: shell::run,
        extra: Extra::Nothing,
    },
    Tool {
        name: "http_get",
        description: "Fetch an address.",
        parameters: &[URL, HEADERS, WAIT],
        run: http::request,
        extra: Extra::Nothing,
    },
    Tool {
        name: "http_post",
        description: "Post to an address.",
        parameters: &[
            URL,
            optional("body", Text, "Text to send"),
            optional("json", Object, "An object to send as JSON, in place of `body`"),
            HEADERS,
            WAIT,
        ],
        run: http::request,
        extra: Extra::Nothing,
    },
    Tool {
        name: "call_agent",
        description: "Hand a task to one of these agents, and get its reply:",
        parameters: &[
            required("agent", Name, "The agent's name"),
            required("prompt", Name, "The task, with all that the agent needs to know"),
        ],
        run: talk::call_agent,
        extra: Extra::Agents,
    },
    Tool {
        name: "list_mcp_tools",
        description: "List the tools, with their arguments, of one of these MCP servers:",
        parameters: &[SERVER],
        run: mcp::list,
        extra: Extra::Servers,
    },
    Tool {
        name: "call_mcp",
        description: "Call a tool of one of these MCP servers:",
        parameters: &[
            SERVER,
            required("tool", Name, "The tool's name at that server"),
            optional("args", Object, "That tool's arguments"),
        ],
        run: mcp::call,
        extra: Extra::Servers,
    },
    Tool {
        name: "ask_questions",
        description: "Ask the user what you cannot find out yourself.",
        parameters: &[required(
            "questions",
            Questions,
            "The questions, each with answers to choose from if it has any",
        )],
        run: talk::ask_questions,
        extra: Extra::Nothing,
    },
    Tool {
        name: FINISH,
        description: "End your work.",
        parameters: &[required("summary", Text, "Your reply to the user")],
        run: |_, invocation| Ok(invocation.text("summary").to_owned()),
        extra: Extra::Nothing,
    },
];
