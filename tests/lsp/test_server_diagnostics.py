"""Findings follow unsaved text and the disk, and nothing stale is left behind."""

import shutil
import subprocess

from aug_lsp.host.published_findings import MAX_FINDINGS_PER_FILE
from support.lsp import Editor, checked_on_disk, uri_of
from support.projects import copy_example, described, edit, lay_out, repin, write
from support.systems import builds_for_x86_linux, make_link, make_pipe
from support.tools import require

QUIET = {"liveEvaluation": False}
RIGHT, WRONG = "_sum(Tensor tensor) returns float", "_sum(Tensor tensor) returns int"


def families(editor, path=None):
    return {code.partition("/")[0] for code in editor.codes(path)}


def test_unsaved_text_reaches_other_files_until_it_is_closed(tmp_path):
    root = copy_example(tmp_path / "my café")
    with Editor(root, options=QUIET) as editor:
        api = editor.open(root / "src/api.aug")
        assert editor.checked(api) == []

        editor.replace(api, "extern C _sum(Tensor tensor)", "/* \f\u2028 é𝄞 */ extern C _sum(Tensor vector)")
        (finding,) = (item for item in editor.checked(api) if item["code"].startswith("signature/"))
        assert editor.under(api, finding["range"]) == "vector"
        other = finding["relatedInformation"][0]["location"]
        assert other["uri"] == uri_of(root / "native.abi.json")
        assert "tensor" in editor.under(root / "native.abi.json", other["range"])
        editor.close(api)
        editor.until(lambda: not editor.codes())

        descriptor = editor.open(root / "native.abi.json")
        editor.replace(descriptor, '"name": "_sum"', '"name": "_total"')
        editor.checked(descriptor)
        assert families(editor, root / "aug-package.json") == {"manifest"}
        assert editor.codes(api)
        editor.close(descriptor)
        editor.until(lambda: not editor.codes())


def test_closed_files_of_every_project_are_checked_and_polled(tmp_path):
    first, second = copy_example(tmp_path / "first"), copy_example(tmp_path / "deep/second")
    edit(second / "src/api.aug", RIGHT, WRONG)
    with Editor(tmp_path.resolve(), capabilities={}) as editor:
        expected = checked_on_disk(tmp_path.resolve())
        editor.until(lambda: editor.all_findings() == expected)
        assert "native.abi.json:" in "".join(item["message"] for item in editor.findings(second / "src/api.aug"))

        write(first / "src/new.aug", "extern C (\n")
        shutil.rmtree(second)
        editor.until(lambda: families(editor) == {"syntax"})
        (first / "src/new.aug").rename(first / "src/moved.aug")
        editor.until(lambda: editor.codes(first / "src/moved.aug") and not editor.codes(first / "src/new.aug"))

        removed = {"added": [], "removed": [{"uri": uri_of(tmp_path), "name": ""}]}
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": removed})
        editor.until(lambda: not editor.codes())
        assert not editor.sent("client/registerCapability")


def test_no_root_other_spellings_and_foreign_files(tmp_path):
    root = copy_example(tmp_path / "real")
    link = tmp_path / "link"
    make_link(link, root)
    edit(root / "src/api.aug", RIGHT, WRONG)
    with Editor(None, options=QUIET) as editor:
        editor.open("untitled:one", "extern C (")
        editor.open("git:/src/api.aug?ref=HEAD", "extern C (")
        foreign = editor.open(write(tmp_path / "other/package.json", "{"))
        spelt = uri_of(link) + "/src/%62indings.aug"
        editor.checked(editor.open(spelt, (root / "src/bindings.aug").read_text()))
        assert set(editor.published) == {spelt, uri_of(link / "src/api.aug")}
        assert "signature" in families(editor, link / "src/api.aug")
        assert editor.sent("client/registerCapability")[0]["registrations"][0]["registerOptions"]["watchers"]

        def belongs(path):
            return editor.request("augLsp/belongs", {"uri": uri_of(path)})

        assert belongs(link / "native.abi.json") == {"belongs": True, "project": uri_of(link)}
        assert belongs(write(root / "native/include/more.h", ""))["belongs"]
        write(root / "aug-lsp.toml", 'header = "../named.h"')
        assert belongs(tmp_path / "named.h") == {"belongs": True, "project": uri_of(link)}
        for path in (foreign, tmp_path / "other/a.h", root / "tools/a.h", root / "tsconfig.json", "untitled:one"):
            assert belongs(path) == {"belongs": False, "project": None}

        editor.close(spelt)
        editor.until(lambda: not editor.codes())
        lone = editor.open(tmp_path / "other/never saved.aug", "extern C (\n")
        assert editor.checked(lone)[0]["code"].startswith("syntax/")


