"""A module for each group of methods. Handlers run on the worker thread, one at a time."""

from aug_lsp.lsp.handlers import (
    commands,
    configuring,
    documents,
    editing,
    hinting,
    lenses,
    lifecycle,
    reading,
    suggesting,
)

ROUTES = {
    method: route
    for module in (lifecycle, configuring, documents, reading, suggesting, editing, lenses, hinting, commands)
    for method, route in module.routes.items()
}
