"""What the user has allowed each project to run. It is kept outside every repository, and only a prompt adds to it."""

import json
import os
import tempfile
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.snapshot import FileKind, Snapshot, describe_os_error, stamp


class WayToBuild(Struct, frozen=True):
    command: str | None
    """The exact text that the user saw. None for compiling the project's `sources`."""


class Grant(Struct, frozen=True, omit_defaults=True):
    """A project's consent. Any grant allows file access and plain C calls, as loading a library does."""

    library: tuple[Path, ...] = ()
    """The files of the project's own library. Empty for the bundled one."""
    dependencies: tuple[Path, ...] = ()
    """Libraries of installed packages."""
    build: WayToBuild | None = None
    """Without it nothing is built. Earlier releases ignore this key, so the file's version is still 1."""


class _Stored(Struct):
    version: Literal[1]
    projects: dict[str, Grant]


class CannotStore(Exception):
    """The consent file cannot be read or written. The text is a sentence for the user."""


def consent_file() -> Path:
    # A relative folder would lie in whichever project the server was started in.
    folder = Path(os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME", ""))
    return (folder if folder.is_absolute() else Path.home() / ".local/state") / "aug-lsp/consent.json"


@query
def grant(snapshot: Snapshot, project: Path) -> Grant | None:
    file = consent_file()
    try:
        found = _load(file).get(str(project)) if stamp(snapshot, file).kind is FileKind.FILE else None
    except CannotStore:
        return None
    if found is None:
        return None
    return Grant(_unmoved(snapshot, found.library), _unmoved(snapshot, found.dependencies), found.build)


def store(project: Path, given: Grant | None) -> None:
    """Replace a project's consent, or withdraw it."""
    file = consent_file()
    projects = {key: value for key, value in (_load(file) | {str(project): given}).items() if value is not None}
    stored = msgspec.to_builtins(_Stored(1, projects), enc_hook=str)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            draft = Path(folder, file.name)
            draft.write_text(json.dumps(stored, indent=2) + "\n", encoding="ascii")
            draft.replace(file)
    except OSError as error:
        raise CannotStore(f"{file} cannot be written: {describe_os_error(error)}.") from error


def _load(file: Path) -> dict[str, Grant]:
    try:
        return msgspec.convert(json.loads(file.read_bytes()), _Stored, dec_hook=lambda _, text: Path(text)).projects
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise CannotStore(f"{file} cannot be read: {describe_os_error(error)}.") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise CannotStore(f"{file} is damaged, or from a newer aug-lsp. Mend or delete it.") from error


def _unmoved(snapshot: Snapshot, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    """Drops the paths that have since become links: they lead to files that the user never agreed to."""
    for path in paths:
        stamp(snapshot, path)
    return tuple(path for path in paths if Path(os.path.realpath(path)) == path)
