/** Keeps the Testing view and the gutter in step with every run: the view's own, a lens's and live ones. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import type { CaseResult } from "./protocol";

/** Typing outdates results, and they are usually back within this time. Only what then differs is shown. */
const SETTLING_MILLISECONDS = 400;

/** By the file's URI, and then by the id of the case's item. */
type ByCase<Value> = Map<string, Map<string, Value>>;

export class Results implements vscode.Disposable {
  /** What the server says holds now. A file that it has not spoken of is absent. */
  private readonly current: ByCase<CaseResult> = new Map();
  /** What the view shows as up to date. */
  private readonly shown: ByCase<CaseResult> = new Map();
  private readonly subscriptions: vscode.Disposable;
  private openRuns = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: LanguageClient,
    private readonly controller: vscode.TestController,
    private readonly itemsIn: (uri: string) => vscode.TestItem[],
  ) {
    this.subscriptions = vscode.Disposable.from(
      client.onNotification("augLsp/resultsChanged", ({ uri, results }: { uri: string; results: CaseResult[] }) => {
        this.current.set(vscode.Uri.parse(uri).toString(), new Map(results.map((each) => [itemId(each), each])));
        this.updateSoon();
      }),
      client.onDidChangeState(({ newState }) => newState === State.Stopped && this.forget()),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.forget();
    this.subscriptions.dispose();
  }

  /** Carries out a run that the user began in the view. Other results wait, so that it stays the latest one. */
  async during(request: vscode.TestRunRequest, work: (run: vscode.TestRun) => Promise<void>): Promise<void> {
    const run = this.controller.createTestRun(request);
    this.openRuns += 1;
    try {
      await work(run);
    } finally {
      run.end();
      this.openRuns -= 1;
      this.updateSoon();
    }
  }

  report(run: vscode.TestRun, item: vscode.TestItem, result: CaseResult): void {
    const { status, failures, output } = result;
    const uri = String(item.uri);
    this.shown.set(uri, (this.shown.get(uri) ?? new Map()).set(item.id, result));
    const messages = failures.map(({ message, location }) => {
      const shown = new vscode.TestMessage(message);
      shown.location = this.client.protocol2CodeConverter.asLocation(location);
      return shown;
    });
    const reasons = status === "unsupported" ? failures.map(({ message }) => `${message}\n`).join("") : "";
    if (output || reasons) {
      run.appendOutput(forTerminal(output + reasons), undefined, item);
    }
    if (status === "failed") {
      run.failed(item, messages);
    } else if (status === "passed") {
      run.passed(item);
    } else {
      run.skipped(item);
    }
  }

  updateSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.openRuns === 0) {
        this.update();
      }
    }, SETTLING_MILLISECONDS);
  }

  private update(): void {
    const valid = new Map<vscode.TestItem, CaseResult>();
    const outdated: vscode.TestItem[] = [];
    let needsRun = false;
    for (const [uri, results] of this.current) {
      const shown = this.shown.get(uri) ?? new Map<string, CaseResult>();
      for (const item of this.itemsIn(uri)) {
        const result = results.get(item.id);
        if (result) {
          valid.set(item, result);
          needsRun ||= !looksAlike(result, shown.get(item.id));
        } else if (shown.has(item.id)) {
          outdated.push(item);
        }
      }
      for (const [id, old] of shown) {
        if (!results.has(id)) {
          shown.delete(id);
          needsRun ||= isFailure(old);
        }
      }
    }
    if (outdated.length > 0) {
      this.controller.invalidateTestResults(outdated);
    }
    if (needsRun) {
      this.showAsRun(valid);
    }
  }

  /** The editor has banners for the latest run's failures alone, so this brings all valid ones and ends the others. */
  private showAsRun(results: Map<vscode.TestItem, CaseResult>): void {
    // A continuous run that preserves the focus opens no panel and no peek view.
    const request = new vscode.TestRunRequest([...results.keys()], undefined, undefined, true, true);
    const run = this.controller.createTestRun(request, "Latest results", false);
    for (const [item, result] of results) {
      this.report(run, item, result);
    }
    run.end();
  }

  /** Without a server, nothing would say when a result stops holding. */
  private forget(): void {
    const hasBanners = [...this.shown.values()].some((file) => [...file.values()].some(isFailure));
    this.current.clear();
    this.shown.clear();
    this.controller.invalidateTestResults();
    if (hasBanners) {
      this.showAsRun(new Map());
    }
  }
}

/** VS Code keeps results by this id, so it must not change when lines are inserted above an example. */
export function itemId({ id, key }: { id: string; key?: string }): string {
  return key ?? id;
}

function isFailure({ status }: CaseResult): boolean {
  return status === "failed";
}

function looksAlike(result: CaseResult, shown: CaseResult | undefined): boolean {
  return isDeepStrictEqual({ ...result, id: "" }, { ...shown, id: "" });
}

/** The output pane is a terminal: it needs CRLF, and would obey escape sequences. */
export function forTerminal(text: string): string {
  return text.replaceAll("\x1b", "\\x1b").replace(/\r?\n/g, "\r\n");
}
