"""Exit statuses, which scripts rely on."""

CLEAN = 0
FAILED = 1
COULD_NOT_RUN = 2
INTERRUPTED = 130


class CannotRun(Exception):
    """Wrong usage, or a command that could not do its work. Its text goes to standard error."""
