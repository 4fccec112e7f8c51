//! The bounds of one run. `docs/exec.md` lists them.

use std::time::Duration;

/// Replies that a run asks for, those to the agents that it starts included, unless `--max-turns` says.
pub const TURNS: u32 = 100;
/// Agents in one chain of `call_agent`, the first included.
pub const AGENT_DEPTH: usize = 4;
/// Tries of one request to a model.
pub const ATTEMPTS: u32 = 4;
/// The wait before a second try. It doubles for each further one.
pub const FIRST_WAIT: Duration = Duration::from_millis(500);
/// The longest `Retry-After` that is waited for.
pub const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Time to open a connection.
pub const CONNECT_TIME: Duration = Duration::from_secs(15);
/// Time for one reply of a model.
pub const REPLY_TIME: Duration = Duration::from_secs(600);
/// Bytes of one reply of a model.
pub const REPLY_BYTES: usize = 16 << 20;
/// Time for a shell line or an MCP server, unless the call says.
pub const TOOL_TIME: Duration = Duration::from_secs(120);
/// Time for `http_get` and `http_post`, unless the call says.
pub const HTTP_TIME: Duration = Duration::from_secs(30);
/// The most time that a call can ask for.
pub const LONGEST_TOOL_TIME: Duration = Duration::from_secs(1800);
/// Redirects followed for one call.
pub const REDIRECTS: usize = 5;
/// Bytes of one tool's result that the model sees.
pub const RESULT_BYTES: usize = 64 << 10;
/// Bytes of a file that a tool reads or writes.
pub const FILE_BYTES: usize = 16 << 20;
