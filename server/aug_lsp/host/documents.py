"""An open file, and the bytes that its text stands for.

Editors drop a byte order mark, even out line ends, add a last one and mend bad UTF-8 as they read a file. The checks,
the descriptor's digest above all, are about exact bytes, so unedited text counts as the file that it came from.
"""

from pathlib import Path

from aug_lsp.base.text import BOM, Source
from aug_lsp.project.snapshot import Snapshot, Stamp, read_or_empty, stamp


class Document:
    def __init__(self, path: Path, uri: str, version: int, text: bytes) -> None:
        self.path = path
        self.uri = uri
        """The URI exactly as the editor sent it."""
        self.version = version
        self.shown = Source(path, text)
        """The text as the editor holds it."""
        self.is_transcoded = False
        """Whether it stands for a file that is not UTF-8, whose characters have other lengths in the editor."""
        self._disk = b""
        self._disk_stamp: Stamp | None = None
        self._disk_as_shown: bytes | None = None
        self._hides_carriage_returns = False

    @property
    def is_edited(self) -> bool:
        """Whether the text differs from the saved file, as of the last call of `contents`."""
        return self.shown.data != self._disk_as_shown

    def edit(self, version: int, text: bytes) -> None:
        self.version = version
        self.shown = Source(self.path, text)

    def mark_saved(self) -> None:
        self._disk_as_shown = None

    def contents(self, snapshot: Snapshot) -> bytes:
        """The file's bytes if the text is unedited, else those that saving it would write."""
        self._follow_disk(snapshot)
        text = self.shown.data
        if self._disk_as_shown is None and _is_reading_of(text, self._disk):
            self._disk_as_shown = text
            self._hides_carriage_returns = (
                b"\r" not in text and self._disk.count(b"\r\n") == self._disk.count(b"\n") > 0
            )
        self.is_transcoded = not self.is_edited and not _is_utf8(self._disk)
        if not self.is_edited:
            return self._disk
        if self._hides_carriage_returns and b"\r" not in text:
            text = text.replace(b"\n", b"\r\n")
        return BOM + text if self._disk.startswith(BOM) and not text.startswith(BOM) else text

    def _follow_disk(self, snapshot: Snapshot) -> None:
        current = stamp(snapshot, self.path)
        if current == self._disk_stamp:
            return
        self._disk_stamp = current
        disk = read_or_empty(Snapshot(), self.path).data
        if disk != self._disk:
            self._disk, self._disk_as_shown, self._hides_carriage_returns = disk, None, False


def _is_reading_of(text: bytes, disk: bytes) -> bool:
    """Whether `text` is what an editor would show on opening a file with the bytes `disk`."""
    if not disk:
        return False
    if _is_utf8(disk):
        return text == disk or _evened(text) == _evened(disk)
    encodings = ("utf-8", "latin-1", "cp1252", "utf-16")
    return _evened(text) in (_evened(disk.decode(name, "replace").encode("utf-8", "replace")) for name in encodings)


def _evened(text: bytes) -> bytes:
    return text.removeprefix(BOM).replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
