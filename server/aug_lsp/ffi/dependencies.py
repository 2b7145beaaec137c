"""What a library would be given in a program of its own, against what it is given inside Python."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aug_lsp.ffi.link_map import Loaded, hidden, loaded_objects

# A process can have only one of each, and Python cannot run without them.
_INDISPENSABLE = re.compile(r"ld-linux|ld64\.|libpython|lib(c|m|dl|rt|util|pthread)\.so")
_LISTED = re.compile(r"(?m)^\t(.+?) => (?:not found|(.+) \(0x[0-9a-f]+\))$")

# What came with an earlier package is never hidden: the packages of a built program share it too.
_brought_by_packages: set[Loaded] = set()


class Dependencies:
    """Those of one package's files, direct or not. Only glibc's loader is asked; with another, none is known."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._before = loaded_objects()
        self._wanted: dict[str, str | None] = {}
        """For each name the file that the system's loader finds, if it finds one."""
        self._doubt: str | None = None
        self._hidden: list[Loaded] = []
        loader = next((each.path for each in self._before if each.name.startswith("ld-linux")), None)
        try:
            for path in paths if loader else ():
                self._wanted = {**_ask(str(loader), path), **self._wanted}
        except OSError as error:
            self._doubt = error.strerror

    @contextmanager
    def without_pythons_libraries(self) -> Iterator[None]:
        """Hide those that would take the place of a dependency or of its symbols. For a disposable process only."""
        with hidden([] if self._doubt else filter(self._is_in_the_way, self._before)) as self._hidden:
            yield
        _brought_by_packages.update(set(loaded_objects()).difference(self._before))

    def differences(self) -> Iterator[str]:
        """After loading: a sentence, without its full stop, for each dependency that is not the expected file."""
        subject, now = self._paths[0].name, loaded_objects()
        if self._doubt:
            yield f"{subject} may have got Python's libraries, since the system's loader did not run: {self._doubt}"
        for name, wanted in self._wanted.items():
            copies = [each for each in now if name in (each.name, os.path.basename(each.path))]
            # The loader takes the first that it can see.
            given = next((each for each in copies if each not in self._hidden), None)
            if given and not any(_is_same_file(given.path, path) for path in (wanted, *self._paths)):
                expected = f"gives it {os.path.normpath(wanted)}" if wanted else "does not find one"
                yield f"{subject} got `{name}` from {os.path.normpath(given.path)}; the system's loader {expected}"
            elif given and given in self._before:
                # It was bound to its own dependencies when Python loaded it.
                for other in (each for each in self._hidden if each.name in given.needs):
                    yield f"{subject} got Python's `{name}`, which goes on using `{other.name}` from {other.path}"

    def _is_in_the_way(self, library: Loaded) -> bool:
        if _INDISPENSABLE.match(library.name) or library in _brought_by_packages:
            return False
        if any(_is_same_file(library.path, path) for path in (*self._wanted.values(), *self._paths)):
            return False
        # Every library sees the symbols of what the program was linked with, such as zlib in Debian's Python.
        return library.name in self._wanted or library.name in self._before[0].needs


def _ask(loader: str, path: Path) -> dict[str, str | None]:
    """This is what `ldd` does. It runs none of the library's code."""
    listed = subprocess.run(
        [loader, os.path.abspath(path)],
        env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return {name: file or None for name, file in _LISTED.findall(os.fsdecode(listed.stdout))}


def _is_same_file(first: str, second: str | Path | None) -> bool:
    try:
        return second is not None and os.path.samefile(first, second)
    except OSError:
        return False
