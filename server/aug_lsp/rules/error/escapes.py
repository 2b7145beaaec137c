"""Errors that get out where they may not."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert
from aug_lsp.base.wording import code_listing
from aug_lsp.codegen.august import set_clause
from aug_lsp.codegen.blocks import add_clauses, enclosing_scope, enclosing_try, wrap
from aug_lsp.project.layout import MAIN
from aug_lsp.project.packages import module, package_of
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.call_chain import after_gap
from aug_lsp.semantics.flow.results import Body, Raise, UnlessFault
from aug_lsp.semantics.names.symbols import Symbol
from aug_lsp.semantics.native.bindings import error_mentions, identity_of
from aug_lsp.semantics.types.definitions import defining_node, unless_clause
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

UNHANDLED = Rule(
    "error/unhandled",
    Severity.ERROR,
    """
    ## What it finds
    An error can get out of main.aug or a `drop` method.

    A function without `unless` passes on whatever its body can throw, so an extern's error travels up through every
    wrapper. It has to be caught before the top. `catch Error` catches them all, and a test may let any out. The related
    locations lead back to where the error starts.

    ## Why it matters
    Nothing above these places could handle the error, so the compiler rejects the code.

    ## Example
    ```diff
    --- src/api.aug
     interface Disposable:
         drop()

     Column(own Tensor cells) implements Disposable:
         drop():
    -        sum(tensor=cells)
    +        try:
    +            sum(tensor=cells)
    +        catch TensorError error:
    +            pass
    ```

    ## Fix
    Unsafe. The fix adds a `catch`, but only you know what the handler should do.
    """,
)

UNDECLARED = Rule(
    "error/undeclared",
    Severity.ERROR,
    """
    ## What it finds
    A body can throw an error that its `unless` does not list.

    A written `unless` lists everything that may get out. An interface limits the methods that implement it in the same
    way, and a class its `initialize` block, even where no clause is written. The related locations lead back to where
    the error starts.

    ## Why it matters
    Callers handle only the listed errors, so the compiler rejects the body.

    ## Example
    ```diff
    --- src/api.aug
    -first(Tensor t) returns float unless TensorError:
    +first(Tensor t) returns float unless TensorError and IndexError:
         return values(tensor=t).get(index=0)
    ```

    ## Fix
    Unsafe. One fix adds the error to the clause, and the other catches it. Callers must then handle the new error, or
    you must write the handler.
    """,
)

NOT_AN_ERROR = Rule(
    "error/not-an-error",
    Severity.ERROR,
    """
    ## What it finds
    A type that does not implement `Error` is listed in `unless`, thrown or caught.

    ## Why it matters
    Only errors can be thrown and caught, so the compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
    -record Refusal(int code)
    +error Refusal(int code)

     refuse() unless Refusal:
         throw Refusal(code=1)
    ```

    ## Fix
    None. A record cannot implement `Error`, so write `error Name(fields)` in its place.
    """,
)


class _Leak(Struct, frozen=True):
    site: Raise
    errors: list[tuple[Type, Type]]
    """As `Inference.escaping` gives them."""
    is_scattered: bool
    """True for a task's error that can surface in more than one place."""

    @property
    def types(self) -> list[Type]:
        return [error for error, _ in self.errors]


def check_escapes(context: Context, body: Body) -> Iterator[Diagnostic]:
    signature = body.signature
    if body.damaged or isinstance(body.node, nodes.TestSuite):
        return
    if signature is None:
        if context.is_main:
            yield from (_unhandled(context, leak, MAIN) for leak in _leaks(context, body, (), once=False))
        return
    ceiling = body.ceiling
    if ceiling is None or ceiling.unless is None or ceiling.key is None:
        return
    # A wrong type in `unless` was probably meant to be the escaping error, and is already reported.
    if any(isinstance(fault, UnlessFault) for fault in body.faults):
        return
    for leak in _leaks(context, body, ceiling.unless, once=True):
        if signature.name == "drop" and isinstance(body.node, nodes.Function) and not ceiling.unless:
            yield _unhandled(context, leak, "`drop`")
        else:
            yield _undeclared(context, leak, ceiling.key, is_own=ceiling is signature)


def findings(context: Context, fault: UnlessFault) -> Iterator[Diagnostic]:
    """Reports a type in `unless` that is not an error, unless `error/class-shape` already covers it."""
    symbol = fault.type.symbol
    if symbol is not None and is_described_error(context, symbol):
        return
    yield NOT_AN_ERROR.at(
        context.at(fault.node),
        f"`{fault.type.name}` does not implement `Error`, so `unless` cannot list it",
        related=context.declared(symbol),
    )


def is_described_error(context: Context, symbol: Symbol) -> bool:
    """True if a descriptor names the class as an error, so that `error/class-shape` checks it."""
    package = package_of(context.snapshot, symbol.path)
    return identity_of(package, symbol) in error_mentions(context.snapshot, package)


def _leaks(context: Context, body: Body, allowed: tuple[Type, ...], once: bool) -> Iterator[_Leak]:
    """The places where an error outside `allowed` escapes. With `once`, only the first place for each error."""
    inference = context.inference
    seen: set[tuple[Type, nodes.Node | None]] = set()
    arrivals = Counter(site.node for site in body.raises if site.arrival)
    for site in body.raises:
        errors = []
        for error, original in inference.escaping(site):
            cause = (error, None if once else site.node)
            if error.is_known and cause not in seen and inference.uncaught(site, original, allowed) == error:
                seen.add(cause)
                errors.append((error, original))
        if errors:
            yield _Leak(site, errors, arrivals[site.node] > 1)


def _unhandled(context: Context, leak: _Leak, place: str) -> Diagnostic:
    return UNHANDLED.at(
        context.at(leak.site.node),
        f"{_throwing(leak)}, which {place} must catch",
        related=_chain(context, leak),
        fixes=[_catch(context, leak, in_main=place == MAIN)],
    )


def _undeclared(context: Context, leak: _Leak, ceiling: Key, is_own: bool) -> Diagnostic:
    clause = unless_clause(context.snapshot, ceiling)
    holder = f"`{ceiling}`" if is_own else f"the interface's `{ceiling}`"
    limit = context.note(clause, "only these may get out", ceiling.symbol.path)
    limit = limit or context.declared(ceiling, f"`{ceiling}` has no `unless`")
    return UNDECLARED.at(
        context.at(leak.site.node),
        f"{_throwing(leak)}, which {holder} does not declare with `unless`",
        related=[*limit, *_chain(context, leak)],
        fixes=[_declare(context, leak, ceiling, clause), _catch(context, leak, in_main=False)],
    )


def _throwing(leak: _Leak) -> str:
    source, errors = leak.site.source, code_listing(map(str, leak.types))
    if isinstance(leak.site.node, nodes.Wait):
        return f"a task that was not started here can throw any {errors}"
    if not isinstance(source, Signature):
        return f"this {'throws' if isinstance(leak.site.node, nodes.Throw) else 'can throw'} {errors}"
    return f"{'the task ' if leak.site.arrival else ''}`{source.key or source.name}` can throw {errors}"


def _chain(context: Context, leak: _Leak) -> Iterator[Note]:
    site = leak.site
    if isinstance(site.arrival, nodes.Wait):
        yield from context.note(site.arrival, "the error arrives here")
    elif isinstance(site.arrival, nodes.Return):
        yield from context.note(site.arrival, "the task is still pending here, and its error passes every `catch`")
    elif site.arrival is not None:
        yield Note(context.keyword(site.arrival, "scope"), "the error arrives when this scope ends")
    notes = []
    for error, original in leak.errors:
        for link, skipped in context.chains.of(site.source, original).with_gaps():
            node = link.node or unless_clause(context.snapshot, link.key)
            said = f"calls `{link.callee}`" if link.how == "calls" else f"{link.how} `{error}`"
            notes += context.note(node, after_gap(skipped, f"`{link.key}` {said}"), link.path)
    yield from dict.fromkeys(notes)


def _declare(context: Context, leak: _Leak, ceiling: Key, clause: nodes.Unless | None) -> Fix | None:
    path, node = ceiling.symbol.path, defining_node(context.snapshot, ceiling)
    if not package_of(context.snapshot, path).is_editable:
        return None
    source, names = module(context.snapshot, path).source, " and ".join(map(str, leak.types))
    if clause is not None:
        edit = insert(source, clause.end, f" and {names}")
    elif isinstance(node, nodes.Function):
        edit = set_clause(source, node.signature, "unless", f"unless {names}")
    elif isinstance(node, nodes.Class) and node.header is not None:
        edit = insert(source, node.header.end, f" unless {names}")
    else:
        return None
    return context.fix_naming(leak.types, f"Add {code_listing(map(str, leak.types))} to `unless`", edit)


def _catch(context: Context, leak: _Leak, in_main: bool) -> Fix | None:
    if isinstance(leak.site.arrival, nodes.Return) or any(error.bounds is not None for error in leak.types):
        return None
    clauses = [(f"catch {error} error", _report(context, error) if in_main else "pass") for error in leak.types]
    scope = enclosing_scope(context.module, leak.site.node) if leak.is_scattered else None
    place = scope or leak.site.arrival or leak.site.node
    around = enclosing_try(context.module, place)
    if around:
        edits = add_clauses(context.module, around, clauses)
    else:
        edits = wrap(context.snapshot, context.module, place, "try", clauses)
    return context.fix_naming(leak.types, f"Catch {code_listing(map(str, leak.types))}", *edits)


def _report(context: Context, error: Type) -> str:
    has_message = context.lookup.field(error, "message") is not None
    return "print(value=error.message)" if has_message else f'print(value="{error.name}")'
