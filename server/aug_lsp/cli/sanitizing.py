"""`--sanitize`: the build that it asks for, and the check that it took effect."""

import sys
from collections.abc import Iterable
from pathlib import Path

from aug_lsp.build.recipe import Variant
from aug_lsp.cli.exit_status import CannotRun
from aug_lsp.cli.terminal import printable, shown_path
from aug_lsp.evaluation.session import Session
from aug_lsp.project.layout import SETTINGS

# Only clang counts a float that does not fit its integer under `undefined`.
_SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow"


def sanitized_build() -> Variant:
    if sys.platform != "linux":
        raise CannotRun("--sanitize is available only on Linux")
    # clang leaves the runtime out of a shared library, so its symbols are undefined there.
    return Variant("sanitize", (_SANITIZERS, "-fno-omit-frame-pointer"), (_SANITIZERS,), allows_undefined=True)


def require_sanitized(session: Session, modules: Iterable[Path]) -> None:
    """Refuses a run in which no library is sanitized, and names those that are not, so that a pass is not misread."""
    libraries: dict[Path, tuple[str, ...]] = {}
    for module in dict.fromkeys(modules):
        if session.prepare(module):
            # The run itself reports a build that failed.
            return
        libraries |= session.sanitizer_runtimes(module)
    if not any(libraries.values()):
        raise CannotRun(
            f"--sanitize applies to a library that aug-lsp compiles; set `sources` in {SETTINGS}, "
            "or build yours with -fsanitize=address,undefined"
        )
    for path in (path for path, runtimes in libraries.items() if not runtimes):
        print(f"Not sanitized, since it is not built from `sources`: {printable(shown_path(path))}", file=sys.stderr)
