"""A rule: its code, its severity and its manual page."""

from collections.abc import Iterable

from msgspec import Struct

from aug_lsp.base.diagnostics import Diagnostic, Fix, Note, Severity
from aug_lsp.base.text import Location


class Rule(Struct, frozen=True):
    """One code with its manual page, which is Markdown under four fixed headings.

    "What it finds" opens with a one-line summary. "Why it matters" and "Example" follow. "Fix" opens with "None.",
    "Safe.", "Unsafe." or "Sometimes safe.", and if there is a fix, the example must be a case that offers it.

    A page's example is one or more `diff` blocks, each starting with `--- path`, about the files of examples/tensor.
    The `-` side has the fault and the `+` side mends it, and the tests try both: where the `+` side's lines occur in
    the file, the `-` side's replace them; otherwise each side is appended to the file, which may be a new one.
    """

    code: str
    severity: Severity
    manual: str

    def at(
        self,
        location: Location,
        message: str,
        *,
        related: Iterable[Note] = (),
        fixes: Iterable[Fix | None] = (),
        help: str | None = None,
        severity: Severity | None = None,
    ) -> Diagnostic:
        """A finding of this rule. A fix that turned out not to exist may be given as None."""
        offered = tuple(fix for fix in fixes if fix is not None and fix.edits)
        return Diagnostic(self.code, severity or self.severity, location, message, tuple(related), offered, help)
