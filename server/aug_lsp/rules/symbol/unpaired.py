"""An entry with no declaration, or a declaration with no entry."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import Edit, replace
from aug_lsp.base.grouping import grouped
from aug_lsp.base.wording import code_listing, with_article
from aug_lsp.codegen import august
from aug_lsp.codegen.entries import EntryWriter, NotDescribable, is_module_name
from aug_lsp.codegen.imports import imports_for
from aug_lsp.contract.entries import Entry, FunctionEntry, Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import append_item, remove, set_value
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, MAIN
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import Snapshot, exists, is_file
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.signature.idioms import uncrossable_types
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, Symbol, declaration, locate
from aug_lsp.semantics.native.bindings import resolve_identity
from aug_lsp.semantics.native.plain_externs import beyond_plain_c
from aug_lsp.semantics.native.unpaired import form_of_entry, may_be_a_plain_call, unpaired
from aug_lsp.syntax import nodes
from aug_lsp.syntax.words import is_name

MISSING_DECLARATION = Rule(
    "symbol/missing-declaration",
    Severity.ERROR,
    """
    ## What it finds
    An entry has no `extern C` declaration.

    The entry `{"module": "api", "name": "_sum"}` pairs with the declaration `_sum` written in `api.aug` of the source
    folder; an imported name does not count.

    ## Why it matters
    The compiler requires a declaration for every entry.

    ## Example
    ```diff
    --- src/api.aug
     extern C _liveTensors() returns int
    +extern C _liveBuffers() returns int
    ```

    ## Fix
    Sometimes safe. Adding the declaration, with its imports, is safe in a file that parses. Removing the entry is
    unsafe.
    """,
)
MISSING_ENTRY = Rule(
    "symbol/missing-entry",
    Severity.ERROR,
    """
    ## What it finds
    A resource, or an extern that a plain C call cannot serve, has no entry in the descriptor.

    If a type of the extern cannot cross into C, that type is underlined, and the help shows what to write instead.

    ## Why it matters
    Only an entry can say how such values cross into C and who releases them, so the compiler rejects the declaration.

    ## Example
    ```diff
    --- src/api.aug
     extern C _liveBuffers() returns int
    -extern C _mean(Tensor tensor) returns float unless TensorError
    ```

    ## Fix
    Unsafe. The fix adds an entry with a made-up C symbol in the style of the others. Put the real one in its place,
    or run `aug-lsp generate adapter --write`, which also writes the wrapper, the prototype and a stub.
    """,
)
PLAIN_FFI = Rule(
    "symbol/plain-ffi",
    Severity.WARNING,
    """
    ## What it finds
    An extern of a native package has no entry, so it is a plain C call of its August name.

    Where the package keeps its described externs private, a name like `log1p` is taken for a C library's, and is not
    reported.

    ## Why it matters
    That compiles, but the linker then looks for that very name, no bounds apply, and no worker may reach it.

    ## Example
    ```diff
    --- src/api.aug
     extern C _liveBuffers() returns int
    -extern C _threadCount() returns int
    ```

    ## Fix
    Unsafe. The fix adds an entry with a made-up C symbol. Put the real one in its place.
    """,
)
MISNAMED = Rule(
    "symbol/misnamed",
    Severity.ERROR,
    """
    ## What it finds
    An entry and a declaration seem meant for each other, but their names or modules differ.

    This is what a rename or a move on one side leaves behind.

    ## Why it matters
    The compiler pairs the two by module and name, so neither has its other side.

    ## Example
    ```diff
    --- native.abi.json
    -      "name": "_total",
    +      "name": "_sum",
    ```

    ## Fix
    Unsafe. The fixes change one side and leave its uses alone. Renaming in an editor changes every side at once.
    """,
)


def check_unpaired(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if package.kind == "loose":
        return
    found = unpaired(snapshot, package)
    for module_name, strays in grouped(found.undeclared, lambda entry: entry.module).items():
        if is_file(snapshot, package.module_path(module_name)):
            yield from (_missing_declaration(snapshot, package, entry) for entry in strays)
        else:
            yield _missing_module(snapshot, package, strays)
    moves = grouped(found.moved, lambda pair: (pair[0].module, pair[1].path))
    yield from (_moved(snapshot, package, pairs) for pairs in moves.values())
    yield from (_renamed(snapshot, package, entry, symbol) for entry, symbol in found.renamed)
    for symbol in found.undescribed:
        yield from _blamed_types(snapshot, package, symbol) or filter(None, [_missing_entry(snapshot, package, symbol)])


def _missing_declaration(snapshot: Snapshot, package: Package, entry: Entry) -> Diagnostic:
    document, path = descriptor_document(snapshot, package), package.module_path(entry.module)
    wanted = "`extern C`" if isinstance(entry, FunctionEntry) else "`extern C resource`"
    message = f"`{entry.name}` is in the descriptor, but {entry.module}.aug has no {wanted} of that name"
    namesake = resolve_identity(snapshot, package, entry.identity)
    notes, add = [], None
    if isinstance(namesake, Symbol):
        is_value_abi = namesake.form is form_of_entry(entry)
        what = "an `extern C value`" if is_value_abi else with_article(namesake.form)
        notes.append(Note(locate(snapshot, namesake), f"this is {what}"))
    elif path.name not in (EXPORT, MAIN) and entry.name not in BUILTIN_NAMES:
        add = _add_declaration(snapshot, path, entry)
    removal = Fix(f"Remove the entry of `{entry.name}`", remove(document, entry.pointer))
    fixes = [add, None if _views_of(snapshot, package, entry) else removal]
    return MISSING_DECLARATION.at(document.locate((*entry.pointer, "name")), message, related=notes, fixes=fixes)


def _add_declaration(snapshot: Snapshot, path: Path, entry: Entry) -> Fix | None:
    parsed, text = module(snapshot, path), august.declaration_text(entry)
    imports = imports_for(snapshot, path, august.identities_used(entry)) if august.can_declare(entry) else None
    if imports is None:
        return None
    return Fix(f"Add `{text}`", (*imports, august.add_declaration(parsed, text)), safe=not parsed.problems)


def _missing_module(snapshot: Snapshot, package: Package, strays: list[Entry]) -> Diagnostic:
    document = descriptor_document(snapshot, package)
    first, *others = (document.locate((*entry.pointer, "module")) for entry in strays)
    file = package.module_path(strays[0].module).relative_to(package.root).as_posix()
    return MISSING_DECLARATION.at(
        first,
        f"{_some_names(strays)} should be declared in {file}, which does not exist",
        related=[Note(other, "also named here") for other in others],
        help="`aug-lsp generate externs` writes the declarations",
    )


def _moved(snapshot: Snapshot, package: Package, pairs: list[tuple[Entry, Symbol]]) -> Diagnostic:
    document, strays = descriptor_document(snapshot, package), [entry for entry, _ in pairs]
    actual = package.module_name(pairs[0][1].path)
    edits = [edit for entry in strays for edit in _reidentify(snapshot, package, document, entry, actual, entry.name)]
    return MISNAMED.at(
        document.locate((*strays[0].pointer, "module")),
        f"the descriptor puts {_some_names(strays)} in `{strays[0].module}`, but the source has that in `{actual}`",
        related=[Note(locate(snapshot, symbol), "declared here") for _, symbol in pairs],
        fixes=[Fix(f"Change the module to `{actual}`", tuple(edits)) if is_module_name(actual) else None],
    )


def _renamed(snapshot: Snapshot, package: Package, entry: Entry, symbol: Symbol) -> Diagnostic:
    document, place = descriptor_document(snapshot, package), locate(snapshot, symbol)
    parsed = module(snapshot, symbol.path)
    in_entry = _reidentify(snapshot, package, document, entry, entry.module, symbol.name)
    fixes = [Fix(f"Change the descriptor to `{symbol.name}`", tuple(in_entry))]
    if is_name(entry.name):
        in_source = Fix(f"Change the declaration to `{entry.name}`", (replace(parsed.source, place, entry.name),))
        # Offer first the fix that keeps the name which the rest of the file, or of the descriptor, uses.
        is_in_use = len(re.findall(rb"\b%b\b" % symbol.name.encode(), parsed.source.data)) > 1
        is_unnamed = not isinstance(entry, FunctionEntry) and not _views_of(snapshot, package, entry)
        fixes.insert(is_in_use or is_unnamed, in_source)
    return MISNAMED.at(
        place,
        f"this is `{symbol.name}` here, but `{entry.name}` in the descriptor, so neither has its other side",
        related=[Note(document.locate((*entry.pointer, "name")), f"nothing declares `{entry.name}`")],
        fixes=fixes,
    )


def _reidentify(
    snapshot: Snapshot, package: Package, document: JsonDocument, entry: Entry, module_name: str, name: str
) -> Iterator[Edit]:
    """Renames or moves an entry, and updates the parameters and results that name it."""
    if module_name != entry.module:
        yield from set_value(document, (*entry.pointer, "module"), module_name)
    if name != entry.name:
        yield from set_value(document, (*entry.pointer, "name"), name)
    for view in _views_of(snapshot, package, entry):
        yield from set_value(document, (*view, "resource"), f"{module_name}.{name}")


def _views_of(snapshot: Snapshot, package: Package, entry: Entry) -> list[Pointer]:
    """The parameters and results that name a resource. A function has none."""
    found: list[Pointer] = []
    for function in () if isinstance(entry, FunctionEntry) else entries(snapshot, package.root).functions:
        views = [(("params", index), view) for index, view in enumerate(function.params)]
        for steps, view in [*views, (("result",), function.result)]:
            if view.resource == entry.identity:
                found.append((*function.pointer, *steps))
    return found


def _blamed_types(snapshot: Snapshot, package: Package, symbol: Symbol) -> list[Diagnostic]:
    """Where a type cannot cross into C, that is the fault: no entry could be written."""
    node = declaration(snapshot, symbol)
    if not isinstance(node, nodes.Extern):
        return []
    source = module(snapshot, symbol.path).source
    return [
        MISSING_ENTRY.at(
            source.locate(written), f"{found.reason}, so `{symbol.name}` can have no entry", help=found.idiom
        )
        for written, found in uncrossable_types(snapshot, symbol.path, node.signature)
    ]


def _missing_entry(snapshot: Snapshot, package: Package, symbol: Symbol) -> Diagnostic | None:
    node, place = declaration(snapshot, symbol), locate(snapshot, symbol)
    if not is_native(snapshot, package.root):
        unread = f"{DESCRIPTOR} is only read" if exists(snapshot, package.root / DESCRIPTOR) else "there is one only"
        advice = f'{unread} when aug-package.json has `"format": 2` and a `native` section'
        return MISSING_ENTRY.at(place, f"the resource `{symbol.name}` needs an entry in a descriptor", help=advice)
    assert isinstance(node, nodes.Extern | nodes.Resource)
    document = descriptor_document(snapshot, package)
    key = "functions" if isinstance(node, nodes.Extern) else "resources"
    fix = obstacle = None
    try:
        value = EntryWriter(snapshot, symbol.path).entry(node)
        fix = Fix(f"Add an entry for `{symbol.name}` to the descriptor", append_item(document, (key,), value))
    except NotDescribable as reason:
        obstacle = f"as it stands no entry can describe it: {reason}"
    if isinstance(node, nodes.Resource):
        rule, message = MISSING_ENTRY, f"the resource `{symbol.name}` has no entry, so nothing would release it"
    elif fault := next(beyond_plain_c(node), None):
        rule, message = MISSING_ENTRY, f"`{symbol.name}` has no entry, and without one it cannot have {fault[1]}"
    elif may_be_a_plain_call(snapshot, package, symbol):
        return None
    else:
        rule, message = PLAIN_FFI, f"`{symbol.name}` has no entry, so it calls a C function of that very name"
    note = Note(document.locate_key((key,)), "it is not listed here")
    return rule.at(place, message, related=[note], fixes=[fix], help=obstacle)


def _some_names(strays: list[Entry]) -> str:
    names = [entry.name for entry in strays]
    return code_listing(names) if len(names) <= 3 else f"`{names[0]}`, `{names[1]}` and {len(names) - 2:,} more"
