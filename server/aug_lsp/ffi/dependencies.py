"""Gives a library the dependencies that it would get in a compiled program, and reports where that failed."""

import ctypes
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from aug_lsp.ffi.link_map import Loaded, hidden, loaded_objects, program_rpath
from aug_lsp.process.commands import CommandError, run_command

_LOADER_SECONDS = 10
# A process can have only one of each, and Python cannot run without them.
_INDISPENSABLE = re.compile(r"ld-linux|ld64\.|libpython|lib(c|m|dl|rt|util|pthread)\.so")
# One of these is loaded only if it was preloaded for the library, possibly from where the loader does not look.
_SANITIZER = re.compile(r"lib(asan|ubsan|clang_rt)\.")
_LISTED = re.compile(r"(?m)^\t(.+?) => (?:not found|(.+) \(0x[0-9a-f]+\))$")

# Libraries that an earlier package loaded are never hidden, because a compiled program would share them too.
_brought_by_packages: set[Loaded] = set()


class Dependencies:
    """The direct and indirect dependencies of one package's files. Without glibc's loader, none are known."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._before = loaded_objects()
        self._after: list[Loaded] = []
        self._wanted: dict[str, str | None] = {}
        """For each name the file that the system's loader finds, if it finds one."""
        self._loader_failure: str | None = None
        self._hidden: list[Loaded] = []
        loader = _system_loader()
        try:
            for path in paths if loader else ():
                listed = _list_dependencies(str(loader), path).items()
                self._wanted = {name: file for name, file in listed if not _SANITIZER.match(name)} | self._wanted
        except CommandError as error:
            self._loader_failure = str(error)

    @contextmanager
    def without_pythons_libraries(self) -> Iterator[None]:
        """Hides Python's libraries that would replace a dependency or its symbols. For a disposable process only."""
        with hidden([] if self._loader_failure else filter(self._is_in_the_way, self._before)) as self._hidden:
            self._load_ahead_of_pythons_rpath()
            yield
        self._after = loaded_objects()
        _brought_by_packages.update(set(self._after).difference(self._before))

    def differences(self) -> Iterator[str]:
        """After loading: a sentence, without its full stop, for each dependency that is not the expected file."""
        subject, now = self._paths[0].name, self._after or loaded_objects()
        if self._loader_failure:
            yield f"{subject} may have got Python's libraries, since the system's loader {self._loader_failure}"
        for name, wanted in self._wanted.items():
            copies = [each for each in now if name in (each.name, os.path.basename(each.path))]
            # The loader takes the first that it can see.
            given = next((each for each in copies if each not in self._hidden), None)
            if given and not any(_is_same_file(given.path, path) for path in (wanted, *self._paths)):
                expected = f"gives it {os.path.normpath(wanted)}" if wanted else "does not find one"
                yield f"{subject} got `{name}` from {os.path.normpath(given.path)}; the system's loader {expected}"
            elif given and given in self._before:
                # Python loaded this one earlier, so it is still bound to the libraries that are now hidden.
                for other in (each for each in self._hidden if each.name in given.needs):
                    yield f"{subject} got Python's `{name}`, which goes on using `{other.name}` from {other.path}"

    def _load_ahead_of_pythons_rpath(self) -> None:
        """conda's Python has an rpath that would lead to its own copy of a dependency, even to one that is hidden."""
        folders = program_rpath(self._before[0]) if self._wanted else []
        # The loader lists a library before those that it needs.
        for name, file in reversed(self._wanted.items()):
            if file and any(os.path.exists(os.path.join(folder, name)) for folder in folders):
                with suppress(OSError):
                    ctypes.CDLL(file)

    def _is_in_the_way(self, library: Loaded) -> bool:
        if _INDISPENSABLE.match(library.name) or library in _brought_by_packages:
            return False
        if any(_is_same_file(library.path, path) for path in (*self._wanted.values(), *self._paths)):
            return False
        # Every library sees the symbols of what the program was linked with, such as zlib in Debian's Python.
        return library.name in self._wanted or library.name in self._before[0].needs


def dependency_files(path: Path) -> dict[str, str | None]:
    """The file for each direct or indirect dependency of a library, by name. Empty if the loader cannot say."""
    loader = _system_loader()
    try:
        return _list_dependencies(loader, path) if loader and path.is_file() else {}
    except CommandError:
        return {}


@cache
def _system_loader() -> str | None:
    return next((each.path for each in loaded_objects() if each.name.startswith("ld-linux")), None)


def _list_dependencies(loader: str, path: Path) -> dict[str, str | None]:
    """Asks the loader which file it finds for each dependency, as `ldd` does. No code of the library runs."""
    environment = {**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"}
    # What is preloaded would hide the dependency of the same name.
    environment.pop("LD_PRELOAD", None)
    listed = run_command([loader, os.path.abspath(path)], _LOADER_SECONDS, environment=environment)
    return {name: file or None for name, file in _LISTED.findall(os.fsdecode(listed.stdout))}


def _is_same_file(first: str, second: str | Path | None) -> bool:
    try:
        return second is not None and os.path.samefile(first, second)
    except OSError:
        return False
