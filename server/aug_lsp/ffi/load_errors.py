"""Error messages for a library that cannot be loaded, with advice on fixing it."""

import re
import struct
import sys
from pathlib import Path

from aug_lsp.ffi.errors import BrokenLibrary, Unavailable

LINKED_MARK = "aug_lsp_linked"
"""A symbol of each library that aug-lsp has linked out of other files."""
_ELF_64 = b"\x7fELF\x02\x01"
_ELF_SECTION_TABLE = struct.Struct("<40xQ10xHH2x")
_UNDEFINED = r"undefined symbol: ([^\s,]+)|: (\S+): symbol not found|flat namespace '_(\S+)'|Symbol not found: _(\S+)"
_BUILD_COMMANDS = {
    "win32": "cl /LD adapter.c",
    "darwin": "cc -dynamiclib -undefined dynamic_lookup adapter.c -o libadapter.dylib",
}


def refuse_unloadable(path: Path) -> None:
    """Raises `BrokenLibrary` for files that must not reach `dlopen`: it hangs on a pipe and crashes on a cut file."""
    try:
        if not path.is_file():
            raise BrokenLibrary(f"the library `{path}` {'is not a file' if path.exists() else 'does not exist'}")
        with path.open("rb") as file:
            head = file.read(_ELF_SECTION_TABLE.size)
        size = path.stat().st_size
    except OSError as error:
        raise BrokenLibrary(f"the library `{path}` cannot be read: {error.strerror}") from None
    # Linkers write the section table last. The full reader takes longer to import than a test case takes to run.
    if head.startswith(_ELF_64) and len(head) == _ELF_SECTION_TABLE.size:
        offset, entry_size, count = _ELF_SECTION_TABLE.unpack(head)
        if offset + entry_size * count > size:
            raise BrokenLibrary(f"the library `{path}` is cut short; build or download it again")


def loading_failure(path: Path, error: Exception) -> Unavailable:
    """The exception for a loader error. A static archive or another target's library is only `Unavailable`."""
    from aug_lsp.contract.binary.reader import read_binary
    from aug_lsp.project.libraries import loading_obstacle

    found = read_binary(path)
    if obstacle := loading_obstacle(found):
        return (BrokenLibrary if found.damaged else Unavailable)(f"the library `{path}` {obstacle}; {how_to_build()}")
    is_archive = any(LINKED_MARK in image.symbols for image in found.images)
    return BrokenLibrary(f"the library `{path}` {_loader_complaint(str(error), is_archive)}")


def how_to_build() -> str:
    command = _BUILD_COMMANDS.get(sys.platform, "cc -shared -fPIC adapter.c -o libadapter.so")
    return f"build a shared library for this machine, as with `{command}`"


def _loader_complaint(text: str, is_archive: bool) -> str:
    """Rewords the loader errors of glibc, musl and macOS with advice. Any other text is quoted as it is."""
    from aug_lsp.contract.binary.platforms import how_to_link_cxx_runtime, is_from_cxx_runtime

    if found := re.search(r"(?:^(.+?): cannot open shared|loading shared library (.+?):|not loaded: (.+))", text):
        return (
            f"needs `{found[found.lastindex or 0]}`, which was not found; "
            "name that library too, or link with -Wl,-rpath and its folder"
        )
    if found := re.search(_UNDEFINED, text):
        symbol = found[found.lastindex or 0]
        is_cxx = is_from_cxx_runtime(symbol)
        advice = how_to_link_cxx_runtime(is_archive) if is_cxx else "link it with the library that does"
        return f"uses `{symbol}`, which nothing defines; {advice}"
    return f"cannot be loaded: {text}"
