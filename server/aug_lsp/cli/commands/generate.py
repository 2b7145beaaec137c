"""`aug-lsp generate`: writes one side of a native package from another."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Source
from aug_lsp.base.wording import listing, some_of
from aug_lsp.cli.exit_status import CLEAN, FAILED, CannotRun
from aug_lsp.cli.files import make_folders_for, write_files
from aug_lsp.cli.inputs import existing_path, readable
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.codegen.c.header import header_stem, header_text
from aug_lsp.codegen.descriptor import EMPTY_DESCRIPTOR, DescriptorWriter
from aug_lsp.codegen.externs import ExternWriter
from aug_lsp.codegen.sides import update_sides
from aug_lsp.codegen.style import block_style
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.entries import Entries
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, MANIFEST, PUBLIC_FOLDER
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import descriptor_file, is_native, manifest, package_name
from aug_lsp.project.native_code import all_code_files
from aug_lsp.project.packages import Package, enclosing_package, module, source_tree
from aug_lsp.project.snapshot import Snapshot, exists, read, read_or_empty
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.semantics.native.bindings import bindings
from aug_lsp.semantics.native.headers.sources import source_report
from aug_lsp.semantics.native.prototypes import header_prototypes


class _Generated(Struct, frozen=True):
    files: dict[Path, bytes]
    """Whole texts."""
    remarks: Sequence[str] = ()
    failures: Sequence[str] = ()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sides = (
        "externs or a C header from the descriptor, descriptor entries from the declarations, or stubs for the adapter;"
        " `adapter --write` brings every side up to date with the `extern C` lines"
    )
    parser.add_argument("side", choices=("externs", "descriptor", "header", "adapter"), help=sides)
    parser.add_argument(
        "path", nargs="?", default=".", metavar="PATH", help="the package, or a file in it (default: .)"
    )
    parser.add_argument("--write", action="store_true", help="add what the package's files lack, instead of printing")
    parser.add_argument("--force", action="store_true", help="with `header --write`, replace a header that exists")


def run(arguments: argparse.Namespace) -> int:
    if arguments.force and not (arguments.write and arguments.side == "header"):
        raise CannotRun("--force applies only to `generate header --write`; nothing else is ever overwritten")
    snapshot = Snapshot()
    package = _package_at(snapshot, existing_path(arguments.path))
    generate = {"externs": _externs, "descriptor": _descriptor, "header": _header, "adapter": _adapter}[arguments.side]
    generated = generate(snapshot, package, arguments)
    if arguments.write:
        _write(snapshot, package, generated.files)
        if not is_native(snapshot, package.root):
            _say(f'review: August reads {DESCRIPTOR} only when {MANIFEST} has `"format": 2` and a `native` section')
    else:
        _print(package, generated.files)
    for label, lines in (("review", generated.remarks), ("left out", generated.failures)):
        for line in lines:
            _say(f"{label}: {line}")
    return FAILED if generated.failures else CLEAN


def _externs(snapshot: Snapshot, package: Package, arguments: argparse.Namespace) -> _Generated:
    described = _sound_entries(snapshot, package)
    modules = {entry.module for entry in described.all}
    modules |= {entry.error.rpartition(".")[0] for entry in described.functions if entry.error}
    paths = [package.module_path(name) for name in sorted(modules)]
    folders = {folder for path in paths for folder in path.parents if folder.is_relative_to(package.source_root)}
    # Printing blanks the files, so their style is read first.
    style = None if arguments.write else block_style(snapshot, next(iter(paths), package.source_root / EXPORT))
    for path in (*paths, *(folder / EXPORT for folder in folders)):
        if arguments.write:
            _require_parsed(snapshot, path)
        else:
            snapshot.set_buffer(path, b"")  # So that all is printed, and not only what is missing.
    writer = ExternWriter(snapshot, package, style)
    writer.add_everything(described)
    return _Generated(_edited(snapshot, writer.edits()), writer.remarks, writer.failures)


def _descriptor(snapshot: Snapshot, package: Package, arguments: argparse.Namespace) -> _Generated:
    path = package.root / DESCRIPTOR
    for source_path in source_tree(snapshot, package).modules:
        _require_parsed(snapshot, source_path)
    is_new = not exists(snapshot, path)
    if is_new:
        snapshot.set_buffer(path, EMPTY_DESCRIPTOR)
    existing = _read_descriptor(snapshot, path)
    if not existing.entries.complete:
        raise _faulty(path)
    writer = DescriptorWriter(snapshot, package, existing)
    edits = writer.edits()
    files = {path: apply_edits(existing.document.source.data, edits)}
    if arguments.write:
        files |= _edited(snapshot, with_repin(snapshot, edits))
        snapshot.set_buffer(path, None)
    return _Generated(files if edits or is_new or not arguments.write else {}, writer.remarks, writer.failures)


def _adapter(snapshot: Snapshot, package: Package, arguments: argparse.Namespace) -> _Generated:
    path = package.root / DESCRIPTOR
    _sound_entries(snapshot, package)
    for source_path in source_tree(snapshot, package).modules:
        _require_parsed(snapshot, source_path)
    for code_path in all_code_files(snapshot, package.root):
        readable(snapshot, code_path)  # It may hold a definition.
    update = update_sides(snapshot, package, _read_descriptor(snapshot, path))
    remarks = [*update.remarks, *_disagreements(snapshot, package), *_outdated_definitions(snapshot, package)]
    if arguments.write:
        return _Generated(_edited(snapshot, with_repin(snapshot, update.edits)), remarks, update.failures)
    text = update.adapter.as_one_file()
    if not text and not update.failures:
        _say("every symbol has a definition")
    return _Generated({package.root / "stubs.c": text.encode()}, remarks, update.failures)


def _disagreements(snapshot: Snapshot, package: Package) -> list[str]:
    """A remark for each extern that differs from its entry. Either may be the right one, so neither is changed."""
    return [
        f"`{name}` differs from its entry, which was left as it is; `aug-lsp --check` shows how"
        for path in source_tree(snapshot, package).modules
        for name, binding in bindings(snapshot, path).items()
        if binding.differences
    ]


def _outdated_definitions(snapshot: Snapshot, package: Package) -> list[str]:
    """One remark for the definitions that differ from their entries. Their bodies are the author's, so they stay."""
    mismatches = (mismatch for mismatch, _ in source_report(snapshot, package).mismatches.values())
    # A wrong error record is no fault of the signatures that use it.
    symbols = {each.signature.symbol for each in mismatches if not all(one.is_record_size for one in each.differences)}
    if not symbols:
        return []
    return [f"the C of {some_of(sorted(symbols))} no longer matches the descriptor; `aug-lsp --check` offers a fix"]


