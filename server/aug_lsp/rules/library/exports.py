"""The built libraries against the descriptor's symbols."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.text import Location, Source
from aug_lsp.base.wording import counted, did_you_mean, listing
from aug_lsp.contract.binary.model import UNKNOWN_TARGET, Image, Symbol
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.layout import MANIFEST, SETTINGS
from aug_lsp.project.libraries import Library, binary, descriptor_symbols, libraries, unbuilt_libraries
from aug_lsp.project.native import manifest
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import locate_word, settings
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.library.targets import check_target
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.near_misses import near_miss
from aug_lsp.semantics.native.prototypes import header_prototypes

MISSING = Rule(
    "library/missing",
    Severity.ERROR,
    """
    ## What it finds
    The library does not define a symbol that the descriptor names.

    ## Why it matters
    A program that uses the package fails to link, and perhaps on one target only.

    ## Example
    ```diff
    --- adapter.c
    -int64_t demo_count_v2(void) { return 0; }
    +int64_t demo_count_v1(void) { return 0; }
    ```

    ## Fix
    Unsafe. Where the library has a similar symbol, the fix puts that in the descriptor. The library may be the side
    that is wrong.
    """,
)
HIDDEN = Rule(
    "library/hidden",
    Severity.ERROR,
    """
    ## What it finds
    The library defines a symbol but does not export it.

    The function is `static`, or the build hides symbols by default and its export macro is missing. Once a library is
    stripped, such a symbol is reported as missing.

    ## Why it matters
    A program cannot link to a hidden symbol of a shared library.

    ## Example
    ```diff
    --- adapter.c
    -__attribute__((visibility("hidden"))) int64_t demo_count_v1(void) { return 0; }
    +__attribute__((visibility("default"))) int64_t demo_count_v1(void) { return 0; }
    ```

    ## Fix
    None. Give the function default visibility, and build again.
    """,
)
MANGLED = Rule(
    "library/mangled",
    Severity.ERROR,
    """
    ## What it finds
    The library has a symbol only under its mangled C++ or Rust name.

    The definition lacks C linkage. In C++ that also happens when its parameters differ from the header's prototype,
    which makes it an overload.

    ## Why it matters
    August asks for the plain name, so a program fails to link.

    ## Example
    ```diff
    --- adapter.cpp
    -int64_t demo_count_v1() { return 0; }
    +extern "C" int64_t demo_count_v1() { return 0; }
    ```

    ## Fix
    None. Define it with `extern "C"`, in Rust also with `#[no_mangle]`, and build again.
    """,
)
NOT_A_FUNCTION = Rule(
    "library/not-a-function",
    Severity.ERROR,
    """
    ## What it finds
    A symbol that the descriptor names is data in the library.

    ## Why it matters
    The program links, and crashes when August jumps to the variable.

    ## Example
    ```diff
    --- adapter.c
    -int64_t demo_count_v1 = 1;
    +int64_t demo_count_v1(void) { return 1; }
    ```

    ## Fix
    None. Define a function of that name, or correct the descriptor's symbol.
    """,
)
UNREADABLE = Rule(
    "library/unreadable",
    Severity.ERROR,
    """
    ## What it finds
    A named library is damaged or not a library.

    Typical causes are a download that was cut short, a Git LFS pointer, and naming the wrong file.

    ## Why it matters
    Its symbols cannot be checked, and no program could link to it.

    ## Example
    ```diff
    --- aug-lsp.toml
    -library = "adapter.c"
    +library = "libdemo.so"
    ```

    ## Fix
    None. Build or download it again, or correct its path.
    """,
)
NOT_BUILT = Rule(
    "library/not-built",
    Severity.INFO,
    """
    ## What it finds
    A library that the settings name does not exist, so its symbols were not checked.

    That is normal in a fresh clone.

    ## Why it matters
    A missing symbol would go unreported. Commands that run code build it, or else refuse to start.

    ## Example
    ```diff
    --- aug-lsp.toml
    -library = "build/libdemo.so"
    +library = "libdemo.so"
    ```

    ## Fix
    None. Build it, or correct its path. `aug-lsp test` and the editor's action "Build the library" run the setting
    `build`.
    """,
)
UNCHECKED = Rule(
    "library/unchecked",
    Severity.INFO,
    """
    ## What it finds
    A library's symbols could not all be read, so none is reported as missing.

    A linker understands a linker script, a text-based stub, bitcode and re-exported libraries; aug-lsp does not follow
    them.

    ## Why it matters
    A missing symbol would go unreported.

    ## Example
    ```diff
    --- aug-lsp.toml
    -library = "linker-script.so"
    +library = "libdemo.so"
    ```

    ## Fix
    None. Name the real library instead.
    """,
)
STALE = Rule(
    "library/stale",
    Severity.WARNING,
    """
    ## What it finds
    A library that was found in the build folder or the artifact cache does not match the package.

    It may just be an older build, so all its mismatches make one warning.

    ## Why it matters
    Code that runs against it may fail, or test an old version.

    ## Example
    ```diff
    --- adapter.c
    -int64_t demo_total_v1(void) { return 0; }
    +int64_t demo_count_v1(void) { return 0; }
    ```

    ## Fix
    None. Build it again, or name it with `--library` to see each mismatch as an error.
    """,
)

_MOST_EXPLAINED = 100
"""Only this many symbols get a suggestion, since each search goes through all of a library's symbols."""
_MOST_NOTES = 10
_WORDING = {
    MISSING: ("is not defined in {}", None),
    HIDDEN: ("is defined in {} but not exported", "give it default visibility, and do not make it `static`"),
    MANGLED: ("is in {} only under a mangled name", 'give it C linkage: `extern "C"`, and in Rust also `#[no_mangle]`'),
    NOT_A_FUNCTION: ("is data in {}, not a function", None),
}