def test_opening_a_file_changes_no_finding(tmp_path):
    saved_forms = {
        "bom": (lambda data: b"\xef\xbb\xbf" + data, lambda data: data.decode("utf-8-sig")),
        "crlf": (lambda data: data.replace(b"\n", b"\r\n"), lambda data: data.decode().replace("\r\n", "\n")),
        "mixed": (lambda data: data.replace(b"\n", b"\r\n", 3), lambda data: data.decode().replace("\r\n", "\n")),
        "unended": (bytes.rstrip, lambda data: data.decode() + "\n"),
        "latin": (lambda data: data.replace(b"_sum", b"_s\xfcm", 1), lambda data: data.decode("latin-1")),
    }
    top, shown = tmp_path.resolve(), {}
    for name, (save, show) in saved_forms.items():
        root = copy_example(top / name)
        for path in (root / "native.abi.json", root / "src/api.aug"):
            shown[path] = show(write(path, save(path.read_bytes())).read_bytes())
        repin(root)
    expected = checked_on_disk(top)
    assert {path.relative_to(top).parts[0] for path, *_ in expected} == {"bom", "latin"}
    with Editor(top, options=QUIET) as editor:
        for path, text in shown.items():
            editor.checked(editor.open(path, text))
        assert editor.all_findings() == expected

        # An edit and its undoing, and then a change of line ends that the user does make.
        crlf, unended = top / "crlf/native.abi.json", top / "unended/native.abi.json"
        editor.change(crlf, shown[crlf] + " ")
        editor.change(crlf, shown[crlf])
        editor.change(unended, shown[unended].replace("\n", "\r\n"))
        editor.checked(unended)
        assert families(editor, top / "crlf/aug-package.json") == set()
        assert families(editor, top / "unended/aug-package.json") == {"manifest"}


def test_a_byte_order_mark_takes_a_column_only_where_the_editor_holds_it(tmp_path):
    path = write(tmp_path.resolve() / "lone.aug", "\ufeffextern C f(int a, int a)\n")
    with Editor(path.parent) as editor:
        closed = editor.until(lambda: editor.findings(path))[0]["range"]
        assert editor.checked(editor.open(path))[0]["range"] == closed
        word = editor.under(path, closed)
        editor.change(path, "\ufeff" + editor.texts[path])
        assert editor.under(path, editor.checked(path)[0]["range"]) == word


