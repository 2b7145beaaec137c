"""Tries many programs in one process, under every check of the audit that needs no second thread.

It gives symptoms and not findings, so that it can be fast. `Auditor.run_program` confirms one in a fresh process.
"""

import time
from collections import Counter

from aug_lsp.audit.fuzz.explorer import is_plain
from aug_lsp.audit.fuzz.feedback import Feedback
from aug_lsp.audit.fuzz.outcomes import INVALID, UNTOUCHED, Answer, Outcome, Symptom, symptom_at
from aug_lsp.audit.fuzz.timer import CallTimer
from aug_lsp.audit.instruments import host
from aug_lsp.audit.instruments.examiner import Examiner, FaultKind
from aug_lsp.audit.instruments.guards import Guards, may_be_null
from aug_lsp.audit.instruments.leaks import Leak
from aug_lsp.audit.instruments.repeats import Repeats, result_as_bytes
from aug_lsp.audit.instruments.watcher import FILLS, HeapWatcher
from aug_lsp.contract.entries import Entries, View
from aug_lsp.evaluation.child import Child
from aug_lsp.ffi import watching
from aug_lsp.project.packages import Package
from aug_lsp.replay.observations import Entered, Event, Left
from aug_lsp.replay.program import Call, CallError, Program, Release, failing_allocation, has_null_inputs
from aug_lsp.replay.run import A_HANDLE, Observer, Replay, replay

_LOANS_BEFORE_RESET = 2_000
_LOANS_PER_CALL = 100
# A fenced block costs a hundred times as much as another, and a program that allocates much would take all the time.
_FENCED_PAGES = 1000
# A cache grows in the same way again and again, and each search for lost blocks reads the whole process.
_SEARCHES_PER_ORIGIN = 2
_SEARCH_SECONDS = 2.0
_LARGEST_FED_BACK = 8192
_MOST_COMPARISONS = 300


class Probe(watching.Watcher):
    def __init__(
        self,
        project: Package,
        entries: Entries,
        guards: Guards,
        timer: CallTimer,
        feedback: Feedback | None,
        child: Child,
    ) -> None:
        """Loads the library, and binds each entry. Raises one of `CANNOT_BIND`.

        The parent can read the position of a crash from `guards`, as `running - 1`.
        """
        self._guards, self._timer, self._heap = guards, timer, HeapWatcher()
        self._examiner = Examiner(self._heap, self._report)
        child.watchers = [self, self._examiner]
        library = child.library(project)
        watched = library.watched_by(*child.watchers)
        self._plain = {entry.identity: library.bind(entry, entries) for entry in entries.functions}
        self._watched = {entry.identity: watched.bind(entry, entries) for entry in entries.functions}
        self._feedback = feedback if feedback is not None and feedback.attach() else None
        self._program = Program(entries, ())
        self._observer: Observer | None = None
        self._symptoms: dict[Symptom, None] = {}
        self._allocations: dict[int, tuple[int, list[int]]] = {}
        """By position: how many allocations a call asked for, and who asked for each."""
        self._loans: list[tuple[int, int]] = []
        self._searches: Counter[object] = Counter()
        self._known_writers: set[str] = set()
        # Listing them is slow, so the count after one program serves as the count before the next.
        self._open_files = host.open_file_count()
        self._position = self._mark = self._loan_count = self._requests = 0

    def run(self, program: Program, observer: Observer | None = None, *, wants_comparisons: bool = False) -> Outcome:
        """Replay a sound program. A call that fails is no fault, and the steps that need its result are skipped.

        `observer` follows that replay, and not the repetitions that the probe may add. The comparisons of a program
        that reached new code are reported even if they are not wanted.
        """
        self._program, self._observer, self._symptoms, self._allocations = program, observer, {}, {}
        self._mark, files, blocks = time.monotonic_ns(), self._open_files, self._heap.live_blocks
        self._heap.reset(_FENCED_PAGES)
        self._heap.fill_with(FILLS[0])
        # The explorer keeps only plain programs, so another must not use up the newness of the code that it reaches.
        feedback = self._feedback if is_plain(program) else None
        if feedback is not None:
            feedback.begin()
        done = replay(program, self._watched, self._observe, keeps_going=True)
        self._heap.enter(0)
        is_new = feedback is not None and feedback.end()
        compared = feedback.compared()[:_MOST_COMPARISONS] if feedback and (is_new or wants_comparisons) else []
        self._note_misuses()
        self._open_files = host.open_file_count()
        if all(symptom.kind == UNTOUCHED for symptom in self._symptoms):
            self._look_again(done, has_grown=self._heap.live_blocks > blocks, has_opened=self._open_files > files)
        answers = [self._answer(done, position) for position in self._allocations]
        for answer in answers:
            if answer.error_code == 0:
                self._note(INVALID, answer.position)
        writers = sorted(self._examiner.writes_output - self._known_writers)
        self._known_writers.update(writers)
        return Outcome(answers, list(self._symptoms), writers, is_new, compared)

    def lend(self, call: watching.Call, param: View, data: bytes) -> int | None:
        if may_be_null(param, data) and has_null_inputs(self._program.steps[self._position]):
            return 0
        address = self._guards.lend(data) if len(self._loans) < _LOANS_PER_CALL else None
        if address is not None:
            self._loans.append((address, len(data)))
            self._loan_count += 1
        return address

    def returned(self, call: watching.Call) -> None:
        count = self._heap.requests - self._requests
        self._allocations[self._position] = count, self._heap.callers(count)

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
            self._timer.start()
        elif type(event) is Left:
            self._timer.stop()

    def _report(self, kind: FaultKind, _text: str) -> None:
        # The ABI allows a failure without a message, so to a fuzzer it is a fine answer.
        if kind != "empty":
            self._note(kind, self._position)

    def _note(self, kind: str, position: int) -> None:
        self._symptoms[symptom_at(self._program, kind, nearest_c_step(self._program, position))] = None

    def _note_misuses(self) -> None:
        for note in self._heap.notes():
            self._note(note.misuse.name.lower(), max(note.now.running - self._mark, 0))
        for touch in (touches := self._guards.touches()):
            self._note(touch.access.name.lower(), max(touch.running - 1, 0))
        if touches or self._loan_count > _LOANS_BEFORE_RESET:
            self._guards.reset()
            self._loan_count = 0

    def _answer(self, done: Replay, position: int) -> Answer:
        result, allocations = done.answer(position), self._allocations[position]
        if isinstance(result, CallError):
            return Answer(position, *allocations, result.code, result.message)
        is_large = isinstance(result, str | bytes | list) and len(result) > _LARGEST_FED_BACK
        return Answer(position, *allocations, None, None if result is A_HANDLE or is_large else result)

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
            self._note(kind, self._program.position_of(verdict.call))
        files, self._open_files = self._open_files, host.open_file_count()
        if self._open_files > files:
            self._note("files", len(self._program.steps) - 1)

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


def nearest_c_step(program: Program, position: int) -> int:
    """The position if its step runs C, and else the last call's. The library may write over the cell that it is in."""
    is_sound = 0 <= position < len(program.steps) and isinstance(program.steps[position], Call | Release)
    return position if is_sound else program.position_of(program.calls[-1])
