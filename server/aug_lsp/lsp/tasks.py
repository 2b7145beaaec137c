"""Progress reports. The user can cancel those of a build, an audit or the fuzzer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeAlias

from lsprotocol import types

from aug_lsp.lsp.connection import Connection

_Cancellers: TypeAlias = dict[object, Callable[[], None]]
"""For each report that can be cancelled, by its token."""


class Tasks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._count = 0
        self._cancellers: _Cancellers = {}

    def begin(self, title: str, cancel: Callable[[], None] | None, *, is_shown: bool) -> "Report":
        self._count += 1
        token = f"aug-lsp/task/{self._count}"
        if cancel is not None:
            self._cancellers[token] = cancel
        report = Report(self._connection, token, title, self._cancellers)
        if is_shown:
            params = types.WorkDoneProgressCreateParams(token)
            self._connection.ask(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params).add_done_callback(report.accepted)
        return report

    def cancel(self, token: object) -> None:
        if token in self._cancellers:
            self._cancellers[token]()

    def cancel_all(self) -> int:
        """Returns how many there were."""
        for cancel in self._cancellers.values():
            cancel()
        return len(self._cancellers)


class Report:
    """LSP allows using a token only once the client has accepted it. That answer comes on another thread."""

    def __init__(self, connection: Connection, token: str, title: str, cancellers: _Cancellers) -> None:
        self._connection = connection
        self._token = token
        self._title = without_links(title)
        self._cancellers = cancellers
        self._lock = threading.Lock()
        self._text: str | None = None
        self._is_shown = self._has_ended = False

    def accepted(self, answer: Future[Any]) -> None:
        if answer.cancelled() or answer.exception() is not None:
            return
        with self._lock:
            self._is_shown = True
            can_cancel = self._token in self._cancellers
            self._send(types.WorkDoneProgressBegin(self._title, cancellable=can_cancel, message=self._text))
            if self._has_ended:
                self._send(types.WorkDoneProgressEnd())

    def report(self, text: str) -> None:
        with self._lock:
            self._text = without_links(text)
            if self._is_shown and not self._has_ended:
                self._send(types.WorkDoneProgressReport(message=self._text))

    def end(self) -> None:
        self._cancellers.pop(self._token, None)
        with self._lock:
            self._has_ended = True
            if self._is_shown:
                self._send(types.WorkDoneProgressEnd())

    def _send(self, value: object) -> None:
        self._connection.tell(types.PROGRESS, {"token": self._token, "value": value})


def without_links(message: str) -> str:
    """Breaks up `[text](command:...)`, which VS Code would show as a link that runs the command."""
    return message.replace("](", "]\u200b(")
