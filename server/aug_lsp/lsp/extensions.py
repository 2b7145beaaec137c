"""The JSON of our own messages and commands, as docs/server.md describes it."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.memo import query
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.host.libraries import Library, Status
from aug_lsp.host.workspace import Workspace
from aug_lsp.interpreter.testing.cases import Case, Example, cases_in
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.places import Places
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot, read_or_empty


def cases(places: Places, workspace: Workspace, found: Iterable[Case]) -> list[Json]:
    return [_case(places, workspace, each) for each in found]


def _case(places: Places, workspace: Workspace, found: Case) -> Json:
    path = found.location.path
    root = package_of(workspace.snapshot, path).root
    *group, label = map(unquote, found.id.removeprefix(f"{path.relative_to(root).as_posix()}:").split(":"))
    return {
        "id": found.id,
        "key": _keys(workspace.snapshot, path)[found.id],
        "label": workspace.source(path).text(found.location) if isinstance(found, Example) else label,
        "group": group,
        "kind": "example" if isinstance(found, Example) else "case",
        "project": places.uris.spell(root),
        "uri": places.uri(path),
        "range": places.range(found.location),
    }


def case_results(places: Places, workspace: Workspace, path: Path, results: Iterable[CaseResult]) -> list[Json]:
    return [
        {
            "id": result.id,
            "key": _keys(workspace.snapshot, path).get(result.id, result.id),
            "uri": places.uri(path),
            "status": result.status,
            "failures": failures(places, result.findings),
            "output": result.output,
        }
        for result in results
    ]


def failures(places: Places, findings: Iterable[Diagnostic]) -> list[Json]:
    return [{"message": finding.message, "location": places.location(finding.location)} for finding in findings]


@query
def _keys(snapshot: Snapshot, path: Path) -> dict[str, str]:
    """For each id, a name that stays when the case moves. An example's id is its line, so its key is its text."""
    source, keys, seen = read_or_empty(snapshot, path), {}, Counter[str]()
    for found in cases_in(snapshot, path):
        keys[found.id] = found.id
        if isinstance(found, Example):
            places = (place for line in found.lines for place in (line.code, line.expected) if place)
            digest = sha256(b"\n".join(source.data[place.start : place.end] for place in places)).hexdigest()[:12]
            seen[digest] += 1
            keys[found.id] = f"example:{digest}:{seen[digest]}"
    return keys


def library(found: Library, current: Status) -> Json:
    return {"name": found.name, "path": str(found.files[0]) if found.files else None, "inUse": found in current.in_use}


def status(places: Places, current: Status) -> Json:
    return {
        "project": places.uris.spell(current.project),
        "library": library(current.in_use[0], current),
        "trusted": current.trusted,
        "untrusted": [library(waiting, current) for waiting in current.untrusted],
        "liveEvaluation": current.live_evaluation,
        "building": current.building,
    }
