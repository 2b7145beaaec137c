"""Routes each message to its handler on the worker thread, and sees that every request gets exactly one reply."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar

from lsprotocol import types
from lsprotocol.types import ErrorCodes, LSPErrorCodes

from aug_lsp.base.cancellation import Interrupted, cancellable
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.server import Phase, Server

Handler: TypeAlias = Callable[[Server, Any], Any]
AnyHandler = TypeVar("AnyHandler", bound=Handler)
Result = TypeVar("Result")
Waiting: TypeAlias = Generator[Future[Any], Any, Result]
"""A handler that must wait yields a future and is sent its result. Other messages are served meanwhile."""

_NOT_YET = object()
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


class Refused(Exception):
    """A request cannot be carried out. The text is for the user."""

    def __init__(self, message: str, code: int = LSPErrorCodes.RequestFailed) -> None:
        super().__init__(message)
        self.code = code


class Routes(dict[str, tuple[Handler, type[Any] | None]]):
    """Handlers by method or command, each with the type of its parameters. Without one, they stay plain JSON."""

    def on(self, name: str, params: type[Any] | None = None) -> Callable[[AnyHandler], AnyHandler]:
        def register(handler: AnyHandler) -> AnyHandler:
            self[name] = handler, params
            return handler

        return register


class _Request:
    def __init__(self, message: Json) -> None:
        self.id = message["id"]
        self.method: str = message["method"]
        self.params = message.get("params")
        self.is_cancelled = False
        self.awaited: Future[Any] | None = None


class Dispatcher:
    def __init__(self, server: Server, routes: Mapping[str, tuple[Handler, type[Any] | None]]) -> None:
        self._server = server
        self._routes = routes
        self._scheduler = server.session.scheduler
        self._unanswered: list[_Request] = []
        self._edit_deadlines: deque[float] = deque()
        """One for each change of a text that the worker has not reached, oldest first."""

    def receive(self, message: Json) -> None:
        """Runs on the reading thread, which only sorts messages, so that a cancellation is never behind a check."""
        method, params = message["method"], message.get("params")
        if "id" in message:
            request = _Request(message)
            self._unanswered.append(request)
            self._scheduler.post(partial(self._advance, request, partial(self._begin, request)))
        elif method == types.CANCEL_REQUEST:
            for request in list(self._unanswered):
                if isinstance(params, dict) and request.id == params.get("id"):
                    self._cancel(request)
        elif method == types.EXIT:
            self._server.stop()
        elif method == types.TEXT_DOCUMENT_DID_CHANGE:
            self._edit_deadlines.append(time.monotonic() + _EDIT_WAITS_SECONDS)
            self._scheduler.post_change(partial(self._apply_edit, params))
        else:
            post = self._scheduler.post_change if method in _OPEN_AND_CLOSE else self._scheduler.post
            post(partial(self._notice, method, params))

    def _cancel(self, request: _Request) -> None:
        request.is_cancelled = True
        self._scheduler.post(lambda: _cancel(request.awaited))

    def _apply_edit(self, params: object) -> None:
        self._edit_deadlines.popleft()
        self._notice(types.TEXT_DOCUMENT_DID_CHANGE, params)

    def _is_overtaken(self, request: _Request) -> bool:
        """Whether a newer edit has waited long enough for this request to end."""
        deadlines = self._edit_deadlines
        return bool(deadlines) and time.monotonic() > deadlines[0] and request.method not in _NEVER_OVERTAKEN

    def _notice(self, method: str, params: object) -> None:
        if self._server.phase is Phase.SERVING and method in self._routes:
            try:
                self._call(method, params)
            except Refused as refusal:
                _log.warning("ignored %s: %s", method, refusal)

    def _begin(self, request: _Request) -> object:
        phase = self._server.phase
        if phase is Phase.SHUT_DOWN:
            raise Refused("The server has been shut down.", ErrorCodes.InvalidRequest)
        if phase is Phase.STARTING and request.method != types.INITIALIZE:
            raise Refused("`initialize` must come first.", ErrorCodes.ServerNotInitialized)
        if request.method not in self._routes:
            raise Refused(f"There is no method `{request.method}`.", ErrorCodes.MethodNotFound)
        if request.method == types.SHUTDOWN:
            for earlier in list(self._unanswered):
                _cancel(earlier.awaited)
        self._server.workspace.catch_up()
        if request.method in _NEED_HEADERS:
            return self._step(request, self._call_with_headers(request), None)
        result = self._call(request.method, request.params)
        return self._step(request, result, None) if isinstance(result, Generator) else result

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
            # The check goes first: if it wants another header, the two would keep ending each other's reads.
            while self._server.session.is_checking:
                yield _after(_RETRY_SECONDS)
            if request.method != _BELONGS and any(snapshot.buffers.get(path) != text for path, text in texts.items()):
                raise Refused(_EDITED, LSPErrorCodes.ContentModified)

    def _call(self, method: str, params: object) -> object:
        handler, wanted = self._routes[method]
        try:
            decoded = params if wanted is None else self._server.connection.decode(params, wanted)
        except Exception as error:
            raise Refused(f"The parameters of `{method}` are not valid.", ErrorCodes.InvalidParams) from error
        return handler(self._server, decoded)

    def _step(self, request: _Request, handler: Waiting[object], done: Future[Any] | None) -> object:
        request.awaited = None
        if done is not None and done.cancelled():
            raise Interrupted
        try:
            failure = done and done.exception()
            request.awaited = handler.throw(failure) if failure else handler.send(done and done.result())
        except StopIteration as stop:
            return stop.value
        resume = partial(self._advance, request, partial(self._step, request, handler, request.awaited))
        request.awaited.add_done_callback(lambda _: self._scheduler.post(resume))
        return _NOT_YET

    def _advance(self, request: _Request, work: Callable[[], object]) -> None:
        connection = self._server.connection
        try:
            if request.is_cancelled:
                raise Interrupted
            with cancellable(lambda: request.is_cancelled or self._is_overtaken(request), patience=_PATIENCE_SECONDS):
                result = work()
            if result is _NOT_YET:
                return
            connection.answer(request.id, connection.encode(result))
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


def _cancel(awaited: Future[Any] | None) -> None:
    if awaited is not None:
        awaited.cancel()
