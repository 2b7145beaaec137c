"""Code actions and renames. Each looks at the disk first: an edit made for a file's old text would damage it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from lsprotocol.types import CodeActionKind

from aug_lsp.base.diagnostics import Severity
from aug_lsp.base.text import Location
from aug_lsp.host.live_values import evaluation_actions
from aug_lsp.host.reproducers import reproducer_actions
from aug_lsp.ide.code_actions import code_actions, fix_all
from aug_lsp.ide.names.in_c import symbols_at
from aug_lsp.ide.rename import rename as renaming
from aug_lsp.ide.rename.files import edits_for_moves
from aug_lsp.ide.results import Action, Refusal
from aug_lsp.lsp.edits import workspace_edit
from aug_lsp.lsp.handlers.building import library_actions
from aug_lsp.lsp.handlers.trust import consent_action
from aug_lsp.lsp.routing import Refused, routes
from aug_lsp.lsp.server import Server
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.packages import package_of

Answer = TypeVar("Answer")

_FIX_ALL = f"{CodeActionKind.SourceFixAll.value}.aug-lsp"
ACTION_KINDS = [CodeActionKind.QuickFix.value, _FIX_ALL]


@routes.on(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionParams, otherwise=[])
def offer_actions(server: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    path = server.path(params.text_document)
    if not package_of(server.snapshot, path).is_editable:
        return []
    start, end = (server.places.offset(path, place) for place in (params.range.start, params.range.end))
    kinds = [kind for kind in ACTION_KINDS if _is_wanted(kind, params.context.only)]
    actions = _actions(server, Location(path, start, end), kinds)
    can_resolve = "edit" in server.client.capabilities.listed("textDocument.codeAction.resolveSupport.properties")
    if not can_resolve and any(_leaves_open_sources(server, action) for action in actions):
        server.workspace.poll()
        actions = _actions(server, Location(path, start, end), kinds)
    offered = []
    for index, action in enumerate(actions):
        converted = types.CodeAction(
            action.title,
            _kind(action),
            [server.client.diagnostic(finding) for finding in action.findings] or None,
            action.preferred or None,
        )
        # Editors ask at every cursor move, so an edit to other files is built only when the action is chosen.
        if can_resolve and _leaves_open_sources(server, action):
            converted.data = [params.text_document.uri, start, end, kinds, index]
        else:
            converted.edit = workspace_edit(server, action.edits)
        offered.append(converted)
    if CodeActionKind.QuickFix.value in kinds:
        offered += map(consent_action, server.session.live.held_back(Location(path, start, end)))
        offered += library_actions(server, _whole_lines(server, Location(path, start, end)))
    return offered


@routes.on(types.CODE_ACTION_RESOLVE, types.CodeAction)
def resolve_action(server: Server, chosen: types.CodeAction) -> types.CodeAction:
    match chosen.data:
        case [str(uri), int(start), int(end), list(kinds), int(index)] if path := server.places.path(uri):
            server.workspace.poll()
            same = _actions(server, Location(path, start, end), kinds)[index : index + 1]
            if not same or same[0].title != chosen.title:
                raise Refused("The files have changed since this action was offered.")
            chosen.edit = workspace_edit(server, same[0].edits)
    return chosen


@routes.on(types.TEXT_DOCUMENT_PREPARE_RENAME, types.TextDocumentPositionParams)
def prepare_rename(server: Server, params: types.TextDocumentPositionParams) -> types.PrepareRenamePlaceholder | None:
    path, offset = server.cursor(params)
    # In native code, any other name is for clangd or rust-analyzer, and a refusal would be shown beside their answer.
    if path.suffix != ".aug" and path.name != DESCRIPTOR and not symbols_at(server.snapshot, path, offset):
        return None
    target = _unless_refused(renaming.prepare_rename(server.snapshot, path, offset))
    return types.PrepareRenamePlaceholder(server.places.range(target.location), target.name)


@routes.on(types.TEXT_DOCUMENT_RENAME, types.RenameParams)
def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit:
    server.workspace.poll()
    path, offset = server.cursor(params)
    edits = renaming.rename(server.snapshot, path, offset, params.new_name, server.workspace.projects())
    return workspace_edit(server, _unless_refused(edits))


@routes.on(types.WORKSPACE_WILL_RENAME_FILES, types.RenameFilesParams)
def follow_moves(server: Server, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    server.workspace.poll()
    moves: list[tuple[Path, Path]] = []
    for file in params.files:
        old, new = server.places.path(file.old_uri), server.places.path(file.new_uri)
        moves += [(old, new)] if old and new else []
    edits = edits_for_moves(server.snapshot, moves, tuple(server.workspace.projects()))
    if isinstance(edits, Refusal):
        # The editor moves the file whatever we answer, and most hide an error.
        server.client.show(Severity.WARNING, edits.reason)
        return None
    return workspace_edit(server, edits) if edits else None


def _actions(server: Server, place: Location, kinds: list[str]) -> list[Action]:
    if kinds == [_FIX_ALL]:
        return [action] if (action := fix_all(server.snapshot, place.path)) else []
    lines = _whole_lines(server, place)
    found = [
        *evaluation_actions(server.workspace, server.session.live, lines),
        *reproducer_actions(server.workspace, server.session.audits, lines),
        *code_actions(server.snapshot, place.path, place.start, place.end),
    ]
    return [action for action in found if _kind(action) in kinds]


def _whole_lines(server: Server, place: Location) -> Location:
    source = server.workspace.source(place.path)
    return Location(place.path, source.line_start(place.start), source.line_end(place.end))


def _kind(action: Action) -> str:
    return _FIX_ALL if action.kind == "fix-all" else CodeActionKind.QuickFix.value


def _is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    """Whether the client asked for this kind or a parent of it: `source` includes `source.fixAll.aug-lsp`."""
    return not only or any(not wanted or f"{kind}.".startswith(wanted + ".") for wanted in only)


def _leaves_open_sources(server: Server, action: Action) -> bool:
    return any(edit.path.suffix != ".aug" or edit.path not in server.workspace.documents for edit in action.edits)


def _unless_refused(answer: Answer | Refusal) -> Answer:
    if isinstance(answer, Refusal):
        raise Refused(answer.reason)
    return answer
