/** The connection to one server process, and the documents that it is told about. */

import { homedir } from "node:os";
import { type Disposable, type LogOutputChannel, type TextDocument, window, workspace } from "vscode";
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
      initializationOptions: () => workspace.getConfiguration("augLsp"),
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

/** Attaches the server to each C header that belongs to an August package, and leaves all others to the C tools. */
export function attachHeaders(client: lsp.LanguageClient): Disposable {
  const attached = new Set<string>();
  const consider = async (document: TextDocument): Promise<void> => {
    const uri = document.uri.toString();
    if (document.uri.scheme !== "file" || !document.uri.path.endsWith(".h") || attached.has(uri)) {
      return;
    }
    const { belongs } = await client.sendRequest<{ belongs: boolean }>("augLsp/belongs", { uri });
    if (belongs && !attached.has(uri)) {
      attached.add(uri);
      attach(client, document);
    }
  };
  const watching = workspace.onDidOpenTextDocument(consider);
  // A server that crashed and came back knows none of them.
  const restarting = client.onDidChangeState(({ newState }) => {
    if (newState === lsp.State.Running) {
      attached.clear();
      workspace.textDocuments.forEach(consider);
    }
  });
  return {
    dispose: () => {
      watching.dispose();
      restarting.dispose();
    },
  };
}

function attach(client: lsp.LanguageClient, document: TextDocument): void {
  const id = document.uri.toString();
  const documentSelector = [{ scheme: "file", pattern: document.uri.fsPath.replace(/[*?[\]{}]/g, "?") }];
  const plain = { id, registerOptions: { documentSelector } };
  const offered = client.initializeResult?.capabilities;
  const like = (options: boolean | object | undefined) => ({
    id,
    registerOptions: { ...(typeof options === "object" ? options : {}), documentSelector },
  });
  client.getFeature(lsp.DidOpenTextDocumentNotification.method).register(plain);
  client.getFeature(lsp.DidCloseTextDocumentNotification.method).register(plain);
  client
    .getFeature(lsp.DidChangeTextDocumentNotification.method)
    .register({ id, registerOptions: { documentSelector, syncKind: lsp.TextDocumentSyncKind.Full } });
  client.getFeature(lsp.HoverRequest.method).register(plain);
  client.getFeature(lsp.DefinitionRequest.method).register(plain);
  client.getFeature(lsp.ReferencesRequest.method).register(plain);
  client.getFeature(lsp.RenameRequest.method).register(like(offered?.renameProvider));
  client.getFeature(lsp.CodeActionRequest.method).register(like(offered?.codeActionProvider));
}
