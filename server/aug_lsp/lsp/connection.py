"""The wire. pygls frames messages and tracks our own requests; incoming ones go to a callback, undecoded.

Its own dispatch leaves a request unanswered when it cannot decode it, or when it comes after `shutdown`.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, BinaryIO, TypeAlias, TypeVar

from lsprotocol import types
from pygls import io_
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from aug_lsp.lsp.decoding import lenient_converter

Json: TypeAlias = dict[str, Any]
Decoded = TypeVar("Decoded")

_log = logging.getLogger(__name__)
_reader_log = logging.getLogger(f"{__name__}.reader")
_reader_log.disabled = True  # pygls would log a traceback for each bad message.


class Encoded(Json):
    """An answer that is already plain JSON throughout, so encoding skips it."""


class Connection(JsonRPCProtocol):
    _receive: Callable[[Json], None]

    @classmethod
    def writing_to(cls, stream: BinaryIO) -> "Connection":
        connection = JsonRPCServer(cls, lenient_converter).protocol
        assert isinstance(connection, cls)
        connection.set_writer(io_.StdoutWriter(stream))
        return connection

    def listen(self, stream: BinaryIO, receive: Callable[[Json], None]) -> None:
        """Pass on each request and notification, until the input ends."""
        self._receive = receive
        io_.run(threading.Event(), stream, self, _reader_log, self._unreadable)

    def decode(self, value: object, wanted: type[Decoded]) -> Decoded:
        return self._converter.structure(value, wanted)

    def encode(self, value: object) -> object:
        return value if isinstance(value, Encoded) else self._converter.unstructure(value)

    def answer(self, request_id: object, result: object) -> None:
        self._send({"id": request_id, "result": self.encode(result)})

    def refuse(self, request_id: object, code: int, message: str) -> None:
        self._send({"id": request_id, "error": {"code": int(code), "message": message}})

    def tell(self, method: str, params: object) -> None:
        self._send({"method": method, "params": self.encode(params)})

    def ask(self, method: str, params: object = None) -> Future[Any]:
        """Sends a request to the client. The answer is plain JSON, and arrives on the reader thread."""
        return self.send_request(method, params)

    def structure_message(self, data: Json) -> Json:
        return data

    def handle_message(self, message: Any) -> None:
        if isinstance(message, dict) and isinstance(message.get("method"), str):
            self._receive(message)
        elif isinstance(message, dict) and "method" not in message and message.get("id") is not None:
            failure = message.get("error")
            outcome = {"error": failure} if failure else {"result": message.get("result")}
            decoded = super().structure_message({"jsonrpc": self.VERSION, "id": message["id"], **outcome})
            super().handle_message(decoded)
        elif not isinstance(message, dict) or "error" not in message:
            request_id = message.get("id") if isinstance(message, dict) else None
            self.refuse(request_id, types.ErrorCodes.InvalidRequest, "This is no JSON-RPC message.")

    def _unreadable(self, error: Exception, _: object) -> None:
        _log.warning("a message from the client could not be read: %r", error)
        if isinstance(error, ValueError | RecursionError):
            self.refuse(None, types.ErrorCodes.ParseError, f"The message is not valid JSON: {error}")

    def _send(self, message: Json) -> None:
        self._send_data({"jsonrpc": self.VERSION, **message})

    def _send_data(self, data: Any) -> None:
        # If the client has gone, the reader is about to see the end of its input and stop the server.
        with suppress(BrokenPipeError):
            super()._send_data(data)
