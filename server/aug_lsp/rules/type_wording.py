"""What the rules about types share while they word the faults of one body."""

from functools import cached_property

from aug_lsp.base.diagnostics import Fix, Note
from aug_lsp.base.edits import insert
from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Location
from aug_lsp.base.wording import Vocabulary, closest
from aug_lsp.rules.context import Context
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.names.variables import Binding
from aug_lsp.semantics.types.model import TypedBody, TypingFault
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import NULL, Type
from aug_lsp.syntax import nodes


class Site:
    """The body whose faults are being worded."""

    def __init__(self, context: Context, body: TypedBody) -> None:
        self.context = context
        self.body = body
        self.scopes = file_scopes(context.snapshot, context.path)

    def at(self, node: nodes.Node) -> Location:
        return self.context.at(node)

    def quote(self, node: nodes.Node) -> str:
        return self.context.quote(node, "this")

    def other_side(self, fault: TypingFault, message: str = "declared here") -> list[Note]:
        if isinstance(fault.related, Key):
            return self.context.declared(fault.related, message)
        return self.context.note(fault.related, message)

    def similar_variable(self, name: nodes.Name) -> str | None:
        """The visible variable or field that `name` is probably a misspelling of."""
        variables, vocabulary = self._variables
        visible = (
            text
            for text in vocabulary.near(name.text)
            if text not in variables or any(item.start <= name.start <= item.end for item in variables[text])
        )
        return closest(name.text, visible)

    @cached_property
    def _variables(self) -> tuple[dict[str, list[Binding]], Vocabulary]:
        declaring = (node for node in self.body.types if isinstance(node, nodes.Name) and self.scopes.declares(node))
        variables = grouped((self.scopes.bindings[name] for name in declaring), lambda binding: binding.name.text)
        owner = self.body.owner
        members = ["self", *(field.name for field in self.context.lookup.fields(owner))] if owner else []
        return variables, Vocabulary([*variables, *members])


def shown(type_: Type) -> str:
    """A type in backticks, without its arguments if any of them is unknown."""
    return f"`{type_ if type_.is_complete else type_.name}`"


def shown_beside(actual: Type, wanted: Type) -> str:
    """`shown`, with a remark if the two types would look the same."""
    return shown(actual) + (" from another declaration" if shown(actual) == shown(wanted) else "")


def advice(actual: Type, wanted: Type) -> str | None:
    """How to make a value fit, for the mismatches that have a usual remedy."""
    if actual is NULL:
        return "only an `optional` type can be `null`"
    if actual.optional and not wanted.optional:
        return "test it against `null` first, or give it a default with `otherwise`"
    if wanted.immutable and not actual.frozen:
        return "write a literal, or freeze the collection first with `freeze items as frozen`"
    if actual.builtin == "void":
        return "this gives no value"
    if actual.arguments and actual.name == wanted.name and actual.builtin != "Tuple":
        return "type arguments must be equal, even where one would fit the other"
    return None


def conversion(context: Context, value: nodes.Node, actual: Type, wanted: Type, prefix: str = "") -> Fix | None:
    """Wraps an `int` in `c_int(…)`. `prefix` is the label that a shorthand argument then needs."""
    if (actual.builtin, wanted.builtin) != ("int", "c_int") or actual.optional:
        return None
    edits = (insert(context.source, value.start, f"{prefix}c_int(value="), insert(context.source, value.end, ")"))
    return Fix("Convert with `c_int`", edits)
