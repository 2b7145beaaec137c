"""An adapter's source with what it includes, as Clang reads it for one target."""

import re
from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.contract.header.budget import Budget
from aug_lsp.contract.header.model import Linkage, Request
from aug_lsp.contract.header.standard import PRELUDE
from aug_lsp.project.header_units import Closure, Unit, follow_includes, header_defines, read_within, target_triples
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native_code import LANGUAGES
from aug_lsp.project.snapshot import Snapshot, read_or_empty

_FIRST_BYTES = 64 * 1024
"""The includes that are read at first. A library's large headers are slow, and a signature seldom needs them."""
_MOST_BYTES = 4 * 1024 * 1024
_MACRO = rb"\b([A-Z][A-Z\d_]{2,})\b"
_SKIPPED_LINE = rb"(?m:^)[ \t]*+(?:#|//).*"
_BEFORE_A_TYPE = re.compile(rb"%b|%b\s+(?:void|double|(?:std::)?u?int\d+_t)\s+(\w+)\s*\(" % (_SKIPPED_LINE, _MACRO))
_AFTER_PARAMETERS = re.compile(rb"\b(\w++)\s*+\([^(){};]*+\)\s*+%b\s*[{;]" % _MACRO)


@query
def source_unit(snapshot: Snapshot, root: Path, path: Path, triple: str) -> Unit:
    budget = _budget(snapshot, root)
    budget.refund_changed(path, lambda source: _closure(snapshot, root, source, _FIRST_BYTES))
    first = _closure(snapshot, root, path, _FIRST_BYTES)
    for attempt, most_bytes in enumerate((_FIRST_BYTES, _MOST_BYTES)):
        closure = _closure(snapshot, root, path, most_bytes)
        request = Request(
            tuple(source.data for source in closure.sources),
            closure.links,
            closure.standard | {PRELUDE},
            triple,
            header_defines(snapshot, root),
            LANGUAGES[path.suffix],
            _wanted(snapshot, root),
            _blank_macros(snapshot, root, path, most_bytes),
        )
        unit = Unit(closure, read_within(snapshot, budget, path, first, attempt, request))
        if not closure.left_out or unit.reply.failure or _is_understood(unit):
            break
    return unit


def _is_understood(unit: Unit) -> bool:
    """Whether more includes could add nothing."""
    found = unit.reply.declarations
    return bool(found) and all(each.is_fully_known and each.linkage is Linkage.C for each in found)


@query
def _closure(snapshot: Snapshot, root: Path, path: Path, most_bytes: int) -> Closure:
    return follow_includes(snapshot, root, read_or_empty(snapshot, path), {}, most_bytes)


@query
def _wanted(snapshot: Snapshot, root: Path) -> frozenset[str]:
    return frozenset(descriptor_symbols(snapshot, root))


@query
def _blank_macros(snapshot: Snapshot, root: Path, path: Path, most_bytes: int) -> tuple[str, ...]:
    """Macros around a symbol's signature that nothing here defines, as in `LIB_API int32_t f(void) LIB_NOEXCEPT`.

    Where they stand they cannot change a type, but Clang would lose the function over them.
    """
    texts = [source.data for source in _closure(snapshot, root, path, most_bytes).sources]
    wanted = _wanted(snapshot, root)
    used = {macro for text in texts for macro, name in _macros_by_functions(text) if name.decode() in wanted}
    used -= {define.partition("=")[0].encode() for define in header_defines(snapshot, root)}
    undefined = used.difference(*(re.findall(rb"#[ \t]*define[ \t]+(\w+)", text) for text in texts if used))
    return tuple(sorted(macro.decode() for macro in undefined))


def _macros_by_functions(text: bytes) -> Iterator[tuple[bytes, bytes]]:
    yield from ((macro, name) for macro, name in _BEFORE_A_TYPE.findall(text) if macro)
    yield from ((macro, name) for name, macro in _AFTER_PARAMETERS.findall(text))


@query
def _budget(snapshot: Snapshot, root: Path) -> Budget:
    """The sources' own time. It reads the targets and defines so that a change to them renews it."""
    target_triples(snapshot, root)
    header_defines(snapshot, root)
    return Budget()
