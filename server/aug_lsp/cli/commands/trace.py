"""`aug-lsp trace`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import closest, counted, did_you_mean
from aug_lsp.cli import options, run_support
from aug_lsp.cli.exit_status import CLEAN, COULD_NOT_RUN, FAILED, CannotRun
from aug_lsp.cli.files import make_folders_for, write_files
from aug_lsp.cli.report import Report, print_report
from aug_lsp.cli.sanitizing import sanitized_build
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.contract.binary.reader import read_program
from aug_lsp.evaluation.child import Job
from aug_lsp.evaluation.results import CaseResult
from aug_lsp.evaluation.session import Session
from aug_lsp.interpreter.testing.cases import Case, cases_in
from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot, describe_os_error
from aug_lsp.replay import saved, timeline
from aug_lsp.replay.batch import Given, read_floats, read_rows
from aug_lsp.replay.ports import ports
from aug_lsp.replay.program import Refusal
from aug_lsp.rules.eval.failures import CRASH
from aug_lsp.tracing import pipeline
from aug_lsp.tracing.compiling import compile_reproducer, debug_path, is_built_reproducer, is_unedited, with_checksum
from aug_lsp.tracing.recording import Locals, code_trace_job, trace_job
from aug_lsp.tracing.replaying import REPLAY, Replayer, UnreadableLibrary
from aug_lsp.tracing.results import Trace, recorded_trace

_ID_MARK = ".aug:"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a module; or alone, a case's id or a saved trace")
    parser.add_argument("code", metavar="CODE", nargs="?", help="statements, or the id of one of the module's cases")
    parser.add_argument("--emit", choices=("text", "json", "c"), help="a timeline, a file to replay, or a C program")
    parser.add_argument("--compile", metavar="OUT", help="build the C program as OUT, with its source as OUT.c")
    group = parser.add_argument_group("transforms", "They apply in the order in which they are given.")
    add = partial(group.add_argument, dest="transforms", action="append")
    add("--shrink", action="append_const", const=pipeline.Shrink(), help="drop calls while the same failure remains")
    add("--batch", type=_setting(pipeline.Batch, read_rows), metavar="NAME=ROWS", help="run for each row: x=[1,2,3]")
    add("--jvp", type=_setting(pipeline.Jvp, read_floats), metavar="NAME=TANGENT", help="add forward derivatives")
    add("--grad", type=pipeline.Grad, metavar="NAME", help="add the gradient of the result")
    options.add_native_options(parser)
    options.add_build_options(parser)
    options.add_timeout_option(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot, transforms = options.open_snapshot(arguments), arguments.transforms or []
    traces: list[Trace] = []
    make_job = _job_maker(snapshot, arguments.file, arguments.code)
    module = make_job(Locals()).path if make_job else Path.cwd().resolve() / REPLAY
    try:
        with run_support.session_for(snapshot, arguments, [module]) as session:
            traces, steps = _start(snapshot, session, arguments.file, make_job, transforms)
            if len(traces) == 1 and _leads_nowhere(traces[0], transforms):
                _report(snapshot, traces)
                return _status(traces)
            traces = steps.apply(traces, transforms)
        _emit(traces, steps.replayer, arguments)
    except Refusal as reason:
        _report(snapshot, [trace for trace in traces if trace.run.failure])
        if isinstance(reason, UnreadableLibrary):
            print(printable(f"aug-lsp: {reason}", keep_lines=True), file=sys.stderr)
            return FAILED
        raise CannotRun(str(reason)) from None
    if steps.retraced:
        _say(f"Traced {counted(steps.retraced, 'row')} anew, since a replay might not have done what the code does.")
    _report(snapshot, traces)
    return _status(traces)


def _leads_nowhere(trace: Trace, transforms: Sequence[pipeline.Transform]) -> bool:
    """Whether the code failed before its first call, and no batch will try it with other values."""
    varied = {transform.name for transform in transforms if isinstance(transform, pipeline.Batch)}
    program = trace.program
    return trace.run.failure is not None and not program.entries.functions and varied.isdisjoint(program.local_names)


def _setting(make: Callable[..., pipeline.Transform], read: Callable[[str], object]) -> Callable[[str], object]:
    def convert(word: str) -> pipeline.Transform:
        name, equals, value = word.partition("=")
        try:
            if not equals:
                raise Refusal("it needs a local's name, `=` and values")
            return make(name.strip(), read(value))
        except Refusal as reason:
            raise argparse.ArgumentTypeError(printable(f"`{word[:80]}` is wrong: {reason}")) from None

    return convert


def _start(
    snapshot: Snapshot,
    session: Session,
    file: str,
    make_job: Callable[[Locals], Job] | None,
    transforms: Sequence[pipeline.Transform],
) -> tuple[list[Trace], pipeline.Pipeline]:
    """Record or load the traces, and make the pipeline that will transform them."""
    if make_job is None:
        replayer = Replayer(snapshot, session, Path.cwd().resolve() / REPLAY)
        try:
            programs = saved.from_json(_contents(file))
        except Refusal as fault:
            raise CannotRun(f"{file} {printable(str(fault))}") from None
        return list(map(replayer.replay, programs)), pipeline.Pipeline(replayer, None)
    wanted = {transform.name for transform in transforms if not isinstance(transform, pipeline.Shrink)}

    def record(given: Mapping[str, Given]) -> Trace:
        return recorded_trace(session.run(make_job(Locals(wanted, given))))

    job = make_job(Locals())
    return [record({})], pipeline.Pipeline(Replayer(snapshot, session, job.path, job.folder), record)


def _job_maker(snapshot: Snapshot, file: str, code: str | None) -> Callable[[Locals], Job] | None:
    """A function that makes the recording job, or None if `file` is a saved trace."""
    if code is None and _ID_MARK in file and not os.path.exists(file):
        code, file = file, file.partition(_ID_MARK)[0] + ".aug"
        project = enclosing_package(snapshot, Path.cwd().resolve())
        file = file if os.path.exists(file) or project is None else shown_path(project.root / file)
    elif code is None and not file.endswith(".aug"):
        return None
    path = run_support.existing_module(snapshot, file)
    if code is None:
        ids = [case.id for case in cases_in(snapshot, path)]
        raise CannotRun("say what to trace: statements, or a case's id" + (f" such as `{ids[0]}`" if ids else ""))
    if case := _case_named(snapshot, path, code):
        return partial(trace_job, snapshot, case)
    return partial(code_trace_job, path, run_support.code_source(snapshot, code))


def _case_named(snapshot: Snapshot, path: Path, code: str) -> Case | None:
    """The case with this id, or None for statements. The id's path starts at the root or the working directory."""
    file, mark, rest = code.partition(_ID_MARK)
    if not mark or Path(f"{file}.aug").name != path.name:
        return None
    cases = {case.id.partition(_ID_MARK)[2]: case for case in cases_in(snapshot, path)}
    if rest not in cases:
        meant = closest(rest, cases)
        raise CannotRun(f"there is no case `{code}`{did_you_mean(meant and cases[meant].id)}")
    return cases[rest]


