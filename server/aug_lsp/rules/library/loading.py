"""Follows a library's dependencies as the target's loader would, to see whether it loads on another machine."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.graphs import components
from aug_lsp.base.text import Location
from aug_lsp.base.wording import some_of
from aug_lsp.contract.binary.model import Image, Loading, Symbol
from aug_lsp.contract.binary.platforms import (
    how_to_link_cxx_runtime,
    is_always_defined,
    is_from_cxx_runtime,
    is_system_library,
)
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.project.deployment import Deployment, image_for
from aug_lsp.project.libraries import binary
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rule import Rule

DEPENDENCY = Rule(
    "library/dependency",
    Severity.WARNING,
    """
    ## What it finds
    An artifact needs a library that another machine would not find.

    The library is neither the platform's nor in `runtime.files`, or it is shipped but no relative search path leads to
    it. August copies all of an artifact's files to one folder, so that path is `$ORIGIN`, or `@loader_path` on macOS.

    ## Why it matters
    Programs start on the author's machine, and nowhere else.

    ## Example
    ```diff
    --- aug-package.json
    -"files": ["lib/libdemo.so"],
    +"files": ["lib/libdemo.so", "lib/libcore.so"],
    ```

    ## Fix
    None. Ship the library and link with `-Wl,-rpath,'$ORIGIN'`, or link it statically.
    """,
)
UNDEFINED = Rule(
    "library/undefined",
    Severity.WARNING,
    """
    ## What it finds
    An artifact's library uses a symbol that none of the libraries it needs provides.

    Weak symbols, the C library's and `aug_native_cancelled_v1` are fine.

    ## Why it matters
    A library builds with such symbols left open. The program that uses it does not link, or does not start.

    ## Example
    ```diff
    --- build.sh
    -cc -shared adapter.o -o libdemo.so
    +cc -shared adapter.o libz.a -o libdemo.so
    ```

    ## Fix
    None. Link the library that defines the symbol. August links no C++ runtime, whatever `cxxRuntime` says, so a static
    archive of C++ needs `libstdc++.a` and `libgcc_eh.a`, or their shared builds, in `link.libraries`.
    """,
)

_PROGRAM_SEARCH_PATH = "@executable_path/lib"
"""August gives it to every macOS program. The search path of a Linux program does not serve its libraries."""


class Loaded(Struct, frozen=True):
    """A file of the artifact that the loader would load."""

    path: Path
    image: Image
    loading: Loading
    inherited_paths: tuple[str, ...]
    """The search paths of whatever needed it."""

    @property
    def search_paths(self) -> tuple[str, ...]:
        return self.loading.search_paths + self.inherited_paths * self.loading.passes_on_paths


class Closure:
    """Everything that loading an artifact's libraries would load, breadth first."""

    def __init__(self, snapshot: Snapshot, deployment: Deployment, called: Collection[str] = ()) -> None:
        self.called = called
        """The functions that a program may call. They decide which members of a static archive are linked."""
        self._snapshot = snapshot
        self._files = deployment.files
        self.build = deployment.build
        self.loaded: list[Loaded] = []
        self.by_name: dict[str, Loaded] = {}
        """By every name that has led to it."""
        self.from_system: list[tuple[Loaded, str]] = []
        self.not_found: list[tuple[Loaded, str]] = []
        self.archives: dict[Path, Image] = {}
        self.is_known = True
        """False if some file is there but could not be read, so that it may provide anything."""
        for path in deployment.linked:
            self._load(path, (_PROGRAM_SEARCH_PATH,) * (self.build.os == "macos"))
        self.linked = tuple(self.loaded)
        for user in self.loaded:  # It grows meanwhile.
            for name in user.loading.libraries:
                self._resolve(user, name)

    def shipped(self, name: str) -> Path | None:
        """The artifact's file of that name, whether or not the loader would find it."""
        return self._files.get(posixpath.basename(name))

    def is_reachable(self, name: str, search_paths: tuple[str, ...]) -> bool:
        """Whether the loader would look for `name` in the folder that all the files share."""
        if self.build.os == "linux" and "/" not in name:
            name = f"@rpath/{name}"
        tried = [name.replace("@rpath", path, 1) for path in search_paths] if name.startswith("@rpath/") else [name]
        return any(_is_the_shared_folder(posixpath.dirname(path)) for path in tried)

    def _resolve(self, user: Loaded, name: str) -> None:
        if name in self.by_name:
            return
        path = self.shipped(name)
        if path and self.is_reachable(name, user.search_paths):
            own = user.loading.search_paths * user.loading.passes_on_paths
            if found := self.by_name.get(path.name) or self._load(path, own + user.inherited_paths):
                self.by_name[name] = found
                return
            if not (unread := binary(self._snapshot, path)).images and not unread.damaged:
                return
        is_system = is_system_library(name, self.build.libc)
        (self.from_system if is_system else self.not_found).append((user, name))

    def _load(self, path: Path, inherited_paths: tuple[str, ...]) -> Loaded | None:
        image = image_for(self._snapshot, path, self.build)
        self.is_known &= image is not None and not image.gap
        if image is None:
            return None
        if image.loading is None and not image.gap:
            self.archives[path] = image
            return None
        loaded = Loaded(path, image, image.loading or Loading(), tuple(dict.fromkeys(inherited_paths)))
        self.loaded.append(loaded)
        self.by_name |= {path.name: loaded, loaded.loading.own_name or path.name: loaded}
        return loaded


