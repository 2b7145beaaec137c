"""Types the reading of members and of indexed items."""

from aug_lsp.semantics.names.symbols import Form, is_private
from aug_lsp.semantics.types.infer.state import Typing
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.model import NameProblem
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import FAULTY, INT, UNTYPED, Type, substitute
from aug_lsp.syntax import nodes

# The checker does not cover HTTP, so a member that the tables lack may still exist on these.
_WEB_TYPES = frozenset(
    {"Html", "Headers", "HttpAction", "HttpRequest", "HttpResponse", "HttpTestClient", "ServerEvent"}
)


def member(typing: Typing, node: nodes.Member, expected: Type | None) -> Type:
    receiver = typing.infer(node.receiver)
    if not receiver.is_known:
        return receiver
    field = typing.lookup.field(receiver, node.name.text)
    if field is not None:
        typing.body.fields[node] = field
        check_use(typing, node, receiver, field.key)
        return field.type.with_frozen(receiver.form is Form.RECORD)
    method = typing.lookup.method(receiver, node.name.text)
    if method is None or method[0].key is None:
        return missing(typing, node.name, receiver, "no-member")
    # The compiler accepts a declared method's name without a call, and gives it the type of the result.
    check_use(typing, node, receiver, method[0].key)
    return substitute(typing.file.result_of(method[0]), method[1])


def check_use(typing: Typing, node: nodes.Member, receiver: Type, key: Key | None) -> None:
    """Checks that the receiver is present and the member visible. Like the compiler, it lets `optional T` pass."""
    if receiver.optional and receiver.bounds is None:
        typing.fault("optional", node.receiver, receiver, words=[f"use `{node.name.text}`"])
    check_visible(typing, node.name, receiver, key)


def check_visible(typing: Typing, name: nodes.Name, receiver: Type, key: Key | None) -> None:
    if key is None or not is_private(key.member or ""):
        return
    # A default method that a class inherits is that class's own.
    home = receiver.symbol if receiver.symbol and not is_abstract(receiver.symbol) else key.symbol
    owner = typing.body.owner
    if owner is None or owner.symbol != home or typing.closure is not None:
        typing.fault("private", name, Type(home.name, home), related=key)


def missing(typing: Typing, name: nodes.Name, receiver: Type, problem: NameProblem) -> Type:
    """Records that a member does not exist, unless it may be in unknown code or is reported at its class."""
    lookup = typing.lookup
    if receiver.builtin in _WEB_TYPES or not all(lookup.shape_of(part).complete for part in lookup.lineage(receiver)):
        return UNTYPED
    if receiver.symbol is not None and lookup.promised(receiver, name.text):
        return FAULTY
    return typing.fault(problem, name, receiver)


def index(typing: Typing, node: nodes.Index, expected: Type | None) -> Type:
    receiver = typing.infer(node.receiver)
    if receiver.builtin not in ("List", "Map", "Tuple"):
        typing.infer(node.index, UNTYPED)
        return typing.fault("not-indexable", node.receiver, receiver) if receiver.is_known else receiver
    if receiver.optional:
        typing.fault("optional", node.receiver, receiver, words=["index it"])
    if receiver.name == "Tuple":
        typing.infer(node.index)
        return read_from(receiver, tuple_item(typing, receiver, node.index))
    is_map = receiver.name == "Map"
    typing.check(node.index, receiver.argument(0) if is_map else INT, "index", node.receiver)
    return read_from(receiver, receiver.argument(1).with_optional(True) if is_map else receiver.argument(0))


def tuple_item(typing: Typing, receiver: Type, position: nodes.Expression) -> Type:
    value = position.value if isinstance(position, nodes.Constant) else None
    if type(value) is int and 0 <= value < len(receiver.arguments):
        return receiver.arguments[value]
    return FAULTY if typing.body.type_of(position) is FAULTY else typing.fault("tuple-index", position, receiver)


def read_from(receiver: Type, item: Type) -> Type:
    """The type of an item that is read from a collection. What a frozen one holds is immutable."""
    return item.with_immutable(True) if receiver.frozen or item.frozen else item
