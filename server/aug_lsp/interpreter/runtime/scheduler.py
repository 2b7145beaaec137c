"""Tasks take turns, first in first out. Each has a thread for its stack, and only the one whose turn it is runs.

A worker gives up its turn for the length of a native call, so C really does run in parallel.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from aug_lsp.ffi.runtime import set_cancelled
from aug_lsp.interpreter.runtime.exceptions import Cancellation, Fatal, Thrown

_LOOP_TESTS_PER_TURN = 128


class Scope:
    def __init__(self) -> None:
        self.children: list[Task] = []
        self.instances: dict[Hashable, Any] = {}
        """The instances of `scoped` bindings that were built in this scope."""

    def unobserved_failure(self) -> Thrown | None:
        """The latest failure of a child that nobody has waited for. Marks it as observed."""
        failed = next((task for task in reversed(self.children) if task.failure and not task.observed), None)
        if failed is None:
            return None
        failed.observed = True
        return failed.failure


class Task:
    def __init__(self, job: Callable[[], Any], scope: Scope, home: "Task | None") -> None:
        self.job = job
        self.scope = scope
        self.home = home or self
        """The main task or the worker whose thread this task would run on in August."""
        self.inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        """None tells the task that it is its turn. A function is another task's native call, to run on this thread."""
        self.scopes: list[Scope] = []
        self.waiters: list[Task] = []
        self.result: Any = None
        self.failure: Thrown | None = None
        self.started = self.done = self.completed = self.cancelled = self.observed = False
        self.shields = self.locks = self.loop_tests = 0


class Scheduler:
    def __init__(self) -> None:
        self._main = self.current = Task(lambda: None, Scope(), None)
        self._main.started = True
        self.in_task = False
        """True while a task other than main runs. Hot paths test this, to skip the scheduler otherwise."""
        self._ready: deque[Task] = deque()
        self._in_c: set[Task] = set()
        self._is_idle = False
        self._halt: BaseException | None = None
        # Needed only because a worker that returns from C changes the queue while another task runs.
        self._turn_lock = threading.Lock()

    @property
    def in_worker(self) -> bool:
        return self.current.home is not self._main

    def start(self, job: Callable[[], Any], scope: Scope, *, is_worker: bool) -> Task:
        task = Task(job, scope, None if is_worker else self.current.home)
        scope.children.append(task)
        self._ready.append(task)
        return task

    def wait(self, tasks: Sequence[Task]) -> list[Any]:
        for task in tasks:
            self._await(task)
            if task.completed:
                continue
            self._cancel(tasks)
            for other in tasks:
                self._await(other)
            self.notice_cancellation()
            failure = task.failure or task.scope.unobserved_failure()
            for other in tasks:
                other.observed = True
            raise Cancellation() if failure is None else failure.again()
        self.notice_cancellation()
        return [task.result for task in tasks]

    def join(self, scope: Scope, *, cancel: bool) -> Thrown | None:
        """Waits for all of the scope's tasks. Returns a failure that nobody waited for, if there is one."""
        if cancel:
            self._cancel(scope.children)
        for task in scope.children:
            self._await(task)
        failure = scope.unobserved_failure()
        return failure and failure.again()

    def loop_test(self) -> None:
        task = self.current
        task.loop_tests += 1
        if task.loop_tests % _LOOP_TESTS_PER_TURN == 0 and not task.locks and self._ready:
            self._ready.append(task)
            self._give_way()
        self.notice_cancellation()

    def notice_cancellation(self) -> None:
        if self.current.cancelled and not self.current.shields:
            raise Cancellation

    @contextmanager
    def shielded(self) -> Iterator[None]:
        """Defers cancellation for the length of the block, so that cleanup code runs to its end."""
        task = self.current
        task.shields += 1
        try:
            yield
        finally:
            task.shields -= 1

    def call_c(self, call: Callable[[], Any]) -> Any:
        """Make a task's native call on the thread that August would use, since a library may keep state there."""
        task = self.current
        if task.home is not task:
            return _run_on(task.home, call)
        with self._turn_lock:
            self._in_c.add(task)
            self._tell_c()
        self._pass_turn()
        try:
            return call()
        finally:
            with self._turn_lock:
                self._in_c.remove(task)
                self._tell_c()
                self._ready.append(task)
                was_idle, self._is_idle = self._is_idle, False
            if was_idle:
                self._pass_turn()
            self._await_turn(task)

    def _await(self, task: Task) -> None:
        while not task.done:
            task.waiters.append(self.current)
            self._give_way()

    def _cancel(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            if not task.done and not task.cancelled:
                task.cancelled = True
                for scope in task.scopes:
                    self._cancel(scope.children)
        with self._turn_lock:
            if self._in_c:
                self._tell_c()

    def _tell_c(self) -> None:
        """Updates C's cancellation flag. All threads share it, so it is set only if every running call is cancelled."""
        set_cancelled(bool(self._in_c) and all(task.cancelled and not task.shields for task in self._in_c))

    def _give_way(self) -> None:
        task = self.current
        self._pass_turn()
        self._await_turn(task)

    def _pass_turn(self) -> None:
        with self._turn_lock:
            if not self._ready and self._in_c:
                self._is_idle = True
                return
            if not self._ready:
                self._halt = Fatal("every task is waiting for another")
            task = self._main if self._halt else self._ready.popleft()
        self.current, self.in_task = task, task is not self._main
        if task.started:
            task.inbox.put(None)
        else:
            task.started = True
            threading.Thread(target=self._run, args=(task,), daemon=True).start()

    def _await_turn(self, task: Task) -> None:
        while (errand := task.inbox.get()) is not None:
            errand()
        if self._halt is not None:
            raise self._halt

    def _run(self, task: Task) -> None:
        try:
            task.result = task.job()
            task.completed = True
        except Thrown as thrown:
            task.failure = thrown
            self._cancel(task.scope.children)
        except Cancellation:
            pass
        except BaseException as halt:
            self._halt = halt
            self._ready.append(self._main)
        task.done = True
        for waiter in task.waiters:
            (self._ready.appendleft if waiter is self._main else self._ready.append)(waiter)
        self._pass_turn()


def _run_on(home: Task, call: Callable[[], Any]) -> Any:
    outcomes: SimpleQueue[tuple[Any, Exception | None]] = SimpleQueue()

    def errand() -> None:
        try:
            outcomes.put((call(), None))
        except Exception as error:
            outcomes.put((None, error))

    home.inbox.put(errand)
    result, error = outcomes.get()
    if error is not None:
        raise error
    return result
