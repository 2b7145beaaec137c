"""The August side of a descriptor: declarations, error classes, safe wrappers, imports and exports."""

from itertools import chain, count
from pathlib import Path

from msgspec import structs

from aug_lsp.base.edits import Edit, apply_edits, insert, replace_range
from aug_lsp.base.text import Source
from aug_lsp.codegen import august
from aug_lsp.codegen.style import BlockStyle, block_style
from aug_lsp.codegen.usage import is_used, names_used
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.project.layout import EXPORT, MAIN
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import BUILTIN_NAMES, Form, Symbol, declarations, is_private
from aug_lsp.semantics.native.bindings import resolve_identity
from aug_lsp.syntax import nodes
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.words import is_name


class _Impossible(Exception):
    """August cannot declare the entry. The text says why."""


class _Additions:
    """The imports, declarations and exports to add to one file."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.parsed = module(snapshot, path)
        self.homes = {
            name: symbol.path if isinstance(symbol, Symbol) else None
            for name, symbol in scope(snapshot, path).known.items()
        }
        """Each name in the file's scope, with the file that declares it, if that is known."""
        self.imports: dict[str, list[str]] = {}
        self.externs: list[str] = []
        self.bodies: list[str] = []
        self.exports: list[str] = []

    def edits(self) -> list[Edit]:
        source, parsed = self.parsed.source, self.parsed
        imports = "\n".join(f"import {' and '.join(names)} from {path}" for path, names in self.imports.items())
        externs, exports = "\n".join(self.externs), "\n".join(self.exports)
        end = len(source.data)
        if not (externs or self.bodies or exports):
            return []
        if not source.data.strip():
            text = "\n\n".join(filter(None, (imports, externs, *self.bodies, exports)))
            return [replace_range(source, 0, end, f"{text}\n")]
        # The edits are made for a closed last line, or each of several at the end would close it again.
        closing = [] if source.data.endswith(b"\n") else [insert(source, end, "\n")]
        if closing:
            parsed = parse(Source(source.path, apply_edits(source.data, closing)))
        edits: list[Edit] = []
        if imports and (earlier := august.items_of(parsed, nodes.Import)):
            edits.append(august.insert_line_below(parsed, earlier[-1], imports))
        elif imports:
            edits.append(insert(source, source.lines.start(0), f"{imports}\n\n"))
        edits += [august.add_declaration(parsed, externs)] if externs else []
        appended = (*(f"\n{body}" for body in self.bodies), exports)
        edits += [august.append_line(parsed.source, text) for text in appended if text]
        return closing + [structs.replace(edit, start=end, end=end) if edit.start > end else edit for edit in edits]


class ExternWriter:
    """Adds what a package's files lack, and changes nothing that they have."""

    def __init__(self, snapshot: Snapshot, package: Package, style: BlockStyle | None = None) -> None:
        """Without a `style`, each file gets its own."""
        self._snapshot = snapshot
        self._package = package
        self._style = style
        self._files: dict[Path, _Additions] = {}
        self._exported: dict[Path, dict[str, str | None]] = {}
        self.remarks: list[str] = []
        """What the author should look at."""
        self.failures: list[str] = []

    def add_everything(self, described: Entries) -> None:
        """Adds the declarations, wrappers and exports that the entries call for."""
        for resource in described.resources:
            self._add_type(resource.identity, august.declaration_text(resource), is_extern=True)
        for error in dict.fromkeys(filter(None, (entry.error for entry in described.functions))):
            module_name, _, name = error.rpartition(".")
            style = self._style_of(self._package.module_path(module_name))
            self._add_type(error, error_class(name, style), is_extern=False)
        added = {entry.identity for entry in described.functions if self._add_extern(entry)}
        for entry in described.functions:
            if entry.identity in added or self._is_unused(entry):
                self._add_wrapper(entry)
            elif wrapper := self._present_wrapper(entry):
                self._export_wrapper(entry, wrapper)

    def add_wrappers(self, described: Entries) -> None:
        """Adds and exports a wrapper for each declared extern that nothing uses yet."""
        for entry in filter(self._is_unused, described.functions):
            self._add_wrapper(entry)

    def edits(self) -> list[Edit]:
        return [edit for path in sorted(self._files) for edit in self._files[path].edits()]

    def _is_unused(self, entry: FunctionEntry) -> bool:
        symbol = resolve_identity(self._snapshot, self._package, entry.identity)
        return isinstance(symbol, Symbol) and symbol.form is Form.EXTERN and not is_used(self._snapshot, symbol)

    def _present_wrapper(self, entry: FunctionEntry) -> str | None:
        """The function that calls the extern and is named as its wrapper would be."""
        own = declarations(self._snapshot, self._package.module_path(entry.module))
        for name in _wrapper_names(entry):
            if isinstance(node := own.get(name), nodes.Function) and entry.name in names_used(node):
                return name
        return None

    def _style_of(self, path: Path) -> BlockStyle:
        return self._style or block_style(self._snapshot, path)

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
        file, (bare, prefixed) = self._file(path), _wrapper_names(entry)
        is_free = is_name(bare) and bare not in BUILTIN_NAMES and bare not in file.homes
        name = bare if is_free else _unused(prefixed, set(file.homes))
        file.homes[name] = path
        file.bodies.append(_wrapper(entry, name, set(file.homes), self._style_of(path)))
        self._export_wrapper(entry, name)

    def _export_wrapper(self, entry: FunctionEntry, name: str) -> None:
        """Exports it with its resources and its error class, which callers have to name."""
        for identity in august.identities_used(entry):
            if isinstance(symbol := resolve_identity(self._snapshot, self._package, identity), Symbol):
                self._export(symbol.path, symbol.name)
        self._export(self._package.module_path(entry.module), name)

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


def error_class(name: str, style: BlockStyle) -> str:
    return style.block(f"{name}(int code, string message) implements Error", "pass")


def _wrapper_names(entry: FunctionEntry) -> tuple[str, str]:
    """For `_open`: `open`, and `safeOpen` in case that is taken."""
    bare = entry.name.lstrip("_")
    return bare, f"safe{bare[:1].upper()}{bare[1:]}"


def _wrapper(entry: FunctionEntry, name: str, in_scope: set[str], style: BlockStyle) -> str:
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
    return style.block(header, style.block("unsafe", f"{returned}{entry.name}({', '.join(arguments)})"))


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}{number}" for number in count(2))
    return next(free for free in chain([name], numbered) if free not in taken)
