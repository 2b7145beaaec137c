"""Names in a body that mean nothing, or nothing that can be used in that way."""

from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import did_you_mean, with_article
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import UNDEFINED, declared_elsewhere, undefined_name
from aug_lsp.rules.name.members import no_member, private_member
from aug_lsp.rules.rule import Rule
from aug_lsp.rules.type_wording import Site
from aug_lsp.semantics.names.symbols import BUILTIN_TYPES, Form
from aug_lsp.semantics.native.bindings import module_entries
from aug_lsp.semantics.types.model import NameProblem, TypingFault
from aug_lsp.syntax import nodes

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


def finding(site: Site, fault: TypingFault, problem: NameProblem) -> Diagnostic | None:
    context, symbol, place = site.context, fault.actual.symbol, site.at(fault.node)
    match problem:
        case "undefined":
            return _undefined(site, fault)
        case "undefined-callee":
            return _undefined_declaration(site, fault)
        case "no-member" | "no-method":
            return no_member(site, fault)
        case "private":
            return private_member(site, fault)
        case "not-callable":
            return _not_callable(site, fault)
        case "no-body" if not context.is_first(site.body, fault.related):
            return None
        case "no-body":
            message = f"`{fault.name.text}` has no body, so it cannot be called"
            help_ = "give it a body, or write `extern C` before it if a library provides it"
            return WRONG_KIND.at(place, message, related=site.other_side(fault), help=help_)
        case "not-a-value":
            message = (
                f"`{fault.name.text}` is {with_article(symbol.form) if symbol else 'built in'}, and is not a value"
            )
            return WRONG_KIND.at(place, message, related=context.declared(symbol))
        case "not-a-variable":
            return WRONG_KIND.at(place, f"`borrow` needs a variable, and `{fault.name.text}` is not one")
        case "not-assignable":
            help_ = "change a map with `set(key=…, value=…)`; a list or a tuple cannot have an item replaced"
            return WRONG_KIND.at(place, "only a variable or a field can be assigned", help=help_)
        case "self-in-closure":
            help_ = "name a field without `self.`, or copy what is needed into a local first"
            return WRONG_KIND.at(place, "a closure cannot use `self`", help=help_)


def _undefined(site: Site, fault: TypingFault) -> Diagnostic | None:
    context, name = site.context, fault.name
    ended = site.scopes.free.get(name)
    if not context.is_first(site.body, ended or name.text):
        return None
    if ended:
        message = f"`{name.text}` ended with the block that declared it"
        help_ = "declare it before that block, or move this use into the block"
        return UNDEFINED.at(site.at(name), message, related=context.note(ended.name, "declared here"), help=help_)
    suggestion = _FOREIGN_VALUES.get(name.text) or site.similar_variable(name)
    if suggestion == "self" and site.body.owner is None:
        suggestion = None
    if suggestion is None and declared_elsewhere(context, name.text):
        return _undefined_declaration(site, fault)
    if _has_broken_import(context.snapshot, context.path) or context.is_loose:
        return None
    if name.text == "self":
        return UNDEFINED.at(site.at(name), "`self` exists only in a class or an interface")
    return UNDEFINED.at(
        site.at(name),
        f"there is no variable `{name.text}` here{did_you_mean(suggestion)}",
        fixes=[context.respell(name, suggestion)],
    )


def _undefined_declaration(site: Site, fault: TypingFault) -> Diagnostic | None:
    context, name, owner = site.context, fault.name, site.body.owner
    if owner is not None and site.context.lookup.method(owner, name.text):
        fix = context.insertion(f"Write `self.{name.text}`", name.start, "self.")
        return UNDEFINED.at(site.at(name), f"`{name.text}` is a method, so it needs `self.` before it", fixes=[fix])
    return undefined_name(context, name) if _is_news(context, name.text) else None


def _is_news(context: Context, name: str) -> bool:
    """True the first time in a file, unless a finding on a type, an entry or an import already covers the name."""
    if context.is_loose or not context.is_first(name):
        return False
    if _has_broken_import(context.snapshot, context.path) or name in _type_words(context.snapshot, context.path):
        return False
    return name not in module_entries(context.snapshot, context.path).functions


@query
def _has_broken_import(snapshot: Snapshot, path: Path) -> bool:
    return any(type(item) is nodes.Broken and item.words & {"import", "from"} for item in module(snapshot, path).items)


@query
def _type_words(snapshot: Snapshot, path: Path) -> frozenset[str]:
    return frozenset(written.name.text for written in module(snapshot, path).type_names)


def _not_callable(site: Site, fault: TypingFault) -> Diagnostic:
    name, symbol = fault.name.text, fault.actual.symbol
    if symbol is not None and name != symbol.name:
        return WRONG_KIND.at(site.at(fault.node), "`around` runs only through an annotation, so it cannot be called")
    if symbol is not None:
        return WRONG_KIND.at(
            site.at(fault.node),
            f"`{name}` is {with_article(symbol.form)}, so it cannot be called",
            related=site.context.declared(symbol),
            help=_INSTEAD_OF_CALLING[symbol.form],
        )
    if name in BUILTIN_TYPES:
        help_ = {"float": "an `int` becomes a `float` by itself", "string": 'write `$"{value}"`'}.get(name)
        return WRONG_KIND.at(site.at(fault.node), f"`{name}` is a type that has no constructor", help=help_)
    help_ = f"if it holds a function value, call its interface's method, as in `{name}.apply(…)`"
    return WRONG_KIND.at(site.at(fault.node), f"`{name}` is a variable, so it cannot be called", help=help_)
