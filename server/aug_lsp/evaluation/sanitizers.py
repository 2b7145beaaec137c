"""Runs libraries that were built with sanitizers. Such a library needs its runtime in the process from the start."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.ffi.dependencies import dependency_files
from aug_lsp.project.libraries import binary
from aug_lsp.project.snapshot import Snapshot

_PRELOAD = "LD_PRELOAD"
_RUNTIME = re.compile(r"lib(?:clang_rt\.)?(asan|ubsan|tsan|hwasan)[-._]")
_CPP_RUNTIME = re.compile(r"lib(?:stdc\+\+|c\+\+abi)\.so")
_HOOK = re.compile(r"__(asan|ubsan|tsan|msan|hwasan)_")
_UNSUPPORTED = {"tsan": "ThreadSanitizer", "msan": "MemorySanitizer", "hwasan": "HWAddressSanitizer"}
_CLANG_RUNTIMES = {"asan": "asan", "ubsan": "ubsan_standalone"}

# aug-lsp looks the frames up itself, and records crashes as it does in any build. Users may override these.
_DEFAULTS = (
    "symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:allocator_may_return_null=1:"
    "detect_leaks=0:print_stacktrace=1"
)
# The first report ends the process, so that it is the last thing on standard error, in a known form.
_FIXED = "halt_on_error=1:log_path=stderr:color=never:stack_trace_format='    #%n %p (%m+%o)'"
_ADDRESS_DEFAULTS = "print_legend=0:detect_stack_use_after_return=1"


def runtimes_for(snapshot: Snapshot, library: Path) -> tuple[str, ...]:
    """The files to preload for a library, or none if neither it nor a dependency is sanitized.

    Raises `CannotEvaluate`. The files may be the project's own, so ask only about a library that may run.
    """
    needed = dependency_files(library)
    linked = {found[1]: (name, file) for name, file in needed.items() if (found := _RUNTIME.match(name))}
    imports = (name for image in binary(snapshot, library).images if image.loading for name in image.loading.imports)
    kinds = {*linked, *(found[1] for found in map(_HOOK.match, imports) if found)}
    preloaded = {found[1] for found in _RUNTIME.finditer(os.environ.get(_PRELOAD, ""))}
    for kind in sorted(kinds.intersection(_UNSUPPORTED) - preloaded):
        raise CannotEvaluate(
            f"{library.name} was built with {_UNSUPPORTED[kind]}, which cannot start inside Python; "
            "build it plainly, or with -fsanitize=address,undefined"
        )
    if "asan" in kinds and not any(name.startswith("libasan") for name in needed) and "ubsan" not in linked:
        # clang's runtime for addresses includes the other.
        kinds.discard("ubsan")
    runtimes = []
    for kind in sorted(kinds.intersection(_CLANG_RUNTIMES)):
        name, file = linked.get(kind, (None, None))
        runtimes.append(file or _from_compiler(library, kind, name))
    # AddressSanitizer finds `__cxa_throw` only if it is there when the process starts.
    return (*runtimes, *(file for name, file in needed.items() if runtimes and file and _CPP_RUNTIME.match(name)))


def environment_with(runtimes: Sequence[str], environment: Mapping[str, str]) -> Mapping[str, str]:
    """A job's variables, with those that load and set up the runtimes. Raises `CannotEvaluate`."""
    if not runtimes:
        return environment
    # AddressSanitizer must come first.
    ordered = sorted(dict.fromkeys(runtimes), key=lambda runtime: _kind(runtime) != "asan")
    if len(ordered) > 1 and _kind(ordered[1]) == "asan":
        names = " and ".join(map(os.path.basename, ordered[:2]))
        raise CannotEvaluate(f"the libraries need both {names}; build them all with one compiler")
    given = {**os.environ, **environment}

    def joined(*parts: str | None) -> str:
        return ":".join(filter(None, parts))

    return {
        **environment,
        _PRELOAD: joined(*ordered, given.get(_PRELOAD)),
        "ASAN_OPTIONS": joined(_DEFAULTS, _ADDRESS_DEFAULTS, given.get("ASAN_OPTIONS"), _FIXED),
        "UBSAN_OPTIONS": joined(_DEFAULTS, given.get("UBSAN_OPTIONS"), _FIXED),
    }


def _kind(runtime: str) -> str | None:
    found = _RUNTIME.match(os.path.basename(runtime))
    return found[1] if found else None


def _from_compiler(library: Path, kind: str, name: str | None) -> str:
    """Asks the compilers for a runtime that the loader does not find. clang links none into a shared library."""
    from aug_lsp.build.errors import CannotBuild
    from aug_lsp.build.toolchain import compiler, run_tool

    stem = f"libclang_rt.{_CLANG_RUNTIMES[kind]}"
    names = [name] if name else [f"{stem}-{platform.machine()}.so", f"{stem}.so"]
    compilers = [["clang"]]
    with suppress(CannotBuild):
        compilers.insert(0, compiler())
    for words in compilers:
        for candidate in names:
            with suppress(CannotBuild):
                file = run_tool([*words, f"-print-file-name={candidate}"], Path(os.sep)).text.strip()
                if os.path.isabs(file) and os.path.isfile(file):
                    return file
    raise CannotEvaluate(
        f"{library.name} was built with a sanitizer, and its runtime {names[0]} was not found; "
        "install that compiler's sanitizer libraries, and name the compiler with $CC"
    )
