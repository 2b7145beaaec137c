"""The warm process behind an `Evaluator`. Its standard input is a socket, and it ends when that closes."""

import gc
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

from msgspec import structs

from aug_lsp.base.edits import changed_range
from aug_lsp.base.text import Source
from aug_lsp.evaluation import posix
from aug_lsp.evaluation.child import Job, project_root
from aug_lsp.evaluation.protocol import Order, Reply, Stop
from aug_lsp.evaluation.results import CODE_NAME, Cancelled, CannotEvaluate
from aug_lsp.evaluation.session import Session, case_job, code_job
from aug_lsp.interpreter.testing.cases import cases_in
from aug_lsp.process import messages
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.selection import selected

_SOCKET = 0


def main() -> None:
    # A collection in a child would touch, and so copy, every page that holds one of these objects.
    gc.freeze()
    snapshot = Snapshot()
    inbox: messages.Inbox[Order | Stop] = messages.Inbox(messages.decoder(Order | Stop))
    with suppress(ConnectionError):
        while data := os.read(_SOCKET, 1 << 20):
            for message in inbox.feed(data)[-1:]:
                if isinstance(message, Order) and not posix.readable([_SOCKET], 0):
                    _serve(snapshot, message)


def _serve(snapshot: Snapshot, order: Order) -> None:
    edited, _, _ = changed_range(snapshot.buffers.get(order.path, b""), order.buffers.get(order.path, b""))
    _bring_up_to_date(snapshot, order)
    refusal = None
    try:
        session = Session(snapshot, structs.replace(order.policy, trusted=False), _SOCKET)
        for job in _jobs(snapshot, order, edited):
            result = session.run(job)
            if order.code is None:
                kept = selected(snapshot, package_of(snapshot, order.path), result.findings)
                result = structs.replace(result, findings=tuple(kept))
            messages.send(_SOCKET, Reply(order.number, result, job.place.start))
    except Cancelled:
        return
    except CannotEvaluate as reason:
        refusal = str(reason)
    messages.send(_SOCKET, Reply(order.number, refusal=refusal))


def _bring_up_to_date(snapshot: Snapshot, order: Order) -> None:
    for path in {*snapshot.buffers, *order.buffers}:
        if snapshot.buffers.get(path) != order.buffers.get(path):
            snapshot.set_buffer(path, order.buffers.get(path))
    snapshot.set_overrides({name: getattr(order.settings, name) for name in order.overridden})
    snapshot.refresh()


def _jobs(snapshot: Snapshot, order: Order, edited: int) -> Iterator[Job]:
    if order.code is not None:
        code = Source(order.path.with_name(CODE_NAME), order.code.encode())
        yield code_job(order.path, code, project_root(snapshot, order.path))
        return
    cases = [case for case in cases_in(snapshot, order.path) if order.case_id in (None, case.id)]
    if order.case_id is not None and not cases:
        raise CannotEvaluate(f"there is no case `{order.case_id}`")
    make_job = resolve_name(order.job_maker) if order.job_maker else partial(case_job, shows_values=True)
    # Whoever is typing waits for the case under their cursor.
    under_cursor = max((case.location.start for case in cases if case.location.start <= edited), default=None)
    for case in sorted(cases, key=lambda case: case.location.start != under_cursor):
        yield make_job(snapshot, case)


if __name__ == "__main__":
    main()
