"""Compiles destructuring patterns, and the tests of `match` arms and `catch` clauses."""

from collections.abc import Callable
from typing import Any, TypeAlias

from aug_lsp.base.text import Location
from aug_lsp.base.wording import closest, did_you_mean
from aug_lsp.interpreter.compile.body import Body
from aug_lsp.interpreter.runtime.exceptions import Fatal, Invalid, Unsupported
from aug_lsp.interpreter.runtime.values import Frame, Instance, Table, equal, type_name
from aug_lsp.semantics.names.symbols import Builtin, Form, stored_name
from aug_lsp.syntax import nodes

Binder: TypeAlias = Callable[[Frame, Any], None]
Test: TypeAlias = Callable[[Any], bool]


def binder(body: Body, pattern: nodes.Pattern) -> Binder:
    """Compile code that takes a value apart and stores the parts in the pattern's variables."""
    place = body.locate(pattern)
    if isinstance(pattern, nodes.Name):
        slot = body.slot_of(pattern)

        def bind_name(frame: Frame, value: Any) -> None:
            frame[slot] = value

        return bind_name
    if isinstance(pattern, nodes.RecordPattern):
        fields = [(field.name.text, binder(body, field.pattern or field.name)) for field in pattern.fields]

        def bind_fields(frame: Frame, value: Any) -> None:
            for name, bind in fields:
                index = field_index(value, name, place)
                bind(frame, value.fields[index])

        return bind_fields
    items = [binder(body, item) for item in pattern.items]

    def bind_items(frame: Frame, value: Any) -> None:
        if type(value) is not tuple or len(value) != len(items):
            found = f"one of {len(value)}" if type(value) is tuple else f"`{type_name(value)}`"
            raise Invalid(f"this pattern needs a tuple of {len(items)}, not {found}", place)
        for bind, item in zip(items, value, strict=True):
            bind(frame, item)

    return bind_items


def field_index(value: Any, name: str, place: Location) -> int:
    fields = value.cls.fields if type(value) is Instance else {}
    index = fields.get(name)
    if index is None:
        raise Invalid(f"`{type_name(value)}` has no field `{name}`{did_you_mean(closest(name, fields))}", place)
    if value.released:
        raise Fatal(f"this `{value.cls.name}` is used after its release", place)
    return index


def items_of(value: Any, place: Location) -> list[Any]:
    """The items that a loop visits. They are copied, so that changes in the loop's body do not affect it."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Table):
        return value.items()
    raise Invalid(f"`for` needs a collection, not `{type_name(value)}`", place)


def arm_test(body: Body, when: nodes.When) -> Test:
    if when.constant is not None:
        constant = when.constant.value
        return lambda value: equal(value, constant)
    if when.type is not None:
        return _class_test(body, when.type, with_arguments=False)
    return (lambda value: value is not None) if when.name else (lambda _: True)


def catch_test(body: Body, written: nodes.TypeName) -> Test:
    return (lambda _: True) if written.name.text == "Error" else _class_test(body, written, with_arguments=True)


def _class_test(body: Body, written: nodes.TypeName, *, with_arguments: bool) -> Test:
    try:
        meaning = body.origin.require(written.name)
    except Unsupported:
        # No value can have a type that the interpreter does not support.
        return lambda _: False
    if isinstance(meaning, Builtin):
        return lambda value: type_name(value) == meaning.name
    if meaning.form not in (Form.CLASS, Form.RECORD):
        return lambda _: False
    cls = body.machine.class_of(meaning)
    carriers: list[tuple[int, Test]] = []
    if with_arguments and cls.node is not None and cls.node.header is not None:
        parameters = (parameter.name.text for parameter in cls.node.type_parameters)
        for parameter, argument in zip(parameters, written.arguments, strict=False):
            fields = [field for field in cls.node.header.items if field.type.name.text == parameter]
            # A type parameter of the catching function is erased, and so fits anything.
            if fields and body.origin.meaning(argument.name.text):
                test = catch_test(body, argument)
                carriers += [(cls.fields[stored_name(field)], test) for field in fields]
    return lambda value: (
        type(value) is Instance and value.cls is cls and all(fits(value.fields[index]) for index, fits in carriers)
    )