def check_libraries(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    ordered = sorted(libraries(snapshot, package), key=lambda library: str(library.folder))
    warnings: dict[str, Diagnostic] = {}
    for _, together in groupby(ordered, key=lambda library: library.folder):
        group = list(together)
        findings = list(_Inspection(snapshot, package, group).findings())
        faults = [finding for finding in findings if finding.severity is not Severity.INFO]
        if group[0].origin == "named" or not faults:
            yield from findings
        else:
            warning = _one_warning(package, group[0], faults)
            warnings.setdefault(warning.message, warning)  # A build leaves copies in several folders.
    yield from warnings.values()


def check_unbuilt(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    source = read(snapshot, package.root / SETTINGS)
    if isinstance(source, Source):
        for path in unbuilt_libraries(snapshot, package.root):
            shown = path.relative_to(package.root).as_posix() if path.is_relative_to(package.root) else path
            message = f"{shown} does not exist, so its symbols were not checked"
            has_command = settings(snapshot, package.root).build_command
            advice = "run the `build` command of these settings" if has_command else "build it, or correct the path"
            yield NOT_BUILT.at(locate_word(source, "library"), message, help=advice)


def _one_warning(package: Package, library: Library, faults: list[Diagnostic]) -> Diagnostic:
    first, *others = faults
    more = f" (and {counted(len(others), 'more mismatch', 'more mismatches')})" if others else ""
    is_built = library.origin == "built" and library.path.is_relative_to(package.root)
    path = library.path.relative_to(package.root) if is_built else library.path
    remedy = "build it again" if is_built else "publish a new artifact and pin it in the manifest"
    return STALE.at(
        first.location,
        f"the {library.origin} library may be out of date: {first.message}{more}",
        related=[Note(other.location, other.message) for other in others[:_MOST_NOTES]],
        help=f"{remedy}; it was found at {path.as_posix()}",
    )


class _Inspection:
    """Checks a group of libraries that together provide the descriptor's symbols, target by target."""

    def __init__(self, snapshot: Snapshot, package: Package, group: Sequence[Library]) -> None:
        self._snapshot = snapshot
        self._package = package
        self._group = group
        self._symbols = descriptor_symbols(snapshot, package.root)

    def findings(self) -> Iterator[Diagnostic]:
        by_target: dict[str, list[tuple[Library, Image]]] = {}
        is_whole = True
        yield from self._check_tarballs()
        for library in self._group:
            found = binary(self._snapshot, library.path)
            if library.path in unbuilt_libraries(self._snapshot, self._package.installed_in or self._package.root):
                is_whole = False
            elif found.problem:
                is_whole = False
                rule, ending = (UNREADABLE, "") if found.damaged else (UNCHECKED, ", so its symbols were not checked")
                yield rule.at(self._place_of(library), f"{library.path.name} {found.problem}{ending}")
            elif described := manifest(self._snapshot, self._package.root):
                yield from check_target(library, found.images, described.document)
            if any(image.has_debug_info for image in found.images):
                yield from self._check_signatures(library)
            wanted = [image for image in found.images if any(build.fits(image) for build in library.builds)]
            for image in wanted or found.images:
                by_target.setdefault(image.target, []).append((library, image))
        # Bitcode does not tell its target, so it may serve any.
        if len(by_target) > 1 and (bitcode := by_target.pop(UNKNOWN_TARGET, None)):
            by_target = {target: members + bitcode for target, members in by_target.items()}
        faults: dict[tuple[str, Rule, str | None], list[str]] = {}
        for members in by_target.values():
            lacking = [symbol for symbol in self._symbols if not any(image.offers(symbol) for _, image in members)]
            if lacking:
                from aug_lsp.rules.header.definitions import without_linkage_faults

                lacking = without_linkage_faults(self._snapshot, self._package, lacking)
            if lacking and is_whole and self._has_every_file(members):
                yield from self._explain(members, lacking, faults, with_target=len(by_target) > 1)
        for (symbol, rule, similar), names in faults.items():
            yield self._symbol_finding(symbol, rule, similar, names)

    def _check_signatures(self, library: Library) -> Iterator[Diagnostic]:
        from aug_lsp.rules.library.signatures import signature_findings

        yield from signature_findings(self._snapshot, self._package, library, self._place_of(library))

    def _check_tarballs(self) -> Iterator[Diagnostic]:
        described = manifest(self._snapshot, self._package.root)
        packed = {library.tarball: library.builds[0] for library in self._group if library.tarball}
        if packed and described:
            from aug_lsp.rules.library.tarballs import check_tarball

            for path, build in packed.items():
                yield from check_tarball(self._snapshot, path, build, described.document)

    def _explain(
        self,
        members: list[tuple[Library, Image]],
        lacking: list[str],
        faults: dict[tuple[str, Rule, str | None], list[str]],
        with_target: bool,
    ) -> Iterator[Diagnostic]:
        """Yields what concerns the whole library, and adds what concerns one symbol to `faults`."""
        for library, image in members:
            if image.gap:
                message = f"{counted(len(lacking), 'symbol')} could not be checked in {library.path.name}: {image.gap}"
                yield UNCHECKED.at(self._place_of(library), message)
                return
        images = [image for _, image in members]
        name = listing((library.path.name for library, _ in members), "or") + f" ({images[0].target})" * with_target
        spare = [
            other for image in images for other in image.symbols if image.offers(other) and other not in self._symbols
        ]
        mangled = _mangled_names(images, lacking)
        causes = [
            _cause(symbol, images, mangled, spare if at < _MOST_EXPLAINED else []) for at, symbol in enumerate(lacking)
        ]
        rules = {rule for rule, _ in causes[:_MOST_EXPLAINED]}
        if len(lacking) == len(self._symbols) > 2 and len(rules) == 1:
            rule, (wording, advice) = causes[0][0], _WORDING[causes[0][0]]
            message = f"`{lacking[0]}` {wording.format(name)}, and the same holds for every symbol of the descriptor"
            finding = self._symbol_finding(lacking[0], rule, None, [name])
            yield structs.replace(finding, message=message, help=advice or "is this the package's library?")
            return
        for symbol, (rule, similar) in zip(lacking, causes, strict=True):
            faults.setdefault((symbol, rule, similar), []).append(name)

    def _symbol_finding(self, symbol: str, rule: Rule, similar: str | None, names: list[str]) -> Diagnostic:
        document, pointer = descriptor_document(self._snapshot, self._package), self._symbols[symbol]
        wording, advice = _WORDING[rule]
        message = f"`{symbol}` {wording.format(listing(names, 'or' if rule is MISSING else 'and'))}"
        described, fixes = document.locate(pointer), []
        if rule is MANGLED:
            message += f", `{similar}`"
        elif similar:
            message += did_you_mean(similar)
            fixes.append(Fix(f"Use `{similar}` in the descriptor", set_value(document, pointer, similar)))
        for prototype in header_prototypes(self._snapshot, self._package).get(symbol, ()):
            return rule.at(
                prototype.name, message, related=[Note(described, "described here")], fixes=fixes, help=advice
            )
        return rule.at(described, message, fixes=fixes, help=advice)

    def _has_every_file(self, members: list[tuple[Library, Image]]) -> bool:
        """False while a running build may not have written all of an artifact's libraries."""
        library = members[0][0]
        return library.origin == "named" or any(len(build.files) <= len(members) for build in library.builds)

    def _place_of(self, library: Library) -> Location:
        """Where the manifest mentions a library, since a binary has no lines to underline."""
        found = manifest(self._snapshot, self._package.root)
        if found is None:
            return Location(self._package.root / MANIFEST, 0, 0)
        for build in library.builds:
            for index, file in enumerate(build.files):
                if file.rpartition("/")[2] == library.path.name:
                    return found.document.locate(("native", "artifacts", build.index, "link", "libraries", index))
        return found.document.anchor(("native", "artifacts"))


def _cause(symbol: str, images: list[Image], mangled: dict[str, str], spare: list[str]) -> tuple[Rule, str | None]:
    """Why a symbol is not offered, and the name that the library has in its place."""
    states = {image.symbols.get(symbol) for image in images}
    if Symbol.DATA in states:
        return NOT_A_FUNCTION, None
    if Symbol.HIDDEN in states:
        return HIDDEN, None
    if symbol in mangled:
        return MANGLED, mangled[symbol]
    return MISSING, near_miss(symbol, (name for name in spare if name.isidentifier()))


def _mangled_names(images: list[Image], symbols: list[str]) -> dict[str, str]:
    """Maps each identifier inside a mangled name to that name, reading only the names that may hold `symbols`."""
    prefix = os.path.commonprefix(symbols)  # noqa: RUF071 (these are not paths)
    found: dict[str, str] = {}
    for name in (name for image in images for name in image.symbols if prefix in name):
        # Itanium C++ and Rust write an identifier after its length. `_ZZ` begins what is local to a function.
        if name.startswith(("_Z", "_R")) and not name.startswith("_ZZ"):
            for length in re.finditer("[0-9]{1,9}", name):
                found.setdefault(name[length.end() : length.end() + int(length[0])], name)
        elif microsoft := re.match(r"\?(\w+)@", name):
            found.setdefault(microsoft[1], name)
    return found
