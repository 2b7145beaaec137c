"""The program's modules, functions and classes, each built when it is first needed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import Class, Routine
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, declaration
from aug_lsp.syntax import nodes


class Definitions(ABC):
    """The run time calls the program's code through this, without knowing how that code is compiled."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._origins: dict[Path, Origin] = {}

    def origin(self, path: Path) -> Origin:
        if path not in self._origins:
            self._origins[path] = Origin(self.snapshot, path)
        return self._origins[path]

    @abstractmethod
    def routine(self, symbol: Symbol) -> Routine:
        """The function, extern or constructor that `symbol` names."""

    @abstractmethod
    def class_of(self, symbol: Symbol) -> Class:
        """The class that `symbol` names. It is the same object each time."""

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
