"""Sets up the pass for a body: what its parameters and `self` are, and which of them are on loan."""

from collections.abc import Sequence
from functools import partial

from aug_lsp.semantics.flow.freshness import is_reference
from aug_lsp.semantics.flow.loans import statements
from aug_lsp.semantics.flow.loans.expressions import evaluate
from aug_lsp.semantics.flow.loans.objects import ANY_PART, NOTHING
from aug_lsp.semantics.flow.loans.state import SELF, Loan, Place, State
from aug_lsp.semantics.flow.results import AccessFault, Body, HoldFault, Raise
from aug_lsp.semantics.types.infer.state import FileContext
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


def check_loans(file: FileContext, body: Body, top_level: Sequence[nodes.Statement] = ()) -> None:
    """Adds the pass's faults to the body, and the errors of its tasks at the places where they arrive."""
    state, node = State(file, body), body.node
    if isinstance(node, nodes.Function) and node.body is not None and body.signature is not None:
        _function(state, node, body.signature, node.body)
    elif isinstance(node, nodes.Class) and body.typed.owner is not None:
        _declare_self(state, body.typed.owner, node.name)
        for field in node.fields:
            evaluate(state, field.value)
        statements.run(state, node.initialize.statements if node.initialize else ())
    elif isinstance(node, nodes.TestSuite):
        for group in node.groups:
            state.branch(partial(_group, state, group))
    else:
        statements.run(state, top_level)
    # An error takes the place of a warning on the same expression.
    if rejected := {fault.node for fault in body.faults if isinstance(fault, AccessFault)}:
        body.faults = [fault for fault in body.faults if not (isinstance(fault, HoldFault) and fault.node in rejected)]
    if state.arrivals:
        body.raises = sorted([*body.raises, *state.arrivals], key=_position)


def _position(site: Raise) -> int:
    return (site.arrival or site.node).end


def _function(state: State, node: nodes.Function, signature: Signature, block: nodes.Block) -> None:
    if state.typed.owner is not None:
        _declare_self(state, state.typed.owner, node.name)
    for written, parameter in zip(node.signature.parameters.items, signature.parameters, strict=True):
        variable, name = state.file.scopes.bindings[written.name], written.name
        refs = state.heap.new() if is_reference(parameter.type) else NOTHING
        if parameter.ownership == "own":
            state.places[variable] = Place(refs, "own")
            state.owned |= refs.objects
            continue
        state.inputs |= refs.objects
        state.places[variable] = Place(
            refs, parameter.ownership, None if parameter.ownership else name, input="parameter"
        )
        if parameter.ownership == "borrow":
            state.loans[variable] = Loan(refs.objects, name, block.start, is_written=False)
    statements.run(state, block.statements)


def _declare_self(state: State, owner: Type, name: nodes.Name) -> None:
    """All reference fields count as one object. A method that changes `self` has it on loan."""
    fields = [field for field in state.file.lookup.shape_of(owner).fields if is_reference(field.type)]
    state.fields = state.heap.new()
    can_change = any(field.mutable or field.owned for field in fields)
    refs = state.heap.new({ANY_PART: state.fields}, [state.fields] if can_change else [])
    state.inputs |= refs.reach
    state.owned |= state.fields.objects if any(field.owned for field in fields) else 0
    signature = state.body.signature
    is_lent = signature is not None and SELF in state.effects_of(signature).changed_inputs
    state.places[SELF] = Place(refs, "borrow" if is_lent or state.is_constructor else None, input="self")
    if is_lent:
        state.loans[SELF] = Loan(refs.changeable, name, name.start, is_written=False)


def _group(state: State, group: nodes.TestGroup) -> None:
    """Each case starts from the state at the end of the setup."""
    statements.run(state, group.setup)
    for case in group.cases:
        state.branch(partial(statements.run, state, case.body.statements))
