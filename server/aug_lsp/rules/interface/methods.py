"""A class or an interface against the interfaces that it implements or extends."""

from collections.abc import Iterator

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.edits import replace
from aug_lsp.base.wording import Vocabulary, code_listing, did_you_mean, with_article
from aug_lsp.codegen.august import set_clause
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.requirements import (
    Difference,
    Method,
    declared_methods,
    difference,
    inheritance_cycles,
    is_interface,
    required_methods,
)
from aug_lsp.semantics.names.symbols import Form, Symbol, declared_nodes, locate
from aug_lsp.semantics.types.headers import Owner
from aug_lsp.semantics.types.types import Type, applied, variable
from aug_lsp.syntax import nodes

PARENT = Rule(
    "interface/parent",
    Severity.ERROR,
    """
    ## What it finds
    `implements` or `extends` names something that is not an interface, or interfaces extend one another in a circle.

    ## Why it matters
    August has no inheritance between classes, and a choice lists its alternatives itself. The compiler rejects the
    declaration.

    ## Example
    ```diff
    --- src/contracts.aug
    -ShapeError(int length) implements TensorError:
    +ShapeError(int length) implements Error:
         pass
    ```

    ## Fix
    None. Name an interface, and keep the other object in a field.
    """,
)
MISSING = Rule(
    "interface/missing-method",
    Severity.ERROR,
    """
    ## What it finds
    A class lacks a method of its interfaces, or inherits two different default bodies for one.

    ## Why it matters
    A call through the interface needs exactly one body to run, so the compiler rejects the class.

    ## Example
    ```diff
    --- src/extra.aug
     interface Sized:
         length() returns int
     Empty() implements Sized:
    -    lenght() returns int:
    +    length() returns int:
             return 0
    ```

    ## Fix
    Unsafe. The fix renames a method whose name is close to the missing one.
    """,
)
MISMATCH = Rule(
    "interface/mismatch",
    Severity.ERROR,
    """
    ## What it finds
    A method differs from the interface's method of that name.

    Type parameters, parameters (names, order, types, modifiers and defaults) and the result must be equal. Errors,
    `uses` and `changes`, written or inferred, must be within the interface's. This holds for every interface that
    declares the method, and also for an inherited default body and for an interface that redeclares a method.

    ## Why it matters
    Callers are checked against the interface alone, so the compiler rejects a method that asks or does more.

    ## Example
    ```diff
    --- src/extra.aug
     interface Scaling:
         scale(float factor) returns float
     Twice() implements Scaling:
    -    scale(int factor) returns float:
    +    scale(float factor) returns float:
             return 2.0 * factor
    ```

    ## Fix
    Unsafe. The fixes give the method the interface's parameter or result. The interface may be the wrong side.
    """,
)

_CEILINGS = ("unless", "uses", "changes")


def check_interfaces(context: Context) -> Iterator[Diagnostic]:
    cycles = inheritance_cycles(context.snapshot, context.path)
    yield from (_cycle(context, cycle) for cycle in cycles)
    circular = {symbol for cycle in cycles for symbol in cycle}
    for symbol, node in declared_nodes(context.snapshot, context.path):
        checkpoint()
        if not isinstance(node, Owner) or symbol in circular or context.lookup.entry(symbol).shape is None:
            continue
        written = node.implements if isinstance(node, nodes.Class) else node.extends
        shape = context.lookup.shape(symbol)
        for name, parent in zip(written, shape.parents, strict=False):
            yield from _check_parent(context, node, name, parent)
        if written and (node.methods or isinstance(node, nodes.Class)):
            itself = applied(symbol.name, map(variable, shape.variables, shape.constraints), symbol)
            yield from _check_methods(context, itself, node)


def _cycle(context: Context, cycle: tuple[Symbol, ...]) -> Diagnostic:
    first, *others = sorted(cycle, key=lambda symbol: locate(context.snapshot, symbol))
    through = f", through {code_listing(symbol.name for symbol in others[:3])}" if others else ""
    return PARENT.at(locate(context.snapshot, first), f"`{first.name}` extends itself{through}")


def _check_parent(context: Context, node: Owner, written: nodes.TypeName, parent: Type) -> Iterator[Diagnostic]:
    # An interceptor is no type at all, which is reported wherever it is written.
    if not parent.is_known or is_interface(parent) or (parent.symbol and parent.symbol.form is Form.INTERCEPTOR):
        return
    kind = parent.symbol.form if parent.symbol else "built-in type" if parent.builtin else "type parameter"
    verb = "implement" if isinstance(node, nodes.Class) else "extend"
    yield PARENT.at(
        context.at(written),
        f"`{parent.name}` is {with_article(kind)}, but `{node.name.text}` can {verb} only interfaces",
        related=context.declared(parent.symbol),
    )


