//! The tools. Each runs only after the gate has let its call through, and acts on just what was judged.

mod files;
mod http;
mod invocation;
mod mcp;
mod search;
mod shell;
mod table;
mod talk;
mod tool;

pub use self::invocation::Invocation;
pub use self::mcp::Connections;
pub use self::table::{FINISH, TOOLS};
pub use self::tool::Tool;
use super::keys::Keys;
use super::limits;
use super::model::Schema;
use super::profile::Profile;
use crate::action::Call;
use crate::text::{one_of, shortened};

/// What a tool tells the model: its output, or why it failed.
type Output = Result<String, String>;

/// The tools that an agent is told of.
pub fn schemas(profile: &Profile) -> Vec<Schema> {
    profile.tools.iter().filter_map(|tool| tool.schema(profile)).collect()
}

/// The tool of a call whose arguments fit it. Whether the agent may use it is for the gate to say.
pub fn check(call: &Call, profile: &Profile) -> Result<&'static Tool, String> {
    let tool = TOOLS.iter().find(|tool| tool.name == call.tool).ok_or_else(|| {
        let offered = schemas(profile).into_iter().map(|schema| schema.name);
        format!("there is no tool `{}`; use {}", shortened(&call.tool, 60), one_of(offered))
    })?;
    tool.check(&call.args).map(|()| tool)
}

/// An output without API keys, and neither empty nor too long.
pub fn fit_for_model(output: Output, keys: &Keys) -> Output {
    let fit = |text: String| {
        let mut text = keys.hidden_in(text);
        if text.is_empty() {
            text.push_str("[empty]");
        } else if text.len() > limits::RESULT_BYTES {
            text.truncate(text.floor_char_boundary(limits::RESULT_BYTES));
            text.push_str("\n[the rest is left out]");
        }
        text
    };
    output.map(fit).map_err(fit)
}
