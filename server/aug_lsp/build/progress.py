"""How a caller follows a build, and stops it."""

from collections.abc import Callable

from msgspec import Struct

from aug_lsp.process.supervisor import Cancelled


class Progress(Struct, frozen=True):
    """Both functions may be called from several threads."""

    say: Callable[[str], None] = lambda _: None
    """Gets each step, and the compiler's warnings. A build with nothing to do says nothing."""
    is_cancelled: Callable[[], bool] = lambda: False
    """Once it is true, the running tools are killed and the build raises `Cancelled`."""

    def stop_if_cancelled(self) -> None:
        if self.is_cancelled():
            raise Cancelled


QUIET = Progress()
