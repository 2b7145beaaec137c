"""Explains the death of a child: what killed it, and the native frames that led there."""

import signal
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.evaluation.child import project_root
from aug_lsp.evaluation.frames import source_location, with_frames, with_help, with_located_frames
from aug_lsp.evaluation.last_words import LastWords, read_last_words
from aug_lsp.ffi.crashes import CrashRecord
from aug_lsp.process.posix import describe_signal
from aug_lsp.project.snapshot import Snapshot

_CRATE_FOLDERS = ("*/Cargo.toml", "*/*/Cargo.toml")


class Death:
    def __init__(self, status: int, last_output: bytes, record: CrashRecord, *, is_sanitized: bool) -> None:
        """`status` is the exit status, negated for a signal."""
        self._status = status
        self._record = record
        self._words = read_last_words(last_output, is_sanitized=is_sanitized, has_aborted=status == -signal.SIGABRT)

    @property
    def is_explained(self) -> bool:
        """Whether the end of the output was understood, so that it need not be quoted."""
        return self._words is not None

    @property
    def cause(self) -> str:
        if self._words is not None:
            return f"the process {self._words.cause}"
        if self._status < 0:
            return f"the process died of {describe_signal(-self._status)}"
        return f"the process exited with status {self._status}"

    def with_places(self, finding: Diagnostic, snapshot: Snapshot) -> Diagnostic:
        words = self._words or LastWords("", "it aborted" if self._status == -signal.SIGABRT else "it crashed")
        shown = finding = with_help(finding, words.detail)
        for event, stack in words.stacks:
            before, shown = shown, with_located_frames(shown, snapshot, stack, event)
            if stack and event == words.event and shown == before:
                shown = with_help(shown, f"{event} outside the library, as when August copies a result")
        if not words.stacks:
            shown = with_frames(shown, snapshot, self._record.code_map, self._record.stack, words.event)
        frames = shown.related[len(finding.related) :]
        if words.place is None or (words.stacks and frames):
            return shown
        # The text's own place needs no debug information. And a panic has unwound its frames before it aborts.
        name, line, column = words.place
        files = _files_named(Path(name), project_root(snapshot, finding.location.path), frames)
        place = next(filter(None, (source_location(snapshot, file, line, column) for file in files)), None)
        if place is None:
            return with_help(shown, f"{words.event} at {name}:{line}")
        return structs.replace(finding, related=(*finding.related, Note(place, f"{words.event} here")))


def _files_named(path: Path, root: Path, frames: tuple[Note, ...]) -> Iterator[Path]:
    """Where a path may lead that is relative to the folder in which the compiler ran."""
    yield from (note.location.path for note in frames if note.location.path.parts[-len(path.parts) :] == path.parts)
    yield root / path
    crates = [manifest.parent / path for pattern in _CRATE_FOLDERS for manifest in root.glob(pattern)]
    if len(present := [file for file in crates if file.is_file()]) == 1:
        yield present[0]
