"""A module for each group of LSP methods. Importing one adds its handlers to the tables in `lsp/routing.py`.

Handlers run on the worker thread, one at a time.
"""

# ruff: noqa: F401
from aug_lsp.lsp.handlers import (
    auditing,
    building,
    code_lenses,
    commands,
    completion,
    configuration,
    documents,
    editing,
    evaluation,
    hierarchy,
    inlay_hints,
    lifecycle,
    navigation,
    semantic_tokens,
    tracing,
    trust,
)
