"""Edits that bring a header into line. None is safe: the descriptor may be the side that is wrong."""

import re
from collections.abc import Mapping

from aug_lsp.base.diagnostics import Fix
from aug_lsp.base.edits import Edit, insert, replace
from aug_lsp.contract.header.text import Range
from aug_lsp.contract.lowering import Role, Signature
from aug_lsp.render.c import declarator, parameter_texts, prototype_text, slot_type
from aug_lsp.semantics.headers.comparison import Mismatch, Prototype
from aug_lsp.semantics.headers.report import HeaderReport


def rewrite_prototype(mismatch: Mismatch, handles: Mapping[str, str]) -> Fix | None:
    """Changes only the wrong parts, so that macros, names and comments stay."""
    prototype, signature = mismatch.prototype, mismatch.signature
    if (
        prototype.layout is None
        or not prototype.declaration.c_convention
        or not _can_write(signature, handles, prototype)
    ):
        return None
    edits = _parameter_edits(mismatch, handles)
    if any(difference.slot == signature.returns for difference in mismatch.differences):
        written = prototype.return_type
        if written is None:
            return None
        edits.append(
            replace(prototype.source, written, signature.returns.type + " " * (written.end == prototype.name.start))
        )
    # A handle that points to a complete struct is already spelled as it would be rewritten.
    changes = tuple(edit for edit in edits if edit.text != prototype.source.text(edit))
    return Fix("Change the prototype to match the descriptor", changes)


def add_prototype(report: HeaderReport, symbol: str) -> Fix | None:
    """Below the package's last prototype, with the macros that it has."""
    if symbol not in report.signatures or symbol in report.prototypes:
        return None
    signature = report.signatures[symbol][0]
    models = [report.prototypes[other][0] for other in report.agreeing]
    for model in sorted(models, key=lambda found: (found.source.path, found.declaration.offset), reverse=True):
        source, layout, returns = model.source, model.layout, model.return_type
        if layout is None or returns is None or not _can_write(signature, report.handles, model):
            continue
        before = source.data[source.lines.start(source.lines.line_at(returns.start)) : returns.start]
        after = re.compile(rb"\)([\w \t]*);[ \t]*(?://[^\r\n]*|/\*[^\r\n]*\*/)?").match(source.data, layout.inside.end)
        if after and re.fullmatch(rb"[\w \t]*", before):
            text = f"\n{before.decode()}{prototype_text(signature, report.handles)}{after[1].decode()};"
            return Fix(f"Declare it in {source.path.name}", (insert(source, after.end(), text),))
    return None


def _can_write(signature: Signature, handles: Mapping[str, str], beside: Prototype) -> bool:
    """Whether the header has every type that the prototype names."""
    return all(
        slot.resource in handles if slot.resource else slot.role is not Role.ERROR or beside.error_type
        for slot in signature.params
    )


def _parameter_edits(mismatch: Mismatch, handles: Mapping[str, str]) -> list[Edit]:
    source, found, layout = mismatch.prototype.source, mismatch.prototype.declaration, mismatch.prototype.layout
    slots = mismatch.signature.params
    assert layout is not None
    if len(found.params) == len(slots) and not found.variadic:
        wrong = [index for index, kept in enumerate(mismatch.kept) if kept is None]
        texts = [declarator(slot_type(slots[index], handles), found.names[index]) for index in wrong]
        return [replace(source, layout.params[index], text) for index, text in zip(wrong, texts, strict=True)]
    if any(found.names):
        new = parameter_texts(mismatch.signature, handles, taken=found.names)
    else:
        new = [slot_type(slot, handles) for slot in slots]
    pieces: list[Range | str] = []
    for text, at, before in zip(new, mismatch.kept, (None, *mismatch.kept), strict=False):
        if at is None:
            pieces.append(text)
        elif before == at - 1 and isinstance(run := pieces[-1], Range):
            pieces[-1] = Range(run.start, layout.params[at].end)  # With the comments and line breaks between them.
        else:
            pieces.append(layout.params[at])
    written = ", ".join(piece if isinstance(piece, str) else source.text(piece) for piece in pieces)
    return [replace(source, layout.inside, written.replace("\r\n", "\n") or "void")]
