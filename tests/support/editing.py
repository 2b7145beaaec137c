"""Projects with a cursor, for the editor features. `‸` in a file's text marks the cursor, and is not part of it."""

from aug_lsp.base.edits import apply_edits
from aug_lsp.base.text import Source
from aug_lsp.project.snapshot import Snapshot
from support.projects import lay_out, write

CURSOR = "‸"


def open_at(root, text, **project):
    """The arguments that most features take: a snapshot, a path and an offset."""
    root = lay_out(root, text, **project)
    (path,) = [path for path in root.rglob("*") if path.is_file() and CURSOR.encode() in path.read_bytes()]
    before, after = path.read_bytes().split(CURSOR.encode())
    write(path, before + after)
    return Snapshot(), path, len(before)


def at(path, marked):
    """The cursor at the first place where a file holds the marked text."""
    before, after = marked.encode().split(CURSOR.encode())
    return Snapshot(), path, path.read_bytes().index(before + after) + len(before)


def typing(path, old, marked):
    """The cursor in unsaved text, in which `old` has given way to the marked text."""
    data = path.read_bytes()
    assert old.encode() in data
    before, after = data.replace(old.encode(), marked.encode(), 1).split(CURSOR.encode())
    snapshot = Snapshot()
    snapshot.set_buffer(path, before + after)
    return snapshot, path, len(before)


def save(edits):
    for path in {edit.path for edit in edits}:
        write(path, apply_edits(path.read_bytes(), [edit for edit in edits if edit.path == path]))


def shown(location):
    """`api.aug:3 name`."""
    source = Source(location.path, location.path.read_bytes())
    return f"{location.path.name}:{source.lines.line_at(location.start) + 1} {source.text(location)}".strip()
