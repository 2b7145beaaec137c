"""Live values as hints, hover text and actions."""

from collections.abc import Iterable, Iterator, Sequence

from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Location, Source
from aug_lsp.evaluation.results import Value
from aug_lsp.host.live_evaluation import Live
from aug_lsp.host.skipped_cases import Obstacle
from aug_lsp.host.workspace import Workspace
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.results import Action, Hover, InlayHint, Text
from aug_lsp.interpreter.testing.cases import Example, write_expected

# A place has a value for each row of its test, and for each case that shares its setup.
_VALUES_IN_A_HINT = 3
_VALUES_IN_A_HOVER = 10
_OUTDATED = "This is from before the last change. Its case is waiting for another to end, or is still running."


def value_hints(workspace: Workspace, shown: Sequence[tuple[Value, bool]], start: int, end: int) -> Iterator[InlayHint]:
    outdated = {value.location for value, is_outdated in shown if is_outdated}
    visible = (value for value, _ in shown if start <= value.statement.end <= end)
    for statement, of_statement in grouped(visible, lambda value: value.statement).items():
        places = grouped(of_statement, lambda value: value.location)
        for held in places.values():
            texts = [value.text for value in held[:_VALUES_IN_A_HINT]] + ["…"] * (len(held) > _VALUES_IN_A_HINT)
            name = f"{held[0].name} " if len(places) > 1 and held[0].name else ""
            if held[0].location in outdated:
                yield InlayHint(statement.end, f"outdated: {name}{' | '.join(texts)}", Page().prose(_OUTDATED).text())
            else:
                yield InlayHint(statement.end, f"{name}= {' | '.join(texts)}", _describe(workspace, held))


def obstacle_hints(source: Source, obstacles: Iterable[Obstacle], start: int, end: int) -> Iterator[InlayHint]:
    """A "not run" hint at the end of each line that stopped a case."""
    lines = source.lines
    here = (each for each in obstacles if each.place.path == source.path)
    for offset, obstacle in {lines.end(lines.line_at(each.place.end)): each for each in here}.items():
        if start <= offset <= end:
            yield InlayHint(offset, f"not run: {obstacle.reason}", Page().prose(obstacle.finding.message).text())


def value_hover(workspace: Workspace, values: Sequence[Value], offset: int) -> Hover | None:
    around = [value for value in values if value.location.start <= offset <= value.location.end]
    if not around:
        return None
    place = min((value.location for value in around), key=lambda location: location.end - location.start)
    return Hover(place, _describe(workspace, [value for value in around if value.location == place]))


def evaluation_actions(workspace: Workspace, live: Live, place: Location) -> Iterator[Action]:
    """The fixes of evaluation's findings at a place, and the results that could be written under examples."""
    for finding in dict.fromkeys(live.findings()):
        if finding.location.touches(place):
            for rank, fix in enumerate(finding.fixes):
                yield Action(fix.title, "fix", fix.edits, (finding,), preferred=rank == 0)
    values = [value for value in live.values(place.path) if value.name is None]
    for line in (line for case in live.cases(place.path) if isinstance(case, Example) for line in case.lines):
        if line.expected is None and line.code.touches(place):
            for value in values:
                if line.code.start < value.statement.end <= line.code.end:
                    edit = write_expected(workspace.source(place.path), line, value.full_text)
                    yield Action("Write the result under the example", "fix", (edit,))


def _describe(workspace: Workspace, values: Sequence[Value]) -> Text:
    page = Page()
    for value in values[:_VALUES_IN_A_HOVER]:
        page.code("augscript", f"{value.name} = {value.full_text}" if value.name else value.full_text)
    first = values[0]
    return page.facts([_fate(first, workspace.source((first.fate_at or first.location).path)), _origin(first)]).text()


def _fate(value: Value, source: Source) -> str | None:
    if value.fate is None or value.fate_at is None:
        return value.fate and f"It was {value.fate}."
    place = value.fate_at
    line = f"line {source.lines.line_at(place.start) + 1}"
    where = line if place.path == value.location.path else f"{line} of `{place.path.name}`"
    when = "at the end of its block, on" if place.start == place.end else "on"
    return f"{value.fate.capitalize()} {when} {where}."


def _origin(value: Value) -> str | None:
    if value.library is None:
        return None
    if value.library.is_bundled:
        return "From the bundled library, a stand-in: the package's own adapter did not run."
    return f"From `{value.library.name}`."
