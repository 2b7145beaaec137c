"""Routes each message to its handler on the worker thread, and sees that every request gets exactly one reply."""

import logging
import threading
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any

from lsprotocol import types
from lsprotocol.types import ErrorCodes, LSPErrorCodes

from aug_lsp.base.cancellation import Interrupted, cancellable
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.routing import Refused, Waiting, routes
from aug_lsp.lsp.server import ForeignFile, Phase, Server

_OPEN_AND_CLOSE = (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CLOSE)
# How long an edit waits for the requests before it. Quick ones, such as a completion while typing, are still answered.
_EDIT_WAITS_SECONDS = 0.25
_NEVER_OVERTAKEN = (types.INITIALIZE, types.SHUTDOWN)
# How long a request lets libclang work before it is answered without the headers.
_PATIENCE_SECONDS = 0.5
_RETRY_SECONDS = 0.1
_EDITED = "A file was edited meanwhile. Try again."
_BELONGS = "augLsp/belongs"
# An answer that left out a header would be wrong, so these are tried again. They must have no side effects.
_NEED_HEADERS = (
    _BELONGS,
    types.TEXT_DOCUMENT_PREPARE_RENAME,
    types.TEXT_DOCUMENT_RENAME,
    types.TEXT_DOCUMENT_REFERENCES,
    types.CODE_ACTION_RESOLVE,
)

_log = logging.getLogger(__name__)


class _Request:
    def __init__(self, message: Json) -> None:
        self.id = message["id"]
        self.method: str = message["method"]
        self.params = message.get("params")
        self.is_cancelled = False
        self.awaited: Future[Any] | None = None

    def stop_waiting(self) -> None:
        if self.awaited is not None:
            self.awaited.cancel()


class Dispatcher:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._scheduler = server.session.scheduler
        self._unanswered: list[_Request] = []
        self._edit_deadlines: deque[float] = deque()
        """For each edit that is still queued, oldest first, the time at which it interrupts a running request."""

    def receive(self, message: Json) -> None:
        """Queues a message for the worker. It runs on the reader thread, so a cancellation takes effect at once."""
        method, params = message["method"], message.get("params")
        if "id" in message:
            request = _Request(message)
            self._unanswered.append(request)
            self._scheduler.post(partial(self._advance, request, self._serve(request)))
        elif method == types.CANCEL_REQUEST:
            for request in list(self._unanswered):
                if isinstance(params, dict) and request.id == params.get("id"):
                    request.is_cancelled = True
                    self._scheduler.post(request.stop_waiting)
        elif method == types.EXIT:
            self._server.stopping.set()
        elif method == types.TEXT_DOCUMENT_DID_CHANGE:
            self._edit_deadlines.append(time.monotonic() + _EDIT_WAITS_SECONDS)
            self._scheduler.post_change(partial(self._apply_edit, params))
        else:
            post = self._scheduler.post_change if method in _OPEN_AND_CLOSE else self._scheduler.post
            post(partial(self._notice, method, params))

    def _apply_edit(self, params: object) -> None:
        self._edit_deadlines.popleft()
        self._notice(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def _is_overtaken(self, request: _Request) -> bool:
        """Whether a newer edit has waited long enough for this request to end."""
        deadlines = self._edit_deadlines
        return bool(deadlines) and time.monotonic() > deadlines[0] and request.method not in _NEVER_OVERTAKEN

    def _notice(self, method: str, params: object) -> None:
        if self._server.phase is Phase.SERVING and method in routes:
            try:
                self._call(method, params)
            except Refused as refusal:
                _log.warning("ignored %s: %s", method, refusal)

    def _serve(self, request: _Request) -> Waiting[None]:
        """Handles one request and sends its answer. `_advance` runs it, and replies if it fails."""
        phase = self._server.phase
        if phase is Phase.SHUT_DOWN:
            raise Refused("The server has been shut down.", ErrorCodes.InvalidRequest)
        if phase is Phase.STARTING and request.method != types.INITIALIZE:
            raise Refused("`initialize` must come first.", ErrorCodes.ServerNotInitialized)
        if request.method not in routes:
            raise Refused(f"There is no method `{request.method}`.", ErrorCodes.MethodNotFound)
        if request.method == types.SHUTDOWN:
            for earlier in list(self._unanswered):
                earlier.stop_waiting()
        self._server.workspace.catch_up()
        try:
            if request.method in _NEED_HEADERS:
                result = yield from self._call_with_headers(request)
            elif isinstance(result := self._call(request.method, request.params), Generator):
                result = yield from result
        except ForeignFile:
            result = routes[request.method].otherwise
        self._server.connection.answer(request.id, result)

    def _call_with_headers(self, request: _Request) -> Waiting[object]:
        """Repeats a request until no header is left out of its answer. Others are served in between."""
        snapshot = self._server.snapshot
        texts = dict(snapshot.buffers)
        while True:
            try:
                result = self._call(request.method, request.params)
                if not snapshot.has_provisional_results:
                    return result
            except Refused:
                if not snapshot.has_provisional_results:
                    raise
            yield _after(_RETRY_SECONDS)
            # Let the background check finish first. If it wants another header, each would end the other's read.
            while self._server.session.is_checking:
                yield _after(_RETRY_SECONDS)
            if request.method != _BELONGS and any(snapshot.buffers.get(path) != text for path, text in texts.items()):
                raise Refused(_EDITED, LSPErrorCodes.ContentModified)

    def _call(self, method: str, params: object) -> object:
        handler, wanted, _ = routes[method]
        try:
            decoded = params if wanted is None else self._server.connection.decode(params, wanted)
        except Exception as error:
            raise Refused(f"The parameters of `{method}` are not valid.", ErrorCodes.InvalidParams) from error
        return handler(self._server, decoded)

    def _advance(self, request: _Request, steps: Waiting[None]) -> None:
        """Runs a request until it has its reply, or until it must wait for a future."""
        connection, done = self._server.connection, request.awaited
        try:
            if request.is_cancelled or (done and done.cancelled()):
                raise Interrupted
            failure = done and done.exception()
            with cancellable(lambda: request.is_cancelled or self._is_overtaken(request), patience=_PATIENCE_SECONDS):
                request.awaited = steps.throw(failure) if failure else steps.send(done and done.result())
            request.awaited.add_done_callback(lambda _: self._scheduler.post(partial(self._advance, request, steps)))
            return
        except StopIteration:
            pass
        except Interrupted:
            if not request.is_cancelled and self._is_overtaken(request):
                connection.refuse(request.id, LSPErrorCodes.ContentModified, _EDITED)
            else:
                connection.refuse(request.id, LSPErrorCodes.RequestCancelled, "The request was cancelled.")
        except Refused as refusal:
            connection.refuse(request.id, refusal.code, str(refusal))
        except Exception as error:
            connection.refuse(request.id, ErrorCodes.InternalError, f"Internal error: {type(error).__name__}: {error}")
            self._server.session.feedback.report_failure(error, f"answering {request.method}")
        finally:
            self._server.snapshot.forget_provisional()
        self._unanswered.remove(request)


def _after(seconds: float) -> Future[None]:
    passed: Future[None] = Future()

    def ring() -> None:
        with suppress(InvalidStateError):  # It was cancelled.
            passed.set_result(None)

    threading.Timer(seconds, ring).start()
    return passed
