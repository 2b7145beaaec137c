/** Cases and examples in the Testing view. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { examine } from "./auditing";
import { type Case, execute, messageOf } from "./protocol";
import { type Chosen, forTerminal, itemId, Results } from "./results";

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
    this.addProfile("Run", "short", (run, chosen, token) => this.run(run, chosen, token));
    this.addProfile("Audit", "long", (run, chosen, token) => this.examine(run, chosen, "audit", token));
    this.addProfile("Fuzz", "long", (run, chosen, token) => this.examine(run, chosen, "fuzz", token));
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

  private addProfile(
    label: string,
    length: "short" | "long",
    work: (run: vscode.TestRun, chosen: Chosen[], token: vscode.CancellationToken) => Promise<void>,
  ): void {
    const handler = (request: vscode.TestRunRequest, token: vscode.CancellationToken) =>
      this.results.during(request, length, (run) => work(run, this.chosenBy(request), token));
    this.controller.createRunProfile(label, vscode.TestRunProfileKind.Run, handler, label === "Run");
  }

  private chosenBy(request: vscode.TestRunRequest): Chosen[] {
    const items = (request.include ?? itemsOf(this.controller.items)).flatMap((item) => leaves(item, request.exclude));
    return items.flatMap((item) => {
      const found = this.shown.get(String(item.uri))?.find((each) => itemId(each) === item.id);
      return found ? [{ item, found }] : [];
    });
  }

  private async run(run: vscode.TestRun, chosen: Chosen[], token: vscode.CancellationToken): Promise<void> {
    for (const [uri, own] of groupBy(chosen, ({ found }) => found.uri)) {
      for (const { item } of own) {
        run.started(item);
      }
      try {
        const ids = own.map(({ found }) => found.id);
        const { library, cases } = await execute(this.client, "runCases", { uri, ids, quiet: true }, token);
        if (library) {
          run.appendOutput(forTerminal(`Library: ${library}\n`));
        }
        this.results.reportEach(run, own, cases);
      } catch (error) {
        if (token.isCancellationRequested) {
          break;
        }
        for (const { item } of own) {
          run.errored(item, new vscode.TestMessage(messageOf(error)));
        }
      }
    }
  }

  private async examine(
    run: vscode.TestRun,
    chosen: Chosen[],
    kind: "audit" | "fuzz",
    token: vscode.CancellationToken,
  ): Promise<void> {
    for (const own of groupBy(chosen, ({ found }) => found.project).values()) {
      if (!token.isCancellationRequested) {
        await examine(this.client, this.results, run, kind, own, token);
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
