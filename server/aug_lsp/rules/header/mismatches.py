"""The finding for a prototype or a definition that differs from its entry."""

from collections.abc import Mapping, Sequence

from aug_lsp.base.diagnostics import Diagnostic, Note
from aug_lsp.base.text import Location
from aug_lsp.base.wording import listing
from aug_lsp.codegen.c.header import prototype_text
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.rules.header.fixes import rewrite_prototype
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.native.headers.comparison import Difference, Mismatch


def mismatch_finding(
    rule: Rule, mismatch: Mismatch, handles: Mapping[str, str], document: JsonDocument, ending: str, noun: str
) -> Diagnostic:
    """`ending` follows the message, and `noun` is what the fix's title calls the function's text."""
    first, *others = mismatch.differences
    if first.slot is None:
        related = [Note(document.locate(mismatch.signature.pointer), "described here")]
    else:
        related = [Note(document.locate(first.slot.pointer), "what calls for it")]
    related += [Note(underlined(mismatch, other), f"it also {other.message}") for other in others]
    return rule.at(
        underlined(mismatch, first),
        mismatch.message + ending,
        related=related,
        fixes=[rewrite_prototype(mismatch, handles, noun)],
        help=f"the descriptor calls for `{prototype_text(mismatch.signature, handles)}`",
    )


def underlined(mismatch: Mismatch, difference: Difference) -> Location:
    prototype = mismatch.prototype
    if difference.parameter is not None and prototype.parameters:
        return prototype.parameters[difference.parameter]
    return (difference.slot == mismatch.signature.returns and prototype.return_type) or prototype.name


def only_on(all_triples: Sequence[str], triples: Sequence[str]) -> str:
    affected = dict.fromkeys(triples)
    return "" if len(affected) == len(all_triples) else f" (on {listing(affected)})"
