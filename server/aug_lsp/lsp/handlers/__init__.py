"""A module for each group of methods. Handlers run on the worker thread, one at a time."""

from aug_lsp.lsp.handlers import (
    code_lenses,
    commands,
    completion,
    configuration,
    documents,
    editing,
    inlay_hints,
    lifecycle,
    navigation,
)

ROUTES = {
    method: route
    for module in (
        lifecycle,
        configuration,
        documents,
        navigation,
        completion,
        editing,
        code_lenses,
        inlay_hints,
        commands,
    )
    for method, route in module.routes.items()
}
