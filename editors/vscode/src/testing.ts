/** Cases and examples in the Testing view. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { examine } from "./auditing";
import { type Case, execute } from "./protocol";
import { forTerminal, itemId, Results } from "./results";

export class CaseTree implements vscode.Disposable {
  private readonly controller = vscode.tests.createTestController("augLsp", "August");
  private readonly subscriptions: vscode.Disposable;
  private readonly shown = new Map<string, Case[]>();
  private readonly results: Results;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly client: LanguageClient) {
    this.results = new Results(client, this.controller, (uri) => {
      const file = this.controller.items.get(uri);
      return file ? leaves(file) : [];
    });
    // A folder that is moved or deleted is reported without its files.
    const watcher = vscode.workspace.createFileSystemWatcher("**");
    this.controller.refreshHandler = () => this.load();
    this.controller.createRunProfile(
      "Run",
      vscode.TestRunProfileKind.Run,
      (request, token) => this.results.during(request, (run) => this.run(run, request, token)),
      true,
    );
    for (const [label, kind] of [
      ["Audit", "audit"],
      ["Fuzz", "fuzz"],
    ] as const) {
      const handler = (request: vscode.TestRunRequest, token: vscode.CancellationToken) =>
        this.results.during(request, (run) => this.examine(run, request, kind, token));
      this.controller.createRunProfile(label, vscode.TestRunProfileKind.Run, handler, false);
    }
    this.subscriptions = vscode.Disposable.from(
      this.results,
      this.controller,
      watcher,
      watcher.onDidCreate(() => this.loadSoon()),
      watcher.onDidDelete(() => this.loadSoon()),
      watcher.onDidChange((uri) => uri.path.endsWith(".aug") && this.loadSoon()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.loadSoon()),
      client.onDidChangeState(({ newState }) => newState === State.Running && this.load()),
      client.onNotification("augLsp/casesChanged", ({ uri, cases }: { uri: string; cases: Case[] }) =>
        this.show(vscode.Uri.parse(uri), cases),
      ),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  /** A checkout or a build changes many files at once. */
  private loadSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.client.isRunning() && this.load(), 300);
  }

  private async load(): Promise<void> {
    const listed = await execute(this.client, "listCases", {});
    const byFile = groupBy(listed, (found) => vscode.Uri.parse(found.uri).toString());
    for (const uri of new Set([...this.shown.keys(), ...byFile.keys()])) {
      this.show(vscode.Uri.parse(uri), byFile.get(uri) ?? []);
    }
  }

  private show(uri: vscode.Uri, cases: Case[]): void {
    const id = uri.toString();
    if (cases.length === 0) {
      this.shown.delete(id);
      this.controller.items.delete(id);
    } else if (!isDeepStrictEqual(cases, this.shown.get(id))) {
      this.shown.set(id, cases);
      this.controller.items.add(this.itemFor(uri, cases));
      this.results.updateSoon();
    }
  }

  private itemFor(uri: vscode.Uri, cases: Case[]): vscode.TestItem {
    const file = this.controller.createTestItem(uri.toString(), vscode.workspace.asRelativePath(uri), uri);
    for (const found of cases) {
      let parent = file;
      for (const name of found.group) {
        const group =
          parent.children.get(`group:${name}`) ?? this.controller.createTestItem(`group:${name}`, name, uri);
        parent.children.add(group);
        parent = group;
      }
      const item = this.controller.createTestItem(itemId(found), found.label, uri);
      item.range = this.client.protocol2CodeConverter.asRange(found.range);
      parent.children.add(item);
    }
    return file;
  }

  private async run(
    run: vscode.TestRun,
    request: vscode.TestRunRequest,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const chosen = (request.include ?? itemsOf(this.controller.items)).flatMap((item) => leaves(item, request.exclude));
    for (const [uri, items] of groupBy(chosen, (item) => String(item.uri))) {
      try {
        await this.runFile(run, uri, items, token);
      } catch (error) {
        if (token.isCancellationRequested) {
          break;
        }
        for (const item of items) {
          run.errored(item, new vscode.TestMessage(error instanceof Error ? error.message : String(error)));
        }
      }
    }
  }

  private async examine(
    run: vscode.TestRun,
    request: vscode.TestRunRequest,
    kind: "audit" | "fuzz",
    token: vscode.CancellationToken,
  ): Promise<void> {
    const items = (request.include ?? itemsOf(this.controller.items)).flatMap((item) => leaves(item, request.exclude));
    const chosen = items.flatMap((item) =>
      (this.shown.get(String(item.uri)) ?? [])
        .filter((found) => itemId(found) === item.id)
        .map((found) => ({ item, found })),
    );
    for (const own of groupBy(chosen, ({ found }) => found.project).values()) {
      if (!token.isCancellationRequested) {
        await examine(this.client, this.results, run, kind, own, token);
      }
    }
  }

  private async runFile(
    run: vscode.TestRun,
    uri: string,
    items: vscode.TestItem[],
    token: vscode.CancellationToken,
  ): Promise<void> {
    for (const item of items) {
      run.started(item);
    }
    const byKey = new Map(items.map((item) => [item.id, item]));
    const chosen = (this.shown.get(uri) ?? []).filter((found) => byKey.has(itemId(found)));
    const byId = new Map(chosen.map((found) => [found.id, byKey.get(itemId(found))]));
    const ids = [...byId.keys()];
    const { library, cases } = await execute(this.client, "runCases", { uri, ids, quiet: true }, token);
    if (library) {
      run.appendOutput(forTerminal(`Library: ${library}\n`));
    }
    for (const result of cases) {
      const item = byId.get(result.id);
      if (item) {
        this.results.report(run, item, result);
      }
    }
  }
}

function itemsOf(collection: vscode.TestItemCollection): vscode.TestItem[] {
  return [...collection].map(([, item]) => item);
}

function leaves(item: vscode.TestItem, excluded: readonly vscode.TestItem[] = []): vscode.TestItem[] {
  if (excluded.includes(item)) {
    return [];
  }
  return item.children.size === 0 ? [item] : itemsOf(item.children).flatMap((child) => leaves(child, excluded));
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}
