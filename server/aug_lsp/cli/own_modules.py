"""Imports aug-lsp's own modules by a shorter way than Python's.

Python's search for a module lists folders, tries each kind of file and opens a buffered reader. For the many small
modules of a check, that adds an eighth to its time. This goes straight to the bytecode file that Python would use, and
tests it for staleness as Python does. Any other case is left to Python: a compiled extension, a zipped package, and
bytecode that is missing, stale, damaged or checked by its hash.
"""

import _imp
import marshal
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import MAGIC_NUMBER
from types import CodeType, ModuleType

_BYTECODE_SUFFIX = f".{sys.implementation.cache_tag}.pyc"
_FOR_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_MOST_BYTES = 100_000
"""One read takes a whole file. A larger one would seem damaged, and so be left to Python."""


def install() -> None:
    # With either setting, Python keeps its bytecode in other files.
    if not (sys.flags.optimize or sys.pycache_prefix):
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not path or not name.startswith("aug_lsp."):
            return None
        folder, stem = path[0], name.rpartition(".")[2]
        if module := _compiled(name, folder, stem):
            return module
        folder += os.sep + stem
        if package := _compiled(name, folder, "__init__"):
            package.submodule_search_locations = [folder]
        return package


class _Loader(SourceFileLoader):
    """Runs code that has been read already. Sources and data files are read as usual."""

    code: CodeType

    def exec_module(self, module: ModuleType) -> None:
        exec(self.code, vars(module))


def _compiled(name: str, folder: str, stem: str) -> ModuleSpec | None:
    """The module in `folder/stem.py`, if that exists and its bytecode is up to date."""
    source = f"{folder}{os.sep}{stem}.py"
    bytecode = f"{folder}{os.sep}__pycache__{os.sep}{stem}{_BYTECODE_SUFFIX}"
    loader = _Loader(name, source)
    try:
        header = _expected_header(os.stat(source))
        data = _read(bytecode)
        if not data.startswith(header):
            return None
        loader.code = marshal.loads(data[len(header) :])
        # As Python does, so that tracebacks are right after an installation was moved. The function is private.
        _imp._fix_co_filename(loader.code, source)  # type: ignore[attr-defined]
    except (OSError, EOFError, ValueError, OverflowError, AttributeError):
        return None
    spec = ModuleSpec(name, loader, origin=source)
    spec.has_location, spec.cached = True, bytecode
    return spec


def _read(path: str) -> bytes:
    descriptor = os.open(path, _FOR_READING)
    try:
        return os.read(descriptor, _MOST_BYTES)
    finally:
        os.close(descriptor)


def _expected_header(source: os.stat_result) -> bytes:
    """By PEP 552: Python's version, four bytes of flags, and the time and size of the source that was compiled."""
    return MAGIC_NUMBER + bytes(4) + int(source.st_mtime).to_bytes(4, "little") + source.st_size.to_bytes(4, "little")
