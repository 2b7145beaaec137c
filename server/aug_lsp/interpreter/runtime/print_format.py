"""Formats values for `print` and string interpolation, exactly as compiled August does."""

from typing import Any

from aug_lsp.base.text import Location
from aug_lsp.ffi.handles import Handle
from aug_lsp.interpreter.runtime.exceptions import Invalid, Unsupported
from aug_lsp.interpreter.runtime.natives import Natives
from aug_lsp.interpreter.runtime.repr import scalar_text
from aug_lsp.interpreter.runtime.values import VOID, Instance, Table, type_name


def printed(value: Any, natives: Natives) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, Instance):
        return f"<{value.cls.type_id}>"
    if isinstance(value, Handle):
        return f"<{natives.resource_of(value).type_id}>"
    if isinstance(value, Table) and value.kind is None:
        raise Unsupported("printing an empty `{}` is not supported where no declaration makes it a Set or a Map")
    if value is VOID:
        raise Invalid("there is no value to print")
    text = scalar_text(value)
    return f"<{type_name(value)}>" if text is None else text


def interpolated(value: Any, place: Location) -> str:
    text = f"{value:.17g}" if isinstance(value, float) else scalar_text(value)
    if text is None:
        raise Invalid(f"`{type_name(value)}` cannot be put into text", place)
    return text
