"""What every handler is given."""

import threading
from enum import Enum
from pathlib import Path

from lsprotocol import types

from aug_lsp.host.session import Session
from aug_lsp.host.workspace import Workspace
from aug_lsp.lsp.client import Client
from aug_lsp.lsp.connection import Connection


class Phase(Enum):
    STARTING = 0
    SERVING = 1
    SHUT_DOWN = 2


class Server:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.workspace = Workspace()
        self.snapshot = self.workspace.snapshot
        self.client = Client(connection, self.workspace)
        self.places = self.client.places
        self.session = Session(self.client, self.workspace)
        self.phase = Phase.STARTING
        self.initial_options: object = None
        self.parent: int | None = None
        """The editor's process, if we can see it."""
        self.stopping = threading.Event()

    def stop(self) -> None:
        """May be called from any thread."""
        self.stopping.set()

    def path(self, document: types.TextDocumentIdentifier) -> Path | None:
        """None for a file that August has no part in."""
        path = self.places.path(document.uri)
        return path if path is not None and self.workspace.belongs(path) else None

    def cursor(self, document: types.TextDocumentIdentifier, position: types.Position) -> tuple[Path, int] | None:
        path = self.path(document)
        return None if path is None else (path, self.places.offset(path, position))
