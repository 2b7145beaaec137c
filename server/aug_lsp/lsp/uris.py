"""Converts between URIs and paths. Files are compared by real path, and answers use the client's own spelling."""

import os
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

from pygls.uris import to_fs_path


class Uris:
    def __init__(self) -> None:
        self._folders: dict[Path, str] = {}

    def learn(self, uri: str) -> Path | None:
        """Like `path_of`, and remembers how the client spells this path and the folders above it."""
        path = above = path_of(uri)
        spelling = uri.rstrip("/")
        while above is not None and above != above.parent and path_of(spelling) == above:
            self._folders[above] = spelling
            above, spelling = above.parent, spelling.rpartition("/")[0]
        return path

    def forget_retargeted(self) -> None:
        """Drop the spellings that now lead elsewhere."""
        self._folders = {path: spelling for path, spelling in self._folders.items() if path_of(spelling) == path}

    def spell(self, path: Path) -> str:
        for known in (path, *path.parents):
            if (spelling := self._folders.get(known)) is not None:
                return "/".join([spelling, *(quote(os.fsencode(part)) for part in path.parts[len(known.parts) :])])
        return path.as_uri()


def path_of(uri: str) -> Path | None:
    """The real path that a URI names. None if it names no local file."""
    try:
        parts = urlsplit(uri)
        if parts.scheme.lower() != "file":
            return None
        if os.name == "nt":
            name = to_fs_path(uri) or ""
        else:
            # pygls would lose the bytes of a name that is not UTF-8.
            name = os.fsdecode(unquote_to_bytes(parts.path)) if parts.netloc in ("", "localhost") else ""
        return Path(os.path.realpath(name)) if os.path.isabs(name) else None
    except ValueError:
        return None
