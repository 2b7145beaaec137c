"""Collection literals, loops, indexing and patterns."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import counted
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, Wordings, advice, shown, shown_beside
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.syntax import nodes

ITEMS = Rule(
    "type/items",
    Severity.ERROR,
    """
    ## What it finds
    The items of a collection literal do not fit its type or one another, or do not show a type.

    A literal takes its type from a typed declaration, a parameter or `returns`, and otherwise from its items. The value
    of `a.field = …`, an operand and an argument of `print` get no type from their place. No item is `void`, and an
    `immutable` literal holds no collection that can still change.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     emptySum() returns float:
    -    none = []
    +    List<float> none = []
         return sum(tensor=tensor(values=none))
    ```

    ## Fix
    None. Write the type, in a declaration or as in `List<float>()`.
    """,
)

COLLECTION = Rule(
    "type/collection",
    Severity.ERROR,
    """
    ## What it finds
    A value is looped over, indexed or joined in a way that its type does not allow.

    `for` takes a list, a set, a map or a tuple whose items have one type. A list, a map or a tuple can be indexed, and
    a tuple only by a literal that is in range. `join` needs a `List<string>`.

    ## Why it matters
    The compiler rejects it. A resource is never a collection, whatever the library keeps in it.

    ## Example
    ```diff
    --- src/api.aug
     first(Tensor tensor) returns float:
    -    return tensor[0]
    +    return values(tensor)[0]
    ```

    ## Fix
    None.
    """,
)

PATTERN = Rule(
    "type/pattern",
    Severity.ERROR,
    """
    ## What it finds
    A tuple or record pattern does not have the shape of its value, or a pattern or `with` names a field twice.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
     area(Tuple<int, int> shape) returns int:
    -    (rows, columns, depth) = shape
    +    (rows, columns) = shape
         return rows * columns
    ```

    ## Fix
    None.
    """,
)

_LOOP_ADVICE = {
    "int": "count with `range` from `august.collections`, or with `while`",
    "string": "loop over `text.graphemes()` or `text.split(separator=…)`",
}


def _item(site: Site, fault: TypingFault) -> Diagnostic:
    return ITEMS.at(
        site.at(fault.node),
        f"the items are {shown(fault.wanted)}, but this is {shown_beside(fault.actual, fault.wanted)}",
        related=site.other_side(fault, "this item sets their type"),
        help="to mix classes, declare the collection with their interface"
        if fault.related and fault.actual.symbol
        else advice(fault.actual, fault.wanted),
    )


def _untyped_literal(site: Site, fault: TypingFault) -> Diagnostic:
    node = fault.node
    is_list = isinstance(node, nodes.Collection) and node.shape == "list"
    example = "`List<int>()`" if is_list else "`Map<string, int>()` or `Set<int>()`"
    return ITEMS.at(
        site.at(node),
        f"nothing here says what {site.quote(node)} holds",
        help=f"declare a variable with its type, or write the type as in {example}",
    )


def _void_item(site: Site, fault: TypingFault) -> Diagnostic:
    return ITEMS.at(site.at(fault.node), f"{site.quote(fault.node)} gives no value, so it cannot be an item")


def _not_frozen(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"this is to be {shown(fault.wanted)}, but it holds a collection that can still change"
    return ITEMS.at(site.at(fault.node), message, help="freeze that one first, with `freeze items as frozen`")


def _not_iterable(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"`for` takes a list, a set, a map or a tuple, but this is {shown(fault.actual)}"
    return COLLECTION.at(site.at(fault.node), message, help=_LOOP_ADVICE.get(fault.actual.builtin or ""))


def _mixed_tuple(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"`for` takes a tuple only if its items have one type, but this is {shown(fault.actual)}"
    return COLLECTION.at(site.at(fault.node), message, help="take it apart with a pattern, as in `(a, b) = pair`")


def _not_indexable(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"only a list, a map or a tuple can be indexed, but this is {shown(fault.actual)}"
    return COLLECTION.at(site.at(fault.node), message)


def _index(site: Site, fault: TypingFault) -> Diagnostic:
    assert isinstance(fault.related, nodes.Node)
    receiver = shown(site.body.type_of(fault.related))
    message = f"{receiver} is indexed by {shown(fault.wanted)}, but this is {shown_beside(fault.actual, fault.wanted)}"
    return COLLECTION.at(site.at(fault.node), message, help=advice(fault.actual, fault.wanted))


def _tuple_index(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"the index of {shown(fault.actual)} must be a literal from 0 to {len(fault.actual.arguments) - 1}"
    return COLLECTION.at(site.at(fault.node), message)


def _join(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"`join` needs a `List<string>`, but this is {shown(fault.actual)}"
    return COLLECTION.at(site.at(fault.node), message, help='make strings first: `[$"{item}" for item in items]`')


def _tuple_pattern(site: Site, fault: TypingFault) -> Diagnostic:
    assert isinstance(fault.node, nodes.TuplePattern)
    size = counted(len(fault.node.items), "item")
    return PATTERN.at(site.at(fault.node), f"this needs a tuple of {size}, but the value is {shown(fault.actual)}")


def _record_pattern(site: Site, fault: TypingFault) -> Diagnostic:
    return PATTERN.at(site.at(fault.node), f"this needs a record, but the value is {shown(fault.actual)}")


def _repeated_field(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"the field `{fault.name.text}` is named twice"
    return PATTERN.at(site.at(fault.node), message, related=site.other_side(fault, "first named here"))


WORDINGS: Wordings = {
    "item": _item,
    "untyped-literal": _untyped_literal,
    "void-item": _void_item,
    "not-frozen": _not_frozen,
    "not-iterable": _not_iterable,
    "mixed-tuple": _mixed_tuple,
    "not-indexable": _not_indexable,
    "index": _index,
    "tuple-index": _tuple_index,
    "join": _join,
    "tuple-pattern": _tuple_pattern,
    "record-pattern": _record_pattern,
    "repeated-field": _repeated_field,
}
