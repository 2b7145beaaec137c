"""Live values, lenses and the commands that run code."""

import shutil

import pytest

from support.lsp import Editor, ServerError, uri_of
from support.lsp_processes import descendants, eventually, running
from support.projects import TENSOR, copy_example, described, edit, lay_out, write
from support.unhurried import UNHURRIED, UNHURRIED_CASES

ADDS = "src/api.aug:add:lengths:adds_item_by_item"
ENDLESS = "\ntest sum:\n    when stuck:\n        it spins:\n            while true:\n                pass\n"


@pytest.fixture
def root(tmp_path):
    """Without its header, which is read in a process of its own: here, any child is evaluation's."""
    shutil.rmtree(copy_example(tmp_path) / "native")
    return tmp_path.resolve()


def shows(editor, path, hint):
    """Hints wait for their values only so long, and a busy machine can take longer to start the helper."""
    return eventually(lambda: hint in editor.hints(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_values_follow_unsaved_edits(root, encoding):
    with Editor(root, encoding=encoding) as editor:
        api = editor.open(root / "src/api.aug")
        shows(editor, api, "own Tensor both = add(left, right) = Tensor [5.0, 7.0, 9.0]")
        hover = editor.request("textDocument/hover", editor.at(api, "own Tensor b|oth"))["contents"]["value"]
        assert "both = Tensor [5.0, 7.0, 9.0]" in hover
        assert "Released at the end of its block" in hover
        assert "bundled library, a stand-in" in hover

        editor.replace(api, "// >>> sum(tensor=t)\n// 3.5\n", "// >>> /* é𝄞 */ sum(tensor=t) * 2.0\n")
        shows(editor, api, "// >>> /* é𝄞 */ sum(tensor=t) * 2.0 = 7.0")
        place = editor.at(api, "sum(tensor=t) |* 2.0")["position"]
        (action,) = editor.actions(api, {"start": place, "end": place})
        editor.perform(action)
        assert "* 2.0\n// 7.0\n" in editor.texts[api]

        editor.replace(api, "return _sum(tensor)", "return _sum(tensor) + 0.5")
        editor.until(lambda: len(editor.codes(api)) == 4)
        assert "sum(tensor=both) == 21.0" in editor.under(api, editor.findings(api)[1]["range"])
        editor.perform(editor.actions(api, editor.findings(api)[0]["range"])[0])
        assert "* 2.0\n// 8.0\n" in editor.texts[api]
        assert editor.sent("workspace/inlayHint/refresh")

        editor.notify("workspace/didChangeConfiguration", {"settings": {"liveEvaluation": False}})
        editor.until(lambda: not editor.codes())
        assert not [hint for hint in editor.hints(api) if " = Tensor [" in hint]


def test_hints_stay_on_their_lines_while_their_cases_wait_to_run_again(root):
    hint = "own Tensor both = add(left, right) = Tensor [5.0, 7.0, 9.0]"
    with Editor(root, prelude=UNHURRIED) as editor:
        api = editor.open(root / "src/api.aug")
        shows(editor, api, hint)
        editor.replace(api, "\ntest add:", ENDLESS.replace("sum", "values") + "\ntest add:")
        assert editor.hints(api).count(hint) == 1


def test_cases_are_listed_from_the_disk_as_it_is_now(root):
    with Editor(root, options={"liveEvaluation": False}) as editor:
        before = len(editor.command("listCases"))
        for count in (1, 2, 3):
            write(root / f"src/more{count}/extra.aug", "// >>> 1\n")
            assert len(editor.command("listCases")) == before + count


def test_lenses_and_commands_work_with_live_evaluation_off(root):
    edit(root / "src/api.aug", "== 21.0", "== 22.0")
    with Editor(root, options={"liveEvaluation": False}) as editor:
        api = editor.open(root / "src/api.aug")
        cases = editor.command("listCases")
        assert cases == editor.command("listCases", uri=root / "src") == editor.command("listCases", uri=api)
        adds = next(case for case in cases if case["id"] == ADDS)
        assert (adds["group"], adds["label"], adds["project"]) == (
            ["add", "lengths"],
            "adds_item_by_item",
            uri_of(root),
        )
        assert editor.under(api, adds["range"]) == "adds_item_by_item"
        assert editor.until(lambda: editor.sent("augLsp/casesChanged")) == [{"uri": uri_of(api), "cases": cases}]
        assert not descendants(editor.process.pid)

        lenses = editor.request("textDocument/codeLens", editor.about(api))
        lens = next(lens["command"] for lens in lenses if lens["range"] == adds["range"])
        assert lens["command"] in editor.offered["executeCommandProvider"]["commands"]
        (result,) = editor.request("workspace/executeCommand", lens)["cases"]
        assert (result["id"], result["status"]) == (ADDS, "failed")
        assert editor.messages[-1].startswith('assertion failed: `21.0 == 22.0`, in "adds_item_by_item"')
        assert editor.until(lambda: editor.findings(api))[0]["range"] == result["failures"][0]["location"]["range"]
        editor.checked(editor.open(root / "src/bindings.aug"))
        assert editor.findings(api)

        editor.replace(api, "== 22.0", "== 21.0")
        assert editor.checked(api) == []
        assert [case["status"] for case in editor.command("runCases", uri=root)["cases"]] == ["passed"] * len(cases)
        assert editor.messages[-1].startswith(f"{len(cases)} passed (with the bundled library, a stand-in")
        with pytest.raises(ServerError, match="no case gone"):
            editor.command("runCases", uri=api, ids=["gone"])

        shown = len(editor.messages)
        answer = editor.command(
            "evaluate", uri=api, code="own Tensor t = tensor(values=[2.0])\nsum(tensor=t)", quiet=True
        )
        assert (answer["ok"], answer["text"], len(editor.messages)) == (True, "2.0", shown)
        assert not editor.command("evaluate", uri=api, code="missing()")["ok"]
        assert "missing" in editor.messages[-1]


def test_an_endless_case_delays_nothing_and_dies_with_the_server(root):
    with Editor(root, prelude=UNHURRIED_CASES) as editor:
        editor.checked(editor.open(root / "src/bindings.aug"))
        editor.hints(root / "src/bindings.aug")
        assert not descendants(editor.process.pid)

        api = editor.open(root / "src/api.aug")
        original = editor.texts[api]
        editor.change(api, original + ENDLESS)
        assert editor.checked(api) == []
        shows(editor, api, "// >>> sum(tensor=t) = 3.5")
        assert editor.request("textDocument/hover", editor.at(api, "extern C |_sum"))
        assert editor.command("evaluate", uri=api, code="1 + 1")["text"] == "2"
        asked = editor.begin_command("runCases", uri=api)
        editor.request("augLsp/status", {"uri": uri_of(api)})
        editor.notify("$/cancelRequest", {"id": asked})
        with pytest.raises(ServerError, match="cancelled"):
            editor.reply_to(asked)

        editor.change(api, original.replace("[1.0, 2.5]", "[1.5, 2.0]"))
        shows(editor, api, "// >>> own Tensor t = tensor(values=[1.5, 2.0]) = Tensor [1.5, 2.0]")

        editor.change(api, original + ENDLESS)
        shows(editor, api, "own Tensor empty = tensor(values=[]) = Tensor []")
        children = descendants(editor.process.pid)
        assert children
        editor.process.kill()
        editor.process.wait()
        eventually(lambda: not children & set(running()))


def test_what_checking_reports_is_a_hint_on_each_case_that_it_stops(tmp_path):
    root = shutil.copytree(TENSOR.with_name("drifted"), tmp_path.resolve() / "drifted")
    with Editor(root) as editor:
        api = editor.open(root / "src/api.aug")
        shows(editor, api, "own Tensor both = add(left, right) not run: `_add` has an error")
        shows(editor, api, "assert(_live() == 1) not run: the code has an error")
        published = (
            item for params in editor.sent("textDocument/publishDiagnostics") for item in params["diagnostics"]
        )
        assert not [item for item in published if item["code"].startswith("eval/")]

        editor.command("runCases", uri=api, ids=[ADDS])
        editor.until(lambda: editor.codes(api).count("eval/refused-call") == 1)


def test_a_missing_library_is_reported_once_in_the_words_of_an_editor(tmp_path):
    source = """
        --- src/api.aug
        extern C _one() returns int
        extern C _two() returns int
        // >>> _one()

        // >>> _two()

        // >>> _one(

        // >>> _two(
        """
    root = lay_out(tmp_path, source, functions=[described("api._one", "i64"), described("api._two", "i64")])
    with Editor(root) as editor:
        api = editor.open(root / "src/api.aug")
        shows(editor, api, "// >>> _two() not run: no library of this package is loaded")
        eventually(lambda: editor.hints(api)[-1].startswith("// >>> _two( not run"))
        finding, *others = editor.checked(editor.touch(api))
        assert [other["code"] for other in others] == ["eval/invalid-code"] * 2
        assert "build the library, or choose another" in finding["message"]


def test_values_follow_an_unsaved_header_for_a_client_that_cannot_be_refreshed(tmp_path):
    root = copy_example(tmp_path)
    with Editor(root, capabilities={}, prelude=UNHURRIED) as editor:
        api, header = editor.open(root / "src/api.aug"), editor.open(root / "native/include/aug_torch.h")
        original = editor.texts[header]
        shows(editor, api, "// >>> sum(tensor=t) = 3.5")
        editor.replace(api, "[1.0, 2.5]", "[2.0, 2.5]")
        assert "// >>> sum(tensor=t) = 4.5" in editor.hints(api)
        editor.replace(header, "aug_torch_tensor_sum_v1(", "aug_torch_tensor_sum_v1(int extra, ")
        assert not [hint for hint in editor.hints(api) if hint.endswith("= 4.5")]
        shows(editor, api, "// >>> sum(tensor=t) not run: `_sum` has an error")
        editor.change(header, original)
        shows(editor, api, "// >>> sum(tensor=t) = 4.5")


def test_an_endless_case_makes_way_for_the_file_that_is_edited(tmp_path):
    with Editor(None, prelude=UNHURRIED_CASES) as editor:
        stuck = editor.open(tmp_path / "one/stuck.aug", f"// >>> 1\nsum():\n    pass\n{ENDLESS}")
        shows(editor, stuck, "// >>> 1 = 1")
        other = editor.open(tmp_path / "two/other.aug", "// >>> 1 + 1\n")
        shows(editor, other, "// >>> 1 + 1 = 2")
