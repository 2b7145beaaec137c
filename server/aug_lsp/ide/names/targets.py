"""The targets that a name can refer to, and the record of one occurrence of a name."""

from enum import Enum, auto
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import Builtin, Symbol
from aug_lsp.semantics.types.definitions import defining_node, labelled_parameters
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.syntax import nodes


class Local(Struct, frozen=True):
    """A variable or a type parameter, known by where it is introduced."""

    path: Path
    start: int
    name: str


class Input(Struct, frozen=True):
    """A parameter, which calls know by its label. Also the label of a header field that is stored `to` another name."""

    owner: Symbol
    method: str | None
    name: str


class Member(Struct, frozen=True):
    """A field or a method."""

    owner: Symbol
    name: str


class ModulePath(Struct, frozen=True):
    """A module's file, or a folder."""

    path: Path


class CSymbol(Struct, frozen=True):
    root: Path
    name: str


Target: TypeAlias = Symbol | Builtin | Local | Input | Member | ModulePath | CSymbol


class Role(Enum):
    DECLARATION = auto()
    IMPORT = auto()
    EXPORT = auto()
    TYPE = auto()
    CALLEE = auto()
    TAG = auto()
    VALUE = auto()
    ASSIGNED = auto()
    MEMBER = auto()
    LABEL = auto()
    EFFECT = auto()
    DOCUMENTATION = auto()
    DESCRIBED = auto()
    """In the descriptor, where an entry names what it describes."""
    MENTIONED = auto()
    """Elsewhere in the descriptor, the settings or a header."""


class Occurrence(Struct, frozen=True, gc=False):
    start: int
    end: int
    text: str
    role: Role
    target: Target | None
    """None where it cannot be known."""
    shorthand: str | None = None
    """The sign that is left out where one word is two occurrences: `=` in the call `f(x)`, `:` in the pattern `{x}`."""


def node_of(snapshot: Snapshot, target: Symbol | Member) -> nodes.Node | None:
    """A declaration, a method, or a field of the header or the body."""
    return defining_node(snapshot, key_of(target))


def callable_of(target: Input) -> Symbol | Member:
    return target.owner if target.method is None else Member(target.owner, target.method)


def labels_of(snapshot: Snapshot, callee: Symbol | Member) -> dict[str, tuple[Input | Member, nodes.Parameter]]:
    """What each label of a function, method or constructor stands for."""
    node, key = node_of(snapshot, callee), key_of(callee)
    return {
        label: (
            field_target(key.symbol, item) if type(node) is nodes.Class else Input(key.symbol, key.member, label),
            item,
        )
        for label, item in labelled_parameters(node)
    }


def field_target(owner: Symbol, field: nodes.Parameter) -> Input | Member:
    """What the label of a header field stands for."""
    return Input(owner, None, field.name.text) if field.storage else Member(owner, field.name.text)


def home_of(target: Symbol | Local | Input | Member | ModulePath | CSymbol) -> Path:
    """The file that declares the target."""
    if isinstance(target, CSymbol):
        return target.root / DESCRIPTOR
    return target.owner.path if isinstance(target, Input | Member) else target.path


def key_of(target: Symbol | Member) -> Key:
    return Key(target) if isinstance(target, Symbol) else Key(target.owner, target.name)
