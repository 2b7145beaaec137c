"""The edits that keep a project whole when its files or folders are renamed or moved."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import structs

from aug_lsp.base.edits import Edit, replace, replace_range
from aug_lsp.base.grouping import grouped
from aug_lsp.codegen.august import append_line
from aug_lsp.codegen.comments import keep_comments
from aug_lsp.codegen.entries import is_module_name
from aug_lsp.contract.json.edits import set_value
from aug_lsp.ide.names.in_descriptor import names_in_settings, names_in_value, texts_in
from aug_lsp.ide.names.targets import ModulePath, Occurrence
from aug_lsp.ide.results import Refusal
from aug_lsp.project.dependencies import declared_dependencies, dependents
from aug_lsp.project.layout import DESCRIPTOR, EXPORT, SETTINGS
from aug_lsp.project.native import descriptor, manifest
from aug_lsp.project.packages import Package, enclosing_package, module, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.semantics.names.imports import Folder, SiblingFile, import_source, offered_by
from aug_lsp.semantics.names.symbols import Symbol, is_importable, is_private
from aug_lsp.syntax import nodes


class _Refused(Exception):
    """Stops a move. Its message is the reason shown to the user."""


def edits_for_moves(
    snapshot: Snapshot, moves: Sequence[tuple[Path, Path]], others: Sequence[Package] = ()
) -> tuple[Edit, ...] | Refusal:
    """The edits for these moves. They are applied before the files move, so they use the old paths.

    `others` are more projects that may import from the moved files.
    """
    packages = dict.fromkeys(enclosing_package(snapshot, old.parent) for old, _ in moves)
    edits = []
    try:
        for package in packages:
            if package and package.is_editable:
                edits += _Mover(snapshot, package, moves).edits(dependents(snapshot, package, others))
    except _Refused as refused:
        return Refusal(str(refused))
    return with_repin(snapshot, edits)


class _Mover:
    def __init__(self, snapshot: Snapshot, package: Package, moves: Sequence[tuple[Path, Path]]) -> None:
        self._snapshot = snapshot
        self._package = package
        self._moves = moves
        self._source_root = self._after(package.source_root)
        self._moved = structs.replace(package, source_root=self._source_root)
        modules = source_tree(snapshot, package).modules
        # A file that moves out of the sources counts as deleted, so it gets no edits.
        self._new_path = {
            path: new
            for path in modules
            if (new := self._after(path)).suffix == ".aug" and new.is_relative_to(self._source_root)
        }
        self._export_files = {new.parent: path for path, new in self._new_path.items() if new.name == EXPORT}
        self._exports_due: dict[Path, dict[str, None]] = {}
        self._exports_kept: set[tuple[Path, str]] = set()

    def edits(self, users: Iterable[Package]) -> list[Edit]:
        """`users` are the projects that use this package in place."""
        self._refuse_hidden_folders()
        edits = [*self._in_descriptor(), *self._in_manifest()]
        outside = (path for user in users for path in source_tree(self._snapshot, user).modules)
        for path in (*self._new_path, *outside):
            parsed = module(self._snapshot, path)
            for item in parsed.items:
                if isinstance(item, nodes.Import):
                    edits += self._import(parsed, item)
                elif isinstance(item, nodes.Export) and path in self._new_path:
                    edits += self._export(parsed, item)
        for path, lines in self._exports_due.items():
            if missing := [line for line in lines if (path, line) not in self._exports_kept]:
                edits.append(append_line(module(self._snapshot, path).source, "\n".join(missing)))
        return edits

    def _refuse_hidden_folders(self) -> None:
        for old, new in self._new_path.items():
            export_file = self._export_files.get(new.with_suffix(""))
            if export_file and export_file.parent != old.with_suffix(""):
                raise _Refused(f"{self._shown(new)} would hide the folder `{new.stem}` from the imports beside it.")

    def _after(self, path: Path) -> Path:
        return next((new / path.relative_to(old) for old, new in self._moves if path.is_relative_to(old)), path)

    def _import(self, parsed: nodes.Module, node: nodes.Import) -> Iterator[Edit]:
        importer = parsed.source.path
        source = import_source(self._snapshot, importer, node)
        if not isinstance(source, SiblingFile | Folder):
            return
        offered = {symbol.name: symbol for symbol in offered_by(self._snapshot, source).symbols()}
        names = [name.text for name in node.names] or [name for name in offered if not is_private(name)]
        symbols = [offered[name] for name in names if name in offered and offered[name].path in self._new_path]
        if all(self._after(path) == path for path in (importer, *(symbol.path for symbol in symbols))):
            return
        routes = {symbol.name: self._route(importer, symbol, node, source) for symbol in symbols}
        written = ".".join(map(parsed.source.text, node.path))
        groups = grouped(names, lambda name: routes.get(name) or next(iter(routes.values()), written))
        if len(groups) > 1:
            lines = (f"import {' and '.join(group)} from {route}" for route, group in groups.items())
            edit = replace(parsed.source, node, f"\n{parsed.source.indentation(node.start)}".join(lines))
            yield from keep_comments(parsed.source, [edit])
        elif groups and written not in groups:
            edit = replace_range(parsed.source, node.path[0].start, node.path[-1].end, next(iter(groups)))
            yield from keep_comments(parsed.source, [edit])

    def _route(self, importer: Path, symbol: Symbol, node: nodes.Import, source: SiblingFile | Folder) -> str:
        """What follows `from` once everything has moved."""
        if importer not in self._new_path:
            return self._route_from_outside(module(self._snapshot, importer).source.text(node.path[0]), symbol)
        here, file = self._new_path[importer].parent, self._new_path[symbol.path]
        keeps_folder = isinstance(source, Folder) and self._after(source.path) == file.parent != self._source_root
        if file.parent == here and not keeps_folder:
            return self._segments([file.stem])
        if file.parent == self._source_root:
            shown = self._shown(self._new_path[importer])
            raise _Refused(
                f"{shown} could not import `{symbol.name}`: a folder cannot import from the top of the sources."
            )
        self._require_export(file.parent, f"export {symbol.name} from {self._segments([file.stem])}")
        if file.parent.parent == here and (len(node.path) == 1 or here == self._source_root):
            return self._segments([file.parent.name])
        self._require_way_to(file.parent, self._source_root / file.relative_to(self._source_root).parts[0])
        return self._segments(file.parent.relative_to(self._source_root).parts)

    def _route_from_outside(self, dependency: str, symbol: Symbol) -> str:
        """The same for another project, whose imports start with its name for this package."""
        file = self._new_path[symbol.path]
        self._require_export(file.parent, f"export {symbol.name} from {self._segments([file.stem])}")
        self._require_way_to(file.parent, self._source_root)
        return ".".join((dependency, *file.parent.relative_to(self._source_root).parts))

    def _export(self, parsed: nodes.Module, node: nodes.Export) -> Iterator[Edit]:
        path, written = parsed.source.path, node.sibling or node.name
        old = path.parent / (f"{written.text}.aug" if node.sibling else written.text)
        if (old if node.sibling else old / EXPORT) not in self._new_path:
            return
        new, here = self._after(old), self._new_path[path].parent
        name = written.text if new.name == old.name else self._segments([new.stem if node.sibling else new.name])
        line = f"{node.form} {node.name.text} from {name}" if node.sibling else f"export folder {name}"
        if new.parent == here:
            self._exports_kept.add((path, line))
            yield from [replace(parsed.source, written, name)] if name != written.text else []
            return
        # A library's public names must stay exported from their new folder.
        is_public = self._package.kind == "library" and here == self._source_root and node.form != "internal"
        if is_public or new.parent in self._export_files:
            self._require_export(new.parent, line)
        if is_public:
            self._require_way_to(new.parent, self._source_root)
        data, lines = parsed.source.data, parsed.source.lines
        line_start, next_start = parsed.source.line_start(node.start), lines.start(lines.line_at(node.end) + 1)
        is_alone = data[line_start:next_start].strip(b" \t\r\n;") == data[node.start : node.end]
        end = node.end + data.startswith(b";", node.end)
        (removal,) = keep_comments(parsed.source, [Edit(path, node.start, end, "")])
        yield Edit(path, line_start, next_start, "") if is_alone and not removal.text else removal

    def _require_way_to(self, folder: Path, top: Path) -> None:
        while folder != top:
            self._require_export(folder.parent, f"export folder {self._segments([folder.name])}")
            folder = folder.parent

    def _require_export(self, folder: Path, line: str) -> None:
        if folder not in self._export_files:
            raise _Refused(f"Create {self._shown(folder / EXPORT)} first: it will need the line `{line}`.")
        self._exports_due.setdefault(self._export_files[folder], {})[line] = None

    def _segments(self, names: Sequence[str]) -> str:
        taken = ("august", EXPORT.removesuffix(".aug"), *declared_dependencies(self._snapshot, self._package.root))
        for name in names:
            if not is_importable(name) or (name in taken and name == names[0]):
                raise _Refused(f"No import or export can name `{name}`: it is reserved, private or not a plain word.")
        return ".".join(names)

    def _in_descriptor(self) -> Iterator[Edit]:
        root = self._package.root
        described = descriptor(self._snapshot, root)
        names = {self._package.module_name(old): self._moved.module_name(new) for old, new in self._new_path.items()}
        renamed = {old: new for old, new in names.items() if old != new}
        if described is not None and renamed:
            if not described.document.has_value:
                raise _Refused(f"{DESCRIPTOR} cannot be read, so its modules cannot follow; mend it first.")
            for pointer, text in texts_in(described.document.value):
                if text in renamed or text.rpartition(".")[0] in renamed:
                    found = names_in_value(self._snapshot, self._package, described.document, pointer)
                    yield from self._module_names(root / DESCRIPTOR, found, renamed)
        yield from self._module_names(root / SETTINGS, names_in_settings(self._snapshot, self._package), renamed)

    def _module_names(self, path: Path, found: Iterable[Occurrence], renamed: dict[str, str]) -> Iterator[Edit]:
        for item in found:
            if isinstance(item.target, ModulePath) and item.text in renamed:
                name = renamed[item.text]
                if not is_module_name(name):
                    raise _Refused(f"A descriptor cannot name the module `{name}`; use only letters, digits and `_`.")
                yield Edit(path, item.start, item.end, name)

    def _in_manifest(self) -> Iterator[Edit]:
        found, root = manifest(self._snapshot, self._package.root), self._after(self._package.root)
        if found and self._source_root.is_relative_to(root):
            folder = self._source_root.relative_to(root)
            if folder != self._package.source_root.relative_to(self._package.root):
                yield from set_value(found.document, ("source",), folder.as_posix())

    def _shown(self, path: Path) -> str:
        return (
            (self._package.source_root / path.relative_to(self._source_root)).relative_to(self._package.root).as_posix()
        )
