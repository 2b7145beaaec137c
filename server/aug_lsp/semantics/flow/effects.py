"""Which functions have an outside effect: those with `uses`, plain C, and whatever calls one of them."""

from aug_lsp.base.graphs import shortest_path
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.call_graph import edges
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import Type


class Effects:
    """Finds where a function's effect comes from. It caches, so it must not outlive the query that made it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.lookup = Lookup(snapshot)
        self._harmless: set[Key] = set()

    def source_of(self, key: Key) -> Key | None:
        """The nearest function with an effect of its own that `key` calls, or `key` itself; None if there is none."""
        visited = []

        def callees(caller: Key) -> list[Key]:
            visited.append(caller)
            return [callee for callee in edges(self.snapshot, caller).callees if callee not in self._harmless]

        chain = shortest_path(key, callees, self._has_its_own)
        if chain is None:
            self._harmless.update(visited)
        return chain[-1] if chain else None

    def _has_its_own(self, key: Key) -> bool:
        signature = self.lookup.signature(key)
        if signature is not None and signature.has_effect:
            return True
        # A capability's operation is an effect even where its implementation does nothing.
        found = self.lookup.promised(Type(key.symbol.name, key.symbol), key.member) if key.member else None
        promised = found[0].key if found and found[0].has_effect else None
        return promised is not None and promised.symbol.form is Form.CAPABILITY
