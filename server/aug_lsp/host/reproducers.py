"""The action that turns a finding of the fuzzer into a test."""

from collections.abc import Iterator

from aug_lsp.base.text import Location
from aug_lsp.codegen.style import block_style
from aug_lsp.codegen.suites import add_group, groups_for
from aug_lsp.host.audits import Audits
from aug_lsp.host.echoes import echoes
from aug_lsp.host.workspace import Workspace
from aug_lsp.ide.results import Action
from aug_lsp.project.packages import module


def reproducer_actions(workspace: Workspace, audits: Audits, place: Location) -> Iterator[Action]:
    """Offered at the finding, in the descriptor and in C."""
    for finding, broken in audits.broken():
        shown = tuple(each for each in (finding, *echoes(workspace, finding)) if each.location.touches(place))
        if not shown or broken.module is None or broken.group is None:
            continue
        parsed = module(workspace.snapshot, broken.module)
        present = (parsed.source.text(group).split() for group in groups_for(parsed, broken.subject))
        # The first two words are `when` and a name, which differs from one run to the next.
        if any(words[2:] == broken.group.split()[2:] for words in present):
            continue
        edit = add_group(parsed, broken.subject, broken.group, block_style(workspace.snapshot, broken.module))
        yield Action(f"Insert the reproducer as a test in {broken.module.name}", "fix", (edit,), shown, preferred=True)
