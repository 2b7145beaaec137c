"""Fields and methods that a type does not have, or does not show."""

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.wording import closest, code_listing, did_you_mean
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, shown
from aug_lsp.semantics.names.symbols import Form, is_private
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.semantics.types.signatures import Field, Signature
from aug_lsp.semantics.types.types import Type

NO_MEMBER = Rule(
    "name/no-member",
    Severity.ERROR,
    """
    ## What it finds
    A value's type has no field or method of that name.

    A resource has no members, a type parameter has only the methods of its bounds, and a choice has none until a
    `match` has found its record.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/api.aug
     size(Tensor tensor) returns int:
    -    return values(tensor).lenght()
    +    return values(tensor).length()
    ```

    ## Fix
    Unsafe. The fix changes to a similar name, or adds the parentheses that a built-in method needs.
    """,
)

PRIVATE = Rule(
    "name/private",
    Severity.ERROR,
    """
    ## What it finds
    A member whose name starts with `_` is used outside its own class.

    A closure and a test are outside the class, wherever they are written.

    ## Why it matters
    The compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
    -record Shape(int _rank)
    +record Shape(int rank)

     rankOf(Shape shape) returns int:
    -    return shape._rank
    +    return shape.rank
    ```

    ## Fix
    None. Drop the underscore, or add a method that gives the value.
    """,
)

_FOREIGN_METHODS = {
    **dict.fromkeys(("len", "size", "count"), ("length",)),
    **dict.fromkeys(("push", "add", "append", "insert", "put"), ("append", "add", "set")),
    **dict.fromkeys(("has", "includes", "containsKey"), ("contains",)),
    **dict.fromkeys(("remove", "pop", "delete"), ("take",)),
    "strip": ("trim",),
}
_MOST_LISTED = 8


def no_member(site: Site, fault: TypingFault) -> Diagnostic:
    name, receiver, is_call = fault.name, fault.actual, fault.problem == "no-method"
    members = site.context.lookup.members(receiver)
    found = members.get(name.text)
    if isinstance(found, Field):
        message = f"`{name.text}` is a field of {shown(receiver)}, so it cannot be called"
        return NO_MEMBER.at(site.at(name), message, related=site.context.declared(found.key))
    if found is not None and found.key is None:
        fix = None if found.parameters else site.context.insertion(f"Call `{name.text}()`", name.end, "()")
        message = f"`{name.text}` is a method of {shown(receiver)}, so it must be called"
        return NO_MEMBER.at(site.at(name), message, fixes=[fix])
    is_inside = site.body.owner is not None and site.body.owner.symbol == receiver.symbol
    usable = [text for text in members if is_inside or not is_private(text)]
    alike = [text for text in usable if isinstance(members[text], Signature) == is_call]
    suggestion = next((text for text in _FOREIGN_METHODS.get(name.text, ()) if text in alike), None)
    suggestion = suggestion or closest(name.text, alike)
    return NO_MEMBER.at(
        site.at(name),
        f"{shown(receiver)} has no {'method' if is_call else 'field'} `{name.text}`{did_you_mean(suggestion)}",
        related=site.context.declared(receiver.symbol),
        fixes=[site.context.respell(name, suggestion)],
        help=None if suggestion else _what_it_has(receiver, usable),
    )


def _what_it_has(receiver: Type, members: list[str]) -> str | None:
    if receiver.is_resource:
        return "a resource has no members; pass it to one of its package's functions"
    if receiver.form is Form.CHOICE:
        return "a choice has no members; use `match` to get its record"
    if receiver.bounds is not None:
        return f"a type parameter has only the methods of its bounds, as in `<{receiver.name} implements Interface>`"
    if receiver.builtin == "Error":
        return "`Error` has no members; catch the error's own class"
    return f"it has {code_listing(members)}" if 0 < len(members) <= _MOST_LISTED else None


def private_member(site: Site, fault: TypingFault) -> Diagnostic:
    message = f"`{getattr(fault.related, 'member', None)}` is private to `{fault.actual.name}`"
    return PRIVATE.at(site.at(fault.node), message, related=site.other_side(fault))
