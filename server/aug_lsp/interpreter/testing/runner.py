"""Runs a test case, an example, some code or main. Each needs a machine of its own."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

from aug_lsp.base.text import Location, Source
from aug_lsp.interpreter.compile.body import Step, in_order
from aug_lsp.interpreter.compile.script import Script
from aug_lsp.interpreter.runtime.exceptions import FailedAssertion, Invalid, Thrown, Unsupported
from aug_lsp.interpreter.runtime.live_values import LiveValues
from aug_lsp.interpreter.runtime.machine import Machine
from aug_lsp.interpreter.runtime.module_scope import Origin
from aug_lsp.interpreter.runtime.outcomes import Failure, Outcome, Value
from aug_lsp.interpreter.runtime.repr import shorten
from aug_lsp.interpreter.runtime.values import Frame
from aug_lsp.interpreter.testing.cases import Case, Example, TestCase, write_expected
from aug_lsp.syntax import nodes
from aug_lsp.syntax.examples import ExampleLine, example_source
from aug_lsp.syntax.parser import parse

OnValue: TypeAlias = Callable[[Value], None]
"""Called with each value when it is set, and again when it is released or moved."""

_EXPECTED_ERROR = re.compile(rb"\s*//[ \t]*(\w+)\(")


def run_case(machine: Machine, case: Case, on_value: OnValue | None = None) -> Outcome:
    script = _run_test(machine, case, on_value) if isinstance(case, TestCase) else _run_example(machine, case, on_value)
    if script.exit_status is not None:
        message = f"`exit` ended the case, with status {script.exit_status}"
        script.failures.append(Failure("exit", message, (script.current_place(),)))
    return Outcome(tuple(script.failures))


def run_code(machine: Machine, path: Path, code: Source) -> Outcome:
    """Runs statements in the scope of the module at `path`. The result is the value of the last statement."""
    parsed = parse(code)
    last_start = parsed.items[-1].start if parsed.items else 0
    live_values = LiveValues(machine, lambda _: None, lambda node: node.start >= last_start, wants_results=True)
    # Lines taken from an example keep its expected values as comments, and one of those may be an error.
    below = ((node, _EXPECTED_ERROR.match(code.data, node.end)) for node in parsed.items[:-1])
    expected = {node.start: found[1].decode() for node, found in below if found}
    return run_script(machine, Origin(machine.snapshot, path, parsed), live_values, expected)


def run_script(
    machine: Machine, origin: Origin, live_values: LiveValues | None = None, expected_errors: Mapping[int, str] = {}
) -> Outcome:
    """Runs the top-level statements of a file or a snippet. Those in `expected_errors`, by offset, may throw that."""
    script, items = Script(machine, origin, Location(origin.source.path, 0, 0), live_values), origin.parsed.items
    end = items[-1].end if items else 0

    def run() -> None:
        steps = script.compile_items(items)
        script.in_frame(in_order([_past_error(step, expected_errors.get(node.start)) for node, step in steps]), end)

    script.attempt(run)
    result = None if script.failures or live_values is None else live_values.last_value()
    return Outcome(tuple(script.failures), result, script.exit_status or 0)


def _past_error(step: Step, error_class: str | None) -> Step:
    def tolerant(frame: Frame) -> None:
        try:
            step(frame)
        except Thrown as stop:
            if stop.error.cls.name != error_class:
                raise

    return step if error_class is None else tolerant


def _run_test(machine: Machine, case: TestCase, on_value: OnValue | None) -> Script:
    origin = machine.origin(case.location.path)
    live_values = None if on_value is None else LiveValues(machine, on_value, _is_computed, wants_results=False)
    script = Script(machine, origin, case.location, live_values, case.suite)

    def end_setup(_: Frame) -> None:
        machine.assertion_count = 0

    def run() -> None:
        if case.suite.endpoint:
            raise Unsupported("endpoint tests belong to the web layer, which is not supported", case.location)
        origin.require_parsed(case.group.start, case.group.cases[0].start)
        origin.require_parsed(case.node.start, case.node.end)
        other_groups = [group for group in case.suite.groups if group is not case.group]
        other_cases = [node for node in case.group.cases if node is not case.node]
        machine.require_legal(origin, case.suite, without=[*other_groups, *other_cases])
        machine.injector.bind(origin, case.group.bindings)
        body = script.body
        steps = [body.sequence(case.group.setup), end_setup, *_row_steps(script, case)]
        script.in_frame(in_order([*steps, body.sequence(case.node.body.statements)]), case.node.end)

    script.attempt(run)
    if not (script.failures or machine.assertion_count or script.exit_status is not None):
        script.failures.append(Failure("no-assertion", "the case ran no assertion after its setup", (case.location,)))
    return script


def _row_steps(script: Script, case: TestCase) -> list[Step]:
    names, row = case.node.row_names, case.row
    if case.node.rows is None:
        return []
    if row is None:
        raise Invalid("the rows of a case must be a list literal", script.origin.locate(case.node.rows))
    start, end = names[0].start, names[-1].end
    if len(names) == 1 and not (isinstance(row, nodes.Collection) and row.shape == "tuple" and len(row.items) == 1):
        statement: nodes.Statement = nodes.Assign(start, end, names[0], row)
    else:
        statement = nodes.Destructure(start, end, nodes.TuplePattern(start, end, names), row)
    # The names have different values in each row, so they get no hints.
    body = script.body
    live_values, body.live_values = body.live_values, None
    step = body.statement(statement)
    body.live_values = live_values
    return [step]


def _is_computed(statement: nodes.Node) -> bool:
    """False for a statement that only stores a literal, which a hint would merely repeat."""
    return not (isinstance(statement, nodes.Declare | nodes.Assign) and _is_literal(statement.value))


def _is_literal(node: nodes.Expression) -> bool:
    return isinstance(node, nodes.Constant) or (
        isinstance(node, nodes.Collection) and all(map(_is_literal, node.items))
    )


def _run_example(machine: Machine, example: Example, on_value: OnValue | None) -> Script:
    file = machine.origin(example.location.path).source
    parsed = parse(example_source(file, example.lines))
    expecting = [line for line in example.lines if line.expected is not None]

    def expectations_of(statement: nodes.Node) -> list[ExampleLine]:
        return [line for line in expecting if statement.start < line.code.end and line.code.start < statement.end]

    def wants(statement: nodes.Node) -> bool:
        holder = next((item for item in parsed.items if item.start <= statement.start < item.end), statement)
        return bool(expectations_of(holder)) or (on_value is not None and _is_computed(statement))

    report = on_value or (lambda _: None)
    live_values = LiveValues(machine, report, wants, wants_results=True)
    script = Script(machine, Origin(machine.snapshot, file.path, parsed), example.location, live_values)

    def check(line: ExampleLine, node: nodes.Node, thrown: str | None) -> None:
        """Compares a line's value with the expected one. The last line of a block has the whole block's value."""
        if line.code.end >= node.end:
            value = live_values.last_value()
        else:
            own = [
                seen for seen in live_values.values.values() if line.code.start < seen.statement.end <= line.code.end
            ]
            value = max(own, key=lambda seen: seen.location.start, default=None)
        actual = thrown or (None if value is None else value.full_text)
        if failure := _mismatch(file, line, actual):
            script.failures.append(failure)

    def run_statement(frame: Frame, node: nodes.Node, step: Step, next_start: int) -> None:
        lines = [line for line in expectations_of(node) if line.code.end <= next_start]
        thrown = live_values.latest = None
        try:
            step(frame)
        except Thrown as stop:
            if isinstance(stop, FailedAssertion):
                raise
            thrown, place, lines = machine.show(stop.error), file.locate(node), lines[-1:]
            report(Value(place, place, None, shorten(thrown), thrown))
            expected = [file.text(line.expected) for line in lines if line.expected]
            if not any(text.startswith(f"{stop.error.cls.name}(") for text in expected):
                raise
        live_values.flush()
        for line in lines:
            check(line, node, thrown)

    def run() -> None:
        compiled, end = script.compile_items(parsed.items), example.lines[-1].code.end
        next_starts = [node.start for node, _ in compiled[1:]] + [end]

        def run_all(frame: Frame) -> None:
            for (node, step), next_start in zip(compiled, next_starts, strict=False):
                run_statement(frame, node, step, next_start)

        script.in_frame(run_all, end)

    script.attempt(run)
    return script


def _mismatch(file: Source, line: ExampleLine, actual: str | None) -> Failure | None:
    assert line.expected is not None
    expected = file.text(line.expected)
    if actual == expected:
        return None
    if actual is None:
        message = f"the example gives no value, but `{shorten(expected)}` is expected"
        return Failure("example", message, (line.expected,))
    message = f"the example gives `{shorten(actual)}`, not `{shorten(expected)}`"
    return Failure("example", message, (line.expected,), correction=write_expected(file, line, actual))
