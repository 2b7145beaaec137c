/** The commands that work on the active editor. */

import { type QuickPickItem, type TextEditor, window, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { RESTRICTED } from "./client";
import { execute } from "./protocol";

/** Without a selection, the line that the cursor is on. */
export async function evaluateSelection(client: LanguageClient, { document, selection }: TextEditor): Promise<void> {
  const selected = selection.isEmpty ? document.lineAt(selection.start).text : document.getText(selection);
  // Later lines are indented from the margin, so the first has to be too.
  const margin = /^\s*/.exec(document.lineAt(selection.start).text)?.[0] ?? "";
  const code = (margin + selected.trimStart()).replace(/^[ \t]*\/\/ ?>>> ?/gm, "");
  const result = await execute(client, "evaluate", { uri: document.uri.toString(), code, quiet: true });
  client.outputChannel.appendLine(`>>> ${code.trim()}\n${result.output}${result.text}`);
  const message = asPlainText(result.library ? `${result.text} (${result.library})` : result.text || "Done.");
  void (result.ok ? window.showInformationMessage(message) : window.showErrorMessage(message));
}

export async function chooseLibrary(client: LanguageClient, { document }: TextEditor): Promise<void> {
  if (!workspace.isTrusted) {
    void window.showWarningMessage(RESTRICTED);
    return;
  }
  const uri = document.uri.toString();
  // The server asks for consent itself, naming the library.
  const trust = (path: string) => execute(client, "trustLibrary", { uri, path });
  const libraries = await execute(client, "listLibraries", { uri });
  const choices: (QuickPickItem & { act: () => Promise<unknown> })[] = libraries.map(({ name, path, inUse }) => ({
    label: name,
    description: inUse ? "in use" : undefined,
    detail: path ?? "Needs no consent: it reads no files and calls no other C code.",
    act: () => (path ? trust(path) : execute(client, "distrustLibrary", { uri })),
  }));
  choices.push(
    { label: "The bundled library, with file access and plain C calls", act: () => trust("bundled") },
    {
      label: "Another file...",
      act: async () => {
        const [file] = (await window.showOpenDialog({ openLabel: "Use this library" })) ?? [];
        return file && trust(file.fsPath);
      },
    },
  );
  await (await window.showQuickPick(choices, { placeHolder: "The library that evaluation calls" }))?.act();
}

/** A notification turns `[text](command:...)` into a link, and a program's values must stay text. */
export function asPlainText(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
