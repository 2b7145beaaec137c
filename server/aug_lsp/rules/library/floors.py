"""What an artifact's files demand of the system, against the oldest system that the manifest promises."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import listing
from aug_lsp.contract.binary.platforms import newest_libstdcxx, version_numbers
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.rules.library.loading import Closure, Loaded
from aug_lsp.rules.library.targets import GLIBC, low_floor
from aug_lsp.rules.rule import Rule

CXX_RUNTIME = Rule(
    "library/cxx-runtime",
    Severity.WARNING,
    """
    ## What it finds
    An artifact needs a newer C++ runtime than its oldest system has, or another than `cxxRuntime` says.

    The oldest system is the distribution that came with the glibc of `minimumLibc`. The example has a library that
    takes `GLIBCXX_3.4.29` from the system.

    ## Why it matters
    August would install it on systems whose loader then refuses it.

    ## Example
    ```diff
    --- aug-package.json
    -"minimumLibc": "2.28",
    +"minimumLibc": "2.36",
    ```

    ## Fix
    None. On Linux, ship `libstdc++.so.6` as `bundled-libstdc++`, or build on an older system. On macOS, use the
    system's libc++.
    """,
)
MACOS = Rule(
    "library/macos",
    Severity.WARNING,
    """
    ## What it finds
    A Mach-O library is built for a newer macOS than `minimumOS`, or for another Apple platform.

    The example has a library for macOS 14.

    ## Why it matters
    It may use what an older macOS lacks. A library for iOS cannot be linked into a macOS program at all.

    ## Example
    ```diff
    --- aug-package.json
    -"minimumOS": "13.0",
    +"minimumOS": "14.0",
    ```

    ## Fix
    Unsafe. The fix raises the minimum, which turns users away. Building with `-mmacosx-version-min` keeps them.
    """,
)

_CXX_LIBRARY = re.compile(r"(libstdc\+\+|libc\+\+)[.\d]*\.(so|dylib)")
_PROMISED = {"bundled-libstdc++": "a shipped libstdc++", "system-libc++": "the system's libc++"}


def check_cxx_runtime(closure: Closure, manifest: JsonDocument) -> Iterator[Diagnostic]:
    build = closure.build
    promised, floor = _PROMISED.get(build.cxx_runtime or ""), version_numbers(build.minimum_libc or "")
    for user, name, used in _cxx_runtimes(closure):
        if promised and used != promised:
            message = f"{user.path.name} would load {used}, but the manifest says `{build.cxx_runtime}`"
            advice = "link with -Wl,-rpath,'$ORIGIN'" if closure.shipped(name) and build.os == "linux" else None
            yield CXX_RUNTIME.at(manifest.locate(build.pointer("target", "cxxRuntime")), message, help=advice)
            return
        if floor and name not in closure.by_name and (too_new := _too_new(user, name, floor)):
            yield CXX_RUNTIME.at(
                manifest.locate(build.pointer("target", "minimumLibc")),
                f"{user.path.name} needs {too_new} from the system's `{name}`, "
                f"which is newer than what came with glibc {build.minimum_libc}",
                help="ship libstdc++ as `bundled-libstdc++`, or build on an older system",
            )
            return


def check_runtime_glibc(closure: Closure, manifest: JsonDocument) -> Iterator[Diagnostic]:
    """`targets.check_target` has already compared the libraries that are linked."""
    floor = version_numbers(closure.build.minimum_libc or "")
    newest = max(closure.loaded[len(closure.linked) :], key=lambda each: each.image.glibc, default=None)
    if floor and newest and newest.image.glibc > floor:
        need = f"the runtime file {newest.path.name} needs glibc"
        pointer = closure.build.pointer("target", "minimumLibc")
        yield structs.replace(low_floor(GLIBC, manifest, pointer, need, newest.image.glibc), severity=Severity.WARNING)


def check_macos(closure: Closure, manifest: JsonDocument) -> Iterator[Diagnostic]:
    build, releases = closure.build, []
    for library in closure.loaded:
        platforms = dict(library.loading.platforms)
        if "macOS" in platforms:
            releases.append((platforms["macOS"], library.path.name))
        elif platforms:
            message = f"{library.path.name} is built for {listing(platforms)}, but the manifest calls for macOS"
            yield MACOS.at(manifest.locate(build.pointer("target", "triple")), message)
    floor = version_numbers(build.minimum_os or "")
    if floor and releases and max(releases)[0] > floor:
        (release, name), pointer = max(releases), build.pointer("target", "minimumOS")
        yield low_floor(MACOS, manifest, pointer, f"{name} needs macOS", release if release[2] else release[:2])


def _cxx_runtimes(closure: Closure) -> Iterator[tuple[Loaded, str, str]]:
    """Each library that needs a C++ runtime which is found, the name that it asks for, and what it would get."""
    not_found = {name for _, name in closure.not_found}
    for user in closure.loaded:
        for name in user.loading.libraries:
            if name not in not_found and (runtime := _CXX_LIBRARY.match(posixpath.basename(name))):
                yield user, name, f"a shipped {runtime[1]}" if name in closure.by_name else f"the system's {runtime[1]}"


def _too_new(user: Loaded, library: str, glibc: tuple[int, ...]) -> str | None:
    """The newest version that `user` needs of libstdc++, if a system with that glibc may lack it."""
    for family, newest in newest_libstdcxx(glibc).items():
        versions = (name.removeprefix(f"{family}_") for name in user.loading.needed_versions.get(library, ()))
        needed = max(versions, key=version_numbers, default="")
        if version_numbers(needed) > newest:
            return f"{family}_{needed}"
    return None
