"""One run of one program: everything that its code shares."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from aug_lsp.interpreter.builtins import functions
from aug_lsp.interpreter.compile import assertions, concurrency, control, expressions, statements
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.compile.calls import compile_call
from aug_lsp.interpreter.compile.declarations import build_class, build_routine
from aug_lsp.interpreter.compile.injection import Injector
from aug_lsp.interpreter.compile.interceptors import compile_next
from aug_lsp.interpreter.runtime.environment import Surroundings
from aug_lsp.interpreter.runtime.heap import Heap
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.natives import Natives
from aug_lsp.interpreter.runtime.repr import show
from aug_lsp.interpreter.runtime.scheduler import Scheduler
from aug_lsp.interpreter.runtime.values import Class, Code, Routine
from aug_lsp.interpreter.runtime.viewers import Viewers
from aug_lsp.interpreter.runtime.workers import WorkerPool
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, declaration
from aug_lsp.syntax import nodes

_COMPILERS = {
    **expressions.COMPILERS,
    **statements.COMPILERS,
    **control.COMPILERS,
    **concurrency.COMPILERS,
    nodes.Call: compile_call,
}
_SPECIAL_CALLS = {**functions.SPECIAL_CALLS, **assertions.SPECIAL_CALLS, "next": compile_next}


class Machine:
    def __init__(self, snapshot: Snapshot, surroundings: Surroundings) -> None:
        self.snapshot = snapshot
        self.surroundings = surroundings
        self.places = surroundings.places
        self.compilers: Mapping[type, Callable[[Body, Any], Code]] = _COMPILERS
        self.special_calls: Mapping[str, Callable[[Body, nodes.Call], Code]] = _SPECIAL_CALLS
        self.scheduler = Scheduler()
        self.workers = WorkerPool()
        self.heap = Heap(self)
        self.natives = Natives(self)
        self.injector = Injector(self)
        self.assertions = assertions.Assertions()
        self._viewers = Viewers(self)
        self._origins: dict[Path, Origin] = {}
        self._routines: dict[Symbol, Routine] = {}
        self._classes: dict[Symbol, Class] = {}

    def origin(self, path: Path) -> Origin:
        if path not in self._origins:
            self._origins[path] = Origin(self.snapshot, path)
        return self._origins[path]

    def routine(self, symbol: Symbol) -> Routine:
        if symbol not in self._routines:
            self._routines[symbol] = build_routine(self, symbol)
        return self._routines[symbol]

    def class_of(self, symbol: Symbol) -> Class:
        if symbol not in self._classes:
            self._classes[symbol] = build_class(self, symbol)
        return self._classes[symbol]

    def builtin(self, name: str) -> Routine:
        return functions.builtin_function(self, name)

    def interfaces(self, origin: Origin, written: Sequence[nodes.TypeName]) -> list[tuple[Origin, nodes.Interface]]:
        """The interfaces that these types name or extend, each before those it extends."""
        found: list[tuple[Origin, nodes.Interface]] = []
        seen = set()

        def visit(home: Origin, types: Sequence[nodes.TypeName]) -> None:
            for item in reversed(types):
                symbol = home.meaning(item.name.text)
                if not isinstance(symbol, Symbol) or symbol in seen:
                    continue
                seen.add(symbol)
                node = declaration(self.snapshot, symbol)
                if isinstance(node, nodes.Interface):
                    visit(self.origin(symbol.path), node.extends)
                    found.append((self.origin(symbol.path), node))

        visit(origin, written)
        return found[::-1]

    def show(self, value: Any) -> str:
        return show(value, self._viewers.view)
