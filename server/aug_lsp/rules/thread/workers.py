"""What crosses to a worker, and what it reaches there."""

from collections.abc import Iterator

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.graphs import shortest_path
from aug_lsp.project.packages import package_of
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.flow.call_chain import after_gap
from aug_lsp.semantics.flow.call_graph import CallGraph, Hazard, edges
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.flow.results import WorkerStart
from aug_lsp.semantics.flow.workers import Hop, uncopyable, worker_hazards
from aug_lsp.semantics.names.symbols import Form
from aug_lsp.semantics.types.members import is_abstract
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import Type, substitute
from aug_lsp.syntax import nodes

UNSAFE_ON_WORKER = Rule(
    "thread/unsafe-on-worker",
    Severity.ERROR,
    """
    ## What it finds
    A worker can reach an extern that is not `workerSafe`, or a class with a `resolve` field.

    The compiler counts generously: whoever constructs a class or calls one of its methods reaches all of them, and a
    call through an interface reaches every class that implements it. The related locations are the chain of calls. A
    task, which is a `start` without `worker`, has no such limit.

    ## Why it matters
    A worker runs on a thread of its own, so each C function that it may call needs `"workerSafe": true` in its entry.
    Plain C has no entry, and so never qualifies.

    ## Example
    ```diff
    --- src/api.aug
     countAside():
         scope:
    -        count = start worker _live()
    +        count = start _live()
             wait for count
    ```

    ## Fix
    None. Only the library's author can say that its code is safe on several threads.
    """,
)

BOUNDARY = Rule(
    "thread/boundary",
    Severity.ERROR,
    """
    ## What it finds
    Something that cannot be copied would cross to or from a worker.

    A worker starts in a free function without `own`, `borrow` or `resolve` parameters. Its arguments, result and errors
    are copied: scalars, text, bytes, JSON, and collections, records and error classes made of those.

    ## Why it matters
    A worker has a heap of its own, so the compiler rejects anything that would be shared with it.

    ## Example
    ```diff
    --- src/api.aug
    -describe(Tensor t) returns int:
    -    return 1
    +describe(List<float> t) returns int:
    +    return t.length()

     describeAside(Tensor t):
         scope:
    -        described = start worker describe(t)
    +        described = start worker describe(t=values(tensor=t))
             wait for described
    ```

    ## Fix
    None. Pass the data instead. A resource can be made and released on the worker, but it cannot cross.
    """,
)

MAP_WORKERS = Rule(
    "thread/map-workers",
    Severity.ERROR,
    """
    ## What it finds
    The `transformation` of `mapWorkers` is not the name of a function, or can itself start tasks.

    Nothing that the function reaches may use `start` or call `mapWorkers`.

    ## Why it matters
    Each worker calls the function on a heap of its own, where no closure or object exists and no task can start.

    ## Example
    ```diff
    --- src/extra.aug
     import mapWorkers from august.collections
     twice(int value) returns int:
         return value * 2

     doubled(List<int> values) returns List<int>:
    -    return mapWorkers(values, concurrency=2, chunkSize=8, transformation=(int value) => value * 2)
    +    return mapWorkers(values, concurrency=2, chunkSize=8, transformation=twice)
    ```

    ## Fix
    None. Declare a function, and pass it by name.
    """,
)


def unnamed_transformation(context: Context, node: nodes.Node) -> Diagnostic:
    given = "a closure" if isinstance(node, nodes.Closure) else context.quote(node)
    return MAP_WORKERS.at(context.at(node), f"`mapWorkers` needs the name of a function, which {given} is not")


def _check_mapping(context: Context, start: WorkerStart, entry: Key) -> Iterator[Diagnostic]:
    snapshot = context.snapshot
    graph = CallGraph(snapshot, package_of(snapshot, context.path))
    chain = shortest_path(entry, graph.reached_by_worker, lambda key: edges(snapshot, key).schedules)
    if chain is not None:
        culprit = chain[-1]
        node = walked(snapshot, culprit.symbol.path).bodies[culprit].schedules
        related = context.note(node, f"`{culprit}` does so here", culprit.symbol.path)
        message = f"`mapWorkers` cannot run `{entry}`, because it may start tasks or workers of its own"
        yield MAP_WORKERS.at(context.at(start), message, related=related)