def _edited(snapshot: Snapshot, edits: Iterable[Edit]) -> dict[Path, bytes]:
    by_file = grouped(edits, lambda edit: edit.path)
    return {path: apply_edits(read_or_empty(snapshot, path).data, own) for path, own in by_file.items()}


def _header(snapshot: Snapshot, package: Package, arguments: argparse.Namespace) -> _Generated:
    name = package_name(snapshot, package.root)
    try:
        text = header_text(_sound_entries(snapshot, package), name)
    except ValueError as reason:
        raise CannotRun(f"no header can match the descriptor: {reason}") from None
    path = package.root / PUBLIC_FOLDER / f"{header_stem(name)}.h"
    if arguments.write:
        path = _present_header(snapshot, package) or path
    if arguments.write and exists(snapshot, path) and not arguments.force:
        raise CannotRun(f"{shown_path(path)} exists; --force replaces it")
    return _Generated({path: text.encode()})


def _present_header(snapshot: Snapshot, package: Package) -> Path | None:
    """A second header for the same symbols would contradict it about the handles' types."""
    files, declared = header_files(snapshot, package), header_prototypes(snapshot, package)
    symbols = descriptor_symbols(snapshot, package.root)
    homes = {prototype.source.path for symbol in symbols for prototype in declared.get(symbol, ())}
    present = [path for path in (*files.named, *files.public) if path in homes]
    if len(present) > 1:
        names = listing(shown_path(path) for path in present)
        raise CannotRun(f"{names} declare the package's symbols; one header cannot replace them, so print it instead")
    return present[0] if present else None


def _package_at(snapshot: Snapshot, path: Path) -> Package:
    folder = path if path.is_dir() else path.parent
    package = enclosing_package(snapshot, folder)
    if exists(snapshot, folder / DESCRIPTOR) and (package is None or package.root != folder):
        return Package("library", folder, folder / "src")
    if package is None or package.kind != "library":
        raise CannotRun(f"{shown_path(path)} is not in a package: it has neither {DESCRIPTOR} nor aug-package.json")
    # A package that has no sources yet gets the usual folder, unless its manifest names another.
    found = manifest(snapshot, package.root)
    source_root = package.root / found.source_folder if found and found.source_folder else package.source_root
    return package if exists(snapshot, source_root) else Package("library", package.root, source_root)


def _read_descriptor(snapshot: Snapshot, path: Path) -> Descriptor:
    readable(snapshot, path)
    found = descriptor_file(snapshot, path)
    assert found is not None
    return found


def _sound_entries(snapshot: Snapshot, package: Package) -> Entries:
    path = package.root / DESCRIPTOR
    described = _read_descriptor(snapshot, path).entries
    if not described.is_sound:
        raise _faulty(path)
    return described


def _faulty(path: Path) -> CannotRun:
    return CannotRun(f"{shown_path(path)} has errors; `aug-lsp --check {shown_path(path)}` shows them")


def _require_parsed(snapshot: Snapshot, path: Path) -> None:
    """What a broken file declares cannot be known."""
    if exists(snapshot, path):
        readable(snapshot, path)
    if module(snapshot, path).problems:
        raise _faulty(path)


def _print(package: Package, files: dict[Path, bytes]) -> None:
    """Several files are all August, so a comment can name each."""
    headings = {path: f"// {path.relative_to(package.root).as_posix()}\n" * (len(files) > 1) for path in files}
    sys.stdout.buffer.write(b"\n".join(headings[path].encode() + data for path, data in files.items()))


def _write(snapshot: Snapshot, package: Package, files: dict[Path, bytes]) -> None:
    for path in files:
        if not package.is_editable or not path.resolve().is_relative_to(package.root):
            raise CannotRun(f"{shown_path(path)} is installed or leads outside the package, so nothing was written")
    make_folders_for(files)
    before = {path: source.data for path in files if isinstance(source := read(snapshot, path), Source)}
    write_files(files, before)
    for path in files:
        _say(f"{'updated' if path in before else 'created'} {shown_path(path)}")
    if not files:
        _say("nothing to add")


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
