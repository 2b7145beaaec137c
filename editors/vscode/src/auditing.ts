/** The Testing view's Audit and Fuzz profiles. */

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { execute, messageOf } from "./protocol";
import { type Chosen, forTerminal, type Results } from "./results";

/** Audits the chosen cases of one package, or fuzzes that package. */
export async function examine(
  client: LanguageClient,
  results: Results,
  run: vscode.TestRun,
  kind: "audit" | "fuzz",
  chosen: Chosen[],
  token: vscode.CancellationToken,
): Promise<void> {
  const [first] = chosen;
  if (!first) {
    return;
  }
  const ids = kind === "audit" ? chosen.map(({ found }) => found.id) : undefined;
  // A broken promise is the library's and no case's, so it fails the file.
  const file = fileOf(first.item);
  run.started(file);
  try {
    const verdict = await execute(client, kind, { uri: first.found.uri, ids, quiet: true }, token);
    run.appendOutput(forTerminal(`${[verdict.summary, ...verdict.remarks].join("\n")}\n`));
    results.reportEach(run, chosen, verdict.cases);
    // Without a location, since the findings are on their lines already, and go from there once they are outdated.
    const messages = verdict.failures.map(({ message }) => new vscode.TestMessage(message));
    if (messages.length > 0 || verdict.complete) {
      results.reportVerdict(run, file, { project: first.found.project, messages });
    } else {
      run.skipped(file);
    }
  } catch (error) {
    if (!token.isCancellationRequested) {
      run.errored(file, new vscode.TestMessage(messageOf(error)));
    }
  }
}

function fileOf(item: vscode.TestItem): vscode.TestItem {
  return item.parent ? fileOf(item.parent) : item;
}
