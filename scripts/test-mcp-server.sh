#!/usr/bin/env bash
# Tries `apx exec` against npm's filesystem MCP server. Needs Node.js.
set -euo pipefail
cd "$(dirname "$0")/.."
package=@modelcontextprotocol/server-filesystem version=2026.8.31
prefix=$PWD/target/mcp-server-$version
server=$prefix/node_modules/$package/dist/index.js
[ -f "$server" ] || npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --silent "$package@$version"
NODE=$(command -v node) FILESYSTEM_SERVER=$server cargo test --test apx exec::real_server -- --ignored
