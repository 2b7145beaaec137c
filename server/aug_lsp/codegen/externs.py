"""The August side of a descriptor: declarations, error classes, safe wrappers, imports and exports."""

from itertools import chain, count
from pathlib import Path

from msgspec import structs

from aug_lsp.base.edits import Edit, apply_edits, insert
from aug_lsp.base.text import Source
from aug_lsp.codegen import august
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.layout import EXPORT, MAIN
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, Symbol, declarations, is_private
from aug_lsp.syntax import nodes
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.words import is_name


class _Impossible(Exception):
    """August cannot declare the entry. The text says why."""


class _Additions:
    """The imports, declarations and exports to add to one file."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.parsed = module(snapshot, path)
        source = self.parsed.source
        if not source.data.endswith(b"\n"):  # Or each of several edits at the end would close the last line.
            self.parsed = parse(Source(path, source.data + source.newline.encode()))
        self.homes = {
            name: symbol.path if isinstance(symbol, Symbol) else None
            for name, symbol in scope(snapshot, path).known.items()
        }
        """Each name in the file's scope, with the file that declares it, if that is known."""
        self.imports: dict[str, list[str]] = {}
        self.externs: list[str] = []
        self.bodies: list[str] = []
        self.exports: list[str] = []

    def result(self) -> bytes:
        source = self.parsed.source
        imports = "\n".join(f"import {' and '.join(names)} from {path}" for path, names in self.imports.items())
        externs, exports = "\n".join(self.externs), "\n".join(self.exports)
        if not source.data.strip():
            return ("\n\n".join(filter(None, (imports, externs, *self.bodies, exports))) + "\n").encode()
        edits: list[Edit] = []
        if imports and (earlier := august.items_of(self.parsed, nodes.Import)):
            edits.append(august.insert_line_below(self.parsed, earlier[-1], imports))
        elif imports:
            edits.append(insert(source, source.lines.start(0), f"{imports}\n\n"))
        edits += [august.add_declaration(self.parsed, externs)] if externs else []
        edits += [
            august.append_line(source, text) for text in (*(f"\n{body}" for body in self.bodies), exports) if text
        ]
        return apply_edits(source.data, edits)


