"""Follows each task from its `start` to its end: what it holds meanwhile, and where its errors arrive."""

from collections.abc import Sequence

from msgspec import structs

from aug_lsp.semantics.flow.loans import access
from aug_lsp.semantics.flow.loans.calls import Input
from aug_lsp.semantics.flow.loans.objects import NOTHING, bits
from aug_lsp.semantics.flow.loans.state import UNKNOWN, Facts, Region, State, Task, Val
from aug_lsp.semantics.flow.results import Raise
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.types import ERROR, UNTYPED, Type
from aug_lsp.syntax import nodes

_NEVER_CHANGED = frozenset({"Shared", "Bytes", "Json", "Html", "Headers", "RsaPublicKey", "RsaPrivateKey"})


def start(state: State, node: nodes.Start, result: Val, inputs: Sequence[Input]) -> Val:
    scope, keyword = state.scope, nodes.Node(node.start, node.start + len("start"))
    if state.always is not None:
        state.fault("start-in-always", keyword)
    if scope is None or not isinstance(node.call, nodes.Call):
        state.has_lost_tasks = True
        if not isinstance(node.call, nodes.Call):
            state.fault("start-without-call", node.call)
        elif not state.body.damaged:
            state.fault("start-without-scope", keyword)
        return UNKNOWN
    call = state.typed.calls.get(node.call)
    failure = Raise(call.name, call.callee, call.bindings) if call else Raise(node, UNTYPED)
    refs = state.heap.new({"scope": scope.refs, "result": result.refs})
    task = Task(node, failure, scope, state.is_repeating, Val(read_only=result.read_only))
    for item in inputs if node.worker is None else ():
        is_exclusive = item.is_exclusive and not _is_shareable(state.type_of(item.node))
        access.check_tasks(state, item.node, item.value.refs.reach, is_exclusive)
        task.held |= item.value.refs.reach
        task.is_exclusive |= is_exclusive and bool(item.value.refs.reach)
    state.tasks[refs.objects.bit_length() - 1] = task
    state.ever_held |= task.held
    state.ever_held_exclusively |= task.held if task.is_exclusive else 0
    state.live_tasks |= refs.objects
    scope.tasks |= refs.objects
    state.facts |= Facts(0, refs.objects, refs.objects if task.held else 0)
    return Val(refs)


def _is_shareable(type_: Type) -> bool:
    return type_.frozen or type_.builtin in _NEVER_CHANGED or type_.form is Form.RECORD


def wait(state: State, node: nodes.Wait, values: Sequence[Val]) -> Val:
    """Raises the errors of the tasks and of their pending siblings. It ends only the tasks that it certainly means."""
    meant = ended = 0
    for operand, value in zip(node.tasks, values, strict=True):
        type_, found = state.type_of(operand), value.refs.reach & state.live_tasks
        is_list = type_.builtin == "List"
        if value.refs.is_vague or state.has_lost_tasks or (type_.argument(0) if is_list else type_).builtin != "Task":
            state.arrivals.append(Raise(node, UNTYPED, caught=state.caught))
            state.facts, state.skipped_waits = state.facts.without(state.live_tasks), {}
            return UNKNOWN
        if not found:
            state.arrivals.append(Raise(node, ERROR, caught=state.caught))
        meant |= found
        ended |= found if is_list or found.bit_count() == 1 else 0
    siblings = 0
    for number in bits(meant):
        siblings |= state.tasks[number].scope.tasks
    _raise(state, meant, node, state.caught, is_own=True)
    _raise(state, siblings & state.facts.pending & ~meant, node, state.caught)
    released = sum(1 << number for number in bits(ended) if not state.tasks[number].is_repeated)
    state.facts = Facts(state.facts.frozen, state.facts.pending & ~ended, state.facts.holding & ~released)
    for number in bits(ended):
        state.skipped_waits.pop(number, None)
    is_single = len(values) == 1 and meant.bit_count() == 1 and state.type_of(node.tasks[0]).builtin == "Task"
    return state.tasks[meant.bit_length() - 1].result if is_single else Val(NOTHING)


def leave_function(state: State, node: nodes.Return) -> None:
    """The pending tasks are joined after the function has left its `try` blocks, so no `catch` sees their errors."""
    _raise(state, state.facts.pending, node, ())


def end_scope(state: State, scope: Region) -> None:
    pending, loop = state.facts.pending | state.abandoned, state.loop
    if loop is not None:
        pending |= ((loop.exits or Facts()) | (loop.turns or Facts())).pending
        loop.exits, loop.turns = (facts and facts.without(scope.tasks) for facts in (loop.exits, loop.turns))
    _raise(state, pending & scope.tasks, scope.node, state.caught)
    for number in bits(scope.tasks & ~pending):
        if sites := state.skipped_waits.get(number):
            failure = state.tasks[number].failure
            state.arrivals.append(structs.replace(failure, caught=state.caught, arrival=scope.node, only_if=sites))
    state.facts = state.facts.without(scope.tasks)
    state.live_tasks &= ~scope.tasks


def _raise(state: State, tasks: int, arrival: nodes.Node, caught: tuple[Type, ...], is_own: bool = False) -> None:
    raised = state.raised_under.get(caught, 0)
    state.raised_under[caught] = raised | tasks
    for number in bits(tasks if is_own else tasks & ~raised):
        state.arrivals.append(structs.replace(state.tasks[number].failure, caught=caught, arrival=arrival))


def check_next_turn(state: State, before: Facts, turn: Facts, first_use: int) -> None:
    """Checks the accesses in a loop against the tasks that its previous iteration left holding their arguments."""
    begun = turn.holding & ~before.holding
    for use in state.uses[first_use:] if begun else ():
        if task := access.holder(state, begun, use.objects, use.is_change):
            state.is_quiet = False
            state.fault("lent-last-turn", use.node, task.node, cause=task.node)


def check_block_end(state: State, block: nodes.Block) -> None:
    """An owned local is released when its block ends, so no task may still hold it."""
    for binding in reversed(state.file.scopes.declared_in.get(block, [])):
        place = state.place(binding)
        if place.access != "own" or place.moved_in or place.refs.objects & state.facts.frozen:
            continue
        if task := access.holder(state, state.facts.holding, place.refs.reach, is_change=True):
            state.is_quiet = False
            state.fault("outlived-by-task", binding.name, task.node, cause=task.node)