def _contents(name: str) -> bytes:
    """Read a file or a pipe, as in `aug-lsp trace <(...)`."""
    try:
        if Path(name).is_char_device():
            raise OSError("it is a device")
        return Path(name).read_bytes()
    except OSError as error:
        raise CannotRun(f"{name} cannot be read: {describe_os_error(error)}") from None


def _emit(traces: Sequence[Trace], replayer: Replayer, arguments: argparse.Namespace) -> None:
    programs = [trace.program for trace in traces]
    metadata = ""
    if arguments.compile is not None:
        metadata = "".join(f"{line}\n" for line in _compile(traces, replayer.reproducer(programs), arguments))
    if arguments.emit in ("json", "c"):
        sys.stdout.write(saved.to_json(programs) if arguments.emit == "json" else replayer.reproducer(programs))
        sys.stderr.write(printable(metadata, keep_lines=True))
    else:
        is_batch = len(traces) > 1 or bool(programs[0].varied)
        parts: list[str] = []
        if arguments.emit == "text" or not (is_batch or metadata):
            headings = (f"// Row {number}\n" * is_batch for number in range(1, len(traces) + 1))
            parts += (
                heading + timeline.timeline(row.program, row.run, row.failed_assertion)
                for heading, row in zip(headings, traces, strict=True)
            )
        if is_batch:
            parts.append(timeline.table([(trace.program, trace.run) for trace in traces]))
        sys.stdout.write(printable("\n".join(filter(None, [*parts, metadata])), keep_lines=True))
    sys.stdout.flush()


