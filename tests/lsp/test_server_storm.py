"""Whatever happens in whatever order, the editor ends up with what a fresh check finds."""

import random

import pytest

from support.lsp import Editor, checked_on_disk, uri_of
from support.projects import copy_example, write

AT_A_PLACE = ["hover", "completion", "definition", "documentHighlight", "signatureHelp", "prepareRename", "references"]
ON_A_FILE = ["documentSymbol", "foldingRange", "codeLens", "inlayHint", "codeAction"]
PIECES = ["", "\n", "\r\n", "(", '"', "own ", "é𝄞", "int", "Tensor", "    ", "// >>> 1 + 1\n", "}"]


@pytest.mark.parametrize(("seed", "encoding"), [(1, "utf-16"), (2, "utf-8")])
def test_a_storm_ends_with_the_findings_of_a_fresh_check(tmp_path, seed, encoding):
    top, chance = tmp_path.resolve(), random.Random(seed)
    originals = {}
    for name in ("one", "two"):
        root = copy_example(top / name)
        originals |= {path: path.read_bytes() for path in sorted([*root.glob("src/*.aug"), *root.glob("*.json")])}
    files = list(originals)
    with Editor(top, encoding=encoding) as editor:
        for _ in range(250):
            path = chance.choice(files)
            event = chance.choices([_type, _ask, _close, _move, _delete, _restore], [10, 10, 2, 1, 1, 2])[0]
            event(editor, chance, path, originals)
            if chance.random() < 0.2:
                editor.request("augLsp/status", {"uri": uri_of(path)})

        for path in list(editor.texts):
            editor.save(path)
        editor.settings = {"liveEvaluation": False}
        editor.notify("workspace/didChangeConfiguration", {"settings": editor.settings})
        expected = checked_on_disk(top)
        assert expected
        editor.until(lambda: editor.all_findings() == expected)


def _type(editor, chance, path, originals):
    if path not in editor.texts:
        editor.open(path, None if path.exists() else "")
    text = editor.texts[path]
    start = chance.randint(0, len(text))
    editor.change(path, text[:start] + chance.choice(PIECES) + text[start + chance.choice([0, 0, 1, 9]) :])


def _ask(editor, chance, path, originals):
    place = {"line": chance.randint(0, 90), "character": chance.randint(0, 60)}
    span = {"start": {"line": 0, "character": 0}, "end": place}
    context = {"diagnostics": [], "includeDeclaration": True}
    params = {**editor.about(path), "position": place, "range": span, "context": context}
    number = editor.begin(f"textDocument/{chance.choice(AT_A_PLACE + ON_A_FILE)}", params)
    if chance.random() < 0.4:
        editor.notify("$/cancelRequest", {"id": number})


def _close(editor, chance, path, originals):
    if path in editor.texts:
        if chance.random() < 0.5:
            editor.save(path)
        editor.close(path)


def _move(editor, chance, path, originals):
    if path.suffix == ".aug" and path.exists():
        _close(editor, chance, path, originals)
        moved = path.with_stem(f"moved{chance.randint(0, 2)}")
        files = {"files": [{"oldUri": uri_of(path), "newUri": uri_of(moved)}]}
        editor.begin("workspace/willRenameFiles", files)
        path.replace(moved)
        editor.notify("workspace/didRenameFiles", files)


def _delete(editor, chance, path, originals):
    path.unlink(missing_ok=True)
    editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": uri_of(path), "type": 3}]})


def _restore(editor, chance, path, originals):
    """Behind the server's back."""
    write(path, originals[path])