def _check_methods(context: Context, itself: Type, node: Owner) -> Iterator[Diagnostic]:
    lookup = context.lookup
    own = {method.signature.name: method for method in declared_methods(lookup, itself)}
    written = {method.name.text: method for method in node.methods}
    required = required_methods(lookup, lookup.shape_of(itself).parents)
    # An interface that is unknown or did not parse may hold a default body, or a redeclaration.
    if not all(lookup.shape_of(owner).complete for owner in lookup.lineage(itself)):
        required = {name: methods for name, methods in required.items() if name in own}
    missing = []
    for name, methods in required.items():
        defaults = list({method.key: method for method in methods if method.signature.has_body}.values())
        if name in own:
            yield from _check_own(context, itself, written[name], own[name], methods)
        elif isinstance(node, nodes.Interface) or not all(method.signature.checked for method in methods):
            continue
        elif defaults:
            yield from _check_defaults(context, node, defaults, methods)
        else:
            missing.append(methods[0])
    if missing:
        yield _missing(context, node, missing, {name: m for name, m in written.items() if name not in required})


def _check_own(
    context: Context, itself: Type, node: nodes.Function, method: Method, required: list[Method]
) -> Iterator[Diagnostic]:
    for other in required:
        found = difference(context.contracts, method, other)
        if found is not None and not _is_excused(context, itself, node, found, required, other):
            yield MISMATCH.at(
                context.at(_place(node, found)),
                f"`{method.key}` {found.here}, but `{other.key}` {found.there}{_namesakes(found)}",
                related=[
                    *context.declared(other.key, "the interface declares it here"),
                    *context.declared(found.source if found.source != method.key else None, "the use comes from here"),
                ],
                fixes=[_adopt(context, node, found, other)],
                help=f"to allow it, add it to the `{found.part}` of `{other.key}`" if found.part in _CEILINGS else None,
            )
            return


def _is_excused(
    context: Context, itself: Type, node: nodes.Function, found: Difference, required: list[Method], other: Method
) -> bool:
    promised = context.lookup.promised(itself, node.name.text) if itself.form is Form.CLASS else None
    if promised is None:
        return False
    nearest = promised[0]
    if found.part == "returns" and node.signature.returns is None:
        # The result was inferred from the body, where the compiler takes it from an interface's method without one.
        return nearest.has_body and not all(method.signature.has_body for method in required)
    # `error/undeclared` reports an inferred error against the nearest interface, at the statement that throws it.
    is_ceiling = nearest.key == other.key and nearest.fixed_errors is not None
    return found.part == "unless" and is_ceiling and node.signature.unless is None and not node.annotations


def _check_defaults(
    context: Context, node: Owner, defaults: list[Method], required: list[Method]
) -> Iterator[Diagnostic]:
    default, name = defaults[0], node.name.text
    notes = [note for each in defaults for note in context.declared(each.key, "a default body")]
    if len(defaults) > 1:
        both = code_listing(str(each.key) for each in defaults)
        message = f"`{name}` inherits {both}, so it must define `{default.signature.name}` itself"
        yield MISSING.at(context.at(node.name), message, related=notes)
        return
    for other in required:
        if other != default and (found := difference(context.contracts, default, other)):
            yield MISMATCH.at(
                context.at(node.name),
                f"`{name}` inherits `{default.key}`, which {found.here}, but `{other.key}` {found.there}",
                related=[*notes, *context.declared(other.key, "the other interface declares it here")],
            )
            return


def _missing(context: Context, node: Owner, missing: list[Method], unclaimed: dict[str, nodes.Function]) -> Diagnostic:
    first = missing[0]
    similar = Vocabulary(unclaimed).closest(first.signature.name)
    names = code_listing(str(method.key) for method in missing[:5]) + (" and more" if len(missing) > 5 else "")
    shown = first.signature.specialised(first.bindings | {name: variable(name) for name in first.signature.variables})
    return MISSING.at(
        context.at(unclaimed[similar].name if similar else node.name),
        f"`{node.name.text}` does not define {names}{did_you_mean(first.signature.name if similar else None)}",
        related=[note for method in missing[:5] for note in context.declared(method.key, "required here")],
        fixes=[context.respell(unclaimed[similar].name, first.signature.name) if similar else None],
        help=None if similar else f"add `{shown}`",
    )


def _place(node: nodes.Function, found: Difference) -> nodes.Node:
    header = node.signature
    if found.part == "parameter":
        return header.parameters.items[found.index]
    if found.part == "type-parameters":
        return header.type_parameters[0] if header.type_parameters else node.name
    return getattr(header, found.part) or node.name


def _namesakes(found: Difference) -> str:
    return "; these are different types of one name" if found.here == found.there else ""


def _adopt(context: Context, node: nodes.Function, found: Difference, required: Method) -> Fix | None:
    """A fix that copies the interface's parameter or result."""
    if found.wanted is None or found.spelling is None:
        return None
    if found.part == "parameter":
        edit = replace(context.source, _place(node, found), found.spelling)
    elif node.signature.returns is not None:
        edit = set_clause(context.source, node.signature, "returns", found.spelling)
    else:
        return None
    return context.fix_naming([found.wanted], f"Declare `{found.spelling}`, as `{required.key}` does", edit)
