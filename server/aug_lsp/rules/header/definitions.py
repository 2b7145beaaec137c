"""The definitions in the adapter's sources against the descriptor."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import replace
from aug_lsp.base.wording import some_of
from aug_lsp.codegen.comments import reorder
from aug_lsp.contract.c_signatures import Signature
from aug_lsp.contract.header.model import Linkage
from aug_lsp.contract.header.text import Range, without_comments
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.header.fixes import inside_project
from aug_lsp.rules.header.mismatches import mismatch_finding, only_on
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.selection import selected
from aug_lsp.semantics.native.definitions import uncompiled_definitions
from aug_lsp.semantics.native.headers.calls import have_one_cause, misplaced_inputs
from aug_lsp.semantics.native.headers.comparison import Prototype
from aug_lsp.semantics.native.headers.sources import source_report
from aug_lsp.semantics.native.prototypes import has_faulty_error_record, header_mismatches

DEFINITION = Rule(
    "header/definition",
    Severity.ERROR,
    """
    ## What it finds
    A function in the adapter's source takes or returns something else than its descriptor entry calls for.

    Widths, the number and order of parameters, and what a pointer points to count. Qualifiers, signedness and the
    spelling of a type do not.

    ## Why it matters
    The function gets the wrong arguments. A C compiler notices only if the source includes the package's header.

    ## Example
    ```diff
    --- native/src/adapter.cpp
    -void aug_torch_values_release_v1(float *values) noexcept {
    +void aug_torch_values_release_v1(double *values) noexcept {
    ```

    ## Fix
    Unsafe. The fix rewrites the wrong parts of the signature and leaves the body. The descriptor may be the side that
    is wrong.
    """,
)
ORDER = Rule(
    "header/order",
    Severity.WARNING,
    """
    ## What it finds
    A definition's parameters are named after the entry's labels, but in another order.

    ## Why it matters
    August passes arguments in the descriptor's order. Where the types are the same, no compiler notices a swap.

    ## Example
    ```diff
    --- native/src/adapter.cpp
    -int32_t aug_torch_tensor_add_v1(const aug_torch_tensor *right, const aug_torch_tensor *left, aug_torch_tensor **out,
    +int32_t aug_torch_tensor_add_v1(const aug_torch_tensor *left, const aug_torch_tensor *right, aug_torch_tensor **out,
    ```

    ## Fix
    Unsafe. The fix moves the parameters. If only their names mislead, rename them instead.
    """,  # noqa: E501
)
LINKAGE = Rule(
    "header/linkage",
    Severity.ERROR,
    """
    ## What it finds
    A symbol's only definition is `static`, or is C++ without `extern "C"`.

    ## Why it matters
    The library will not have the symbol under its plain name, so a program fails to link.

    ## Example
    ```diff
    --- native/src/adapter.cpp
    -static int64_t aug_probe_live_buffers_v1() noexcept { return live_buffers; }
    +int64_t aug_probe_live_buffers_v1() noexcept { return live_buffers; }
    ```

    ## Fix
    Unsafe. The fix removes `static` or adds `extern "C"`.
    """,
)
NOT_COMPILED = Rule(
    "header/not-compiled",
    Severity.WARNING,
    """
    ## What it finds
    A symbol's only definition is in a file that `sources` does not match, and that no other file includes.

    ## Why it matters
    The library that aug-lsp builds lacks the symbol, and the definition is not compared with its entry.

    ## Example
    ```diff
    --- aug-lsp.toml
    -sources = ["native/src/*.c"]
    +sources = ["native/src/*"]
    ```

    ## Fix
    None. Widen `sources`.
    """,
)
UNCHECKED = Rule(
    "header/unchecked-definition",
    Severity.INFO,
    """
    ## What it finds
    A definition in the adapter's source could not be compared, or only in part.

    Usually its signature uses a type or macro from a header that was not found.

    ## Why it matters
    A wrong parameter could go unreported.

    ## Example
    ```diff
    --- native/src/adapter.cpp
    -at::Count aug_probe_live_buffers_v1() noexcept { return live_buffers; }
    +int64_t aug_probe_live_buffers_v1() noexcept { return live_buffers; }
    ```

    ## Fix
    None. Use the descriptor's own types, or set `include` and `define` in aug-lsp.toml to match the build.
    """,
)


def check_definitions(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    return inside_project(package, _findings(snapshot, package))


def without_linkage_faults(snapshot: Snapshot, package: Package, symbols: list[str]) -> list[str]:
    """Leaves out the symbols that `header/linkage` shows to be `static`, since that says why a library lacks them.

    A mangled one stays, because `library/mangled` adds the name that the library has.
    """
    faults = (finding for finding in check_definitions(snapshot, package) if finding.code == LINKAGE.code)
    shown = {finding.location for finding in selected(snapshot, package, faults)}
    unexported = source_report(snapshot, package).unexported
    declarations = (definition.declaration for place, (definition, _) in unexported.items() if place in shown)
    explained = {found.symbol for found in declarations if found.linkage is Linkage.STATIC}
    return [symbol for symbol in symbols if symbol not in explained]


def _findings(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    if not descriptor_symbols(snapshot, package.root):
        return
    report, document = source_report(snapshot, package), descriptor_document(snapshot, package)
    files_with_wrong_record: set[Path] = set()
    for mismatch, triples in report.mismatches.values():
        # Every function that can fail takes the one error record, so a wrong size is said once for each file.
        if all(difference.is_record_size for difference in mismatch.differences):
            path = mismatch.prototype.source.path
            if path in files_with_wrong_record or has_faulty_error_record(snapshot, package):
                continue
            files_with_wrong_record.add(path)
        # The finding on a prototype that is wrong in the same way points here, and its fix covers both.
        if not any(have_one_cause(mismatch, other) for other in header_mismatches(snapshot, package)):
            handles = report.handles[mismatch.prototype.source.path]
            ending = only_on(report.triples, triples)
            yield mismatch_finding(DEFINITION, mismatch, handles, document, ending, "definition")
    for definition, signature in report.misordered.values():
        yield _misordered(definition, signature, document)
    mismatched = {place for place, _ in report.mismatches}
    for place, (definition, triples) in report.unexported.items():
        symbol, linkage = definition.declaration.symbol, definition.declaration.linkage
        if linkage is not Linkage.OVERLOAD or place not in mismatched:
            message, fix = _linkage_fault(definition)
            described = Note(document.locate(descriptor_symbols(snapshot, package.root)[symbol]), "described here")
            message = f"`{symbol}` {message}{only_on(report.triples, triples)}"
            yield LINKAGE.at(place, message, related=[described], fixes=[fix])
    for path, places in uncompiled_definitions(snapshot, package).items():
        shown = path.relative_to(package.root).as_posix()
        message = f"{shown} defines {some_of(list(places))}, but `sources` leaves this file out"
        yield NOT_COMPILED.at(min(places.values()), message, help=f"add it to `sources` in {SETTINGS}")
    for gap in report.gaps:
        if gap.symbols:
            subject = f"the definition{'s' * (len(gap.symbols) > 1)} of {some_of(gap.symbols)} could not be compared"
            advice = "`include` and `define` in aug-lsp.toml can supply the build's headers and macros"
            yield UNCHECKED.at(gap.location, f"{subject} in full: {gap.reason}", help=advice)
        else:
            yield UNCHECKED.at(gap.location, f"the definitions in this file were not compared: {gap.reason}")


def _misordered(definition: Prototype, signature: Signature, document: JsonDocument) -> Diagnostic:
    origins, layout = misplaced_inputs(definition.declaration, signature), definition.layout
    first = min(origins)
    name, slot = definition.declaration.names[first], signature.params[first]
    edits = reorder(definition.source, layout.inside.start, layout.params, origins) if layout else []
    return ORDER.at(
        definition.parameters[first] if layout else definition.name,
        f"`{signature.symbol}` takes `{name}` where August passes `{slot.label}`",
        related=[Note(document.locate((*slot.pointer[:-1], "name")), "what comes in this place")],
        fixes=[Fix("Put the parameters in the descriptor's order", tuple(edits))],
    )


def _linkage_fault(definition: Prototype) -> tuple[str, Fix | None]:
    source, found = definition.source, definition.declaration
    if found.linkage is Linkage.OVERLOAD:
        return 'differs in its types from its `extern "C"` prototype, so C++ takes it for an overload', None
    before = without_comments(source.data)[found.start : found.offset] if definition.is_literal else b""
    if found.linkage is Linkage.CPP:
        edits = (replace(source, Range(found.start, found.start), 'extern "C" '),) if before else ()
        fix = None if re.search(rb"\b(?:extern|inline)\b|::\s*\Z", before) else Fix('Add `extern "C"`', edits)
        return 'is defined in C++ without `extern "C"`, so its name is mangled', fix
    keywords = re.search(rb"\b(?:inline\s+)?static\b\s*(?:inline\b\s*)?", before)
    if keywords is None:
        return "is private to its file, so the library will not export it", None
    written = Range(found.start + keywords.start(), found.start + keywords.end())
    fix = Fix("Remove `static`", (replace(source, written, ""),))
    return "is `static`, so the library will not export it", fix
