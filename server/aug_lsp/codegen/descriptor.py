"""The entries that a package's descriptor lacks, from its declarations."""

import re

from aug_lsp.base.edits import Edit
from aug_lsp.codegen.c.header import snake_case
from aug_lsp.codegen.entries import EntryWriter, Json, NotDescribable
from aug_lsp.contract.c_signatures import lower_entries
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.json.edits import append_item
from aug_lsp.project.packages import Package, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import declarations
from aug_lsp.semantics.native.near_misses import unversioned
from aug_lsp.semantics.native.prototypes import header_prototypes
from aug_lsp.syntax import nodes

EMPTY_DESCRIPTOR = b'{\n  "format": 1,\n  "profile": "aug-native-abi-1",\n  "resources": [],\n  "functions": []\n}\n'


class DescriptorWriter:
    """Appends an entry for each declaration that has none. Existing entries are left untouched."""

    def __init__(self, snapshot: Snapshot, package: Package, existing: Descriptor) -> None:
        self._document = existing.document
        self._added: dict[str, list[Json]] = {"resources": [], "functions": []}
        self._in_use = set(lower_entries(existing.entries))
        self._owners: dict[str, str] = dict.fromkeys(self._in_use, "")
        self._spare = [symbol for symbol in header_prototypes(snapshot, package) if symbol not in self._in_use]
        self.remarks: list[str] = []
        """The values that had to be made up, for the author to review."""
        self.failures: list[str] = []
        known = {entry.identity for entry in existing.entries.resources}
        known |= {entry.identity for entry in existing.entries.functions}
        for path in source_tree(snapshot, package).modules:
            writer = EntryWriter(snapshot, path)
            for name, node in declarations(snapshot, path).items():
                identity = f"{package.module_name(path)}.{name}"
                try:
                    if isinstance(node, nodes.Resource) and identity not in known:
                        self._add_resource(identity, writer.resource(node))
                    elif isinstance(node, nodes.Extern) and not node.value_abi and identity not in known:
                        self._add_function(identity, writer.function(node))
                except NotDescribable as reason:
                    self.failures.append(f"`{identity}`: {reason}")

    def edits(self) -> list[Edit]:
        return [edit for key, added in self._added.items() for edit in append_item(self._document, (key,), *added)]

    def _add_resource(self, identity: str, entry: Json) -> None:
        entry["release"] = self._unique(entry["release"], identity)
        self._added["resources"].append(entry)
        self.remarks.append(f"`{identity}`: release `{entry['release']}`")

    def _add_function(self, identity: str, entry: Json) -> None:
        entry["symbol"] = self._unique(self._declared_for(entry["name"]) or entry["symbol"], identity)
        chosen, result = [f"symbol `{entry['symbol']}`"], entry["result"]
        if "release" in result:
            if result["release"] not in self._in_use:
                result["release"] = self._unique(result["release"], result["kind"])
            chosen.append(f"release `{result['release']}` with{'' if result.get('releaseLength') else 'out'} a length")
        if any(param["kind"] in ("i64", "i32") for param in entry["params"]):
            chosen.append("no bounds")
        self._added["functions"].append(entry)
        self.remarks.append(f"`{identity}`: {', '.join(chosen)}, not `workerSafe`")

    def _declared_for(self, name: str) -> str | None:
        """The one function of the headers that is named after the extern, and that no entry has."""
        ending = f"_{snake_case(name)}"
        found = [symbol for symbol in self._spare if unversioned(symbol).endswith(ending)]
        return found[0] if len(found) == 1 and found[0] not in self._owners else None

    def _unique(self, symbol: str, owner: str) -> str:
        """The symbol, numbered if another declaration has claimed it.

        Declarations in different files, or that differ only in case or underscores, suggest the same symbol.
        """
        unique, number = symbol, 1
        while self._owners.setdefault(unique, owner) != owner:
            number += 1
            unique = re.sub(r"(_v\d+)$", rf"_{number}\1", symbol)
        return unique
