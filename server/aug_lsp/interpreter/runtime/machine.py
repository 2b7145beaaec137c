"""The state of one run of one program."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aug_lsp.base.text import Span
from aug_lsp.interpreter.runtime.definitions import Definitions
from aug_lsp.interpreter.runtime.environment import Environment
from aug_lsp.interpreter.runtime.exceptions import FailedAssertion, Rejected
from aug_lsp.interpreter.runtime.heap import Heap
from aug_lsp.interpreter.runtime.injector import Injector
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.natives import Natives
from aug_lsp.interpreter.runtime.repr import show
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import Code
from aug_lsp.interpreter.runtime.viewers import Viewers
from aug_lsp.interpreter.runtime.workers import WorkerPool
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import doc_comment


class Machine(Definitions):
    """The services that compiled code uses. `compile.interpreter.Interpreter` completes it with a compiler."""

    compilers: Mapping[type, Callable[..., Code]]
    """For each type of node, the function that compiles one in a body. Tracing wraps some of them."""

    def __init__(self, snapshot: Snapshot, environment: Environment) -> None:
        super().__init__(snapshot)
        self.environment = environment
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

    def require_legal(self, origin: Origin, node: nodes.Node, without: Sequence[nodes.Node] = ()) -> None:
        """Raises `Rejected` if the checker finds errors in a node or its doc comment, outside the parts `without`."""
        errors = self.environment.compile_errors(origin)
        if not errors:
            return
        whole, *left_out = (_with_documentation(origin, part) for part in (node, *without))
        found = [
            error
            for error in errors
            if whole.start <= error.location.start <= whole.end
            and not any(part.start <= error.location.start < part.end for part in left_out)
        ]
        if found:
            raise Rejected(found)

    def show(self, value: Any) -> str:
        return show(value, self._viewers.view)


def _with_documentation(origin: Origin, node: nodes.Node) -> Span:
    doc = doc_comment(origin.parsed, node)
    return nodes.Node(doc.comment.start, node.end) if doc else node
