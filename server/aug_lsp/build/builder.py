"""Brings a project's library up to date, from its `sources` or with its `build` command."""

import os
from pathlib import Path

from aug_lsp.base.signals import deferred_signals
from aug_lsp.build import cache, toolchain
from aug_lsp.build.errors import BuildFailed, CannotBuild
from aug_lsp.build.incremental import compile_library
from aug_lsp.build.progress import QUIET, Progress
from aug_lsp.build.recipe import PLAIN, Recipe, Variant

_RUNNING_VARIABLE = "AUG_LSP_BUILDING"
"""Lists the projects whose `build` commands led to this process."""


def build(recipe: Recipe, variant: Variant = PLAIN, progress: Progress = QUIET) -> Path | None:
    """The library, or None after a command: the `library` setting names its result, and no variant applies to it.

    This runs the project's code, so the caller must have the user's consent.
    Raises `BuildFailed`, `CannotBuild` or `Cancelled`.
    """
    # The tools run in sessions of their own, so they must be killed before a signal ends this process.
    with deferred_signals(interrupt=True):
        if recipe.command is None:
            return compile_library(recipe, variant, progress)
        _run_command(recipe, recipe.command, progress)
        return None


def _run_command(recipe: Recipe, command: str, progress: Progress) -> None:
    running, key = os.environ.get(_RUNNING_VARIABLE, ""), cache.digest(recipe.root)
    if key in running.split():
        raise CannotBuild("the `build` command runs aug-lsp, which would run it again; give that aug-lsp `--library`")
    with cache.locked(cache.project_folder(recipe.root), progress):
        progress.say(f"Running `{command}`")
        environment = {_RUNNING_VARIABLE: f"{running} {key}"}
        output = toolchain.run_tool(["/bin/sh", "-c", command], recipe.root, progress, environment)
    if output.status:
        from aug_lsp.build.compiler_output import command_findings

        raise BuildFailed(command_findings(recipe, output))