def _compile(traces: Sequence[Trace], source: str, arguments: argparse.Namespace) -> Iterator[str]:
    name = arguments.compile
    output = Path(os.path.abspath(name))
    source_path = Path(f"{output}.c")
    flags = sanitized_build().link_flags if arguments.sanitize else ()
    libraries = list(dict.fromkeys(path for trace in traces for path in trace.libraries))
    replaced = _replaceable(output, source_path, source)
    source = with_checksum(source)
    built = compile_reproducer(source, source_path, libraries, flags)
    files = {output: built.data, source_path: source.encode()}
    if built.debug_data is not None:
        files[debug_path(output)] = built.debug_data
        make_folders_for([debug_path(output)])
    write_files(files, expected=replaced)
    mode = output.stat().st_mode
    output.chmod(mode | (mode & 0o444) >> 2)
    yield f"program      {shown_path(output)}, from {shown_path(source_path)}"
    yield f"fingerprint  {built.fingerprint}"
    yield f"target       {built.target}"
    yield f"entry        {built.entry}"
    for library, needed in built.needs.items():
        yield f"library      {library}"
        yield from (f"needs        {symbol}" for symbol in needed)
    yield f"system       {', '.join(built.system) or 'nothing'}"
    for number, trace in enumerate(traces, 1):
        for direction, label, described in ports(trace.program, trace.run):
            yield f"{direction:13}{f'row {number}: ' * (len(traces) > 1)}{label}: {described}"


def _replaceable(output: Path, source_path: Path, source: str) -> dict[Path, bytes]:
    """The present contents of the two files. Raises `CannotRun` if replacing them would lose somebody's work."""
    held = {path: path.read_bytes() for path in (output, source_path) if path.is_file()}
    program, old_source = held.get(output), held.get(source_path)
    if program and read_program(output).problem:
        path, complaint = output, "is no program"
    elif old_source is not None and old_source[:40] != source[:40].encode():
        path, complaint = source_path, "is no reproducer"
    elif old_source is not None and old_source != source.encode() and not is_unedited(old_source):
        path, complaint = source_path, "may have been edited"
    elif program and old_source is None and not is_built_reproducer(program):
        path, complaint = output, "was not built by this command"
    else:
        return held
    raise CannotRun(f"{shown_path(path)} exists and {complaint}, so it is not replaced; move it, or name another OUT")


def _report(snapshot: Snapshot, traces: Sequence[Trace]) -> None:
    """Write the code's output and failures to standard error, since standard output holds only the trace."""
    results = [trace.result for trace in traces]
    sys.stderr.write(printable("".join(result.output for result in results), keep_lines=True))
    found = list(dict.fromkeys(item for result in results if result.id != REPLAY for item in result.findings))
    found += dict.fromkeys(item for result in results if result.id == REPLAY for item in _on_native_frames(result))
    failures = (trace.run.failure for trace in traces if trace.result.id == REPLAY)
    stops = dict.fromkeys(f"The replay stopped: {printable(failure.message)}" for failure in failures if failure)
    summary = "\n".join([*stops, *run_support.library_remarks(results)])
    if found or summary:
        with redirect_stdout(sys.stderr):
            print_report(Report(snapshot, found, summary or "No described function was called."), "full")


def _on_native_frames(replay: CaseResult) -> Iterator[Diagnostic]:
    """A replay has no line of August, so its crash is shown on its innermost frame, if that has a source."""
    for finding in replay.findings:
        if finding.code == CRASH.code and finding.related:
            first, *outer = finding.related
            yield CRASH.at(first.location, first.message, related=outer)


def _status(traces: Sequence[Trace]) -> int:
    if any(trace.result.status == "unsupported" for trace in traces):
        return COULD_NOT_RUN
    return FAILED if any(trace.run.failure or trace.result.exit_status for trace in traces) else CLEAN


def _say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)
