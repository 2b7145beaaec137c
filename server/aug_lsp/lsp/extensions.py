"""The JSON of our own messages and commands, as docs/server.md describes it."""

from urllib.parse import unquote

from aug_lsp.host.libraries import Library, Status
from aug_lsp.host.workspace import Workspace
from aug_lsp.interpreter.testing.cases import Case, Example
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.places import Places
from aug_lsp.project.packages import package_of


def case(places: Places, workspace: Workspace, found: Case) -> Json:
    path = found.location.path
    root = package_of(workspace.snapshot, path).root
    *group, label = map(unquote, found.id.removeprefix(f"{path.relative_to(root).as_posix()}:").split(":"))
    return {
        "id": found.id,
        "label": workspace.source(path).text(found.location) if isinstance(found, Example) else label,
        "group": group,
        "kind": "example" if isinstance(found, Example) else "case",
        "project": places.uris.spell(root),
        "uri": places.uri(path),
        "range": places.range(found.location),
    }


def library(found: Library, current: Status) -> Json:
    return {"name": found.name, "path": str(found.files[0]) if found.files else None, "inUse": found in current.in_use}


def status(places: Places, current: Status) -> Json:
    return {
        "project": places.uris.spell(current.project),
        "library": library(current.in_use[0], current),
        "trusted": current.trusted,
        "untrusted": [library(waiting, current) for waiting in current.untrusted],
        "liveEvaluation": current.live_evaluation,
    }
