"""The module in which code runs: its source, and the names that it can use."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from aug_lsp.base.text import Location, Span, Unit
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.interpreter.runtime.exceptions import Invalid, Stop, Unsupported
from aug_lsp.project.dependencies import NotInstalled
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import import_source, lookup, offered_by, scope
from aug_lsp.semantics.names.scopes import file_scopes, resolve_names
from aug_lsp.semantics.names.symbols import UNKNOWN, Builtin, Meaning, Names, Symbol
from aug_lsp.syntax import nodes


class Origin:
    """The file that code comes from. A `snippet` is code that runs in that file's scope and may add imports."""

    def __init__(self, snapshot: Snapshot, path: Path, snippet: nodes.Module | None = None) -> None:
        self._snapshot = snapshot
        self.path = path
        self.package = package_of(snapshot, path)
        self._file = module(snapshot, path)
        self.is_snippet = snippet is not None
        self.parsed = snippet or self._file
        self.source = self.parsed.source
        self.scopes = resolve_names(snippet.items) if snippet else file_scopes(snapshot, path)
        self.names = scope(snapshot, path)
        for item in _imports(snippet) if snippet else ():
            offered = offered_by(snapshot, import_source(snapshot, path, item))
            added = {name.text: offered.get(name.text) or UNKNOWN for name in item.names} or offered.known
            self.names = Names({**self.names.known, **added}, self.names.complete)

    def locate(self, span: Span) -> Location:
        return self.source.locate(span)

    def meaning(self, name: str) -> Meaning | None:
        return lookup(self.names, name)

    def require(self, name: nodes.Name, others: Iterable[str] = ()) -> Symbol | Builtin:
        """Looks up a name, or raises a `Stop` that says why it is missing. `others` are more names to suggest."""
        meaning = self.meaning(name.text)
        if meaning is UNKNOWN:
            raise self._why_unknown(name)
        if meaning is None:
            suggestion = did_you_mean(closest(name.text, [*others, *self.names.known]))
            raise Invalid(f"`{name.text}` is not defined here{suggestion}", self.locate(name))
        return meaning

    def require_parsed(self, start: int, end: int) -> None:
        for problem in self.parsed.problems:
            if problem.start <= end and start <= problem.end:
                raise Invalid(f"syntax error: {problem.message}", self.locate(problem))

    def type_id(self, name: str) -> str:
        """How `print` and the runtime name a type that this file declares."""
        return f"{'package/' if self._package_label else ''}{self._file_label}:{name}"

    def source_location(self, node: nodes.Node) -> tuple[str, int, int]:
        position = self.source.lines.position(node.start, Unit.UTF16)
        own = self.package.is_editable
        file = self.path.relative_to(self.package.root).as_posix() if own else self._file_label
        return file, position.line + 1, position.column + 1

    @cached_property
    def _package_label(self) -> str | None:
        found = manifest(self._snapshot, self.package.root) if self.package.kind == "library" else None
        fields = found.document.value if found else None
        return f"{fields.get('name')}@{fields.get('version')}" if isinstance(fields, dict) else None

    @property
    def _file_label(self) -> str:
        prefix = "august" if self.package.kind == "standard" else self._package_label
        relative = self.path.relative_to(self.package.source_root).as_posix()
        return f"{prefix}/{relative}" if prefix else relative

    def _why_unknown(self, name: nodes.Name) -> Stop:
        place = self.locate(name)
        imports = _imports(self.parsed) + _imports(self._file)
        naming = [item for item in imports if any(imported.text == name.text for imported in item.names)]
        for item in naming or [item for item in imports if not item.names]:
            written = ".".join(segment.text for segment in item.path)
            found = import_source(self._snapshot, self.path, item)
            if item.path[0].text == "august" and found is UNKNOWN:
                return Unsupported(f"`{name.text}` of `{written}` is not supported", place)
            if isinstance(found, NotInstalled):
                reason = f"which is not installed: {found.reason}; run `aug install`"
                return Unsupported(f"`{name.text}` comes from `{written}`, {reason}", place)
            if naming:
                stop = Invalid(f"`{name.text}` cannot be imported from `{written}`; `aug-lsp --check` says why", place)
                if item in self._file.items:
                    stop.trace.insert(0, self._file.source.locate(item))
                return stop
        stop = Invalid(f"`{name.text}` is not defined by any code that parses", place)
        stop.trace[:0] = [self._file.source.locate(problem) for problem in self._file.problems[:1]]
        return stop


def _imports(parsed: nodes.Module) -> list[nodes.Import]:
    return [item for item in parsed.items if isinstance(item, nodes.Import)]
