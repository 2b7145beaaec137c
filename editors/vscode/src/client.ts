/** The connection to one server process. */

import { homedir } from "node:os";
import { type LogOutputChannel, window, workspace } from "vscode";
import * as lsp from "vscode-languageclient/node";

const PATTERNS = ["**/*.aug", "**/{native.abi.json,aug-package.json,aug-lsp.toml,main.yaml}"];

export const RESTRICTED = "A library's code cannot run in Restricted Mode. Trust this workspace first.";

export function createClient(program: string, log: LogOutputChannel): lsp.LanguageClient {
  const client = new lsp.LanguageClient(
    "augLsp",
    "aug-lsp",
    { command: program, args: ["--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: PATTERNS.map((pattern) => ({ scheme: "file", pattern })),
      diagnosticCollectionName: "aug-lsp",
      outputChannel: log,
      initializationOptions: () => ({ ...workspace.getConfiguration("augLsp"), restricted: !workspace.isTrusted }),
      middleware: {
        executeCommand: (command, commandArguments, next) =>
          command === "augLsp.trustLibrary" && !workspace.isTrusted
            ? window.showWarningMessage(RESTRICTED)
            : next(command, commandArguments),
      },
    },
  );
  client.registerFeature({
    fillClientCapabilities: (capabilities) => {
      capabilities.experimental = { augLsp: true };
    },
    initialize: () => {},
    getState: () => ({ kind: "static" }),
    clear: () => {},
  });
  return client;
}
