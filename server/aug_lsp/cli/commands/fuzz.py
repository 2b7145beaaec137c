"""`aug-lsp fuzz`."""

import argparse
import os
import random
import sys
from collections.abc import Sequence

from aug_lsp.audit.coverage import verdict
from aug_lsp.audit.fuzz import feedback, summary
from aug_lsp.audit.fuzz.engine import fuzz, is_compiled
from aug_lsp.audit.fuzz.results import Fuzzed, Plan, Status
from aug_lsp.audit.fuzz.sandbox import Sandbox
from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import closest, counted, did_you_mean
from aug_lsp.build.recipe import PLAIN, Variant
from aug_lsp.cli import inputs, options, run_support
from aug_lsp.cli.exit_status import CLEAN, COULD_NOT_RUN, FAILED, INTERRUPTED, CannotRun
from aug_lsp.cli.report import Report, fails, print_report
from aug_lsp.cli.sanitizing import require_sanitized, sanitized_build
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.results import CannotEvaluate, Policy
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.process.confinement import obstacle
from aug_lsp.project.layout import DESCRIPTOR
from aug_lsp.project.native import entries, is_native
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.replay import saved
from aug_lsp.replay.program import Program, Refusal
from aug_lsp.rules.selection import selected

_SECONDS_BETWEEN_LINES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "make the same choices as the run that printed this seed (default: $AUG_LSP_FUZZ_SEED, or a new one)"
    parser.add_argument("--seed", type=int, default=os.environ.get("AUG_LSP_FUZZ_SEED") or None, metavar="N", help=text)
    text = "how long to search, in all (default: 10)"
    parser.add_argument("--seconds", type=options.seconds, default=10.0, metavar="N", help=text)
    text = "call only this entry, and those that make its handles; a name or a C symbol; repeatable"
    parser.add_argument("--entry", dest="entries", action="append", default=[], metavar="NAME", help=text)
    parser.add_argument("--replay", metavar="TRACE", help="audit only the calls of this saved trace")
    text = "let generated calls write any file, reach the network and signal processes"
    parser.add_argument("--unconfined", action="store_true", help=text)
    options.add_search_options(parser)
    run_support.add_evaluation_options(parser)


def run(arguments: argparse.Namespace) -> int:
    snapshot = options.open_snapshot(arguments)
    chosen = _chosen_entries(snapshot, _native_packages(snapshot, arguments), arguments.entries)
    replay = _saved_programs(arguments.replay, len(chosen)) if arguments.replay else []
    seed = random.randrange(10**6) if arguments.seed is None else arguments.seed
    results: dict[Package, Fuzzed] = {}
    try:
        plain = sanitized_build() if arguments.sanitize else PLAIN
        guided = feedback.variant(plain) if not replay and any(is_compiled(snapshot, item) for item in chosen) else None
        sandbox = _sandbox(snapshot, arguments, list(chosen), guided or plain)
        for package, identities in chosen.items():
            with _Progress(package, seed) as progress:
                plan = Plan(seed, arguments.seconds / len(chosen), identities, guided is not None, replay)
                results[package] = fuzz(snapshot, sandbox, package, plan, progress.show)
            if results[package].was_interrupted:
                break
    except (CannotEvaluate, Unavailable) as reason:
        raise CannotRun(str(reason)) from None
    return _conclude(snapshot, results, None if replay else seed, arguments.format)


def _native_packages(snapshot: Snapshot, arguments: argparse.Namespace) -> list[Package]:
    packages = inputs.select_packages(snapshot, arguments.paths, arguments.exclude)
    native = [package for package in packages if is_native(snapshot, package.root)]
    if not native:
        raise CannotRun(f"there is no native package to fuzz in {', '.join(arguments.paths)}: one has a {DESCRIPTOR}")
    for package in native:
        if not entries(snapshot, package.root).functions:
            path = shown_path(package.root / DESCRIPTOR)
            raise CannotRun(f"{path} has no function that can be read; `aug-lsp --check` shows any error in it")
    return native


def _chosen_entries(snapshot: Snapshot, packages: Sequence[Package], names: Sequence[str]) -> dict[Package, list[str]]:
    """The packages to fuzz, each with the identities that `--entry` names in it."""
    described = {package: entries(snapshot, package.root).functions for package in packages}
    known = [name for functions in described.values() for entry in functions for name in entry.spellings]
    for name in names:
        if name not in known:
            raise CannotRun(f"no entry is named `{name}`{did_you_mean(closest(name, known))}")
    chosen = {
        package: [entry.identity for entry in functions if not set(names).isdisjoint(entry.spellings)]
        for package, functions in described.items()
    }
    return {package: identities for package, identities in chosen.items() if identities or not names}


