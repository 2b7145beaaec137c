"""Import lines."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.base.wording import Vocabulary, code_listing, did_you_mean
from aug_lsp.codegen.august import append_line
from aug_lsp.codegen.imports import import_path
from aug_lsp.project.dependencies import declared_dependencies
from aug_lsp.project.layout import EXPORT, STANDARD_LIBRARY, is_skipped
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import FileKind, Snapshot, is_file, names_in
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import declared_elsewhere
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import (
    Folder,
    ImportSource,
    SiblingFile,
    Unresolved,
    exported_folders,
    import_source,
    offered_by,
)
from aug_lsp.semantics.names.symbols import Symbol, declarations, is_importable, is_private, locate
from aug_lsp.semantics.native.unpaired import is_described
from aug_lsp.syntax import nodes

UNKNOWN_MODULE = Rule(
    "import/unknown-module",
    Severity.ERROR,
    """
    ## What it finds
    The path after `from` leads nowhere.

    `from x` tries a dependency's alias, the file `x.aug` beside the importer, the folder `x` beside it, and the folder
    `x` of the source root, in that order. Each further segment is a folder that an `export folder` line offers. A
    dotted path never names a file, so a sub-folder cannot see the files above it. `august.x` must be a standard module.

    ## Why it matters
    The compiler rejects the line, and nothing that it names can be checked.

    ## Example
    ```diff
    --- src/api.aug
    -import Tensor from binding
    +import Tensor from bindings
    ```

    ## Fix
    Unsafe. The fix writes a similar path, or the one place that offers the names. Either is a guess.
    """,
)
UNKNOWN_NAME = Rule(
    "import/unknown-name",
    Severity.ERROR,
    """
    ## What it finds
    A file does not declare, or a folder does not export, the name that is asked of it.

    A file offers its own declarations, never its imports. A folder or package offers what its `export.aug` lists. A
    missing resource or error class that the descriptor names is reported once, against the descriptor, instead.

    ## Why it matters
    The compiler rejects the line, and uses of the name cannot be checked.

    ## Example
    ```diff
    --- src/export.aug
    -export summ from api
    +export sum from api
    ```

    ## Fix
    Unsafe. The fixes write a similar name, take it from another file, or export it. Each is a guess.
    """,
)
PRIVATE = Rule(
    "import/private",
    Severity.ERROR,
    """
    ## What it finds
    A name, file or folder that starts with `_` cannot be imported or exported.

    ## Why it matters
    The compiler keeps such names to their own file or folder. Externs are private by convention: other files call the
    safe wrapper.

    ## Example
    ```diff
    --- src/extra.aug
    -import _sum from api
    +import sum from api
    ```

    ## Fix
    None. Use the public wrapper, or remove the `_`.
    """,
)
CLASH = Rule(
    "import/clash",
    Severity.ERROR,
    """
    ## What it finds
    A name is imported or exported twice, or is both imported and declared.

    ## Why it matters
    A name has one meaning in a file, so the compiler rejects the second.

    ## Example
    ```diff
    --- src/extra.aug
     import Tensor from bindings
    -import everything from bindings
    ```

    ## Fix
    None. August cannot rename an import, so one of the two has to go.
    """,
)

Taken = dict[str, tuple[nodes.Node, str]]
"""Where each name in a file comes from, and whether it is "declared" or "imported" there."""


def check_imports(context: Context) -> Iterator[Diagnostic]:
    imports = context.items(nodes.Import)
    if not imports or context.path.name == EXPORT or context.is_loose:
        return
    own = declarations(context.snapshot, context.path)
    taken: Taken = {name: (node.name, "declared") for name, node in own.items()}
    for item in imports:
        source = import_source(context.snapshot, context.path, item)
        if isinstance(source, Unresolved):
            yield _unresolved(context, item, source)
            continue
        offered = offered_by(context.snapshot, source)
        brought: list[tuple[str, nodes.Node]] = []
        for name in item.names:
            if is_private(name.text):
                yield private_name(context, name, "imported")
            elif offered.get(name.text) is not None:
                brought.append((name.text, name))
            elif not (isinstance(source, SiblingFile) and is_described(context.snapshot, source.path, name.text)):
                yield _absent(context, item, name, source)
        if not item.names:
            brought = [(symbol.name, item) for symbol in offered.public()]
        yield from _clashes(context, brought, taken)


def private_name(context: Context, name: nodes.Name, verb: str) -> Diagnostic:
    return PRIVATE.at(context.at(name), f"`{name.text}` starts with `_`, so it is private and cannot be {verb}")


def _clashes(context: Context, brought: list[tuple[str, nodes.Node]], taken: Taken) -> Iterator[Diagnostic]:
    """Records the new names in `taken`. An `import everything` is reported once, however many of its names clash."""
    reported = None
    for word, place in brought:
        if word not in taken:
            taken[word] = place, "imported"
        elif place is not reported:
            reported, (first, how) = place, taken[word]
            message = f"`{word}` is imported here, but this file has also {how} it"
            yield CLASH.at(context.at(place), message, related=context.note(first, f"{how} here"))


def _unresolved(context: Context, item: nodes.Import, fault: Unresolved) -> Diagnostic:
    segment, snapshot, package = item.path[fault.segment], context.snapshot, context.package
    if fault.why == "private":
        return private_name(context, segment, "imported from")
    suggestion = advice = None
    if fault.folder == STANDARD_LIBRARY:
        message = f"there is no standard module `august.{segment.text}`"
        suggestion = _exported_folder_names(snapshot, fault.folder).closest(segment.text)
        advice = f"the standard modules are {code_listing(sorted(exported_folders(snapshot, fault.folder)))}"
    elif fault.why == "not-exported":
        parent = ".".join(part.text for part in item.path[: fault.segment])
        message = f"`{parent}` does not export a folder `{segment.text}`"
        suggestion = _exported_folder_names(snapshot, fault.folder).closest(segment.text)
        if is_file(snapshot, fault.folder / f"{segment.text}.aug"):
            advice = f"a dotted path never names a file: import from `{parent}`, and list the name in its {EXPORT}"
    elif is_skipped(segment.text):
        message = f"the compiler skips every folder called `{segment.text}`, so nothing can be imported from one"
    elif len(item.path) > 1:
        message = f"there is no dependency or folder of the source root called `{segment.text}`"
    elif is_file(snapshot, package.source_root / f"{segment.text}.aug") and fault.folder != package.source_root:
        message = f"`{segment.text}` is a file of the source root, and a sub-folder cannot import from those"
        advice = f"move {segment.text}.aug into a folder with an {EXPORT}, and import from that folder"
    else:
        message = f"there is no dependency, sibling file or folder called `{segment.text}`"
        suggestion = _first_segments(snapshot, package, fault.folder).closest(segment.text, but=context.path.stem)
    fixes = [context.respell(segment, suggestion) or _import_from_elsewhere(context, item)]
    return UNKNOWN_MODULE.at(context.at(segment), message + did_you_mean(suggestion), fixes=fixes, help=advice)


def _absent(context: Context, item: nodes.Import, name: nodes.Name, source: ImportSource) -> Diagnostic:
    written = ".".join(segment.text for segment in item.path)
    verb = "declare" if isinstance(source, SiblingFile) else "export"
    message = f"`{written}` does not {verb} `{name.text}`"
    if isinstance(source, Folder) and EXPORT not in names_in(context.snapshot, source.path):
        message = f"the folder `{written}` has no {EXPORT}, so it does not offer `{name.text}`"
    elsewhere = declared_elsewhere(context, name.text)
    suggestion = None if elsewhere else _public_names(context.snapshot, source).closest(name.text)
    return UNKNOWN_NAME.at(
        context.at(name),
        message + did_you_mean(suggestion),
        related=[Note(locate(context.snapshot, symbol), "it is declared here") for symbol in elsewhere],
        fixes=[
            context.respell(name, suggestion),
            _import_from_elsewhere(context, item),
            *(export_fix(context.snapshot, symbol) for symbol in elsewhere if source == Folder(symbol.path.parent)),
        ],
    )


def _import_from_elsewhere(context: Context, item: nodes.Import) -> Fix | None:
    """Changes the line's path, if exactly one other place offers all of its names."""
    namesakes = (declared_elsewhere(context, name.text) for name in item.names)
    places = [{import_path(context.snapshot, context.path, symbol) for symbol in each} for each in namesakes]
    shared = [place for place in set.intersection(*places) if place] if places else []
    if len(shared) != 1:
        return None
    whole_path = Location(context.path, item.path[0].start, item.path[-1].end)
    return context.replacement(f"Import from `{shared[0]}`", whole_path, shared[0])


