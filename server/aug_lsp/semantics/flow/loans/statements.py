"""Walks statements. Each is visited once, except in the loops that `turns` walks again."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import Any

from msgspec import structs

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.semantics.flow.loans import access, tasks, turns, variables
from aug_lsp.semantics.flow.loans.expressions import evaluate, repeat
from aug_lsp.semantics.flow.loans.objects import VAGUE, bits
from aug_lsp.semantics.flow.loans.state import UNKNOWN, Branch, Facts, Loan, Loop, Place, Region, State, Val
from aug_lsp.semantics.flow.paths import root_of, source_of
from aug_lsp.semantics.flow.results import Raise
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.branches import sides_that_count
from aug_lsp.semantics.types.types import COLLECTIONS
from aug_lsp.syntax import nodes


def run(state: State, statements: Sequence[nodes.Statement]) -> None:
    """Walks statements. Those that can never run are checked too, but count for nothing afterwards."""
    ends = (index + 1 for index, item in enumerate(statements) if not _may_go_on(state, item))
    reachable = next(ends, len(statements))
    _run_all(state, statements[:reachable])
    if reachable < len(statements):
        loop, arrivals, state.loop = state.loop, len(state.arrivals), None
        state.branch(partial(_run_all, state, statements[reachable:]))
        state.loop = loop
        del state.arrivals[arrivals:]


def _may_go_on(state: State, statement: nodes.Statement) -> bool:
    return state.typed.falls_through(statement) or type(statement) is nodes.Broken


def _run_all(state: State, statements: Iterable[nodes.Statement]) -> None:
    for statement in statements:
        checkpoint()
        state.statement, state.is_quiet = statement, False
        _HANDLERS[type(statement)](state, statement)


def block(state: State, node: nodes.Block) -> None:
    run(state, node.statements)
    if state.facts.holding:
        tasks.check_block_end(state, node)


def _branch(state: State, node: nodes.Block) -> Branch:
    return state.branch(partial(block, state, node))


def _nested(state: State, node: nodes.Block) -> None:
    state.join([_branch(state, node)])


def _choose(state: State, sides: list[Branch], counts: list[bool]) -> None:
    """Joins the sides that count. A task that another side started before it threw still ends with its scope."""
    for side, is_counted in zip(sides, counts, strict=True):
        if not is_counted:
            state.abandoned |= side.facts.pending & ~state.facts.pending
    state.join(list(compress(sides, counts)) or [Branch(side.facts) for side in sides])


def _if(state: State, node: nodes.If) -> None:
    sides = []
    for branch in node.branches:
        state.is_quiet = False
        evaluate(state, branch.condition)
        sides.append(_branch(state, branch.body))
    sides.append(_branch(state, node.otherwise) if node.otherwise else Branch(state.facts))
    blocks = [*(branch.body for branch in node.branches), node.otherwise]
    _choose(state, sides, sides_that_count(node, [not item or state.typed.falls_through(item) for item in blocks])[0])


def _match(state: State, node: nodes.Match) -> None:
    subject = evaluate(state, node.subject)

    def choose(arm: nodes.Arm) -> None:
        variables.bind(state, arm.when.name, subject.refs, node.subject)
        block(state, arm.body)

    sides = [state.branch(partial(choose, arm)) for arm in node.arms]
    _choose(state, sides, [state.typed.falls_through(arm.body) for arm in node.arms])


def _for(state: State, node: nodes.For) -> None:
    items = state.heap.part(evaluate(state, node.source).refs)

    def turn(current: State) -> None:
        variables.bind(current, node.pattern, items, node.source)
        block(current, node.body)

    state.join([Branch(state.facts), *_loop(state, node, turn)])


def _while(state: State, node: nodes.While) -> None:
    def turn(current: State) -> None:
        current.is_quiet = False
        evaluate(current, node.condition)
        block(current, node.body)

    state.join(_loop(state, node, turn))


def _loop(state: State, node: nodes.For | nodes.While, turn: Callable[[State], None]) -> list[Branch]:
    """The states in which the loop may end. As in the compiler, the end of its body is always one of them."""
    before, first_use, older = state.facts, len(state.uses), state.heap.all_objects
    end, loop = repeat(state, partial(turn, state))
    if state.typed.falls_through(node.body) or loop.turns is not None:
        again = end.facts | (loop.turns or Facts())
        tasks.check_next_turn(state, before, again, first_use)
        _check_frozen_last_turn(state, node, end, again.frozen & ~before.frozen, first_use)
        # A loop inside a later turn has had its own; walking those again would multiply the work with each level.
        if loop.reassigned and not state.is_later_turn:
            turns.check_later_turns(state, node, turn, end, loop, older)
    return [end, *(Branch(facts) for facts in (loop.exits, loop.turns) if facts is not None)]


def _check_frozen_last_turn(state: State, loop: nodes.Node, end: Branch, frozen: int, first_use: int) -> None:
    for use in state.uses[first_use:] if frozen else ():
        variable = state.variable(root_of(use.node)) or ""
        place = state.places.get(variable)
        if place is None or not end.places.get(variable, place).obeys_freeze:
            continue
        if use.is_change and place.refs.objects & use.objects & frozen:
            state.is_quiet = False
            state.fault("frozen-last-turn", use.node, cause=loop)


def _jump(state: State, node: nodes.Break | nodes.Continue) -> None:
    loop = state.loop or Loop()
    if isinstance(node, nodes.Break):
        loop.exits = state.facts | (loop.exits or Facts())
    else:
        loop.turns = state.facts | (loop.turns or Facts())
        for variable in loop.reassigned:
            if place := state.places.get(variable):
                loop.continued[variable] = loop.continued.get(variable, place).or_later(place)


def _try(state: State, node: nodes.Try) -> None:
    """A `catch` counts a task as awaited if the `try` waits for it. `_skippable` covers a throw before that wait."""
    before, outer, first_arrival = state.facts, state.caught, len(state.arrivals)
    state.caught = (*(state.type_of(catch.type) for catch in node.catches), *outer)
    ends = [_branch(state, node.body)]
    state.caught = outer
    end = ends[0].facts
    if awaited := before.pending & ~end.pending:
        _skippable(state, node, awaited, state.arrivals[first_arrival:])

    def handle(catch: nodes.Catch) -> None:
        state.facts = Facts(before.frozen, before.pending & end.pending, before.holding & end.holding)
        variables.set_local(state, catch.name, Val(state.heap.new()), None)
        block(state, catch.body)

    state.join([*ends, *(state.branch(partial(handle, catch)) for catch in node.catches)])
    if node.always is not None:
        _check_always(state, node.always)
        outside, state.always = state.always, node.always
        _nested(state, node.always)
        state.always = outside


def _skippable(state: State, node: nodes.Try, awaited: int, arrivals: list[Raise]) -> None:
    """Notes, for each task that a `try` waits for, the earlier places whose errors a `catch` may end."""
    outer, count = len(state.caught), len(node.catches)
    sites = [*state.body.raised_in.get(node, ()), *arrivals]
    for number in bits(awaited):
        failure = state.tasks[number].failure
        waits = [site.arrival for site in arrivals if site.node is failure.node and site.arrival]
        earlier = [site for site in sites if waits and (site.arrival or site.node).end <= waits[-1].start]
        state.skipped_waits[number] = tuple(
            structs.replace(site, caught=site.caught[: len(site.caught) - outer - later])
            for site in earlier
            for later in range(count)
        )


def _check_always(state: State, node: nodes.Block) -> None:
    """Reports a `return` in `always`. Like the compiler, it does not look into `match` arms or `catch` blocks."""
    for statement in node.statements:
        state.is_quiet = False
        if isinstance(statement, nodes.Return):
            state.fault(
                "return-in-always", nodes.Node(statement.start, statement.start + len("return")), cause=statement
            )
        elif isinstance(statement, nodes.If):
            for side in filter(None, (*(branch.body for branch in statement.branches), statement.otherwise)):
                _check_always(state, side)
        elif isinstance(statement, _WITH_BODY):
            _check_always(state, statement.body)


def _scope(state: State, node: nodes.Scope) -> None:
    """Its tasks are joined before its locals end, so they may hold those locals."""
    scope, outer = Region(node, state.heap.new()), (state.scope, state.regions, state.is_repeating)
    state.scope, state.regions, state.is_repeating = scope, (*state.regions, scope), False
    state.join([state.branch(partial(run, state, node.body.statements))])
    tasks.end_scope(state, scope)
    state.scope, state.regions, state.is_repeating = outer


def _borrow(state: State, node: nodes.Borrow) -> None:
    name, variable, outer = node.name, state.variable(node.name), state.loans
    place = state.place(variable)
    if (reason := access.why_unlendable(state, name, place)) is not None:
        state.fault("read-only", name, reason)
    elif state.type_of(name).frozen and place.access is None:
        state.fault("read-only", name, name)
    if place.moved_in is None:
        access.check_tasks(state, name, place.refs.changeable, is_change=True)
    for borrower, loan in outer.items():
        if loan.objects & place.refs.changeable and (loan.is_written or borrower not in (variable, place.grant)):
            state.fault("borrowed-twice", name, loan.name)

    def lend() -> None:
        if variable is not None and state.is_quiet:
            # The block has its finding, so what it goes on to do with the variable gets none.
            state.put(variable, Place(VAGUE, "unknown"))
        elif variable is not None:
            state.loans = {**outer, variable: Loan(place.refs.changeable, name, node.start, is_written=True)}
        block(state, node.body)

    state.join([state.branch(lend)])
    state.loans = outer


def _lock(state: State, node: nodes.Lock) -> None:
    shared, signature = evaluate(state, node.shared), state.body.signature
    is_outside = shared.read_only is not None or state.place(state.variable(root_of(node.shared))).input is not None
    if signature is not None and is_outside and state.type_of(node.shared).builtin == "Shared":
        effects = state.effects_of(signature)
        if effects.complete and not effects.uses and not effects.changes:
            state.fault("lock-without-effect", node.shared, callee=signature, cause=state.body.node)
    region, variable, outer = Region(node, state.heap.new()), state.variable(node.name), (state.loans, state.regions)
    if variable is not None:
        state.put(variable, Place(region.refs, "borrow"))
        state.loans = {**state.loans, variable: Loan(region.refs.objects, node.name, node.body.start, is_written=False)}
    state.regions = (*state.regions, region)
    _nested(state, node.body)
    state.loans, state.regions = outer


def _freeze(state: State, node: nodes.Freeze) -> None:
    value, type_, lookup = evaluate(state, node.value), state.type_of(node.value), state.file.lookup
    source = state.place(state.variable(source_of(node.value)))
    if lookup.is_data(type_) is False:
        state.fault("freeze-not-data", node.value)
    elif value.refs.reach & state.inputs or (source.input is not None and source.access not in ("own", "unknown")):
        state.fault("freeze-input", node.value)
    if not state.is_quiet:
        access.freeze(state, node.value, value.refs)
        if isinstance(node.value, nodes.Name) and (variable := state.variable(node.value)) is not None:
            state.put(variable, structs.replace(source, is_named_in_freeze=True))
    variables.set_local(state, node.name, UNKNOWN if state.is_quiet else Val(value.refs, node.name), None)


def _assign(state: State, node: nodes.Assign) -> None:
    value, target = evaluate(state, node.value), node.target
    if isinstance(target, nodes.Member):
        variables.set_member(state, node, target, evaluate(state, target.receiver), value)
    elif isinstance(target, nodes.Name) and isinstance(state.variable(target), str):
        variables.set_own_field(state, node, target, value)
    elif isinstance(target, nodes.Name):
        variables.set_local(state, target, value, node.value)


def _wait_into(state: State, node: nodes.WaitInto) -> None:
    value = evaluate(state, node.value)
    for name in node.names:
        variables.set_local(state, name, value if len(node.names) == 1 else Val(value.refs, name), None)


def _return(state: State, node: nodes.Return) -> None:
    if node.value is not None:
        value, type_ = evaluate(state, node.value), state.type_of(node.value)
        is_frozen = type_.frozen or value.refs.objects & state.facts.frozen
        # The model marks only collections as frozen. Other data, such as a choice or a `Data`-bounded value read from
        # a record, may be frozen too, so it is let through.
        is_constant = is_frozen or (type_.builtin not in COLLECTIONS and state.file.lookup.is_data(type_) is not False)
        is_constant = is_constant or type_.form is Form.RECORD or type_.builtin in ("Bytes", "Json")
        # A resource that is returned by name has been checked as a move.
        if not is_constant and not (type_.is_resource and isinstance(node.value, nodes.Name)):
            access.escape(state, node.value, value.refs)
    tasks.leave_function(state, node)


def _broken(state: State, node: nodes.Broken) -> None:
    """Forgets what an unparsed statement could have changed: it may assign, wait or open a block."""
    state.facts, state.has_lost_tasks = state.facts.without(state.live_tasks), True
    for binding in state.file.scopes.mentioned_in[node]:
        state.put(binding, Place(VAGUE, "unknown"))


_WITH_BODY = nodes.For | nodes.While | nodes.Try | nodes.Scope | nodes.Unsafe | nodes.Borrow | nodes.Lock
_HANDLERS: dict[type[nodes.Node], Callable[[State, Any], object]] = {
    nodes.Evaluate: lambda state, node: evaluate(state, node.value),
    nodes.Declare: lambda state, node: variables.set_local(state, node.name, evaluate(state, node.value), node.value),
    nodes.Assign: _assign,
    nodes.Destructure: lambda state, node: variables.bind(
        state, node.pattern, evaluate(state, node.value).refs, node.value
    ),
    nodes.WaitInto: _wait_into,
    nodes.Resolve: lambda state, node: variables.set_local(state, node.name, Val(state.heap.new()), None),
    nodes.Freeze: _freeze,
    nodes.Return: _return,
    nodes.Throw: lambda state, node: evaluate(state, node.value),
    nodes.Yield: lambda state, node: evaluate(state, node.value),
    nodes.Break: _jump,
    nodes.Continue: _jump,
    nodes.If: _if,
    nodes.Match: _match,
    nodes.While: _while,
    nodes.For: _for,
    nodes.Try: _try,
    nodes.Scope: _scope,
    nodes.Unsafe: lambda state, node: _nested(state, node.body),
    nodes.Borrow: _borrow,
    nodes.Lock: _lock,
    nodes.Serve: lambda state, node: evaluate(state, node.port),
    nodes.Broken: _broken,
    nodes.Pass: lambda state, node: None,
}
