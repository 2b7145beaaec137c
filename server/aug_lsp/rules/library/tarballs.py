"""An artifact's `.tar.gz` against the manifest: the tests that `aug install` makes before it accepts a download."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.text import Source
from aug_lsp.base.wording import counted, some_of
from aug_lsp.contract.binary.model import Damaged, Unsupported
from aug_lsp.contract.binary.tarball import Tarball, open_member
from aug_lsp.contract.json.document import JsonDocument, value_at
from aug_lsp.contract.json.edits import set_value
from aug_lsp.contract.json.parser import parse
from aug_lsp.project import packed
from aug_lsp.project.libraries import Build
from aug_lsp.project.snapshot import MAX_FILE_BYTES, Snapshot
from aug_lsp.rules.rule import Rule

PIN = Rule(
    "library/archive-pin",
    Severity.ERROR,
    """
    ## What it finds
    An artifact's archive has another digest than the manifest pins, or is larger than it allows.

    ## Why it matters
    `aug install` refuses the download.

    ## Example
    ```diff
    --- aug-package.json
    -"maximumUnpackedBytes": 1000,
    +"maximumUnpackedBytes": 4000000,
    ```

    ## Fix
    Unsafe. The fix writes the archive's own value. Use it only if this is the archive that will be published.
    """,
)
CONTENTS = Rule(
    "library/archive-contents",
    Severity.ERROR,
    """
    ## What it finds
    An artifact's archive lacks a file that the manifest names, or holds something that August refuses.

    August refuses links, special files, a path that occurs twice or has a part that starts with `.`, and any difference
    from the digests in the `fileManifest`.

    ## Why it matters
    `aug install` refuses the download.

    ## Example
    ```diff
    --- aug-package.json
    -"notices": "NOTICES",
    +"notices": "THIRD_PARTY_NOTICES.md",
    ```

    ## Fix
    None. Pack it again, naming each file, or correct the manifest.
    """,
)


def check_tarball(snapshot: Snapshot, path: Path, build: Build, manifest: JsonDocument) -> Iterator[Diagnostic]:
    tarball = packed.tarball(snapshot, path)
    if not isinstance(tarball, Tarball):
        return  # The libraries in it are reported as unreadable.
    yield from _check_pins(path.name, tarball, build, manifest)
    if tarball.refused:
        (name, reason), others = tarball.refused[0], len(tarball.refused) - 1
        more = f" (and {counted(others, 'more entry', 'more entries')})" if others else ""
        message = f"August would refuse {path.name}: its entry `{name}` {reason}{more}"
        yield CONTENTS.at(manifest.locate(build.pointer("url")), message, help=_packing_advice(name))
    # An absent library has its own finding, and so has an entry that is refused.
    reported = {*build.files, *(name.removeprefix("./") for name, _ in tarball.refused)}
    for pointer in _named_files(build, manifest):
        file = manifest.get(pointer)
        if isinstance(file, str) and file not in tarball.files and file not in reported:
            reported.add(file)
            yield CONTENTS.at(manifest.locate(pointer), f"`{file}` is not in {path.name}")
    if build.file_manifest in tarball.files and (fault := _listing_fault(path, tarball, build.file_manifest, reported)):
        message = f"`{build.file_manifest}` in {path.name} {fault}"
        yield CONTENTS.at(manifest.locate(build.pointer("fileManifest")), message)


def _packing_advice(refused: str) -> str | None:
    if refused.rpartition("/")[2].startswith("._"):
        return "macOS's `tar` adds `._` files, and hides them when it lists; pack with `COPYFILE_DISABLE=1`"
    return "name the files to `tar`, instead of `.`" if refused.partition("/")[0] == "." else None


def _check_pins(name: str, tarball: Tarball, build: Build, manifest: JsonDocument) -> Iterator[Diagnostic]:
    def finding(key: str, actual: str | int, message: str) -> Diagnostic:
        fix = Fix(f"Set `{key}` to {actual}", set_value(manifest, build.pointer(key), actual))
        return PIN.at(manifest.locate(build.pointer(key)), message, fixes=[fix])

    if build.sha256 not in (None, tarball.sha256):
        yield finding("sha256", tarball.sha256, f"the SHA-256 of {name} is {tarball.sha256}, not the pinned one")
    sizes = (
        ("maximumDownloadBytes", tarball.size, "has"),
        ("maximumUnpackedBytes", tarball.unpacked_size, "unpacks to"),
    )
    for key, size, verb in sizes:
        limit = manifest.get(build.pointer(key))
        if type(limit) is int and 0 < limit < size:
            yield finding(key, size, f"{name} {verb} {size:,} bytes, but `{key}` allows {limit:,}")
    listing = tarball.files.get(build.file_manifest or "")
    if listing and manifest.get(build.pointer("fileManifestSha256")) not in (None, listing.sha256):
        message = f"the SHA-256 of `{build.file_manifest}` in {name} is {listing.sha256}, not the pinned one"
        yield finding("fileManifestSha256", listing.sha256, message)


def _named_files(build: Build, manifest: JsonDocument) -> Iterator[tuple[str | int, ...]]:
    files = manifest.get(build.pointer("runtime", "files"))
    yield from (build.pointer("runtime", "files", index) for index in range(len(files) if type(files) is list else 0))
    yield build.pointer("runtime", "closureManifest")
    yield from map(build.pointer, ("fileManifest", "provenance", "notices"))


def _listing_fault(path: Path, tarball: Tarball, listing: str, reported: set[str]) -> str | None:
    """How the archive differs from the list of its files and their digests that it carries."""
    if tarball.files[listing].size > MAX_FILE_BYTES:
        return f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
    try:
        with open_member(path, listing) as contents:
            parsed = parse(Source(path / listing, contents.read()))
    except (Damaged, Unsupported, OSError):
        return "cannot be read"
    if parsed.problem and not parsed.problem.tolerated:
        return f"is not JSON: {parsed.problem.message}"
    digests = value_at(parsed.value, ("files",))
    if value_at(parsed.value, ("format",)) != 1 or not isinstance(digests, dict):
        return 'needs `"format": 1`, and `files` with the SHA-256 of every other file'
    actual = {name: member.sha256 for name, member in tarball.files.items() if name != listing}
    differences = {
        "does not list": actual.keys() - digests.keys(),
        "lists what is not another file of the archive:": digests.keys() - actual.keys() - reported,
        "has the wrong digest for": {name for name in actual.keys() & digests.keys() if actual[name] != digests[name]},
    }
    return "; it ".join(f"{words} {some_of(sorted(names))}" for words, names in differences.items() if names) or None
