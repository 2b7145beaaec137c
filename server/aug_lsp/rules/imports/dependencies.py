"""Says where a dependency comes from, whenever that is not simply an installed copy or the folder that it names."""

import os
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.text import Location
from aug_lsp.project.dependencies import NotInstalled, Reference, doubtful_folders, installed_copy, reference
from aug_lsp.project.in_place import InPlace, in_place, named_folder
from aug_lsp.project.layout import DESCRIPTOR, MANIFEST
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, module, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot, read_or_empty
from aug_lsp.rules.rule import Rule
from aug_lsp.syntax import nodes

NOT_INSTALLED = Rule(
    "import/not-installed",
    Severity.INFO,
    """
    ## What it finds
    A dependency is neither installed nor in a known folder, so nothing that comes from it is checked.

    ## Why it matters
    Mistakes in the use of the dependency go unreported. aug-lsp never uses the network.

    ## Example
    ```diff
    --- src/extra.aug
    -import compress from "https://example.org/august/zip"
    +import sum from api
    ```

    ## Fix
    None. Run `aug install`, or name a folder that holds the package under `[dependencies]` in `aug-lsp.toml`.
    """,
)
IN_PLACE = Rule(
    "import/in-place",
    Severity.INFO,
    """
    ## What it finds
    A program imports a package by its published address, and the package in the program's own repository stands in.

    If the program pins another version than the folder holds, its uses of the package are not checked. Neither are
    those of any folder that brings a second copy of a package with it. Navigation and running still use the folder.

    ## Why it matters
    The compiler would fetch the pinned version, which may differ from the folder.

    ## Example
    `examples/smoke/main.aug` of the package `@acme/zip` 1.2.0 imports from `"https://example.org/acme/zip#v1.0.0"`.

    ## Fix
    None. To check the program against the folder, pin the folder's version, or name the folder under `[dependencies]`
    in the program's `aug-lsp.toml`.
    """,
)
STALE_COPY = Rule(
    "import/stale-copy",
    Severity.INFO,
    """
    ## What it finds
    A dependency's folder has changed since it was installed.

    ## Why it matters
    The compiler and aug-lsp both use the installed copy, so the changes have no effect on this project yet.

    ## Example
    `main.yaml` has `zip: ../zip`, and `../zip/src/api.aug` was edited after `aug install`.

    ## Fix
    None. Run `aug install` again, or delete `.aug-packages` to have aug-lsp use the folder itself.
    """,
)


def check_dependencies(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    """At most one finding for each dependency, at its first import."""
    if package.kind == "loose" or not package.is_editable:
        return
    first: dict[Reference, Location] = {}
    for path in source_tree(snapshot, package).modules:
        for named, location in _imported(snapshot, path):
            first.setdefault(named, location)
    for named, location in first.items():
        copy = installed_copy(snapshot, package, named)
        folder = in_place(snapshot, package, named.alias, named.specifier)
        if isinstance(copy, Package):
            if folder is not None and folder.found_by != "repository":
                yield from _stale_copy(snapshot, package, named, copy, folder.package, location)
        elif folder is None:
            yield _not_installed(snapshot, package, named, copy, location)
        else:
            yield from _in_place(snapshot, package, named, folder, location)


@query
def _imported(snapshot: Snapshot, path: Path) -> tuple[tuple[Reference, Location], ...]:
    parsed, package = module(snapshot, path), package_of(snapshot, path)
    return tuple(
        (named, parsed.source.locate(item.path[0]))
        for item in parsed.items
        if isinstance(item, nodes.Import) and (named := reference(snapshot, package, item.path[0].text, item.quoted))
    )


def _not_installed(
    snapshot: Snapshot, package: Package, named: Reference, absence: NotInstalled, location: Location
) -> Diagnostic:
    if folder := named_folder(snapshot, package, named.alias, named.specifier):
        message = f"`{named.name}` is not installed, and `{_from(package, folder)}` holds no other August library"
        return NOT_INSTALLED.at(location, f"{message}, so its names are not checked")
    message = f"`{named.name}` is not installed ({absence.reason}), so its names are not checked; run `aug install`"
    return NOT_INSTALLED.at(location, message)


def _in_place(
    snapshot: Snapshot, package: Package, named: Reference, folder: InPlace, location: Location
) -> Iterator[Diagnostic]:
    root = folder.package.root
    doubt = doubtful_folders(snapshot, package).get(root)
    if doubt or folder.found_by == "repository":
        message = f"`{named.name}` is not installed, so the package in `{_from(package, root)}` stands in for it"
        yield IN_PLACE.at(location, f"{message}; its uses are not checked, since {doubt}" if doubt else message)


def _stale_copy(
    snapshot: Snapshot, package: Package, named: Reference, copy: Package, folder: Package, location: Location
) -> Iterator[Diagnostic]:
    installed, present = _contents(snapshot, copy), _contents(snapshot, folder)
    changed = sorted(name for name in installed.keys() | present.keys() if installed.get(name) != present.get(name))
    if changed:
        files = changed[0] if len(changed) == 1 else f"{changed[0]} and {len(changed) - 1} more"
        yield STALE_COPY.at(
            location,
            f"the installed copy of `{named.name}` is used, but `{_from(package, folder.root)}` has moved on ({files})",
            related=[Note(Location(folder.root / name, 0, 0), "it differs") for name in changed[:1] if name in present],
            help="run `aug install`",
        )


@query
def _contents(snapshot: Snapshot, package: Package) -> dict[str, object]:
    """What installing keeps, by path. It rewrites the manifest, so only that file's version counts."""
    paths = (*source_tree(snapshot, package).modules, package.root / DESCRIPTOR)
    texts = {path.relative_to(package.root).as_posix(): read_or_empty(snapshot, path).data for path in paths}
    found = manifest(snapshot, package.root)
    kept: dict[str, object] = {name: data.replace(b"\r\n", b"\n") for name, data in texts.items() if data}
    return {**kept, MANIFEST: found.version} if found else kept


def _from(package: Package, folder: Path) -> str:
    """The folder as the project's own files would name it. On Windows, another drive has no relative path."""
    return Path(os.path.relpath(folder, package.root)).as_posix() if folder.drive == package.root.drive else str(folder)
