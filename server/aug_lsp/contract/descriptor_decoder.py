"""Decodes the parts of a descriptor that are valid. It mirrors `schemas/native.abi.schema.json`."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Raw
from msgspec.json import Decoder

from aug_lsp.contract.entries import FunctionEntry, ResourceEntry, View
from aug_lsp.contract.json.decoding import ABSENT, MOST_ITEMS, Closed, decoded_text, pattern_at, require
from aug_lsp.contract.json.parser import MAX_SAFE_INTEGER
from aug_lsp.contract.kinds import BUFFER_KINDS, FORMS, Kind, Ownership

Identifier = Annotated[str, pattern_at("descriptor", "$defs", "identifier")]
Module = Annotated[str, pattern_at("descriptor", "$defs", "module")]
ErrorClass = Annotated[str, pattern_at("descriptor", "$defs", "function", "properties", "error")]
Text = Annotated[str, pattern_at("descriptor", "$defs", "text")]
Bound = Annotated[int, Meta(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)]

_INTEGERS = frozenset({Kind.I64, Kind.I32})


class Parameter(Closed):
    name: Identifier
    kind: Kind
    resource: Text = ABSENT
    ownership: Ownership = ABSENT
    minimum: Bound = ABSENT
    maximum: Bound = ABSENT

    def __post_init__(self) -> None:
        require(
            self.kind != "void",
            (self.kind == "resource") == (self.resource is not None) == (self.ownership is not None),
            self.kind in _INTEGERS or self.minimum is self.maximum is None,
        )

    def view(self) -> View:
        return View(self.kind, self.name, self.resource, self.ownership, None, False, self.minimum, self.maximum)


class Result(Closed):
    kind: Kind
    resource: Text = ABSENT
    release: Identifier = ABSENT
    release_length: bool = ABSENT
    minimum: Bound = ABSENT
    maximum: Bound = ABSENT

    def __post_init__(self) -> None:
        require(
            self.kind != "utf8-list",
            (self.kind == "resource") == (self.resource is not None),
            (self.kind in BUFFER_KINDS) == (self.release is not None),
            self.kind in BUFFER_KINDS or self.release_length is None,
            self.kind in _INTEGERS or self.minimum is self.maximum is None,
        )

    def view(self) -> View:
        has_length = bool(self.release_length)
        return View(self.kind, "", self.resource, None, self.release, has_length, self.minimum, self.maximum)


class Function(Closed):
    module: Module
    name: Identifier
    symbol: Identifier
    params: Annotated[list[Raw], MOST_ITEMS]
    result: Raw
    status: Literal["i32", "direct"]
    calling_convention: Literal["C"]
    uses: Annotated[tuple[Text, ...], MOST_ITEMS]
    changes: Annotated[tuple[Text, ...], MOST_ITEMS]
    thread: Literal["caller"]
    retains_inputs: bool
    error: ErrorClass = ABSENT
    worker_safe: bool = ABSENT


class Resource(Closed):
    module: Module
    name: Identifier
    release: Identifier


class Root(Closed):
    """Its entries are decoded one by one, so that a bad one costs the others nothing."""

    format: Literal[1]
    profile: Literal["aug-native-abi-1"]
    resources: Annotated[list[Any], MOST_ITEMS]
    functions: Annotated[list[Any], MOST_ITEMS]


_PARAMETER, _RESULT, _FUNCTION, _RESOURCE = Decoder(Parameter), Decoder(Result), Decoder(Function), Decoder(Resource)


def decode_resource(text: bytes, index: int) -> ResourceEntry | None:
    found = decoded_text(text, _RESOURCE)
    return ResourceEntry(index, found.module, found.name, found.release) if found else None


def decode_function(text: bytes, index: int) -> FunctionEntry | None:
    found = decoded_text(text, _FUNCTION)
    if found is None or found.retains_inputs or (found.status == "i32") != (found.error is not None):
        return None
    params = tuple([view for param in found.params if (view := _view(bytes(param), _PARAMETER))])
    result = _view(bytes(found.result), _RESULT)
    if len(params) < len(found.params) or not result or (found.status == "direct" and not FORMS[result.kind].c_direct):
        return None
    return FunctionEntry(
        index,
        found.module,
        found.name,
        found.symbol,
        params,
        result,
        found.status,
        found.error,
        found.uses,
        found.changes,
        bool(found.worker_safe),
    )


# Most parameters and results of a large library are written many times over.
@lru_cache(maxsize=2048)
def _view(text: bytes, decoder: Decoder[Any]) -> View | None:
    found = decoded_text(text, decoder)
    return found.view() if found else None
