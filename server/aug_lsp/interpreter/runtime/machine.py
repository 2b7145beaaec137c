"""The state of one run of one program."""

from collections.abc import Callable, Mapping
from typing import Any

from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import FailedAssertion
from aug_lsp.interpreter.runtime.heap import Heap
from aug_lsp.interpreter.runtime.injector import Injector
from aug_lsp.interpreter.runtime.legality import Legality
from aug_lsp.interpreter.runtime.natives import Natives
from aug_lsp.interpreter.runtime.repr import show
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import Code
from aug_lsp.interpreter.runtime.viewers import Viewers
from aug_lsp.interpreter.runtime.workers import WorkerPool
from aug_lsp.project.snapshot import Snapshot


class Machine(Definitions):
    """The services that compiled code uses. `compile.interpreter.Interpreter` completes it with a compiler."""

    compilers: Mapping[type, Callable[..., Code]]
    """For each type of node, the function that compiles one in a body. Tracing wraps some of them."""

    def __init__(self, snapshot: Snapshot, environment: Environment) -> None:
        super().__init__(snapshot)
        self.environment = environment
        self.require_legal = Legality(self, environment).require
        self.places = environment.places
        self.scheduler = Scheduler()
        self.workers = WorkerPool()
        self.assertion_count = 0
        self.first_failed_assertion: FailedAssertion | None = None
        """Kept here, because catching a failed assertion does not make its case pass."""
        self.natives = Natives(self, environment, self.scheduler)
        self.heap = Heap(self.natives, environment, self.scheduler)
        self.injector = Injector(self, self.scheduler)
        self._viewers = Viewers(self, self.natives, environment, self.scheduler)

    def show(self, value: Any) -> str:
        return show(value, self._viewers.view)