def check_start(context: Context, start: WorkerStart) -> Iterator[Diagnostic]:
    entry, place = start.entry, context.at(start)
    if entry.key is None or entry.key.member or entry.key.symbol.form not in (Form.FUNCTION, Form.EXTERN):
        yield BOUNDARY.at(place, f"a worker starts in a free function, which `{entry.key or entry.name}` is not")
        return
    yield from _check_boundary(context, start)
    if start.is_mapping:
        yield from _check_mapping(context, start, entry.key)
    routes = worker_hazards(context.snapshot, context.package)
    for hazard, trail in routes.get(entry.key, ()):
        chain = [note for hop, skipped in trail.with_gaps() for note in _hop_note(context, hop, skipped)]
        yield UNSAFE_ON_WORKER.at(
            place,
            f"this worker reaches `{hazard.symbol.name}`, which {hazard.fault}",
            related=[*chain, *_hazard_note(context, hazard)],
        )


def _check_boundary(context: Context, start: WorkerStart) -> Iterator[Diagnostic]:
    entry, place = start.entry, context.at(start)
    inputs = [(node, why) for node, type_ in start.inputs if (why := _why_not_copied(context, type_))]
    for node, why in inputs:
        message = f"{context.quote(node, 'an argument')} cannot be copied to a worker: {why}"
        yield BOUNDARY.at(place, message, related=context.note(node, "passed here"))
    # If an argument was reported, a finding on its parameter would repeat it.
    for parameter in () if inputs else entry.parameters:
        if parameter.injected or parameter.ownership in ("own", "borrow"):
            modifier = "resolve" if parameter.injected else parameter.ownership
            message = f"a worker gets only copies, so `{parameter.label}` of `{entry.name}` cannot be `{modifier}`"
            yield BOUNDARY.at(place, message, related=context.declared(entry, "declared here", parameter.label))
    errors = (substitute(error, start.bindings or {}) for error in context.inference.errors_of(entry))
    for what, type_ in (("the result", start.result), *(("an error", error) for error in dict.fromkeys(errors))):
        if why := _why_not_copied(context, type_):
            message = f"{what} of `{entry.name}` cannot be copied back from a worker: {why}"
            yield BOUNDARY.at(place, message, related=context.declared(entry, f"declared as `{entry}`"))


def _why_not_copied(context: Context, type_: Type) -> str | None:
    found = uncopyable(context.lookup, type_)
    if found is None:
        return None
    part, kind = found
    return f"`{part.name}` is {kind}" if part is type_ else f"`{type_.name}` holds `{part.name}`, which is {kind}"


def _hop_note(context: Context, hop: Hop, skipped: int) -> list[Note]:
    caller, callee = hop
    body = walked(context.snapshot, caller.symbol.path).bodies.get(caller)
    node = body.callees.get(callee) or body.receivers.get(callee) if body else None
    if body is not None and node is not None:
        said = f"`{caller}` {'calls' if callee in body.callees else 'calls a method of'} `{callee}`"
        return context.note(node, after_gap(skipped, said), caller.symbol.path)
    if callee.member is not None:
        said = f"whoever reaches `{caller}` reaches its method `{callee.member}`"
    else:
        said = f"`{caller}` extends `{callee}`" if is_abstract(callee.symbol) else f"`{callee}` implements `{caller}`"
    return context.declared(callee, after_gap(skipped, said))


def _hazard_note(context: Context, hazard: Hazard) -> list[Note]:
    if hazard.kind == "not-worker-safe":
        return context.described(hazard.symbol, 'its entry does not say `"workerSafe": true`', "workerSafe")
    return context.declared(hazard.symbol, f"`{hazard.symbol.name}` is declared here")
