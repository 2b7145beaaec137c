"""What every handler is given."""

import threading
from concurrent.futures import Future
from enum import Enum
from pathlib import Path
from typing import Any

from lsprotocol import types

from aug_lsp.host.session import Session
from aug_lsp.host.workspace import Workspace
from aug_lsp.lsp.client import Client
from aug_lsp.lsp.connection import Connection
from aug_lsp.lsp.symlinks import Links
from aug_lsp.process.lifecycle import is_running


class Phase(Enum):
    STARTING = 0
    SERVING = 1
    SHUT_DOWN = 2


class ForeignFile(Exception):
    """A request names a file that aug-lsp does not read. It gets an empty answer, and no error."""


class Server:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.workspace = Workspace()
        self.snapshot = self.workspace.snapshot
        self.client = Client(connection, self.workspace)
        self.places = self.client.places
        self.session = Session(self.client, self.workspace)
        self.links = Links(self.session, self.places.uris)
        self.phase = Phase.STARTING
        self.initial_options: object = None
        self.awaited_settings: Future[Any] | None = None
        """The latest request for the editor's settings. Answers to earlier ones are ignored."""
        self.stopping = threading.Event()
        self._parent: int | None = None

    def watch_parent(self, process: object) -> None:
        # An editor outside our container names a process that we cannot see.
        if isinstance(process, int) and is_running(process):
            self._parent = process

    @property
    def is_orphaned(self) -> bool:
        return self._parent is not None and not is_running(self._parent)

    def path(self, document: types.TextDocumentIdentifier) -> Path:
        path = self.places.path(document.uri)
        if path is None or not self.workspace.belongs(path):
            raise ForeignFile
        return path

    def cursor(
        self, params: types.TextDocumentPositionParams | types.ReferenceParams | types.RenameParams
    ) -> tuple[Path, int]:
        path = self.path(params.text_document)
        return path, self.places.offset(path, params.position)
