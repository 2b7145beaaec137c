"""The typed syntax tree. Every node covers the bytes from its first token to its last, without `;` or comments.

Nodes are compared and hashed by identity. Parentheses around an expression or pattern leave no node, though the
nodes around them cover them. A keyword that a finding may have to point at is kept as a `Name`.
"""

from typing import Literal, TypeAlias

from msgspec import Struct

from aug_lsp.base.edits import Edit
from aug_lsp.base.text import Source


class Node(Struct, frozen=True, eq=False, gc=False):
    start: int
    end: int


class Name(Node, frozen=True):
    """A word. As an expression or a pattern, a variable."""

    text: str


class Broken(Node, frozen=True):
    """An item, member or statement that did not parse. Nothing may be concluded about the names it mentions."""

    name: Name | None
    """What it probably declares."""
    words: frozenset[str]


class Comment(Node, frozen=True):
    text: str
    """The comment, including its markers."""


# Signatures


class TypeName(Node, frozen=True):
    name: Name
    arguments: "tuple[TypeName, ...]" = ()
    optional: bool = False
    immutable: bool = False


class TypeParameter(Node, frozen=True):
    name: Name
    variance: Name | None
    bounds: tuple[TypeName, ...]


class Parameter(Node, frozen=True):
    """A parameter or a header field."""

    type: TypeName
    name: Name
    ownership: Name | None = None
    """`own` or `borrow`."""
    resolve: Name | None = None
    mutable: Name | None = None
    storage: Name | None = None
    """The name after `to`, in a header field."""
    default: "Expression | None" = None


class Parameters(Node, frozen=True):
    """A parameter list, including its parentheses."""

    items: tuple[Parameter, ...]


class Returns(Node, frozen=True):
    """A `returns` or `streams` clause. Like every clause, it begins at its keyword."""

    type: TypeName
    own: Name | None = None
    streams: bool = False


class Unless(Node, frozen=True):
    types: tuple[TypeName, ...]


class EffectPath(Node, frozen=True):
    parts: tuple[Name, ...]

    @property
    def text(self) -> str:
        return ".".join(part.text for part in self.parts)


class Effects(Node, frozen=True):
    """A `uses` or `changes` clause."""

    paths: tuple[EffectPath, ...]


class Signature(Node, frozen=True):
    """From the type parameters, or the opening parenthesis, to the end of the last clause."""

    type_parameters: tuple[TypeParameter, ...]
    parameters: Parameters
    returns: Returns | None = None
    unless: Unless | None = None
    uses: Effects | None = None
    changes: Effects | None = None


class Argument(Node, frozen=True):
    """An argument of a call, an annotation or `with`. In the shorthand `f(x)` it has no label."""

    label: Name | None
    value: "Expression"


class Annotation(Node, frozen=True):
    name: Name
    type_arguments: tuple[TypeName, ...]
    arguments: tuple[Argument, ...]


# Patterns


class TuplePattern(Node, frozen=True):
    items: "tuple[Pattern, ...]"


class FieldPattern(Node, frozen=True):
    name: Name
    pattern: "Pattern | None"


class RecordPattern(Node, frozen=True):
    fields: tuple[FieldPattern, ...]


Pattern: TypeAlias = Name | TuplePattern | RecordPattern


# Expressions


class Constant(Node, frozen=True):
    """A number, a string with its escapes decoded, a boolean or null. A minus before a number is folded in."""

    value: int | float | str | bool | None


class Interpolation(Node, frozen=True):
    parts: "tuple[str | Expression, ...]"


class Collection(Node, frozen=True):
    """A literal of single items. The empty `{}` has the shape "set", whichever type it stands for."""

    shape: Literal["list", "set", "tuple"]
    items: "tuple[Expression, ...]"


class MapEntry(Node, frozen=True):
    key: "Expression"
    value: "Expression"


class MapLiteral(Node, frozen=True):
    entries: tuple[MapEntry, ...]


class Comprehension(Node, frozen=True):
    item: "Expression"
    pattern: Pattern
    source: "Expression"
    condition: "Expression | None"


class Unary(Node, frozen=True):
    operator: Literal["-", "not", "handle"]
    operand: "Expression"


