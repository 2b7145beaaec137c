"""Applies transforms in order. A batch makes several rows, and what follows it applies to each."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, cast

from msgspec import Struct, structs

from aug_lsp.replay import batch
from aug_lsp.replay.autodiff.forward import jvp
from aug_lsp.replay.autodiff.reverse import grad
from aug_lsp.replay.batch import Floats, Given
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Compare, Refusal
from aug_lsp.replay.shrink import shrink
from aug_lsp.replay.tensors import with_tensors_read
from aug_lsp.replay.timeline import brief
from aug_lsp.tracing.replaying import Replayer
from aug_lsp.tracing.results import Trace


class Shrink(Struct, frozen=True):
    pass


class Batch(Struct, frozen=True):
    name: str
    rows: Sequence[Given]


class Jvp(Struct, frozen=True):
    name: str
    tangent: Floats


class Grad(Struct, frozen=True):
    name: str


Transform: TypeAlias = Shrink | Batch | Jvp | Grad
Record: TypeAlias = Callable[[Mapping[str, Given]], Trace]
"""Runs the code, with these values for its locals."""


class _Row(Struct, frozen=True):
    trace: Trace
    given: Mapping[str, Given] = {}


class Pipeline:
    def __init__(self, replayer: Replayer, record: Record | None) -> None:
        """`record` is None for a saved trace, which has no code to run again."""
        self.replayer = replayer
        self._record = record
        self._applied: list[Shrink | Jvp | Grad] = []
        self.retraced = 0

    def apply(self, traces: Sequence[Trace], transforms: Sequence[Transform]) -> list[Trace]:
        """Every program that comes back has been verified and run."""
        rows = [_Row(trace) for trace in traces]
        for transform in transforms:
            if isinstance(transform, Batch):
                rows = self._batches(rows, transform)
                continue
            if isinstance(transform, Shrink) and len(rows) > 1 and not any(row.trace.run.failure for row in rows):
                raise Refusal("there is nothing to shrink: no row fails")
            rows = [_Row(self._rewritten(row.trace, transform), row.given) for row in rows]
            self._applied.append(transform)
        return [row.trace for row in rows]

    def _rewritten(self, trace: Trace, transform: Shrink | Jvp | Grad) -> Trace:
        program, failure = trace.program, trace.run.failure
        if isinstance(transform, Shrink):
            if program.varied and failure is None:
                return trace
            return self.replayer.replay(shrink(program, failure, lambda candidate: self.replayer.replay(candidate).run))
        if failure is not None:
            # There is no result to differentiate, and the failure is what the user needs to see.
            return trace
        if isinstance(transform, Jvp):
            return self.replayer.replay(jvp(program, transform.name, transform.tangent))
        return self.replayer.replay(grad(program, transform.name))

    def _batches(self, rows: Sequence[_Row], transform: Batch) -> list[_Row]:
        """Apply a batch to each row. A row that failed before declaring the local stays one row."""
        stopped = [bool(row.trace.run.failure) and transform.name not in row.trace.program.local_names for row in rows]
        return [
            new
            for row, has_stopped in zip(rows, stopped, strict=True)
            for new in ([row] if has_stopped and not all(stopped) else self._batch(row, transform))
        ]

    def _batch(self, row: _Row, transform: Batch) -> list[_Row]:
        name, program = transform.name, with_tensors_read(row.trace.program)
        values = [batch.converted(program, name, value) for value in transform.rows]
        if not batch.is_followed(program, name):
            if self._record is None:
                raise _needs_code(f"a trace does not show where `{name}` is used, since it holds no floats")
            settings = ({**row.given, name: value} for value in values)
            return [_Row(self._traced_anew(given, name, None), given) for given in settings]
        branches = batch.branches_on(program, name)
        if self._record is None and (unchecked := [step for step in branches if not isinstance(step, Compare)]):
            raise _needs_code(f"the code may branch on `{name}` through {batch.describe_branch(program, unchecked[0])}")
        # Without the code, a replay checks each comparison, and a row that goes another way is refused.
        can_replay = self._record is None or not (branches or row.trace.run.failure)
        rows = []
        for value in cast("list[Floats]", values):
            given, trace = {**row.given, name: value}, None
            if batch.fits(program, name, value) and can_replay:
                trace = self.replayer.replay(batch.with_value(program, name, value))
            if trace is None or _strays(trace.run, row.trace.run, is_saved=self._record is None):
                trace = self._traced_anew(given, name, trace)
            rows.append(_Row(trace, given))
        return rows

    def _traced_anew(self, given: Mapping[str, Given], name: str, stray: Trace | None) -> Trace:
        if self._record is None:
            reason = "its calls fail differently" if stray else "it has another length"
            reason = stray.run.failure.message if stray and stray.run.failure else reason
            raise _needs_code(f"the row {brief(given[name])} of `{name}` does not follow the trace: {reason}")
        self.retraced += 1
        trace = self._record(given)
        trace = structs.replace(trace, program=batch.as_row(trace.program, *given))
        for transform in self._applied:
            trace = self._rewritten(trace, transform)
        program = with_tensors_read(trace.program)
        return trace if program == trace.program or trace.run.failure else self.replayer.replay(program)


def _strays(run: Run, model: Run, *, is_saved: bool) -> bool:
    """Whether a replay differs from its model so that the code itself might have done something else."""
    errors, expected = list(run.errors.values()), list(model.errors.values())
    if run.failure is None:
        return errors != expected and model.failure is None
    if run.failure.kind == "fatal":
        return errors != expected[: len(errors)]
    # The code may well catch an error that the recording did not meet.
    return run.failure.kind == "diverged" or not is_saved or run.failure != model.failure


def _needs_code(reason: str) -> Refusal:
    return Refusal(f"{reason}. A saved trace has no code to run again; give the file and the code instead")
