"""Signature help: the labels of the call that is being typed, with their ownership and bounds."""

from pathlib import Path

from aug_lsp.ide.completion.open_calls import OpenCall, label_of, open_call
from aug_lsp.ide.cursor import is_in_header, read_cursor
from aug_lsp.ide.hover import declarations
from aug_lsp.ide.hover.inferred_facts import allowed_by
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.names.in_source import code_at
from aug_lsp.ide.names.targets import Member
from aug_lsp.ide.results import SignatureHelp, SignatureParameter
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.facts import parameter_bounds
from aug_lsp.semantics.types.signatures import Parameter


def signature_help(snapshot: Snapshot, path: Path, offset: int) -> SignatureHelp | None:
    if path.suffix != ".aug":
        return None
    parsed = code_at(snapshot, path, offset)
    cursor = read_cursor(parsed, offset, in_literals=True)
    if cursor is None or is_in_header(parsed, cursor):
        return None
    for bracket in reversed(cursor.open_brackets):
        if call := open_call(snapshot, parsed, cursor, bracket):
            return _help(snapshot, call, parsed.source.data[cursor.word_start : cursor.word_end].decode())
    return None


def _help(snapshot: Snapshot, call: OpenCall, word: str) -> SignatureHelp:
    signature, key = call.signature, call.signature.key
    callee = key and (Member(key.symbol, key.member) if key.member else key.symbol)
    bounds = parameter_bounds(snapshot, key) if key else {}
    passed = [item for item in signature.parameters if not item.injected]
    label = f"{signature.name}("
    parameters: list[SignatureParameter] = []
    for item in passed:
        label += ", " if parameters else ""
        text = f"{item} ({allowed_by(bounds[item.label])})" if item.label in bounds else str(item)
        notes = declarations.add_parameter_notes(Page(), snapshot, callee, item.label).text_if_any() if callee else None
        parameters.append(SignatureParameter(len(label), len(label) + len(text), notes))
        label += text
    clauses = str(signature).rpartition(")")[2]
    doc = declarations.doc_of(snapshot, callee) if callee else None
    summary = Page().prose(doc.text if doc else None).text_if_any()
    return SignatureHelp(f"{label}){clauses}", tuple(parameters), _active(passed, call, word), summary)


def _active(parameters: list[Parameter], call: OpenCall, word: str) -> int | None:
    """The index of the parameter to highlight: the one whose label is typed, or else the first not yet given."""
    labels = [item.label for item in parameters]
    left = [label for label in labels if label not in call.given]
    written = label_of(call.argument) if call.argument[1:] else None
    candidates = [written] if written else [word, *(label for label in left if label.startswith(word)), *left]
    return next((labels.index(label) for label in candidates if label in labels), None)
