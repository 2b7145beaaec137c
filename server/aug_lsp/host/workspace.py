"""The editor's folders, open files and settings, laid over the snapshot."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from aug_lsp.base.text import Source
from aug_lsp.codegen.c.stubs import SUPPORT_HEADER
from aug_lsp.host.consent import Grant, grant
from aug_lsp.host.documents import Document
from aug_lsp.host.preferences import Preferences
from aug_lsp.ide.names.in_c import native_files
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.layout import CONFIGURATION, DESCRIPTOR, LOCK, MANIFEST, NATIVE_FOLDER, SETTINGS
from aug_lsp.project.native import is_native
from aug_lsp.project.native_code import CODE_SUFFIXES
from aug_lsp.project.packages import Package, enclosing_package, package_of
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, read_or_empty
from aug_lsp.project.sources import source_files

_PROJECT_FILES = (MANIFEST, DESCRIPTOR, SETTINGS, CONFIGURATION, LOCK, "package.json")
_POLL_SECONDS = 1.0
# In a very large workspace the pauses grow, so that polling takes at most this share of the time.
_POLL_SHARE = 0.02


class Workspace:
    def __init__(self) -> None:
        self.snapshot = Snapshot()
        self.folders: list[Path] = []
        self.preferences = Preferences()
        self.is_restricted = False
        """Whether the editor distrusts the workspace. It is fixed for the life of the server."""
        self.documents: dict[Path, Document] = {}
        """The open files, most recently edited last. Of several URIs for one file, the last edited one counts."""
        self.revision = 0
        """Grows whenever an answer may have changed."""
        self.next_poll = time.monotonic() + _POLL_SECONDS
        self.before_poll: Callable[[], None] = lambda: None
        self.by_uri: dict[str, Document] = {}
        """One document for each URI, where `documents` has one for each file."""
        self._disk_is_doubtful = False

    def open(self, document: Document) -> None:
        self.by_uri[document.uri] = document
        self.poll()
        self.update(document)

    def update(self, document: Document) -> None:
        self.documents.pop(document.path, None)
        self.documents[document.path] = document
        self.snapshot.set_buffer(document.path, document.contents(self.snapshot))
        self.revision += 1

    def close(self, document: Document) -> None:
        del self.by_uri[document.uri], self.documents[document.path]
        self.snapshot.set_buffer(document.path, None)
        self.revision += 1
        self.doubt_disk()
        for twin in self.by_uri.values():
            if twin.path == document.path:
                self.update(twin)

    def move(self, document: Document, path: Path) -> None:
        """Points a document at another file, after a symbolic link in its URI was retargeted."""
        moved = Document(path, document.uri, document.version, document.shown.data)
        # Reading the disk may be interrupted, so it comes before anything changes.
        moved.contents(self.snapshot)
        self.close(document)
        self.by_uri[moved.uri] = moved
        self.update(moved)

    def set_folders(self, folders: list[Path]) -> None:
        self.folders = list(dict.fromkeys(folders))
        self.revision += 1

    def set_preferences(self, preferences: Preferences) -> None:
        self.preferences = preferences
        self.snapshot.set_overrides(preferences.overrides)
        self.revision += 1

    def doubt_disk(self) -> None:
        """Notes that files may have changed. The next `catch_up` looks once, however often this is called."""
        self._disk_is_doubtful = True
        self.next_poll = 0

    def catch_up(self) -> None:
        if self._disk_is_doubtful:
            self.poll()

    def poll(self) -> None:
        """Picks up changes on disk now."""
        started = time.thread_time()
        self.before_poll()
        if self.snapshot.refresh():
            self.doubt_disk()
        pause = max(_POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)
        # The flag is cleared last, so that this is repeated if a query below is interrupted.
        if self._disk_is_doubtful:
            self.revision += 1
            for path, document in self.documents.items():
                if (contents := document.contents(self.snapshot)) != self.snapshot.buffers[path]:
                    self.snapshot.set_buffer(path, contents)
        self._disk_is_doubtful = False
        self.next_poll = time.monotonic() + pause

    def source(self, path: Path) -> Source:
        return read_or_empty(self.snapshot, path)

    def consent(self, project: Path) -> Grant | None:
        """What a project may run now. An editor's restricted mode overrides whatever is stored."""
        return None if self.is_restricted else grant(self.snapshot, project)

    def project_of(self, path: Path) -> Package | None:
        """The user's project that holds a file or folder, or that installed it. None where August has no part in it."""
        package = enclosing_package(self.snapshot, path) if os.path.isdir(path) else package_of(self.snapshot, path)
        if package is not None and package.installed_in is not None:
            return enclosing_package(self.snapshot, package.installed_in)
        if package is None or not package.is_editable:
            return None
        return package if package.kind != "loose" or path.suffix == ".aug" or path.name == DESCRIPTOR else None

    def belongs(self, path: Path) -> bool:
        """Whether a file is of a kind that we read, and in a place where we would."""
        if path.suffix == ".aug" or path.name == DESCRIPTOR:
            return True
        package = package_of(self.snapshot, path)
        if path in source_files(self.snapshot, package.root):
            return True
        if path.suffix not in CODE_SUFFIXES:
            return package.kind != "loose" and path.name in _PROJECT_FILES and path.parent == package.root
        chosen = settings(self.snapshot, package.root)
        places = (package.root / NATIVE_FOLDER, *chosen.headers, *chosen.include_folders)
        if path.name == SUPPORT_HEADER:
            places += tuple(source.parent for source in source_files(self.snapshot, package.root))
        return is_native(self.snapshot, package.root) and any(map(path.is_relative_to, places))

    def project_naming(self, header: Path) -> Package | None:
        """The project whose settings or `#include` lines name a header, which may lie anywhere and have any suffix.

        Includes are followed only for open projects: that needs libclang, and no edit starts in another project.
        """
        naming = (each for each in self.projects() if header in settings(self.snapshot, each.root).headers)
        including = (each for each in self.open_projects() if header in native_files(self.snapshot, each.root))
        return next(naming, None) or next(including, None)

    def open_projects(self) -> list[Package]:
        found = (self.project_of(path) for path in self.documents if self.belongs(path))
        return list(dict.fromkeys(package for package in found if package is not None))

    def projects(self) -> Iterator[Package]:
        """Every project. Those of the open files come first, before the folders are searched."""
        seen = self.open_projects()
        yield from seen
        below = (package for folder in self.folders for package in packages_under(self.snapshot, folder))
        yield from (package for package in dict.fromkeys(below) if package not in seen)
