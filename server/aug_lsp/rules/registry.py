"""Lists every check. To add one, add one line here, in alphabetical order.

A check is a function from a source file's `Context`, or from a snapshot and a package, to findings. It is named as
`module:function` below `aug_lsp.rules`. It runs again only when its file, or something else that it read, has
changed.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from aug_lsp.base.diagnostics import Diagnostic
from aug_lsp.project.dependencies import all_dependencies
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules import conditions, declaration_conditions
from aug_lsp.rules.context import Context
from aug_lsp.rules.selection import ignore_comments


class Check(Struct, frozen=True):
    name: str
    when: Callable[[Snapshot, Any], object] | None = None
    """While this returns something false, the check's module is not even imported, which keeps start-up short."""
    if_intact: bool = False
    """Whether it waits while its file has a syntax error, since a member may then be missing or in the wrong place."""

    def __call__(self, snapshot: Snapshot, subject: Path | Package) -> Iterable[Diagnostic]:
        if isinstance(subject, Package):
            return self.load()(snapshot, subject) if self._applies(snapshot, subject) else ()
        if self.if_intact and module(snapshot, subject).problems:
            return ()
        return self.load()(Context(snapshot, subject)) if self._applies(snapshot, subject) else ()

    def as_if_intact(self, snapshot: Snapshot, path: Path) -> Iterable[Diagnostic]:
        """What it would find in a file with syntax errors, if it took no notice of them."""
        if not self._applies(snapshot, path):
            return ()
        context = Context(snapshot, path)
        context.module = structs.replace(context.module, problems=())
        return self.load()(context)

    def load(self) -> Callable[..., Iterable[Diagnostic]]:
        file, _, function = self.name.partition(":")
        check: Callable[..., Iterable[Diagnostic]] = getattr(import_module(f"aug_lsp.rules.{file}"), function)
        return check

    def _applies(self, snapshot: Snapshot, subject: Path | Package) -> object:
        return self.when is None or self.when(snapshot, subject)


MODULE_CHECKS = (
    Check("binding_differences:check_bindings", when=conditions.has_differences),
    Check("body_faults:check_bodies", when=conditions.suspect_bodies),
    Check("declaration.data:check_data", when=declaration_conditions.has_data, if_intact=True),
    Check("declaration.data:check_stored", when=declaration_conditions.has_unfrozen_inputs, if_intact=True),
    Check("declaration.defaults:check_defaults", when=declaration_conditions.has_defaults, if_intact=True),
    Check("declaration.forwards:check_forwards", when=declaration_conditions.has_forwards, if_intact=True),
    Check("declaration.generics:check_generics", when=declaration_conditions.has_generics, if_intact=True),
    Check("declaration.headers:check_headers", if_intact=True),
    Check("declaration.surface:check_surface", when=declaration_conditions.has_internal_lines, if_intact=True),
    Check("declaration.written_types:check_written_types", when=declaration_conditions.has_type_faults, if_intact=True),
    Check("doc.required:check_required", when=declaration_conditions.has_policies, if_intact=True),
    Check("doc.tags:check_tags", when=declaration_conditions.has_tags, if_intact=True),
    Check("effect.bodies:check_effects", when=conditions.bodies_with_limited_effects),
    Check("effect.clauses:check_effect_paths", when=conditions.has_effect_clauses),
    Check("error.classes:check_shapes"),
    Check("imports.export_lines:check_exports"),
    Check("imports.import_lines:check_imports"),
    Check("imports.policies:check_policies", when=declaration_conditions.has_policies, if_intact=True),
    Check("imports.undefined:check_types"),
    Check("injection.needs:check_injection", when=declaration_conditions.may_inject, if_intact=True),
    Check("interceptor.annotations:check_annotations", when=declaration_conditions.has_annotations, if_intact=True),
    Check("interceptor.next_uses:check_next", when=declaration_conditions.mentions_next, if_intact=True),
    Check("interceptor.shape:check_shapes", when=declaration_conditions.has_interceptors, if_intact=True),
    Check("interface.methods:check_interfaces", when=declaration_conditions.has_parents, if_intact=True),
    Check("name.redeclared:check_redeclarations", when=conditions.has_redeclarations),
    Check("signature.externs:check_externs"),
    Check("symbol.duplicates:check_duplicates"),
    Check("syntax.ignore_comments:check_ignore_comments", when=ignore_comments),
    Check("syntax.parse_errors:check_placement"),
    Check("syntax.parse_errors:check_syntax"),
    Check("syntax.unreadable:check_readable", when=conditions.is_unreadable),
    Check("test.assertions:check_assertions", when=declaration_conditions.has_assertions, if_intact=True),
    Check("test.suites:check_suites", when=declaration_conditions.has_suites, if_intact=True),
    Check("type_faults:check_types", when=conditions.ill_typed_bodies),
)

PACKAGE_CHECKS = (
    Check("descriptor.invalid_descriptor:check_descriptor", when=conditions.has_descriptor_faults),
    Check("descriptor.result_bounds:check_result_bounds", when=conditions.has_result_bounds),
    Check("error.classes:check_identities"),
    Check("imports.cycles:check_cycles", when=conditions.has_import_cycles),
    Check("imports.dependencies:check_dependencies"),
    Check("library.age:check_age", when=conditions.outdated_library),
    Check("imports.unexported:check_unexported_types"),
    Check("library.exports:check_libraries", when=conditions.has_libraries),
    Check("library.exports:check_unbuilt", when=conditions.has_unbuilt_libraries),
    Check("library.shipping:check_shipping", when=conditions.has_libraries_to_ship),
    Check("manifest.digest:check_digest"),
    Check("manifest.files:check_aliases"),
    Check("manifest.files:check_files"),
    Check("manifest.installing:check_installing"),
    Check("manifest.invalid_manifest:check_manifest"),
    Check("manifest.main_yaml:check_main_yaml", when=conditions.has_main_yaml),
    Check("manifest.settings:check_configuration"),
    Check("symbol.providers:check_providers", when=all_dependencies),
    Check("symbol.releases:check_releases"),
    Check("symbol.shared_symbols:check_shared_symbols", when=conditions.has_shared_symbols),
    Check("symbol.unpaired:check_unpaired", when=conditions.has_unpaired),
    Check("syntax.unreadable:check_tree", when=conditions.has_unread_parts),
    # These wait for libclang, which meanwhile loads in its own process.
    Check("header.definitions:check_definitions", when=conditions.has_definition_faults),
    Check("header.prototypes:check_headers", when=conditions.has_header_faults),
)
