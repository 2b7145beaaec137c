"""August's values. Numbers, text, null, lists and tuples are Python's own; a resource is an `ffi` handle."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, Final, Literal, TypeAlias, cast

from msgspec import Struct

from aug_lsp.ffi.handles import Handle
from aug_lsp.semantics.types.signatures import Parameter
from aug_lsp.syntax import nodes

Frame: TypeAlias = list[Any]
"""The slots of one call: its inputs, then its locals, then `OWNED` and `RESULT`."""
OWNED: Final = -2
"""The slot with the list of values that the call owns, oldest first. A moved value leaves None in the list."""
RESULT: Final = -1

Code: TypeAlias = Callable[[Frame], Any]
"""A compiled expression."""

INT_MIN: Final = -(2**63)
INT_MAX: Final = 2**63 - 1
_EXACT_AS_FLOAT = 2**53


class Void(Enum):
    VOID = "void"


VOID: Final = Void.VOID


class Input(Struct, frozen=True):
    """A parameter, with what is needed to supply it at run time."""

    parameter: Parameter
    node: nodes.Parameter | None = None
    """None for the input of a built-in."""
    path: Path | None = None
    """The file in whose scope the node's type is resolved."""
    default: Callable[[], Any] | None = None

    @property
    def label(self) -> str:
        return self.parameter.label

    @property
    def is_injected(self) -> bool:
        return self.parameter.injected


class Routine:
    """Anything that can be called. `run` takes the receiver, if any, and the inputs, in a list that it may keep."""

    __slots__ = ("inputs", "name", "offset", "owned", "returns_own", "run")

    def __init__(
        self, name: str, inputs: tuple[Input, ...], run: Code, *, is_method: bool = False, returns_own: bool = False
    ) -> None:
        self.name = name
        self.inputs = inputs
        self.run = run
        self.offset = int(is_method)
        self.returns_own = returns_own
        self.owned = tuple(index for index, item in enumerate(inputs, self.offset) if item.parameter.ownership == "own")


class Class:
    """What the instances of a class, record, error or interceptor share."""

    def __init__(self, name: str, type_id: str, node: nodes.Class | None = None) -> None:
        self.name = name
        self.type_id = type_id
        self.node = node
        self.is_record = node is not None and node.form == "record"
        self.fields: dict[str, int] = {}
        self.owned: tuple[int, ...] = ()
        self.methods: Mapping[str, Routine] = {}
        self.constructor = Routine(name, (), lambda _: Instance(self, []))


class Instance(Struct, eq=False):
    cls: Class
    fields: list[Any]
    released: bool = False


class Shared(Struct, eq=False):
    value: Any
    released: bool = False


class Callback(Struct, eq=False):
    """A function used as a value. It is an object whose one method answers to any name."""

    method: Routine
    captured: Frame


class Bytes(bytes):
    """A subclass, so that each value is its own object: August compares by identity, and Python shares short bytes."""


class Table:
    """A Set or a Map. Types are erased, so a bare `{}` may be neither until something is put in."""

    __slots__ = ("entries", "kind")

    def __init__(self, kind: Literal["Set", "Map"] | None, entries: Iterable[tuple[Any, Any]] = ()) -> None:
        self.kind = kind
        self.entries: dict[Hashable, tuple[Any, Any]] = {}
        for key, value in entries:
            self.put(key, value)

    def put(self, key: Any, value: Any = None) -> None:
        hashable = key_of(key)
        earlier = self.entries.get(hashable)
        self.entries[hashable] = (key if earlier is None else earlier[0], value)

    def items(self) -> list[Any]:
        return list(self.entries.values()) if self.kind == "Map" else [key for key, _ in self.entries.values()]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def set_of(items: list[Any]) -> Table:
    return Table("Set", [(item, None) for item in items])


def is_number(value: Any) -> bool:
    return type(value) is int or isinstance(value, float)


def is_record(value: Any) -> bool:
    return type(value) is Instance and value.cls.is_record


def equal(left: Any, right: Any) -> bool:
    kind = type(left)
    if kind is type(right) and (kind is int or kind is str):
        return bool(left == right)
    if is_number(left) and is_number(right):
        # Python's own comparison would not round an int to a float.
        return bool((float(left) if kind is int else left) == (float(right) if type(right) is int else right))
    if kind is tuple and type(right) is tuple:
        return len(left) == len(right) and _all_equal(left, right)
    if is_record(left) and is_record(right):
        return left.cls is right.cls and _all_equal(left.fields, right.fields)
    return left is right


def _all_equal(lefts: Sequence[Any], rights: Sequence[Any]) -> bool:
    # `all` would recurse on C's stack, which a long linked record overflows.
    for left, right in zip(lefts, rights, strict=True):  # noqa: SIM110
        if not equal(left, right):
            return False
    return True


def key_of(value: Any) -> Hashable:
    """A dict key that hashes and compares by August's equality."""
    if type(value) is str or (is_number(value) and abs(value) < _EXACT_AS_FLOAT):
        return cast("Hashable", value)
    return _Key(value)


class _Key(Struct):
    value: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and equal(self.value, other.value)

    def __hash__(self) -> int:
        value = self.value
        if type(value) is tuple or is_record(value):
            return hash(tuple(map(key_of, value if type(value) is tuple else value.fields)))
        return hash(float(value)) if is_number(value) else id(value)


_TYPE_NAMES = {
    bool: "bool", int: "int", str: "string", list: "List", tuple: "Tuple", type(None): "null", Void: "void",
}  # fmt: skip


def type_name(value: Any) -> str:
    if isinstance(value, Instance):
        return value.cls.name
    if isinstance(value, Handle):
        return value.resource.name
    if isinstance(value, Table):
        return value.kind or "Set"
    return "float" if isinstance(value, float) else _TYPE_NAMES.get(type(value), type(value).__name__)
