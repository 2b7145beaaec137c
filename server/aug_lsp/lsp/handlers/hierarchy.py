"""The call hierarchy."""

from lsprotocol import types

from aug_lsp.ide.call_hierarchy import CallItem, callable_at, caller_at, incoming_calls, outgoing_calls
from aug_lsp.lsp import markup
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server

_ONLY_CALLS = "only calls"
"""The `data` of an item that has no name to be found by: a suite of tests, or a file's statements."""


@routes.on(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, types.TextDocumentPositionParams)
def prepare(server: Server, params: types.TextDocumentPositionParams) -> list[types.CallHierarchyItem] | None:
    found = callable_at(server.snapshot, *server.cursor(params))
    return [_sent(server, found)] if found else None


@routes.on(types.CALL_HIERARCHY_INCOMING_CALLS, types.CallHierarchyIncomingCallsParams, otherwise=[])
def incoming(server: Server, params: types.CallHierarchyIncomingCallsParams) -> list[types.CallHierarchyIncomingCall]:
    callee = _received(server, params.item)
    calls = incoming_calls(server.snapshot, callee, tuple(server.workspace.projects())) if callee else {}
    return [
        types.CallHierarchyIncomingCall(_sent(server, caller), list(map(server.places.range, places)))
        for caller, places in calls.items()
    ]


@routes.on(types.CALL_HIERARCHY_OUTGOING_CALLS, types.CallHierarchyOutgoingCallsParams, otherwise=[])
def outgoing(server: Server, params: types.CallHierarchyOutgoingCallsParams) -> list[types.CallHierarchyOutgoingCall]:
    caller = _received(server, params.item)
    calls = outgoing_calls(server.snapshot, caller) if caller else {}
    return [
        types.CallHierarchyOutgoingCall(_sent(server, callee), list(map(server.places.range, places)))
        for callee, places in calls.items()
    ]


def _sent(server: Server, item: CallItem) -> types.CallHierarchyItem:
    return types.CallHierarchyItem(
        name=item.name,
        kind=markup.symbol_kind(item.kind),
        uri=server.places.uri(item.location.path),
        range=server.places.range(item.location),
        selection_range=server.places.range(item.name_location),
        detail=item.detail or None,
        data=None if item.target else _ONLY_CALLS,
    )


def _received(server: Server, item: types.CallHierarchyItem) -> CallItem | None:
    """Finds an item again. None if an edit has put something else in its place."""
    place = types.TextDocumentPositionParams(types.TextDocumentIdentifier(item.uri), item.selection_range.start)
    find = caller_at if item.data == _ONLY_CALLS else callable_at
    found = find(server.snapshot, *server.cursor(place))
    return found if found and found.name == item.name else None
