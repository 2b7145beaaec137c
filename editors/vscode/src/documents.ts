/** Sends the server every file that it may edit, since an edit made for the text on disk would damage unsaved text. */

import { Disposable, type TextDocument, window, workspace } from "vscode";
import * as lsp from "vscode-languageclient/node";

const EDITING_METHODS: string[] = [
  lsp.RenameRequest.method,
  lsp.CodeActionResolveRequest.method,
  lsp.WillRenameFilesRequest.method,
];
const OUTDATED = "A file changed while aug-lsp worked out this edit, so nothing was changed. Try again.";

/** Attaches each open file that the server says belongs to an August package, and leaves all others alone. */
export function attachPackageFiles(client: lsp.LanguageClient): Disposable {
  const attached = new Set<string>();
  const isSent = (document: TextDocument): boolean =>
    attached.has(document.uri.toString()) ||
    client.getFeature(lsp.DidOpenTextDocumentNotification.method).getProvider(document) !== undefined;
  const consider = async (document: TextDocument): Promise<void> => {
    if (document.uri.scheme !== "file" || !client.isRunning() || isSent(document)) {
      return;
    }
    const uri = document.uri.toString();
    const { belongs } = await client.sendRequest<{ belongs: boolean }>("augLsp/belongs", { uri });
    if (belongs && !isSent(document)) {
      attached.add(uri);
      attach(client, document);
    }
  };
  const considerAll = () => Promise.all(workspace.textDocuments.map(consider));

  // A new setting or `#include` can make an open file belong, so each edit asks again first.
  const { middleware } = client;
  middleware.provideRenameEdits = (document, position, name, token, next) =>
    considerAll().then(() => next(document, position, name, token));
  middleware.resolveCodeAction = (action, token, next) => considerAll().then(() => next(action, token));
  middleware.sendRequest = async (type, parameters, token, next) => {
    const result = await next(type, parameters, token);
    if (result && EDITING_METHODS.includes(typeof type === "string" ? type : type.method)) {
      const answer = result as lsp.WorkspaceEdit & { edit?: lsp.WorkspaceEdit };
      if (isOutdated(client, answer.edit ?? answer)) {
        void window.showWarningMessage(OUTDATED);
        throw new lsp.ResponseError(lsp.LSPErrorCodes.ContentModified, OUTDATED);
      }
    }
    return result;
  };

  return Disposable.from(
    workspace.onDidOpenTextDocument(consider),
    // A server that crashed and came back knows none of them.
    client.onDidChangeState(({ newState }) => {
      if (newState === lsp.State.Running) {
        attached.clear();
        // The client registers its own patterns just after it reports this state.
        setTimeout(considerAll);
      }
    }),
  );
}

/** Whether an edit was made for another text than an open file has now. A null version stands for the disk's. */
function isOutdated(client: lsp.LanguageClient, edit: lsp.WorkspaceEdit): boolean {
  return (edit.documentChanges ?? []).filter(lsp.TextDocumentEdit.is).some(({ textDocument: { uri, version } }) => {
    const wanted = client.protocol2CodeConverter.asUri(uri).toString();
    const open = workspace.textDocuments.find((document) => document.uri.toString() === wanted);
    return open !== undefined && (version === null ? open.isDirty : version !== open.version);
  });
}

/** VS Code merges these features with those of clangd or rust-analyzer. Ours answer only on a descriptor's symbols. */
function attach(client: lsp.LanguageClient, document: TextDocument): void {
  const id = document.uri.toString();
  const documentSelector = [{ scheme: "file", pattern: document.uri.fsPath.replace(/[*?[\]{}]/g, "?") }];
  const plain = { id, registerOptions: { documentSelector } };
  const offered = client.initializeResult?.capabilities;
  const like = (options: boolean | object | undefined) => ({
    id,
    registerOptions: { ...(typeof options === "object" ? options : {}), documentSelector },
  });
  client.getFeature(lsp.DidOpenTextDocumentNotification.method).register(plain);
  client.getFeature(lsp.DidCloseTextDocumentNotification.method).register(plain);
  client.getFeature(lsp.DidSaveTextDocumentNotification.method).register(plain);
  client
    .getFeature(lsp.DidChangeTextDocumentNotification.method)
    .register({ id, registerOptions: { documentSelector, syncKind: lsp.TextDocumentSyncKind.Full } });
  client.getFeature(lsp.HoverRequest.method).register(plain);
  client.getFeature(lsp.DefinitionRequest.method).register(plain);
  client.getFeature(lsp.ReferencesRequest.method).register(plain);
  client.getFeature(lsp.RenameRequest.method).register(like(offered?.renameProvider));
  client.getFeature(lsp.CodeActionRequest.method).register(like(offered?.codeActionProvider));
}
