//! `call_mcp` and `list_mcp_tools`. A server is started when it is first needed, and lasts for the run.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;

use super::http::header_map;
use super::{Invocation, Output};
use crate::action::Call;
use crate::agent::process::{Excerpt, Group, bash};
use crate::agent::{Session, limits, network};
use crate::mcp::client::Client;
use crate::mcp::servers::{Launch, Server};
use crate::text::shortened;

/// How long a server has to end by itself once its input is closed.
const FAREWELL: Duration = Duration::from_secs(1);

/// The servers that a run has started or reached, by name.
#[derive(Default)]
pub struct Connections(BTreeMap<String, Connection>);

struct Connection {
    client: Client,
    process: Option<Group>,
    /// The chains of agents that have been let through to it.
    admitted: Vec<Vec<String>>,
}

impl Connections {
    /// Takes leave of every server.
    pub async fn close(&mut self) {
        for Connection { client, process, .. } in std::mem::take(&mut self.0).into_values() {
            let leave = async {
                client.close().await;
                if let Some(mut process) = process {
                    process.child.inner_mut().wait().await.ok();
                }
            };
            timeout(FAREWELL, leave).await.ok();
        }
    }
}

pub fn list(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    with_client(session, invocation, async |client| client.tools().await)
}

pub fn call(session: &mut Session<'_>, invocation: &Invocation<'_>) -> Output {
    let arguments = invocation.get("args").and_then(Value::as_object).cloned().unwrap_or_default();
    with_client(session, invocation, async |client| client.call(invocation.text("tool"), arguments).await)
}

/// Lets the start of a server wait for `apx approve` beside the call that needs it. One at a time, the
/// approval of the call would be spent before the start is asked for.
pub fn foresee(session: &mut Session<'_>, invocation: &Invocation<'_>) {
    if let Some(step) = server(invocation).ok().and_then(|server| start(session, invocation, &server)) {
        session.guard.leave_waiting_too(&invocation.profile.chain, &step);
    }
}

fn server(invocation: &Invocation<'_>) -> Result<Server, String> {
    let (profile, name) = (invocation.profile, invocation.text("mcp"));
    let environment = profile
        .keys
        .environment()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let server = profile.servers.get(name, &environment.collect())?;
    if server.texts().any(|text| profile.keys.are_in(text)) {
        return Err(format!(
            "the settings of the MCP server `{name}` hold an engine's API key, which stays with apx"
        ));
    }
    Ok(server)
}

/// The call that starting a server amounts to, if the gate has still to see it for this agent.
fn start(session: &Session<'_>, invocation: &Invocation<'_>, server: &Server) -> Option<Call> {
    let known = session.connections.0.get(invocation.text("mcp"));
    let is_admitted = known.is_some_and(|known| known.admitted.contains(&invocation.profile.chain));
    (!server.is_trusted && !is_admitted).then(|| {
        invocation.step(match &server.launch {
            Launch::Command { line, folder, .. } => Call::shell(line).arg("cwd", folder.to_string_lossy()),
            Launch::Http { shown, .. } => Call { args: shown.clone(), ..Call::new("http_post") },
        })
    })
}

fn with_client(
    session: &mut Session<'_>,
    invocation: &Invocation<'_>,
    work: impl AsyncFnOnce(&Client) -> Output,
) -> Output {
    let (name, chain) = (invocation.text("mcp"), &invocation.profile.chain);
    session.connections.0.retain(|_, connection| !connection.client.is_closed());
    let server = server(invocation)?;
    if let Some(step) = start(session, invocation, &server) {
        (session.guard.admit(chain, &step, &|| None))
            .map_err(|why| format!("the MCP server `{name}` was not started. {why}"))?;
    }
    let mut connection = match session.connections.0.remove(name) {
        Some(connection) => connection,
        None => connect(session, invocation, server.launch)
            .map_err(|why| format!("cannot reach the MCP server `{name}`: {why}"))?,
    };
    if !connection.admitted.contains(chain) {
        connection.admitted.push(chain.clone());
    }
    let output = session.runtime.block_on(in_time(work(&connection.client)));
    session.connections.0.insert(name.to_owned(), connection);
    output
}

fn connect(session: &Session<'_>, invocation: &Invocation<'_>, launch: Launch) -> Result<Connection, String> {
    let runtime = &session.runtime;
    let (client, process) = match launch {
        Launch::Http { url, headers, .. } => {
            let (url, headers) = (
                network::address(&url)?,
                header_map(headers.iter().map(|(name, value)| (name, value.clone())))?,
            );
            (
                runtime.block_on(in_time(Client::over_http(
                    network::client(&url)?,
                    url.as_str(),
                    &headers,
                )))?,
                None,
            )
        }
        Launch::Command { line, folder, secrets } => {
            // bash runs the very line that was judged.
            let mut command = bash(&line, &folder, &invocation.profile.keys);
            command.envs(secrets).stdin(Stdio::piped());
            let mut process = Group::start(command, runtime)?;
            let stderr = process.child.stderr().take();
            let complaints = runtime.spawn(async {
                let mut excerpt = Excerpt::default();
                excerpt.fill(stderr).await;
                excerpt.text()
            });
            let (from, to) =
                process.child.stdout().take().zip(process.child.stdin().take()).ok_or("it has no pipes")?;
            let client = runtime.block_on(in_time(Client::over_pipes(from, to))).map_err(|why| {
                process.end();
                let said = runtime.block_on(async { timeout(FAREWELL, complaints).await.ok()?.ok() });
                said.filter(|said| !said.trim().is_empty())
                    .map_or(why, |said| shortened(said.trim(), 2000).into_owned())
            })?;
            (client, Some(process))
        }
    };
    Ok(Connection { client, process, admitted: Vec::new() })
}

async fn in_time<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let late = |_| Err(format!("the server did not answer within {} seconds", limits::TOOL_TIME.as_secs()));
    timeout(limits::TOOL_TIME, work).await.unwrap_or_else(late)
}
