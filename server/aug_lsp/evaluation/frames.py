"""Shows a stack of native calls on a finding: as related locations where it has sources, and else by name."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct, structs

from aug_lsp import ffi
from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.text import Location, Position, Source, Unit
from aug_lsp.evaluation.child import project_root
from aug_lsp.ffi.crashes import CodeMap
from aug_lsp.project.snapshot import Snapshot, read

if TYPE_CHECKING:
    from aug_lsp.contract.binary.frames import Symbolizer

Address: TypeAlias = tuple[str, int]
"""A library's path, and the address of an instruction within that file."""

_MOST_NOTES = 5
_MOST_NAMES = 8
_MOST_ADDRESSES = 64
# The code that calls a library: Python, whose program has an empty path, and the libraries behind ctypes.
_HOST = re.compile(r"$|libpython|libffi|_ctypes\.|python[\d.]*$")
_RUNTIME = re.compile(r"(?:lib(?:c|m|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi|asan|ubsan)\.so|ld-linux|libclang_rt\.)")
_TOOLCHAIN_FOLDERS = re.compile(r"/usr/(?:include|lib)/|/rustc/|/rust/deps/|.*/(?:rustlib|include/c\+\+)/")
_RUNTIME_FUNCTION = re.compile(r"<?(?:std|core|alloc|__rustc)::|_*rust_(?:panic|begin_unwind|start_panic)|_R[NI]")
_TOKEN = re.compile(rb"\w+|[^\s\w]+")
_MISSING_SOURCES = "build with `-g` for their files and lines"


class _Call(Struct, frozen=True):
    function: str | None
    library: str
    location: Location | None = None
    is_toolchains: bool = False
    """It is in the C, C++ or Rust runtime, or inlined from one of their headers."""
    written_at: str | None = None
    """A file and line that the debug information gives, and that is not on this machine."""


def with_frames(
    finding: Diagnostic, snapshot: Snapshot, code_map: CodeMap, stack: Iterable[int], event: str
) -> Diagnostic:
    """Adds a stack of return addresses, innermost first. `event` is what happened there, as in "it was freed"."""
    located = (code_map.locate(address - 1) for address in takewhile(bool, stack))
    return with_located_frames(finding, snapshot, list(filter(None, located)), event)


def with_located_frames(finding: Diagnostic, snapshot: Snapshot, stack: Sequence[Address], event: str) -> Diagnostic:
    root = project_root(snapshot, finding.location.path)
    calls = [call for address in _of_the_library(stack) for call in _calls_at(snapshot, root, address)]
    first = next((at for at, call in enumerate(calls) if not call.is_toolchains), None)
    if first is None:
        return finding
    # Of the runtime's frames only the outermost says something: `free` or `strlen`, and not their helpers.
    calls = [*calls[:first][-1:], *(call for call in calls[first:] if not call.is_toolchains)]
    notes = list(_notes(calls, event))[:_MOST_NOTES]
    if calls[min(first, 1)].location is None and not notes:
        advice = "" if any(call.written_at for call in calls) else f"; {_MISSING_SOURCES}"
        finding = with_help(finding, _by_name(calls, event) + advice)
    elif calls[min(first, 1)].location is None:
        # The notes take over from the first call that has a source, and they name the one that it made.
        inner = [call for call in takewhile(lambda call: call.location is None, calls) if call.function]
        if len(inner) > 1:
            finding = with_help(finding, _by_name(inner, event))
    return structs.replace(finding, related=(*finding.related, *notes))


def with_help(finding: Diagnostic, text: str | None) -> Diagnostic:
    """Adds lines to its help."""
    return structs.replace(finding, help="\n".join(filter(None, [finding.help, text])) or None)


def source_location(snapshot: Snapshot, path: Path, line: int, column: int) -> Location | None:
    """The token at a compiler's line and column, or the whole line if there is none."""
    source = read(snapshot, Path(os.path.realpath(path))) if "\0" not in str(path) else None
    if not isinstance(source, Source) or not 0 < line <= len(source.lines):
        return None
    end = source.lines.end(line - 1)
    start = source.lines.offset(Position(line - 1, max(column - 1, 0)), Unit.BYTES)
    if column and (token := _TOKEN.match(source.data, start, end)):
        return Location(source.path, *token.span())
    start = source.lines.start(line - 1)
    return Location(source.path, start + len(source.indentation(start)), end)


