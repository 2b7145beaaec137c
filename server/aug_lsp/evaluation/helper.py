"""The process behind an `Evaluator`. It keeps a snapshot between requests, so unchanged files are read once."""

import gc
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name

from msgspec import structs

from aug_lsp.base.edits import changed_range
from aug_lsp.base.text import Source
from aug_lsp.evaluation.child import Job, project_root
from aug_lsp.evaluation.results import CODE_NAME, Cancelled, CannotEvaluate, Reply, Request
from aug_lsp.evaluation.session import Session, case_job, code_job
from aug_lsp.interpreter.testing.cases import cases_in
from aug_lsp.process import messages, posix, worker
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.rejections import import_snippet_checks
from aug_lsp.rules.selection import selected

_REQUESTS, _REPLIES = 0, 1


def serve() -> None:
    os.chdir(os.sep)
    import_snippet_checks()
    # A collection in a forked child would touch, and so copy, every page that holds one of these objects.
    gc.freeze()
    snapshot = Snapshot()
    with suppress(ConnectionError):
        for message in worker.requests(tuple[int, bytes] | None):
            if message is not None and not posix.readable([_REQUESTS], 0):
                number, pickled = message
                _answer(snapshot, number, pickle.loads(pickled))


def _answer(snapshot: Snapshot, number: int, request: Request) -> None:
    edited, _, _ = changed_range(snapshot.buffers.get(request.path, b""), request.buffers.get(request.path, b""))
    _bring_up_to_date(snapshot, request)
    refusal = None
    try:
        session = Session(snapshot, structs.replace(request.policy, trusted=False), _REQUESTS)
        for job in _jobs(snapshot, request, edited):
            result = session.run(job)
            if request.code is None:
                kept = selected(snapshot, package_of(snapshot, request.path), result.findings)
                result = structs.replace(result, findings=tuple(kept))
            messages.send(_REPLIES, Reply(number, result, job.place.start))
    except Cancelled:
        return
    except CannotEvaluate as reason:
        refusal = str(reason)
    messages.send(_REPLIES, Reply(number, refusal=refusal))


def _bring_up_to_date(snapshot: Snapshot, request: Request) -> None:
    for path in {*snapshot.buffers, *request.buffers}:
        if snapshot.buffers.get(path) != request.buffers.get(path):
            snapshot.set_buffer(path, request.buffers.get(path))
    snapshot.set_overrides(request.overrides)
    snapshot.refresh()


def _jobs(snapshot: Snapshot, request: Request, edited: int) -> Iterator[Job]:
    if request.code is not None:
        code = Source(request.path.with_name(CODE_NAME), request.code.encode())
        yield code_job(request.path, code, project_root(snapshot, request.path))
        return
    cases = [case for case in cases_in(snapshot, request.path) if request.case_id in (None, case.id)]
    if request.case_id is not None and not cases:
        raise CannotEvaluate(f"there is no case `{request.case_id}`")
    make_job = resolve_name(request.job_maker) if request.job_maker else partial(case_job, shows_values=True)
    # The edited case runs first, because that is the one the user is waiting for.
    under_cursor = max((case.location.start for case in cases if case.location.start <= edited), default=None)
    for case in sorted(cases, key=lambda case: case.location.start != under_cursor):
        yield make_job(snapshot, case)
