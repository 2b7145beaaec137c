"""Tries many programs in one process, under every check of the audit that needs no second thread.

It gives suspicions and not findings, so that it can be fast. `Auditor.run_program` confirms one in a fresh process.
"""

import time
from collections import Counter
from collections.abc import Callable

from msgspec import Struct

from aug_lsp.audit.instruments import host
from aug_lsp.audit.instruments.examiner import Examiner, FaultKind
from aug_lsp.audit.instruments.guards import Guards, may_be_null
from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.instruments.repeats import Repeats, result_as_bytes
from aug_lsp.audit.instruments.watcher import FILLS, HeapWatcher
from aug_lsp.contract.entries import View
from aug_lsp.evaluation.child import Child
from aug_lsp.ffi import watching
from aug_lsp.replay.observations import Entered, Event
from aug_lsp.replay.program import Call, CallError, Program, failing_allocation, has_null_inputs
from aug_lsp.replay.run import Observer, Replay, replay
from aug_lsp.tracing.replaying import Homes, library_of

_LOANS_BEFORE_RESET = 2_000
_LOANS_PER_CALL = 100
# A fenced block costs a hundred times as much as another, and a program that allocates much would take all the time.
_FENCED_PAGES = 1000
# A cache grows in the same way again and again, and each search for lost blocks reads the whole process.
_SEARCHES_PER_ORIGIN = 2
_SEARCH_SECONDS = 2.0


class Suspicion(Struct, frozen=True):
    kind: str
    """A `FaultKind`, the lower-case name of a `Misuse` or an `Access`, "leak", "files" or "unwritten"."""
    position: int
    """The step that was running. For "files" it is the last one."""


class Probed(Struct, frozen=True):
    suspicions: list[Suspicion]
    replay: Replay
    """Its `answer(position)` gives each call's result or error."""
    allocations: dict[int, int]
    """By position, how many allocations each call asked for: the ranks that `failing_allocation` can take."""
    callers: dict[int, list[int]]
    """By position, who asked for each of those allocations; see `HeapWatcher.callers`."""


class Probe(watching.Watcher):
    def __init__(self, child: Child, everything: Program, homes: Homes, guards: Guards | None = None) -> None:
        """Loads the libraries, and binds each entry of `everything`. Raises one of `CANNOT_BIND`.

        A parent that made `guards` can read the position of a crash from it, as `running - 1`.
        """
        self._guards, self._heap = guards or Guards(), HeapWatcher()
        self.examiner = Examiner(self._heap, self._report)
        child.watchers = [self, self.examiner]
        self._plain, self._watched = {}, {}
        for identity, entry in everything.functions.items():
            library = library_of(child, homes[identity])
            self._plain[identity] = library.bind(entry, everything.entries)
            self._watched[identity] = library.watched_by(*child.watchers).bind(entry, everything.entries)
        self._program = everything
        self._observer: Observer | None = None
        self._suspicions: list[Suspicion] = []
        self._allocations: dict[int, int] = {}
        self._callers: dict[int, list[int]] = {}
        self._loans: list[tuple[int, int]] = []
        self._searches: Counter[object] = Counter()
        # Listing them is slow, so the count after one program serves as the count before the next.
        self._open_files = host.open_file_count()
        self._position = self._mark = self._loan_count = self._requests = 0

    def run(self, program: Program, observer: Observer | None = None, ran: Callable[[], None] = lambda: None) -> Probed:
        """Replay a sound program. A call that fails is no fault, and the steps that need its result are skipped.

        `observer` follows that replay, and `ran` is called when it is over. The probe may then repeat the program.
        """
        self._observer = observer
        self._program, self._suspicions, self._allocations, self._callers = program, [], {}, {}
        self._mark, files, blocks = time.monotonic_ns(), self._open_files, self._heap.live_blocks
        self._heap.reset(_FENCED_PAGES)
        self._heap.fill_with(FILLS[0])
        done = replay(program, self._watched, self._observe, keeps_going=True)
        self._heap.enter(0)
        ran()
        for note in self._heap.notes():
            self._suspicions.append(Suspicion(note.misuse.name.lower(), max(note.now.running - self._mark, 0)))
        touches = self._guards.touches()
        self._suspicions += (Suspicion(touch.access.name.lower(), max(touch.running - 1, 0)) for touch in touches)
        if touches or self._loan_count > _LOANS_BEFORE_RESET:
            self._guards.reset()
            self._loan_count = 0
        self._open_files = host.open_file_count()
        if all(item.kind in ("empty", "untouched") for item in self._suspicions):
            self._look_again(done, has_grown=self._heap.live_blocks > blocks, has_opened=self._open_files > files)
        return Probed(list(dict.fromkeys(self._suspicions)), done, self._allocations, self._callers)

    def lend(self, call: watching.Call, param: View, data: bytes) -> int | None:
        if may_be_null(param, data) and has_null_inputs(self._program.steps[self._position]):
            return 0
        address = self._guards.lend(data) if len(self._loans) < _LOANS_PER_CALL else None
        if address is not None:
            self._loans.append((address, len(data)))
            self._loan_count += 1
        return address

    def returned(self, call: watching.Call) -> None:
        self._allocations[self._position] = self._heap.requests - self._requests
        self._callers[self._position] = self._heap.callers(self._allocations[self._position])

    def after(self, call: watching.Call) -> None:
        while self._loans:
            self._guards.revoke(*self._loans.pop())

    def _observe(self, event: Event) -> None:
        if self._observer is not None:
            self._observer(event)
        if type(event) is Entered:
            self._position, self._requests = event.position, self._heap.requests
            self._guards.running = event.position + 1
            self._heap.enter(self._mark + event.position, failing_allocation(self._program.steps[event.position]))

    def _report(self, kind: FaultKind, _text: str) -> None:
        self._suspicions.append(Suspicion(kind, self._position))

    def _look_again(self, done: Replay, *, has_grown: bool, has_opened: bool) -> None:
        """Repeat the program if it left something behind, or if a result may hold the fill."""
        if not self._heap.is_watching:
            has_grown = may_be_unwritten = False
        else:
            may_be_unwritten = any(FILLS[0] in result_as_bytes(done.answer(at)) for at in self._allocations)
        is_new_growth = has_grown and self._is_new_growth(done)
        if not (is_new_growth or may_be_unwritten or has_opened):
            return
        for verdict in Repeats(self._program, self._plain, self._heap, _SEARCH_SECONDS).glance(is_new_growth):
            kind = "leak" if isinstance(verdict, Leak) else "unwritten"
            self._suspicions.append(Suspicion(kind, self._program.position_of(verdict.call)))
        files, self._open_files = self._open_files, host.open_file_count()
        if self._open_files > files:
            self._suspicions.append(Suspicion("files", len(self._program.steps) - 1))

    def _is_new_growth(self, done: Replay) -> bool:
        """Whether a block survived in a way that has not been searched enough: by its origin, and what failed."""
        errors = (at for at in self._allocations if isinstance(done.answer(at), CallError))
        failures = frozenset(self._describe(at) for at in errors)
        survivors = self._heap.survivors(self._mark)
        origins = {(self._describe(note.made.running - self._mark), note.made.stack, failures) for note in survivors}
        self._searches.update(origins)
        return any(self._searches[origin] <= _SEARCHES_PER_ORIGIN for origin in origins)

    def _describe(self, position: int) -> tuple[str, int] | None:
        step = self._program.steps[position]
        return (step.function, step.failing_allocation) if isinstance(step, Call) else None
