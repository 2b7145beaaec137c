"""What every machine of a target can be counted on to have."""

import json
import re
from functools import cache
from pathlib import Path

_SYSTEM_LIBRARIES = {
    # glibc itself loads libgcc_s, to unwind a thread, so no system is without it.
    "glibc": r"lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|nsl|gcc_s|stdc\+\+)\.so\.\d|ld-linux-[\w-]+\.so\.\d",
    "musl": r"libc\.so|(libc\.musl|ld-musl)-\w+\.so\.1",
    "libSystem": r"/usr/lib/.+|/System/Library/.+",
}
# Pairs of a glibc release and the newest libstdc++ in a distribution that shipped with it: CentOS 7, Debian 9,
# Debian 10, Debian 11, RHEL 9, Ubuntu 22.04 and Ubuntu 24.04. Nothing is known about later ones.
_LIBSTDCXX = {
    (2, 17): {"GLIBCXX": (3, 4, 19), "CXXABI": (1, 3, 7)},
    (2, 24): {"GLIBCXX": (3, 4, 22), "CXXABI": (1, 3, 10)},
    (2, 27): {"GLIBCXX": (3, 4, 25), "CXXABI": (1, 3, 11)},
    (2, 31): {"GLIBCXX": (3, 4, 28), "CXXABI": (1, 3, 12)},
    (2, 34): {"GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13)},
    (2, 35): {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13)},
    (2, 39): {"GLIBCXX": (3, 4, 33), "CXXABI": (1, 3, 15)},
}
_FROM_THE_PROGRAM = ("aug_native_cancelled_v1", "aug_execution_current", "aug_task_checkpoint_hook")
_FROM_THE_LINKER = re.compile(r"_GLOBAL_OFFSET_TABLE_|_TLS_MODULE_BASE_|_DYNAMIC|_?(end|edata|etext)")
_FROM_THE_CXX_RUNTIME = re.compile(
    r"_Z(T[VIST])?N?K?(S[tabsiod]|10__cxxabiv1|9__gnu_cxx)|_Z(nw|na|dl|da)|_ZTI(PK?)?[a-z]$|_Unwind_|__gxx_|__cxa_"
)


def is_system_library(name: str, libc: str) -> bool:
    """`name` is as a library asks for it, and `libc` as in the manifest."""
    return bool(re.fullmatch(_SYSTEM_LIBRARIES[libc], name))


def is_always_defined(symbol: str) -> bool:
    """Whether August's program, its linker or a C library defines it. Any name that starts with `__` passes."""
    if symbol in _FROM_THE_PROGRAM or symbol.startswith("__") or _FROM_THE_LINKER.fullmatch(symbol):
        return True
    return symbol in _libc_names()


def is_from_cxx_runtime(symbol: str) -> bool:
    """Whether the C++ library or its unwinder would define it. Rust uses that unwinder too."""
    return bool(_FROM_THE_CXX_RUNTIME.match(symbol))


def how_to_link_cxx_runtime(is_archive: bool) -> str:
    """August's linker adds none: `cxxRuntime` only decides which hosts an artifact fits."""
    if is_archive:
        return (
            "August links no C++ runtime, so list one beside the archive, as in `link.libraries`; "
            "on Linux that is libstdc++.a and libgcc_eh.a"
        )
    return "link it with `c++`, which adds the C++ runtime"


def newest_libstdcxx(glibc: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    """The newest symbol versions that the oldest system with this glibc has. Empty if that is not known."""
    if glibc[:2] > max(_LIBSTDCXX):
        return {}
    return dict(_LIBSTDCXX[max((release for release in _LIBSTDCXX if release <= glibc), default=min(_LIBSTDCXX))])


def version_numbers(text: str) -> tuple[int, ...]:
    """`14.2` as `(14, 2, 0)`. Empty if it is not a version."""
    is_version = re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})*", text)
    return (*map(int, text.split(".")), 0, 0)[:3] if is_version else ()


@cache
def _libc_names() -> frozenset[str]:
    """What `nm -D --defined-only` lists for glibc 2.36 and musl 1.2. A later glibc's symbols come with a version."""
    return frozenset(json.loads(Path(__file__).with_name("libc_names.json").read_bytes()))
