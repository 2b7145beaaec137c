"""An editor's way to evaluate. A process with threads cannot fork safely, so a warm helper does that for it."""

import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from aug_lsp.evaluation.protocol import Order, Reply, Stop
from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, CaseResult, Request, require_fork
from aug_lsp.process import messages
from aug_lsp.project.settings import Settings

# How often a waiting thread looks at its cancellation.
_POLL_SECONDS = 0.005
# Several times what the helper allows one case.
_SILENCE_SECONDS = 60


class Evaluator:
    """Every method may be called from any thread. Requests are served one at a time."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._helper: _Helper | None = None
        self._orders = 0

    def evaluate(
        self,
        request: Request,
        cancel: threading.Event | None = None,
        on_result: Callable[[CaseResult], None] | None = None,
    ) -> tuple[CaseResult, ...]:
        """Block until every case has run, and return them in source order.

        `on_result` is told of each as it ends, and the one nearest to the latest edit runs first.
        Raises `Cancelled` as soon as `cancel` is set or the evaluator is closed, and `CannotEvaluate`.
        """

        def is_cancelled() -> bool:
            return self._closed.is_set() or (cancel is not None and cancel.is_set())

        results: list[tuple[int, CaseResult]] = []
        with self._taking_turn(is_cancelled):
            self._orders += 1
            for reply in self._running_helper().ask(_order(self._orders, request), is_cancelled):
                if reply.refusal is not None:
                    raise CannotEvaluate(reply.refusal)
                if reply.result is None:
                    break
                results.append((reply.position, reply.result))
                if on_result is not None:
                    on_result(reply.result)
        return tuple(result for _, result in sorted(results, key=lambda pair: pair[0]))

    def close(self) -> None:
        """End the helper, and whatever it is running."""
        self._closed.set()
        with self._turn:
            if self._helper is not None:
                self._helper.end()

    @contextmanager
    def _taking_turn(self, is_cancelled: Callable[[], bool]) -> Iterator[None]:
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            if is_cancelled():
                raise Cancelled
        try:
            if is_cancelled():
                raise Cancelled
            yield
        finally:
            self._turn.release()

    def _running_helper(self) -> "_Helper":
        if self._helper is None or self._helper.process.poll() is not None:
            if self._helper is not None:
                self._helper.end()
            self._helper = _Helper()
        return self._helper


class _Helper:
    """It ends when its socket closes, and so with this process, however that ends."""

    def __init__(self) -> None:
        require_fork()
        ours, theirs = socket.socketpair()
        # With -P, absolute search paths and a neutral folder, no file of a project can shadow a module.
        search = [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "aug_lsp.evaluation.helper"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd=os.sep,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(search)},
                start_new_session=True,
            )
        except OSError as error:
            ours.close()
            raise CannotEvaluate(f"the evaluation process did not start: {error.strerror}") from error
        finally:
            theirs.close()
        ours.setblocking(False)
        self._socket = ours
        self._inbox: messages.Inbox[Reply] = messages.Inbox(messages.decoder(Reply))
        self._unsent = bytearray()

    def ask(self, order: Order, is_cancelled: Callable[[], bool]) -> Iterator[Reply]:
        self._unsent += messages.frame(order)
        idle_polls = 0
        while not is_cancelled():
            replies = self._exchange(_POLL_SECONDS)
            idle_polls = 0 if replies else idle_polls + 1
            if idle_polls * _POLL_SECONDS > _SILENCE_SECONDS:
                self.end()
                raise CannotEvaluate("the evaluation process stopped answering")
            yield from (reply for reply in replies if reply.number == order.number)
        self._unsent += messages.frame(Stop())
        self._exchange(0)
        raise Cancelled

    def end(self) -> None:
        self._socket.close()
        self.process.kill()
        self.process.wait()

    def _exchange(self, seconds: float) -> list[Reply]:
        readable, writable, _ = select.select([self._socket], [self._socket] if self._unsent else [], [], seconds)
        with suppress(ConnectionError):
            if writable:
                del self._unsent[: self._socket.send(self._unsent)]
            if not readable:
                return []
            if data := self._socket.recv(1 << 16):
                return self._inbox.feed(data)
        self.end()
        raise CannotEvaluate("the evaluation process ended unexpectedly")


def _order(number: int, request: Request) -> Order:
    settings = Settings(**cast("dict[str, Any]", request.overrides))
    return Order(
        number,
        request.path,
        dict(request.buffers),
        settings,
        tuple(request.overrides),
        request.policy,
        request.case_id,
        request.code,
        request.job_maker,
    )
