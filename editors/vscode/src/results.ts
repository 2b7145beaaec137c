/** Keeps the Testing view and the gutter in step with every run: the view's own, a lens's and live ones. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import type { Case, CaseResult } from "./protocol";

/** Typing outdates results, and they are usually back within this time. Only what then differs is shown. */
const SETTLING_MILLISECONDS = 400;

/** By the file's URI, and then by the id of the case's item. */
type ByCase<Value> = Map<string, Map<string, Value>>;

export interface Chosen {
  item: vscode.TestItem;
  found: Case;
}

/** With no messages it is a tick. */
interface Mark {
  project: string;
  messages: vscode.TestMessage[];
  isOutdated?: boolean;
}

export class Results implements vscode.Disposable {
  /** What the server says holds now. A file that it has not spoken of is absent. */
  private readonly current: ByCase<CaseResult> = new Map();
  /** What the view shows as up to date. */
  private readonly shown: ByCase<CaseResult> = new Map();
  /** The audit's or the fuzzer's marks that still hold, by the URI of the file that bears one. */
  private readonly verdicts = new Map<string, Mark>();
  private readonly subscriptions: vscode.Disposable;
  private shortRuns = 0;
  private latestRun: vscode.TestRun | undefined;
  /** The view may hide the marks of a run that ended after a later one. */
  private wasOvertaken = false;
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
      client.onNotification("augLsp/verdictsOutdated", ({ project }: { project: string }) => {
        for (const mark of this.verdicts.values()) {
          mark.isOutdated ||= mark.project === project;
        }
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

  /**
   * Carries out a run that the user began in the view. Other results wait for a short one, so that it stays the latest.
   * They may overtake a long one, which would else leave outdated ticks for minutes.
   */
  async during(
    request: vscode.TestRunRequest,
    length: "short" | "long",
    work: (run: vscode.TestRun) => Promise<void>,
  ): Promise<void> {
    const run = this.controller.createTestRun(request);
    this.latestRun = run;
    this.shortRuns += Number(length === "short");
    try {
      await work(run);
    } finally {
      run.end();
      this.shortRuns -= Number(length === "short");
      this.wasOvertaken ||= this.latestRun !== run;
      this.updateSoon();
    }
  }

  reportEach(run: vscode.TestRun, chosen: Chosen[], results: CaseResult[]): void {
    const items = new Map(chosen.map(({ item, found }) => [found.id, item]));
    for (const result of results) {
      const item = items.get(result.id);
      if (item) {
        this.report(run, item, result);
      }
    }
  }

  private report(run: vscode.TestRun, item: vscode.TestItem, result: CaseResult): void {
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

  /** Marks a file with what the audit or the fuzzer said of its package. */
  reportVerdict(run: vscode.TestRun, file: vscode.TestItem, mark: Mark): void {
    this.verdicts.set(file.id, mark);
    if (mark.messages.length > 0) {
      run.failed(file, mark.messages);
    } else {
      run.passed(file);
    }
  }

  updateSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.shortRuns === 0) {
        this.update();
      }
    }, SETTLING_MILLISECONDS);
  }

  private update(): void {
    const valid = new Map<vscode.TestItem, CaseResult>();
    const outdated = new Map<vscode.TestItem, CaseResult>();
    let hasNews = this.fadeVerdicts() || this.wasOvertaken;
    this.wasOvertaken = false;
    for (const [uri, results] of this.current) {
      const shown = this.shown.get(uri) ?? new Map<string, CaseResult>();
      for (const item of this.itemsIn(uri)) {
        const [result, old] = [results.get(item.id), shown.get(item.id)];
        if (result) {
          valid.set(item, result);
          hasNews ||= !looksAlike(result, old);
        } else if (old) {
          outdated.set(item, old);
        }
      }
      for (const [id, old] of shown) {
        if (!results.has(id)) {
          shown.delete(id);
          hasNews ||= old.status === "failed";
        }
      }
    }
    if (hasNews || [...outdated.keys()].some(isOpen)) {
      this.showAsRun(valid, outdated);
    }
    if (outdated.size > 0) {
      this.controller.invalidateTestResults([...outdated.keys()]);
    }
  }

  /** Fading a file fades its cases too, so this returns whether those must be shown again. */
  private fadeVerdicts(): boolean {
    const outdated = [...this.verdicts].filter(([, mark]) => mark.isOutdated).map(([uri]) => uri);
    for (const uri of outdated) {
      this.verdicts.delete(uri);
      this.controller.invalidateTestResults(this.controller.items.get(uri) ?? []);
    }
    return outdated.some((uri) => this.current.get(uri)?.size);
  }

  /** The editor has banners for the latest run's failures alone, so this brings all valid ones and ends the others. */
  private showAsRun(valid: Map<vscode.TestItem, CaseResult>, outdated: Map<vscode.TestItem, CaseResult>): void {
    const inGutter = [...outdated].filter(([item]) => isOpen(item));
    const marked = [...this.verdicts].flatMap(([uri, mark]) => {
      const file = this.controller.items.get(uri);
      return file ? [{ file, mark }] : [];
    });
    const items = [...valid.keys(), ...inGutter.map(([item]) => item), ...marked.map(({ file }) => file)];
    // A continuous run that preserves the focus opens no panel and no peek view.
    const request = new vscode.TestRunRequest(items, undefined, undefined, true, true);
    const run = this.controller.createTestRun(request, "Latest results", false);
    this.latestRun = run;
    for (const [item, result] of valid) {
      this.report(run, item, result);
    }
    // A run clears the mark of each file that it has a case of.
    for (const { file, mark } of marked) {
      this.reportVerdict(run, file, mark);
    }
    // The gutter redraws an icon only when its state changes, so fading alone would not show, nor would its end.
    for (const [item, old] of inGutter) {
      if (old.status === "failed") {
        run.errored(item, []);
      } else {
        run.skipped(item);
      }
    }
    run.end();
  }

  /** Without a server, nothing would say when a result stops holding. */
  private forget(): void {
    for (const mark of this.verdicts.values()) {
      mark.isOutdated = true;
    }
    for (const uri of this.shown.keys()) {
      this.current.set(uri, new Map());
    }
    this.update();
    this.current.clear();
  }
}

/** VS Code keeps results by this id, so it must not change when lines are inserted above an example. */
export function itemId({ id, key }: { id: string; key?: string }): string {
  return key ?? id;
}

function isOpen(item: vscode.TestItem): boolean {
  return vscode.workspace.textDocuments.some(({ uri }) => uri.toString() === String(item.uri));
}

function looksAlike(result: CaseResult, shown: CaseResult | undefined): boolean {
  return isDeepStrictEqual({ ...result, id: "" }, { ...shown, id: "" });
}

/** The output pane is a terminal: it needs CRLF, and would obey escape sequences. */
export function forTerminal(text: string): string {
  return text.replaceAll("\x1b", "\\x1b").replace(/\r?\n/g, "\r\n");
}
