"""Which C symbols the adapter's sources define. It goes by the text alone, and errs towards "defined".

`headers.sources` has Clang read the files that are picked here.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Location, is_utf16
from aug_lsp.contract.header.text import layout_after, without_comments
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native_code import adapter_sources, all_code_files, code_files, is_test_code
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, read_or_empty
from aug_lsp.project.sources import SOURCE_SUFFIXES, source_files

_EXPORT_LISTS = (".def", ".map")
_OTHER_LANGUAGES = (".rs", ".zig")
_START_BYTES = 6
_BODY = re.compile(rb"\)(?:[\w\s]|->|::)*+\{")
_END_OF_A_PROTOTYPE_OR_CALL = re.compile(rb"\)(?:\s*+\w++|\s*+\(\([^;{}]*?\)\)(?!\)))*+\s*+[;,)=!<>+*/&|?]")


class _Words(Struct, frozen=True):
    code: bytes
    """The file's text without its comments."""
    places: dict[bytes, list[int]]
    """Where each word ends."""


def defining_files(snapshot: Snapshot, root: Path, symbols: Collection[str]) -> dict[str, Path]:
    """For each of the symbols that may have a definition, a file that may hold it. The others certainly have none."""
    found: dict[str, Path] = {}
    for path, symbol in _possible_definitions(snapshot, all_code_files(snapshot, root), symbols):
        found.setdefault(symbol, path)
    return found


def possible_definers(snapshot: Snapshot, root: Path, symbol: str) -> set[Path]:
    """Every file of the package but its tests, in any language, that may define the symbol."""
    files = [path for path in all_code_files(snapshot, root) if not is_test_code(root, path)]
    return {path for path, _ in _possible_definitions(snapshot, files, [symbol])}


@query
def defining_sources(snapshot: Snapshot, package: Package) -> tuple[Path, ...]:
    """The sources for Clang to read: those that may define one of the descriptor's symbols, or include one that may.

    A source that another includes is read only through that one, which may give it types and linkage.
    """
    sources = adapter_sources(snapshot, package)
    files = tuple(dict.fromkeys([*sources, *code_files(snapshot, package.root)])) if sources else ()
    definers = {path for path, _ in _possible_definitions(snapshot, files, descriptor_symbols(snapshot, package.root))}
    included = {path: _included_names(snapshot, path) - {path.name} for path in sources if definers}
    names, inner = {path.name for path in definers}, set[str]().union(*included.values())
    return tuple(path for path in included if (path in definers or included[path] & names) and path.name not in inner)


def uncompiled_definitions(snapshot: Snapshot, package: Package) -> dict[Path, dict[str, Location]]:
    """By file, the definitions that `sources` leaves out, of symbols that nothing else may define."""
    root, chosen = package.root, settings(snapshot, package.root)
    # A command or a library of the project's own may hold the code of any file.
    if not chosen.sources or chosen.build_command or any("/" in name or "." in name for name in chosen.link):
        return {}
    files, compiled = code_files(snapshot, root), source_files(snapshot, root)
    others = [path for path in files if path.suffix in SOURCE_SUFFIXES and path not in compiled]
    others = [path for path in others if not is_test_code(root, path) and Path(os.path.realpath(path)) not in compiled]
    if not others:
        return {}
    included = set[str]().union(*(_included_names(snapshot, path) for path in files))
    left_out = [path for path in others if path.name not in included]
    symbols = descriptor_symbols(snapshot, root)
    rest = [path for path in files if path not in left_out and not is_test_code(root, path)]
    elsewhere = {symbol for _, symbol in _possible_definitions(snapshot, [*compiled, *rest], symbols)}
    found: dict[Path, dict[str, Location]] = {}
    for path, symbol in _possible_definitions(snapshot, left_out, [name for name in symbols if name not in elsewhere]):
        if bodies := written_bodies(snapshot, path, symbol):
            found.setdefault(path, {})[symbol] = bodies[0]
    return found


def written_bodies(snapshot: Snapshot, path: Path, symbol: str) -> list[Location]:
    """Where a file spells out the symbol as the name of a function with a body."""
    words, found = _words(snapshot, path), []
    for end in words.places.get(symbol.encode(), ()):
        layout = layout_after(words.code, end)
        if layout and _BODY.match(words.code, layout.inside.end):
            found.append(Location(path, end - len(symbol), end))
    return found


def _possible_definitions(
    snapshot: Snapshot, paths: Sequence[Path], symbols: Collection[str]
) -> Iterator[tuple[Path, str]]:
    files = [path for path in paths if path.suffix not in _EXPORT_LISTS]
    pasted = frozenset[bytes]().union(*(_pasted(snapshot, path) for path in files))
    pieces = {symbol: _macro_arguments(symbol.encode(), pasted) if pasted else set() for symbol in symbols}
    # A few byte searches rule out vendored code, whose words would take seconds to list.
    starts = {word[:_START_BYTES] for symbol in symbols for word in (symbol.encode(), *pieces[symbol])}
    for path in files:
        text = _text(snapshot, path)
        if any(start in text for start in starts):
            words = _words(snapshot, path)
            for symbol in symbols:
                if _may_define(path, words, symbol.encode()) or any(map(words.places.__contains__, pieces[symbol])):
                    yield path, symbol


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
    code = without_comments(_text(snapshot, path))
    places: dict[bytes, list[int]] = {}
    for word in re.finditer(rb"\w+", code):
        places.setdefault(word[0], []).append(word.end())
    return _Words(code, places)


@query
def _pasted(snapshot: Snapshot, path: Path) -> frozenset[bytes]:
    """The words beside a `##`."""
    text = _text(snapshot, path)
    near = (text[max(found.start() - 200, 0) : found.end() + 200] for found in re.finditer(rb"##+", text))
    pairs = (pair for part in near for pair in re.findall(rb"\b(\w++)(?=\s*+##)|##\s*+(\w+)", part))
    return frozenset(before or after for before, after in pairs)


@query
def _included_names(snapshot: Snapshot, path: Path) -> set[str]:
    names = re.findall(rb'include[ \t]*"([^"\r\n]+)"', _text(snapshot, path))
    return {os.path.basename(name.decode(errors="replace")) for name in names}


def _text(snapshot: Snapshot, path: Path) -> bytes:
    data = read_or_empty(snapshot, path).data
    # Dropping NULs makes the ASCII of a UTF-16 file readable.
    return data.replace(b"\0", b"") if is_utf16(data) else data
