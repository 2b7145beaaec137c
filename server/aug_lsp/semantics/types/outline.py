"""Reads a file's declarations into signatures and shapes. An edit inside a body does not change the result."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, structs

from aug_lsp.base.memo import query
from aug_lsp.contract.entries import View
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Symbol, declarations, declared_nodes, is_declaration, stored_name
from aug_lsp.semantics.native import differences
from aug_lsp.semantics.native.bindings import Binding, bindings, deviations
from aug_lsp.semantics.native.plain_externs import beyond_plain_c
from aug_lsp.semantics.types.definitions import labelled_parameters, parameters_in
from aug_lsp.semantics.types.signatures import Bounds, Field, Key, Limit, Parameter, Passing, Shape, Signature
from aug_lsp.semantics.types.types import ERROR, UNTYPED, VOID, Type, TypeScope, applied
from aug_lsp.syntax import nodes


class Entry(Struct, frozen=True):
    """One declaration. A class has both a shape and the signature of its constructor."""

    signature: Signature | None = None
    shape: Shape | None = None
    forwards_to: Symbol | None = None


@query
def outline(snapshot: Snapshot, path: Path) -> Mapping[str, Entry]:
    """The file's entries by name. A name that is declared twice is left out, since either may be meant."""
    reader = OutlineReader(snapshot, path)
    first, items = declarations(snapshot, path), module(snapshot, path).items
    repeated = {item.name.text for item in items if is_declaration(item) and first[item.name.text] is not item}
    return {
        symbol.name: reader.entry(symbol, node)
        for symbol, node in declared_nodes(snapshot, path)
        if symbol.name not in repeated
    }


@query
def outline_entry(snapshot: Snapshot, symbol: Symbol) -> Entry | None:
    """One entry. Other files use this query, so that only a change to that declaration invalidates them."""
    return outline(snapshot, symbol.path).get(symbol.name)


class OutlineReader:
    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self.types = TypeScope(scope(snapshot, path))
        self.deviations = deviations(snapshot, path)
        self.bindings = bindings(snapshot, path) if self.deviations.differences else {}
        # The bundled standard library has other bodies than the real one, so nothing is inferred from them.
        self.reads_bodies = package_of(snapshot, path).kind != "standard"

    def entry(self, symbol: Symbol, node: nodes.Declaration) -> Entry:
        if type(node) is nodes.Function:
            return Entry(self._function(Key(symbol), node, self.types))
        if type(node) is nodes.Extern:
            return Entry(self._extern(symbol, node))
        match node:
            case nodes.Class():
                return self._class(symbol, node)
            case nodes.Interface():
                types = self.types.inside(node.type_parameters)
                parents = tuple(map(types.resolve, node.extends))
                methods = self._methods(symbol, node, types)
                shape = Shape(
                    tuple(types.variables),
                    parents,
                    methods=methods,
                    complete=not node.broken,
                    constraints=_constraints(node.type_parameters, types),
                    variance=tuple(item.variance.text if item.variance else None for item in node.type_parameters),
                )
                return Entry(shape=shape)
            case nodes.Choice():
                return Entry(shape=Shape(options=tuple(map(self.types.resolve, node.options))))
            case nodes.Forward():
                target = self.types.names.get(node.target.text)
                return Entry(forwards_to=target if isinstance(target, Symbol) else None)
        return Entry()

    def _function(self, key: Key, node: nodes.Function | nodes.Extern, outer: TypeScope) -> Signature:
        written, generics = node.signature, node.signature.type_parameters
        types = outer.inside(generics)
        has_body = type(node) is nodes.Function and node.body is not None
        infers = has_body and self.reads_bodies and key.member != "drop"
        is_endpoint = type(node) is nodes.Function and node.form == "endpoint"
        parameters = tuple(
            [parameter_of(item, item.name.text, types.resolve(item.type)) for item in written.parameters.items]
        )
        if written.returns is not None:
            result = types.resolve(written.returns.type)
            # A resource result without `own` is reported once, at the header, so callers treat its owner as unknown.
            owned = True if written.returns.own else None if result.is_resource or not result.is_known else False
        else:
            result, owned = (UNTYPED if has_body and key.member != "drop" else VOID), False
        return Signature(
            node.name.text,
            key,
            parameters,
            None if infers and written.returns is None else result,
            tuple(map(types.resolve, written.unless.types)) if written.unless else None if infers else (),
            owned,
            tuple(item.name.text for item in generics) if generics else (),
            is_extern=type(node) is nodes.Extern,
            has_body=has_body,
            intercepted=bool(node.annotations),
            has_effect=written.uses is not None,
            checked=_has_distinct_labels(parameters) and not is_endpoint,
            constraints=_constraints(generics, types) if generics else (),
            is_endpoint=is_endpoint,
            has_changes=written.changes is not None,
        )

    def _extern(self, symbol: Symbol, node: nodes.Extern) -> Signature:
        signature = self._function(Key(symbol), node, self.types)
        if node.value_abi or symbol.name in self.deviations.unlisted:
            # Plain C counts as an effect. If plain C cannot serve the extern, its entry is missing: effect unknown.
            is_opaque = not node.pure if node.value_abi else not any(beyond_plain_c(node))
            return structs.replace(signature, has_effect=True) if is_opaque else signature
        if bounded := self.deviations.bounded.get(symbol.name):
            signature = _with_bounds(signature, symbol, bounded)
        binding = self.bindings.get(symbol.name)
        return _as_far_as_agreed(signature, binding) if binding and binding.differences else signature

    def _class(self, symbol: Symbol, node: nodes.Class) -> Entry:
        types = self.types.inside(node.type_parameters)
        fields = [
            Field(
                stored_name(item),
                Key(symbol, stored_name(item)),
                types.resolve(item.type),
                owned=_passing(item) == "own",
                mutable=item.mutable is not None,
                injected=item.resolve is not None,
            )
            for item in parameters_in(node)
        ]
        fields += (
            Field(item.name.text, Key(symbol, item.name.text), types.resolve(item.type), mutable=bool(item.mutable))
            for item in node.fields
        )
        parents = (ERROR,) if node.form == "error" else tuple(map(types.resolve, node.implements))
        variables = tuple(types.variables)
        methods = self._methods(symbol, node, types)
        constraints = _constraints(node.type_parameters, types)
        shape = Shape(
            variables, parents, tuple(fields), methods, (), bool(node.annotations), not node.broken, constraints
        )
        labelled = labelled_parameters(node)
        parameters = tuple(parameter_of(item, label, types.resolve(item.type)) for label, item in labelled)
        infers = node.form == "record" and self.reads_bodies and (node.initialize is not None or bool(node.broken))
        constructor = Signature(
            symbol.name,
            Key(symbol),
            parameters,
            applied(symbol.name, types.variables.values(), symbol),
            tuple(map(types.resolve, node.unless.types)) if node.unless else None if infers else (),
            variables=variables,
            intercepted=bool(node.annotations),
            checked=_has_distinct_labels(parameters) and node.form != "interceptor",
            constraints=constraints,
        )
        return Entry(constructor, shape)

    def _methods(self, symbol: Symbol, node: nodes.Class | nodes.Interface, types: TypeScope) -> dict[str, Signature]:
        found: dict[str, Signature] = {}
        for method in node.methods:
            name = method.name.text
            if name in found:
                found[name] = Signature(name, Key(symbol, name), (), UNTYPED, (UNTYPED,), None, checked=False)
            else:
                found[name] = self._function(Key(symbol, name), method, types)
        return found


