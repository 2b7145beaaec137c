"""The action that turns a finding of the fuzzer into a test."""

from collections.abc import Iterator

from aug_lsp.base.edits import replace_range
from aug_lsp.base.text import Location
from aug_lsp.host.audits import Audits
from aug_lsp.host.echoes import echoes
from aug_lsp.host.workspace import Workspace
from aug_lsp.ide.results import Action


def reproducer_actions(workspace: Workspace, audits: Audits, place: Location) -> Iterator[Action]:
    """Offered on the lines of the finding, in the descriptor and in C. The test goes to the end of its module."""
    lines = workspace.source(place.path).lines
    here = Location(place.path, lines.start(lines.line_at(place.start)), lines.end(lines.line_at(place.end)))
    for finding, broken in audits.broken():
        shown = tuple(each for each in (finding, *echoes(workspace, finding)) if each.location.touches(here))
        if not shown or broken.module is None or broken.test is None:
            continue
        module = workspace.source(broken.module)
        if broken.test.encode() in module.data.replace(b"\r\n", b"\n"):
            continue
        gap, end = "\n" if module.data.endswith(b"\n") else "\n\n", len(module.data)
        edit = replace_range(module, end, end, f"{gap}{broken.test}\n")
        yield Action(f"Insert the reproducer as a test in {broken.module.name}", "fix", (edit,), shown, preferred=True)
