"""Reads the typed model of one declaration, example or repaired line, which is built when first asked for."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from aug_lsp.ide.names.targets import Member, Target, key_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.type_index import FileIndex, index_of
from aug_lsp.semantics.names.symbols import Builtin, Symbol
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Parameter
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes


class ExpressionTypes:
    def __init__(self, snapshot: Snapshot, path: Path, items: Sequence[nodes.Item]) -> None:
        self._snapshot = snapshot
        self._path = path
        self._items = items
        self.lookup = Lookup(snapshot)

    def of(self, node: nodes.Node) -> Type:
        """The type of an expression, or of the name that declares a variable."""
        return self._index.types.get(node, UNTYPED)

    def is_owned(self, name: nodes.Name) -> bool:
        return name in self._index.owned

    def is_moved_at(self, start: int, end: int) -> bool:
        return (start, end) in self._index.moves

    def owner(self, expression: nodes.Node) -> Symbol | None:
        return self.of(expression).symbol

    def member(self, receiver: nodes.Node, name: str) -> Member | Builtin | None:
        """The member that `receiver.name` means. A method of a built-in type is a `Builtin` such as `List.get`."""
        return self._member(self.of(receiver), name)

    def member_of(self, owner: Target | None, name: str) -> Member | Builtin | None:
        return self._member(Type(owner.name, owner), name) if isinstance(owner, Symbol) else None

    def owner_of_field(self, owner: Target | None, name: str) -> Symbol | None:
        """The declaration of a field's type."""
        field = self.lookup.field(Type(owner.name, owner), name) if isinstance(owner, Symbol) else None
        return field.type.symbol if field else None

    def parameters(self, callee: Target | None) -> tuple[Parameter, ...]:
        """Empty if they are not known."""
        if isinstance(callee, Member):
            signature = self.lookup.signature(key_of(callee))
        else:
            signature = self.lookup.function(callee) if isinstance(callee, Symbol | Builtin) else None
        return signature.parameters if signature else ()

    def _member(self, type_: Type, name: str) -> Member | Builtin | None:
        method = self.lookup.method(type_, name)
        found = self.lookup.field(type_, name) or (method and method[0])
        if found is None:
            return None
        return Member(found.key.symbol, name) if found.key else Builtin(f"{type_.name}.{name}")

    @cached_property
    def _index(self) -> FileIndex:
        return index_of(self._snapshot, self._path, self._items)
