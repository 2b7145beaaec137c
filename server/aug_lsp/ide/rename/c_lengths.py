"""Renames the length parameters of a prototype along with their label: `account_length` follows `account`."""

import re
from collections.abc import Iterator

from aug_lsp.base.edits import Edit
from aug_lsp.contract.c_signatures import Role, lower_function
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.targets import Input
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.bindings import function_entry


def length_edits(snapshot: Snapshot, label: Input, new_name: str, edits: list[Edit]) -> Iterator[Edit]:
    """Only prototypes whose own parameter is renamed by `edits` are touched, and never so that two names clash."""
    entry = function_entry(snapshot, label.owner)
    signature = lower_function(entry) if entry else None
    if signature is None:
        return
    renamed = {(edit.path, edit.start) for edit in edits}
    for prototype, parameter in in_c.labels_in_prototypes(snapshot, label):
        if (prototype.source.path, parameter.start) not in renamed:
            continue
        names = prototype.declaration.names
        for slot, name, place in zip(signature.params, names, prototype.parameters or (), strict=False):
            is_length = slot.label == label.name and slot.role in (Role.INPUT_LENGTH, Role.INPUT_LENGTHS)
            suffix = re.fullmatch(rf"{label.name}([_A-Z]\w*)", name) if is_length else None
            if suffix and new_name + suffix[1] not in names and (span := in_c.name_span(prototype, name, place)):
                yield Edit(prototype.source.path, *span, new_name + suffix[1])
