"""The assertions that a run has made."""

from aug_lsp.base.text import Location
from aug_lsp.interpreter.runtime.exceptions import Thrown, builtin_error_class
from aug_lsp.interpreter.runtime.values import Instance


class FailedAssertion(Thrown):
    def __init__(self, message: str, place: Location, notes: list[tuple[Location, str]]) -> None:
        super().__init__(Instance(builtin_error_class("AssertionError"), []), place, message)
        self.notes = notes


class Assertions:
    """Catching a failed assertion does not rescue its case, so they are counted here."""

    def __init__(self) -> None:
        self.count = 0
        self.first_failure: FailedAssertion | None = None

    def fail(self, message: str, place: Location, notes: list[tuple[Location, str]]) -> FailedAssertion:
        failure = FailedAssertion(f"assertion failed: {message}", place, notes)
        self.first_failure = self.first_failure or failure
        return failure
