"""The signature and the documentation of an extern, for `inspect` and `help`."""

import keyword
from collections.abc import Sequence
from inspect import Parameter, Signature

from aug_lsp.api.resources import Resource
from aug_lsp.contract.entries import FunctionEntry
from aug_lsp.contract.kinds import Kind
from aug_lsp.ide.hover.declarations import add_doc, header
from aug_lsp.ide.hover.entry_facts import function_facts
from aug_lsp.ide.hover.page import Page
from aug_lsp.project.native import entries
from aug_lsp.project.packages import Package, module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.symbols import declarations
from aug_lsp.syntax.documentation import doc_comment

_PARAMETER_TYPES: dict[Kind, object] = {
    Kind.I64: int,
    Kind.I32: int,
    Kind.F64: float,
    Kind.BOOL: bool,
    Kind.UTF8: str,
    Kind.BYTES: bytes,
    Kind.F64_LIST: Sequence[float],
    Kind.UTF8_LIST: Sequence[str],
    Kind.RESOURCE: Resource,
}


def signature_of(entry: FunctionEntry, resource_type: type[Resource]) -> Signature:
    """A label that Python reserves, such as `lambda`, cannot be a parameter. `**labels` stands for those."""
    parameters = [
        Parameter(param.name, Parameter.KEYWORD_ONLY, annotation=_PARAMETER_TYPES[param.kind])
        for param in entry.params
        if not keyword.iskeyword(param.name)
    ]
    if len(parameters) < len(entry.params):
        name = "labels"
        while any(parameter.name == name for parameter in parameters):
            name += "_"
        parameters.append(Parameter(name, Parameter.VAR_KEYWORD))
    result_types = _PARAMETER_TYPES | {Kind.VOID: None, Kind.F64_LIST: list[float], Kind.RESOURCE: resource_type}
    return Signature(parameters, return_annotation=result_types[entry.result.kind])


def documentation_of(snapshot: Snapshot, package: Package, entry: FunctionEntry) -> str:
    """The declaration, its doc comment and its contract. Most authors comment only the wrapper, so that counts too."""
    path = package.module_path(entry.module)
    parsed, declared = module(snapshot, path), declarations(snapshot, path)
    extern, wrapper = declared[entry.name], declared.get(entry.name.removeprefix("_"))
    page = Page().code("augscript", header(parsed.source, extern))
    add_doc(page, doc_comment(parsed, extern) or (doc_comment(parsed, wrapper) if wrapper else None))
    return page.facts(function_facts(entry, entries(snapshot, package.root))).text().plain
