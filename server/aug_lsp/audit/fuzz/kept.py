"""Keeps failures in the user's cache, as saved traces, so that the next run tries them first."""

import os
from contextlib import suppress
from pathlib import Path

from aug_lsp.build.cache import cache_folder, digest, project_folder
from aug_lsp.replay import saved
from aug_lsp.replay.program import Program, Refusal

_MOST_KEPT = 30


class Kept:
    def __init__(self, root: Path) -> None:
        self.folder = cache_folder() / "failures" / project_folder(root).name

    def programs(self) -> list[Program]:
        """The newest first. A file that cannot be read is passed over, as anything in a cache may be."""
        programs = []
        for path in self._traces():
            with suppress(OSError, Refusal):
                programs += saved.from_json(path.read_bytes())
        return programs

    def add(self, name: str, program: Program, test: str | None) -> Path:
        """Returns the trace's path. Any test lies beside it, with the suffix `.aug`. Raises `OSError`."""
        text = saved.to_json([program])
        path = self.folder / f"{name[:100]}-{digest(text)[:6]}.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        _write(path, text)
        if test is not None:
            _write(path.with_suffix(".aug"), test + "\n")
        return path

    def forget_oldest(self, spared: int) -> None:
        """Stay within the limit, but keep at least the `spared` newest."""
        for path in self._traces()[max(_MOST_KEPT, spared) :]:
            with suppress(OSError):
                path.unlink()
                path.with_suffix(".aug").unlink()

    def _traces(self) -> list[Path]:
        try:
            return sorted(self.folder.glob("*.json"), key=lambda path: (-path.stat().st_mtime_ns, path.name))
        except OSError:
            return []


def _write(path: Path, text: str) -> None:
    """Another run may be reading the file, so it appears whole or not at all."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_bytes(text.encode())
    draft.replace(path)
