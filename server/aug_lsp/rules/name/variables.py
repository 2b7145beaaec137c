"""Names in a body that mean nothing, or nothing that can be used in that way."""

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import insert
from aug_lsp.base.wording import did_you_mean, with_article
from aug_lsp.project.packages import package_of
from aug_lsp.rules.body_context import Context
from aug_lsp.rules.imports.undefined import UNDEFINED, declared_elsewhere, respell, undefined_name
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site, Wordings
from aug_lsp.semantics.names.symbols import BUILTIN_TYPES, Form
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.types.model import TypingFault
from aug_lsp.semantics.types.signatures import Key

WRONG_KIND = Rule(
    "name/wrong-kind",
    Severity.ERROR,
    """
    ## What it finds
    A name is called, read, borrowed or assigned, but means something that cannot be.

    Only a class, an extern or a function with a body can be called; a variable never can. `borrow` needs a variable,
    `=` needs a variable or a field, and a closure has no `self`.

    ## Why it matters
    The compiler rejects it. In particular, a resource has no constructor: only an extern can make one.

    ## Example
    ```diff
    --- src/api.aug
     emptyTensor() returns own Tensor:
    -    return Tensor()
    +    return tensor(values=[])
    ```

    ## Fix
    None. The finding's help says what to write in its place.
    """,
)

_FOREIGN_VALUES = {"True": "true", "False": "false", "None": "null", "nil": "null", "NULL": "null", "this": "self"}
_INSTEAD_OF_CALLING = {
    Form.RESOURCE: "call a function that `returns own` one",
    Form.INTERFACE: "construct a class that implements it",
    Form.CAPABILITY: "construct a class that implements it, or take it as a `resolve` parameter",
    Form.CHOICE: "construct one of its records",
    Form.COMPOSITION: "use it in an `include` line",
    Form.INTERCEPTOR: "apply it to a function with an annotation",
}


def _undefined(site: Site, fault: TypingFault) -> Diagnostic | None:
    context, name = site.context, fault.name
    if ended := site.scopes.free.get(name):
        message = f"`{name.text}` ended with the block that declared it"
        related, help_ = (
            context.note(ended.name, "declared here"),
            "declare it before that block, or move this use into the block",
        )
        return UNDEFINED.at(site.at(name), message, related=related, help=help_) if site.is_first(ended) else None
    if not site.is_first(name.text):
        return None
    suggestion = _FOREIGN_VALUES.get(name.text) or site.similar_variable(name)
    if suggestion == "self" and site.body.owner is None:
        suggestion = None
    if suggestion is None and declared_elsewhere(context.snapshot, context.path, name.text):
        return _undefined_declaration(site, fault)
    if context.has_broken_import or package_of(context.snapshot, context.path).kind == "loose":
        return None
    if name.text == "self":
        return UNDEFINED.at(site.at(name), "`self` exists only in a class or an interface")
    return UNDEFINED.at(
        site.at(name),
        f"there is no variable `{name.text}` here{did_you_mean(suggestion)}",
        fixes=[respell(context.source, name, suggestion)],
    )


def _undefined_declaration(site: Site, fault: TypingFault) -> Diagnostic | None:
    context, name, owner = site.context, fault.name, site.body.owner
    if owner is not None and site.lookup.method(owner, name.text):
        fix = Fix(f"Write `self.{name.text}`", (insert(context.source, name.start, "self."),))
        return UNDEFINED.at(site.at(name), f"`{name.text}` is a method, so it needs `self.` before it", fixes=[fix])
    return undefined_name(context.snapshot, context.path, name) if _is_news(context, name.text) else None


def _is_news(context: Context, name: str) -> bool:
    """True the first time in a file, unless a finding on a type, an entry or an import already covers the name."""
    if name in context.undefined or package_of(context.snapshot, context.path).kind == "loose":
        return False
    context.undefined.add(name)
    if context.has_broken_import or name in context.type_words:
        return False
    return name not in module_entries(context.snapshot, context.path).functions


def _not_callable(site: Site, fault: TypingFault) -> Diagnostic:
    name, symbol = fault.name.text, fault.actual.symbol
    if symbol is not None and name != symbol.name:
        return WRONG_KIND.at(site.at(fault.node), "`around` runs only through an annotation, so it cannot be called")
    if symbol is not None:
        return WRONG_KIND.at(
            site.at(fault.node),
            f"`{name}` is {with_article(symbol.form)}, so it cannot be called",
            related=site.context.declared(Key(symbol), "declared here"),
            help=_INSTEAD_OF_CALLING[symbol.form],
        )
    if name in BUILTIN_TYPES:
        help_ = {"float": "an `int` becomes a `float` by itself", "string": 'write `$"{value}"`'}.get(name)
        return WRONG_KIND.at(site.at(fault.node), f"`{name}` is a type that has no constructor", help=help_)
    help_ = f"if it holds a function value, call its interface's method, as in `{name}.apply(…)`"
    return WRONG_KIND.at(site.at(fault.node), f"`{name}` is a variable, so it cannot be called", help=help_)


def _no_body(site: Site, fault: TypingFault) -> Diagnostic | None:
    if not site.is_first(fault.related):
        return None
    return WRONG_KIND.at(
        site.at(fault.node),
        f"`{fault.name.text}` has no body, so it cannot be called",
        related=site.other_side(fault, "declared here"),
        help="give it a body, or write `extern C` before it if a library provides it",
    )


def _not_a_value(site: Site, fault: TypingFault) -> Diagnostic:
    symbol = fault.actual.symbol
    return WRONG_KIND.at(
        site.at(fault.node),
        f"`{fault.name.text}` is {with_article(symbol.form) if symbol else 'built in'}, and is not a value",
        related=site.context.declared(Key(symbol) if symbol else None, "declared here"),
    )


def _not_a_variable(site: Site, fault: TypingFault) -> Diagnostic:
    return WRONG_KIND.at(site.at(fault.node), f"`borrow` needs a variable, and `{fault.name.text}` is not one")


def _not_assignable(site: Site, fault: TypingFault) -> Diagnostic:
    help_ = "change a map with `set(key=…, value=…)`; a list or a tuple cannot have an item replaced"
    return WRONG_KIND.at(site.at(fault.node), "only a variable or a field can be assigned", help=help_)


def _self_in_closure(site: Site, fault: TypingFault) -> Diagnostic:
    help_ = "name a field without `self.`, or copy what is needed into a local first"
    return WRONG_KIND.at(site.at(fault.node), "a closure cannot use `self`", help=help_)


WORDINGS: Wordings = {
    "undefined": _undefined,
    "undefined-callee": _undefined_declaration,
    "not-callable": _not_callable,
    "no-body": _no_body,
    "not-a-value": _not_a_value,
    "not-a-variable": _not_a_variable,
    "not-assignable": _not_assignable,
    "self-in-closure": _self_in_closure,
}
