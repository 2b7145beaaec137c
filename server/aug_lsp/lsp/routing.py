"""The tables of handlers, which the modules of `handlers/` fill with the decorator `on`."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeAlias, TypeVar

from lsprotocol.types import LSPErrorCodes

from aug_lsp.lsp.server import Server

Handler: TypeAlias = Callable[[Server, Any], Any]
AnyHandler = TypeVar("AnyHandler", bound=Handler)
Result = TypeVar("Result")
Waiting: TypeAlias = Generator[Future[Any], Any, Result]
"""A handler that must wait yields a future and is sent its result. Other messages are served meanwhile."""


class Refused(Exception):
    """A request cannot be carried out. The text is for the user."""

    def __init__(self, message: str, code: int = LSPErrorCodes.RequestFailed) -> None:
        super().__init__(message)
        self.code = code


class Route(NamedTuple):
    handler: Handler
    params: type[Any] | None
    """The type that the parameters are decoded into. With None they stay plain JSON."""
    otherwise: object
    """The answer when the handler raises `ForeignFile`."""


class Routes(dict[str, Route]):
    def on(
        self, name: str, params: type[Any] | None = None, otherwise: object = None
    ) -> Callable[[AnyHandler], AnyHandler]:
        def register(handler: AnyHandler) -> AnyHandler:
            self[name] = Route(handler, params, otherwise)
            return handler

        return register


routes = Routes()
"""By LSP method."""
commands = Routes()
"""By the name that `workspace/executeCommand` is given."""
