"""Finds the places in a typed body that may use a capability or change an input."""

from msgspec import Struct

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.semantics.flow.paths import receiver_of, root_of, source_of
from aug_lsp.semantics.names.variables import Binding, BindingKind, Scopes
from aug_lsp.semantics.types.model import Call, TypedBody
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import Bindings
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import walk


class Change(Struct, frozen=True):
    """An expression that leads to something of the caller's: `self`, `self.field` or a parameter's label."""

    node: nodes.Node
    path: str

    @property
    def input(self) -> str:
        return self.path.partition(".")[0]


class CallSite(Struct, frozen=True):
    name: nodes.Node
    callee: Signature
    bindings: Bindings | None
    inputs: dict[str, Change]
    """By the callee's label, or `self`: what the caller changes if the callee changes that."""


class Sites(Struct):
    calls: list[CallSite] = []
    changes: list[Change] = []
    """The assignments to fields, and the calls of built-in methods such as `append`."""


def may_have_effects(callee: Signature) -> bool:
    return callee.key is not None and (callee.has_body or callee.has_effect or callee.has_changes or callee.intercepted)


def sites_in(body: TypedBody, scopes: Scopes) -> Sites:
    sites = Sites()
    calls = {node: call for node, call in body.calls.items() if call.callee.mutates or may_have_effects(call.callee)}
    signature = body.signature
    has_inputs = isinstance(body.node, nodes.Function) and signature is not None and bool(signature.parameters)
    if body.node is None or isinstance(body.node, nodes.Class) or not ((has_inputs and calls) or _may_assign(body)):
        sites.calls += (
            CallSite(call.name, call.callee, call.bindings, {}) for call in calls.values() if call.callee.key
        )
        return sites
    inputs = _Inputs(scopes)
    for node in walk(body.node):
        if isinstance(node, nodes.Call | nodes.With) and node in calls:
            checkpoint()
            _add_call(sites, inputs, node, calls[node])
        elif isinstance(node, nodes.Declare):
            inputs.assign(node.name, node.value)
        elif isinstance(node, nodes.Assign):
            if node.target in body.fields:
                sites.changes += filter(None, [inputs.change(node.target)])
            elif isinstance(node.target, nodes.Name):
                inputs.assign(node.target, node.value)
    return sites


def _may_assign(body: TypedBody) -> bool:
    return isinstance(body.node, nodes.Function) and (body.owner is not None or bool(body.fields))


class _Inputs:
    """Knows which input each variable comes from. A local takes that from the variable that its value starts at."""

    def __init__(self, scopes: Scopes) -> None:
        self._bindings = scopes.bindings
        self._assigned: dict[Binding, str | None] = {}

    def assign(self, name: nodes.Name, value: nodes.Node) -> None:
        if name in self._bindings:
            self._assigned[self._bindings[name]] = self._path(source_of(value))

    def change(self, node: nodes.Node) -> Change | None:
        path = self._path(root_of(node))
        return Change(node, path) if path else None

    def _path(self, name: nodes.Name | None) -> str | None:
        binding = self._bindings.get(name) if name else None
        if name is None or binding is None:
            return None
        if binding in self._assigned:
            return self._assigned[binding]
        if binding.kind is BindingKind.FIELD:
            return f"self.{name.text}"
        # Changing a plain parameter is a fault of its own, and the caller has given up an `own` one.
        is_lent = binding.kind is BindingKind.PARAMETER and binding.modifier and binding.modifier.text == "borrow"
        return name.text if is_lent or binding.kind is BindingKind.SELF else None


def _add_call(sites: Sites, inputs: _Inputs, node: nodes.Node, call: Call) -> None:
    given: dict[str, nodes.Node | None] = {parameter.label: argument.value for argument, parameter in call.passed}
    given["self"] = receiver_of(node)
    changes = {label: change for label, value in given.items() if value and (change := inputs.change(value))}
    if not call.callee.mutates:
        sites.calls.append(CallSite(call.name, call.callee, call.bindings, changes))
    elif "self" in changes:
        sites.changes.append(changes["self"])