def _saved_programs(name: str, package_count: int) -> list[Program]:
    if package_count > 1:
        raise CannotRun("--replay needs one package; name the folder of the one that the trace came from")
    try:
        return saved.from_json(inputs.existing_file(name).read_bytes())
    except Refusal as reason:
        raise CannotRun(f"{name} {reason}") from None


def _sandbox(
    snapshot: Snapshot, arguments: argparse.Namespace, packages: Sequence[Package], variant: Variant
) -> Sandbox:
    if not arguments.unconfined and (reason := obstacle()):
        raise CannotRun(
            f"generated calls can name any file or host, and cannot be confined here: {reason}. "
            "--unconfined runs them all the same"
        )
    instruments()
    builder = Builder(snapshot, variant, run_support.show_step)
    sandbox = Sandbox(snapshot, Policy(trusted=True), builder=builder)
    sandbox.is_confined = not arguments.unconfined
    if arguments.sanitize:
        require_sanitized(sandbox, [package.root / DESCRIPTOR for package in packages])
    return sandbox


def _conclude(snapshot: Snapshot, results: dict[Package, Fuzzed], seed: int | None, format_name: str) -> int:
    shown: list[Diagnostic] = []
    lines: list[str] = []
    has_failed = False
    for package, fuzzed in results.items():
        found = [*fuzzed.errors, *selected(snapshot, package, (item.finding for item in fuzzed.found))]
        has_failed |= fails(found, settings(snapshot, package.root).strict)
        shown += found
        lines += [f"In {shown_path(package.root)}:"] * (len(results) > 1)
        lines += summary.table(fuzzed) if format_name in ("full", "concise") else ()
        lines += summary.remarks(fuzzed, shown_path)
        lines += run_support.library_remarks([fuzzed.loading] if fuzzed.loading else [])
    was_interrupted = any(fuzzed.was_interrupted for fuzzed in results.values())
    lines.append(("Interrupted. " if was_interrupted else "") + _verdict(list(results.values()), shown, seed))
    records = [{"path": shown_path(at.root), **summary.record(fuzzed, shown_path)} for at, fuzzed in results.items()]
    extra = {
        "libraries": run_support.library_records(filter(None, (fuzzed.loading for fuzzed in results.values()))),
        "fuzz": {"seed": seed, "interrupted": was_interrupted, "packages": records},
    }
    print_report(Report(snapshot, shown, "\n".join(lines), extra), format_name)
    if has_failed or was_interrupted:
        return FAILED if has_failed else INTERRUPTED
    return CLEAN if any(fuzzed.program_count for fuzzed in results.values()) else COULD_NOT_RUN


def _verdict(results: Sequence[Fuzzed], shown: Sequence[Diagnostic], seed: int | None) -> str:
    if not any(item.family == "promise" for item in shown) and not any(fuzzed.program_count for fuzzed in results):
        return "Nothing was fuzzed."
    if seed is None:
        return f"Audited the trace: {verdict(shown)}."
    seconds = sum(fuzzed.seconds for fuzzed in results)
    return f"Fuzzed {summary.extent(results)} in {seconds:.1f} s, with --seed {seed}: {verdict(shown)}."


class _Progress:
    """One line that is rewritten on a terminal, and elsewhere a new line every few seconds."""

    def __init__(self, package: Package, seed: int) -> None:
        self._title = f"Fuzzing {printable(package.root.name)} with --seed {seed}"
        self._rewrites = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._last: Status | None = None

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *_error: object) -> None:
        if self._last is not None:
            print("\r\x1b[K" if self._rewrites else "\n", end="", file=sys.stderr, flush=True)

    def show(self, status: Status) -> None:
        last = self._last
        line = f"[{status.seconds:3.0f} s] {status.stage}: {counted(status.calls, 'call')}, {status.failures:,} found"
        if last is None:
            print(self._title, file=sys.stderr, flush=True)
        if self._rewrites:
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif last is not None:
            is_alike = status.failures == last.failures and status.stage in ("searching", last.stage)
            if is_alike and status.seconds - last.seconds < _SECONDS_BETWEEN_LINES:
                return
            print(line, file=sys.stderr, flush=True)
        self._last = status
