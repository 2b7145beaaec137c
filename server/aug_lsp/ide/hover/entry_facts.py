"""Describes a descriptor entry in plain sentences."""

from collections.abc import Iterable, Iterator

from aug_lsp.base.wording import code_listing, some_of
from aug_lsp.contract.entries import Entries, FunctionEntry, ResourceEntry, View
from aug_lsp.contract.kinds import BUFFER_KINDS, Kind, Ownership

_OWNERSHIP = {
    Ownership.READ: "C only reads {them}; the caller keeps {it}.",
    Ownership.BORROW: "C may change {them} during the call; the caller keeps {it}.",
    Ownership.CONSUME: "C takes over {them}, even if the call fails; the caller cannot use {it} again.",
}


def function_facts(entry: FunctionEntry, entries: Entries) -> list[str | None]:
    """Sentences on ownership, bounds, errors, effects and threads. Invalid parts of the entry are left out."""
    return [
        *ownership_facts(entry.params),
        result_fact(entry.result, entries),
        *(bounds_fact(entry, param) for param in entry.params),
        error_fact(entry),
        f"Uses {code_listing(entry.uses)}." if entry.uses else None,
        f"Changes {code_listing(entry.changes)}." if entry.changes else None,
        thread_fact(entry),
    ]


def parameter_facts(entry: FunctionEntry, param: View) -> list[str | None]:
    is_buffer = (param.kind in BUFFER_KINDS or param.kind is Kind.UTF8_LIST) and not param.faulty
    lent = f"C sees `{param.name}` only during the call, and must copy what it keeps." if is_buffer else None
    return [*ownership_facts([param]), lent, bounds_fact(entry, param)]


def ownership_facts(params: Iterable[View]) -> Iterator[str]:
    sound = [param for param in params if not param.faulty]
    for ownership, sentence in _OWNERSHIP.items():
        if names := [param.name for param in sound if param.ownership is ownership]:
            yield sentence.format(them=code_listing(names), it="them" if names[1:] else "it")


def result_fact(result: View, entries: Entries) -> str | None:
    if result.faulty:
        return None
    if result.release:
        given = ", which is given its length" if result.release_length else ""
        return f"August copies the result and frees C's buffer with `{result.release}`{given}."
    if result.resource is None:
        return None
    resource = next((item for item in entries.resources if item.identity == result.resource), None)
    return owned_result(resource)


def owned_result(resource: ResourceEntry | None) -> str:
    released = f"; August releases it with `{resource.release}`" if resource and not resource.faulty else ""
    return f"The caller owns the result{released}."


def bounds_fact(entry: FunctionEntry, param: View) -> str | None:
    if param.faulty or (param.minimum is None and param.maximum is None):
        return None
    allowed = allowed_range(param.minimum, param.maximum)
    failure = f"throws `{last_part(entry.error)}`" if entry.error else "fails with `NativeContractError`"
    return f"`{param.name}` must be {allowed}; otherwise the call {failure} without reaching C."


def allowed_range(minimum: int | None, maximum: int | None) -> str:
    if minimum is None or maximum is None:
        return f"at least {minimum}" if maximum is None else f"at most {maximum}"
    return f"from {minimum} to {maximum}"


def error_fact(entry: FunctionEntry) -> str | None:
    if entry.faulty & {"status", "error"}:
        return None
    if entry.error:
        return f"Throws `{last_part(entry.error)}` when C returns a status other than 0."
    return "C has no way to report an error."


def thread_fact(entry: FunctionEntry) -> str | None:
    if entry.faulty & {"thread", "workerSafe"}:
        return None
    if entry.worker_safe:
        return "Runs on the calling thread, which may be a worker."
    return "Runs on the calling thread, which must not be a worker."


def resource_facts(resource: ResourceEntry, entries: Entries) -> list[str | None]:
    def is_handle(view: View) -> bool:
        return view.resource == resource.identity

    makers = [entry.name for entry in entries.functions if is_handle(entry.result)]
    consumers = [
        entry.name
        for entry in entries.functions
        if any(param.ownership is Ownership.CONSUME and is_handle(param) for param in entry.params)
    ]
    release = f"Has one owner. August releases it with `{resource.release}` when the owner's block ends."
    return [
        None if resource.faulty else release,
        f"Made by {some_of(makers)}." if makers else None,
        f"Taken over by {some_of(consumers)}." if consumers else None,
        "Stays on the thread that made it: it cannot cross to or from a worker.",
    ]


def error_class_facts(identity: str, entries: Entries) -> list[str | None]:
    throwers = [entry.name for entry in entries.functions if entry.error == identity]
    if not throwers:
        return []
    return [
        f"Thrown by {some_of(throwers)} when C returns a status other than 0.",
        "`code` and `message` come from C's error record; where its code is 0, `code` is the status.",
    ]


def last_part(identity: str) -> str:
    return identity.rpartition(".")[2]
