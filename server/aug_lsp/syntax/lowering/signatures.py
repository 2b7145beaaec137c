"""Types, parameters, clauses and annotations."""

from typing import Any

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.builders import AS_TUPLE, Table, Takes, Token
from aug_lsp.syntax.lowering.context import TASK_WORDS, Context, NeedsDiagnosis

# Types


def _plain_type(cx: Context, start: int, end: int, text: str) -> n.TypeName:
    found = cx.type_names[start] = n.TypeName(start, end, n.Name(start, end, text))
    if text in TASK_WORDS:
        cx.bound(found.name)
    return found


def _generic_type(cx: Context, start: int, end: int, head: n.TypeName, arguments: tuple[n.TypeName, ...]) -> n.TypeName:
    found = cx.type_names[start] = n.TypeName(start, end, head.name, arguments)
    return found


def _modified_type(cx: Context, start: int, end: int, *parts: Any) -> n.TypeName:
    words, plain = [part.text for part in parts if isinstance(part, Token)], parts[-1]
    found = n.TypeName(start, end, cx.name_of(plain), plain.arguments, "optional" in words, "immutable" in words)
    cx.type_names[start] = found
    return found


def _type_parameter(cx: Context, start: int, end: int, *parts: Any) -> n.TypeParameter:
    variance, types = (parts[0], parts[1:]) if isinstance(parts[0], n.Name) else (None, parts)
    return n.TypeParameter(start, end, cx.name_of(types[0]), variance, types[1:])


# Parameters


class _Storage(n.Node, frozen=True):
    name: n.Name


def _parameter(cx: Context, start: int, end: int, parts: tuple[Any, ...]) -> n.Parameter:
    if len(parts) == 2:
        return n.Parameter(start, end, parts[0], parts[1])
    ownership = resolve = mutable = storage = default = None
    while isinstance(modifier := parts[0], n.Name):
        parts = parts[1:]
        if modifier.text == "resolve":
            resolve = modifier
        elif modifier.text == "mutable":
            mutable = modifier
        else:
            ownership = modifier
    for part in parts[2:]:
        if isinstance(part, _Storage):
            storage = cx.bound(part.name)
        else:
            default = part
    return n.Parameter(start, end, parts[0], parts[1], ownership, resolve, mutable, storage, default)


# Signatures


def _signature(cx: Context, start: int, end: int, *parts: Any) -> n.Signature:
    type_parameters, rest = (parts[0], parts[1:]) if isinstance(parts[0], tuple) else ((), parts)
    returns = unless = uses = changes = None
    earlier: n.Node | None
    for clause in rest[1:]:
        if isinstance(clause, n.Returns):
            earlier, returns = returns, clause
        elif isinstance(clause, n.Unless):
            earlier, unless = unless, clause
        elif cx.text.startswith("uses", clause.start):
            earlier, uses = uses, clause
        else:
            earlier, changes = changes, clause
        if earlier:
            raise NeedsDiagnosis
    return n.Signature(start, end, type_parameters, rest[0], returns, unless, uses, changes)


def _returns(cx: Context, start: int, end: int, parts: tuple[Any, ...]) -> n.Returns:
    return n.Returns(start, end, parts[-1], parts[0] if len(parts) == 2 else None, cx.text[start] == "s")


def _uses(_cx: Context, start: int, end: int, *paths: n.EffectPath) -> n.Effects:
    if any(len(path.parts) == 1 for path in paths):
        raise NeedsDiagnosis
    return n.Effects(start, end, paths)


def _annotation(cx: Context, start: int, end: int, name: n.TypeName, *rest: Any) -> n.Annotation:
    types, arguments = (rest[0], rest[1:]) if rest and isinstance(rest[0], tuple) else ((), rest)
    return n.Annotation(start, end, cx.name_of(name), types, arguments)


SIGNATURES: Table = {
    "type_identifier": (_plain_type, Takes.TEXT),
    "generic_type": _generic_type,
    "modified_type": (_modified_type, Takes.PARTS_AND_TOKENS),
    "type_arguments": AS_TUPLE,
    "type_parameters": AS_TUPLE,
    "type_parameter": _type_parameter,
    "modifier": (n.Name, Takes.TEXT),
    "parameters": (n.Parameters, Takes.TUPLE_OF_PARTS),
    "parameter": (_parameter, Takes.TUPLE_OF_PARTS),
    "storage": _Storage,
    "wire_source": None,
    "signature": _signature,
    "returns_clause": (_returns, Takes.TUPLE_OF_PARTS),
    "streams_clause": (_returns, Takes.TUPLE_OF_PARTS),
    "unless_clause": (n.Unless, Takes.TUPLE_OF_PARTS),
    "uses_clause": _uses,
    "changes_clause": (n.Effects, Takes.TUPLE_OF_PARTS),
    "effect": lambda cx, start, end, *names: n.EffectPath(start, end, cx.all_bound(names)),
    "status_clause": None,
    "annotation": _annotation,
}
