"""The C headers against the descriptor."""

from collections.abc import Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import replace
from aug_lsp.base.text import Location
from aug_lsp.base.wording import did_you_mean, listing
from aug_lsp.codegen.c.header import error_record_text, prototype_text
from aug_lsp.contract.c_signatures import Role
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import set_value
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.packages import Package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.header.fixes import add_prototype, inside_project, rewrite_prototype
from aug_lsp.rules.header.mismatches import mismatch_finding, only_on, underlined
from aug_lsp.rules.json_files import descriptor_document
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.headers.comparison import Mismatch
from aug_lsp.semantics.native.headers.report import HeaderReport, header_report
from aug_lsp.semantics.native.near_misses import near_miss

PROTOTYPE = Rule(
    "header/prototype",
    Severity.ERROR,
    """
    ## What it finds
    A C prototype differs from the one that its descriptor entry calls for.

    Types must be compatible on every target of the manifest. A handle must be spelled as in its release: `void *`, or a
    pointer to an incomplete struct, `const` only where it is just read.

    ## Why it matters
    August calls a function as the descriptor describes it and never reads the header, so the function would get the
    wrong arguments.

    ## Example
    ```diff
    --- native/include/aug_torch.h
    -AUG_TORCH_API void aug_torch_values_release_v1(float *values) AUG_NOEXCEPT;
    +AUG_TORCH_API void aug_torch_values_release_v1(double *values) AUG_NOEXCEPT;
    ```

    ## Fix
    Unsafe. The fix rewrites the wrong parts of the prototype, but the descriptor may be the side that is wrong.
    """,
)
UNDECLARED = Rule(
    "header/undeclared",
    Severity.ERROR,
    """
    ## What it finds
    The descriptor names a symbol that the package's headers do not declare.

    ## Why it matters
    Without a prototype, the C compiler cannot check the definition, and a C++ compiler mangles its name.

    ## Example
    ```diff
    --- native/include/aug_torch.h
    -AUG_TORCH_API int64_t aug_probe_live_buffers_v2(void) AUG_NOEXCEPT;
    +AUG_TORCH_API int64_t aug_probe_live_buffers_v1(void) AUG_NOEXCEPT;
    ```

    ## Fix
    Unsafe. The fixes rename a similar prototype or add a new one. The library still has to define the symbol.
    """,
)
ERROR_RECORD = Rule(
    "header/error-record",
    Severity.ERROR,
    """
    ## What it finds
    The header's `aug_native_error_v1` is missing, or is not laid out as August's.

    August passes a record of 520 bytes: `int32_t code`, `uint32_t message_length` and `unsigned char message[512]`.

    ## Why it matters
    With any other layout, a failing function writes where August does not read, or past the record's end.

    ## Example
    ```diff
    --- native/include/aug_torch.h
    -    unsigned char message[1024];
    +    unsigned char message[512];
    ```

    ## Fix
    None. Copy the record from the finding's help.
    """,
)
INVALID = Rule(
    "header/invalid",
    Severity.ERROR,
    """
    ## What it finds
    A header that declares the package's symbols is not valid C11, or a named one cannot be read.

    The first error is shown. Prototypes that no error touches are still compared.

    ## Why it matters
    `aug bind header` rejects the header, and the prototypes with errors go unchecked.

    ## Example
    ```diff
    --- native/include/aug_torch.h
    -AUG_TORCH_API int64 aug_probe_live_tensors_v1(void) AUG_NOEXCEPT;
    +AUG_TORCH_API int64_t aug_probe_live_tensors_v1(void) AUG_NOEXCEPT;
    ```

    ## Fix
    None. Correct the header, or its path in the settings.
    """,
)
UNCHECKED = Rule(
    "header/unchecked",
    Severity.INFO,
    """
    ## What it finds
    Some of a header's prototypes could not be compared.

    Usually an include was not found, or the build defines a macro on its command line. A header that cannot be read, or
    that takes libclang too long, is reported here too.

    ## Why it matters
    A wrong prototype could go unreported: only those that cannot depend on what is missing are compared.

    ## Example
    ```diff
    --- native/include/aug_torch.h
    -#include <vendor/scalars.h>
    +#include <stdint.h>
    ```

    ## Fix
    None. Set `include` and `define` in aug-lsp.toml to match the build.
    """,
)

_MOST_FIXED = 100
"""Past this many undeclared symbols, looking for each one's near miss and place would cost more than it helps."""


