"""Every position is right in each encoding, whatever way a file was saved and whether or not it is open."""

import re

import pytest

from support.lsp import Editor, checked_on_disk, path_of, uri_of
from support.projects import copy_example, edit, repin, write
from support.systems import make_link

SAVED_FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: f"\ufeff{text}",
    "lone cr": lambda text: f"/* a\rb\r*/ {text}",
    "other breaks": lambda text: f"/* \f \v \x85 \u2028 */ {text}",
    "unended": str.rstrip,
}
WIDE = "/* é語𝄞 */ "


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_findings_fixes_and_renames(tmp_path, encoding):
    top = tmp_path.resolve()
    with Editor(None, encoding=encoding, capabilities={}, options={"liveEvaluation": False}) as editor:
        for name, save in SAVED_FORMS.items():
            root = copy_example(top / f"{name} #1 100% ü")
            api, header = root / "src/api.aug", root / "native/include/aug_torch.h"
            edit(api, "extern C _sum(Tensor tensor)", f"{WIDE}extern C _sum(own Tensor tensor)")
            edit(header, "aug_torch_tensor_sum_v1(", f"{WIDE}aug_torch_tensor_sum_v1(")
            for path in (*root.glob("src/*.aug"), header):
                write(path, save(path.read_text(encoding="utf-8")))

            editor.checked(editor.open(root / "src/export.aug"))
            (closed,) = editor.findings(api)
            assert editor.checked(editor.open(api)) == [closed], name
            assert editor.under(api, closed["range"]).startswith("own"), name
            editor.perform(editor.actions(api, closed["range"])[0])
            assert editor.checked(api) == [], name

            place = editor.at(root / "native.abi.json", "aug_torch_tensor_s|um_v1")
            (prototype,) = editor.request("textDocument/definition", place)
            assert editor.under(header, prototype["range"]) == "aug_torch_tensor_sum_v1", name
            for marked, new in (("import Te|nsor", "Grid"), ("extern C _s|um", "_total")):
                editor.apply(editor.request("textDocument/rename", {**editor.at(api, marked), "newName": new}))
            symbol = {**editor.about(header), "position": prototype["range"]["start"]}
            editor.apply(editor.request("textDocument/rename", {**symbol, "newName": "aug_total_v1"}))
            assert f"{WIDE}aug_total_v1(" in editor.texts[header], name
            for path in list(editor.texts):
                editor.save(path)
                editor.close(path)
    assert checked_on_disk(top) == []


def test_inserted_lines_end_as_the_others_do_and_a_far_column_is_the_end_of_its_line(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/api.aug", "import TensorError from contracts\n", "")
    for path in (root / "src/api.aug", root / "src/export.aug", root / "native.abi.json"):
        write(path, path.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    repin(root)
    with Editor(root, options={"liveEvaluation": False}) as editor:
        api = editor.open(root / "src/api.aug")
        editor.perform(editor.actions(api, editor.checked(api)[0]["range"])[0])
        assert editor.checked(api) == []
        assert not re.search(r"(?<!\r)\n", editor.texts[api])

        export = root / "src/export.aug"
        lines = editor.text(export).splitlines()
        for number in (0, len(lines) - 1):
            far = {**editor.about(export), "position": {"line": number, "character": 9_999}}
            (found,) = editor.request("textDocument/definition", far)
            assert path_of(found["uri"]).stem == lines[number].split()[-1]


def test_a_linked_root_is_answered_in_its_own_spelling_and_any_spelling_reaches_an_open_file(tmp_path):
    root, link = copy_example(tmp_path / "real"), tmp_path / "my link"
    make_link(link, root)
    edit(root / "src/export.aug", "from bindings", "from nowhere")
    api = link / "src/api.aug"
    with Editor(link, options={"liveEvaluation": False}) as editor:
        editor.until(lambda: editor.findings(link / "src/export.aug"))
        editor.open(api)
        (found,) = editor.request("textDocument/definition", editor.at(api, "import Te|nsor"))
        assert found["uri"] == uri_of(link / "src/bindings.aug")

        for version, spelling in enumerate([f"file://localhost{api}", uri_of(root / "src/api.aug")], start=1):
            changes = [{"text": "\n" * version + "extern C (\n"}]
            document = {"uri": spelling, "version": version}
            editor.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
            editor.versions[api] = version
            assert editor.checked(api)[0]["range"]["start"]["line"] == version
        assert all(uri.startswith(uri_of(link)) for uri in editor.published)
