"""What the commands that run code have in common."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.text import Source
from aug_lsp.base.wording import listing
from aug_lsp.cli import inputs, options
from aug_lsp.cli.exit_status import CLEAN, COULD_NOT_RUN, FAILED, CannotRun
from aug_lsp.cli.terminal import printable
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.findings import as_checked
from aug_lsp.evaluation.results import CODE_NAME, CannotEvaluate, CaseResult, Policy
from aug_lsp.evaluation.session import Session
from aug_lsp.process.supervisor import Streams
from aug_lsp.project.header_search import expect_headers
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.eval.failures import CRASH, LIMIT, OTHER_DEPENDENCY, REFUSED_CALL, UNLOADABLE
from aug_lsp.rules.selection import selected

EXIT_STATUS = {"passed": CLEAN, "failed": FAILED, "unsupported": COULD_NOT_RUN}
_LOADING_CODES = (UNLOADABLE.code, REFUSED_CALL.code, CRASH.code, LIMIT.code)


def add_evaluation_options(parser: argparse.ArgumentParser) -> None:
    options.add_report_options(parser)
    options.add_native_options(parser)
    options.add_build_options(parser)
    options.add_timeout_option(parser)


def add_audit_option(parser: argparse._ActionsContainer) -> None:
    text = "also report the promises that the library breaks; this repeats its calls, and so their side effects"
    parser.add_argument("--audit", action="store_true", help=text)


@contextmanager
def session_for(snapshot: Snapshot, arguments: argparse.Namespace, modules: Sequence[Path]) -> Iterator[Session]:
    """A session that may run anything in these modules: typing the command is consent to build and run their code."""
    for root in {package_of(snapshot, path).root for path in modules}:
        expect_headers(snapshot, root)
    try:
        if arguments.sanitize and modules:
            from aug_lsp.cli.sanitizing import require_sanitized, sanitized_build

            session = Session(snapshot, Policy(trusted=True), builder=Builder(snapshot, sanitized_build(), show_step))
            require_sanitized(session, modules)
        else:
            session = Session(snapshot, Policy(trusted=True), builder=Builder(snapshot, say=show_step))
        yield session
    except CannotEvaluate as reason:
        raise CannotRun(str(reason)) from None


def show_step(text: str) -> None:
    # One write, since several compilers may report at once.
    sys.stderr.write(printable(text, keep_lines=True) + "\n")
    sys.stderr.flush()


def existing_module(snapshot: Snapshot, name: str) -> Path:
    path = inputs.existing_path(name)
    inputs.readable(snapshot, path)
    if path.suffix != ".aug":
        raise CannotRun(f"{name} is not an August source file")
    return path


def code_source(snapshot: Snapshot, text: str) -> Source:
    """Code from the command line, which reports can quote like a file."""
    source = Source(Path.cwd().resolve() / CODE_NAME, text.encode("utf-8", "surrogateescape"))
    snapshot.set_buffer(source.path, source.data)
    return source


def own_streams() -> Streams:
    """Streams that forward the program's output to this process's standard output and error."""

    def writing(stream: TextIO) -> Callable[[bytes], None]:
        def write(data: bytes) -> None:
            stream.buffer.write(data)
            stream.buffer.flush()

        return write

    return Streams(writing(sys.stdout), writing(sys.stderr))


def shown_findings(snapshot: Snapshot, package: Package, results: Iterable[CaseResult]) -> list[Diagnostic]:
    """The selected findings of the results, without repeats. A cause that stops many is shown for the first."""
    shown: dict[Diagnostic | str, Diagnostic] = {}
    for result in results:
        for finding in selected(snapshot, package, result.findings):
            stopped_loading = result.load_failed and finding.code in _LOADING_CODES
            is_about_library = stopped_loading or finding.code == OTHER_DEPENDENCY.code
            shown.setdefault(finding.message if is_about_library else as_checked(finding)[0], finding)
    return list(shown.values())


def library_remarks(results: Sequence[CaseResult]) -> list[str]:
    """Sentences that name the libraries which were passed over, and those which were called."""
    used = dict.fromkeys(library for result in results for library in result.libraries)
    own = [library.name for library in used if not library.is_bundled]
    # If no library was called, a finding already says why.
    remarks = list(dict.fromkeys(remark for result in results for remark in result.remarks)) if used else []
    if own:
        remarks.append(f"Called {listing(own)}.")
    if len(own) < len(used):
        remarks.append("Called the bundled library. It is a stand-in: the package's own adapter was not tested.")
    return remarks


def library_records(results: Iterable[CaseResult]) -> list[dict[str, object]]:
    used = dict.fromkeys(library for result in results for library in result.libraries)
    return [{"name": library.name, "bundled": library.is_bundled} for library in used]
