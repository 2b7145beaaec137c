"""What the compiler rejects in a manifest: the schema's faults, and those between one value and another."""

import re
from collections.abc import Iterator

from msgspec import structs

from aug_lsp.base.diagnostics import Note
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.decoding import decoded
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.faults import Fault, change_to, objects_in, shown, syntax_faults, text_at
from aug_lsp.contract.json.schema_faults import schema_faults
from aug_lsp.contract.json.violations import Violation, item_violations, violations
from aug_lsp.contract.manifest_decoder import Artifact, Root


def manifest_faults(document: JsonDocument) -> tuple[Fault, ...]:
    faults = list(syntax_faults(document, "manifest"))
    if document.has_value:
        broken = () if decoded(document.value, Root) else _violations(document)
        faults += (_refined(document, fault) for fault in schema_faults(document, "manifest", broken))
        faulty = {pointer for fault in faults for pointer in fault.about}
        faults += _repeated_artifacts(document, faulty)
        faults += _empty_compiler_range(document) if ("compiler",) not in faulty else ()
    return tuple(faults)


def _violations(document: JsonDocument) -> Iterator[Violation]:
    yield from violations("manifest", document.value)
    yield from item_violations("manifest", document.value, ("native", "artifacts"), Artifact)


def _refined(document: JsonDocument, fault: Fault) -> Fault:
    if fault.cause == ("format",):
        # Offer to change `format`, rather than to remove the whole native section.
        other = 2 if document.get(fault.cause) == 1 else 1
        return structs.replace(fault, fixes=(change_to(document, fault.cause, other),))
    if fault.about == (("native", "bindings"),):
        return structs.replace(fault, code="manifest/bindings")
    return structs.replace(fault, code="manifest/target") if fault.cause else fault


def _repeated_artifacts(document: JsonDocument, faulty: set[Pointer]) -> Iterator[Fault]:
    ids: dict[str, Pointer] = {}
    selections: dict[str, Pointer] = {}
    for index, artifact in objects_in(document.get(("native", "artifacts"))):
        pointer: Pointer = ("native", "artifacts", index)
        name = text_at(artifact, "id")
        if name and (first := ids.setdefault(name, pointer)) != pointer:
            related = (Note(document.locate((*first, "id")), "first used here"),)
            message = f"two artifacts have the id {shown(name)}"
            yield Fault("manifest/value", document.locate((*pointer, "id")), message, related=related)
        triple = (*pointer, "target", "triple")
        if not isinstance(document.get(triple), str) or any(found[:4] == triple[:4] for found in faulty):
            continue
        target = artifact["target"]
        selection = repr([target.get(key) or None for key in ("triple", "minimumOS", "minimumLibc", "features")])
        if (first := selections.setdefault(selection, triple)) != triple:
            yield Fault(
                "manifest/target",
                document.locate(triple),
                f"two artifacts are for `{target['triple']}`, with the same minimum version and features",
                (triple,),
                (Note(document.locate(first), "the other one"),),
            )


def _empty_compiler_range(document: JsonDocument) -> Iterator[Fault]:
    bounds = re.fullmatch(r">=(\S+) <(\S+)", text_at(document.value, "compiler") or "")
    if bounds is None:
        return
    lower, upper = ([float(part) for part in version.split(".")] for version in bounds.groups())
    if lower >= upper:
        message = f"no compiler is at least {shown(bounds[1])} and below {shown(bounds[2])}"
        yield Fault("manifest/value", document.locate(("compiler",)), message, (("compiler",),))
