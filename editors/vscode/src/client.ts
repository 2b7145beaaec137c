/** The connection to one server process. */

import { homedir } from "node:os";
import { commands, type LogOutputChannel, Uri, window, workspace } from "vscode";
import * as lsp from "vscode-languageclient/node";

const PATTERNS = ["**/*.aug", "**/{native.abi.json,aug-package.json,aug-lsp.toml,main.yaml}"];
const MAX_RESTARTS = 2;
const CRASH_MEMORY_MILLISECONDS = 3 * 60_000;

export const RESTRICTED = "A library's code cannot run in Restricted Mode. Trust this workspace first.";

export function createClient(program: string, log: LogOutputChannel): lsp.LanguageClient {
  const client: lsp.LanguageClient = new lsp.LanguageClient(
    "augLsp",
    "aug-lsp",
    { command: program, args: ["--stdio"], options: { cwd: homedir() } },
    {
      documentSelector: PATTERNS.map((pattern) => ({ scheme: "file", pattern })),
      diagnosticCollectionName: "aug-lsp",
      outputChannel: log,
      errorHandler: afterCrashes(log, () => client.diagnostics?.clear()),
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
      capabilities.experimental = { augLsp: true, augLspSave: true, commands: ["augLsp.chooseLibrary"] };
    },
    initialize: () => {},
    getState: () => ({ kind: "static" }),
    clear: () => {},
  });
  client.onRequest(lsp.ShowMessageRequest.type, ask);
  client.onNotification("augLsp/save", async ({ uri }: { uri: string }) => {
    await (await workspace.openTextDocument(Uri.parse(uri))).save();
  });
  return client;
}

/** A question that can be cancelled is a dialog. A notification times out, and the status bar's tooltip covers it. */
async function ask({ message, actions = [] }: lsp.ShowMessageRequestParams): Promise<lsp.MessageActionItem | null> {
  const items = actions.map(({ title }) => ({ title, isCloseAffordance: title === "Cancel" }));
  const modal = items.some((item) => item.isCloseAffordance);
  const answer = await window.showWarningMessage(message, { modal }, ...items);
  return answer ? { title: answer.title } : null;
}

/** Starts the server again after a crash, unless it keeps crashing. */
function afterCrashes(log: LogOutputChannel, clearFindings: () => void): lsp.ErrorHandler {
  let crashes: number[] = [];
  return {
    // A broken pipe is followed by `closed`.
    error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
    closed: () => {
      // The next server would not know to clear the findings of a file that was mended meanwhile.
      clearFindings();
      crashes = [...crashes.filter((time) => Date.now() - time < CRASH_MEMORY_MILLISECONDS), Date.now()];
      if (crashes.length <= MAX_RESTARTS) {
        return { action: lsp.CloseAction.Restart, handled: true };
      }
      void offerRestart(log);
      return { action: lsp.CloseAction.DoNotRestart, handled: true };
    },
  };
}

async function offerRestart(log: LogOutputChannel): Promise<void> {
  const problem = "aug-lsp keeps crashing, so nothing is checked now.";
  const choice = await window.showErrorMessage(problem, "Restart", "Show the Log");
  if (choice === "Restart") {
    await commands.executeCommand("augLsp.restart");
  } else if (choice) {
    log.show(true);
  }
}
