/** The commands that work on the active editor. */

import { commands, type QuickPickItem, type TextEditor, window, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { RESTRICTED } from "./client";
import { execute, statusOf } from "./protocol";

type Choice = QuickPickItem & { act: () => Promise<unknown> };

/** Without a selection, the line that the cursor is on. The server shows the outcome, and the log has all of it. */
export async function evaluateSelection(client: LanguageClient, { document, selection }: TextEditor): Promise<void> {
  const selected = selection.isEmpty ? document.lineAt(selection.start).text : document.getText(selection);
  // Later lines are indented from the margin, so the first has to be too.
  const margin = /^\s*/.exec(document.lineAt(selection.start).text)?.[0] ?? "";
  const code = margin + selected.trimStart();
  const result = await execute(client, "evaluate", { uri: document.uri.toString(), code, line: selection.start.line });
  client.outputChannel.appendLine(`${code.trim()}\n${result.output}${result.text}`);
}

export async function chooseLibrary(client: LanguageClient, { document }: TextEditor): Promise<void> {
  if (!workspace.isTrusted) {
    void window.showWarningMessage(RESTRICTED);
    return;
  }
  // A click leaves the focus on the status bar, whose tooltip would then stay open over the notifications.
  await commands.executeCommand("workbench.action.focusActiveEditorGroup");
  const uri = document.uri.toString();
  // The server asks for consent itself, naming the library.
  const trust = (path: string) => execute(client, "trustLibrary", { uri, path });
  const distrust = () => execute(client, "distrustLibrary", { uri });
  const libraries = await execute(client, "listLibraries", { uri });
  const status = await statusOf(client, uri);
  const isTrusted = status?.trusted ?? false;
  const choices = libraries.flatMap(({ name, path, inUse }) =>
    path
      ? [choice(name, path, inUse, () => trust(path))]
      : [
          choice(name, "Needs no consent: it reads no files and calls no other C code.", inUse && !isTrusted, distrust),
          choice(`${name}, unrestricted`, "With file access and plain C calls.", inUse && isTrusted, () => trust(name)),
        ],
  );
  if (status?.building === "untrusted") {
    const build = () => execute(client, "build", { uri });
    choices.unshift(choice("Build on save...", "The package's own library, from its settings.", false, build));
  }
  choices.push({
    label: "Another file...",
    act: async () => {
      const [file] = (await window.showOpenDialog({ openLabel: "Use this library" })) ?? [];
      return file && trust(file.fsPath);
    },
  });
  await (await window.showQuickPick(choices, { placeHolder: "The library that evaluation calls" }))?.act();
}

/** One of the server's commands for the file's package. The server asks for consent and shows the outcome. */
export function onPackage(name: "build" | "audit" | "fuzz") {
  return async (client: LanguageClient, { document }: TextEditor): Promise<void> => {
    await execute(client, name, { uri: document.uri.toString() });
  };
}

function choice(label: string, detail: string, inUse: boolean, act: Choice["act"]): Choice {
  return { label, detail, description: inUse ? "in use" : undefined, act };
}
