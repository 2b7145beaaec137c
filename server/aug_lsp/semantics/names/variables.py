"""The variables of a piece of code, and the table that maps each name to one of them."""

from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from aug_lsp.syntax import nodes


class BindingKind(Enum):
    LOCAL = auto()
    PARAMETER = auto()
    SELF = auto()
    FIELD = auto()
    TYPE_PARAMETER = auto()


class Write(Enum):
    DECLARES = auto()
    ASSIGNS = auto()


class Binding(Struct, frozen=True, eq=False, gc=False):
    """A variable or a type parameter. Compared by identity."""

    name: nodes.Name
    """Where it is declared. For `self`, that is the place of its class's name."""
    kind: BindingKind
    number: int
    """A field's position in its class, or a variable's in its frame: `self`, then the parameters, then the locals."""
    start: int
    end: int
    """With `start`, the offsets between which it is visible."""
    written_type: nodes.TypeName | None = None
    modifier: nodes.Name | None = None
    """`own` or `borrow`."""


class Scopes(Struct, frozen=True, eq=False):
    """What the names in some items mean. Members, labels and top-level declarations are resolved elsewhere."""

    bindings: dict[nodes.Name, Binding] = {}
    """For each name that declares, assigns or reads a binding."""
    writes: dict[nodes.Name, Write] = {}
    """For each name that declares or assigns."""
    free: dict[nodes.Name, Binding | None] = {}
    """The names used as values that are no variable, each with the last local of that name whose block has ended."""
    uncertain: set[nodes.Name] = set()
    """The free names and first assignments that may really mean a variable in code that did not parse."""
    called_variables: set[nodes.Name] = set()
    """The callees that have a visible variable's name. A call never means the variable."""
    redeclarations: list[tuple[nodes.Name, Binding]] = []
    """Each declaration that illegally reuses a name, with the binding that has it. Later uses mean the new one."""
    declared_in: dict[nodes.Node, list[Binding]] = {}
    """For each block or other scope that declares variables, those variables."""
    mentioned_in: dict[nodes.Broken, list[Binding]] = {}
    """For each statement that did not parse, the visible variables that it names."""
    frame_sizes: dict[nodes.Node | None, int] = {}
    """The count of variables in each function, constructor, test suite and default value. None is the top level."""

    def visible_at(self, offset: int) -> Iterator[Binding]:
        """The variables and fields in scope, each after those it hides. This reads the whole table."""
        declared = dict.fromkeys(self.bindings[name] for name in self.writes)
        for binding in declared:
            if binding.start <= offset <= binding.end and binding.kind is not BindingKind.TYPE_PARAMETER:
                yield binding

    def declares(self, name: nodes.Name) -> bool:
        return self.writes.get(name) is Write.DECLARES
