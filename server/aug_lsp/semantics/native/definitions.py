"""Which C symbols the adapter's sources define. It goes by the text alone, and errs towards "defined"."""

import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.contract.header.text import layout_after, without_comments
from aug_lsp.project.native_code import all_code_files
from aug_lsp.project.snapshot import Snapshot, read_or_empty

_EXPORT_LISTS = (".def", ".map")
_OTHER_LANGUAGES = (".rs", ".zig")
_END_OF_A_PROTOTYPE_OR_CALL = re.compile(rb"\)(?:\s*+\w++|\s*+\(\([^;{}]*?\)\)(?!\)))*+\s*+[;,)]")


class _Words(Struct, frozen=True):
    code: bytes
    """The file's text without its comments."""
    places: dict[bytes, list[int]]
    """Where each word ends."""
    pasted: frozenset[bytes]
    """The words beside a `##`."""


def defining_files(snapshot: Snapshot, root: Path, symbols: Collection[str]) -> dict[str, Path]:
    """For each of the symbols that may have a definition, a file that may hold it. The others certainly have none."""
    files = [path for path in all_code_files(snapshot, root) if path.suffix not in _EXPORT_LISTS]
    pasted = frozenset[bytes]().union(*(_words(snapshot, path).pasted for path in files))
    found = {}
    for symbol in symbols:
        name = symbol.encode()
        pieces = _macro_arguments(name, pasted)
        for path in files:
            words = _words(snapshot, path)
            if _may_define(path, words, name) or not pieces.isdisjoint(words.places):
                found[symbol] = path
                break
    return found


def _may_define(path: Path, words: _Words, name: bytes) -> bool:
    """Every mention counts, except what is plainly a C prototype or call."""
    for end in words.places.get(name, ()):
        layout = None if path.suffix in _OTHER_LANGUAGES else layout_after(words.code, end)
        after = _END_OF_A_PROTOTYPE_OR_CALL.match(words.code, layout.inside.end) if layout else None
        if after is None or b"alias" in after[0]:
            return True
    return False


def _macro_arguments(name: bytes, pasted: frozenset[bytes]) -> set[bytes]:
    """The words from which a macro could paste the name: `open`, if some macro has `lib_##name##_v1`."""
    starts = [0, *(at for at in range(1, len(name)) if name[:at] in pasted)]
    ends = [len(name), *(at for at in range(1, len(name)) if name[at:] in pasted)]
    return {name[start:end] for start in starts for end in ends} - {name}


@query
def _words(snapshot: Snapshot, path: Path) -> _Words:
    # Dropping NULs makes the ASCII of a UTF-16 file readable.
    code = without_comments(read_or_empty(snapshot, path).data.replace(b"\0", b""))
    places: dict[bytes, list[int]] = {}
    for word in re.finditer(rb"\w+", code):
        places.setdefault(word[0], []).append(word.end())
    beside = re.findall(rb"\b(\w++)(?=\s*+##)|##\s*+(\w+)", code) if b"##" in code else []
    return _Words(code, places, frozenset(before or after for before, after in beside))
