"""Commands that list cases and run code."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from aug_lsp.base.diagnostics import Severity
from aug_lsp.base.grouping import grouped
from aug_lsp.base.wording import listing
from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, CaseResult
from aug_lsp.host.runner import Outcome
from aug_lsp.interpreter.testing.cases import Case, Example, written_name
from aug_lsp.lsp import extensions
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.handlers.building import built
from aug_lsp.lsp.routing import Refused, Waiting, commands
from aug_lsp.lsp.server import Server
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.packages import package_of, source_tree
from aug_lsp.project.snapshot import is_file
from aug_lsp.syntax.examples import after_earlier_lines, without_prompts

RUN_CASES = "augLsp.runCases"
_MESSAGE_LENGTH = 1_000


class Scope(Struct):
    uri: str | None = None


class Run(Struct):
    uri: str
    ids: list[str] | None = None
    quiet: bool = False


class Code(Struct):
    uri: str
    code: str
    line: int | None = None
    quiet: bool = False


@commands.on("augLsp.listCases", Scope)
def list_cases(server: Server, argument: Scope) -> list[Json]:
    return extensions.cases(server.places, server.workspace, _cases(server, argument.uri))


@commands.on(RUN_CASES, Run)
def run_cases(server: Server, argument: Run) -> Waiting[Json]:
    cases = _cases(server, argument.uri)
    wanted = {case.id for case in cases} if argument.ids is None else set(argument.ids)
    if unknown := wanted - {case.id for case in cases}:
        raise unknown_cases(unknown)
    outcomes: list[tuple[Case, CaseResult]] = []
    reported: list[Json] = []
    for path, own in grouped(cases, lambda case: case.location.path).items():
        ids = {case.id: case for case in own}
        chosen: Sequence[str | None] = [None] if wanted.issuperset(ids) else [each for each in ids if each in wanted]
        for case_id in chosen:
            yield from built(server, package_of(server.snapshot, path))
            ran = yield from finished(server.session.live.run(path, case_id))
            outcomes += ((ids[result.id], result) for result in ran if result.id in ids)
            reported += extensions.case_results(server.places, server.workspace, path, ran)
        # This comes before the answer, so that a client knows whether an edit has outdated that.
        server.session.statuses.announce_results(path)
    results = [result for _, result in outcomes]
    if not argument.quiet:
        _show(server, all(result.status != "failed" for result in results), _summary(outcomes))
    return {"library": _libraries(results), "cases": reported}


@commands.on("augLsp.evaluate", Code)
def evaluate(server: Server, argument: Code) -> Waiting[Json]:
    path = server.places.path(argument.uri)
    if path is None or path.suffix != ".aug" or not is_file(server.snapshot, path):
        raise Refused(f"Code runs in the scope of an August file, and {path or argument.uri} is none.")
    code = _in_its_example(server, path, argument).decode("utf-8", "replace")
    yield from built(server, package_of(server.snapshot, path))
    (result,) = yield from finished(server.session.live.run(path, code=code))
    is_ok = result.status == "passed"
    value = result.result.full_text if result.result else ""
    text = value if is_ok else "\n".join(finding.message for finding in result.findings)
    if not argument.quiet:
        shown = f"{result.output}{text}".strip() or "The code ran, and has no value."
        _show(server, is_ok, f"{_shortened(shown)}{_library_note([result])}")
    return {"ok": is_ok, "text": text, "output": result.output, "library": _libraries([result])}


def finished(outcome: Outcome, verb: str = "run") -> Waiting[tuple[CaseResult, ...]]:
    """Waits for an evaluation, and refuses the request if it could not take place."""
    try:
        results: tuple[CaseResult, ...] = yield outcome
    except CannotEvaluate as error:
        raise Refused(f"Nothing could {verb}: {error}.") from error
    except Cancelled as error:
        raise Refused("The server is shutting down.") from error
    return results


def _in_its_example(server: Server, path: Path, argument: Code) -> bytes:
    """The code to run. If it was taken from an example, that example's earlier lines come first."""
    source, code = server.workspace.source(path), argument.code.encode("utf-8", "replace")
    line, line_at = argument.line, source.lines.line_at
    for example in (case for case in server.session.live.cases(path) if isinstance(case, Example)):
        last = example.lines[-1].expected or example.lines[-1].code
        if line is not None and line_at(example.location.start) <= line <= line_at(last.start):
            return after_earlier_lines(source, example.lines, line, code)
    return without_prompts(code)


def _cases(server: Server, uri: str | None) -> list[Case]:
    top = None if uri is None else server.places.path(uri)
    if uri is not None and (top is None or not os.path.isdir(top)):
        return list(server.session.live.cases(top)) if top else []
    packages = server.workspace.projects() if top is None else packages_under(server.snapshot, top)
    paths = sorted({path for package in packages for path in source_tree(server.snapshot, package).modules})
    return [case for path in paths if not top or path.is_relative_to(top) for case in server.session.live.cases(path)]


def verdict(case: Case, result: CaseResult) -> str:
    """How a case ended. The reason comes first, because editors cut a long message off."""
    if result.status == "passed":
        return f"Passed: {written_name(case)}"
    reason = _shortened(result.stop_reason or result.findings[0].message)
    return f"{'Not run: ' * (result.status == 'unsupported')}{reason}, in {written_name(case)}"


def unknown_cases(ids: Iterable[str]) -> Refused:
    return Refused(f"There is no case {listing(sorted(map(unquote, ids)), 'or')}.")


def _summary(ran: Sequence[tuple[Case, CaseResult]]) -> str:
    results = [result for _, result in ran]
    if not ran:
        return "There are no cases or examples here."
    if len(ran) == 1:
        return verdict(*ran[0]) + _library_note(results)
    counts = Counter(result.status for result in results)
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.items()) + _library_note(results)
    case, worst = min(ran, key=lambda pair: ("failed", "unsupported", "passed").index(pair[1].status))
    return tally if worst.status == "passed" else f"{verdict(case, worst)}. {tally}"


def _libraries(results: Iterable[CaseResult]) -> str:
    return listing(dict.fromkeys(library.name for result in results for library in result.libraries))


def _library_note(results: Sequence[CaseResult]) -> str:
    is_stand_in = any(library.is_bundled for result in results for library in result.libraries)
    caveat = ", a stand-in for the package's own adapter" if is_stand_in else ""
    return f" (with {names}{caveat})" if (names := _libraries(results)) else ""


def _shortened(text: str) -> str:
    return text if len(text) <= _MESSAGE_LENGTH else f"{text[:_MESSAGE_LENGTH]}…"


def _show(server: Server, is_good: bool, message: str) -> None:
    server.client.show(Severity.INFO if is_good else Severity.ERROR, message)
