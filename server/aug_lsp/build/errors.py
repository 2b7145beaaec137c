"""The two ways in which a build can fail. Each text is a lower-case sentence for the user."""

from collections.abc import Sequence

from aug_lsp.base.diagnostics import Diagnostic


class CannotBuild(Exception):
    """The machine lacks something, or the settings are wrong. The code itself may be fine."""


class BuildFailed(Exception):
    """The compiler, the linker or the `build` command reported errors."""

    def __init__(self, findings: Sequence[Diagnostic]) -> None:
        super().__init__(f"the library does not build: {findings[0].message}")
        self.findings = tuple(findings)
