"""The command behind the lens that opens a case's trace. It needs nothing of a client but `window/showDocument`."""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from msgspec import Struct, structs
from pygls.exceptions import JsonRpcException

from aug_lsp.base.diagnostics import Severity
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.host.consent import consent_file
from aug_lsp.host.evaluation_inputs import request_for
from aug_lsp.host.runner import Runner
from aug_lsp.interpreter.testing.cases import Case
from aug_lsp.lsp.connection import Json
from aug_lsp.lsp.handlers.building import built
from aug_lsp.lsp.handlers.evaluation import finished, unknown_cases, verdict
from aug_lsp.lsp.routing import Refused, Waiting, commands
from aug_lsp.lsp.server import Server
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import describe_os_error

TRACE_CASES = "augLsp.traceCases"
_JOB_MAKER = "aug_lsp.tracing.recording:trace_job"
_FILES_KEPT = 50


class Chosen(Struct):
    uri: str
    ids: list[str]


@commands.on(TRACE_CASES, Chosen)
def trace_cases(server: Server, argument: Chosen) -> Waiting[Json]:
    path = server.places.path(argument.uri)
    known = {case.id: case for case in server.session.live.cases(path)} if path else {}
    if unknown := argument.ids - known.keys():
        raise unknown_cases(unknown)
    if path is None or not argument.ids:
        raise Refused("There is no case to trace.")
    yield from built(server, package_of(server.snapshot, path))
    results: list[CaseResult] = []
    # A runner of its own neither waits for live evaluation nor adds to its results.
    runner = Runner(server.session.scheduler)
    try:
        for case_id in argument.ids:
            request = structs.replace(request_for(server.workspace, path, case_id), job_maker=_JOB_MAKER)
            results += yield from finished(runner.start(request, lambda _: None), "be traced")
    finally:
        runner.close()
    file = _store(path, argument.ids[0], "\n".join(_page(known[result.id], result) for result in results))
    yield from _open(server, file)
    return {"uri": file.as_uri()}


def _page(case: Case, result: CaseResult) -> str:
    from aug_lsp.replay.timeline import on_one_line, timeline
    from aug_lsp.tracing.results import recorded_trace

    trace = recorded_trace(result)
    remarks = [verdict(case, result)]
    for library in result.libraries:
        remarks.append(f"Called {library.name}" + ", a stand-in for the package's own adapter" * library.is_bundled)
    remarks += (f"Without your consent it could not {consent.action}" for consent in result.consents)
    heading = "".join(f"// {on_one_line(remark)}\n" for remark in remarks)
    return f"{heading}\n{timeline(trace.program, trace.run, trace.failed_assertion)}"


def _store(source: Path, case_id: str, text: str) -> Path:
    """Saves a trace and returns its file. A case always gets the same file, so the editor reuses the tab."""
    folder = consent_file().with_name("traces")
    title = re.sub(r"[^\w-]+", "-", unquote("-".join(case_id.split(":")[-2:])))[-50:]
    file = folder / f"{title}-{sha256(bytes(source) + case_id.encode(errors='replace')).hexdigest()[:8]}.txt"
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="backslashreplace")
        for old in sorted(folder.glob("*.txt"), key=lambda each: each.stat().st_mtime)[:-_FILES_KEPT]:
            old.unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"The trace cannot be written to {folder}: {describe_os_error(error)}.") from error
    return file


def _open(server: Server, file: Path) -> Waiting[None]:
    answer = None
    if server.client.capabilities.has("window.showDocument.support"):
        params = types.ShowDocumentParams(file.as_uri(), take_focus=True)
        with suppress(JsonRpcException):
            answer = yield server.connection.ask(types.WINDOW_SHOW_DOCUMENT, params)
    if not (isinstance(answer, dict) and answer.get("success")):
        server.client.show(Severity.INFO, f"The trace is in {file}")
