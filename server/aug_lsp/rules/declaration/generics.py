"""The bounds and the variance of type parameters."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import with_article
from aug_lsp.codegen.august import remove_word
from aug_lsp.project.packages import Package, module, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.contracts import Contracts
from aug_lsp.semantics.declarations.places import type_parameters_of
from aug_lsp.semantics.names.symbols import Form, Symbol, declared_nodes
from aug_lsp.semantics.types.headers import Owner
from aug_lsp.semantics.types.infer.generics import can_be_bound
from aug_lsp.semantics.types.members import Lookup, is_abstract
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk

BOUND = Rule(
    "declaration/bound",
    Severity.ERROR,
    """
    ## What it finds
    A type parameter's bound is neither an interface nor a choice, or is an optional choice.

    ## Why it matters
    The compiler rejects every use of the declaration. While the project has none, this is a warning.

    ## Example
    ```diff
    --- src/extra.aug
    -first<T implements string>(T value):
    +first<T implements Data>(T value):
         pass
    ```

    ## Fix
    None. Use an interface, or write the type itself instead of a type parameter.
    """,
)
VARIANCE = Rule(
    "declaration/variance",
    Severity.ERROR,
    """
    ## What it finds
    `in` or `out` is declared outside an interface, or its type parameter is used the other way.

    An `out` parameter appears only in results and errors, and an `in` parameter only in parameters. Neither can stand
    inside a type that is used both ways, such as `List`.

    ## Why it matters
    Variance lets one interface type stand for another, which is sound only if values flow one way.

    ## Example
    ```diff
    --- src/extra.aug
    -interface Sink<out T>:
    +interface Sink<in T>:
         put(T value)
    ```

    ## Fix
    Unsafe. The fix removes the variance, after which the type arguments must be equal.
    """,
)

_OPPOSITE = {"in": "out", "out": "in"}


def check_generics(context: Context) -> Iterator[Diagnostic]:
    for symbol, node in declared_nodes(context.snapshot, context.path):
        for header in (node, *(node.methods if isinstance(node, Owner) else ())):
            for parameter in type_parameters_of(header):
                for bound in parameter.bounds:
                    yield from _check_bound(context, header.name, bound)
                if parameter.variance and not isinstance(header, nodes.Interface):
                    message = f"only an interface's own type parameters can be `{parameter.variance.text}`"
                    yield VARIANCE.at(
                        context.at(parameter.variance), message, fixes=[_without(context, parameter.variance)]
                    )
        if isinstance(node, nodes.Interface) and any(item.variance for item in node.type_parameters):
            yield from _check_variance(context, symbol, node)


def _check_bound(context: Context, owner: nodes.Name, written: nodes.TypeName) -> Iterator[Diagnostic]:
    bound = context.resolve(written)
    form = bound.form
    if form is Form.CHOICE and bound.optional:
        message = "a choice cannot be optional as a bound; write `optional` where the type parameter is used"
        yield BOUND.at(context.at(written), message)
    elif bound.is_known and not can_be_bound(bound) and form is not Form.INTERCEPTOR and bound.bounds is None:
        is_used = owner.text in _used_names(context.snapshot, context.package)
        yield BOUND.at(
            context.at(written),
            f"`{bound.name}` is {with_article(form or 'built-in type')}, but a bound is an interface or a choice",
            severity=None if is_used else Severity.WARNING,
        )


@query
def _used_names(snapshot: Snapshot, package: Package) -> frozenset[str]:
    """The names that a package calls, applies or writes as a type."""
    found = set()
    for node in (node for path in source_tree(snapshot, package).modules for node in walk(module(snapshot, path))):
        if isinstance(node, nodes.TypeName | nodes.Annotation):
            found.add(node.name.text)
        elif isinstance(node, nodes.Call) and isinstance(callee := node.callee, nodes.Name | nodes.Member):
            found.add(callee.text if isinstance(callee, nodes.Name) else callee.name.text)
    return frozenset(found)


def _check_variance(context: Context, symbol: Symbol, node: nodes.Interface) -> Iterator[Diagnostic]:
    declared = {item.name.text: item.variance for item in node.type_parameters if item.variance}
    for place, what, type_, direction in _uses(context.contracts, symbol, node):
        for name, actual, holder in _variables(context.lookup, type_, direction):
            word = declared.get(name)
            if word is not None and word.text != actual:
                del declared[name]
                reason = f"cannot stand in {what}" if actual else f"cannot stand inside `{holder}`, which is invariant"
                yield VARIANCE.at(
                    context.at(place),
                    f"`{name}` is `{word.text}`, so it {reason}",
                    related=context.note(word, "declared here"),
                    fixes=[_without(context, word)],
                )


def _uses(contracts: Contracts, symbol: Symbol, node: nodes.Interface) -> Iterator[tuple[nodes.Node, str, Type, str]]:
    """Each type in an interface's contract, with its place, its description and the way that its values go."""
    shape = contracts.lookup.shape(symbol)
    for written, parent in zip(node.extends, shape.parents, strict=False):
        yield written, f"`{parent}`", parent, "out"
    for method in node.methods:
        signature, header = shape.methods.get(method.name.text), method.signature
        if signature is None or not signature.checked:
            continue
        for item, parameter in zip(header.parameters.items, signature.parameters, strict=True):
            yield item.type, f"the parameter `{parameter}`", parameter.type, "in"
        result = contracts.result(signature)
        yield header.returns.type if header.returns else method.name, f"the result `{result}`", result, "out"
        for error in contracts.errors(signature):
            yield header.unless or method.name, f"the error `{error}`", error, "out"


def _variables(
    lookup: Lookup, type_: Type, direction: str | None, holder: str = ""
) -> Iterator[tuple[str, str | None, str]]:
    """Each type variable in a type, with its direction. That is None inside `holder`, an invariant type."""
    if type_.bounds is not None:
        yield type_.name, direction, holder
    shape = lookup.shape_of(type_)
    if type_.symbol is not None and len(shape.variables) != len(type_.arguments):
        return
    for index, argument in enumerate(type_.arguments):
        is_variant = type_.symbol is not None and is_abstract(type_.symbol)
        variance = "out" if type_.builtin == "Tuple" else shape.variance[index] if is_variant else None
        inner = direction if variance == "out" else _OPPOSITE.get(direction or "") if variance == "in" else None
        yield from _variables(lookup, argument, inner, holder or ("" if inner else type_.name))


def _without(context: Context, word: nodes.Name) -> Fix:
    return Fix(f"Remove `{word.text}`", (remove_word(context.source, word),))
