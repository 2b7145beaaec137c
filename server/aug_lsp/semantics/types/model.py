"""The typed model of a body: the type of each expression, what each call and member means, and the type errors."""

from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.semantics.types.arguments import Match
from aug_lsp.semantics.types.signatures import Field, Key, Parameter, Signature
from aug_lsp.semantics.types.types import COLLECTIONS, UNTYPED, Bindings, Type
from aug_lsp.syntax import nodes


class Call(Struct, frozen=True):
    """A call whose callee is known. For `with`, the callee is the record's constructor."""

    name: nodes.Node
    """The callee's name, or the whole of a `with`."""
    callee: Signature
    """As declared. Substitute `bindings` to get the types of this call."""
    passed: list[tuple[nodes.Argument, Parameter]]
    """The arguments that have a parameter, in written order."""
    bindings: Bindings | None
    """What the type variables of the callee and of its receiver stand for. None if there are none."""


class LabelFault(Struct, frozen=True):
    """A call whose arguments do not match the callee's parameters."""

    call: nodes.Call
    callee: Signature
    match: Match


class ArgumentFault(Struct, frozen=True):
    """An argument that does not fit its parameter."""

    argument: nodes.Argument
    callee: Signature
    label: str
    actual: Type
    wanted: Type


NameProblem: TypeAlias = Literal[
    "undefined-callee", "undefined", "no-member", "no-method", "private", "not-callable", "no-body", "not-a-value",
    "not-a-variable", "not-assignable", "self-in-closure",
]  # fmt: skip
ValueProblem: TypeAlias = Literal[
    "variable", "field", "return", "optional", "not-an-error", "big-integer", "big-float", "bad-text",
]  # fmt: skip
OperandProblem: TypeAlias = Literal[
    "condition", "operand", "operands", "comparison", "fallback", "interpolation", "not-a-task", "not-shared",
    "not-a-record", "not-json",
]  # fmt: skip
CollectionProblem: TypeAlias = Literal[
    "item", "untyped-literal", "void-item", "not-frozen", "not-iterable", "mixed-tuple", "not-indexable", "index",
    "tuple-index", "join", "tuple-pattern", "record-pattern", "repeated-field",
]  # fmt: skip
GenericProblem: TypeAlias = Literal[
    "argument-count", "not-inferred", "conflict", "bound", "recursive-result", "not-catchable",
]  # fmt: skip
FunctionProblem: TypeAlias = Literal[
    "no-interface", "unfit-interface", "unfit-function", "function-parameters", "function-result", "function-data",
]  # fmt: skip
ControlProblem: TypeAlias = Literal[
    "missing-return", "outside-loop", "incomplete-match", "unreachable-arm", "never-null-arm", "literal-arm",
    "type-arm", "void-arm", "arm-value",
]  # fmt: skip
Problem: TypeAlias = (
    NameProblem | ValueProblem | OperandProblem | CollectionProblem | GenericProblem | FunctionProblem | ControlProblem
)


class TypingFault(Struct, frozen=True):
    """Any other type error. The rule that words a problem says what the other fields hold for it."""

    problem: Problem
    node: nodes.Node
    actual: Type = UNTYPED
    wanted: Type = UNTYPED
    related: nodes.Node | Key | None = None
    """The other side: a place in this file, or a declaration."""
    words: tuple[str, ...] = ()

    @property
    def name(self) -> nodes.Name:
        """The node, for a problem that is about a name."""
        assert isinstance(self.node, nodes.Name)
        return self.node


TypeFault: TypeAlias = LabelFault | ArgumentFault | TypingFault


class TypedBody(Struct, eq=False):
    """A function, method or constructor; or, without a signature, a file's statements or a suite of tests."""

    node: nodes.Function | nodes.Extern | nodes.Class | nodes.TestSuite | None
    signature: Signature | None = None
    owner: Type | None = None
    """The type of `self`."""
    promised: Signature | None = None
    """The interface's method that this one implements."""
    result: Type = UNTYPED
    """Written, taken from the interface, or inferred."""
    types: dict[nodes.Node, Type] = {}
    """For each expression, as narrowed at that place; each written type, pattern and declaring name."""
    calls: dict[nodes.Call | nodes.With, Call] = {}
    """A call of `next`, or of something unknown, is absent."""
    fields: dict[nodes.Member | nodes.Name, Field] = {}
    """The field that each `a.name`, or bare name, reads or assigns."""
    functions: dict[nodes.Name, Signature] = {}
    """The functions that are named as values."""
    misfits: set[nodes.Node] = set()
    """The expressions that do not fit where they stand. Later passes say nothing more about them."""
    dead_ends: set[nodes.Node] = set()
    """The blocks and statements that do not fall through."""
    damaged: bool = False
    """True if a part did not parse."""
    faults: list[TypeFault] = []

    def type_of(self, node: nodes.Node) -> Type:
        return self.types.get(node, UNTYPED)

    def falls_through(self, node: nodes.Node) -> bool:
        return node not in self.dead_ends

    def can_be_frozen(self, node: nodes.Node) -> bool:
        """True if no one else can change the value: it is no collection, is frozen, or is a literal of such values."""
        type_ = self.type_of(node)
        match node:
            case _ if type_.frozen or type_.builtin not in COLLECTIONS:
                return True
            case nodes.Collection():
                return all(map(self.can_be_frozen, node.items))
            case nodes.MapLiteral():
                return all(self.can_be_frozen(part) for entry in node.entries for part in (entry.key, entry.value))
            case nodes.Call(callee=nodes.Name(text=name)) if name in COLLECTIONS:
                return all(self.can_be_frozen(argument.value) for argument in node.arguments)
        return not _can_change(type_)


def _can_change(type_: Type) -> bool:
    if type_.frozen or type_.builtin not in COLLECTIONS:
        return False
    return type_.name != "Tuple" or any(map(_can_change, type_.arguments))
