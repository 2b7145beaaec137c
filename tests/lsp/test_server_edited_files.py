"""Every file that the server may edit is one that it asks editors to send, and its edits carry that file's version."""

import json

import pytest

from support.lsp import Editor, path_of, uri_of
from support.projects import copy_example, edit, write

SYMBOL = "aug_torch_tensor_sum_v1"
QUIET = {"liveEvaluation": False}
WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 10_000, "character": 0}}


def belongs(editor, path):
    return editor.request("augLsp/belongs", {"uri": uri_of(path)})["belongs"]


def edited_files(change):
    return {path_of(each["textDocument"]["uri"]) for each in change["documentChanges"]}


def renaming(editor, path, name):
    return editor.request("textDocument/rename", {**editor.at(path, f"|{SYMBOL}"), "newName": name})


def test_a_c_symbol_is_renamed_in_the_unsaved_text_of_every_file_that_has_it(tmp_path):
    root = copy_example(tmp_path / "tensor")
    header = root / "native/include/aug_torch.h"
    prototype = next(line for line in header.read_text().splitlines() if SYMBOL in line)
    edit(header, prototype, '#include "../../shared/sum.inc"')
    others = [write(root / "shared/sum.inc", prototype + "\n"), root / "native/src/adapter.cpp"]
    others += [write(root / "native" / name, f"// {SYMBOL}\n") for name in ("src/lib.rs", "a.c", "a.zig", "a.map")]
    with Editor(root, options=QUIET) as editor:
        descriptor = editor.open(root / "native.abi.json")
        files = edited_files(renaming(editor, descriptor, "aug_total"))
        assert files >= set(others)
        assert [path for path in files if not belongs(editor, path)] == []

        for path in others:
            editor.change(editor.open(path), "// unsaved\n" + editor.text(path))
        before = dict(editor.texts)
        for name in ("aug_total", "aug_again"):
            editor.apply(renaming(editor, descriptor, name))
            for path, text in before.items():
                assert editor.text(path) == text.replace(SYMBOL, name)
                editor.change(path, text)


def test_a_fix_edits_the_unsaved_text_of_package_json(tmp_path):
    root = copy_example(tmp_path / "tensor")
    manifest = json.loads((root / "aug-package.json").read_text())
    npm = write(root / "package.json", json.dumps({"name": manifest["name"], "version": "9.9.9"}))
    with Editor(root, options=QUIET) as editor:
        assert belongs(editor, npm)
        editor.change(editor.open(npm), "\n\n" + editor.text(npm))
        editor.open(root / "aug-package.json")
        actions = [action for path in list(editor.texts) for action in editor.actions(path, WHOLE)]
        editor.perform(next(action for action in actions if action["title"].endswith("in package.json")))
        assert json.loads(editor.text(npm))["version"] == manifest["version"]


@pytest.mark.parametrize(("name", "text"), [("native/src/more.cpp", "int lo|cal;\n"), ("package.json", '{"na|me": 1}')])
def test_the_rest_of_such_a_file_is_left_to_its_own_server(tmp_path, name, text):
    root = copy_example(tmp_path / "tensor")
    with Editor(root, options=QUIET) as editor:
        path = editor.open(write(root / name, text.replace("|", "")))
        place = {**editor.at(path, text), "context": {"includeDeclaration": True}}
        for method in ("hover", "definition", "references", "documentHighlight", "prepareRename"):
            assert not editor.request(f"textDocument/{method}", place), method
        for method in ("signatureHelp", "documentSymbol", "foldingRange", "codeLens"):
            assert not editor.request(f"textDocument/{method}", editor.at(path, text)), method
        assert editor.request("textDocument/completion", editor.at(path, text))["items"] == []
        assert editor.hints(path) == []


def test_in_an_adapter_the_server_answers_only_about_the_contract(tmp_path):
    root = copy_example(tmp_path / "tensor")
    with Editor(root, options=QUIET) as editor:
        adapter = editor.open(root / "native/src/adapter.cpp")
        right = editor.text(adapter) + "\nthis is no C++;\n"
        editor.change(adapter, right.replace("release_v1(double *values", "release_v1(float *values"))
        editor.checked(adapter)
        (found,) = editor.findings(adapter)
        assert (found["code"], editor.under(adapter, found["range"])) == ("header/definition", "float *values")
        (fix,) = (each for each in editor.actions(adapter, found["range"]) if "definition to" in each["title"])
        editor.perform(fix)
        assert (editor.text(adapter), editor.checked(adapter)) == (right, [])

        own = editor.at(adapter, "delete[] val|ues")
        asked = ("hover", "completion", "signatureHelp", "definition", "implementation", "documentHighlight")
        answers = [editor.request(f"textDocument/{method}", own) for method in asked]
        answers += [editor.request(f"textDocument/{each}", own) for each in ("documentSymbol", "foldingRange")]
        assert [answer for answer in answers if answer and answer.get("items", True)] == []
        assert "Source: Verified" in str(editor.request("textDocument/hover", editor.at(adapter, "aug_probe_l|ive_t")))
