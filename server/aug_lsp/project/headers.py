"""Which files may be a package's C headers. Every check asks this, so it imports no reader."""

from aug_lsp.base.memo import query
from aug_lsp.project.header_search import HeaderFiles, headers_under
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot


@query
def header_files(snapshot: Snapshot, package: Package) -> HeaderFiles:
    """The files that may be a package's headers. An installed package has none, even with `--header`."""
    if package.kind != "library" or package.installed_in or not is_native(snapshot, package.root):
        return HeaderFiles()
    if named := settings(snapshot, package.root).headers:
        return HeaderFiles(named=tuple(dict.fromkeys(named)))
    return headers_under(snapshot, package.root)
