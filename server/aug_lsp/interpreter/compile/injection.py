"""Compiles `resolve`: what a call passes for an injected input, and the statement."""

from aug_lsp.base.text import Location
from aug_lsp.interpreter.compile.body import Body, failing
from aug_lsp.interpreter.runtime.exceptions import Invalid
from aug_lsp.interpreter.runtime.injector import compatible, key_of_input, key_of_type
from aug_lsp.interpreter.runtime.values import Code, Input
from aug_lsp.syntax import nodes


def injected(body: Body, wanted: Input, place: Location) -> Code:
    """What a call in `body` passes for a `resolve` input."""
    machine = body.machine
    if body.is_outermost:
        key = key_of_input(machine, wanted)
        return lambda _: machine.injector.resolve(key, place)
    found = compatible(machine, wanted, [item for item, _ in body.providers])
    if not found:
        message = f"this call needs a `resolve` input for `{wanted.label}`, and the caller has none to hand on"
        return failing(Invalid(message, place))
    return next(code for item, code in body.providers if item is found[0])


def resolved(body: Body, written: nodes.TypeName) -> Code:
    key, place = key_of_type(body.origin, written), body.locate(written)
    return lambda _: body.machine.injector.resolve(key, place)
