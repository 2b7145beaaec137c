"""The program's modules, functions and classes, each built when it is first needed."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import Class, Routine
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol, declaration
from aug_lsp.syntax import nodes


class Definitions:
    """The run time calls the program's code through this, without knowing how that code is compiled."""

    routine: Callable[[Symbol], Routine]
    """The function, extern or constructor that a symbol names. The compiler supplies this and `class_of`."""
    class_of: Callable[[Symbol], Class]
    """The class that a symbol names. It is the same object each time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.origin: Callable[[Path], Origin] = cache(partial(Origin, snapshot))

    def interfaces(self, origin: Origin, written: Sequence[nodes.TypeName]) -> list[tuple[Origin, nodes.Interface]]:
        """The interfaces that these types name or extend. Each comes before those that it extends."""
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
