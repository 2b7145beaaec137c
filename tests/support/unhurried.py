"""Lifts a server's time limits, so that no load can reach one. An endless case then runs until it is cancelled."""

import os
from pathlib import Path

from msgspec import structs

from aug_lsp.evaluation import evaluator, helper, session
from aug_lsp.host import audits, live_evaluation
from aug_lsp.process.worker import Worker

_SECONDS = 600
UNHURRIED = "import support.unhurried as it; it.lift_limits()"
"""A prelude for `Editor`. Hints wait for their values."""
UNHURRIED_CASES = "import support.unhurried as it; it.lift_limits(hints_wait=0.1)"
"""The same, but hints soon stop waiting."""


def lift_limits(hints_wait=_SECONDS):
    from aug_lsp.lsp import dispatch  # The helper imports this module too, and needs no LSP.

    live_evaluation._PATIENCE_SECONDS = live_evaluation._PATIENCE_WITHOUT_REFRESH_SECONDS = hints_wait
    audits._STOPPING_SECONDS = dispatch._PATIENCE_SECONDS = _SECONDS
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    evaluator.Worker = lambda _, reply: Worker(__name__, reply)


def serve():
    """Stands in for the evaluator's helper."""
    session.Session._limits = lambda *_, **__: structs.replace(session.EDITOR_LIMITS, seconds=_SECONDS)
    helper.serve()
