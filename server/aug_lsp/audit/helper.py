"""The process that audits or fuzzes for an editor, which has threads and so cannot fork. It serves one order.

A further message, or the end of its input, stops it early. It then still reports what it has found.
"""

import os
import pickle
import random
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from aug_lsp.audit.auditor import Auditor
from aug_lsp.audit.coverage import Coverage, verdict
from aug_lsp.audit.fuzz import feedback, summary
from aug_lsp.audit.fuzz.engine import fuzz, is_compiled
from aug_lsp.audit.fuzz.results import Plan, Status
from aug_lsp.audit.fuzz.sandbox import Sandbox
from aug_lsp.audit.instruments.compiled import instruments
from aug_lsp.audit.orders import Broken, Order, Reply, Verdict
from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.wording import counted
from aug_lsp.evaluation.building import Builder
from aug_lsp.evaluation.library_choice import own_library
from aug_lsp.evaluation.results import Cancelled, CannotEvaluate, CaseResult, Policy
from aug_lsp.evaluation.session import Session
from aug_lsp.ffi.errors import Unavailable
from aug_lsp.interpreter.testing.cases import cases_in, written_name
from aug_lsp.process import messages, worker
from aug_lsp.process.confinement import obstacle
from aug_lsp.project.native import descriptor, entries
from aug_lsp.project.packages import Package, package_of, source_tree
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.selection import selected

_REQUESTS, _REPLIES = 0, 1


def serve() -> None:
    os.chdir(os.sep)
    with suppress(ConnectionError):
        if (message := next(worker.requests(bytes | None), None)) is not None:
            messages.send(_REPLIES, _answer(pickle.loads(message)))
        else:
            messages.send(_REPLIES, Reply(verdict=Verdict("Stopped before it began.", is_complete=False)))


def _answer(order: Order) -> Reply:
    snapshot = Snapshot(order.request.overrides)
    snapshot.buffers.update(order.request.buffers)
    project, policy = package_of(snapshot, order.request.path), structs.replace(order.request.policy, trusted=False)
    try:
        instruments()
        return Reply(verdict=(_fuzz if order.kind == "fuzz" else _audit)(snapshot, project, policy, order))
    except (CannotEvaluate, Unavailable) as reason:
        return Reply(refusal=str(reason))


def _audit(snapshot: Snapshot, project: Package, policy: Policy, order: Order) -> Verdict:
    found_cases = (case for path in source_tree(snapshot, project).modules for case in cases_in(snapshot, path))
    cases = [case for case in found_cases if order.ids is None or case.id in order.ids]
    if not cases:
        raise CannotEvaluate("an audit watches the calls that cases make, and there is no case. Fuzzing needs none")
    coverage, is_complete = Coverage(), False
    auditor = Auditor(snapshot, Session(snapshot, policy, _REQUESTS), project, coverage)
    ran: list[tuple[Path, CaseResult]] = []
    with suppress(Cancelled):
        for number, case in enumerate(cases, 1):
            _say(f"{number}/{len(cases)}: {written_name(case)}")
            ran.append((case.location.path, auditor.run(case)))
        for subject in auditor.worker_safe_subjects():
            if order.entry in (None, subject.entry.identity):
                _say(f"`{subject.entry.name}` on threads")
                auditor.try_on_threads(subject)
        is_complete = True
    found = [*auditor.finish(), *(item for _, result in ran for item in result.findings if item.family == "promise")]
    kept = dict.fromkeys(selected(snapshot, project, found))
    about = ((finding, _entries_of(snapshot, project, finding)) for finding in kept)
    broken = [
        Broken(finding, order.entry or next(iter(names), None))
        for finding, names in about
        if order.entry in (None, *names) or not names
    ]
    if order.entry in coverage.uncalled:
        text = f"No case called `{order.entry}`, so it was not audited. Fuzzing needs no case."
    elif not coverage.called:
        text = "No case called an entry, so nothing was audited."
    else:
        what = f"`{order.entry}`" if order.entry else counted(coverage.called, "entry", "entries")
        text = f"Audited {what}: {verdict(each.finding for each in broken)}."
    if stopped := [result for _, result in ran if result.status != "passed"]:
        text += f" {counted(len(stopped), 'case')} did not pass: {stopped[0].stop_reason}."
    return Verdict(text, tuple(broken), tuple(coverage.remarks()), tuple(ran), is_complete)


def _fuzz(snapshot: Snapshot, project: Package, policy: Policy, order: Order) -> Verdict:
    if reason := obstacle():
        raise CannotEvaluate(f"generated calls can name any file or host, and cannot be confined here: {reason}")
    has_feedback = order.may_compile and _compile_with_feedback(snapshot, project)
    if has_feedback:
        policy = Policy(policy.consented | set(own_library(snapshot, project).needing_consent))
    plan = Plan(random.randrange(10**6), order.seconds, [order.entry] if order.entry else [], has_feedback)

    def tell(status: Status) -> None:
        _say(f"{status.stage}: {counted(status.calls, 'call')}, {status.failures:,} found")

    fuzzed = fuzz(snapshot, Sandbox(snapshot, policy, _REQUESTS), project, plan, tell)
    if fuzzed.errors:
        raise CannotEvaluate(fuzzed.errors[0].message)
    broken = [
        Broken(
            finding, next(iter(_entries_of(snapshot, project, finding)), None), found.module, found.subject, found.group
        )
        for found in fuzzed.found
        for finding in selected(snapshot, project, [found.finding])
    ]
    remarks = tuple(summary.remarks(fuzzed, lambda path: os.path.relpath(path, project.root)))
    text = " ".join(["Nothing was fuzzed.", *remarks[:1]])
    if broken or any(tally.calls for tally in fuzzed.tallies.values()):
        text = f"Fuzzed {summary.extent([fuzzed])} (seed {plan.seed}): {verdict(each.finding for each in broken)}."
    return Verdict(text, tuple(broken), remarks, is_complete=not fuzzed.was_interrupted)


def _compile_with_feedback(snapshot: Snapshot, project: Package) -> bool:
    """Makes an instrumented build the project's library. Where that cannot be done, the usual one stays."""
    before = snapshot.overrides
    snapshot.set_overrides({name: value for name, value in before.items() if name != "libraries"})
    # This reads the settings again. If they have come to name a command, that has no consent and is not run.
    variant = feedback.variant() if is_compiled(snapshot, project) else None
    if variant is not None and not Builder(snapshot, variant, _say).build_project(project.root):
        return True
    snapshot.set_overrides(before)
    return False


def _entries_of(snapshot: Snapshot, project: Package, finding: Diagnostic) -> list[str]:
    """The identities of the entries that a finding or its notes point at."""
    if (found := descriptor(snapshot, project.root)) is None:
        return []
    spans = {
        entry.identity: found.document.locate(entry.pointer) for entry in entries(snapshot, project.root).functions
    }
    places = [finding.location, *(note.location for note in finding.related)]
    return [identity for place in places for identity, span in spans.items() if span.touches(place)]


def _say(step: str) -> None:
    messages.send(_REPLIES, Reply(step=step.partition("\n")[0]))
