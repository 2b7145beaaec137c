"""The paths under which Clang sees the texts of a request. None of them exists on the disk."""

import os
import re
from types import ModuleType

from aug_lsp.contract.header.model import Request
from aug_lsp.contract.header.standard import standard_texts

TEXT_NAME = r"(?:C:)?/files/(\d+)/#text"
"""Matches the path of a text, and captures its number."""


class VirtualFiles:
    """Clang finds an unsaved file only by the very path that it builds: a folder, the host's separator, and the name.

    On Windows that path also needs a drive letter to count as absolute.
    """

    def __init__(self, paths: ModuleType = os.path) -> None:
        self._separator: str = paths.sep
        self._drive = "C:" if paths.sep == "\\" else ""
        self._is_absolute = re.compile(r"[A-Za-z]:[/\\]|[/\\]{2}" if self._drive else "/").match
        self.linked_folder = f"{self._drive}/linked"
        self.standard_folder = f"{self._drive}/standard"

    def text_name(self, file: int) -> str:
        return f"{self._folder(file)}/#text"

    def contents(self, request: Request) -> dict[str, bytes]:
        """Each text has a folder of its own, where every name that it includes leads on to the text that is meant."""
        files = {self.text_name(file): text for file, text in enumerate(request.texts)}
        for includer, include, included in request.links:
            folder = self._folder(includer) if include.quoted else self.linked_folder
            files[self._find(folder, include.name)] = f'#include "{self.text_name(included)}"\n'.encode()
        standard = standard_texts(request.standard)
        return files | {self._find(self.standard_folder, name): text for name, text in standard.items()}

    def _folder(self, file: int) -> str:
        return f"{self._drive}/files/{file}"

    def _find(self, folder: str, name: str) -> str:
        if self._is_absolute(name):
            return name
        return folder + name if name.startswith(("/", self._separator)) else folder + self._separator + name