class ExternWriter:
    """Adds what a package's files lack, and changes nothing that they have."""

    def __init__(self, snapshot: Snapshot, package: Package, described: Entries) -> None:
        self._snapshot = snapshot
        self._package = package
        self._files: dict[Path, _Additions] = {}
        self._exported: dict[Path, dict[str, str | None]] = {}
        self.remarks: list[str] = []
        """What the author should look at."""
        self.failures: list[str] = []
        for resource in described.resources:
            self._add_type(resource.identity, august.resource_declaration(resource), is_extern=True)
        for error in dict.fromkeys(filter(None, (entry.error for entry in described.functions))):
            text = f"{error.rpartition('.')[2]}(int code, string message) implements Error:\n    pass"
            self._add_type(error, text, is_extern=False)
        added = [entry for entry in described.functions if self._add_extern(entry)]
        for entry in added:
            self._add_wrapper(entry)

    def files(self) -> dict[Path, bytes]:
        """The whole new text of each file that changes."""
        changed = (item for item in sorted(self._files.items()) if item[1].externs or item[1].bodies or item[1].exports)
        return {path: additions.result() for path, additions in changed}

    def _add_type(self, identity: str, text: str, is_extern: bool) -> None:
        try:
            path, name = self._place(identity)
            if name not in declarations(self._snapshot, path):
                file = self._claim(path, name)
                (file.externs if is_extern else file.bodies).append(text)
                self._export(path, name)
        except _Impossible as reason:
            self.failures.append(f"`{identity}`: {reason}")

    def _add_extern(self, entry: FunctionEntry) -> bool:
        try:
            path, name = self._place(entry.identity)
            if name in declarations(self._snapshot, path):
                return False
            if not august.can_declare(entry) or any(param.name == "next" for param in entry.params):
                raise _Impossible("one of its names or effects cannot be written in August")
            imports = [self._import_for(path, identity) for identity in august.identities_used(entry)]
            needed = [found for found in imports if found is not None]
            if len({name, *(imported for imported, _, _ in needed)}) <= len(needed):
                raise _Impossible("it needs two declarations of one name")
            file = self._claim(path, name)
        except _Impossible as reason:
            self.failures.append(f"`{entry.identity}`: {reason}")
            return False
        for imported, home, route in needed:
            file.homes[imported] = home
            file.imports.setdefault(route, []).append(imported)
            if home.parent != path.parent:
                self._export(home, imported)
        file.externs.append(august.extern_declaration(entry))
        if entry.uses:
            self.remarks.append(f"`{entry.identity}`: bring what its `uses` clause names into scope")
        return True

    def _add_wrapper(self, entry: FunctionEntry) -> None:
        path = self._package.module_path(entry.module)
        file, bare = self._file(path), entry.name.lstrip("_")
        name = bare if is_name(bare) and bare not in BUILTIN_NAMES and bare not in file.homes else ""
        name = name or _unused(f"safe{bare[:1].upper()}{bare[1:]}", set(file.homes))
        file.homes[name] = path
        file.bodies.append(_wrapper(entry, name, set(file.homes)))
        self._export(path, name)

    def _import_for(self, importer: Path, identity: str) -> tuple[str, Path, str] | None:
        """The import that `importer` needs: the name, its file and the text after `from`. None if it needs none."""
        home, name = self._place(identity)
        homes = self._file(importer).homes
        if name in homes:
            if homes[name] not in (home, None):
                raise _Impossible(f"`{name}` means something else in {importer.name}")
            return None
        route = (
            [home.stem] if home.parent == importer.parent else home.parent.relative_to(self._package.source_root).parts
        )
        if is_private(name) or not route or not all(map(is_name, route)):
            raise _Impossible(f"no import can bring `{identity}` into {importer.name}")
        return name, home, ".".join(route)

    def _export(self, path: Path, name: str) -> None:
        """Exports a name from its folder, and that folder from each folder above it."""
        folders = path.parent.relative_to(self._package.source_root).parts
        if is_private(name) or not all(map(is_name, (*folders, path.stem))):
            return
        if self._add_export(path.parent, name, f"export {name} from {path.stem}", path.stem) != path.stem:
            self.remarks.append(f"`{name}` of {path.name} is not exported: its folder exports another of that name")
        for folder in (path.parent, *path.parent.parents)[: len(folders)]:
            self._add_export(folder.parent, f"{folder.name}/", f"export folder {folder.name}", None)

    def _add_export(self, folder: Path, key: str, line: str, sibling: str | None) -> str | None:
        """Adds an export line unless there is one. Returns the file from which the folder exports the name."""
        file = self._file(folder / EXPORT)
        if folder not in self._exported:
            self._exported[folder] = {
                item.name.text + "/" * (item.sibling is None): item.sibling.text if item.sibling else None
                for item in file.parsed.items
                if isinstance(item, nodes.Export)
            }
        if key not in self._exported[folder]:
            file.exports.append(line)
        return self._exported[folder].setdefault(key, sibling)

    def _place(self, identity: str) -> tuple[Path, str]:
        module_name, _, name = identity.rpartition(".")
        path = self._package.module_path(module_name)
        if not is_name(name) or name in BUILTIN_NAMES or path.name in (MAIN, EXPORT):
            raise _Impossible(f"August reserves `{name if path.name not in (MAIN, EXPORT) else path.name}`")
        return path, name

    def _claim(self, path: Path, name: str) -> _Additions:
        file = self._file(path)
        if name in file.homes:
            raise _Impossible(f"`{name}` means something else in {path.name}")
        file.homes[name] = path
        return file

    def _file(self, path: Path) -> _Additions:
        if path not in self._files:
            self._files[path] = _Additions(self._snapshot, path)
        return self._files[path]


def _wrapper(entry: FunctionEntry, name: str, in_scope: set[str]) -> str:
    """The source of a safe function that calls the extern. Its errors and effects are left to inference.

    A parameter is renamed if its label is a keyword or would hide a name that the body needs.
    """
    taken = {view.name for view in entry.params} | in_scope
    parameters, arguments = [], []
    for view in entry.params:
        is_usable = is_name(view.name) and view.name not in {*BUILTIN_NAMES, "self", entry.name}
        local = view.name if is_usable else _unused(f"{view.name}Value", taken)
        taken.add(local)
        parameters.append(august.parameter_text(structs.replace(view, name=local)))
        arguments.append(local if is_usable else f"{view.name}={local}")
    header = " ".join(filter(None, (f"{name}({', '.join(parameters)})", august.returns_clause(entry.result))))
    returned = "return " * (entry.result.kind is not Kind.VOID)
    return f"{header}:\n    unsafe:\n        {returned}{entry.name}({', '.join(arguments)})"


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)
