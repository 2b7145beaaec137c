"""Refuses to call an extern whose declaration, entry and C code disagree, as it could corrupt memory."""

from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import is_native
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native import differences
from aug_lsp.semantics.native.bindings import bindings, module_entries
from aug_lsp.semantics.native.prototypes import definition_disagreement, disagreement

_SUBJECTS: dict[type, str] = {
    differences.MissingParameters: "the number of inputs",
    differences.ExtraParameters: "the number of inputs",
    differences.WrongOrder: "the order of the inputs",
    differences.WrongLabel: "the label of an input",
    differences.WrongParameterType: "the type of an input",
    differences.WrongParameterOwnership: "the ownership of an input",
    differences.WrongResultType: "the result's type",
    differences.WrongResultOwnership: "the result's ownership",
    differences.WrongUnless: "`unless`",
    differences.WrongEffects: "its effects",
}


@query
def refusal(snapshot: Snapshot, path: Path, name: str) -> str | None:
    """Why the extern must not be called, worded to follow "because". None if it may be called."""
    binding = bindings(snapshot, path).get(name)
    if binding is None:
        may_have_entry = not module_entries(snapshot, path).complete
        is_described = is_native(snapshot, package_of(snapshot, path).root)
        return f"{DESCRIPTOR} has an error that may hide its entry" if may_have_entry and is_described else None
    if binding.differences:
        subject = _SUBJECTS.get(type(binding.differences[0]), "its signature")
        return f"its declaration and its entry in {DESCRIPTOR} disagree about {subject}"
    if not binding.agrees:
        return f"its entry in {DESCRIPTOR} has an error"
    package = package_of(snapshot, path)
    if mismatch := disagreement(snapshot, package, binding.entry):
        return f"its C prototype disagrees: {mismatch}"
    mismatch = definition_disagreement(snapshot, package, binding.entry)
    return mismatch and f"its definition disagrees: {mismatch}"
