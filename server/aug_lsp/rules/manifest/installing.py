"""Artifacts that the compiler accepts and then cannot install."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_member
from aug_lsp.contract.json.faults import change_to, objects_in, removal, shown, text_at
from aug_lsp.contract.manifest import Artifact
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import manifest_of
from aug_lsp.rules.rule import Rule

UNINSTALLABLE = Rule(
    "manifest/uninstallable",
    Severity.WARNING,
    """
    ## What it finds
    The manifest is valid, but installing one of its artifacts will fail.

    Exactly one artifact must fit the host. None does when `cpuBaseline` is not `armv8-a` or `x86-64`, when a target
    other than macOS has a `minimumOS`, or when `cxxRuntime` and `cxxABI` are not `system-libc++` with `apple-libc++`
    (macOS) or `bundled-libstdc++` with `itanium-cxx11` (Linux). Two artifacts for one triple both fit a recent host,
    since `features` play no part. Required components that share a `compatibilityKey` must have one id and version.

    ## Why it matters
    The package compiles for its author, and then `aug install` fails for its users.

    ## Example
    ```diff
    --- aug-package.json
    -          "cpuBaseline": "x86-64-v3"
    +          "cpuBaseline": "x86-64"
    ```

    ## Fix
    Unsafe. The fixes change the target's keys, and the library has to be built to match.
    """,
)
_BASELINES = {"arm64": "armv8-a", "x64": "x86-64"}
_CXX = {"macos": ("system-libc++", "apple-libc++"), "linux": ("bundled-libstdc++", "itanium-cxx11")}
_NEVER = "no host will select this artifact"


def check_installing(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    found = manifest_of(snapshot, package)
    if found is None:
        return
    document = found.document
    selectable: dict[str, Pointer] = {}
    for artifact in found.artifacts:
        yield from _conflicts(document, artifact)
        if artifact.target.triple is None:
            continue
        reasons = list(_never_selected(document, artifact))
        yield from reasons
        triple = (*artifact.pointer, "target", "triple")
        if not reasons and (first := selectable.setdefault(artifact.target.triple, triple)) != triple:
            yield UNINSTALLABLE.at(
                document.locate(triple),
                f"a recent `{artifact.target.triple}` host fits two artifacts, and installing needs exactly one",
                related=[Note(document.locate(first), "the other one")],
                help="neither `features` nor a higher minimum version breaks the tie",
            )


def _never_selected(document: JsonDocument, artifact: Artifact) -> Iterator[Diagnostic]:
    at, system = (*artifact.pointer, "target"), artifact.target.os
    target = document.get(at)

    def unless(key: str, wanted: str) -> Iterator[Diagnostic]:
        if (written := text_at(target, key)) and written != wanted:
            message = f"{_NEVER}: `{key}` is {shown(written)}, and hosts ask for `{wanted}`"
            fix = change_to(document, (*at, key), wanted)
            yield UNINSTALLABLE.at(document.locate((*at, key)), message, fixes=[fix])

    def because_of(key: str, reason: str) -> Diagnostic:
        fix = removal(document, (*at, key))
        return UNINSTALLABLE.at(document.locate_key((*at, key)), f"{_NEVER}: {reason}", fixes=[fix])

    if artifact.target.arch is not None:
        yield from unless("cpuBaseline", _BASELINES[artifact.target.arch])
    if system not in (None, "macos") and target.get("minimumOS"):
        yield because_of("minimumOS", "only macOS hosts can meet a `minimumOS`")
    if system is None or not text_at(target, "cxxRuntime"):
        return
    if system not in _CXX:
        yield because_of("cxxRuntime", "Windows hosts accept no `cxxRuntime`")
        return
    runtime, abi = _CXX[system]
    yield from unless("cxxRuntime", runtime)
    yield from unless("cxxABI", abi)
    if "cxxABI" not in target:
        fix = Fix("Add `cxxABI`", set_member(document, at, "cxxABI", abi, after="cxxRuntime"))
        message = f"{_NEVER}: a `cxxRuntime` needs the `cxxABI` `{abi}`"
        yield UNINSTALLABLE.at(document.locate_key((*at, "cxxRuntime")), message, fixes=[fix])


def _conflicts(document: JsonDocument, artifact: Artifact) -> Iterator[Diagnostic]:
    at = (*artifact.pointer, "components")
    seen: dict[str, tuple[int, str]] = {}
    for index, component in objects_in(document.get(at)):
        key, name, version = (text_at(component, field) for field in ("compatibilityKey", "id", "version"))
        if key and name and version and component.get("required") is True:
            first, other = seen.setdefault(key, (index, this := f"{name} {version}"))
            if other != this:
                yield UNINSTALLABLE.at(
                    document.locate((*at, index, "compatibilityKey")),
                    f"{shown(this)} and {shown(other)} are both required under the compatibility key {shown(key)}",
                    related=[Note(document.anchor((*at, first)), "the other component")],
                )
