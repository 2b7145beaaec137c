"""What generic calls and catches may not do. In each case `[[text|code]]` marks the one finding."""

import pytest

from support.flow import check_marked

DECLARATIONS = """
error Wrapped<E>(E cause)
error Many<E>(List<E> causes)
error Maybe<E>(optional E cause)
error Tagged<E>(int tag)
Long<E>(E cause) implements Error { pass }
interface Trouble extends Error { pass }
each<T>(List<T> items) { pass }
"""


@pytest.mark.parametrize(
    "caught",
    [
        "Trouble",
        "Wrapped<Error>",
        "Wrapped<FileError>",
        "Wrapped<Wrapped<BoxError>>",
        "[[Wrapped<int>|type/generic-catch: `int` is neither]]",
        "[[Wrapped<Trouble>|type/generic-catch: `Trouble` is neither]]",
        "[[Wrapped<T>|type/generic-catch: `T` is a type parameter]]",
        "[[T|type/generic-catch: it is a type parameter]]",
        "[[Wrapped<optional FileError>|type/generic-catch: is optional]]",
        "[[Many<FileError>|type/generic-catch: plain field]]",
        "[[Maybe<FileError>|type/generic-catch: plain field]]",
        "[[Tagged<FileError>|type/generic-catch: plain field]]",
        "[[Wrapped<Long<FileError>>|type/generic-catch: not declared with `error`]]",
    ],
)
def test_a_catch_needs_a_type_that_stored_values_show(caught):
    check_marked(DECLARATIONS, f"top<T implements Error>() {{ try {{ pass }} catch {caught} problem {{ pass }} }}")


@pytest.mark.parametrize(
    "code",
    [
        "each(items=[2.5, 1])",
        "each<float>(items=[1, 2.5])",
        "mixed = [1, 2.5]; each(items=mixed)",
        "each(items=[1, null])",
        "each(items=[1, [[2.5|type/items]], 3])",
    ],
)
def test_the_first_item_settles_a_type_argument(code):
    check_marked(DECLARATIONS, f"top() {{ {code} }}")
