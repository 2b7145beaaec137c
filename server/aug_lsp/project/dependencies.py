"""What a package depends on, and where `aug install` put it. Only the lock says which copy is current."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from aug_lsp.base.memo import query
from aug_lsp.base.text import Source
from aug_lsp.contract.json.parser import parse
from aug_lsp.project.layout import INSTALLED, LOCK
from aug_lsp.project.main_yaml import configuration
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package, enclosing_package
from aug_lsp.project.snapshot import Snapshot, read

_LOCK_PATH = re.compile(r"[^/\\:\0]+(/[^/\\:\0]+)*")


class NotInstalled(Struct, frozen=True):
    reason: str


class _Lock(Struct, frozen=True):
    specifications: Mapping[str, str]
    roots: Mapping[str, str]
    dependencies: Mapping[str, Mapping[str, str]]
    """Each installed package's own dependencies, by that package's path."""


def url_alias(url: str) -> str:
    return "url_" + hashlib.sha256(url.encode("utf-8", "replace")).hexdigest()[:20]


@query
def declared_dependencies(snapshot: Snapshot, root: Path) -> Mapping[str, str]:
    """Each alias with its specifier."""
    found = manifest(snapshot, root)
    return {**configuration(snapshot, root).packages, **(found.dependencies if found else {})}


@query
def dependency(snapshot: Snapshot, package: Package, name: str, quoted: bool) -> Package | NotInstalled | None:
    """What the first segment of an import stands for; None when it is not a dependency at all."""
    alias = url_alias(name) if quoted else name
    specifier = name if quoted else declared_dependencies(snapshot, package.root).get(alias)
    if specifier is None:
        return None
    consumer = package.installed_in or package.root
    lock = _lock(snapshot, consumer)
    if isinstance(lock, NotInstalled):
        return lock
    if package.installed_in:
        path = lock.dependencies.get(package.root.relative_to(consumer / INSTALLED).as_posix(), {}).get(alias)
    else:
        path = lock.roots.get(alias)
        if path is not None and lock.specifications.get(alias, specifier) != specifier:
            return NotInstalled(f"{LOCK} holds another version of it")
    if path is None:
        return NotInstalled(f"{LOCK} does not list it")
    return _installed_at(snapshot, consumer, path) or NotInstalled(f"it is missing from {INSTALLED}")


@query
def installed_packages(snapshot: Snapshot, package: Package) -> tuple[Package, ...]:
    """Every package in the lock that is there, direct or not."""
    lock = _lock(snapshot, package.root)
    if package.kind == "loose" or isinstance(lock, NotInstalled):
        return ()
    found = (_installed_at(snapshot, package.root, path) for path in lock.dependencies)
    return tuple(installed for installed in found if installed is not None)


def _installed_at(snapshot: Snapshot, consumer: Path, path: str) -> Package | None:
    if not _LOCK_PATH.fullmatch(path) or {".", ".."} & set(path.split("/")):
        return None
    root = consumer / INSTALLED / path
    found = enclosing_package(snapshot, root)
    return found if found is not None and found.root == root else None


@query
def _lock(snapshot: Snapshot, root: Path) -> _Lock | NotInstalled:
    source = read(snapshot, root / LOCK)
    if not isinstance(source, Source):
        return NotInstalled(f"there is no {LOCK}" if source.missing else f"{LOCK} cannot be read: {source.reason}")
    parsed = parse(source)
    if parsed.problem and not parsed.problem.tolerated:
        return NotInstalled(f"{LOCK} is damaged: {parsed.problem.message}")
    lock = parsed.value
    try:
        if lock["format"] == 1:
            dependencies = {str(entry["path"]): _texts(entry["dependencies"]) for entry in lock["packages"]}
            return _Lock(_texts(lock["specifications"]), _texts(lock["roots"]), dependencies)
    except (KeyError, TypeError, AttributeError):
        return NotInstalled(f"{LOCK} is damaged")
    return NotInstalled(f"{LOCK} has a format that aug-lsp does not know")


def _texts(table: Any) -> dict[str, str]:
    return {key: value for key, value in table.items() if isinstance(value, str)}