def export_fix(snapshot: Snapshot, symbol: Symbol) -> Fix | None:
    listing = symbol.path.with_name(EXPORT)
    if not is_file(snapshot, listing) or not is_importable(symbol.path.stem) or is_private(symbol.name):
        return None
    line = f"export {symbol.name} from {symbol.path.stem}"
    return Fix(f"Add `{line}` to {EXPORT}", (append_line(module(snapshot, listing).source, line),))


@query
def _public_names(snapshot: Snapshot, source: ImportSource) -> Vocabulary:
    return Vocabulary(symbol.name for symbol in offered_by(snapshot, source).public())


@query
def _exported_folder_names(snapshot: Snapshot, folder: Path) -> Vocabulary:
    return Vocabulary(exported_folders(snapshot, folder))


@query
def _first_segments(snapshot: Snapshot, package: Package, folder: Path) -> Vocabulary:
    siblings = names_in(snapshot, folder)
    nearby = (*siblings.items(), *names_in(snapshot, package.source_root).items())
    words = {name.removesuffix(".aug") for name in siblings if name.endswith(".aug")}
    words |= {name for name, kind in nearby if kind is FileKind.FOLDER}
    words |= {*declared_dependencies(snapshot, package.root), "august"}
    return Vocabulary(filter(is_importable, words))
