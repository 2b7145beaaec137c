"""Cheap tests of whether a check has anything to look at. The registry imports a check only when its test passes."""

from pathlib import Path

from aug_lsp.base.graphs import components
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import NATIVE_FOLDER
from aug_lsp.project.libraries import libraries, unbuilt_libraries
from aug_lsp.project.main_yaml import Configuration, configuration
from aug_lsp.project.packages import Package, module, package_of, source_tree
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, Unreadable, names_in, read
from aug_lsp.rules.json_files import descriptor_of
from aug_lsp.semantics.flow.effects import infers
from aug_lsp.semantics.flow.inference import walked
from aug_lsp.semantics.flow.results import Body
from aug_lsp.semantics.names.imports import imported_files
from aug_lsp.semantics.names.scopes import file_scopes
from aug_lsp.semantics.native.bindings import deviations
from aug_lsp.semantics.native.unpaired import Unpaired, unpaired
from aug_lsp.semantics.types.headers import callables
from aug_lsp.semantics.types.infer.files import typed
from aug_lsp.semantics.types.model import Call, TypedBody


def has_adapter_sources(snapshot: Snapshot, package: Package) -> bool:
    if not (names_in(snapshot, package.root / NATIVE_FOLDER) or settings(snapshot, package.root).sources):
        return False
    from aug_lsp.project.native_code import adapter_sources

    return bool(adapter_sources(snapshot, package))


def has_definition_faults(snapshot: Snapshot, package: Package) -> bool:
    if not has_adapter_sources(snapshot, package):
        return False
    from aug_lsp.semantics.native.definitions import uncompiled_definitions
    from aug_lsp.semantics.native.headers.sources import source_report

    return source_report(snapshot, package).has_faults or bool(uncompiled_definitions(snapshot, package))


def has_main_yaml(snapshot: Snapshot, package: Package) -> bool:
    return package.is_editable and package.kind != "loose" and configuration(snapshot, package.root) != Configuration()


def has_descriptor_faults(snapshot: Snapshot, package: Package) -> bool:
    found = descriptor_of(snapshot, package)
    return bool(found and found.faults)


def has_differences(snapshot: Snapshot, path: Path) -> bool:
    return bool(deviations(snapshot, path).differences)


def has_effect_clauses(snapshot: Snapshot, path: Path) -> bool:
    return any(node.signature.uses or node.signature.changes for _, node in callables(module(snapshot, path)))


def has_header_faults(snapshot: Snapshot, package: Package) -> bool:
    if not header_files(snapshot, package):
        return False
    from aug_lsp.semantics.native.headers.report import header_report

    return header_report(snapshot, package).has_faults


def has_import_cycles(snapshot: Snapshot, package: Package) -> bool:
    imports = {path: imported_files(snapshot, path) for path in source_tree(snapshot, package).modules}
    return any(len(group) > 1 for group in components(imports, lambda path: imports.get(path, ())))


def has_libraries(snapshot: Snapshot, package: Package) -> bool:
    """A library that the settings do not name gives only warnings, and those are not shown for installed packages."""
    found = libraries(snapshot, package)
    return bool(found) and (not package.installed_in or found[0].origin == "named")


def has_libraries_to_ship(snapshot: Snapshot, package: Package) -> bool:
    """Whether a project has a library of its own, or libraries of two packages that could clash."""
    if package.installed_in:
        return False
    others = sum(bool(libraries(snapshot, each)) for each in all_dependencies(snapshot, package))
    return others > 1 or bool(libraries(snapshot, package))


def has_redeclarations(snapshot: Snapshot, path: Path) -> bool:
    return bool(file_scopes(snapshot, path).redeclarations)


def has_result_bounds(snapshot: Snapshot, package: Package) -> bool:
    found = descriptor_of(snapshot, package)
    results = (entry.result for entry in found.entries.functions) if found else ()
    return any(result.minimum is not None or result.maximum is not None for result in results)


def has_shared_symbols(snapshot: Snapshot, package: Package) -> bool:
    """Whether a symbol has two uses. A release counts once for all that it frees in the same way."""
    if (found := descriptor_of(snapshot, package)) is None:
        return False
    functions = found.entries.functions
    buffers = {(each.result.release, each.result.kind, each.result.release_length) for each in functions}
    symbols = [each.symbol for each in functions] + [release for release, _, _ in buffers if release]
    symbols += {each.release for each in found.entries.resources}
    return len(set(symbols)) < len(symbols)


def has_unbuilt_libraries(snapshot: Snapshot, package: Package) -> bool:
    return not package.installed_in and bool(unbuilt_libraries(snapshot, package.root))


def has_unpaired(snapshot: Snapshot, package: Package) -> bool:
    return package.kind != "loose" and unpaired(snapshot, package) != Unpaired()


def has_unread_parts(snapshot: Snapshot, package: Package) -> bool:
    tree = source_tree(snapshot, package)
    return bool(tree.links or tree.unreadable)


def is_unreadable(snapshot: Snapshot, path: Path) -> bool:
    return isinstance(read(snapshot, path), Unreadable)


def outdated_library(snapshot: Snapshot, package: Package) -> tuple[Path, Path] | None:
    """A library inside the project, and a source that is newer. One from elsewhere was not built from these files."""
    own = tuple(library.path for library in libraries(snapshot, package) if library.path.is_relative_to(package.root))
    if not own:
        return None
    from aug_lsp.project.sources import newer_source

    source = newer_source(snapshot, package, own)
    return (own[0], source) if source else None


def ill_typed_bodies(snapshot: Snapshot, path: Path) -> list[TypedBody]:
    return [body for body in typed(snapshot, path).all_bodies if body.faults]


def suspect_bodies(snapshot: Snapshot, path: Path) -> list[Body]:
    """The bodies that may have a finding. A plain wrapper is not one of them."""
    return [
        body
        for body in walked(snapshot, path).all_bodies
        if body.faults
        or body.literals
        or body.workers
        or body.unnamed_transformations
        or (body.raises and (body.ceiling or body.node is None))
    ]


def bodies_with_limited_effects(snapshot: Snapshot, path: Path) -> list[Body]:
    """The bodies with effects that are not inferred, with function values, or with a call such as `print`."""
    if package_of(snapshot, path).kind == "standard":
        return []
    return [
        body
        for body in walked(snapshot, path).all_bodies
        if body.closures
        or body.typed.functions
        or (body.node is not None and any(map(_is_builtin_effect, body.typed.calls.values())))
        or (body.signature and (body.callees or body.may_lend) and not _infers_effects(body.typed))
    ]


def _is_builtin_effect(call: Call) -> bool:
    return call.callee.has_effect and call.callee.key is None


def _infers_effects(body: TypedBody) -> bool:
    return infers(body, "uses") and infers(body, "changes")
