"""Semantic tokens, the call hierarchy, placeholders and highlighting in VS Code."""

import json
import re
import zipfile

from support.projects import copy_example, write
from support.vscode import open_editor


def other_grammar(folder, publisher):
    """Stands in for the language's own extension. VS Code loads extensions by name, and the last grammar wins."""
    manifest = {
        "name": "augscript",
        "publisher": publisher,
        "version": "1.0.0",
        "engines": {"vscode": "^1.91.0"},
        "contributes": {
            "languages": [{"id": "augscript", "extensions": [".aug"]}],
            "grammars": [{"language": "augscript", "scopeName": "source.augscript", "path": "grammar.json"}],
        },
    }
    grammar = {"scopeName": "source.augscript", "patterns": [{"match": r"\bimport\b", "name": "keyword.control.other"}]}
    with zipfile.ZipFile(folder / "other.vsix", "w") as package:
        package.writestr("extension/package.json", json.dumps(manifest))
        package.writestr("extension/grammar.json", json.dumps(grammar))
    return folder / "other.vsix"


def place_of(path, text):
    before = path.read_text().partition(text)[0].split("\n")
    return len(before), len(before[-1]) + 1


def sees_highlighting(editor, api, scope):
    native_call = editor.page.locator(".view-line span.mtki", has_text="_sum").first
    editor.expect(native_call).to_be_visible()
    editor.go_to(*place_of(api, "mport Tensor"))
    editor.command("Developer: Inspect Editor Tokens and Scopes")
    inspector = editor.sees(".token-inspect-widget", "keyword.")
    editor.expect(inspector).to_contain_text(re.compile(rf"{re.escape(scope)}(?!script)"))
    editor.page.keyboard.press("Escape")


def test_highlighting_when_the_other_grammar_loads_last(tmp_path):
    root = copy_example(tmp_path / "tensor")
    with open_editor(tmp_path, root, "src/api.aug", extensions=[other_grammar(tmp_path, "zzz")]) as editor:
        sees_highlighting(editor, root / "src/api.aug", "source.augscript")


def test_tokens_calls_and_placeholders_when_our_grammar_loads_last(tmp_path):
    root = copy_example(tmp_path / "tensor")
    api = root / "src/api.aug"
    write(root / "src/more.aug", "extern C _twice(int n) returns int\n")
    with open_editor(tmp_path, root, "src/api.aug", extensions=[other_grammar(tmp_path, "aaa")]) as editor:
        keys = editor.page.keyboard

        def complete_below(path, text, typed, label):
            editor.go_to(*place_of(path, text))
            keys.press("End")
            keys.press("Enter")
            keys.type(typed)
            keys.press("Control+Space")
            editor.sees(".suggest-widget .monaco-list-row", label).click()

        sees_highlighting(editor, api, "source.aug")

        editor.go_to(*place_of(api, "_sum(tensor)"))
        editor.command("Peek Call Hierarchy")
        editor.sees(".peekview-widget .monaco-list-row", "sum")
        editor.page.locator(".peekview-widget [aria-label^='Show Outgoing Calls']").click()
        editor.sees(".peekview-widget .monaco-list-row", "aug_torch_tensor_sum_v1")
        keys.press("Escape")

        complete_below(api, "return _sum", "_ad", "_add")
        editor.sees(".view-line", "_add(left=left, right=right)")
        keys.press("Escape")

        editor.open("native.abi.json")
        complete_below(root / "native.abi.json", '"functions"', "", "more._twice")
        entry = editor.sees(".view-line", '"name": "_twice"')
        editor.expect(entry).to_have_text(re.compile(r'^\s{6}"name"'))
