"""The commands that build a library and stop running work, and the actions for a library that is missing."""

from collections.abc import Iterator
from concurrent.futures import Future

from lsprotocol import types

from aug_lsp.base.diagnostics import Diagnostic, Severity
from aug_lsp.base.text import Location
from aug_lsp.base.wording import listing
from aug_lsp.evaluation.results import BUILD_OR_CHOOSE
from aug_lsp.host import consent
from aug_lsp.host.libraries import BuildOffer, build_offer
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.handlers import trust
from aug_lsp.lsp.routing import Refused, Waiting, commands, routes
from aug_lsp.lsp.server import Server
from aug_lsp.project.layout import SETTINGS
from aug_lsp.project.packages import Package

BUILD = "augLsp.build"
STOP = "augLsp.stop"
_CHOOSE_LIBRARY = "augLsp.chooseLibrary"
_MENDED_BY_A_BUILD = {"library/outdated", "library/missing", "library/not-built", "library/stale"}


@commands.on(BUILD, trust.InProject)
def build(server: Server, argument: trust.InProject) -> Waiting[Json]:
    project = trust.project_at(server, argument.uri)
    if (offer := build_offer(server.snapshot, project)) is None:
        raise Refused(f"{project.root.name} does not say how to build it. Set `sources` or `build` in {SETTINGS}.")
    had_consent = offer.is_covered_by(server.workspace.consent(project.root))
    if not had_consent and not (yield from ask_to_build(server, project, offer)):
        return {"built": False}
    if had_consent:
        server.session.builds.forget(project)
        server.workspace.doubt_disk()
    yield from built(server, project)
    server.client.show(Severity.INFO, f"Built {project.root.name}. Saving its native code builds it again.")
    return {"built": True}


@commands.on(STOP, dict)
def stop(server: Server, _: object) -> None:
    if not server.client.tasks.cancel_all():
        server.client.show(Severity.INFO, "No build, audit or fuzzer is running.")


@routes.on(types.WINDOW_WORK_DONE_PROGRESS_CANCEL, types.WorkDoneProgressCancelParams)
def progress_cancelled(server: Server, params: types.WorkDoneProgressCancelParams) -> None:
    server.client.tasks.cancel(params.token)


def ask_to_build(server: Server, project: Package, offer: BuildOffer) -> Waiting[bool]:
    """Stores exactly what the prompt showed, whatever the settings say by the time that it is answered."""
    trust.refuse_if_restricted(server)
    if offer.way.command is None:
        what = "compile its C and C++ sources, and load the result"
    else:
        loading = f", and load {listing(map(trust.quoted, offer.files))}" if offer.files else ""
        what = f"run the shell command {trust.quoted(offer.way.command, mark='`')}{loading}"
    question = (
        f"Allow the project {trust.quoted(project.root)} to {what}? This will happen whenever you open it or save "
        "its native code. Its code will run as you, and may use your files and call any C function."
    )
    if not (yield from trust.confirm(server, question)):
        return False
    trust.store(server, project.root, offer.added_to(consent.grant(server.snapshot, project.root)))
    return True


def built(server: Server, project: Package) -> Waiting[None]:
    """Waits while the project is being built, and refuses the request if that fails. An old library would mislead."""
    while (current := server.session.builds.current(project)) is not None and current.is_running:
        waiter: Future[None] = Future()
        current.waiters.append(waiter)
        yield waiter
    if current is not None and current.failure is not None:
        raise Refused(f"{current.failure[0].upper()}{current.failure[1:]}.")


def library_actions(server: Server, place: Location) -> Iterator[types.CodeAction]:
    """Where a library is missing, old or lacks a symbol: build it, or choose another."""
    live = server.session.live
    found = (*live.checked, *(finding for result in live.results(place.path) for finding in result.findings))
    findings = [each for each in dict.fromkeys(found) if each.location.touches(place) and _asks_for_library(each)]
    project = server.workspace.project_of(place.path)
    if not findings or project is None or server.workspace.is_restricted:
        return
    # Only a client can let the user pick any file. The server's own command lists the libraries that it found.
    can_choose = _CHOOSE_LIBRARY in server.client.capabilities.listed("experimental.commands")
    offered = {"Build the library…": BUILD} if build_offer(server.snapshot, project) else {}
    offered["Choose a library…"] = _CHOOSE_LIBRARY if can_choose else trust.TRUST_LIBRARY
    for title, name in offered.items():
        command = types.Command(title, name, arguments=[{"uri": server.places.uri(place.path)}])
        shown = [server.client.diagnostic(finding) for finding in findings]
        yield types.CodeAction(title, types.CodeActionKind.QuickFix, shown, name == BUILD or None, command=command)


def _asks_for_library(finding: Diagnostic) -> bool:
    return finding.code in _MENDED_BY_A_BUILD or finding.message.endswith(BUILD_OR_CHOOSE)
