"""Loads shared libraries and looks up the functions that they define."""

import ctypes
import itertools
import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from aug_lsp.base.wording import code_listing
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.ffi.load_errors import LINKED_MARK, loading_failure
from aug_lsp.ffi.runtime import load_runtime

ADDRESS_PREFIX = "aug_lsp_address_of_"
"""Such a library has a variable of this name for each function that it took from a static archive."""


class LoadedCode:
    """The loaded files of one package. They are never unloaded, because live handles may still need their code."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.differences: tuple[str, ...] = ()
        """A warning for each dependency that is not the file that the system's loader would have chosen."""
        self.paths = tuple(paths)
        self.origins = self.paths
        """The libraries as the user knows them, where `paths` were unpacked or linked from those."""
        self.link_inputs = self.paths
        """What a C program links to get the same code. A static archive's hidden functions are only in the archive."""
        self.handle_numbers = itertools.count(1)
        self._files = _load_all(self.paths)

    def find(self, symbol: str, result: type | None) -> Callable[..., Any] | None:
        for file in self._files:
            function = exported_function(file, symbol, result)
            if function is not None and _is_defined_in(file, function):
                return function
            if hasattr(file, ADDRESS_PREFIX + symbol):
                function = file._FuncPtr(ctypes.c_size_t.in_dll(file, ADDRESS_PREFIX + symbol).value)
                function.restype = result
                return function
        return None

    def find_plain(self, symbol: str, result: type | None) -> Callable[..., Any] | None:
        """Like `find`, and also looks in the system's libraries that aug-lsp was asked to link."""
        found = (exported_function(file, symbol, result) for file in self._files if hasattr(file, LINKED_MARK))
        return self.find(symbol, result) or next(filter(None, found), None)

    def function(self, symbol: str, result: type | None) -> Callable[..., Any]:
        function = self.find(symbol, result)
        if function is None:
            files = code_listing((path.name for path in self.origins), "or")
            raise Unavailable(f"`{symbol}` is not exported by the library {files}")
        return function


def exported_function(file: ctypes.CDLL, symbol: str, result: type | None) -> Callable[..., Any] | None:
    """A function of the file or of anything it depends on, else None."""
    try:
        # Indexing makes a new object each time, so two entries of one symbol do not share a result type.
        function = file[symbol]
    except AttributeError:
        return None
    function.restype = result
    return function


def _load_all(paths: Sequence[Path]) -> list[ctypes.CDLL]:
    """Loads the files in any order that works. One may need another, so failures are retried while others load."""
    load_runtime()
    loaded: dict[Path, ctypes.CDLL] = {}
    shared: set[Path] = set()
    while waiting := [path for path in dict.fromkeys(paths) if path not in loaded]:
        failures = {}
        for path in waiting:
            try:
                # ctypes adds RTLD_NOW, so an undefined symbol fails here even if the library asks for lazy binding.
                loaded[path] = ctypes.CDLL(os.path.abspath(path), mode=ctypes.RTLD_LOCAL)
            except (OSError, UnicodeError) as error:
                failures[path] = error
        if len(failures) == len(waiting):
            if shared == loaded.keys():
                raise loading_failure(waiting[0], failures[waiting[0]])
            # August links them all, so one may use another's symbols without naming it as a dependency.
            shared = set(loaded)
            for path in loaded:
                ctypes.CDLL(os.path.abspath(path), mode=ctypes.RTLD_GLOBAL)
    return [loaded[path] for path in paths]


class _AddressInfo(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), *((name, ctypes.c_void_p) for name in ("base", "symbol", "address")))


def _is_defined_in(file: ctypes.CDLL, function: Any) -> bool:
    """True if `file` itself defines it. `dlsym` also searches dependencies, so an entry could name `system`."""
    if sys.platform == "win32":
        return True
    loader = _loader()
    info = _AddressInfo()
    if not loader.dladdr(function, ctypes.byref(info)) or not info.file:
        return False
    # Without RTLD_LOCAL, macOS would make the file's symbols visible to every other library.
    owner = loader.dlopen(info.file, os.RTLD_LAZY | os.RTLD_NOLOAD | os.RTLD_LOCAL)
    return bool(owner == file._handle)


@cache
def _loader() -> ctypes.CDLL:
    process = ctypes.CDLL(None)
    process.dlopen.restype = ctypes.c_void_p
    return process
