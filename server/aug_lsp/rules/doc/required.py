"""Declarations without the documentation that main.yaml requires."""

from collections.abc import Iterator
from pathlib import Path

from aug_lsp.base.diagnostics import Diagnostic, Note, Severity
from aug_lsp.base.memo import query
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.policies import policies
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.context import Context
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.places import named_parts
from aug_lsp.semantics.names.symbols import is_private
from aug_lsp.semantics.types.members import Lookup
from aug_lsp.semantics.types.signatures import Key
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax.documentation import doc_comment

MISSING = Rule(
    "doc/missing",
    Severity.ERROR,
    """
    ## What it finds
    A declaration has no `/** */` comment, although `spec.require_comments` in `main.yaml` asks for one.

    `public` asks it of every name without `_`, and `all` of every name. A method may inherit its interface's comment.

    ## Why it matters
    The compiler enforces the setting.

    ## Example
    ```diff
    --- main.yaml
     spec:
       require_comments: public
    --- src/extra.aug
    +/** A width. */
     record Size(int width)
    ```

    ## Fix
    None. Write the comment.
    """,
)


def check_required(context: Context) -> Iterator[Diagnostic]:
    setting = policies(context.snapshot, context.package.root).required_comments
    if setting is None:
        return
    documented = _documented(context.snapshot, context.path)
    for key, node in named_parts(context.snapshot, context.path):
        is_public = not is_private(key.symbol.name) and not is_private(node.name.text)
        if key not in documented and (is_public or setting[0] == "all") and not _may_inherit(context.lookup, key):
            note = Note(setting[1], "required here")
            yield MISSING.at(context.at(node.name), f"`{key}` needs a documentation comment", related=[note])


@query
def _documented(snapshot: Snapshot, path: Path) -> frozenset[Key]:
    parsed = module(snapshot, path)
    comments = ((key, doc_comment(parsed, node)) for key, node in named_parts(snapshot, path))
    return frozenset(key for key, doc in comments if doc and not doc.is_empty)


def _may_inherit(lookup: Lookup, key: Key) -> bool:
    for parent in lookup.lineage(Type(key.symbol.name, key.symbol))[1:] if key.member else ():
        shape = lookup.shape_of(parent)
        if not shape.complete:
            return True
        if parent.symbol and key.member in shape.methods:
            # The bundled standard modules lack the comments of the real ones.
            is_standard = package_of(lookup.snapshot, parent.symbol.path).kind == "standard"
            if is_standard or Key(parent.symbol, key.member) in _documented(lookup.snapshot, parent.symbol.path):
                return True
    return False
