"""`bindingsSha256` against the descriptor's bytes."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.digests import sha256_of
from aug_lsp.base.text import count_crlf
from aug_lsp.contract.descriptor import Descriptor
from aug_lsp.contract.json.edits import set_member
from aug_lsp.contract.manifest import DIGEST, Manifest
from aug_lsp.project.git import git_converts
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import descriptor
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.json_files import manifest_of
from aug_lsp.rules.rule import Rule

STALE_DIGEST = Rule(
    "manifest/digest",
    Severity.ERROR,
    """
    ## What it finds
    `bindingsSha256` is not the SHA-256 of `native.abi.json`.

    The manifest pins the descriptor's exact bytes, so any edit makes the digest stale, even one to spaces.

    ## Why it matters
    The compiler drops the whole manifest, and reports errors that have nothing to do with the cause.

    ## Example
    ```diff
    --- aug-package.json
    -    "bindingsSha256": "0000000000000000000000000000000000000000000000000000000000000000",
    +    "bindingsSha256": "f07b8cab89ad7cfe368edcd9daf87ecc810adb6a2eed1f446d7b71fb664e91f5",
    ```

    ## Fix
    Safe. The fix re-pins the digest, and every fix that edits the descriptor does the same. Neither happens when the
    file differs only by its line ends, or has line ends that git will convert: the new digest would be right for this
    copy alone. Put `native.abi.json text eol=lf` in `.gitattributes` and save the file with LF.
    """,
)
_KEEP_LF = f"put `{DESCRIPTOR} text eol=lf` in .gitattributes and save the file with LF line ends"


def check_digest(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    pinned = manifest_of(snapshot, package)
    found = descriptor(snapshot, package.root) if pinned else None
    if pinned is None or pinned.digest is None or found is None:
        return
    source = found.document.source
    actual = sha256_of(source.data)
    if actual == pinned.digest:
        return
    location = pinned.document.locate(DIGEST)
    ends, is_converted = pinned_line_ends(pinned, source.data), git_converts(snapshot, source.path, source.data)
    remark = f"its SHA-256 is {actual}"
    if ends == "LF":
        remark = "this copy has CRLF line ends"
    elif ends or is_converted:
        # Users copy this digest into the manifest, so show the one that is right in every clone.
        with_lf = sha256_of(source.data.replace(b"\r\n", b"\n"))
        remark = f"with LF line ends, its SHA-256 is {with_lf}"
    related = [Note(found.document.anchor(()), remark)]
    if ends:
        message = f"`bindingsSha256` fits `{DESCRIPTOR}` with {ends} line ends, but this copy has others"
        advice = _KEEP_LF if ends == "LF" else f"{_KEEP_LF}, then pin the new digest by hand"
        yield STALE_DIGEST.at(location, message, related=related, help=advice)
        return
    message = f"`bindingsSha256` is stale: `{DESCRIPTOR}` has changed since it was pinned"
    advice = f"git converts this file's line ends, so before re-pinning {_KEEP_LF}"
    yield STALE_DIGEST.at(
        location,
        message,
        related=related,
        fixes=[pin(snapshot, pinned, source.data, actual) if found.document.has_value else None],
        help=advice if is_converted else None,
    )


def repin_fix(snapshot: Snapshot, pinned: Manifest, found: Descriptor) -> Fix | None:
    return pin(snapshot, pinned, found.document.source.data) if found.document.has_value else None


def pin(snapshot: Snapshot, pinned: Manifest, data: bytes, digest: str | None = None) -> Fix | None:
    """Pins the descriptor bytes `data`, unless git will change them. Pass their `digest` if it is known."""
    if git_converts(snapshot, pinned.document.source.path.with_name(DESCRIPTOR), data):
        return None
    edits = set_member(pinned.document, ("native",), "bindingsSha256", digest or sha256_of(data), after="bindings")
    return Fix("Re-pin the digest", edits, safe=True)


def pinned_line_ends(pinned: Manifest, data: bytes) -> str | None:
    """Returns "LF" or "CRLF" if converting `data` to those line ends would give the pinned digest."""
    with_lf = data.replace(b"\r\n", b"\n") if count_crlf(data) else data
    variants = {"LF": with_lf, "CRLF": with_lf.replace(b"\n", b"\r\n")}
    fitting = (name for name, other in variants.items() if other != data and sha256_of(other) == pinned.digest)
    return next(fitting, None)
