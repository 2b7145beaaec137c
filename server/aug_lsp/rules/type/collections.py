"""Collection literals, loops, indexing and patterns."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import counted
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, advice, shown, shown_beside
from aug_lsp.semantics.types.model import CollectionProblem, TypingFault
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


def finding(site: Site, fault: TypingFault, problem: CollectionProblem) -> Diagnostic:
    node, actual, wanted, place = fault.node, fault.actual, fault.wanted, site.at(fault.node)
    match problem:
        case "item":
            message = f"the items are {shown(wanted)}, but this is {shown_beside(actual, wanted)}"
            mixing = "to mix classes, declare the collection with their interface"
            help_ = mixing if fault.related and actual.symbol else advice(actual, wanted)
            return ITEMS.at(place, message, related=site.other_side(fault, "this item sets their type"), help=help_)
        case "untyped-literal":
            is_list = isinstance(node, nodes.Collection) and node.shape == "list"
            example = "`List<int>()`" if is_list else "`Map<string, int>()` or `Set<int>()`"
            help_ = f"declare a variable with its type, or write the type as in {example}"
            return ITEMS.at(place, f"nothing here says what {site.quote(node)} holds", help=help_)
        case "void-item":
            return ITEMS.at(place, f"{site.quote(node)} gives no value, so it cannot be an item")
        case "not-frozen":
            message = f"this is to be {shown(wanted)}, but it holds a collection that can still change"
            return ITEMS.at(place, message, help="freeze that one first, with `freeze items as frozen`")
        case "not-iterable":
            message = f"`for` takes a list, a set, a map or a tuple, but this is {shown(actual)}"
            return COLLECTION.at(place, message, help=_LOOP_ADVICE.get(actual.builtin or ""))
        case "mixed-tuple":
            message = f"`for` takes a tuple only if its items have one type, but this is {shown(actual)}"
            return COLLECTION.at(place, message, help="take it apart with a pattern, as in `(a, b) = pair`")
        case "not-indexable":
            return COLLECTION.at(place, f"only a list, a map or a tuple can be indexed, but this is {shown(actual)}")
        case "index":
            assert isinstance(fault.related, nodes.Node)
            receiver = shown(site.body.type_of(fault.related))
            message = f"{receiver} is indexed by {shown(wanted)}, but this is {shown_beside(actual, wanted)}"
            return COLLECTION.at(place, message, help=advice(actual, wanted))
        case "tuple-index":
            last = len(actual.arguments) - 1
            return COLLECTION.at(place, f"the index of {shown(actual)} must be a literal from 0 to {last}")
        case "join":
            message = f"`join` needs a `List<string>`, but this is {shown(actual)}"
            return COLLECTION.at(place, message, help='make strings first: `[$"{item}" for item in items]`')
        case "tuple-pattern":
            assert isinstance(node, nodes.TuplePattern)
            size = counted(len(node.items), "item")
            return PATTERN.at(place, f"this needs a tuple of {size}, but the value is {shown(actual)}")
        case "record-pattern":
            return PATTERN.at(place, f"this needs a record, but the value is {shown(actual)}")
        case "repeated-field":
            related = site.other_side(fault, "first named here")
            return PATTERN.at(place, f"the field `{fault.name.text}` is named twice", related=related)
