"""A library's format, architecture and C library against the manifest's artifacts."""

from collections.abc import Iterable

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.wording import listing
from aug_lsp.contract.binary.model import Image, Linkage
from aug_lsp.contract.binary.platforms import version_numbers
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.libraries import Build, Library
from aug_lsp.rules.rule import Rule

TARGET = Rule(
    "library/target",
    Severity.ERROR,
    """
    ## What it finds
    A library is built for a system, architecture or C library that no artifact of the manifest has.

    The example has a library for x86-64 Linux.

    ## Why it matters
    It could not be linked on any of the package's targets.

    ## Example
    ```diff
    --- aug-package.json
    -"triple": "aarch64-unknown-linux-gnu",
    +"triple": "x86_64-unknown-linux-gnu",
    ```

    ## Fix
    None. Build for one of the listed targets, or add an artifact for this one.
    """,
)
GLIBC = Rule(
    "library/glibc",
    Severity.ERROR,
    """
    ## What it finds
    A library needs a newer glibc than the artifact's `minimumLibc`.

    The example has a library that needs glibc 2.38.

    ## Why it matters
    August would install it on systems whose loader then refuses it.

    ## Example
    ```diff
    --- aug-package.json
    -"minimumLibc": "2.36",
    +"minimumLibc": "2.38",
    ```

    ## Fix
    Unsafe. The fix raises the minimum, which turns users away. Building on an older system keeps them.
    """,
)
LINKAGE = Rule(
    "library/linkage",
    Severity.WARNING,
    """
    ## What it finds
    A library is a static archive where the artifact links dynamically, or the reverse.

    A shared build of a static package under another file name is accepted, since evaluation needs one. So is an
    artifact that lists both kinds. The example has an archive.

    ## Why it matters
    The file that was checked is not the one that will ship. An archive even links its hidden symbols, which a shared
    library does not.

    ## Example
    ```diff
    --- aug-package.json
    -"kind": "dynamic",
    +"kind": "static",
    ```

    ## Fix
    None. Correct the artifact's `kind`, or name the library that ships.
    """,
)


def check_target(library: Library, images: tuple[Image, ...], manifest: JsonDocument) -> list[Diagnostic]:
    """Compares a library with the manifest's targets. A universal file may also hold code for other targets."""
    if not library.builds or not all(image.os for image in images):
        return []
    pairs = [(image, [build for build in library.builds if build.fits(image)]) for image in images]
    findings = [_promise(library, image, fitting, manifest) for image, fitting in pairs if fitting]
    if findings:
        return list(filter(None, findings))
    built_for = listing(image.target + f" with {image.libc}" * bool(image.libc) for image in images)
    listed = listing(dict.fromkeys(build.triple for build in library.builds), "or")
    nearest = max(library.builds, key=lambda build: (build.os == images[0].os, build.arch == images[0].arch))
    message = f"{library.path.name} is built for {built_for} ({images[0].format}), but the manifest calls for {listed}"
    others = (build for build in library.builds if build is not nearest)
    related = [Note(manifest.locate(build.pointer("target", "triple")), "another target") for build in others]
    return [TARGET.at(manifest.locate(nearest.pointer("target", "triple")), message, related=related)]


def _promise(library: Library, image: Image, fitting: list[Build], manifest: JsonDocument) -> Diagnostic | None:
    """Reports a wrong glibc version or linkage, but only if it is wrong for every artifact in `fitting`."""
    name, newest = library.path.name, max(fitting, key=_minimum_glibc)
    if (*image.glibc, 0, 0)[:3] > _minimum_glibc(newest):
        pointer = newest.pointer("target", "minimumLibc")
        return low_floor(GLIBC, manifest, pointer, f"{name} needs glibc", image.glibc)
    opposite = "static" if image.linkage is Linkage.SHARED else "dynamic"
    is_listed = any(file.rpartition("/")[2] == name for build in fitting for file in build.files)
    if image.linkage is Linkage.IMPORT or (image.linkage is Linkage.SHARED and not is_listed):
        return None
    # August links whatever is listed, so an archive may come with a shared library, such as the C++ runtime.
    is_mixed = any(len({file.endswith(".a") for file in build.files}) > 1 for build in fitting)
    if (is_listed and is_mixed) or any(build.link_kind != opposite for build in fitting):
        return None
    message = f"{name} is a {image.linkage.value}, but the manifest says that it is `{opposite}`"
    return LINKAGE.at(manifest.locate(fitting[0].pointer("link", "kind")), message)


def _minimum_glibc(build: Build) -> tuple[float, ...]:
    """`minimumLibc` as three numbers; infinite if it is absent or malformed, so that no library exceeds it."""
    return version_numbers(build.minimum_libc or "") or (float("inf"),)


def low_floor(rule: Rule, manifest: JsonDocument, pointer: Pointer, need: str, version: Iterable[int]) -> Diagnostic:
    """A finding on a minimum version in the manifest. `need` reads as in "libz.so needs glibc"."""
    needed = ".".join(map(str, version))
    message = f"{need} {needed}, but the manifest promises that {manifest.get(pointer)} will do"
    fix = Fix(f"Raise `{pointer[-1]}` to {needed}", set_value(manifest, pointer, needed))
    return rule.at(manifest.locate(pointer), message, fixes=[fix])
