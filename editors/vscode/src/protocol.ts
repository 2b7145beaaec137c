/** What aug-lsp adds to LSP. docs/server.md is the reference. */

import type { CancellationToken } from "vscode";
import { ExecuteCommandRequest, type LanguageClient, type Location, type Range } from "vscode-languageclient/node";

export interface Case {
  id: string;
  /** Absent from an older server's answers. */
  key?: string;
  label: string;
  group: string[];
  project: string;
  uri: string;
  range: Range;
}

export interface CaseResult {
  id: string;
  key?: string;
  uri: string;
  status: "passed" | "failed" | "unsupported";
  failures: { message: string; location: Location }[];
  output: string;
}

export interface Library {
  name: string;
  path: string | null;
  inUse: boolean;
}

export interface Status {
  library: Library;
  trusted: boolean;
  untrusted: Library[];
  /** Absent from an older server's answers. */
  building?: "unavailable" | "untrusted" | "trusted";
}

interface Verdict {
  summary: string;
  remarks: string[];
  complete: boolean;
  failures: CaseResult["failures"];
  cases: CaseResult[];
}

interface Commands {
  listCases: [object, Case[]];
  runCases: [{ uri: string; ids: string[]; quiet: true }, { library: string; cases: CaseResult[] }];
  evaluate: [{ uri: string; code: string; line: number }, { text: string; output: string }];
  build: [{ uri: string }, { built: boolean }];
  audit: [{ uri: string; ids?: string[]; quiet?: true }, Verdict];
  fuzz: Commands["audit"];
  listLibraries: [{ uri: string }, Library[]];
  trustLibrary: [{ uri: string; path: string }, Status];
  distrustLibrary: [{ uri: string }, Status];
}

export async function execute<Name extends keyof Commands>(
  client: LanguageClient,
  name: Name,
  argument: Commands[Name][0],
  token?: CancellationToken,
): Promise<Commands[Name][1]> {
  return client.sendRequest(ExecuteCommandRequest.type, { command: `augLsp.${name}`, arguments: [argument] }, token);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function statusOf(client: LanguageClient, uri: string): Promise<Status | null> {
  return client.sendRequest("augLsp/status", { uri });
}
