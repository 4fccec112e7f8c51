//! A connection to one MCP server.

use reqwest::header::HeaderMap;
use rmcp::model::{CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation};
use rmcp::service::RunningService;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Map, Value, json};
use tokio::process::{ChildStdin, ChildStdout};

use crate::limits;

/// A server that has answered the handshake. It is offered nothing: no roots, sampling or elicitation.
pub struct Client(RunningService<RoleClient, ClientConfig>);

impl Client {
    /// Greets a server that has been started already.
    pub async fn over_pipes(from: ChildStdout, to: ChildStdin) -> Result<Self, String> {
        Self::greet(AsyncRwTransport::new_client(from, to).with_max_line_length(limits::CALL_BYTES)).await
    }

    /// Greets a server over streamable HTTP.
    pub async fn over_http(http: reqwest::Client, url: &str, headers: &HeaderMap) -> Result<Self, String> {
        let headers = headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
        // The address may hold a token, and errors go to the model.
        let greeted = Self::greet(StreamableHttpClientTransport::with_client(http, config)).await;
        greeted.map_err(|why| why.replace(url, "its address"))
    }

    async fn greet<E: std::error::Error + Send + Sync + 'static, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Self, String> {
        let own = Implementation::new("apx", env!("CARGO_PKG_VERSION"));
        let served = ClientConfig::new(ClientCapabilities::default(), own).serve(transport).await;
        served.map(Self).map_err(|error| error.to_string())
    }

    /// The server's tools, as a line of JSON each.
    pub async fn tools(&self) -> Result<String, String> {
        let tools = self.0.list_all_tools().await.map_err(|error| error.to_string())?;
        let lines = tools.iter().map(|tool| {
            format!(
                "{}\n",
                json!({"tool": tool.name, "description": tool.description, "args": tool.input_schema})
            )
        });
        Ok(lines.collect())
    }

    /// Calls a tool, and gives the text of its result, or of its error.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = self.0.call_tool(request).await.map_err(|error| error.to_string())?;
        let mut parts: Vec<String> = result.content.iter().map(|block| text_of(&json!(block))).collect();
        if parts.is_empty() {
            parts.extend(result.structured_content.map(|content| content.to_string()));
        }
        if result.is_error == Some(true) { Err(parts.join("\n")) } else { Ok(parts.join("\n")) }
    }

    /// Whether the server has gone.
    pub fn is_closed(&self) -> bool {
        self.0.is_transport_closed()
    }

    /// Ends the session.
    pub async fn close(self) {
        self.0.cancel().await.ok();
    }
}

/// What a block of content says. Pictures and sounds are only named.
fn text_of(block: &Value) -> String {
    let texts = [&block["text"], &block["resource"]["text"], &block["uri"]];
    let kind = block["type"].as_str().unwrap_or_default();
    texts.into_iter().find_map(Value::as_str).map_or_else(|| format!("[{kind} left out]"), str::to_owned)
}
