"""The limits on an extern that has no descriptor entry: a plain C call, or one through the value ABI."""

from collections.abc import Iterator

from aug_lsp.semantics.native.differences import spelling
from aug_lsp.syntax import nodes

_PLAIN_TYPES = frozenset({"int", "c_int", "float", "bool", "string", "void"})


def beyond_plain_c(node: nodes.Extern) -> Iterator[tuple[nodes.Node, str]]:
    """Each part that a plain C call cannot have, with words that follow "cannot have"."""
    signature = node.signature
    written = [parameter.type for parameter in signature.parameters.items]
    for item in [*written, signature.returns.type] if signature.returns else written:
        if item.optional or spelling(item) not in _PLAIN_TYPES:
            yield item, f"the type `{'optional ' * item.optional}{spelling(item)}`"
    if signature.unless:
        yield signature.unless, "an `unless` clause"
    yield from _beyond_either(signature)


def beyond_value_abi(node: nodes.Extern) -> Iterator[tuple[nodes.Node, str]]:
    yield from _beyond_either(node.signature)
    if node.pure and (effects := node.signature.uses or node.signature.changes):
        yield effects, "effects while it is `pure`"


def _beyond_either(signature: nodes.Signature) -> Iterator[tuple[nodes.Node, str]]:
    if signature.type_parameters:
        yield signature.type_parameters[0], "type parameters"
    for parameter in signature.parameters.items:
        if word := parameter.resolve or parameter.ownership:
            yield word, f"a parameter marked `{word.text}`"
