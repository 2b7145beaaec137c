"""Prints a first definition of a C function: it compiles, keeps the ABI's promises and says "not implemented"."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from aug_lsp.codegen.c.header import declarator, parameter_names, slot_type
from aug_lsp.contract.c_signatures import ERROR_RECORD, Role, Signature
from aug_lsp.contract.entries import Entries
from aug_lsp.contract.header.model import CType, Declaration
from aug_lsp.contract.kinds import Ownership

SUPPORT_HEADER = "aug_support.h"
_LIBRARY_NAMES = frozenset({"abort", "fputs", "free", "aug_fail"})
"""What a body calls, so that no parameter may hide it."""


class Stub(Struct, frozen=True):
    text: str
    includes: tuple[str, ...]
    """As written after `#include`."""


def support_header_text() -> str:
    return Path(__file__).with_name(SUPPORT_HEADER).read_text(encoding="utf-8")


@cache
def support_names() -> frozenset[str]:
    """The functions and constants that the support header defines."""
    return frozenset(re.findall(r"\b(?:aug_|AUG_)\w+", support_header_text())) - {ERROR_RECORD}


def stub(
    signature: Signature,
    consumed: Mapping[str, str],
    handles: Mapping[str, str],
    declared: Declaration | None = None,
    cpp_suffix: str | None = None,
) -> Stub:
    """The definition of one symbol. If a header has `declared` it, that spelling of its types is kept.

    For C++, `cpp_suffix` is what follows the prototype's parameters, such as a macro for `noexcept`.
    """
    releases = {at: consumed[slot.label] for at, slot in enumerate(signature.params) if slot.label in consumed}
    if declared is None:
        returns, types = signature.returns.type, [slot_type(slot, handles) for slot in signature.params]
    else:
        returns, types = _spelling(declared.returns), list(map(_spelling, declared.params))
    names = parameter_names(signature, types, {*_LIBRARY_NAMES, *releases.values()})
    if declared and all(declared.names) and _LIBRARY_NAMES.isdisjoint(declared.names):
        names = list(declared.names)
    body, includes = _body(signature, names, releases, is_cpp=cpp_suffix is not None)
    head = f"{returns} {signature.symbol}({', '.join(map(declarator, types, names)) or 'void'}){cpp_suffix or ''}"
    return Stub("\n".join([f"{head} {{", *(f"    {line}" for line in body), "}"]), includes)


def _body(
    signature: Signature, names: Sequence[str], releases: Mapping[int, str], is_cpp: bool
) -> tuple[list[str], tuple[str, ...]]:
    roles = [slot.role for slot in signature.params]
    is_buffer_release = roles[:1] == [Role.RELEASED] and signature.params[0].resource is None
    used = {0} if is_buffer_release else {*releases, *(at for at, role in enumerate(roles) if role is Role.ERROR)}
    unused = " ".join(f"(void){name};" for at, name in enumerate(names) if at not in used)
    lines = [*filter(None, [unused]), *(f"{release}({names[at]});" for at, release in releases.items())]
    if is_buffer_release:
        return [*lines, f"free({names[0]});"], ("<stdlib.h>",)
    if Role.ERROR not in roles:
        # It has no way to fail, and any value that it returned would pass for an answer.
        report = f'fputs("{signature.symbol}: not implemented\\n", stderr);'
        return [*lines, report, "abort();"], ("<stdio.h>", "<stdlib.h>")
    failure = f'return aug_fail({names[-1]}, AUG_NOT_IMPLEMENTED, "not implemented");'
    guarded = [f"return aug_guard({names[-1]}, [&]() -> int32_t {{", f"    {failure}", "});"]
    return lines + (guarded if is_cpp else [failure]), (f'"{SUPPORT_HEADER}"',)


def consumed_handles(described: Entries) -> dict[str, dict[str, str]]:
    """For each symbol, the release of each handle that it takes over, by label. C owns those even when it fails."""
    release_of = {resource.identity: resource.release for resource in described.resources}
    return {
        entry.symbol: {
            view.name: release_of[view.resource]
            for view in entry.params
            if view.ownership is Ownership.CONSUME and view.resource in release_of
        }
        for entry in described.functions
    }


def _spelling(c_type: CType) -> str:
    """An array parameter's name would go inside its type, so that is written as the pointer it is."""
    return c_type.plain if "[" in c_type.written else c_type.written