def test_settings_apply_without_a_restart(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/api.aug", RIGHT, WRONG)
    edit(root / "aug-package.json", '"bindingsSha256": "', '"bindingsSha256": "0')
    with Editor(root, options={"augLsp": {"ignore": ["signature", "manifets"], "codeLens": "no"}}) as editor:
        editor.until(lambda: editor.codes())
        assert "signature" not in families(editor)
        assert "`augLsp.codeLens` must be true or false" in editor.messages[0]
        assert "did you mean `manifest`?" in editor.messages[1]

        editor.notify("workspace/didChangeConfiguration", {"settings": {"augLsp": {"ignore": ["manifest"]}}})
        editor.until(lambda: "signature" in families(editor) and "manifest" not in families(editor))
        editor.settings = {"ignore": [], "select": ["manifest"]}
        editor.notify("workspace/didChangeConfiguration", {"settings": None})
        editor.until(lambda: families(editor) == {"manifest"})
        assert len(editor.messages) == 2


def test_a_late_answer_does_not_undo_newer_settings(tmp_path):
    lone = write(tmp_path.resolve() / "lone.aug", "extern C (\n")
    with Editor(None) as editor:
        editor.notify("workspace/didChangeConfiguration", {"settings": {"augLsp": {"ignore": ["syntax"]}}})
        editor.until(lambda: editor.sent("workspace/configuration"))
        assert editor.checked(editor.open(lone)) == []


def test_only_what_the_compiler_would_show_is_hidden(tmp_path):
    root = copy_example(tmp_path)
    edit(root / "src/api.aug", RIGHT, WRONG)
    edit(root / "src/api.aug", "unsafe:\n        return _values", "if true:\n        return _values")
    with Editor(root, options={**QUIET, "hideCompilerFindings": True}) as editor:
        api, descriptor = root / "src/api.aug", root / "native.abi.json"
        editor.until(lambda: families(editor, api) == {"signature", "call"})
        assert editor.checked(editor.open(api)) == []

        # The compiler reads the contract from the disk, and drops it whole over a stale digest.
        editor.change(editor.open(descriptor), editor.texts[descriptor] + "\n")
        editor.checked(descriptor)
        assert families(editor, api) == {"signature"}
        editor.save(descriptor)
        editor.checked(editor.touch(descriptor))
        assert families(editor, api) == {"signature"}
        repin(root)
        editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
        editor.until(lambda: not editor.codes())


@builds_for_x86_linux
def test_a_header_and_a_rebuilt_library_are_followed_without_watchers(tmp_path):
    root = lay_out(tmp_path, "--- src/api.aug\nextern C _one() returns int\n", functions=[described("api._one", "i64")])
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\n')
    header = write(root / "native/include/demo.h", "#include <stdint.h>\nint64_t demo_one_v1(void);\n")

    def build(name):
        command = [require("cc"), "-shared", "-fPIC", "-xc", "-", "-o", root / "libdemo.so"]
        subprocess.run(command, input=f"long {name}(void) {{ return 1; }}", text=True, check=True)

    build("demo_one_v2")
    with Editor(root, capabilities={}) as editor:
        editor.until(lambda: editor.codes() == ["library/missing"])
        write(root / "libdemo.so", (root / "libdemo.so").read_bytes()[:200])
        editor.until(lambda: editor.codes() == ["library/unreadable"])
        build("demo_one_v1")
        editor.until(lambda: not editor.codes())
        editor.replace(editor.open(header), "int64_t demo", "int32_t demo")
        assert [finding["code"] for finding in editor.checked(header)] == ["header/prototype"]
        editor.close(header)
        editor.until(lambda: not editor.codes())


def test_only_changes_are_sent_and_a_flood_is_capped(tmp_path):
    root = copy_example(tmp_path)
    flood = write(root / "src/flood.aug", "".join(f"extern C resource R{number}\n" for number in range(600)))
    with Editor(root, options=QUIET) as editor:
        path = editor.open(root / "src/contracts.aug")
        editor.checked(path)
        assert len(editor.findings(flood)) == MAX_FINDINGS_PER_FILE
        assert "flood.aug has 600 findings" in editor.messages[0]
        editor.received.clear()
        editor.change(path, editor.texts[path] + "// more\n")
        editor.checked(path)
        assert [params["uri"] for params in editor.sent("textDocument/publishDiagnostics")] == [uri_of(path)]

        editor.open(flood)
        editor.change(flood, "\n" + editor.texts[flood])
        assert editor.checked(flood)[0]["range"]["start"]["line"] == 1
        assert editor.messages == []


def test_hostile_text_and_files_get_findings(tmp_path):
    root = copy_example(tmp_path)
    make_pipe(pipe := root / "src/pipe.aug")
    with Editor(root) as editor:
        editor.until(lambda: editor.codes())
        assert editor.checked(editor.open(pipe, "")) == []
        for depth in (150, 100_000):
            editor.change(pipe, f"f() returns int:\n    return {'(' * depth}1{')' * depth}\n")
            editor.request("textDocument/hover", editor.at(pipe, "(|1"))
        assert [finding["code"] for finding in editor.checked(pipe)] == ["syntax/too-deep"]
        editor.change(pipe, "/* \ud800 */\rextern C (\0\n")
        assert editor.checked(pipe)
        descriptor = editor.open(root / "native.abi.json", "[" * 100_000)
        editor.checked(descriptor)
        assert families(editor, descriptor) == {"descriptor"}


def test_a_change_of_a_range_is_applied_though_we_ask_for_whole_texts(tmp_path):
    with Editor(None) as editor:
        path = editor.open(tmp_path / "lone.aug", "// \f\n/* 𝄞 */ extern C f(int a, int a)\n")
        span = editor.checked(path)[0]["range"]
        change = {"range": span, "text": editor.under(path, span).replace("a", "b")}
        document = {"uri": uri_of(path), "version": 1}
        editor.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        editor.until(lambda: not editor.codes())
