"""Retakes the README's screenshot: `make screenshot`."""

import tempfile
from pathlib import Path

from support.projects import copy_example, edit
from support.tools import REPOSITORY
from support.vscode import DARK, open_window

SETTINGS = {
    **DARK,
    "breadcrumbs.enabled": False,
    "editor.lightbulb.enabled": "off",
}

with tempfile.TemporaryDirectory() as folder:
    root = copy_example(Path(folder, "tensor"))
    edit(root / "src/api.aug", "_sum(Tensor", "_sum(own Tensor")
    with open_window(Path(folder), root, settings=SETTINGS, size=(1200, 640)) as editor:
        editor.root = root
        editor.open("src/api.aug")
        editor.has_errors(1)
        editor.command("View: Toggle Primary Side Bar Visibility")
        editor.sees(".view-line", "= Tensor [5.0, 7.0, 9.0]")
        editor.page.keyboard.press("F8")
        editor.sees(".marker-widget", "handed over")
        editor.page.wait_for_timeout(1000)
        editor.page.screenshot(path=REPOSITORY / "docs/screenshot.png")
