// Run by test-mcp-proxy.sh. With the argument `serve`, it is a server of 2026-07-28 that asks a question of its own.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { Client, type ClientOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { McpServer, acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const self = fileURLToPath(import.meta.url);
const filesystem = join(dirname(self), "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

function askingServer(): McpServer {
  const server = new McpServer({ name: "asking", version: "1" });
  server.registerTool("stamp", {}, (context) => {
    if (!acceptedContent(context.mcpReq.inputResponses, "sure")) {
      const sure = inputRequired.elicit({ message: "Sure?", requestedSchema: { type: "object", properties: {} } });
      return inputRequired({ inputRequests: { sure }, requestState: "its own" });
    }
    writeFileSync("stamp", "");
    return { content: [] };
  });
  return server;
}

/** A client with the proxy and `server` behind it, in a scratch home. With no `action` it cannot ask. */
async function withProxy(
  server: string[],
  action: "accept" | "decline" | undefined,
  options: ClientOptions,
  work: (client: Client, project: string, questions: string[]) => Promise<void>,
): Promise<void> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "apx-")));
  const project = join(home, "project");
  [project, join(home, ".apx")].forEach((folder) => mkdirSync(folder));
  writeFileSync(join(home, ".apx/policy.apxp"), 'allow mcp "s/create_directory"\ndeny mcp "s/move_file"\n');
  const capabilities = action ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "test", version: "1" }, { ...options, capabilities });
  const questions: string[] = [];
  if (action) {
    client.setRequestHandler("elicitation/create", (request) => {
      questions.push(request.params.message);
      return action === "accept" ? { action, content: { run: true } } : { action };
    });
  }
  const args = ["mcp", "proxy", "--name", "s", "--", process.execPath, ...server];
  const command = process.env.APX ?? "apx";
  try {
    await client.connect(new StdioClientTransport({ command, args, cwd: project, env: { HOME: home }, stderr: "ignore" }));
    await work(client, project, questions);
  } finally {
    await client.close();
    rmSync(home, { recursive: true });
  }
}

async function main(): Promise<void> {
  for (const action of ["accept", "decline", undefined] as const) {
    const runs = action === "accept";
    await withProxy([filesystem, "."], action, {}, async (client, project, questions) => {
      const [folder, moved, file] = ["folder", "moved", "file"].map((name) => join(project, name));
      assert((await client.listTools()).tools.some((tool) => tool.name === "write_file"));
      await client.callTool({ name: "create_directory", arguments: { path: folder } });
      const denied = await client.callTool({ name: "move_file", arguments: { source: folder, destination: moved } });
      assert.deepEqual([denied.isError, existsSync(folder), existsSync(moved)], [true, true, false]);
      const paused = await client.callTool({ name: "write_file", arguments: { path: file, content: "text" } });
      assert.deepEqual([!paused.isError, existsSync(file), questions.length], [runs, runs, action ? 1 : 0]);
      assert.equal(JSON.stringify(paused).includes("apx approve"), !action);
    });
    const stateless = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
    await withProxy([self, "serve"], action, stateless, async (client, project, questions) => {
      const paused = await client.callTool({ name: "stamp", arguments: {} });
      assert.deepEqual([!paused.isError, existsSync(join(project, "stamp"))], [runs, runs]);
      assert.deepEqual(questions.slice(1), runs ? ["Sure?"] : []);
    });
    console.log(`ok: a client that ${action ? `answers ${action}` : "cannot ask"}`);
  }
}

if (process.argv[2] === "serve") serveStdio(askingServer);
else await main();
