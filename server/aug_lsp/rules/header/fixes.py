"""Fixes that make a header match the descriptor. All are unsafe, since the descriptor may be the wrong side."""

import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec import structs

from aug_lsp.base.diagnostics import Diagnostic, Fix
from aug_lsp.base.edits import Edit, replace
from aug_lsp.codegen.c.header import declarator, parameter_texts, prototype_text, slot_type
from aug_lsp.codegen.c.header_edits import places_below_prototypes
from aug_lsp.codegen.comments import reorder
from aug_lsp.contract.c_signatures import Role, Slot
from aug_lsp.contract.header.text import Layout, Range
from aug_lsp.project.packages import Package
from aug_lsp.semantics.native.headers.comparison import Mismatch, Prototype
from aug_lsp.semantics.native.headers.report import HeaderReport


def inside_project(package: Package, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Drops any fix that would edit a file outside the project."""
    for finding in findings:
        fixes = (fix for fix in finding.fixes if all(edit.path.is_relative_to(package.root) for edit in fix.edits))
        yield structs.replace(finding, fixes=tuple(fixes))


def rewrite_prototype(mismatch: Mismatch, handles: Mapping[str, str], noun: str) -> Fix | None:
    """Rewrites only the wrong parts of a prototype, so that macros, names and comments stay."""
    prototype, signature = mismatch.prototype, mismatch.signature
    written_anew = [slot for slot, kept in zip(signature.params, mismatch.kept, strict=True) if kept is None]
    if (
        prototype.layout is None
        or not prototype.declaration.c_convention
        or not _can_write(written_anew, handles, prototype)
    ):
        return None
    has_its_count = len(prototype.declaration.params) == len(signature.params) and not prototype.declaration.variadic
    edits = (_replace_parameters if has_its_count else _recount_parameters)(mismatch, prototype.layout, handles)
    if any(difference.slot == signature.returns for difference in mismatch.differences):
        written = prototype.return_type
        # In `int f(void), g(void);` the type is not this function's alone.
        if written is None or re.compile(rb"\)[\w\s]*,").match(prototype.source.data, prototype.layout.inside.end):
            return None
        edits.append(
            replace(prototype.source, written, signature.returns.type + " " * (written.end == prototype.name.start))
        )
    # A handle that points to a complete struct is already spelled as it would be rewritten.
    changes = tuple(edit for edit in edits if edit.text != prototype.source.text(edit))
    return Fix(f"Change the {noun} to match the descriptor", changes)


def add_prototype(report: HeaderReport, symbol: str) -> Fix | None:
    """Adds a prototype below the package's last one, copying that one's macros."""
    if symbol not in report.signatures or symbol in report.prototypes or symbol in report.mentions:
        return None
    signature = report.signatures[symbol][0]
    for place, model in places_below_prototypes(report):
        if _can_write(signature.params, report.handles, model):
            edit = place.declare([prototype_text(signature, report.handles)])
            return Fix(f"Declare it in {edit.path.name}", (edit,))
    return None


def _can_write(slots: Iterable[Slot], handles: Mapping[str, str], beside: Prototype) -> bool:
    """Whether the header has every type that the parameters name."""
    return all(
        slot.resource in handles if slot.resource else slot.role is not Role.ERROR or beside.error_type
        for slot in slots
    )


def _replace_parameters(mismatch: Mismatch, layout: Layout, handles: Mapping[str, str]) -> list[Edit]:
    """Retypes the wrong parameters, or moves them with their names and comments if only the order is wrong."""
    source, found, slots = mismatch.prototype.source, mismatch.prototype.declaration, mismatch.signature.params
    due = {at: slot_type(slots[at], handles) for at, kept in enumerate(mismatch.kept) if kept is None}
    if sorted(due.values()) == sorted(found.params[at].written for at in due):
        origins = sorted(due, key=lambda at: found.params[at].written)
        moves = zip(sorted(due, key=due.__getitem__), origins, strict=True)
        return reorder(source, layout.inside.start, layout.params, dict(moves))
    return [replace(source, layout.params[at], declarator(c_type, found.names[at])) for at, c_type in due.items()]


def _recount_parameters(mismatch: Mismatch, layout: Layout, handles: Mapping[str, str]) -> list[Edit]:
    """Adds or removes parameters, leaving those that already match as they are written."""
    source, found, kept = mismatch.prototype.source, mismatch.prototype.declaration, mismatch.kept
    if any(found.names):
        texts = parameter_texts(mismatch.signature, handles, taken=found.names)
    else:
        texts = [slot_type(slot, handles) for slot in mismatch.signature.params]
    if all(at is None for at in kept):
        return [replace(source, layout.inside, ", ".join(texts) or "void")]
    edits, new, passed = [], list[str](), 0
    for text, at in zip(texts, kept, strict=True):
        if at is None:
            new.append(text)
            continue
        between = Range(layout.params[passed].start, layout.params[at].start)
        edits.append(replace(source, between, "".join(f"{text}, " for text in new)))
        new, passed = [], at + 1
    after = Range(layout.params[passed - 1].end, layout.params[-1].end)
    return [*edits, replace(source, after, "".join(f", {text}" for text in new))]
