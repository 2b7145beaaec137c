"""Imports against `strict_modules` and `module_dependencies` of main.yaml."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.base.wording import code_listing
from aug_lsp.project.layout import EXPORT
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.policies import matches, policies
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.names.imports import imported_symbols
from aug_lsp.semantics.names.symbols import is_private
from aug_lsp.syntax import nodes

POLICY = Rule(
    "import/policy",
    Severity.ERROR,
    """
    ## What it finds
    An import breaks a limit that the project's `main.yaml` sets.

    With `strict_modules: true`, a sibling's declaration must have an `export` or `internal` line. An item of
    `module_dependencies`, such as `domain: shared, contracts`, lists all that a folder may import from.

    ## Why it matters
    The compiler enforces both.

    ## Example
    ```diff
    --- main.yaml
     strict_modules: true
    --- src/export.aug
    +export Tensor from bindings
    ```

    ## Fix
    None. List the declaration or the folder, or move the code.
    """,
)


def check_policies(context: Context) -> Iterator[Diagnostic]:
    snapshot, path, package = context.snapshot, context.path, context.package
    limits, here = policies(snapshot, package.root), path.parent.relative_to(package.source_root).as_posix()
    rule = next((rule for rule in limits.dependency_rules if matches(rule.owner, here)), None)
    for line in context.items(nodes.Import):
        symbols = [symbol for symbol in imported_symbols(snapshot, path, line) if not is_private(symbol.name)]
        home = package_of(snapshot, symbols[0].path) if symbols else None
        if home is None or home.kind == "standard":
            continue
        there = "/".join(segment.text for segment in line.path)
        if home == package:
            there = symbols[0].path.parent.relative_to(package.source_root).as_posix()
        if rule and there != here and not any(matches(pattern, there) for pattern in rule.allowed):
            allowed = f"only from {code_listing(rule.allowed)}" if rule.allowed else "from no other folder"
            message = f"the folder `{here}` may import {allowed}, but this comes from `{there}`"
            yield POLICY.at(context.at(line), message, related=[Note(rule.location, "limited here")])
        elif limits.strict_modules and symbols[0].path.parent == path.parent:
            listed = _listed(snapshot, path.with_name(EXPORT))
            if listed is not None and (lacking := [s.name for s in symbols if (s.name, s.path.stem) not in listed]):
                message = f"modules are strict, so this folder's {EXPORT} must list {code_listing(lacking[:5])}"
                note = Note(limits.strict_modules, "switched on here")
                yield POLICY.at(context.at(line), message, related=[note])


@query
def _listed(snapshot: Snapshot, path: Path) -> frozenset[tuple[str, str]] | None:
    """The names of an export.aug, each with its file; None if a line did not parse."""
    parsed = module(snapshot, path)
    lines = (item for item in parsed.items if isinstance(item, nodes.Export))
    return None if parsed.problems else frozenset((line.name.text, line.sibling.text) for line in lines if line.sibling)
