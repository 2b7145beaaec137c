"""Code lenses."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from aug_lsp.base.grouping import grouped
from aug_lsp.base.text import Location
from aug_lsp.base.wording import counted
from aug_lsp.host.libraries import status_of
from aug_lsp.interpreter.testing.cases import Case, Example
from aug_lsp.lsp.handlers.auditing import extern_lenses
from aug_lsp.lsp.handlers.building import BUILD
from aug_lsp.lsp.handlers.evaluation import RUN_CASES
from aug_lsp.lsp.handlers.tracing import TRACE_CASES
from aug_lsp.lsp.handlers.trust import TRUST_LIBRARY
from aug_lsp.lsp.routing import routes
from aug_lsp.lsp.server import Server
from aug_lsp.project.packages import package_of


@routes.on(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams, otherwise=[])
def lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    path = server.path(params.text_document)
    if not server.workspace.preferences.code_lens:
        return []
    uri, cases = params.text_document.uri, server.session.live.cases(path)
    found = [*(_lenses(server, path, cases) if cases else ()), *extern_lenses(server, path)]
    return [
        types.CodeLens(server.places.range(place), types.Command(title, command, arguments=[{"uri": uri, **argument}]))
        for place, title, command, argument in found
    ]


def _lenses(
    server: Server, path: Path, cases: tuple[Case, ...]
) -> Iterator[tuple[Location, str, str, dict[str, object]]]:
    # The rows of a test share their place.
    by_place = grouped(cases, lambda case: case.location)
    for place, here in by_place.items():
        kind = "example" if isinstance(here[0], Example) else "case" if len(here) == 1 else counted(len(here), "row")
        chosen: dict[str, object] = {"ids": [case.id for case in here]}
        yield place, f"Run {kind}", RUN_CASES, chosen
        yield place, "Trace", TRACE_CASES, chosen
    if len(by_place) > 1:
        yield cases[0].location, "Run file", RUN_CASES, {}
    status = status_of(server.workspace, package_of(server.snapshot, path))
    if status.building == "untrusted":
        yield cases[0].location, "Build on save…", BUILD, {}
    for library in status.untrusted:
        yield cases[0].location, f"Use {library.name}…", TRUST_LIBRARY, {"path": str(library.files[0])}
