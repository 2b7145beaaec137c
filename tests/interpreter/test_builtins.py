"""The interpreter implements exactly the built-ins that the checker declares."""

import inspect

import pytest

from aug_lsp.interpreter.builtins import functions, methods
from aug_lsp.interpreter.compile.interpreter import SPECIAL_CALLS
from aug_lsp.semantics.names.symbols import BUILTIN_ERRORS, BUILTIN_FUNCTIONS, BUILTIN_TYPES
from aug_lsp.semantics.types.builtins import FUNCTIONS, SHAPES
from support.running import evaluate, output


def test_every_declared_name_is_reserved_and_every_reserved_function_is_declared():
    assert BUILTIN_FUNCTIONS <= FUNCTIONS.keys() <= BUILTIN_FUNCTIONS | BUILTIN_TYPES
    assert SHAPES.keys() <= BUILTIN_TYPES


def test_the_functions_match():
    implemented = [*functions.IMPLEMENTATIONS, *BUILTIN_ERRORS, *(SPECIAL_CALLS.keys() - {"next"})]
    assert sorted(implemented) == sorted(FUNCTIONS.keys() - functions.WEB_LAYER)


def test_the_methods_match():
    declared = {owner: set(shape.methods) for owner, shape in SHAPES.items() if owner not in functions.WEB_LAYER}
    implemented = {owner: set(table) for owner, table in methods.IMPLEMENTATIONS.items()}
    assert implemented == {owner: names for owner, names in declared.items() if names}


def test_each_implementation_takes_the_declared_arguments():
    pairs = [(FUNCTIONS[name], function) for name, function in functions.IMPLEMENTATIONS.items()]
    for owner, table in methods.IMPLEMENTATIONS.items():
        pairs += [(SHAPES[owner].methods[name], function) for name, function in table.items()]
    for declared, function in pairs:
        if inspect.isfunction(function):
            _, *taken = inspect.signature(function).parameters.values()
            is_variadic = [item.kind is item.VAR_POSITIONAL for item in taken]
            assert is_variadic == [item.variadic for item in declared.parameters], declared.name


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("a = 1; (List<int>(a, 2).length(), Set<int>(a, a).length(), Tuple<int, int>(a, 2))", "(2, 1, (1, 2))"),
        (
            "[Map<int, int>().contains(key=1), Set<int>().contains(value=1), {1: 2}.contains(key=1)]",
            "[false, false, true]",
        ),
        ("float n = 3; n.isFinite()", "true"),
    ],
)
def test_calls(code, shown):
    assert evaluate(code) == shown


def test_only_an_int_that_was_widened_has_the_methods_of_float():
    assert output("float wide = 3\nprint(value=wide.isFinite())") == "true"
    assert evaluate("n = 3; n.isFinite()") == "name/no-member: `int` has no method `isFinite`"
