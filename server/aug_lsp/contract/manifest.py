"""Reads `aug-package.json`: whatever can be understood, and every fault that the file alone shows."""

from typing import Any

from msgspec import Struct

from aug_lsp.base.text import Source
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault, objects_in
from aug_lsp.contract.manifest_faults import manifest_faults

DIGEST: Pointer = ("native", "bindingsSha256")
ARTIFACTS: Pointer = ("native", "artifacts")


class Target(Struct, frozen=True):
    """A field is None when its key is absent or has a fault."""

    triple: str | None = None
    os: str | None = None
    arch: str | None = None
    libc: str | None = None
    minimum_libc: str | None = None
    minimum_os: str | None = None
    cxx_runtime: str | None = None


class Artifact(Struct, frozen=True):
    index: int
    id: str | None
    sha256: str | None
    link_kind: str | None
    libraries: tuple[str, ...]
    """The valid paths only, so none points outside the archive."""
    target: Target
    runtime_files: tuple[str, ...] = ()
    file_manifest: str | None = None

    @property
    def pointer(self) -> Pointer:
        return (*ARTIFACTS, self.index)


class Manifest(Struct, frozen=True):
    """A field is None, or leaves an item out, when its key is absent or has a fault."""

    document: JsonDocument
    faults: tuple[Fault, ...]
    name: str | None
    version: str | None
    source_folder: str | None
    dependencies: dict[str, str]
    is_native: bool
    """Whether it has a `native` section or format 2."""
    digest: str | None
    artifacts: tuple[Artifact, ...]


def read_manifest(source: Source) -> Manifest:
    document = JsonDocument(source)
    faults = manifest_faults(document)
    faulty = {pointer for fault in faults for pointer in fault.about}

    def text(*pointer: str | int) -> str | None:
        value = document.get(pointer)
        return value if isinstance(value, str) and pointer not in faulty else None

    def texts(*pointer: str | int) -> tuple[str, ...]:
        return tuple(filter(None, (text(*pointer, step) for step in _steps(document.get(pointer)))))

    def artifact(index: int) -> Artifact:
        at = (*ARTIFACTS, index)
        keys = ("triple", "os", "arch", "libc", "minimumLibc", "minimumOS", "cxxRuntime")
        target = Target(*(text(*at, "target", key) for key in keys))
        return Artifact(
            index,
            id=text(*at, "id"),
            sha256=text(*at, "sha256"),
            link_kind=text(*at, "link", "kind"),
            libraries=texts(*at, "link", "libraries"),
            target=target,
            runtime_files=texts(*at, "runtime", "files"),
            file_manifest=text(*at, "fileManifest"),
        )

    aliases = document.get(("dependencies",))
    return Manifest(
        document,
        faults,
        name=text("name"),
        version=text("version"),
        source_folder=text("source"),
        # An alias with a bad specifier is still declared: its imports are not a second mistake.
        dependencies={alias: str(value) for alias, value in aliases.items()} if isinstance(aliases, dict) else {},
        is_native=document.get(("native",)) is not None or document.get(("format",)) == 2,
        digest=text(*DIGEST),
        artifacts=tuple(artifact(index) for index, _ in objects_in(document.get(ARTIFACTS))),
    )


def _steps(items: Any) -> range:
    return range(len(items) if isinstance(items, list) else 0)
