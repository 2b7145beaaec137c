"""What one version of a package offers its users: the names in its export.aug files, with inferred facts filled in."""

from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.text import Location
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import Package, module, source_tree
from aug_lsp.project.snapshot import Snapshot, is_file
from aug_lsp.semantics.flow.facts import file_facts
from aug_lsp.semantics.names.imports import exported_folders, exports
from aug_lsp.semantics.names.symbols import Symbol, declared, symbols_by_name
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import UNTYPED
from aug_lsp.syntax import nodes


class Export(Struct, frozen=True):
    symbol: Symbol | None
    """None if its declaration does not parse."""
    line: Location


class Offer:
    def __init__(self, snapshot: Snapshot, package: Package) -> None:
        self.snapshot, self.package, self.lookup = snapshot, package, Lookup(snapshot)
        self.exports: dict[str, Export] = {}
        """By the name that users write, such as `area`, or `shapes.area` for a name in an exported folder."""
        self.broken: list[Path] = []
        """The export.aug files that do not parse, and so may offer more."""
        self._read(package.source_root, "")
        self._exported = {export.symbol for export in self.exports.values()}
        self._modules = frozenset(source_tree(snapshot, package).modules)

    def owns(self, symbol: Symbol) -> bool:
        return symbol.path in self._modules

    def can_name(self, symbol: Symbol | None) -> bool:
        """Whether users can write this type. None stands for a built-in one."""
        return symbol is None or symbol in self._exported or not self.owns(symbol)

    def find(self, module_name: str, name: str) -> Symbol | None:
        """The declaration of this name in this module, or else the only one of that name, which may have moved."""
        namesakes = symbols_by_name(self.snapshot, self.package).get(name, [])
        unmoved = (symbol for symbol in namesakes if symbol.path == self.package.module_path(module_name))
        return next(unmoved, namesakes[0] if len(namesakes) == 1 else None)

    def completed(self, signature: Signature) -> Signature:
        """The signature with its inferred result and errors. `UNTYPED` stands for what cannot be inferred."""
        result, errors, key = signature.result, signature.fixed_errors, signature.key
        facts = file_facts(self.snapshot, key.symbol.path).get(key) if key and None in (result, errors) else None
        if errors is None:
            errors = (*facts.errors, *([] if facts.errors_complete else [UNTYPED])) if facts else (UNTYPED,)
        return structs.replace(signature, result=result or (facts.result if facts else UNTYPED), unless=errors)

    def _read(self, folder: Path, prefix: str) -> None:
        snapshot, listing = self.snapshot, folder / EXPORT
        if not is_file(snapshot, listing):
            return
        parsed, offered = module(snapshot, listing), exports(snapshot, folder)
        if parsed.problems or not offered.complete:
            self.broken.append(listing)
        for item in parsed.items:
            if isinstance(item, nodes.Export) and item.form == "export" and item.sibling:
                name, sibling = item.name.text, folder / f"{item.sibling.text}.aug"
                # A line whose declaration is gone offers nothing.
                if is_file(snapshot, sibling) and declared(snapshot, sibling).get(name) is not None:
                    meaning = offered.get(name)
                    symbol = meaning if isinstance(meaning, Symbol) else None
                    self.exports.setdefault(prefix + name, Export(symbol, parsed.source.locate(item.name)))
        for child in sorted(exported_folders(snapshot, folder)):
            self._read(folder / child, f"{prefix}{child}.")
