#!/usr/bin/env bash
# Tries `apx mcp proxy` between the official MCP client and servers, at pinned versions.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD peers=$PWD/target/mcp-peers
cargo build --quiet
mkdir -p "$peers"
cp scripts/test-mcp-proxy.mts "$peers/"
cd "$peers"
npm install --prefix . --silent --ignore-scripts --save-exact @modelcontextprotocol/client@2.6.0 \
  @modelcontextprotocol/server@2.6.0 @modelcontextprotocol/server-filesystem@2026.8.31 typescript@7.1.2 @types/node@20.19.43
node_modules/.bin/tsc --strict --skipLibCheck --module nodenext --target es2022 --types node test-mcp-proxy.mts
APX=$root/target/debug/apx node test-mcp-proxy.mjs
