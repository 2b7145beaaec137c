"""Finds the folder on this machine that a dependency's specifier stands for. It never uses the network."""

import os
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.project.discovery import folders_above
from aug_lsp.project.git import remote_urls
from aug_lsp.project.layout import LOCK
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, enclosing_package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, exists

_NPM = r"(npm:@?[^@]+)@(.*)"
# Both `scheme://user@host:port/path` and git's short `user@host:path`.
_ADDRESS = r"(?:[\w+]+://)?(?:[^@/]*@)?(?P<host>[^:/]*)(?::\d+(?=/))?[:/](?P<path>.*)"


class InPlace(Struct, frozen=True):
    package: Package
    found_by: Literal["path", "setting", "repository"]
    doubt: str | None = None
    """Why the compiler may use other sources than the folder's. None if there is no reason to think so."""


def named_folder(snapshot: Snapshot, consumer: Package, alias: str, specifier: str) -> Path | None:
    """The folder that the settings give for a dependency, or else the one that its specifier is the path of."""
    if mapped := _mapped_folder(snapshot, consumer, alias, specifier):
        return mapped
    path = specifier.removeprefix("file:")
    if not (path.startswith(".") or os.path.isabs(path)) or path.endswith(".tgz") or "\0" in path:
        return None
    return Path(os.path.realpath(consumer.root / path))


@query
def in_place(snapshot: Snapshot, consumer: Package, alias: str, specifier: str) -> InPlace | None:
    """The package on this machine that a dependency stands for, whether or not a copy is installed too."""
    if consumer.kind == "loose" or not consumer.is_editable:
        return None
    folder = named_folder(snapshot, consumer, alias, specifier)
    if folder is None:
        return _in_same_repository(snapshot, consumer, specifier) if consumer.kind == "application" else None
    package = library_at(snapshot, folder)
    if package is None or package == consumer:
        return None
    return InPlace(package, "setting" if _mapped_folder(snapshot, consumer, alias, specifier) else "path")


def library_at(snapshot: Snapshot, folder: Path) -> Package | None:
    found = enclosing_package(snapshot, folder)
    return found if found is not None and found.root == folder and found.kind == "library" else None


def _mapped_folder(snapshot: Snapshot, consumer: Package, alias: str, specifier: str) -> Path | None:
    folders = settings(snapshot, consumer.root).dependencies
    return next((folders[key] for key in (alias, specifier, _split_pin(specifier)[0]) if key in folders), None)


def _split_pin(specifier: str) -> tuple[str, str]:
    """A specifier without its version or revision, and that pin, which may be empty."""
    if npm := re.fullmatch(_NPM, specifier):
        return npm[1], npm[2]
    source, _, pin = specifier.partition("#")
    return source, pin


def _in_same_repository(snapshot: Snapshot, program: Package, specifier: str) -> InPlace | None:
    """The package that a program imports by its published address, if the program lies in that repository."""
    source, pin = _split_pin(specifier)
    wanted = tuple(source.removeprefix("npm:").split("/")) if source.startswith("npm:") else _address(source)
    above = folders_above(snapshot, program.root)
    top = next((folder for folder in (*above, program.root) if exists(snapshot, folder / ".git")), None)
    remotes = [_address(url) for url in remote_urls(snapshot, top)] if top else []
    for remote in filter(None, remotes):
        # What follows the repository's address is the package's folder in it.
        inner = wanted[len(remote) :]
        is_inside = top and _folded(wanted[: len(remote)]) == _folded(remote) and ".." not in inner
        if top and is_inside and (package := library_at(snapshot, top.joinpath(*inner))):
            return InPlace(package, "repository", _version_doubt(snapshot, program, package, pin))
    for folder in reversed(above) if top else program.root.parents:
        package, found = library_at(snapshot, folder), manifest(snapshot, folder)
        name = _folded(tuple(found.name.split("/"))) if found and found.name else ()
        if package and name and _folded(wanted[-len(name) :]) == name:
            # A name without a scope is weak evidence when git names another repository, as it does in a fork.
            is_weak = len(name) == 1 and remotes and not source.startswith("npm:")
            doubt = "only the package's name says that it is the same" if is_weak else None
            return InPlace(package, "repository", _version_doubt(snapshot, program, package, pin) or doubt)
    return None


def _version_doubt(snapshot: Snapshot, program: Package, package: Package, pin: str) -> str | None:
    found = manifest(snapshot, package.root)
    version = found.version if found else None
    if not pin:
        return f"{LOCK} may pin another version" if exists(snapshot, program.root / LOCK) else None
    if pin.removeprefix("v") == version:
        return None
    return f"it is pinned to `{pin}` and the folder holds {version or 'an unknown version'}"


def _address(url: str) -> tuple[str, ...]:
    """A repository's host and the segments of its path, however its URL is spelt. Empty if it is no URL."""
    found = re.fullmatch(_ADDRESS, url)
    if found is None or "\0" in url:
        return ()
    return found["host"], *(segment.removesuffix(".git") for segment in found["path"].split("/") if segment)


def _folded(segments: tuple[str, ...]) -> tuple[str, ...]:
    """Segments as they are compared: hosts ignore case, and a name's scope is written `@owner`."""
    return tuple(segment.removeprefix("@").lower() for segment in segments)
