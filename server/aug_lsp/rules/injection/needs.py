"""The calls and `resolve` statements that need a dependency, against what can provide it there."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.wording import code_listing, did_you_mean
from aug_lsp.codegen.august import insert_parameters
from aug_lsp.project.layout import MAIN
from aug_lsp.rules.context import Context
from aug_lsp.rules.injection.bindings import BINDING, binding_findings
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import spelt
from aug_lsp.semantics.declarations.providers import Providers, key_of, providers
from aug_lsp.semantics.declarations.uses import injecting_calls
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.headers import Owner
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.signatures import Parameter, Signature
from aug_lsp.semantics.types.types import UNTYPED, Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import children, walk

UNRESOLVED = Rule(
    "injection/unresolved",
    Severity.ERROR,
    """
    ## What it finds
    A call or a `resolve` statement needs a dependency that is not available there.

    In a function, a callee's `resolve` parameter is filled from exactly one fitting `resolve` parameter or field of
    the caller. In `main.aug` and in tests it is filled from a binding, and a `scoped` one only inside `scope`. The
    `resolve` statement stands only in `main.aug` and in a test group's setup.

    ## Why it matters
    A function's header shows everything that it depends on, so the compiler never looks further.

    ## Example
    ```diff
    --- src/extra.aug
     import Console from august.io
     say(string text, resolve Console console):
         console.write(value=text)
    -greet():
    +greet(resolve Console console):
         say(text="hello")
    ```

    ## Fix
    Unsafe. The fix adds the `resolve` parameter to the caller, whose own callers then need it.
    """,
)

_BINDING_LINES = nodes.Implement | nodes.Include


class _Site(Struct, frozen=True):
    """What surrounds a piece of code."""

    bound: Providers | None = None
    """The bindings, in main.aug and in tests. A function sees none."""
    holders: tuple[nodes.Node, ...] = ()
    """The class and the function, whose `resolve` fields and parameters can be passed on."""
    may_resolve: bool = False
    in_scope: bool = False
    in_closure: bool = False


def check_injection(context: Context) -> Iterator[Diagnostic]:
    checker, items = _Checker(context), context.module.items
    if context.is_main:
        yield from checker.program([item for item in items if not isinstance(item, nodes.Import | nodes.Declaration)])
    for item in items:
        checkpoint()
        if isinstance(item, nodes.Function):
            yield from checker.code([item], _Site(holders=(item,)))
        elif isinstance(item, Owner):
            for part in children(item):
                yield from checker.code([part], _Site(holders=(item, part)))
        elif isinstance(item, nodes.TestSuite) and context.package.is_editable:
            for group in item.groups:
                yield from checker.program([*group.bindings, *group.setup], group.cases)


class _Checker:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.calls = injecting_calls(context.snapshot, context.path)

    def program(self, items: list[nodes.Node], cases: Iterable[nodes.TestCase] = ()) -> Iterator[Diagnostic]:
        """Checks main.aug or a test group, each of which has bindings of its own."""
        lines = [item for item in items if isinstance(item, _BINDING_LINES)]
        statements = [item for item in items if not isinstance(item, _BINDING_LINES | nodes.TestSuite | nodes.Export)]
        if late := next((line for line in lines if statements and line.start > statements[0].start), None):
            note = self.context.note(statements[0], "the first statement")
            yield BINDING.at(self.context.at(late), "bindings must come before every statement", related=note)
        bound = providers(self.context.contracts, lines)
        yield from binding_findings(self.context, lines, bound)
        yield from self.code(statements, _Site(bound, may_resolve=True))
        yield from self.code(cases, _Site(bound))

    def code(self, parts: Iterable[nodes.Node], outer: _Site) -> Iterator[Diagnostic]:
        pending = [(part, outer) for part in reversed(list(parts))]
        while pending:
            node, site = pending.pop()
            if isinstance(node, nodes.Scope):
                site = structs.replace(site, in_scope=True)
            elif isinstance(node, nodes.Closure):
                site = _Site(in_closure=True)
            elif isinstance(node, nodes.Resolve):
                yield from self._resolve(node, site)
            elif isinstance(node, nodes.Call) and (callee := self.calls.get(node)):
                yield from self._call(node, callee, site)
            pending += ((child, site) for child in reversed(children(node)))

    def _resolve(self, node: nodes.Resolve, site: _Site) -> Iterator[Diagnostic]:
        key = spelt(node.key)
        if site.bound is None or not site.may_resolve:
            advice = (
                "move it to the group's setup" if site.bound else f"declare `resolve {key} {node.name.text}` instead"
            )
            message = f"a `resolve` statement can stand only in {MAIN} and in a test group's setup"
            yield UNRESOLVED.at(self.context.at(node), message, help=advice)
            return
        wanted = self.context.resolve(node.key)
        wanted = wanted if wanted.symbol and is_abstract(wanted.symbol) else UNTYPED
        yield from self._from_bindings(node.key, f"this asks for `{key}`", key, wanted, site, site.bound)

    def _call(self, call: nodes.Call, callee: Signature, site: _Site) -> Iterator[Diagnostic]:
        place = call.callee.name if isinstance(call.callee, nodes.Member) else call.callee
        for parameter in callee.parameters:
            key = key_of(parameter.type)
            if not parameter.injected or key is None:
                continue
            need = f"`{callee.key or callee.name}` needs `{key}`"
            if site.bound is not None:
                found = self._from_bindings(place, need, key, parameter.type, site, site.bound)
            else:
                found = self._from_header(place, need, parameter, site)
            for finding in found:
                notes = self.context.declared(callee, "the `resolve` parameter", parameter.label)
                yield structs.replace(finding, related=(*notes, *finding.related))

    def _from_bindings(
        self, place: nodes.Node, need: str, key: str, wanted: Type, site: _Site, bound: Providers
    ) -> Iterator[Diagnostic]:
        provider, at = bound.by_key.get(key), self.context.at(place)
        if provider is None:
            if bound.complete and self.context.is_first(bound, key):
                similar = did_you_mean(bound.keys.closest(key))
                advice = f"write `implement {key} with …` before the first statement"
                yield UNRESOLVED.at(at, f"{need}, which has no binding here{similar}", help=advice)
        elif provider.scoped and not site.in_scope:
            note = self.context.note(provider.scoped.node, f"`{provider.scoped.line.key}` is `scoped`")
            yield UNRESOLVED.at(at, f"{need}, which is available only inside a `scope` block", related=note)
        elif self.context.lookup.fits(provider.line.offered, wanted) is False and self.context.is_first(bound, key):
            message = f"{need}, but what is bound under that name is of another type"
            yield UNRESOLVED.at(at, message, related=self.context.note(provider.node, "bound here"))

    def _from_header(self, place: nodes.Node, need: str, wanted: Parameter, site: _Site) -> Iterator[Diagnostic]:
        if site.in_closure:
            yield UNRESOLVED.at(self.context.at(place), f"{need}, but a closure cannot pass on a dependency")
            return
        offered = [item for holder in site.holders for item in parameters_in(holder) if item.resolve]
        fits = {item: self.context.lookup.fits(self.context.resolve(item.type), wanted.type) for item in offered}
        fitting = [item for item in offered if fits[item]]
        if len(fitting) > 1:
            names = code_listing(item.name.text for item in fitting)
            yield UNRESOLVED.at(
                self.context.at(place),
                f"{need}, and {names} fit it alike",
                related=[Note(self.context.at(item), "this fits") for item in fitting],
                help="keep one of them, or pass the dependency as an ordinary argument",
            )
        elif all(fit is False for fit in fits.values()) and self.context.is_first(site.holders[-1], str(wanted.type)):
            caller = next(part for part in reversed(site.holders) if isinstance(part, nodes.Function | Owner))
            message = f"{need}, but `{caller.name.text}` has no `resolve` parameter of that type to pass on"
            yield UNRESOLVED.at(self.context.at(place), message, fixes=[self._add_parameter(caller, wanted)])

    def _add_parameter(self, caller: nodes.Function | Owner, wanted: Parameter) -> Fix | None:
        if not isinstance(caller, nodes.Function):
            return None
        if any(isinstance(node, nodes.Name) and node.text == wanted.label for node in walk(caller)):
            return None
        listed = caller.signature.parameters
        edit = insert_parameters(self.context.source, listed, listed.items[-1] if listed.items else None, [str(wanted)])
        return self.context.fix_naming([wanted.type], f"Add `{wanted}` to `{caller.name.text}`", edit)