class Binary(Node, frozen=True):
    operator: str
    left: "Expression"
    right: "Expression"


class Member(Node, frozen=True):
    receiver: "Expression"
    name: Name


class Call(Node, frozen=True):
    callee: "Expression"
    type_arguments: tuple[TypeName, ...]
    arguments: tuple[Argument, ...]


class Index(Node, frozen=True):
    receiver: "Expression"
    index: "Expression"


class With(Node, frozen=True):
    record: "Expression"
    replacements: tuple[Argument, ...]


class Closure(Node, frozen=True):
    parameters: Parameters
    body: "Expression"


class Start(Node, frozen=True):
    worker: Name | None
    call: "Expression"


class Wait(Node, frozen=True):
    tasks: "tuple[Expression, ...]"


class When(Node, frozen=True):
    """The pattern of a `match` arm: all fields are None for `else`; `when some x` has only a name."""

    constant: Constant | None = None
    """The literal to match, which may be `null`."""
    type: TypeName | None = None
    name: Name | None = None


class ValueArm(Node, frozen=True):
    when: When
    value: "Expression"


class MatchExpression(Node, frozen=True):
    subject: "Expression"
    arms: tuple[ValueArm, ...]


class Markup(Node, frozen=True):
    """An element, reduced to the code in its attributes and holes, those of nested elements included."""

    holes: "tuple[Expression, ...]"


class FormInput(Node, frozen=True):
    """`input from form`."""


Expression: TypeAlias = (
    Name | Constant | Interpolation | Collection | MapLiteral | Comprehension | Unary | Binary | Member | Call | Index
    | With | Closure | Start | Wait | MatchExpression | Markup | FormInput
)  # fmt: skip


# Statements


class Block(Node, frozen=True):
    """A block, which begins at its `{` or `:`."""

    statements: "tuple[Statement, ...]"
    braces: bool


class Pass(Node, frozen=True):
    pass


class Break(Node, frozen=True):
    pass


class Continue(Node, frozen=True):
    pass


class Return(Node, frozen=True):
    value: Expression | None = None


class Throw(Node, frozen=True):
    value: Expression


class Yield(Node, frozen=True):
    value: Expression


class Branch(Node, frozen=True):
    condition: Expression
    body: Block


class If(Node, frozen=True):
    """The branches are the `if` and each `else if`."""

    branches: tuple[Branch, ...]
    otherwise: Block | None


class While(Node, frozen=True):
    condition: Expression
    body: Block


class For(Node, frozen=True):
    pattern: Pattern
    source: Expression
    body: Block


class Arm(Node, frozen=True):
    when: When
    body: Block


class Match(Node, frozen=True):
    subject: Expression
    arms: tuple[Arm, ...]


class Catch(Node, frozen=True):
    type: TypeName
    name: Name
    body: Block


class Try(Node, frozen=True):
    body: Block
    catches: tuple[Catch, ...]
    always: Block | None


class Scope(Node, frozen=True):
    body: Block


class Unsafe(Node, frozen=True):
    body: Block


class Borrow(Node, frozen=True):
    name: Name
    body: Block


class Lock(Node, frozen=True):
    shared: Expression
    name: Name
    body: Block


class Freeze(Node, frozen=True):
    value: Expression
    name: Name


class Resolve(Node, frozen=True):
    key: TypeName
    name: Name


class Serve(Node, frozen=True):
    endpoints: tuple[Name, ...]
    port: Expression


class WaitInto(Node, frozen=True):
    """`wait for a and b as x and y`, or with `to`."""

    value: Expression
    names: tuple[Name, ...]


class Declare(Node, frozen=True):
    """A typed local: `own T name = value`."""

    own: Name | None
    type: TypeName
    name: Name
    value: Expression


class Destructure(Node, frozen=True):
    pattern: TuplePattern | RecordPattern
    value: Expression


class Assign(Node, frozen=True):
    target: Expression
    value: Expression


class Evaluate(Node, frozen=True):
    """An expression that stands as a statement."""

    value: Expression


