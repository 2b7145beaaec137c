"""Each editor feature arrives in the client's positions and formats. What they say is tested in tests/ide."""

import pytest

from support.lsp import FULL, Editor, ServerError, checked_on_disk, path_of, uri_of
from support.projects import copy_example, edit, repin, write

QUIET = {"liveEvaluation": False}
WIDE = "/* é𝄞 */ "
CLIENTS = pytest.mark.parametrize(
    ("encoding", "capabilities"), [("utf-16", FULL), ("utf-8", {})], ids=["full", "plain"]
)


@pytest.fixture
def root(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/api.aug", "extern C _sum", f"{WIDE}extern C _sum")
    edit(root / "src/api.aug", "return _sum", f"return {WIDE}_sum")
    return root


def save_all(editor):
    for path in editor.texts:
        editor.save(path)


@CLIENTS
def test_reading(root, encoding, capabilities):
    with Editor(root, encoding=encoding, capabilities=capabilities, options=QUIET) as editor:
        api = editor.open(root / "src/api.aug")
        editor.checked(api)  # Until libclang has read the header, answers leave it out.
        call, extern = editor.at(api, f"{WIDE}_su|m(tensor)"), editor.at(api, "extern C |_sum")

        def texts(locations):
            return [
                (path_of(item["uri"]).name, editor.under(path_of(item["uri"]), item["range"])) for item in locations
            ]

        hover = editor.request("textDocument/hover", extern)
        assert editor.under(api, hover["range"]) == "_sum"
        assert "aug_torch_tensor_sum_v1" in hover["contents"]["value"]
        assert hover["contents"]["kind"] == ("markdown" if capabilities else "plaintext")
        assert ("```" in hover["contents"]["value"]) == bool(capabilities)

        assert texts(editor.request("textDocument/definition", call)) == [("api.aug", "_sum")]
        assert texts(editor.request("textDocument/declaration", call)) == [("api.aug", "_sum")]
        assert texts(editor.request("textDocument/implementation", call)) == [
            ("adapter.cpp", "aug_torch_tensor_sum_v1")
        ]
        found = texts(editor.request("textDocument/references", {**call, "context": {"includeDeclaration": True}}))
        assert found.count(("api.aug", "_sum")) == 2
        assert "native.abi.json" in dict(found)
        highlights = editor.request("textDocument/documentHighlight", call)
        assert [editor.under(api, item["range"]) for item in highlights] == ["_sum", "_sum"]

        symbol = next(
            s for s in editor.request("textDocument/documentSymbol", editor.about(api)) if s["name"] == "_sum"
        )
        assert "_sum" in editor.under(api, symbol["selectionRange"] if capabilities else symbol["location"]["range"])
        assert "TensorError" in [item["name"] for item in editor.request("workspace/symbol", {"query": "TensorErr"})]
        suite = editor.at(api, "|test add:")["position"]["line"]
        assert suite in [fold["startLine"] for fold in editor.request("textDocument/foldingRange", editor.about(api))]

        signature = editor.request("textDocument/signatureHelp", editor.at(api, "_add(left, |right)"))
        information = signature["signatures"][0]
        label = information["parameters"][signature["activeParameter"]]["label"]
        assert "right" in (information["label"][slice(*label)] if capabilities else label)

        editor.replace(api, f"{WIDE}_sum(tensor)", f"{WIDE}_su")
        items = editor.request("textDocument/completion", editor.at(api, f"return {WIDE}_su|"))["items"]
        completion = next(item for item in items if item["label"] == "_sum")["textEdit"]
        assert editor.under(api, completion["range"]) == "_su"


@CLIENTS
def test_a_fix_in_the_descriptor_brings_the_digest_along(root, encoding, capabilities):
    descriptor = root / "native.abi.json"
    write(descriptor, descriptor.read_bytes().replace(b"\n", b"\r\n"))
    repin(root)
    with Editor(root, encoding=encoding, capabilities=capabilities, options=QUIET) as editor:
        api = editor.open(root / "src/api.aug")
        editor.replace(api, "_liveBuffers() returns int", "_liveBuffers() returns c_int")
        finding = next(item for item in editor.checked(api) if item["code"].startswith("signature/"))
        own_side, other_side, *rest = editor.actions(api, finding["range"], only=["quickfix"])
        assert own_side["diagnostics"] == [finding]
        assert ("documentChanges" if capabilities else "changes") in own_side["edit"]
        assert ("edit" in other_side) != bool(capabilities)
        assert any("ignore" in action["title"].lower() for action in rest)

        editor.perform(other_side)
        assert set(editor.texts) == {api, descriptor, root / "aug-package.json"}
        editor.until(lambda: not any(code.startswith(("signature/", "manifest/")) for code in editor.codes()))
        save_all(editor)
        assert not [code for _, _, code, _ in checked_on_disk(root) if code.startswith(("signature/", "manifest/"))]
        assert descriptor.read_bytes().count(b"\r\n") == descriptor.read_bytes().count(b"\n")
        if capabilities:
            with pytest.raises(ServerError, match="files have changed"):
                editor.perform(other_side)


def test_fix_all(root):
    edit(root / "src/api.aug", "import TensorError from contracts\n", "")
    with Editor(root, options=QUIET) as editor:
        api = editor.open(root / "src/api.aug")
        top = editor.at(api, "|import")["position"]
        assert editor.checked(api)
        assert editor.actions(api, {"start": top, "end": top}, only=["source.organizeImports"]) == []
        (action,) = editor.actions(api, {"start": top, "end": top}, only=["source.fixAll"])
        editor.perform(action)
        assert editor.checked(api) == []


@CLIENTS
def test_renaming_a_name_and_then_its_file(root, encoding, capabilities):
    with Editor(root, encoding=encoding, capabilities=capabilities, options=QUIET) as editor:
        api = editor.open(root / "src/api.aug")
        place = editor.at(api, "extern C _s|um")
        assert editor.under(api, editor.request("textDocument/prepareRename", place)["range"]) == "_sum"
        with pytest.raises(ServerError, match="_add"):
            editor.request("textDocument/rename", {**place, "newName": "_add"})

        # Nothing tells the server of this, and an edit for the old text would miss its place.
        write(root / "native.abi.json", b"\n" + (root / "native.abi.json").read_bytes())
        repin(root)
        editor.apply(editor.request("textDocument/rename", {**place, "newName": "_total"}))
        assert f"{WIDE}_total(tensor)" in editor.texts[api]

        old, new = root / "src/contracts.aug", root / "src/failures.aug"
        moves = {"files": [{"oldUri": uri_of(old), "newUri": uri_of(new)}]}
        editor.apply(editor.request("workspace/willRenameFiles", moves))
        old.rename(new)
        save_all(editor)
        assert "from failures" in editor.texts[api]
        assert checked_on_disk(root) == []


def test_an_installed_package_has_hover_but_is_neither_edited_nor_run(tmp_path):
    write(tmp_path / "main.aug", "")
    installed = copy_example(tmp_path / ".aug-packages/tensor")
    edit(installed / "src/api.aug", "_liveBuffers() returns int", "_liveBuffers() returns c_int")
    with Editor(None) as editor:
        api = editor.open(installed / "src/api.aug")
        place = editor.at(api, "_liveBuffers() returns c_|int")["position"]
        assert editor.request("textDocument/hover", editor.at(api, "extern C |_sum"))
        assert editor.actions(api, {"start": place, "end": place}) == []
        assert editor.request("textDocument/codeLens", editor.about(api)) == []
        with pytest.raises(ServerError, match="installed"):
            editor.request("textDocument/rename", {**editor.at(api, "extern C |_sum"), "newName": "_total"})


def test_a_whole_entry_keeps_its_indentation_in_an_editor_without_snippets(tmp_path):
    root = copy_example(tmp_path.resolve() / "tensor")
    (root / "src/more.aug").write_text("extern C _twice(int n) returns int\n")
    with Editor(root) as editor:
        descriptor = editor.open(root / "native.abi.json")
        editor.replace(descriptor, '"functions": [', '"functions": [\n    ')
        (item,) = editor.request("textDocument/completion", editor.at(descriptor, '"functions": [\n    |'))["items"]
        assert (item["insertTextMode"], item.get("insertTextFormat")) == (1, None)
        assert item["textEdit"]["newText"].startswith('{\n      "')


def test_tokens_are_refreshed_after_the_first_check(tmp_path):
    """They may have been asked for during that check, before a file changed."""
    capabilities = {"workspace": {"semanticTokens": {"refreshSupport": True}}}
    with Editor(copy_example(tmp_path.resolve() / "tensor"), capabilities=capabilities, options=QUIET) as editor:
        assert editor.until(lambda: editor.sent("workspace/semanticTokens/refresh"))


def test_tokens_are_refreshed_when_another_file_changes(tmp_path):
    root = copy_example(tmp_path.resolve() / "tensor")
    with Editor(
        root, capabilities={"workspace": {"semanticTokens": {"refreshSupport": True}}}, options=QUIET
    ) as editor:
        api = editor.open(root / "src/api.aug")
        editor.checked(api)
        before = editor.request("textDocument/semanticTokens/full", editor.about(api))
        asked = len(editor.sent("workspace/semanticTokens/refresh"))
        (root / "src/bindings.aug").write_text("record Tensor(int size)\n")
        editor.until(lambda: len(editor.sent("workspace/semanticTokens/refresh")) > asked)
        editor.until(lambda: editor.request("textDocument/semanticTokens/full", editor.about(api)) != before)
