"""What an extern may look like, whatever its entry says."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.codegen.august import remove_word
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import is_native
from aug_lsp.project.snapshot import exists
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.symbols import declarations
from aug_lsp.semantics.native.bindings import bindings
from aug_lsp.semantics.native.differences import WrongParameterType, spelling
from aug_lsp.semantics.native.plain_externs import beyond_plain_c, beyond_value_abi
from aug_lsp.syntax import nodes

if TYPE_CHECKING:
    from aug_lsp.rules.binding_sides import Sides

FORBIDDEN = Rule(
    "signature/forbidden",
    Severity.ERROR,
    """
    ## What it finds
    An extern has a part that cannot cross into C.

    No extern has type parameters, a `resolve` parameter, a default value, a repeated label or the label `next`. One
    with an entry has no interceptor either.

    ## Why it matters
    C has no counterpart for these, so the compiler rejects the declaration. Put such things on a wrapper.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _tensor(List<float> values = []) returns own Tensor unless TensorError
    +extern C _tensor(List<float> values) returns own Tensor unless TensorError
    ```

    ## Fix
    Unsafe. The fixes remove a default value or `resolve`. Callers must then pass the argument.
    """,
)
PLAIN_C = Rule(
    "signature/plain-c",
    Severity.ERROR,
    """
    ## What it finds
    An extern outside a native package needs more than a plain C call offers.

    A plain call passes and returns `int`, `c_int`, `float`, `bool` and `string`, and cannot fail. A `string` result is
    a warning, because only the LLVM backend refuses it.

    ## Why it matters
    Only a descriptor entry can say how other types and errors cross into C, so the compiler rejects the declaration.

    ## Example
    ```diff
    --- demo/main.aug
     print(value="ready")
    --- demo/maths.aug
    -extern C mean(List<float> values) returns float
    +extern C cbrt(float value) returns float
    ```

    ## Fix
    None. Make the project a native package: `"format": 2` and a `native` section in the manifest, and an entry in the
    descriptor.
    """,
)
OPTIONAL_ITEMS = Rule(
    "signature/optional-items",
    Severity.WARNING,
    """
    ## What it finds
    A list parameter may hold null, which C cannot receive.

    ## Why it matters
    The compiler ignores `optional` on a list's items here. A null then raises `NativeContractError` at the call.

    ## Example
    ```diff
    --- src/api.aug
    -extern C _tensor(List<optional float> values) returns own Tensor unless TensorError
    +extern C _tensor(List<float> values) returns own Tensor unless TensorError
    ```

    ## Fix
    Unsafe. The fix removes `optional`, which can break callers that pass such a list.
    """,
)


def check_externs(context: Context) -> Iterator[Diagnostic]:
    is_plain = not context.is_loose and not is_native(context.snapshot, context.package.root)
    for name, node in declarations(context.snapshot, context.path).items():
        if type(node) is not nodes.Extern:
            continue
        yield from _check_parameters(context, node)
        if node.value_abi:
            for place, what in beyond_value_abi(node):
                yield FORBIDDEN.at(context.at(place), f"`{name}` uses the value ABI, so it cannot have {what}")
        elif is_plain:
            yield from _check_plain(context, node)
        else:
            yield from _check_items(context, node)


def forbidden_part(sides: "Sides", part: nodes.Node) -> Diagnostic:
    what = {nodes.TypeParameter: "type parameters", nodes.Annotation: "an interceptor"}.get(type(part))
    return FORBIDDEN.at(
        sides.at(part),
        f"`{sides.name}` has an entry in the descriptor, so it cannot have {what or 'a `resolve` parameter'}",
        related=[sides.note("its entry", "name")],
        fixes=[Fix("Remove `resolve`", (remove_word(sides.source, part),)) if what is None else None],
        help="put it on a wrapper instead",
    )


def _check_parameters(context: Context, node: nodes.Extern) -> Iterator[Diagnostic]:
    seen: set[str] = set()
    for parameter in node.signature.parameters.items:
        label = parameter.name
        if parameter.default:
            yield FORBIDDEN.at(
                context.at(parameter.default),
                f"`{label.text}` cannot have a default value, because `{node.name.text}` is an extern",
                fixes=[context.replacement("Remove the default", nodes.Node(label.end, parameter.end), "")],
                help="put it on a wrapper instead",
            )
        if label.text == "next":
            yield FORBIDDEN.at(context.at(label), "a parameter cannot be called `next`, which interceptors reserve")
        # If the extern has an entry, the comparison with it already reports a repeated label.
        elif label.text in seen and node.name.text not in bindings(context.snapshot, context.path):
            yield FORBIDDEN.at(context.at(label), f"`{node.name.text}` has two parameters called `{label.text}`")
        seen.add(label.text)


def _check_items(context: Context, node: nodes.Extern) -> Iterator[Diagnostic]:
    for parameter in node.signature.parameters.items:
        for item in parameter.type.arguments:
            binding = bindings(context.snapshot, context.path).get(node.name.text) if item.optional else None
            if binding and not any(
                isinstance(found, WrongParameterType) and found.parameter is parameter for found in binding.differences
            ):
                yield OPTIONAL_ITEMS.at(
                    context.at(item),
                    f"`{parameter.name.text}` may hold null, and a call then raises `NativeContractError`",
                    fixes=[context.replacement("Remove `optional`", item, spelling(item))],
                )


def _check_plain(context: Context, node: nodes.Extern) -> Iterator[Diagnostic]:
    has_descriptor = exists(context.snapshot, context.package.root / DESCRIPTOR)
    reason = f"only a native package's {DESCRIPTOR} is read" if has_descriptor else "this project has no descriptor"
    subject = f"`{node.name.text}` is a plain C call, as {reason}"
    if fault := next(beyond_plain_c(node), None):
        advice = 'a native package has `"format": 2` and a `native` section in its aug-package.json'
        yield PLAIN_C.at(context.at(fault[0]), f"{subject}, so it cannot have {fault[1]}", help=advice)
    elif node.signature.returns and spelling(node.signature.returns.type) == "string":
        message = f"{subject}, and an LLVM build refuses its `string` result"
        yield PLAIN_C.at(context.at(node.signature.returns.type), message, severity=Severity.WARNING)
