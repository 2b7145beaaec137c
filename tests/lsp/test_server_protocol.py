"""The life of the process, and one reply to every request."""

import signal
import subprocess
import sys

import pytest

from support.lsp import PATIENCE, Editor, ServerError
from support.lsp_processes import descendants, eventually, running
from support.projects import copy_example
from support.systems import runs_code
from support.tools import AUG_LSP

NOWHERE = {"textDocument": {"uri": "untitled:Untitled-1"}, "position": {"line": 0, "character": 0}}


def error_code(editor, method, params=None):
    with pytest.raises(ServerError) as refusal:
        editor.request(method, params)
    return refusal.value.code


def test_every_request_is_answered_whatever_is_wrong_with_it():
    with Editor(None, start=False, command=[AUG_LSP]) as editor:
        assert error_code(editor, "textDocument/hover", NOWHERE) == -32002
        strange = {"trace": "loud", "capabilities": {"general": {"positionEncodings": ["utf-7", "utf-8"]}, "window": 3}}
        assert editor.request("initialize", strange)["capabilities"]["positionEncoding"] == "utf-8"
        editor.notify("initialized", {})
        assert error_code(editor, "initialize", {}) == -32600
        assert error_code(editor, "no/such") == -32601
        assert error_code(editor, "textDocument/hover", {"position": "here"}) == -32602
        assert error_code(editor, "workspace/executeCommand", {"command": "augLsp.nothing"}) == -32602
        assert error_code(editor, "workspace/executeCommand", {"command": "augLsp.evaluate"}) == -32602
        editor.notify("textDocument/didOpen", {"textDocument": 7})
        editor.notify("$/cancelRequest", {"id": 999})
        editor.send_bytes(b"{not json")
        editor.send_bytes(b"[1]")
        assert editor.request("textDocument/hover", NOWHERE) is None
        assert [item["error"]["code"] for item in editor.received if item.get("id", 0) is None] == [-32700, -32600]

        editor.request("shutdown")
        assert error_code(editor, "textDocument/hover", NOWHERE) == -32600
        editor.notify("exit")
        assert editor.process.wait(PATIENCE) == 0


def test_a_careless_client_is_served(tmp_path):
    with Editor(None, start=False) as editor:
        editor.notify("textDocument/didOpen", {"textDocument": 7})
        editor.request("initialize", {"capabilities": {}})
        path = tmp_path / "lone.aug"
        text = "extern C f()\ng():\n    f()\n"
        editor.notify("textDocument/didOpen", {"textDocument": {"uri": path.as_uri(), "text": text}})
        editor.until(lambda: editor.codes(path) == ["call/unsafe"])
        whole = {"start": {"line": -1, "character": 0}, "end": {"line": 2**32 - 1, "character": 2**53}}
        context = {"diagnostics": [{"message": "of another server"}], "triggerKind": 7}
        actions = editor.request("textDocument/codeAction", {**editor.about(path), "range": whole, "context": context})
        assert actions[0]["title"] == "Wrap in `unsafe`"


@pytest.mark.parametrize("ending", ["exit", "end of input", "parent", "signal"])
@runs_code
def test_ends_with_status_1_when_not_shut_down_and_takes_its_children_along(tmp_path, ending):
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    root = copy_example(tmp_path)
    with parent, Editor(root, parent=parent.pid) as editor:
        editor.command("evaluate", uri=editor.open(root / "src/api.aug"), code="1")
        editor.checked(root / "src/api.aug")
        children = descendants(editor.process.pid)
        assert children
        if ending == "signal":
            editor.process.send_signal(signal.SIGTERM)
        elif ending == "exit":
            editor.notify("exit")
        elif ending == "end of input":
            editor.process.stdin.close()
        else:
            parent.communicate(b"\n")
        assert editor.process.wait(PATIENCE) == 1
        parent.kill()
        eventually(lambda: not children & set(running()))


def test_a_server_that_has_run_no_code_ends_with_its_editor():
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with parent, Editor(None, parent=parent.pid) as editor:
        parent.communicate(b"\n")
        assert editor.process.wait(PATIENCE) == 1


FAULTY_SERVER = """
import time
from aug_lsp.base.cancellation import checkpoint
from aug_lsp.lsp.handlers import navigation
from aug_lsp.project.snapshot import read
from aug_lsp.rules import check

def faulty_check(snapshot, path):
    print("a stray line")
    text = read(snapshot, path).data
    while b"SLOW" in text:
        time.sleep(0.01)
        snapshot.before_computing("slow", ())
        checkpoint()
    return 1 / 0 if b"CRASH" in text else ()

def hover_for_ever(snapshot, path, offset):
    while offset:
        checkpoint()
    raise KeyError("lost")

check.MODULE_CHECKS = (faulty_check, *check.MODULE_CHECKS)
navigation.hover = hover_for_ever
"""


def test_faults_of_our_own_are_shown_once_hide_no_finding_and_slow_work_makes_way(tmp_path):
    root = copy_example(tmp_path)
    with Editor(root, prelude=FAULTY_SERVER, options={"liveEvaluation": False}) as editor:
        editor.expects_failures = True
        path = editor.open(root / "src/bindings.aug")
        original = editor.texts[path]
        for turn in range(2):
            editor.change(path, f"{original}extern C resource Extra // CRASH {turn}\n")
            (finding,) = editor.checked(path)
            assert editor.actions(path, finding["range"])[0]["diagnostics"] == [finding]
            assert error_code(editor, "textDocument/hover", {**NOWHERE, **editor.about(path)}) == -32603
        assert ["ZeroDivisionError" in editor.messages[0], "KeyError" in editor.messages[1]] == [True, True]
        assert len(editor.messages) == editor.log.count("Traceback") == 2
        assert "a stray line" in editor.log

        endless = editor.begin("textDocument/hover", editor.at(path, "resource |Tensor"))
        editor.notify("$/cancelRequest", {"id": endless})
        with pytest.raises(ServerError, match="cancelled"):
            editor.reply_to(endless)

        editor.change(path, f"{original}// SLOW\n")
        superseded = editor.versions[path]
        editor.until(lambda: editor.sent("$/progress"))
        editor.change(path, f"{original}extern C (\n")
        assert editor.checked(path)[0]["code"].startswith("syntax/")
        assert superseded not in [params.get("version") for params in editor.sent("textDocument/publishDiagnostics")]
        editor.until(lambda: editor.sent("$/progress")[-1]["value"]["kind"] == "end")
        assert editor.sent("$/progress")[0]["value"]["kind"] == "begin"


def test_an_edit_ends_the_endless_requests_before_it_and_each_gets_one_reply(tmp_path):
    root = copy_example(tmp_path)
    with Editor(root, prelude=FAULTY_SERVER, options={"liveEvaluation": False}) as editor:
        path = editor.open(root / "src/bindings.aug")
        editor.checked(path)
        endless = [editor.begin("textDocument/hover", editor.at(path, "resource |Tensor")) for _ in range(3)]
        editor.change(path, f"{editor.texts[path]}extern C (\n")
        assert editor.checked(path)[0]["code"].startswith("syntax/")
        replies = [item for item in editor.received if "method" not in item and item["id"] in endless]
        assert [(reply["id"], reply["error"]["code"]) for reply in replies] == [(each, -32801) for each in endless]