def check_headers(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    return inside_project(package, _findings(snapshot, package))


def _findings(snapshot: Snapshot, package: Package) -> Iterator[Diagnostic]:
    report = header_report(snapshot, package)
    record_help = f"the record is `{error_record_text(' ')}`"
    for rule, remarks in (
        (ERROR_RECORD, report.record_faults),
        (INVALID, report.invalid),
        (UNCHECKED, report.unchecked),
    ):
        for remark, triples in remarks.items():
            advice = record_help if rule is ERROR_RECORD else remark.help
            yield rule.at(remark.location, remark.message + only_on(report.triples, triples), help=advice)
    if not report.mismatches and not report.undeclared:
        return
    document = descriptor_document(snapshot, package)
    reported: set[tuple[str, str]] = set()
    for mismatch, triples in report.mismatches.values():
        cause = (mismatch.signature.symbol, mismatch.message)
        if cause not in reported and not _is_a_clash_of_entries(report, mismatch):
            reported.add(cause)
            ending = only_on(report.triples, triples)
            finding = mismatch_finding(PROTOTYPE, mismatch, report.handles, document, ending, "prototype")
            yield _wrong_release(report, mismatch, document) or _with_definitions(snapshot, package, finding, mismatch)
    symbols = descriptor_symbols(snapshot, package.root)
    spare = [symbol for symbol in report.prototypes if symbol not in symbols]
    for number, symbol in enumerate(report.undeclared):
        yield _undeclared(report, symbol, document.locate(symbols[symbol]), spare, number < _MOST_FIXED)


def _with_definitions(snapshot: Snapshot, package: Package, finding: Diagnostic, mismatch: Mismatch) -> Diagnostic:
    """Adds the definitions that are wrong in the same way to a prototype's finding, and to its fix."""
    from aug_lsp.semantics.native.headers.calls import have_one_cause
    from aug_lsp.semantics.native.headers.sources import source_report

    report = source_report(snapshot, package)
    for other, _ in report.mismatches.values():
        if have_one_cause(mismatch, other) and other.prototype.name != mismatch.prototype.name:
            note = Note(underlined(other, other.differences[0]), "the definition differs in the same way")
            more = rewrite_prototype(other, report.handles[other.prototype.source.path], "definition")
            title = "Change the prototype and the definition to match the descriptor"
            fixes = tuple(Fix(title, (*fix.edits, *more.edits)) if more else fix for fix in finding.fixes)
            finding = structs.replace(finding, related=(*finding.related, note), fixes=fixes)
    return finding


def _wrong_release(report: HeaderReport, mismatch: Mismatch, document: JsonDocument) -> Diagnostic | None:
    """Blames the descriptor when a resource's release takes another handle type and a different function fits."""
    slot, taken = mismatch.differences[0].slot, mismatch.prototype.declaration.params
    if slot is None or slot.role is not Role.RELEASED or slot.resource not in report.handles:
        return None
    due, resource = slot.spelled(report.handles[slot.resource]), slot.resource.rpartition(".")[2]
    others = {f"{handle} *" for handle in report.handles.values()} - {due}
    releases = [
        symbol
        for symbol, (prototype, *_) in report.prototypes.items()
        if prototype.declaration.returns.plain == "void"
        and [param.written for param in prototype.declaration.params] == [due]
        and all(signature.pointer[0] == "resources" for signature in report.signatures.get(symbol, ()))
    ]
    if len(releases) != 1 or len(taken) != 1 or taken[0].written not in others:
        return None
    message = f"`{mismatch.signature.symbol}` releases `{taken[0].written}`, but a `{resource}` is `{due}`"
    return PROTOTYPE.at(
        document.locate(mismatch.signature.pointer),
        message + did_you_mean(releases[0]),
        related=[Note(underlined(mismatch, mismatch.differences[0]), "what it takes")],
        fixes=[Fix(f"Release with `{releases[0]}`", set_value(document, mismatch.signature.pointer, releases[0]))],
    )


def _undeclared(report: HeaderReport, symbol: str, place: Location, spare: list[str], with_fixes: bool) -> Diagnostic:
    names = listing((path.name for path in report.headers), "or") if len(report.headers) < 4 else "any header"
    similar = near_miss(symbol, spare) if with_fixes else None
    misspelled = report.prototypes[similar] if similar else []
    renames = tuple(replace(found.source, found.name, symbol) for found in misspelled if found.is_literal)
    signatures = report.signatures.get(symbol)
    related = [Note(found.name, "a similar name, which the descriptor does not use") for found in misspelled[:1]]
    if symbol in report.mentions:
        related.append(Note(report.mentions[symbol], "not a function here, or in a branch that is not compiled"))
    targets = only_on(report.triples, report.undeclared[symbol])
    return UNDECLARED.at(
        place,
        f"`{symbol}` is not declared in {names}{targets}{did_you_mean(similar)}",
        related=related,
        fixes=[
            Fix(f"Rename `{similar}` in the header", renames),
            add_prototype(report, symbol) if with_fixes else None,
        ],
        help=f"the descriptor calls for `{prototype_text(signatures[0], report.handles)}`" if signatures else None,
    )


def _is_a_clash_of_entries(report: HeaderReport, mismatch: Mismatch) -> bool:
    """True if entries give the symbol different C types. `symbol/two-signatures` reports that; no header could fit."""
    signatures = report.signatures[mismatch.signature.symbol]
    lowerings = {tuple(c_type for c_type, _, _ in signature.shape) for signature in signatures}
    return (
        len(lowerings) > 1
        and mismatch.signature.symbol in report.agreeing
        and mismatch.signature.pointer[0] != "resources"
    )
