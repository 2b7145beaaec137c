"""Descriptor entries from declarations, as JSON values."""

import re
from pathlib import Path
from typing import Any

from aug_lsp.codegen.symbols import NewSymbols, new_symbols
from aug_lsp.contract.kinds import BUFFER_KINDS, FORMS, KIND_OF_AUGUST_TYPE, Kind
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.native.bindings import identity_of
from aug_lsp.semantics.native.differences import effect_texts, spelling, written_ownership
from aug_lsp.syntax import nodes

Json = dict[str, Any]

_MODULE_NAME = re.compile(r"[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)


class NotDescribable(Exception):
    """No entry can match the declaration. The text says why."""


class EntryWriter:
    """Builds entries for the declarations of one file.

    Pass `symbols` only where the entries are not those that a check would read, as in a half-typed descriptor.
    """

    def __init__(self, snapshot: Snapshot, path: Path, symbols: NewSymbols | None = None) -> None:
        self._snapshot = snapshot
        self._path = path
        self._package = package_of(snapshot, path)
        self._symbols = symbols

    def entry(self, node: nodes.Extern | nodes.Resource) -> Json:
        if isinstance(node, nodes.Resource):
            return {"module": self._module(), "name": node.name.text, "release": self._symbol_of(node.name)}
        signature, name = node.signature, node.name.text
        if node.value_abi or node.annotations or signature.type_parameters:
            raise NotDescribable("it is generic, has an interceptor or uses the value ABI")
        result = self.result(signature.returns)
        error = self.error(signature.unless)
        if error is None and FORMS[Kind(result["kind"])].c_direct is None:
            raise NotDescribable("a function that returns a buffer or a resource needs an `unless` clause")
        params = [self.parameter(parameter) for parameter in signature.parameters.items]
        if len({param["name"] for param in params}) < len(params):
            raise NotDescribable("two of its parameters have one label")
        effects = {"uses": effect_texts(signature.uses), "changes": effect_texts(signature.changes)}
        return function_json(self._module(), name, self._symbol_of(node.name), params, result, error) | effects

    def parameter(self, parameter: nodes.Parameter) -> Json:
        view = self._view(parameter.type)
        if view["kind"] == Kind.VOID or parameter.resolve:
            raise NotDescribable(f"`{parameter.name.text}` is `void` or is resolved")
        if view["kind"] == Kind.RESOURCE:
            view["ownership"] = written_ownership(parameter).value
        elif parameter.ownership:
            raise NotDescribable(f"`{parameter.name.text}` is `{parameter.ownership.text}` but not a resource")
        return {"name": parameter.name.text, **view}

    def result(self, returns: nodes.Returns | None) -> Json:
        view = self._view(returns.type) if returns else {"kind": Kind.VOID.value}
        kind = Kind(view["kind"])
        if kind is Kind.UTF8_LIST:
            raise NotDescribable("a native function cannot return `List<string>`")
        if returns and (returns.own is not None) != (kind is Kind.RESOURCE):
            raise NotDescribable("a resource, and nothing else, is returned as `own`")
        return view | self._buffer_release(kind) if kind in BUFFER_KINDS else view

    def error(self, unless: nodes.Unless | None) -> str | None:
        if unless is None:
            return None
        identity = self._identity(unless.types[0], Form.CLASS) if len(unless.types) == 1 else None
        if identity is None:
            raise NotDescribable("`unless` must name exactly one error class of this package")
        return identity

    def _view(self, written: nodes.TypeName) -> Json:
        kind = KIND_OF_AUGUST_TYPE.get(spelling(written))
        resource = self._identity(written, Form.RESOURCE)
        if written.optional or not (kind or resource):
            raise NotDescribable(f"`{'optional ' * written.optional}{spelling(written)}` cannot cross into C")
        return {"kind": kind.value} if kind else {"kind": Kind.RESOURCE.value, "resource": resource}

    def _identity(self, written: nodes.TypeName, form: Form) -> str | None:
        symbol = scope(self._snapshot, self._path).get(written.name.text)
        if not isinstance(symbol, Symbol) or symbol.form is not form or written.arguments:
            return None
        identity = identity_of(self._package, symbol)
        return identity if identity and is_module_name(identity.rpartition(".")[0]) else None

    def _module(self) -> str:
        name = self._package.module_name(self._path)
        if not is_module_name(name):
            raise NotDescribable(f"a descriptor cannot name the module `{name}`; use only letters, digits and `_`")
        return name

    def _buffer_release(self, kind: Kind) -> Json:
        model = self._new_symbols().buffer_results[kind]
        return {"release": model.release, **({"releaseLength": True} if model.release_length else {})}

    def _symbol_of(self, name: nodes.Name) -> str:
        return self._new_symbols().by_identity[f"{self._module()}.{name.text}"]

    def _new_symbols(self) -> NewSymbols:
        return self._symbols or new_symbols(self._snapshot, self._package)


def function_json(module: str, name: str, symbol: str, params: list[Json], result: Json, error: str | None) -> Json:
    """A function's entry without effects, its keys in the customary order."""
    return {
        "module": module,
        "name": name,
        "symbol": symbol,
        "params": params,
        "result": result,
        **({"error": error} if error else {}),
        "callingConvention": "C",
        "status": "i32" if error else "direct",
        "uses": [],
        "changes": [],
        "thread": "caller",
        "retainsInputs": False,
    }


def is_module_name(text: str) -> bool:
    """Whether the text is valid as an entry's `module`."""
    return _MODULE_NAME.fullmatch(text) is not None
