"""Commands that list, trust and distrust libraries. Anyone may send them, so only the user's answer gives consent."""

import os
from pathlib import Path

from lsprotocol import types
from msgspec import Struct

from aug_lsp.base.diagnostics import Severity
from aug_lsp.base.wording import listing
from aug_lsp.evaluation.results import Consent
from aug_lsp.host import consent
from aug_lsp.host.libraries import BUNDLED, Library, Status, status_of
from aug_lsp.ide.hover.page import shown_path
from aug_lsp.lsp import extensions
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.routing import Refused, Waiting, commands
from aug_lsp.lsp.server import Server
from aug_lsp.project.packages import Package

TRUST_LIBRARY = "augLsp.trustLibrary"
_YES, _NO = "Trust", "Cancel"


class InProject(Struct):
    uri: str


class Choice(InProject):
    path: str | None = None


@commands.on("augLsp.listLibraries", InProject)
def list_libraries(server: Server, argument: InProject) -> list[Json]:
    status = _status(server, argument)
    return [extensions.library(library, status) for library in status.libraries]


@commands.on(TRUST_LIBRARY, Choice)
def trust_library(server: Server, argument: Choice) -> Waiting[Json]:
    refuse_if_restricted(server)
    status = _status(server, argument)
    library = _named(status, argument.path) if argument.path else (yield from _picked(server, status))
    if library is not None:
        yield from ask_to_load(server, status.project, library)
    return extensions.status(server.places, _status(server, argument))


@commands.on("augLsp.distrustLibrary", InProject)
def distrust_library(server: Server, argument: InProject) -> Json:
    project = project_at(server, argument.uri).root
    store(server, project, None)
    server.client.show(Severity.INFO, f"{project.name} now runs against the bundled library alone.")
    return extensions.status(server.places, _status(server, argument))


def consent_action(needed: Consent) -> types.CodeAction:
    """A code action that opens the consent prompt. It grants nothing by itself."""
    title = f"Allow this project to {needed.action}…"
    argument = {
        "uri": needed.project.as_uri(),
        "path": BUNDLED.name if needed.path == needed.project else str(needed.path),
    }
    return types.CodeAction(
        title, types.CodeActionKind.QuickFix, command=types.Command(title, TRUST_LIBRARY, arguments=[argument])
    )


def refuse_if_restricted(server: Server) -> None:
    if server.workspace.is_restricted:
        raise Refused("A library's code cannot run in Restricted Mode. Trust this workspace first.")


def ask_to_load(server: Server, project: Path, library: Library) -> Waiting[bool]:
    is_allowed = yield from confirm(server, _question(project, library))
    if is_allowed:
        store(server, project, library.added_to(consent.grant(server.snapshot, project)))
    return is_allowed


def confirm(server: Server, question: str) -> Waiting[bool]:
    return (yield from _ask(server, question, [_YES, _NO])) == _YES


def project_at(server: Server, uri: str) -> Package:
    path = server.places.path(uri)
    if path is None or (project := server.workspace.project_of(path)) is None:
        raise Refused(f"{path or uri} is not in an August project.")
    return project


def _status(server: Server, argument: InProject) -> Status:
    return status_of(server.workspace, project_at(server, argument.uri))


def _named(status: Status, name: str) -> Library:
    if name == BUNDLED.name:
        return BUNDLED
    # `isfile` comes first because it also refuses a name that the system cannot hold.
    if not os.path.isfile(status.project / name):
        raise Refused(f"There is no library at {status.project / name}. Build it first.")
    file = Path(os.path.realpath(status.project / name))
    return next((library for library in status.libraries if file in library.files), Library((file,)))


def _picked(server: Server, status: Status) -> Waiting[Library | None]:
    if len(status.libraries) == 1:
        return BUNDLED
    by_title = {_title(status.project, library): library for library in status.libraries}
    answer = yield from _ask(server, f"Which library should {quoted(status.project)} run against?", list(by_title))
    return by_title.get(answer)


def _ask(server: Server, question: str, choices: list[str]) -> Waiting[str]:
    """Asks the user, and returns the chosen title. Empty if the prompt was dismissed."""
    try:
        answer = yield server.client.ask_user(question, choices)
    except Exception as error:
        raise Refused(f"Consent needs a prompt, which this editor did not show: {error}") from error
    return str(answer.get("title")) if isinstance(answer, dict) else ""


def _question(project: Path, library: Library) -> str:
    files = listing(map(quoted, library.files))
    what = f"load {files}" if files else "run without restrictions, against the bundled library"
    return (
        f"Allow the project {quoted(project)} to {what}? Its code will run as you whenever you open or edit it, "
        "and may use your files and call any C function."
    )


def _title(project: Path, library: Library) -> str:
    return listing(quoted(shown_path(project, file)) for file in library.files) or "The bundled library"


def quoted(text: Path | str, mark: str = '"') -> str:
    """Quotes and escapes a path or a command, so that a crafted one cannot pass for part of the prompt."""
    return mark + "".join(c if c.isprintable() and c != mark else f"\\u{ord(c):04x}" for c in str(text)) + mark


def store(server: Server, project: Path, given: consent.Grant | None) -> None:
    try:
        consent.store(project, given)
    except consent.CannotStore as error:
        raise Refused(str(error)) from error
    server.workspace.poll()
