"""The exceptions of loading a library and calling it."""

from aug_lsp.contract.entries import FunctionEntry


class NativeError(Exception):
    """A function failed with the error that its entry declares."""

    def __init__(self, code: int, message: str, entry: FunctionEntry) -> None:
        super().__init__(code, message, entry)
        self.code = code
        self.message = message
        self.entry = entry

    def __str__(self) -> str:
        return f"{self.message} (code {self.code})"

    def __repr__(self) -> str:
        return f"NativeError(code={self.code}, message={self.message!r})"


class NativeContractError(Exception):
    """An argument or a result broke the calling contract, such as a released handle or text that is not UTF-8."""


class WrongArgument(NativeContractError, TypeError):
    """An argument has the wrong type for its parameter."""


class Unavailable(Exception):
    """A library cannot be loaded, or a function cannot be called. The text gives the reason."""


class BrokenLibrary(Unavailable):
    """A library for this machine is damaged, or needs something that is not there. No program could use it."""
