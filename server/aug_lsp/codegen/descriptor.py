"""The entries that a package's descriptor lacks, from its declarations."""

from collections.abc import Container

from aug_lsp.base.edits import Edit
from aug_lsp.codegen.entries import EntryWriter, Json, NotDescribable
from aug_lsp.codegen.symbols import choose_symbols
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.json.edits import append_item
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Form, Symbol, declaration
from aug_lsp.semantics.native.bindings import by_identity
from aug_lsp.syntax import nodes

EMPTY_DESCRIPTOR = b'{\n  "format": 1,\n  "profile": "aug-native-abi-1",\n  "resources": [],\n  "functions": []\n}\n'


class DescriptorWriter:
    """Appends an entry for each declaration that has none. Existing entries are left untouched."""

    def __init__(
        self, snapshot: Snapshot, package: Package, existing: Descriptor, skipped: Container[Symbol] = ()
    ) -> None:
        self._document = existing.document
        self._added: dict[str, list[Json]] = {"resources": [], "functions": []}
        symbols = choose_symbols(snapshot, package, existing.entries)
        self.remarks: list[str] = []
        """The values that had to be made up, for the author to review."""
        self.failures: list[str] = []
        for identity, symbol in by_identity(snapshot, package, Form.EXTERN, Form.RESOURCE).items():
            if identity not in symbols.by_identity or symbol in skipped:
                continue
            writer, node = EntryWriter(snapshot, symbol.path, symbols), declaration(snapshot, symbol)
            try:
                if isinstance(node, nodes.Resource):
                    self._add_resource(identity, writer.entry(node))
                elif isinstance(node, nodes.Extern) and not node.value_abi:
                    self._add_function(identity, writer.entry(node))
            except NotDescribable as reason:
                self.failures.append(f"`{identity}`: {reason}")

    def edits(self) -> list[Edit]:
        return [edit for key, added in self._added.items() for edit in append_item(self._document, (key,), *added)]

    def _add_resource(self, identity: str, entry: Json) -> None:
        self._added["resources"].append(entry)
        self.remarks.append(f"`{identity}`: release `{entry['release']}`")

    def _add_function(self, identity: str, entry: Json) -> None:
        chosen, result = [f"symbol `{entry['symbol']}`"], entry["result"]
        if "release" in result:
            chosen.append(f"release `{result['release']}` with{'' if result.get('releaseLength') else 'out'} a length")
        if any(param["kind"] in ("i64", "i32") for param in entry["params"]):
            chosen.append("no bounds")
        self._added["functions"].append(entry)
        self.remarks.append(f"`{identity}`: {', '.join(chosen)}, not `workerSafe`")
