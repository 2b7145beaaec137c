"""The program's modules, functions and classes, each built when it is first needed."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.values import Class, Routine
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.types.members import Lookup


class Definitions:
    """The run time calls the program's code through this, without knowing how that code is compiled."""

    routine: Callable[[Symbol], Routine]
    """The function, extern or constructor that a symbol names. The compiler supplies this and `class_of`."""
    class_of: Callable[[Symbol], Class]
    """The class that a symbol names. It is the same object each time."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.origin: Callable[[Path], Origin] = cache(partial(Origin, snapshot))
        self.lookup = Lookup(snapshot)
