"""What the compiler rejects in a descriptor: the schema's faults, and those between one value and another."""

from collections.abc import Callable, Container, Iterator
from functools import cache, partial
from typing import Any

from msgspec import structs

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.wording import Vocabulary, code_listing, did_you_mean
from aug_lsp.contract.entries import Pointer
from aug_lsp.contract.json.document import JsonDocument
from aug_lsp.contract.json.edits import add_members, remove, set_value
from aug_lsp.contract.json.faults import Fault, change_to, objects_in, shown, syntax_faults, text_at
from aug_lsp.contract.json.schema_faults import schema_faults
from aug_lsp.contract.json.violations import Violation
from aug_lsp.contract.kinds import FORMS

_CODE_OF_KEY = {
    "thread": "thread/entry",
    "workerSafe": "thread/entry",
    "ownership": "ownership/entry",
    "retainsInputs": "ownership/entry",
    "status": "error/entry",
    "error": "error/entry",
}
_MOST_SUGGESTED = 3
_MOST_LISTED = 8


def descriptor_faults(document: JsonDocument, broken: list[Violation], sound: Container[int]) -> tuple[Fault, ...]:
    """`sound` has the indices of the functions that can have no fault but that of being listed twice."""
    faults = list(syntax_faults(document, "descriptor"))
    if document.has_value:
        of_schema = schema_faults(document, "descriptor", broken)
        errors = cache(partial(_error_classes, document))
        # However many keys a function's status contradicts, that is one mistake.
        by_cause = {fault.cause if _is_about_status(fault) else index: fault for index, fault in enumerate(of_schema)}
        faults += (_refined(document, fault, errors) for fault in by_cause.values())
    if isinstance(document.value, dict):
        faults += _cross_faults(document, {pointer for fault in faults for pointer in fault.about}, sound)
    return tuple(faults)


def _refined(document: JsonDocument, fault: Fault, errors: Callable[[], list[str]]) -> Fault:
    """Gives a schema fault about threads, ownership or errors its own code, and fixes drawn from other entries."""
    if fault.cause is not None and _is_about_status(fault):
        function = fault.cause[:-1]
        about = (fault.cause, (*function, "error"))
        fixes = (*_status_fixes(document, function, errors()), *fault.fixes)
        return structs.replace(fault, code="error/entry", about=about, fixes=fixes)
    if len(fault.about) != 1 or not fault.about[0]:
        return fault
    pointer = fault.about[0]
    if pointer[-1] == "error" and isinstance(name := document.get(pointer), str):
        qualified = [error for error in errors() if error.endswith(f".{name}")]
        fixes = tuple(change_to(document, pointer, error) for error in qualified[:_MOST_SUGGESTED])
        fault = structs.replace(fault, fixes=fixes or fault.fixes)
    return structs.replace(fault, code=_CODE_OF_KEY.get(str(pointer[-1]), fault.code))


def _is_about_status(fault: Fault) -> bool:
    return fault.cause is not None and fault.cause[-1] == "status"


def _error_classes(document: JsonDocument) -> list[str]:
    written = (text_at(function, "error") for _, function in objects_in(document.get(("functions",))))
    return list(dict.fromkeys(error for error in written if error and "." in error))


def _status_fixes(document: JsonDocument, pointer: Pointer, errors: list[str]) -> Iterator[Fix]:
    function, status = document.get(pointer), (*pointer, "status")
    if "error" in function:
        yield change_to(document, status, "i32")
        return
    is_direct = function["status"] == "direct"
    for error in errors[:_MOST_SUGGESTED]:
        if is_direct:
            # Not behind `status`, whose value changes too: edits must not touch.
            edits = set_value(document, status, "i32") + add_members(document, pointer, {"error": error}, "result")
            yield Fix(f"Use status `i32` with the error {shown(error)}", edits)
        else:
            yield Fix(f"Add the error {shown(error)}", add_members(document, pointer, {"error": error}, "status"))
    scalars = [kind for kind, forms in FORMS.items() if forms.c_direct]
    if not is_direct and document.get((*pointer, "result", "kind")) in scalars:
        yield change_to(document, status, "direct")


