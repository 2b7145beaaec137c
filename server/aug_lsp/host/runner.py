"""Runs each evaluation on a thread of its own and returns a future, so that the worker thread never waits."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeAlias

from aug_lsp.evaluation.evaluator import Evaluator
from aug_lsp.evaluation.results import CaseResult, Request
from aug_lsp.host.scheduler import Scheduler

Outcome: TypeAlias = Future[tuple[CaseResult, ...]]


class Runner:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._evaluator = Evaluator()

    def start(self, request: Request, on_result: Callable[[CaseResult], None]) -> Outcome:
        """Cancelling the future kills the child. It is resolved, and `on_result` is called, on the worker thread."""
        outcome: Outcome = Future()
        ended = threading.Event()
        outcome.add_done_callback(lambda _: ended.set())

        def deliver(action: Callable[[], None]) -> None:
            self._scheduler.post(lambda: None if outcome.cancelled() else action())

        def wait() -> None:
            try:
                results = self._evaluator.evaluate(request, ended, lambda result: deliver(partial(on_result, result)))
            except Exception as error:
                deliver(partial(outcome.set_exception, error))
            else:
                deliver(partial(outcome.set_result, results))

        threading.Thread(target=wait, name="evaluation", daemon=True).start()
        return outcome

    def close(self) -> None:
        """May be called from any thread."""
        self._evaluator.close()