Statement: TypeAlias = (
    Pass | Break | Continue | Return | Throw | Yield | If | While | For | Match | Try | Scope | Unsafe | Borrow | Lock
    | Freeze | Resolve | Serve | WaitInto | Declare | Destructure | Assign | Evaluate | Broken
)  # fmt: skip


# Declarations. Each begins at its first annotation, if it has any.


class Function(Node, frozen=True):
    """A function or a method."""

    name: Name
    signature: Signature
    body: Block | None
    annotations: tuple[Annotation, ...] = ()
    form: Literal["function", "fixture", "endpoint"] = "function"


class Extern(Node, frozen=True):
    name: Name
    signature: Signature
    annotations: tuple[Annotation, ...] = ()
    value_abi: Name | None = None
    """The `value` of `extern C value`."""
    pure: Name | None = None


class Resource(Node, frozen=True):
    name: Name


class Forward(Node, frozen=True):
    name: Name
    target: Name


class Field(Node, frozen=True):
    """A field declared in a class's body."""

    mutable: Name | None
    type: TypeName
    name: Name
    value: Expression


class Class(Node, frozen=True):
    """A class, record, error or interceptor. The short form `error E(...)` implements `Error` implicitly."""

    form: Literal["class", "record", "error", "interceptor"]
    name: Name
    type_parameters: tuple[TypeParameter, ...] = ()
    header: Parameters | None = None
    unless: Unless | None = None
    implements: tuple[TypeName, ...] = ()
    fields: tuple[Field, ...] = ()
    initialize: Block | None = None
    methods: tuple[Function, ...] = ()
    annotations: tuple[Annotation, ...] = ()
    broken: tuple[Broken, ...] = ()


class Interface(Node, frozen=True):
    form: Literal["interface", "capability"]
    name: Name
    type_parameters: tuple[TypeParameter, ...] = ()
    extends: tuple[TypeName, ...] = ()
    methods: tuple[Function, ...] = ()
    broken: tuple[Broken, ...] = ()


class Choice(Node, frozen=True):
    name: Name
    options: tuple[TypeName, ...]


class Implement(Node, frozen=True):
    key: TypeName
    implementation: TypeName
    lifetime: Name | None
    mutable: Name | None


class Include(Node, frozen=True):
    name: Name


class Composition(Node, frozen=True):
    name: Name
    bindings: tuple[Implement, ...]


Declaration: TypeAlias = Function | Extern | Resource | Forward | Class | Interface | Choice | Composition


class Import(Node, frozen=True):
    names: tuple[Name, ...]
    """Empty for `import everything`."""
    path: tuple[Name, ...]
    """A quoted first segment covers its quotes, and its text is the URL without them."""
    quoted: bool = False


class Export(Node, frozen=True):
    form: Literal["export", "internal", "folder"]
    name: Name
    sibling: Name | None
    """None for `export folder`."""


class TestCase(Node, frozen=True):
    title: Name
    """A quoted title covers its quotes, and its text is the decoded string."""
    row_names: tuple[Name, ...]
    rows: Expression | None
    body: Block


class TestGroup(Node, frozen=True):
    title: Name
    bindings: tuple[Implement | Include, ...]
    setup: tuple[Statement, ...]
    cases: tuple[TestCase, ...]


class TestSuite(Node, frozen=True):
    subject: TypeName
    variable: Name | None
    """The subject of a class's suite, or the client of an endpoint's."""
    endpoint: bool
    groups: tuple[TestGroup, ...]


Item: TypeAlias = Import | Export | Implement | Include | Declaration | TestSuite | Statement


class Problem(Struct, frozen=True):
    """A syntax error."""

    kind: Literal["invalid", "indentation", "foreign-spelling", "too-deep", "encoding"]
    start: int
    end: int
    message: str
    fix_title: str | None = None
    edits: tuple[Edit, ...] = ()


class Module(Struct, frozen=True, eq=False):
    """One parsed file."""

    source: Source
    items: tuple[Item, ...]
    comments: tuple[Comment, ...]
    problems: tuple[Problem, ...]
    tree: object = None
    """Only the parser looks at it, to parse the next version incrementally."""
    type_names: tuple[TypeName, ...] = ()
    """Every `TypeName` in the items, nested ones included."""
