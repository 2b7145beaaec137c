"""The commands that audit and fuzz, their lenses, and the action that inserts a reproducer."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lsprotocol import types
from msgspec import Struct

from aug_lsp.audit.orders import Kind, Order, Verdict
from aug_lsp.base.diagnostics import Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.evaluation.results import CannotEvaluate
from aug_lsp.host.consent import WayToBuild
from aug_lsp.host.evaluation_inputs import request_for
from aug_lsp.host.libraries import build_offer, status_of
from aug_lsp.lsp import extensions
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.handlers import building, trust
from aug_lsp.lsp.handlers.evaluation import unknown_cases
from aug_lsp.lsp.routing import Refused, Waiting, commands
from aug_lsp.lsp.server import Server
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.semantics.native.bindings import bindings

AUDIT, FUZZ = "augLsp.audit", "augLsp.fuzz"
_MOST_SECONDS = 3600
_DECLINED = Verdict("It needs your consent.", is_complete=False)


class Wanted(Struct):
    uri: str
    entry: str | None = None
    ids: list[str] | None = None
    seconds: float = 10.0
    quiet: bool = False


def extern_lenses(server: Server, path: Path) -> Iterator[tuple[Location, str, str, dict[str, object]]]:
    project = package_of(server.snapshot, path)
    if path.suffix != ".aug" or not project.is_editable:
        return
    running, source = server.session.audits.running(project), server.workspace.source(path)
    for binding in bindings(server.snapshot, path).values():
        place, identity = source.locate(binding.declaration.name), binding.entry.identity
        if running is not None and running.entry in (None, identity):
            yield place, "Stop fuzzing" if running.kind == "fuzz" else "Stop the audit", building.STOP, {}
        else:
            yield place, "Audit", AUDIT, {"entry": identity}
            yield place, "Fuzz", FUZZ, {"entry": identity}


def _examine(kind: Kind, server: Server, argument: Wanted) -> Waiting[Json]:
    project, workspace = trust.project_at(server, argument.uri), server.workspace
    if not is_native(server.snapshot, project.root):
        raise Refused(f"{project.root.name} has no {DESCRIPTOR}, so it makes no promises to {kind}.")
    if not 0 < argument.seconds <= _MOST_SECONDS:
        raise Refused(f"`seconds` must be above 0, and at most {_MOST_SECONDS}.", types.ErrorCodes.InvalidParams)
    entry = _identity(server, project, argument.entry) if argument.entry else None
    ids = None if argument.ids is None else frozenset(argument.ids)
    modules = source_tree(server.snapshot, project).modules
    if ids and (unknown := ids - {case.id for path in modules for case in server.session.live.cases(path)}):
        raise unknown_cases(unknown)
    if not (yield from _obtain_consent(server, project)):
        return _report(server, _DECLINED, is_quiet=True, is_stand_in=False)
    yield from building.built(server, project)
    if server.session.audits.running(project):
        raise Refused(f"{project.root.name} is already being audited or fuzzed. Stop that first.")
    given = workspace.consent(project.root)
    if given is None:
        raise Refused("Nothing ran, because consent was withdrawn.")
    may_compile = given.build == WayToBuild(command=None)
    order = Order(kind, request_for(workspace, project.root / DESCRIPTOR), entry, ids, argument.seconds, may_compile)
    try:
        verdict: Verdict = yield server.session.audits.start(project, order)
    except CannotEvaluate as error:
        raise Refused(f"Nothing was {kind}ed: {error}.") from error
    return _report(server, verdict, is_quiet=argument.quiet, is_stand_in=not given.library)


commands.on(AUDIT, Wanted)(partial(_examine, "audit"))
commands.on(FUZZ, Wanted)(partial(_examine, "fuzz"))


def _identity(server: Server, project: Package, name: str) -> str:
    functions = entries(server.snapshot, project.root).functions
    known = {spelling: entry.identity for entry in functions for spelling in entry.spellings}
    if name not in known:
        raise Refused(f"No entry is named `{name}`{did_you_mean(closest(name, list(known))) or '.'}")
    return known[name]


def _obtain_consent(server: Server, project: Package) -> Waiting[bool]:
    """Asks for what it takes to run the package's own library, unless the user has already chosen one."""
    trust.refuse_if_restricted(server)
    status, offer = status_of(server.workspace, project), build_offer(server.snapshot, project)
    own = [library for library in status.untrusted if not library.of_dependency]
    if status.building == "trusted" or status.in_use[0].files:
        return True
    if offer is not None:
        return (yield from building.ask_to_build(server, project, offer))
    if own:
        return (yield from trust.ask_to_load(server, project.root, own[0]))
    if not status.trusted:
        raise Refused(f"{project.root.name} has no library of its own. Build one, or choose a library.")
    return True


def _report(server: Server, verdict: Verdict, *, is_quiet: bool, is_stand_in: bool) -> Json:
    places, findings = server.places, [broken.finding for broken in verdict.broken]
    summary = "Stopped. " * (not verdict.is_complete) + verdict.summary
    summary += " It ran the bundled library, a stand-in for the package's own adapter." * is_stand_in
    if not is_quiet:
        has_failed = any(finding.severity is Severity.ERROR for finding in findings)
        server.client.show(Severity.ERROR if has_failed else Severity.INFO, " ".join([summary, *verdict.remarks[:2]]))
    results = (extensions.case_results(places, server.workspace, path, [result]) for path, result in verdict.cases)
    return {
        "summary": summary,
        "remarks": verdict.remarks,
        "complete": verdict.is_complete,
        "failures": extensions.failures(places, (each for each in findings if each.severity is not Severity.INFO)),
        "cases": [result for listed in results for result in listed],
    }
