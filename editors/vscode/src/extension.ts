/** Starts and restarts the server, and registers the commands. */

import {
  commands,
  Disposable,
  type ExtensionContext,
  type LogOutputChannel,
  type TextEditor,
  window,
  workspace,
} from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { createClient } from "./client";
import { chooseLibrary, evaluateSelection, onPackage } from "./commands";
import { attachPackageFiles } from "./documents";
import { configuredPath, findProgram } from "./program";
import { messageOf } from "./protocol";
import { showStatus } from "./status";
import { CaseTree } from "./testing";

let running: { client: LanguageClient; features: Disposable } | undefined;
/** Restarts take turns, so that there is never more than one server. */
let turn: Promise<void> = Promise.resolve();

export async function activate(context: ExtensionContext): Promise<void> {
  const log = window.createOutputChannel("aug-lsp", { log: true });
  const restart = (): Promise<void> => {
    turn = turn.then(stop).then(() => start(log));
    return turn;
  };
  let path = configuredPath();
  context.subscriptions.push(
    log,
    commands.registerCommand("augLsp.restart", restart),
    commands.registerCommand("augLsp.showLog", () => log.show(true)),
    commands.registerCommand("augLsp.evaluateSelection", () => inActiveEditor(evaluateSelection)),
    commands.registerCommand("augLsp.chooseLibrary", () => inActiveEditor(chooseLibrary)),
    commands.registerCommand("augLsp.buildPackage", () => inActiveEditor(onPackage("build"))),
    commands.registerCommand("augLsp.auditPackage", () => inActiveEditor(onPackage("audit"))),
    commands.registerCommand("augLsp.fuzzPackage", () => inActiveEditor(onPackage("fuzz"))),
    // A server is restricted for life. Withdrawing trust needs no handler, as it restarts every extension.
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration(() => {
      if (String(path) !== String(configuredPath())) {
        path = configuredPath();
        // The client sends the same change to the old server, and shows an error if that is already stopping.
        setTimeout(restart);
      }
    }),
  );
  await restart();
}

export function deactivate(): Promise<void> {
  return turn.then(stop);
}

async function start(log: LogOutputChannel): Promise<void> {
  const search = await findProgram();
  if ("problem" in search) {
    log.error(search.problem);
    void offerRemedies(search.problem);
    return;
  }
  log.info(`Starting ${search.found}`);
  const client = createClient(search.found, log);
  running = { client, features: Disposable.from(attachPackageFiles(client), showStatus(client), new CaseTree(client)) };
  // The client tells the user itself when the server does not come up.
  await client.start().catch((error: unknown) => log.error(String(error)));
}

async function stop(): Promise<void> {
  const stopping = running;
  running = undefined;
  stopping?.features.dispose();
  // A server that has crashed or hangs cannot be stopped politely, and is killed.
  await stopping?.client.dispose().catch(() => {});
}

async function offerRemedies(problem: string): Promise<void> {
  const choice = await window.showErrorMessage(asPlainText(problem), "Open the Setting", "Try Again");
  if (choice === "Open the Setting") {
    await commands.executeCommand("workbench.action.openSettings", "augLsp.serverPath");
  } else if (choice === "Try Again") {
    await commands.executeCommand("augLsp.restart");
  }
}

async function inActiveEditor(action: (client: LanguageClient, editor: TextEditor) => Promise<void>): Promise<void> {
  const editor = window.activeTextEditor;
  if (!running?.client.isRunning() || !editor) {
    void window.showWarningMessage(editor ? "aug-lsp is not running; see its log." : "Open an August file first.");
    return;
  }
  try {
    await action(running.client, editor);
  } catch (error) {
    void window.showErrorMessage(asPlainText(messageOf(error)));
  }
}

/** A notification turns `[text](command:...)` into a link, and a file's name must stay text. */
function asPlainText(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
