"""Runs the audit or the fuzzer at the user's request, and keeps their findings until the library changes."""

import math
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial

from msgspec import Struct

from aug_lsp.audit.orders import Broken, Kind, Order, Reply, Verdict
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.evaluation.results import CannotEvaluate, require_child_processes
from aug_lsp.host.editor import Editor, Task
from aug_lsp.host.file_versions import library_versions
from aug_lsp.host.moving_findings import MovingFindings
from aug_lsp.host.scheduler import Scheduler
from aug_lsp.host.workspace import Workspace
from aug_lsp.process.worker import Worker, WorkerEnded
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.packages import Package

_POLL_SECONDS = 0.05
_STOPPING_SECONDS = 3.0
"""How long a helper that was told to stop may take to report what it has found."""


class _Kept(Struct, frozen=True):
    kind: Kind
    broken: Broken
    moving: MovingFindings


class _Record(Struct, frozen=True):
    """What a project's runs have found, which may be nothing."""

    subject: object
    """The libraries and the descriptor that they ran with."""
    kept: list[_Kept]


class _Run:
    def __init__(self, project: Package, order: Order, subject: object) -> None:
        self.project = project
        self.order = order
        self.subject = subject
        self.outcome: Future[Verdict] = Future()
        self.stopping = threading.Event()
        self.thread: threading.Thread | None = None


class Audits:
    def __init__(self, editor: Editor, workspace: Workspace, scheduler: Scheduler) -> None:
        self._editor = editor
        self._workspace = workspace
        self._scheduler = scheduler
        self._runs: dict[Package, _Run] = {}
        self._records: dict[Package, _Record] = {}

    def running(self, project: Package) -> Order | None:
        return self._runs[project].order if project in self._runs else None

    def start(self, project: Package, order: Order) -> Future[Verdict]:
        """Cancelling the future stops the run, and what it has found by then is still shown."""
        run = _Run(project, order, self._subject(project))
        self._runs[project] = run
        run.outcome.add_done_callback(lambda _: run.stopping.set())
        title = f"{'Fuzzing' if order.kind == 'fuzz' else 'Auditing'} {order.entry or project.root.name}"
        task = self._editor.begin_task(title, run.stopping.set)
        run.thread = threading.Thread(target=self._perform, args=(run, task), name=order.kind, daemon=True)
        run.thread.start()
        self._editor.refresh_lenses()
        return run.outcome

    def drop_stale(self, projects: set[Package]) -> None:
        """Forgets or stops whatever is for another build, descriptor or consent, or for none of these projects."""
        for project, record in list(self._records.items()):
            if project not in projects or record.subject != self._subject(project):
                del self._records[project]
                self._editor.withdraw_verdicts(project.root)
        for project, run in self._runs.items():
            if project not in projects or run.subject != self._subject(project):
                run.stopping.set()

    def broken(self) -> Iterator[tuple[Diagnostic, Broken]]:
        """Each finding at its current place, with what came with it."""
        return ((kept.moving.now()[0], kept.broken) for record in self._records.values() for kept in record.kept)

    def close(self) -> None:
        """May be called from any thread."""
        for run in list(self._runs.values()):
            run.stopping.set()
            if run.thread is not None:
                run.thread.join(_STOPPING_SECONDS + 1)

    def _subject(self, project: Package) -> object:
        workspace = self._workspace
        given = workspace.consent(project.root)
        return given, library_versions(workspace.snapshot, given), workspace.source(project.root / DESCRIPTOR)

    def _perform(self, run: _Run, task: Task) -> None:
        """Runs on a thread of its own, so it must not use the snapshot."""
        result: Verdict | Exception
        try:
            result = _ask_helper(run, lambda step: self._scheduler.post(partial(task.report, step)))
        except Exception as error:
            result = error
        self._scheduler.post(partial(self._finish, run, task, result))

    def _finish(self, run: _Run, task: Task, result: Verdict | Exception) -> None:
        task.end()
        del self._runs[run.project]
        self._editor.refresh_lenses()
        with suppress(InvalidStateError):  # The request was cancelled.
            if isinstance(result, Verdict):
                self._keep(run, result)
                run.outcome.set_result(result)
            else:
                run.outcome.set_exception(result)

    def _keep(self, run: _Run, verdict: Verdict) -> None:
        """A run replaces earlier findings only for the entries that it tried in full, or has findings for."""
        order, renewed = run.order, {broken.entry for broken in verdict.broken}
        is_whole = verdict.is_complete and order.ids is None

        def is_replaced(old: _Kept) -> bool:
            was_tried = is_whole and order.entry in (None, old.broken.entry)
            return old.kind == order.kind and (was_tried or old.broken.entry in renewed)

        before = self._records.get(run.project)
        kept = [old for old in before.kept if not is_replaced(old)] if before and before.subject == run.subject else []
        for broken in verdict.broken:
            moving = MovingFindings(self._workspace, [broken.finding], order.request.buffers)
            kept.append(_Kept(order.kind, broken, moving))
        self._records[run.project] = _Record(run.subject, kept)
        self._workspace.doubt_disk()


def _ask_helper(run: _Run, say: Callable[[str], None]) -> Verdict:
    require_child_processes()
    try:
        helper: Worker[Reply] = Worker("aug_lsp.audit.helper", Reply)
    except OSError as error:
        raise CannotEvaluate(f"its process did not start: {error.strerror}") from error
    deadline = math.inf
    try:
        helper.send(pickle.dumps(run.order))
        while time.monotonic() < deadline:
            if run.stopping.is_set() and deadline == math.inf:
                helper.send(None)
                deadline = time.monotonic() + _STOPPING_SECONDS
            for reply in helper.receive(_POLL_SECONDS):
                if reply.refusal is not None:
                    raise CannotEvaluate(reply.refusal)
                if reply.verdict is not None:
                    return reply.verdict
                say(reply.step or "")
        return Verdict("It had reported nothing yet.", is_complete=False)
    except WorkerEnded:
        raise CannotEvaluate("its process ended unexpectedly") from None
    finally:
        helper.end()
