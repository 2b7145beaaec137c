"""Says what to install when a tool or a library is missing."""

import sys

_TOOLS = {"C": ("gcc", "gcc"), "C++": ("g++", "gcc-c++"), "pkg-config": ("pkg-config", "pkgconf-pkg-config")}
"""Each tool's package on Debian and on Fedora."""

_LIBRARIES = {
    ("z", "zlib", "zlib.h"): ("zlib1g-dev", "zlib-devel", "zlib"),
    ("sqlite3", "sqlite3.h"): ("libsqlite3-dev", "sqlite-devel", "sqlite"),
    ("zstd", "libzstd", "zstd.h"): ("libzstd-dev", "libzstd-devel", "zstd"),
    ("pq", "libpq", "libpq-fe.h"): ("libpq-dev", "libpq-devel", "libpq"),
    ("pcre2-8", "libpcre2-8", "pcre2.h"): ("libpcre2-dev", "pcre2-devel", "pcre2"),
    ("ssl", "crypto", "openssl", "libssl", "libcrypto"): ("libssl-dev", "openssl-devel", "openssl"),
    ("lzma", "liblzma", "lzma.h"): ("liblzma-dev", "xz-devel", "xz"),
    ("bz2", "bzip2", "bzlib.h"): ("libbz2-dev", "bzip2-devel", "bzip2"),
}
"""By its names for the linker, pkg-config and `#include`: a library's package on Debian, Fedora and Homebrew."""


def how_to_install_tool(tool: str) -> str:
    """`tool` is "C" or "C++" for a compiler, or "pkg-config"."""
    if sys.platform == "darwin":
        return "`brew install pkgconf`" if tool == "pkg-config" else "`xcode-select --install`"
    return _on_linux(*_TOOLS[tool])


def how_to_install_library(name: str) -> str:
    """Advice for a name that was given to `-l`, pkg-config or `#include`."""
    stem = name.partition("/")[0]
    for names, (debian, fedora, homebrew) in _LIBRARIES.items():
        if stem in names:
            command = f"`brew install {homebrew}`" if sys.platform == "darwin" else _on_linux(debian, fedora)
            return f"install it with {command}"
    stem = stem.removeprefix("lib").removesuffix(".hpp").removesuffix(".h").lower()
    return f"install the library's development package, which on Debian has a name like `lib{stem}-dev`"


def _on_linux(debian: str, fedora: str) -> str:
    return f"`apt install {debian}` or `dnf install {fedora}`"
