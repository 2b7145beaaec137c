"""Descriptor entries from declarations, as JSON values."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from aug_lsp.base.memo import query
from aug_lsp.codegen.c.header import snake_case
from aug_lsp.contract.entries import View
from aug_lsp.contract.kinds import BUFFER_KINDS, FORMS, KIND_OF_AUGUST_TYPE, Kind
from aug_lsp.project.libraries import descriptor_symbols
from aug_lsp.project.native import entries, manifest
from aug_lsp.project.packages import Package, package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.imports import scope
from aug_lsp.semantics.names.symbols import Form, Symbol
from aug_lsp.semantics.native.bindings import identity_of
from aug_lsp.semantics.native.differences import effect_texts, spelling, written_ownership
from aug_lsp.syntax import nodes

Json = dict[str, Any]

_MODULE_NAME = re.compile(r"[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)
_BUFFER_WORDS = {Kind.UTF8: "text", Kind.BYTES: "bytes", Kind.F64_LIST: "values"}


class NotDescribable(Exception):
    """No entry can match the declaration. The text says why."""


class EntryWriter:
    """Builds entries for the declarations of one file, and records each value that it had to make up."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self._snapshot = snapshot
        self._path = path
        self._package = package_of(snapshot, path)
        self.defaults: list[str] = []
        """Each value that was made up, in words."""

    def function(self, node: nodes.Extern) -> Json:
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
        return {
            "module": self._module(),
            "name": name,
            "symbol": self._new_symbol(f"`{name}`: symbol", snake_case(name)),
            "params": params,
            "result": result,
            **({"error": error} if error else {}),
            "callingConvention": "C",
            "status": "i32" if error else "direct",
            "uses": effect_texts(signature.uses),
            "changes": effect_texts(signature.changes),
            "thread": "caller",
            "retainsInputs": False,
        }

    def resource(self, node: nodes.Resource) -> Json:
        name = node.name.text
        release = self._new_symbol(f"`{name}`: release", f"{snake_case(name)}_release")
        return {"module": self._module(), "name": name, "release": release}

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
        """The release that the package already uses for this kind, if there is one."""
        model = _buffer_results(self._snapshot, self._package).get(kind)
        if model is None:
            return {"release": self._new_symbol(f"`{kind}` results: release", f"{_BUFFER_WORDS[kind]}_release")}
        self.defaults.append(f"`{kind}` results: release `{model.release}`, as for the others")
        return {"release": model.release, **({"releaseLength": True} if model.release_length else {})}

    def _new_symbol(self, purpose: str, stem: str) -> str:
        prefix, taken = _symbol_style(self._snapshot, self._package)
        version = 1
        while (symbol := f"{prefix}{stem}_v{version}") in taken:
            version += 1
        self.defaults.append(f"{purpose} `{symbol}`")
        return symbol


def is_module_name(text: str) -> bool:
    """Whether the text is valid as an entry's `module`."""
    return _MODULE_NAME.fullmatch(text) is not None


@query
def _symbol_style(snapshot: Snapshot, package: Package) -> tuple[str, frozenset[str]]:
    """The prefix that most of the package's symbols share, else one made of its name; and the symbols in use."""
    symbols = frozenset(descriptor_symbols(snapshot, package.root))
    prefixes = Counter(
        "".join(f"{word}_" for word in words[:count])
        for words in (symbol.split("_") for symbol in symbols if symbol.isidentifier())
        for count in range(1, min(len(words) - 1, 3))
    )
    shared = [prefix for prefix, count in prefixes.items() if count > max(len(symbols) / 2, 1)]
    if shared:
        return max(shared, key=len), symbols
    found = manifest(snapshot, package.root)
    stem = re.sub(r"\W+", "_", ((found and found.name) or package.root.name).rpartition("/")[2], flags=re.ASCII)
    return f"aug_{stem.removeprefix('aug_')}_", symbols


@query
def _buffer_results(snapshot: Snapshot, package: Package) -> dict[Kind, View]:
    results = (entry.result for entry in reversed(entries(snapshot, package.root).functions))
    return {view.kind: view for view in results if view.release and not view.faulty}
