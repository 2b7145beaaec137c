"""Decodes a manifest that is valid. It mirrors `schemas/aug-package.schema.json`."""

import re
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, field

from aug_lsp.contract.json.decoding import ABSENT, MOST_ITEMS, Closed, decoded, pattern_at, require
from aug_lsp.contract.json.parser import MAX_SAFE_INTEGER

Text = Annotated[str, pattern_at("manifest", "$defs", "text")]
Digest = Annotated[str, pattern_at("manifest", "$defs", "sha256")]
Url = Annotated[str, pattern_at("manifest", "$defs", "url")]
RelativePath = Annotated[str, pattern_at("manifest", "$defs", "path")]
Floor = Annotated[str, pattern_at("manifest", "$defs", "floor")]
Revision = Annotated[
    str, pattern_at("manifest", "$defs", "native", "properties", "upstream", "properties", "sourceRevision")
]
Size = Annotated[int, Meta(ge=1, le=MAX_SAFE_INTEGER)]
Linkage = Literal["dynamic", "static"]

_SOME_ITEMS = Meta(min_length=1, max_length=MOST_ITEMS.max_length)
PROCESSORS = {"aarch64": "arm64", "x86_64": "x64"}
"""The first part of a target triple, with the manifest's `arch` for it."""
SYSTEMS = {
    "apple-darwin": ("macos", "libSystem"),
    "unknown-linux-gnu": ("linux", "glibc"),
    "unknown-linux-musl": ("linux", "musl"),
    "pc-windows-msvc": ("windows", "ucrt"),
}
"""The rest of a triple, with its `os` and `libc`."""


class Target(Closed):
    triple: str
    os: str
    arch: str
    libc: str
    cpu_baseline: Text
    minimum_os: Any = field(default=UNSET, name="minimumOS")
    minimum_libc: Floor = ABSENT
    cxx_runtime: Text = ABSENT
    cxx_abi: Text = field(default=ABSENT, name="cxxABI")
    features: Annotated[list[Text], MOST_ITEMS] = ABSENT

    def __post_init__(self) -> None:
        processor, _, system = self.triple.partition("-")
        require(
            self.arch == PROCESSORS.get(processor),
            (self.os, self.libc) == SYSTEMS.get(system),
            self.os != "macos" or decoded(self.minimum_os, Floor) is not None,
            (self.libc == "glibc") == (self.minimum_libc is not None),
        )


class Link(Closed):
    kind: Linkage
    libraries: Annotated[list[RelativePath], _SOME_ITEMS]


class Runtime(Closed):
    files: Annotated[list[RelativePath], MOST_ITEMS]
    relocation: Literal["loader-relative"]
    closure_manifest: RelativePath = ABSENT


class Component(Closed):
    id: Text
    version: Text
    compatibility_key: Text
    linkage: Linkage
    required: bool


class Artifact(Closed):
    id: Text
    target: Target
    url: Url
    sha256: Digest
    maximum_download_bytes: Size
    maximum_unpacked_bytes: Size
    link: Link
    runtime: Runtime
    components: Annotated[list[Component], MOST_ITEMS]
    file_manifest: RelativePath
    provenance: RelativePath
    notices: RelativePath
    file_manifest_sha256: Digest = ABSENT


class Upstream(Closed):
    repository: Url
    version: Text
    source_revision: Revision


class SourceBuild(Closed):
    recipe: RelativePath
    inputs: RelativePath
    tools: Annotated[list[Text], MOST_ITEMS]
    automatic: bool

    def __post_init__(self) -> None:
        require(not self.automatic)


class Native(Closed):
    profile: Literal["aug-native-abi-1"]
    bindings: Literal["native.abi.json"]
    bindings_sha256: Digest
    upstream: Upstream
    artifacts: Annotated[list[Artifact], _SOME_ITEMS]
    source_build: SourceBuild = ABSENT


class Root(Struct):
    format: Literal[1, 2]
    name: Annotated[str, pattern_at("manifest", "properties", "name")]
    version: Annotated[str, pattern_at("manifest", "properties", "version")]
    compiler: str
    source: Annotated[str, pattern_at("manifest", "properties", "source")]
    dependencies: dict[str, str] | None = None
    native: Native = ABSENT

    def __post_init__(self) -> None:
        require((self.format == 2) == (self.native is not None))
        # The pattern that also allows ranges and pre-releases is slow to compile.
        if not _is_release(self.compiler):
            any_compiler: Any = Annotated[str, pattern_at("manifest", "properties", "compiler")]
            require(decoded(self.compiler, any_compiler) is not None)
        if self.dependencies:
            # Few packages have any, and these patterns are slow to compile.
            alias = pattern_at("manifest", "properties", "dependencies", "propertyNames")
            specifier = pattern_at("manifest", "properties", "dependencies", "additionalProperties")
            valid = decoded(self.dependencies, dict[Annotated[str, alias], Annotated[str, specifier]])
            require(valid is not None, "august" not in self.dependencies)


def _is_release(version: str) -> bool:
    """Whether it is three numbers, such as `0.23.0`."""
    return re.fullmatch(r"(?:(?:0|[1-9][0-9]*)\.){3}", f"{version}.") is not None