def _cross_faults(document: JsonDocument, faulty: set[Pointer], sound: Container[int]) -> Iterator[Fault]:
    yield from _duplicates(document, "resources", faulty)
    yield from _duplicates(document, "functions", faulty)
    listed = [identity for _, identity in _identities(document, "resources", faulty)]
    items = document.value.get("resources")
    # When one of them cannot be identified, any identity may be right.
    resources = set(listed) if isinstance(items, list) and len(listed) == len(items) else None
    unlisted: dict[str, list[Pointer]] = {}

    def view_faults(view: dict[str, Any], pointer: Pointer) -> Iterator[Fault]:
        identity = view.get("resource")
        is_unlisted = isinstance(identity, str) and resources is not None and identity not in resources
        if is_unlisted and (*pointer, "resource") not in faulty:
            unlisted.setdefault(view["resource"], []).append((*pointer, "resource"))
        if "minimum" in view and "maximum" in view:
            yield from _crossed_bounds(document, pointer, faulty)

    for index, function in objects_in(document.value.get("functions")):
        if index in sound:
            continue
        labels: dict[str, Pointer] = {}
        for position, view in objects_in(function.get("params")):
            pointer: Pointer = ("functions", index, "params", position)
            label = view.get("name")
            if isinstance(label, str) and (first := labels.setdefault(label, pointer)) is not pointer:
                yield _repeated_label(document, (*pointer, "name"), (*first, "name"))
            yield from view_faults(view, pointer)
        if isinstance(result := function.get("result"), dict):
            yield from view_faults(result, ("functions", index, "result"))
    if unlisted:
        yield from _unknown_resources(document, unlisted, resources or set())


def _identities(document: JsonDocument, key: str, faulty: set[Pointer]) -> Iterator[tuple[int, str]]:
    for index, item in objects_in(document.value.get(key)):
        if (key, index, "module") not in faulty and (key, index, "name") not in faulty:
            yield index, f"{item['module']}.{item['name']}"


def _duplicates(document: JsonDocument, key: str, faulty: set[Pointer]) -> Iterator[Fault]:
    first: dict[str, int] = {}
    for index, identity in _identities(document, key, faulty):
        if (earlier := first.setdefault(identity, index)) != index:
            is_copy = document.get((key, index)) == document.get((key, earlier))
            yield Fault(
                "descriptor/duplicate",
                document.locate((key, index, "name")),
                f"`{identity}` is listed twice in `{key}`",
                related=(Note(document.locate((key, earlier, "name")), "first listed here"),),
                fixes=(Fix("Remove the second entry", remove(document, (key, index)), safe=is_copy),),
            )


def _repeated_label(document: JsonDocument, pointer: Pointer, first: Pointer) -> Fault:
    message = f"two parameters are called {shown(document.get(pointer))}"
    related = (Note(document.locate(first), "the first one"),)
    return Fault("descriptor/duplicate", document.locate(pointer), message, (pointer, first), related)


def _crossed_bounds(document: JsonDocument, view: Pointer, faulty: set[Pointer]) -> Iterator[Fault]:
    low, high = (*view, "minimum"), (*view, "maximum")
    minimum, maximum = document.get(low), document.get(high)
    if low not in faulty and high not in faulty and minimum > maximum:
        yield Fault(
            "descriptor/value",
            document.locate(low),
            f"the minimum {minimum} is above the maximum {maximum}, so no value fits",
            (low, high),
            (Note(document.locate(high), "the maximum"),),
            (Fix("Swap the bounds", set_value(document, low, maximum) + set_value(document, high, minimum)),),
        )


def _unknown_resources(
    document: JsonDocument, unlisted: dict[str, list[Pointer]], resources: set[str]
) -> Iterator[Fault]:
    # Names are compared without their modules, which most identities share.
    by_name = {listed.rpartition(".")[2]: listed for listed in sorted(resources)}
    names = Vocabulary(by_name)
    for identity, mentions in unlisted.items():
        name = identity.rpartition(".")[2]
        meant = by_name.get(name) or by_name.get(names.closest(name) or "")
        yield _unknown_resource(document, mentions, resources, meant)


def _unknown_resource(document: JsonDocument, mentions: list[Pointer], resources: set[str], meant: str | None) -> Fault:
    """One fault for all mentions of an unlisted resource, since they have one cause."""
    identity = document.get(mentions[0])
    edits = tuple(edit for pointer in mentions for edit in set_value(document, pointer, meant)) if meant else ()
    is_short_list = not meant and 0 < len(resources) <= _MOST_LISTED
    return Fault(
        "descriptor/unknown-resource",
        document.locate(mentions[0]),
        f"{shown(identity)} is not listed in `resources`{did_you_mean(meant)}",
        tuple(mentions),
        tuple(Note(document.locate(pointer), "also named here") for pointer in mentions[1:]),
        (Fix(f"Change `resource` to {shown(meant)}", edits),) if meant else (),
        f"the descriptor lists {code_listing(sorted(resources))}" if is_short_list else None,
    )