def _of_the_library(stack: Sequence[Address]) -> Iterator[Address]:
    """Leaves out aug-lsp's instruments at the inner end, Python at the outer end, and repeats from recursion."""
    for path, offset in dict.fromkeys(stack[:_MOST_ADDRESSES]):
        folder, name = os.path.split(path)
        if _HOST.match(name):
            return
        if folder not in ffi.__path__ or name.startswith("_tensor"):
            yield path, offset


def _calls_at(snapshot: Snapshot, root: Path, address: Address) -> Iterator[_Call]:
    path, offset = address
    library, symbolizer = os.path.basename(path), _symbolizer_for(path)
    if symbolizer is None or _RUNTIME.match(library):
        yield _Call(symbolizer.function_at(offset) if symbolizer else None, library, is_toolchains=True)
        return
    for frame in symbolizer.frames_at(offset):
        if frame.path is None:
            yield _Call(frame.function, library, is_toolchains=bool(_RUNTIME_FUNCTION.match(frame.function or "")))
        elif _TOOLCHAIN_FOLDERS.match(frame.path.as_posix()) and not frame.path.is_relative_to(root):
            yield _Call(frame.function, library, is_toolchains=True)
        else:
            file = _source_file(snapshot, root, frame.path, frame.function)
            location = source_location(snapshot, file, frame.line, frame.column) if file else None
            yield _Call(frame.function, library, location, written_at=f"{frame.path}:{frame.line}")


def _source_file(snapshot: Snapshot, root: Path, path: Path, function: str | None) -> Path | None:
    """For a library that was built elsewhere, this is the project's file whose path ends alike and has the function."""
    if os.path.isfile(root / path):
        return root / path
    names = re.findall(r"\w+", (function or "").partition("<")[0])
    for at in range(1, len(path.parts) if names and "\0" not in str(path) else 0):
        source = read(snapshot, root.joinpath(*path.parts[at:]))
        if isinstance(source, Source) and names[-1].encode() in source.data:
            return source.path
    return None


def _notes(calls: Sequence[_Call], event: str) -> Iterator[Note]:
    shown: set[Location] = set()
    for call in calls:
        if call.location is None or call.location in shown:
            continue
        inside = f", in `{call.function}`" if call.function else ""
        if shown:
            yield Note(call.location, f"called from here{inside}")
        elif call is calls[0]:
            yield Note(call.location, f"{event} here{inside}")
        else:
            callee = calls[calls.index(call) - 1]
            where = f"`{_plain(callee.function)}`" if callee.function else callee.library
            yield Note(call.location, f"{event} inside {where}, called from here{inside}")
        shown.add(call.location)


def _by_name(calls: Sequence[_Call], event: str) -> str:
    def named(call: _Call) -> str:
        return f"`{_plain(call.function)}` ({call.written_at or call.library})" if call.function else call.library

    names = [name for name, _ in groupby(map(named, calls))]
    return f"{event} in {', called from '.join(names[:_MOST_NAMES])}"


def _plain(function: str) -> str:
    """Without the prefix of a sanitizer's stand-in or of glibc's alias. `cfree` is an old name of `free`."""
    return re.sub(r"^(?:_+interceptor_(?:trampoline_)?|__libc_|__asan_|c(?=free$))", "", function)


def _symbolizer_for(path: str) -> "Symbolizer | None":
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return _symbolizer(path, status.st_mtime_ns, status.st_size)
    return None


@lru_cache(maxsize=8)
def _symbolizer(path: str, _modified: int, _size: int) -> "Symbolizer":
    # pyelftools is slow to import, and most runs have no stack to show.
    from aug_lsp.contract.binary.frames import Symbolizer

    return Symbolizer(Path(path))
