"""Which files are a package's own library. Nothing is loaded here."""

from pathlib import Path

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.libraries import binary, libraries, loadable
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot

_ADVICE = "build a shared library for this machine, as with `cc -shared -fPIC`, and name it with --library"


class Choice(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    obstacle: str | None = None
    """Why a library that is there cannot be loaded."""
    is_named: bool = False
    """The bundled library never stands in for one that was asked for."""
    is_unreadable: bool = False


@query
def own_library(snapshot: Snapshot, package: Package) -> Choice:
    if not is_native(snapshot, package.root):
        # Plain externs are looked for in these.
        return Choice(settings(snapshot, package.installed_in or package.root).libraries, is_named=True)
    found = loadable(snapshot, package)
    if found.reason is None:
        return Choice(tuple(library.path for library in found.libraries), is_named=found.named)
    is_unreadable = binary(snapshot, libraries(snapshot, package)[0].path).problem is not None
    return Choice((), f"the library {found.reason}; {_ADVICE}", found.named, is_unreadable)
