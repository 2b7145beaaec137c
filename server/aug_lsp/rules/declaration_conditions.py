"""The registry's tests for the rules about declarations. See `conditions.py`."""

import re
from collections.abc import Callable
from pathlib import Path

from aug_lsp.base.memo import query
from aug_lsp.project.packages import module, package_of
from aug_lsp.project.policies import Policies, policies
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.declarations import uses, written_types
from aug_lsp.semantics.declarations.places import headers, type_parameters_of
from aug_lsp.syntax import nodes

Condition = Callable[[Snapshot, Path], object]
_USUAL_ITEMS = frozenset({nodes.Function, nodes.Extern, nodes.Import})
_NEXT = re.compile(rb"next\b")


def _has_item(test: Callable[[nodes.Item], object]) -> Condition:
    return lambda snapshot, path: any(map(test, _unusual_items(snapshot, path)))


@query
def _unusual_items(snapshot: Snapshot, path: Path) -> list[nodes.Item]:
    """All but the functions, externs and imports, of which most files consist and which no test of an item wants."""
    return [item for item in module(snapshot, path).items if type(item) not in _USUAL_ITEMS]


def _has_header(test: Callable[[nodes.Node], object]) -> Condition:
    return lambda snapshot, path: any(map(test, headers(snapshot, path)))


def _names_an_interface(item: nodes.Item) -> bool:
    """`Error` does not count, because it requires nothing."""
    parents = item.implements if type(item) is nodes.Class else item.extends if type(item) is nodes.Interface else ()
    return any(parent.name.text != "Error" for parent in parents)


has_annotations = _has_header(lambda header: getattr(header, "annotations", ()))
has_assertions = uses.assertions
has_data = _has_item(lambda item: type(item) is nodes.Choice or (type(item) is nodes.Class and item.form == "record"))
has_defaults = uses.defaulted_parameters
has_forwards = _has_item(lambda item: type(item) is nodes.Forward)
has_generics = _has_header(type_parameters_of)
has_interceptors = _has_item(lambda item: type(item) is nodes.Class and item.form == "interceptor")
has_internal_lines = _has_item(lambda item: type(item) is nodes.Export and item.form == "internal")
has_parents = _has_item(_names_an_interface)
has_type_faults = written_types.type_faults
has_unfrozen_inputs = uses.unfrozen_record_inputs


def has_tags(snapshot: Snapshot, path: Path) -> bool:
    return any(comment.text.startswith("/**") and "@" in comment.text for comment in module(snapshot, path).comments)


def has_suites(snapshot: Snapshot, path: Path) -> bool:
    """The compiler does not look at the tests of an installed package."""
    return package_of(snapshot, path).is_editable and nodes.TestSuite in map(type, module(snapshot, path).items)


def has_policies(snapshot: Snapshot, path: Path) -> bool:
    """Those of an installed package's own main.yaml do not count."""
    package = package_of(snapshot, path)
    return package.is_editable and package.kind != "loose" and policies(snapshot, package.root) != Policies()


def mentions_next(snapshot: Snapshot, path: Path) -> bool:
    return _NEXT.search(module(snapshot, path).source.data) is not None


def may_inject(snapshot: Snapshot, path: Path) -> bool:
    data = module(snapshot, path).source.data
    has_word = b"resolve" in data or b"include" in data or data.count(b"implement") > data.count(b"implements")
    return has_word or bool(uses.injecting_calls(snapshot, path))
