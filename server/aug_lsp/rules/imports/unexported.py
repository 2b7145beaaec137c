"""Types that a package's exported functions use, but that its users cannot import."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import counted
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import FileKind, Snapshot, names_in
from aug_lsp.rules.imports.import_lines import export_fix
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import exported_folders, exports, scope
from aug_lsp.semantics.names.symbols import UNKNOWN, Form, Names, Symbol, declarations, is_private, locate
from aug_lsp.semantics.native.bindings import error_mentions, resolve_identity
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.syntax import nodes

UNEXPORTED_TYPE = Rule(
    "import/unexported-type",
    Severity.WARNING,
    """
    ## What it finds
    An exported function takes, returns or fails with a type that the package does not export.

    ## Why it matters
    The package compiles, but its users cannot import the type. They cannot write it in a declaration, a parameter or a
    `catch`.

    ## Example
    ```diff
    --- src/api.aug
    -record Shape(int length)
    -shapeOf(Tensor tensor) returns Shape:
    -    return Shape(length=values(tensor).length())
    --- src/export.aug
    -export shapeOf from api
    ```

    ## Fix
    Unsafe. The fix exports the type, which makes it a part of the package's interface.
    """,
)

_TYPES = (Form.RESOURCE, Form.CLASS, Form.RECORD, Form.INTERFACE, Form.CHOICE)


class _Surface(Struct, frozen=True):
    """What a package's users can import."""

    source_root: Path
    offered: list[Names]
    symbols: tuple[Symbol, ...]
    types: frozenset[Symbol]

    def hides(self, symbol: Symbol) -> bool:
        if symbol.form not in _TYPES or symbol in self.types or not symbol.path.is_relative_to(self.source_root):
            return False
        # An export line that failed may be the one that was meant to export it.
        return not any(names.get(symbol.name) is UNKNOWN for names in self.offered)


def check_unexported_types(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if package.kind != "library" or package.installed_in:
        return
    folders, surface = _public_folders(snapshot, package), _surface(snapshot, package)
    public, is_hidden = surface.symbols, surface.hides
    # Signatures and bodies change with every keystroke, so they are read only where a hidden type can occur.
    paths = dict.fromkeys(function.path for function in public)
    exposed = {path for path in paths if any(map(is_hidden, scope(snapshot, path).symbols()))}
    native_errors = _hidden_native_errors(snapshot, package)
    users: dict[Symbol, list[Symbol]] = {}
    for function in public:
        used = list(
            _signature_types(snapshot, function.path).get(function.name, ()) if function.path in exposed else ()
        )
        if native_errors and function.form is Form.FUNCTION:
            used += (error for error in _errors_of(snapshot, function) if error in native_errors)
        for symbol in filter(is_hidden, dict.fromkeys(used)):
            users.setdefault(symbol, []).append(function)
    if users and not any(module(snapshot, folder / EXPORT).problems for folder in folders):
        for symbol, functions in users.items():
            yield _unexported(snapshot, symbol, functions, can_export=symbol.path.parent in folders)


@query
def _surface(snapshot: Snapshot, package: Package) -> _Surface:
    offered = [exports(snapshot, folder) for folder in _public_folders(snapshot, package)]
    symbols = tuple(dict.fromkeys(symbol for names in offered for symbol in names.symbols()))
    return _Surface(package.source_root, offered, symbols, frozenset(each for each in symbols if each.form in _TYPES))


@query
def _hidden_native_errors(snapshot: Snapshot, package: Package) -> frozenset[Symbol]:
    """Usually empty whatever the descriptor says, so that an edit there does not run the check again."""
    named = (resolve_identity(snapshot, package, identity) for identity in error_mentions(snapshot, package))
    is_hidden = _surface(snapshot, package).hides
    return frozenset(symbol for symbol in named if isinstance(symbol, Symbol) and is_hidden(symbol))


def _errors_of(snapshot: Snapshot, function: Symbol) -> list[Symbol]:
    """Written or inferred: a wrapper rarely has an `unless` clause."""
    from aug_lsp.semantics.flow.facts import file_facts

    facts = file_facts(snapshot, function.path).get(Key(function))
    return [error.symbol for error in facts.errors if error.symbol] if facts else []


def _public_folders(snapshot: Snapshot, package: Package) -> list[Path]:
    folders = [package.source_root]
    for folder in folders:
        names = sorted(exported_folders(snapshot, folder))
        folders += [folder / name for name in names if names_in(snapshot, folder).get(name) is FileKind.FOLDER]
    return folders


@query
def _signature_types(snapshot: Snapshot, path: Path) -> Mapping[str, tuple[Symbol, ...]]:
    """The declared types that each function of a file names. It holds no positions, so most edits leave it equal."""
    names, found = scope(snapshot, path), {}
    for name, node in declarations(snapshot, path).items():
        if isinstance(node, nodes.Function | nodes.Extern) and not is_private(name):
            meanings = (names.get(written.name.text) for written in _written_types(node.signature))
            found[name] = tuple(
                dict.fromkeys(one for one in meanings if isinstance(one, Symbol) and one.form in _TYPES)
            )
    return found


def _written_types(signature: nodes.Signature) -> list[nodes.TypeName]:
    """The types that a caller deals with, nested ones included. A caller never passes a `resolve` parameter."""
    types = [parameter.type for parameter in signature.parameters.items if not parameter.resolve]
    types += [signature.returns.type] if signature.returns else []
    types += signature.unless.types if signature.unless else ()
    for written in types:
        types += written.arguments
    variables = {parameter.name.text for parameter in signature.type_parameters}
    return [written for written in types if written.name.text not in variables]


def _unexported(snapshot: Snapshot, used: Symbol, functions: list[Symbol], can_export: bool) -> Diagnostic:
    first, *others = functions
    node = declarations(snapshot, first.path)[first.name]
    assert isinstance(node, nodes.Function | nodes.Extern)
    written = next((one.name for one in _written_types(node.signature) if one.name.text == used.name), None)
    subject = f"`{first.name}` and {counted(len(others), 'other function')} are" if others else f"`{first.name}` is"
    lost = "name that type" if written else "catch that error"
    listing = module(snapshot, used.path.with_name(EXPORT))
    is_listed = any(isinstance(item, nodes.Export) and item.name.text == used.name for item in listing.items)
    namesake = exports(snapshot, used.path.parent).known.get(used.name)
    return UNEXPORTED_TYPE.at(
        module(snapshot, first.path).source.locate(written or node.name),
        f"{subject} exported but `{used.name}` is not, so the package's users cannot {lost}",
        related=[Note(locate(snapshot, used), "declared here")],
        fixes=[export_fix(snapshot, used) if can_export and not is_listed else None],
        help=f"{EXPORT} lists another `{used.name}`; rename one of them" if namesake not in (None, used) else None,
    )
