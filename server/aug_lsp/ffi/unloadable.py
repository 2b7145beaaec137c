"""Why a file cannot be loaded, and what to do about it."""

from pathlib import Path

from aug_lsp.ffi.errors import Unavailable


def refuse_unloadable(path: Path) -> None:
    if not path.is_file():
        raise Unavailable(f"the library `{path}` {'is not a file' if path.exists() else 'does not exist'}")


def why_loading_failed(path: Path, error: Exception) -> str:
    return f"the library `{path}` cannot be loaded: {error}"