def _constraints(parameters: tuple[nodes.TypeParameter, ...], types: TypeScope) -> tuple[tuple[Type, ...], ...]:
    return tuple([types.variables[item.name.text].bounds or () for item in parameters])


def parameter_of(node: nodes.Parameter, label: str, type_: Type = UNTYPED) -> Parameter:
    injected = node.resolve is not None
    required = not (injected or node.type.optional or node.default is not None)
    return Parameter(label, type_, _passing(node), required, injected, has_default=node.default is not None)


def _passing(node: nodes.Parameter) -> Passing:
    return None if node.ownership is None else "own" if node.ownership.text == "own" else "borrow"


def _has_distinct_labels(parameters: tuple[Parameter, ...]) -> bool:
    return len(parameters) < 2 or len({parameter.label for parameter in parameters}) == len(parameters)


def _with_bounds(signature: Signature, symbol: Symbol, bounded: tuple[View, ...]) -> Signature:
    def limit(value: int | None, label: str) -> Limit | None:
        return None if value is None else Limit(value, symbol, label)

    bounds = {
        view.name: Bounds(limit(view.minimum, view.name), limit(view.maximum, view.name))
        for view in bounded
        if not view.faulty
    }
    parameters = tuple(structs.replace(item, bounds=bounds.get(item.label)) for item in signature.parameters)
    return structs.replace(signature, parameters=parameters)


def _as_far_as_agreed(signature: Signature, binding: Binding) -> Signature:
    """Makes unknown whatever an extern and its descriptor entry disagree about, since either may be wrong."""
    parameters = {parameter.label: parameter for parameter in signature.parameters}

    def loosen(*labels: str) -> None:
        parameters.update({label: Parameter(label, UNTYPED, "unknown", required=False) for label in labels})

    def doubt(node: nodes.Parameter, **changes: object) -> None:
        parameters[node.name.text] = structs.replace(parameters[node.name.text], ownership="unknown", **changes)

    for difference in binding.differences:
        match difference:
            case differences.WrongLabel():
                loosen(difference.parameter.name.text, binding.entry.params[difference.index].name)
            case differences.MissingParameters():
                loosen(*(binding.entry.params[index].name for index in difference.indices))
            case differences.ExtraParameters():
                loosen(*(parameter.name.text for parameter in difference.parameters))
            case differences.WrongParameterType():
                doubt(difference.parameter, type=UNTYPED, bounds=None)
            case differences.WrongParameterOwnership():
                doubt(difference.parameter)
            case differences.WrongResultType():
                signature = structs.replace(signature, result=UNTYPED, owned=None)
            case differences.WrongResultOwnership():
                signature = structs.replace(signature, owned=None)
            case differences.WrongUnless():
                signature = structs.replace(signature, unless=(UNTYPED,))
            case differences.WrongEffects():
                signature = structs.replace(signature, has_effect=False)
            case differences.ForbiddenPart():
                signature = structs.replace(signature, checked=False)
    return structs.replace(signature, parameters=tuple(parameters.values()))