def check_dependencies(closure: Closure, manifest: JsonDocument) -> Iterator[Diagnostic]:
    place = manifest.anchor(closure.build.pointer("runtime", "files"))
    reported = set()
    for user, name in closure.not_found:
        if name not in reported:
            reported.add(name)
            reason, advice = _why_not_found(closure, user, name)
            yield DEPENDENCY.at(place, f"{user.path.name} needs `{name}`, which {reason}", help=advice)
    for library in closure.linked:
        yield from _check_own_name(closure, library, _place_of(closure, library.path, manifest))
    for user in closure.loaded:
        for name, versions in user.loading.needed_versions.items():
            provider = closure.by_name.get(name)
            defined = provider.loading.defined_versions if provider else None
            if defined and (lacking := [version for version in versions if version not in defined]):
                message = f"{user.path.name} needs {some_of(lacking)} of `{name}`, but the shipped copy is older"
                yield DEPENDENCY.at(place, message, help="ship the copy that it was linked with")


def check_symbols(closure: Closure, manifest: JsonDocument) -> Iterator[Diagnostic]:
    # A library that is not found may be what defines them, and that has its own finding.
    if closure.not_found or not closure.is_known:
        return
    imports = {user.path: user.loading.imports for user in closure.loaded} | _imports_of_archives(closure)
    for path, symbols in imports.items():
        undefined = sorted(name for name, source in symbols.items() if not _is_provided(closure, name, source))
        faults = []
        if others := [name for name in undefined if not is_from_cxx_runtime(name)]:
            faults.append((some_of(others), "link the library that defines them"))
        if of_runtime := list(filter(is_from_cxx_runtime, undefined)):
            used = f"the C++ runtime (such as `{min(of_runtime, key=len)}`)"
            faults.append((used, how_to_link_cxx_runtime(path in closure.archives)))
        for used, advice in faults:
            message = f"{path.name} uses {used}, which no library that it needs provides"
            yield UNDEFINED.at(_place_of(closure, path, manifest), message, help=advice)


def _imports_of_archives(closure: Closure) -> dict[Path, dict[str, str | None]]:
    """What each static archive leaves undefined in the members that a program would link."""
    references = {name: used for image in closure.archives.values() for name, used in image.references.items()}
    reached = [name for group in components(closure.called, lambda name: references.get(name, ())) for name in group]
    return {
        path: dict.fromkeys(frozenset().union(*{image.references.get(name, frozenset()) for name in reached}))
        for path, image in closure.archives.items()
    }


def _place_of(closure: Closure, path: Path, manifest: JsonDocument) -> Location:
    """Where the artifact lists a file."""
    for pointer in (closure.build.pointer("link", "libraries"), closure.build.pointer("runtime", "files")):
        listed = manifest.get(pointer)
        for index, file in enumerate(listed if isinstance(listed, list) else ()):
            if posixpath.basename(str(file)) == path.name:
                return manifest.locate((*pointer, index))
    return manifest.anchor(closure.build.pointer("link", "libraries"))


def _why_not_found(closure: Closure, user: Loaded, name: str) -> tuple[str, str]:
    """The end of the message, and the advice."""
    is_macos = closure.build.os == "macos"
    relink = "give it the install name `@rpath/NAME`, and link again" if is_macos else "link with -Wl,-rpath,'$ORIGIN'"
    absolute = [path for path in user.search_paths if path.startswith("/")]
    if not closure.shipped(name):
        if any(posixpath.basename(file) == posixpath.basename(name) for file in closure.build.runtime_files):
            return "is in `runtime.files`, but is not there", "copy it into the artifact"
        advice = f"ship it, list it there and {relink}; or link it statically"
        return "is neither the platform's nor in `runtime.files`", advice
    if closure.is_reachable(name, user.search_paths):
        return f"is shipped, but is not a shared library for {closure.build.triple}", "ship this target's build of it"
    if name.startswith("/"):
        return "is an absolute path", relink if is_macos else f"give that library a soname, and {relink}"
    if absolute:
        return f"is found only through the absolute search path {some_of(absolute)}", relink
    return "is shipped, but no search path leads to the folder that August copies both to", relink


def _check_own_name(closure: Closure, library: Loaded, place: Location) -> Iterator[Diagnostic]:
    """A program asks for a library by the name that the library gives itself."""
    name, is_macos = library.loading.own_name, closure.build.os == "macos"
    if name is None or (closure.shipped(name) and closure.is_reachable(name, (_PROGRAM_SEARCH_PATH,))):
        return
    option = f"-install_name,@rpath/{library.path.name}" if is_macos else f"-soname,{library.path.name}"
    message = f"{library.path.name} calls itself `{name}`, and a program would not find it by that name"
    yield DEPENDENCY.at(place, message, help=f"link it with -Wl,{option}")


def _is_provided(closure: Closure, symbol: str, source: str | None) -> bool:
    if source is not None and source not in closure.by_name:
        return True  # The linker saw it in one of the platform's libraries.
    if source is not None and symbol in closure.by_name[source].image.symbols:
        return True
    images = (*(each.image for each in closure.loaded), *closure.archives.values())
    is_shipped = any(image.symbols.get(symbol, Symbol.HIDDEN) is not Symbol.HIDDEN for image in images)
    return is_shipped or is_always_defined(symbol)


def _is_the_shared_folder(search_path: str) -> bool:
    expanded = re.sub(r"^(\$ORIGIN|\$\{ORIGIN\}|@loader_path)(?=/|$)", _PROGRAM_SEARCH_PATH, search_path)
    return posixpath.normpath(expanded) == _PROGRAM_SEARCH_PATH
