"""Code actions: the fixes of the findings in a range, and ways to silence them."""

from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.base.edits import Edit, insert
from aug_lsp.base.text import Location
from aug_lsp.base.wording import counted
from aug_lsp.ide.results import Action
from aug_lsp.ide.update_sides import update_action
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.check import check_past_faults
from aug_lsp.rules.fixing import compatible_fixes, edits_of
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.rules.selection import ignore_comments
from aug_lsp.syntax import nodes
from aug_lsp.syntax.documentation import doc_comment
from aug_lsp.syntax.walk import nodes_at

_IGNORABLE = nodes.Statement | nodes.Declaration | nodes.Import | nodes.Export | nodes.Field | nodes.Implement


def code_actions(snapshot: Snapshot, path: Path, start: int, end: int) -> list[Action]:
    """The actions for a range. A finding with only a note there counts too: a mismatch can be fixed on either side."""

    selection, findings = Location(path, start, end), _findings_around(snapshot, path)
    here = [item for item in findings if selection.touches(item.location)]
    elsewhere = [item for item in findings if any(selection.touches(note.location) for note in item.related)]
    actions: dict[tuple[str, tuple[Edit, ...]], Action] = {}
    update = update_action(snapshot, selection, here)
    for finding in dict.fromkeys([*here, *elsewhere]):
        for fix in finding.fixes:
            is_here = finding in here
            if is_here or any(edit.path == path for edit in fix.edits):
                edits = tuple(with_repin(snapshot, fix.edits))
                is_first = is_here and fix is finding.fixes[0] and not (update and finding in update.findings)
                actions.setdefault((fix.title, fix.edits), Action(fix.title, "fix", edits, (finding,), is_first))
    for finding in here:
        if edit := _ignoring(snapshot, finding):
            title = f"Ignore `{finding.code}` here"
            actions.setdefault((title, (edit,)), Action(title, "ignore", (edit,), (finding,)))
    everything = fix_all(snapshot, path) if here else None
    return list(filter(None, (update, *actions.values(), everything)))


def fix_all(snapshot: Snapshot, path: Path) -> Action | None:
    """One action with the safe fixes of the file's own findings. Editors run it on save, so it has no others."""
    findings = [item for item in _findings_around(snapshot, path) if item.location.path == path]
    fixes = compatible_fixes(findings)
    if not fixes:
        return None
    chosen = set(fixes)
    fixed = tuple(item for item in findings if not chosen.isdisjoint(item.fixes))
    title = f"Apply {counted(len(fixes), 'safe fix', 'safe fixes')} in this file"
    return Action(title, "fix-all", tuple(with_repin(snapshot, edits_of(fixes))), fixed)


def _findings_around(snapshot: Snapshot, path: Path) -> tuple[Diagnostic, ...]:
    """The findings of the file's package. A rule that crashes is skipped: publishing diagnostics reported it."""
    return check_past_faults(snapshot, package_of(snapshot, path), on_fault=lambda _: None)


def _ignoring(snapshot: Snapshot, finding: Diagnostic) -> Edit | None:
    """The edit that ignores a finding: it extends this line's ignore comment, or adds one above the statement."""
    path, offset = finding.location.path, finding.location.start
    if path.suffix != ".aug" or finding.family == "syntax":
        return None
    parsed = module(snapshot, path)
    source, lines = parsed.source, parsed.source.lines
    holders = [node for node in nodes_at(parsed, offset) if isinstance(node, _IGNORABLE)]
    holder = next((node for node in reversed(holders) if source.begins_line(node.start)), None)
    if holder is None:
        return None
    # Insert above the doc comment, which must stay next to its declaration.
    doc = doc_comment(parsed, holder)
    top = doc.comment.start if doc and source.begins_line(doc.comment.start) else holder.start
    for comment in ignore_comments(snapshot, path):
        line = lines.line_at(comment.location.start)
        if comment.start <= offset <= comment.end and line in (lines.line_at(top) - 1, lines.line_at(offset)):
            closing = source.data.index(b"]", source.data.index(b"ignore[", comment.location.start))
            return insert(source, closing, f", {finding.code}" if any(comment.selectors) else finding.code)
    if not source.begins_line(top):
        return None
    return insert(source, source.line_start(top), f"{source.indentation(top)}// aug-lsp: ignore[{finding.code}]\n")
