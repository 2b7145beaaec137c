"""A body against its `uses` and `changes`, and the functions that must have no effect at all."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.edits import insert
from aug_lsp.base.wording import code_listing
from aug_lsp.codegen.august import set_clause
from aug_lsp.project.layout import MAIN
from aug_lsp.rules.conditions import bodies_with_limited_effects
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.effect_clauses import NO_EFFECTS, Effects, Use, written_effects
from aug_lsp.semantics.flow.effect_sites import CallSite, Sites, sites_in
from aug_lsp.semantics.flow.effects import infers
from aug_lsp.semantics.flow.results import AccessFault, Body, LockFault
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes

UNDECLARED = Rule(
    "effect/undeclared",
    Severity.ERROR,
    """
    ## What it finds
    A body uses or changes something that its `uses` or `changes` clause does not list.

    A function without the clause has it inferred. A written one lists every capability operation and plain C function
    that the body reaches, or each `borrow` parameter and `self` that it changes. Nothing is inferred for `drop` or for
    a constructor. A function that locks a parameter or a field needs some effect.

    ## Why it matters
    Callers rely on the clause, so the compiler rejects a body that does more.

    ## Example
    ```diff
    --- src/extra.aug
    -deal(borrow List<int> left, borrow List<int> right) changes left:
    +deal(borrow List<int> left, borrow List<int> right) changes left and right:
         left.append(value=1)
         right.append(value=2)
    ```

    ## Fix
    Unsafe. The fix adds the item to the clause. Callers with a clause of their own may then need it too.
    """,
)

OUTSIDE_MAIN = Rule(
    "effect/outside-main",
    Severity.ERROR,
    """
    ## What it finds
    `print`, `arguments`, `read_file` or `write_file` is called outside main.aug and tests, or `exit` outside main.aug.

    ## Why it matters
    A function reaches the outside world only through a capability that it is given, so the compiler rejects the call.

    ## Example
    ```diff
    --- src/extra.aug
    -greet():
    -    print(value="hello")
    +import Console from august.io
    +greet(resolve Console console):
    +    console.write(value="hello")
    ```

    ## Fix
    None. Take the capability from `august.io`, or return the value and let main.aug act on it.
    """,
)

IMPURE = Rule(
    "effect/impure-function",
    Severity.ERROR,
    """
    ## What it finds
    A closure, or a function that is used as a value, can throw or has an effect.

    ## Why it matters
    It is called through a method that declares neither, so the compiler rejects it.

    ## Example
    ```diff
    --- src/extra.aug
     interface Step:
         apply(int value) returns int

     halved() returns int:
    -    Step halve = (int value) => 8 / value
    +    Step halve = (int value) => value / 2
         return halve.apply(value=8)
    ```

    ## Fix
    None. Catch the error in a named function, or use a loop or a class in place of the function value.
    """,
)

_CAPABILITIES = {
    "print": ("Console", "write"),
    "arguments": ("Arguments", "read"),
    "read_file": ("FileReader", "read"),
    "write_file": ("FileWriter", "write"),
}


class _Closures:
    """Tells whether a place is inside one of a body's closures."""

    def __init__(self, body: Body) -> None:
        closures = sorted(body.closures, key=lambda closure: closure.start)
        self._starts = [closure.start for closure in closures]
        self._ends = list(accumulate((closure.end for closure in closures), max))

    def __contains__(self, node: nodes.Node) -> bool:
        index = bisect_right(self._starts, node.start)
        return index > 0 and node.start < self._ends[index - 1]


def check_effects(context: Context) -> Iterator[Diagnostic]:
    for body in bodies_with_limited_effects(context.snapshot, context.path):
        checkpoint()
        closures, sites = _Closures(body), sites_in(body.typed, file_scopes(context.snapshot, context.path))
        yield from _check_builtins(context, body, closures)
        yield from _check_function_values(context, body, [site for site in sites.calls if site.name in closures])
        if body.signature is None or body.signature.key is None:
            continue
        allowed = written_effects(context.snapshot, context.path).get(body.signature.key, NO_EFFECTS)
        if not infers(body.typed, "uses"):
            yield from _check_uses(context, body, allowed, [site for site in sites.calls if site.name not in closures])
        if not infers(body.typed, "changes") and allowed.complete:
            yield from _check_changes(context, body, allowed, sites)


def lock_finding(context: Context, fault: AccessFault) -> Diagnostic:
    function = fault.callee.name if fault.callee else ""
    return UNDECLARED.at(
        context.at(fault.node),
        f"`{function}` locks {context.quote(fault.node, 'a value')}, which is shared, but has no `uses` or `changes`",
        help="say what it does to the shared state, such as `changes self` or the `uses` of a capability",
    )


def _check_builtins(context: Context, body: Body, closures: _Closures) -> Iterator[Diagnostic]:
    locked = {fault.node for fault in body.faults if isinstance(fault, LockFault)}
    # A statement or a function in the wrong file has its own finding.
    if (body.node is None and not context.is_main) or (body.signature is not None and context.is_main):
        return
    for call in body.typed.calls.values():
        name = call.callee.name
        if call.callee.key is not None or not call.callee.has_effect or call.name in locked:
            continue
        place = context.at(call.name)
        if call.name in closures:
            yield IMPURE.at(place, f"a closure can have no effect, so it cannot call `{name}`")
        elif name == "exit" and body.node is not None:
            yield OUTSIDE_MAIN.at(place, f"`exit` can be called only in {MAIN}", help="return a status, or throw")
        elif body.signature is not None:
            capability, operation = _CAPABILITIES[name]
            advice = f"take a `resolve {capability}` from `august.io`, and call its `{operation}`"
            yield OUTSIDE_MAIN.at(place, f"`{name}` can be called only in {MAIN} and in tests", help=advice)


