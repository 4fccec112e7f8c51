// @ts-check
// Starts `apx lsp` for policy files.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context */
exports.activate = async (context) => {
  const command = workspace.getConfiguration("apx").get("path", "apx");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "apxp" }));
  const client = new LanguageClient("apx", { command, args: ["lsp"] }, { documentSelector });
  context.subscriptions.push(client);
  await client.start();
};
