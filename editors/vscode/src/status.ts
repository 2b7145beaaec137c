/** The status bar item that names the library in use. */

import { Disposable, StatusBarAlignment, window, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { type Status, statusOf } from "./protocol";

export function showStatus(client: LanguageClient): Disposable {
  const item = window.createStatusBarItem("augLsp.library", StatusBarAlignment.Right);
  item.name = "aug-lsp library";
  item.command = "augLsp.chooseLibrary";

  const refresh = async (): Promise<void> => {
    const editor = window.activeTextEditor;
    const uri = editor?.document.uri.toString();
    const status = uri && client.isRunning() ? await statusOf(client, uri) : null;
    if (editor !== window.activeTextEditor) {
      return;
    }
    if (!status) {
      item.hide();
      return;
    }
    // A file's name must not be read as an icon.
    item.text = `$(${status.untrusted.length > 0 ? "shield" : "library"}) ${status.library.name.replaceAll("$(", "\\$(")}`;
    item.tooltip = describe(status);
    item.show();
  };

  return Disposable.from(
    item,
    window.onDidChangeActiveTextEditor(refresh),
    client.onNotification("augLsp/statusChanged", refresh),
    client.onDidChangeState(refresh),
  );
}

function describe({ library, untrusted }: Status): string {
  const inUse = library.path
    ? `aug-lsp evaluates against ${library.path}.`
    : "aug-lsp evaluates against its bundled library, a stand-in for the package's own.";
  const reason = workspace.isTrusted ? "runs only with your consent" : "cannot run in Restricted Mode";
  const waiting = untrusted.map(({ name }) => `\n${name} ${reason}.`).join("");
  return `${inUse}${waiting}\nClick to choose a library.`;
}
