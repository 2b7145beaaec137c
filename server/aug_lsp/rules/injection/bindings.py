"""The `implement` and `include` lines of main.aug and of each test group."""

from collections.abc import Iterator, Sequence

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import code_listing, with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.imports.undefined import undefined_name
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.providers import Provider, Providers, is_class, key_of
from aug_lsp.semantics.names.symbols import Builtin, Form, Symbol, declaration
from aug_lsp.syntax import nodes

BINDING = Rule(
    "injection/binding",
    Severity.ERROR,
    """
    ## What it finds
    An `implement` or `include` line cannot be carried out.

    Bindings come before every statement, and each key is bound once. A key is an interface or a new name. Its class
    implements that interface, has only `resolve` parameters, all of them bound and none in a circle, and cannot throw
    while it is made.

    ## Why it matters
    The program makes bound objects by itself, with nobody to pass an argument or catch an error. The compiler rejects
    a binding that it could not make.

    ## Example
    ```diff
    --- demo/main.aug
     import Console and SystemConsole from august.io
     implement Console with SystemConsole
    -implement Console with SystemConsole
    ```

    ## Fix
    None. Correct the line, or make the object yourself and pass it as an ordinary argument.
    """,
)
LIFETIME = Rule(
    "injection/lifetime",
    Severity.ERROR,
    """
    ## What it finds
    A binding shares mutable state without saying `mutable`, or a shared binding depends on a `scoped` one.

    A class is mutable if it has a `mutable`, `own` or `Shared` field, changes `self`, or depends on such a class.
    Without a lifetime, such a binding is `fresh` and any other is `shared`.

    ## Why it matters
    Every user of a shared object sees the others' changes, and a scoped object ends before a shared one. The compiler
    rejects both.

    ## Example
    ```diff
    --- demo/parts.aug
     interface Counting:
         pass
     Counter() implements Counting:
         mutable int count = 0
    --- demo/main.aug
     import Counting and Counter from parts
    -implement Counting with Counter shared
    +implement Counting with Counter shared mutable
    ```

    ## Fix
    Unsafe. The fixes add `mutable` or `scoped`. Writing `fresh` instead gives each user an object of its own.
    """,
)


def binding_findings(
    context: Context, lines: Sequence[nodes.Implement | nodes.Include], bound: Providers
) -> Iterator[Diagnostic]:
    for line in lines:
        if isinstance(line, nodes.Include):
            yield from _check_include(context, line.name)
    for provider in bound.repeated:
        first = bound.by_key[provider.line.key]
        notes = [Note(_line(context, first), "first bound here")]
        yield _finding(context, BINDING, provider, f"`{provider.line.key}` is bound twice", notes)
    for cycle in bound.cycles:
        first, *others = sorted(cycle, key=lambda provider: (provider.node.start, provider.position))
        through = f", through {code_listing(other.line.key for other in others[:3])}" if others else ""
        notes = [Note(_line(context, other), f"`{other.line.key}` is bound here") for other in others[:3]]
        yield _finding(context, BINDING, first, f"`{first.line.key}` depends on itself{through}", notes)
    for provider in bound.by_key.values():
        if fault := next(_faults(context, provider, bound), None):
            yield _finding(context, BINDING, provider, *fault)
        else:
            yield from _check_lifetime(context, provider)


def _check_include(context: Context, name: nodes.Name) -> Iterator[Diagnostic]:
    meaning = context.meaning(name)
    if meaning is None and not context.is_loose:
        yield undefined_name(context, name, is_type=True)
    elif isinstance(meaning, Builtin) or (isinstance(meaning, Symbol) and meaning.form is not Form.COMPOSITION):
        kind = with_article(meaning.form) if isinstance(meaning, Symbol) else "built in"
        yield BINDING.at(context.at(name), f"`{name.text}` is {kind}, but `include` takes a composition")


def _faults(context: Context, provider: Provider, bound: Providers) -> Iterator[tuple[str, list[Note]]]:
    """Why a binding's object cannot be made, the most basic reason first."""
    line, target = provider.line, provider.line.target
    if line.key_type is not None and is_class(line.key_type):
        yield f"`{line.key_type.name}` is a class, but a key is an interface or a new name", []
    if line.key_type is None and "<" in line.key:
        yield f"`{line.key}` has type arguments, but does not name an interface that this file imports", []
    if not target.is_known or (target.symbol and target.symbol.form is Form.INTERCEPTOR):
        return

    if target.symbol is None or not is_class(target):
        kind = with_article(target.symbol.form) if target.symbol else "built in"
        yield f"`{target.name}` is {kind}, but only a class can be bound", context.declared(target.symbol)
        return
    if line.key_type is not None and context.lookup.fits(target, line.offered) is False:
        yield f"`{target}` does not implement `{line.key}`", context.declared(target.symbol)
    for item in provider.inputs:
        key, problem = key_of(item.type), None
        if not item.injected:
            problem = f"`{target.name}` cannot be bound, because its parameter `{item.label}` is not `resolve`"
        elif key in bound.by_key and context.lookup.fits(bound.by_key[key].line.offered, item.type) is False:
            problem = f"`{target.name}` needs `{key}`, but what is bound under that name is of another type"
        elif key is not None and key not in bound.by_key and bound.complete:
            problem = f"`{target.name}` needs `{key}`, which has no binding here"
        if problem:
            yield problem, context.declared(target.symbol, "the parameter", item.label)
    constructor = context.lookup.function(target.symbol)
    if constructor and (errors := [str(error) for error in context.contracts.errors(constructor) if error.is_known]):
        problem = f"`{target.name}` cannot be bound, because making it can throw {code_listing(errors)}"
        yield problem, context.declared(target.symbol)


def _check_lifetime(context: Context, provider: Provider) -> Iterator[Diagnostic]:
    line, node = provider.line, provider.node
    is_here = isinstance(node, nodes.Implement)
    if provider.state and provider.lifetime != "fresh" and not line.mutable:
        message = f"`{line.target.name}` {provider.state}, so sharing it takes `{provider.lifetime} mutable`"
        fix = context.insertion("Add `mutable`", node.end, " mutable") if is_here else None
        yield _finding(context, LIFETIME, provider, message, [], fix)
    elif provider.lifetime == "shared" and provider.scoped is not None:
        scoped = provider.scoped
        message = f"`{line.key}` is shared, so it cannot depend on `{scoped.line.key}`, which is `scoped`"
        fix = None
        if isinstance(node, nodes.Implement) and node.lifetime is None:
            fix = context.insertion("Make it `scoped`", node.implementation.end, " scoped")
        yield _finding(context, LIFETIME, provider, message, [Note(_line(context, scoped), "bound here")], fix)


def _finding(
    context: Context, rule: Rule, provider: Provider, message: str, notes: list[Note], fix: Fix | None = None
) -> Diagnostic:
    """A composition's line may be right for another program, so its finding stands at the `include`."""
    if isinstance(provider.node, nodes.Include):
        notes = [Note(_line(context, provider), "the composition binds it here"), *notes]
    return rule.at(context.at(provider.node), message, related=notes, fixes=[fix])


def _line(context: Context, provider: Provider) -> Location:
    if isinstance(provider.node, nodes.Include):
        symbol = context.meaning(provider.node.name)
        if isinstance(symbol, Symbol) and isinstance(node := declaration(context.snapshot, symbol), nodes.Composition):
            line = node.bindings[provider.position]
            return Location(symbol.path, line.start, line.end)
    return context.at(provider.node)
