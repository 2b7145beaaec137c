"""Evaluation for an editor. A process with threads cannot fork safely, so a helper process runs the `Session`."""

import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, CaseResult, Reply, Request, require_child_processes
from aug_lsp.process.worker import Worker, WorkerEnded

# How often a waiting thread checks whether it was cancelled.
_POLL_SECONDS = 0.005
# Several times what the helper allows one case.
_SILENCE_SECONDS = 60


class Evaluator:
    """Every method may be called from any thread. Requests are served one at a time."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._helper: Worker[Reply] | None = None
        self._request_number = 0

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
            for reply in self._ask(request, is_cancelled):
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

    def _ask(self, request: Request, is_cancelled: Callable[[], bool]) -> Iterator[Reply]:
        helper = self._running_helper()
        self._request_number += 1
        helper.send((self._request_number, pickle.dumps(request)))
        idle_polls = 0
        while not is_cancelled():
            try:
                replies = helper.receive(_POLL_SECONDS)
            except WorkerEnded:
                raise CannotEvaluate("the evaluation process ended unexpectedly") from None
            idle_polls = 0 if replies else idle_polls + 1
            if idle_polls * _POLL_SECONDS > _SILENCE_SECONDS:
                helper.end()
                raise CannotEvaluate("the evaluation process stopped answering")
            yield from (reply for reply in replies if reply.request_number == self._request_number)
        # Any message stops the helper's work on the one before.
        helper.send(None)
        raise Cancelled

    def _running_helper(self) -> Worker[Reply]:
        require_child_processes()
        if self._helper is not None and self._helper.process.poll() is not None:
            self._helper.end()
        if self._helper is None or self._helper.has_ended:
            try:
                self._helper = Worker("aug_lsp.evaluation.helper", Reply)
            except OSError as error:
                raise CannotEvaluate(f"the evaluation process did not start: {error.strerror}") from error
        return self._helper
