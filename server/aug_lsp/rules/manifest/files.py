"""The manifest against the files around it."""

import os
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_member
from aug_lsp.contract.json.faults import change_to, shown
from aug_lsp.contract.manifest import Manifest
from aug_lsp.project.dependencies import declared_dependencies
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, MANIFEST
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import FileKind, Snapshot, Unreadable, exists, file_kind, is_file, names_in, read
from aug_lsp.rules.json_files import manifest_of
from aug_lsp.rules.manifest.invalid_manifest import BINDINGS, JSON
from aug_lsp.rules.rule import Rule

SOURCE = Rule(
    "manifest/source",
    Severity.ERROR,
    """
    ## What it finds
    `source` does not name a folder inside the package that holds `export.aug`.

    Meanwhile aug-lsp checks `src` in its place, or else the package's root.

    ## Why it matters
    The compiler cannot find what the package exports, and refuses it.

    ## Example
    ```diff
    --- aug-package.json
    -  "source": "source",
    +  "source": "src",
    ```

    ## Fix
    Unsafe. The fix names a folder that has an `export.aug`, which may not be the intended one.
    """,
)
ALIAS = Rule(
    "manifest/alias",
    Severity.ERROR,
    """
    ## What it finds
    A dependency's alias is also the name of a file or folder in the source folder.

    ## Why it matters
    `import … from alias` could mean either, so the compiler refuses the project.

    ## Example
    ```diff
    --- aug-package.json
    -  "dependencies": {"api": "../api"},
    +  "dependencies": {},
    ```

    ## Fix
    None. Rename one of them.
    """,
)
PACKAGE_JSON = Rule(
    "manifest/package-json",
    Severity.ERROR,
    """
    ## What it finds
    The `package.json` beside the manifest has another name or version.

    ## Why it matters
    A package that is also published to npm must be the same package in both files.

    ## Example
    ```diff
    --- package.json
    -{"name": "@aug-lsp/tensor", "version": "0.2.0"}
    +{"name": "@aug-lsp/tensor", "version": "0.1.0"}
    ```

    ## Fix
    Unsafe. The fix changes `package.json`, but the manifest may be the side that is wrong.
    """,
)


def check_files(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    found = manifest_of(snapshot, package)
    if found is None or not found.document.has_value:
        return
    yield from _source_folder(snapshot, package.root, found)
    yield from _package_json(snapshot, package.root, found)
    if found.is_native and (complaint := _descriptor_complaint(snapshot, package.root)):
        yield BINDINGS.at(found.document.anchor(("native", "bindings")), f"`{DESCRIPTOR}` {complaint}")


def check_aliases(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    """Checks the dependency aliases of the manifest, and those of main.yaml that it does not override."""
    if package.kind == "loose":
        return
    found, configured = manifest(snapshot, package.root), configuration(snapshot, package.root).packages()
    for alias in declared_dependencies(snapshot, package.root):
        if found is not None and alias in found.dependencies:
            place = found.document.locate_key(("dependencies", alias))
        else:
            place = configured[alias].key.location
        names = names_in(snapshot, package.source_root)
        if clash := next((name for name in (f"{alias}.aug", alias) if name in names), None):
            message = f"the alias {shown(alias)} clashes with {shown(clash)} in the source folder"
            yield ALIAS.at(place, message, help="rename one of them")


def _descriptor_complaint(snapshot: Snapshot, root: Path) -> str | None:
    source = read(snapshot, root / DESCRIPTOR)
    if isinstance(source, Unreadable):
        return "is missing from the package's root" if source.missing else f"cannot be read: {source.reason}"
    is_link = names_in(snapshot, root).get(DESCRIPTOR) is FileKind.LINK
    return "is a link that leads out of the package" if is_link and _leaves(root, source.path) else None


def _source_folder(snapshot: Snapshot, root: Path, found: Manifest) -> Iterator[Diagnostic]:
    name = found.source_folder
    if name is None:
        return
    if _leaves(root, root / name):
        complaint = "lies outside the package"
    elif file_kind(snapshot, root / name) is not FileKind.FOLDER:
        complaint = "is not a folder" if exists(snapshot, root / name) else "does not exist"
    elif not exists(snapshot, root / name / EXPORT):
        complaint = f"has no `{EXPORT}`"
    else:
        return
    folders = [child for child, kind in names_in(snapshot, root).items() if kind is FileKind.FOLDER]
    fitting = [folder for folder in (".", *folders) if is_file(snapshot, root / folder / EXPORT)]
    # A folder with an export.aug inside the named one is a part of the sources, not their root.
    meant = None if name == "." and "src" not in fitting else closest(name, fitting) or next(iter(fitting), None)
    yield SOURCE.at(
        found.document.locate(("source",)),
        f"the source folder {shown(name)} {complaint}{did_you_mean(meant)}",
        fixes=[change_to(found.document, ("source",), meant) if meant else None],
    )


def _package_json(snapshot: Snapshot, root: Path, found: Manifest) -> Iterator[Diagnostic]:
    source = read(snapshot, root / "package.json")
    if not isinstance(source, Source):
        if not source.missing:
            yield JSON.at(Location(source.path, 0, 0), f"`package.json` cannot be read: {source.reason}")
        return
    npm = JsonDocument(source)
    if npm.problem is not None and not npm.problem.tolerated:
        yield JSON.at(npm.problem.location, npm.problem.message, fixes=[npm.problem.fix])
    for key, ours in (("name", found.name), ("version", found.version)) if isinstance(npm.value, dict) else ():
        theirs = npm.get((key,))
        if ours is not None and theirs != ours:
            said = f"no {key}" if theirs is None else f"the {key} {shown(theirs)}"
            yield PACKAGE_JSON.at(
                found.document.locate((key,)),
                f"`{MANIFEST}` has the {key} {shown(ours)}, but `package.json` has {said}",
                related=[Note(npm.anchor((key,)), "the two must agree")],
                fixes=[Fix(f"Use {shown(ours)} in package.json", set_member(npm, (), key, ours))],
            )


def _leaves(root: Path, path: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(root)