def _check_function_values(context: Context, body: Body, in_closures: list[CallSite]) -> Iterator[Diagnostic]:
    told = {
        getattr(fault, "node", None) or getattr(fault, "name", None) for fault in (*body.faults, *body.typed.faults)
    }
    for site in body.closure_raises:
        errors = [error for error, _ in context.inference.escaping(site) if error.is_known]
        is_builtin_effect = isinstance(site.source, Signature) and site.source.key is None and site.source.has_effect
        if errors and site.node not in told and not is_builtin_effect:
            told.add(site.node)
            thrower = f"`{site.source.key or site.source.name}`" if isinstance(site.source, Signature) else "this"
            message = f"a closure cannot throw, but {thrower} can throw {code_listing(map(str, errors))}"
            yield IMPURE.at(context.at(site.node), message)
    for call in in_closures:
        uses = context.contracts.effects(call.callee).uses
        if uses and call.name not in told:
            message = f"a closure can have no effect, but `{call.callee.key}` uses {code_listing(map(str, uses))}"
            yield IMPURE.at(context.at(call.name), message, related=_source(context, call.callee, uses))
    for name, function in body.typed.functions.items():
        errors = [error for error in context.inference.errors_of(function) if error.is_known]
        uses = context.contracts.effects(function).uses
        if (errors or uses) and name not in told:
            flaw = f"can throw {code_listing(map(str, errors))}" if errors else f"uses {code_listing(map(str, uses))}"
            related = context.declared(function) + _source(context, function, uses)
            yield IMPURE.at(context.at(name), f"`{name.text}` cannot be a value, because it {flaw}", related=related)


def _source(context: Context, callee: Signature, uses: dict[Use, Key]) -> list[Note]:
    source = next(iter(uses.values()), None)
    return context.declared(source, f"the effect comes from `{source}`") if source != callee.key else []


def _check_uses(context: Context, body: Body, allowed: Effects, calls: list[CallSite]) -> Iterator[Diagnostic]:
    told: set[Use] = set()
    function = body.node if isinstance(body.node, nodes.Function) and body.node.name.text != "drop" else None
    if isinstance(body.node, nodes.Function) and function is None and body.node.signature.uses:
        return
    for site in calls:
        uses = context.contracts.effects(site.callee).uses
        given = {use.specialised(site.bindings): source for use, source in uses.items()}
        missing = {use: source for use, source in given.items() if use not in told and allowed.allows_use(use) is False}
        if not missing:
            continue
        told.update(missing)
        place, related = context.at(site.name), _source(context, site.callee, missing)
        said = f"`{site.callee.key}` uses {code_listing(map(str, missing))}"
        if function is None:
            where = "`drop`" if isinstance(body.node, nodes.Function) else "a constructor"
            advice = "do this in a method that callers call themselves"
            yield UNDECLARED.at(place, f"{said}, but {where} can have no outside effect", related=related, help=advice)
        else:
            yield UNDECLARED.at(
                place,
                f"{said}, which `{function.name.text}` does not list in its `uses`",
                related=[*context.note(function.signature.uses, "only these are allowed"), *related],
                fixes=[_add_uses(context, function, list(missing))],
            )


def _add_uses(context: Context, function: nodes.Function, uses: list[Use]) -> Fix | None:
    named = [use.capability or Type(use.operation, use.extern) for use in uses]
    if function.signature.uses is None or any(type_.arguments for type_ in named):
        return None
    edit = insert(context.source, function.signature.uses.end, "".join(f" and {use}" for use in uses))
    return context.fix_naming(named, f"Add {code_listing(map(str, uses))} to `uses`", edit)


def _check_changes(context: Context, body: Body, allowed: Effects, sites: Sites) -> Iterator[Diagnostic]:
    if not isinstance(body.node, nodes.Function):
        return
    changes, header = list(sites.changes), body.node.signature
    for site in sites.calls:
        changed = context.contracts.effects(site.callee).changed_inputs
        changes += (change for label, change in site.inputs.items() if label in changed)
    faulty = {fault.node for fault in body.faults if isinstance(fault, AccessFault)}
    told: set[str] = set()
    for change in sorted(changes, key=lambda change: change.node.start):
        if change.input in told or change.node in faulty or allowed.allows_change(change.path):
            continue
        told.add(change.input)
        if header.changes is None:
            edit = set_clause(context.source, header, "changes", f"changes {change.input}")
        else:
            edit = insert(context.source, header.changes.end, f" and {change.input}")
        yield UNDECLARED.at(
            context.at(change.node),
            f"this changes `{change.path}`, which `{body.node.name.text}` does not list in its `changes`",
            related=context.note(header.changes, "only these may change"),
            fixes=[Fix(f"Add `{change.input}` to `changes`", (edit,))],
        )
