"""Renames a target everywhere, or refuses with a reason."""

import re
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.base.text import Location, Source
from aug_lsp.codegen.c.header import KEYWORDS
from aug_lsp.ide.names import in_c
from aug_lsp.ide.names.occurrences import Found, found_at, found_everywhere
from aug_lsp.ide.names.targets import CSymbol, Input, Local, Member, Role, Target, home_of, node_of
from aug_lsp.ide.rename.c_lengths import length_edits
from aug_lsp.ide.rename.conflicts import clash, invalid_name
from aug_lsp.ide.rename.preconditions import doubtful_use, fixed_name, place_of
from aug_lsp.ide.results import Refusal, RenameTarget
from aug_lsp.project.dependencies import dependents
from aug_lsp.project.packages import Package, module, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.semantics.names.symbols import Builtin
from aug_lsp.syntax import nodes
from aug_lsp.syntax.parser import parse

_LABEL = re.compile(rb"[(,]\s*\w+( ?)=(?!=)")


def prepare_rename(snapshot: Snapshot, path: Path, offset: int) -> RenameTarget | Refusal:
    chosen = _renamable(snapshot, path, offset)
    return chosen if isinstance(chosen, Refusal) else RenameTarget(chosen[0].location, chosen[0].occurrence.text)


def rename(
    snapshot: Snapshot, path: Path, offset: int, new_name: str, others: Iterable[Package] = ()
) -> tuple[Edit, ...] | Refusal:
    """`others` are more projects that may use the name. Those inside its own package's folder are always searched."""
    chosen = _renamable(snapshot, path, offset)
    if isinstance(chosen, Refusal):
        return chosen
    found, target = chosen
    packages = [package_of(snapshot, path), *_users_of(snapshot, target, others)]
    if new_name == found.occurrence.text:
        return ()
    if reason := invalid_name(target, new_name):
        return Refusal(reason)
    # The header field `int _count` has the label `count`, and stays private when its label is renamed.
    is_header_field = _is_header_field(snapshot, target)
    if isinstance(target, Member) and target.name != found.occurrence.text:
        new_name = f"_{new_name}"
    uses = found_everywhere(snapshot, target, packages)
    if reason := doubtful_use(snapshot, target, uses, packages) or clash(snapshot, target, new_name, uses):
        return Refusal(reason)
    label = new_name.removeprefix("_") if is_header_field else new_name
    edits = _edits(snapshot, _without_unfit_c_parameters(snapshot, target, uses, new_name), new_name, label)
    if isinstance(target, Input):
        edits += list(length_edits(snapshot, target, new_name, edits))
    return _syntax_refusal(snapshot, edits, new_name) or with_repin(snapshot, edits)


def _renamable(snapshot: Snapshot, path: Path, offset: int) -> tuple[Found, Target] | Refusal:
    found = next(iter(found_at(snapshot, path, offset)), None)
    if found is None:
        return Refusal("There is nothing to rename here.")
    target = found.occurrence.target
    if target is None:
        return Refusal(f"It is not known what `{found.occurrence.text}` stands for here.")
    reason = fixed_name(snapshot, target)
    return Refusal(reason) if reason else (found, target)


def _users_of(snapshot: Snapshot, target: Target, others: Iterable[Package]) -> list[Package]:
    """The projects that use the target's package in place."""
    if isinstance(target, Builtin | Local | CSymbol):
        return []
    return dependents(snapshot, package_of(snapshot, home_of(target)), others)


def _is_header_field(snapshot: Snapshot, target: Target) -> bool:
    node = node_of(snapshot, target) if isinstance(target, Member) else None
    return isinstance(node, nodes.Parameter) and node.storage is None


def _without_unfit_c_parameters(snapshot: Snapshot, target: Target, uses: list[Found], new_name: str) -> list[Found]:
    """Drop the prototype parameters that cannot take the new name in C. Their names have no effect."""
    if not isinstance(target, Input):
        return uses
    unfit = {
        Location(prototype.source.path, at.start, at.end)
        for prototype, at in in_c.labels_in_prototypes(snapshot, target)
        if new_name in KEYWORDS or new_name in prototype.declaration.names or new_name.isupper()
    }
    return [use for use in uses if use.location not in unfit]


def _edits(snapshot: Snapshot, uses: list[Found], name: str, label: str) -> list[Edit]:
    edits = []
    for location, group in groupby(sorted(uses, key=lambda use: use.location), key=lambda use: use.location):
        sides = [use.occurrence for use in group]
        old, sign = sides[0].text, sides[0].shorthand
        # In a shorthand the left side is a label or a field, and the right side a variable.
        on_left = [side for side in sides if side.role in (Role.LABEL, Role.MEMBER, Role.DOCUMENTATION)]
        left = old if not on_left else name if on_left[0].role is Role.MEMBER else label
        right = name if len(on_left) < len(sides) else old
        if sign is None:
            text = left if on_left else right
        else:
            text = left if left == right else left + _spaced(snapshot, location.path, sign) + right
        if text != old:
            edits.append(Edit(location.path, location.start, location.end, text))
    return edits


def _spaced(snapshot: Snapshot, path: Path, sign: str) -> str:
    """The sign for an expanded shorthand, spaced like most labels in the file."""
    if sign == ":":
        return ": "
    gaps = _LABEL.findall(module(snapshot, path).source.data)
    return " = " if 2 * gaps.count(b" ") > len(gaps) else "="


def _syntax_refusal(snapshot: Snapshot, edits: list[Edit], new_name: str) -> Refusal | None:
    """Refuse if the edits add a syntax error, as a contextual keyword can."""
    for path, own in groupby(edits, key=lambda edit: edit.path):
        if path.suffix == ".aug":
            before = module(snapshot, path)
            after = parse(Source(path, apply_edits(before.source.data, own)))
            if len(after.problems) > len(before.problems):
                place = place_of(snapshot, after.source, after.problems[0].start)
                return Refusal(f"`{new_name}` would have another meaning at {place}.")
    return None
