"""Everything that needs a POSIX system. The module imports anywhere."""

import os

from aug_lsp.host.evaluation.results import CannotEvaluate


def require_fork() -> None:
    if not hasattr(os, "fork"):
        raise CannotEvaluate("evaluation needs `fork`, which this system lacks; on Windows, run it under WSL")
