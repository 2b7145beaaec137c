"""What the words of an `import` or `export` line stand for."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.ide.names.targets import ModulePath, Occurrence, Role
from aug_lsp.project.snapshot import Snapshot, exists
from aug_lsp.semantics.names.imports import Folder, SiblingFile, import_source, offered_by
from aug_lsp.semantics.names.symbols import UNKNOWN, Names, declared
from aug_lsp.syntax import nodes


def names_in_import(snapshot: Snapshot, path: Path, node: nodes.Import) -> Iterator[Occurrence]:
    source = import_source(snapshot, path, node)
    offered = offered_by(snapshot, source)
    yield from (_name_among(offered, name, Role.IMPORT) for name in node.names)
    if isinstance(source, SiblingFile | Folder):
        for segment, named in zip(reversed(node.path), [source.path, *source.path.parents], strict=False):
            yield Occurrence(segment.start, segment.end, segment.text, Role.IMPORT, ModulePath(named))


def names_in_export(snapshot: Snapshot, path: Path, node: nodes.Export) -> Iterator[Occurrence]:
    written = node.sibling or node.name
    named = path.parent / (f"{written.text}.aug" if node.sibling else written.text)
    if node.sibling:
        yield _name_among(declared(snapshot, named), node.name, Role.EXPORT)
    if exists(snapshot, named):
        yield Occurrence(written.start, written.end, written.text, Role.EXPORT, ModulePath(named))


def _name_among(names: Names, name: nodes.Name, role: Role) -> Occurrence:
    meaning = names.get(name.text)
    return Occurrence(name.start, name.end, name.text, role, None if meaning is UNKNOWN else meaning)
