"""Building on save, re-pinning the digest, and the audit and the fuzzer, over the protocol."""

import json
from hashlib import sha256

import pytest

from aug_lsp.build.cache import last_built
from support.building import built
from support.lsp import FULL, Editor, ServerError, uri_of
from support.lsp_processes import eventually
from support.peeking import LEAK, peeking_package
from support.projects import edit, write
from support.unhurried import UNHURRIED_CASES

# It makes a header, dated in whole seconds as some file systems do, and cannot end while the file `hold` exists.
COMMAND = """
build = '''cc -g -shared -fPIC native/src/*.c -o out.so; echo ran >> log
while [ -e hold ]; do sleep 0.01; done; touch -t $(date +%Y%m%d%H%M.%S) native/made.h'''
library = "out.so"
"""
EDITS = {**FULL, "workspace": {**FULL["workspace"], "applyEdit": True}}


def trusting(editor):
    editor.answer_prompt = lambda _: "Trust"
    return editor


def prompts(editor):
    return [params["message"] for params in editor.sent("window/showMessageRequest")]


def finding(editor, path, code):
    return editor.until(lambda: next((each for each in editor.findings(path) if each["code"] == code), None))


def count(editor, api):
    return editor.command("evaluate", uri=api, code="count()", quiet=True)["text"]


def save(editor, path, old, new):
    editor.replace(path, old, new)
    editor.save(path)


def titles(editor, path, span):
    return [action["title"] for action in editor.actions(path, span)]


def test_saving_the_adapter_rebuilds_it_and_shows_errors_and_crashes_on_its_lines(tmp_path):
    root = peeking_package(tmp_path)
    with Editor(root) as editor:
        api, adapter = editor.open(root / "src/api.aug"), editor.open(root / "native/src/adapter.c")
        lacking = finding(editor, api, "eval/unsupported")
        assert "aug-lsp test" not in lacking["message"]
        assert titles(editor, api, lacking["range"])[-2:] == ["Build the library…", "Choose a library…"]
        assert editor.command("build", uri=api) == {"built": False}
        assert not last_built(root).exists()
        assert trusting(editor).command("build", uri=api) == {"built": True}
        assert count(editor, api) == "42"

        save(editor, adapter, "return 42;", "return missing;")
        assert editor.under(adapter, finding(editor, adapter, "build/compile")["range"]) == "missing"
        with pytest.raises(ServerError, match="does not build"):
            count(editor, api)
        assert not [hint for hint in editor.hints(api) if "42" in hint]
        editor.replace(adapter, "static", "\n\nstatic")
        editor.checked(adapter)
        assert editor.under(adapter, finding(editor, adapter, "build/compile")["range"]) == "missing"

        save(editor, adapter, "return missing;", "return *nowhere + 1;")
        line = finding(editor, adapter, "eval/crash")["range"]["start"]["line"]
        assert "nowhere + 1" in editor.texts[adapter].splitlines()[line]
        editor.replace(adapter, "static", "\nstatic")
        editor.checked(adapter)
        assert finding(editor, adapter, "eval/crash")["range"]["start"]["line"] == line + 1
        save(editor, adapter, "return *nowhere + 1;", "return 43;")
        assert count(editor, api) == "43"
        editor.until(lambda: not editor.codes())
        assert len(prompts(editor)) == 2


def test_a_command_is_shown_and_asked_for_again_when_it_changes(tmp_path):
    root = peeking_package(tmp_path / "demo", COMMAND)
    with Editor(root, state_folder=tmp_path / "state") as editor:
        api, adapter = editor.open(root / "src/api.aug"), editor.open(root / "native/src/adapter.c")
        trusting(editor).command("build", uri=api)
        assert "`cc -g -shared" in prompts(editor)[0]
        assert str(root / "out.so") in prompts(editor)[0]
        assert count(editor, api) == "42"
        assert (root / "log").read_text() == "ran\n", "the header that the command made began another build"
        write(root / "aug-lsp.toml", COMMAND.replace("echo ran", "echo other"))
        save(editor, adapter, "42", "43")
        assert count(editor, api) == "42"
        assert editor.request("augLsp/status", {"uri": uri_of(api)})["building"] == "untrusted"
        editor.command("build", uri=api)
        assert "echo other" in prompts(editor)[1]
        assert count(editor, api) == "43"
    log = (root / "log").read_text()
    with Editor(root, state_folder=tmp_path / "state", options={"restricted": True}) as editor:
        assert "43" not in count(editor, editor.open(api))
        for name in ("build", "audit", "fuzz"):
            with pytest.raises(ServerError, match="Restricted Mode"):
                trusting(editor).command(name, uri=api)
    assert (root / "log").read_text() == log


def test_each_save_is_built_once_whenever_the_editor_tells_of_it(tmp_path):
    root = peeking_package(tmp_path, COMMAND)
    adapter, hold = root / "native/src/adapter.c", root / "hold"

    def runs():
        return len((root / "log").read_text().split())

    with Editor(root, options={"liveEvaluation": False}) as editor:
        api = editor.open(root / "src/api.aug")
        trusting(editor).command("build", uri=api)
        editor.open(adapter)

        def begin_build(old, new):
            hold.touch()
            before = runs()
            # In one step, or a poll could begin a build of half the file.
            write(root / "draft", adapter.read_text().replace(old, new)).replace(adapter)
            request = editor.begin_command("evaluate", uri=api, code="count()")
            eventually(lambda: runs() > before)
            return request

        # The server sees the file before it hears of the save.
        request = begin_build("42", "43")
        editor.notify("textDocument/didSave", editor.about(adapter))
        editor.request("augLsp/status", {"uri": uri_of(api)})
        hold.unlink()
        assert (editor.reply_to(request)["text"], count(editor, api), runs()) == ("43", "43", 2)

        # It hears of a save during a build only once that has ended.
        request = begin_build("43", "44")
        edit(adapter, "44", "45")
        hold.unlink()
        assert editor.reply_to(request)["text"] == "44"
        editor.notify("textDocument/didSave", editor.about(adapter))
        assert (count(editor, api), runs()) == ("45", 4)

        settings = editor.open(root / "aug-lsp.toml")
        editor.change(settings, "# A comment moves the command.\n" + editor.texts[settings])
        assert (count(editor, api), runs()) == ("45", 4)


def test_a_result_outlasts_the_settling_of_a_new_library_s_time(tmp_path):
    root = peeking_package(tmp_path, COMMAND.replace("native/made.h", "out.so").replace("touch -t", "touch -mt"))
    with Editor(root, options={"liveEvaluation": False}) as editor:
        api = editor.open(root / "src/api.aug")
        trusting(editor).command("build", uri=api)
        editor.command("runCases", uri=api)
        editor.command("listCases")  # Each command looks at the disk.
        editor.checked(editor.touch(api))
        assert "// >>> count() = 42" in editor.hints(api)


def test_consent_to_a_library_as_the_first_release_stored_it_builds_nothing(tmp_path):
    root = peeking_package(tmp_path / "demo")
    built(root)
    stored = {"version": 1, "projects": {str(root): {"library": [str(last_built(root))], "dependencies": []}}}
    write(tmp_path / "state/aug-lsp/consent.json", json.dumps(stored))
    with Editor(root, state_folder=tmp_path / "state") as editor:
        api, adapter = editor.open(root / "src/api.aug"), editor.open(root / "native/src/adapter.c")
        save(editor, adapter, "demo_count_v1", "demo_renamed_v1")
        assert count(editor, api) == "42"
        built(root)
        example = editor.at(api, ">>> |count()")["position"]
        editor.command("runCases", uri=api, quiet=True)
        assert "quick fixes" in finding(editor, api, "eval/refused-call")["message"]
        assert "Build the library…" in titles(editor, api, {"start": example, "end": example})


def test_a_build_that_hangs_can_be_cancelled(tmp_path):
    root = peeking_package(tmp_path, 'build = "sleep 600"\n')
    with Editor(root) as editor:
        request = trusting(editor).begin_command("build", uri=editor.open(root / "src/api.aug"))
        begun = editor.until(lambda: [each for each in editor.sent("$/progress") if each["value"].get("cancellable")])
        editor.notify("window/workDoneProgress/cancel", {"token": begun[0]["token"]})
        with pytest.raises(ServerError, match="The build was cancelled"):
            editor.reply_to(request)


@pytest.mark.parametrize(
    ("ending", "is_on", "repins"), [("\n", True, True), ("\n", False, False), ("\r\n", True, False)]
)
def test_saving_the_descriptor_repins_the_digest(tmp_path, ending, is_on, repins):
    root = peeking_package(tmp_path)
    with Editor(root, capabilities=EDITS, options={"repinOnSave": is_on}) as editor:
        descriptor = editor.open(root / "native.abi.json")
        editor.change(descriptor, (editor.texts[descriptor] + " \n").replace("\n", ending))
        editor.save(descriptor)
        editor.checked(editor.touch(descriptor))
        digest = sha256(descriptor.read_bytes()).hexdigest()
        assert [digest in json.dumps(each) for each in editor.sent("workspace/applyEdit")] == [True] * repins


def test_the_fuzzer_marks_the_entry_and_the_line_and_its_reproducer_fails(tmp_path):
    root = peeking_package(tmp_path)
    with Editor(root, prelude=UNHURRIED_CASES) as editor:
        api, adapter = editor.open(root / "src/api.aug"), editor.open(root / "native/src/adapter.c")
        assert "needs your consent" in editor.command("fuzz", uri=api)["summary"]
        assert not last_built(root).exists()
        request = trusting(editor).begin_command("fuzz", uri=api, entry="_peek", seconds=600)
        editor.until(lambda: ", 1 found" in json.dumps(editor.sent("$/progress")))
        editor.command("stop")
        verdict = editor.reply_to(request)
        assert ("found 1 broken promise" in verdict["summary"], verdict["complete"]) == (True, False), verdict
        finding(editor, root / "native.abi.json", "promise/crash")
        span = finding(editor, adapter, "promise/crash")["range"]
        assert span["start"]["line"] == 7
        [action] = [each for each in editor.actions(adapter, span) if "reproducer" in each["title"]]
        editor.perform(action)
        assert [case["status"] for case in editor.command("runCases", uri=api)["cases"]][-1] == "failed"
        assert not [title for title in titles(editor, adapter, span) if "reproducer" in title]
        save(editor, adapter, "*nowhere;\n    return at", "0;\n    return at")
        assert {case["status"] for case in editor.command("runCases", uri=api)["cases"]} == {"passed"}
        editor.until(lambda: not editor.codes())

        assert editor.sent("augLsp/verdictsOutdated") == [{"project": uri_of(root)}]
        assert editor.command("fuzz", uri=api, seconds=0.1)["complete"]


def test_the_audit_reports_on_one_entry_or_on_all(tmp_path):
    root = peeking_package(tmp_path)
    adapter = root / "native/src/adapter.c"
    write(adapter, adapter.read_text().replace("return 42;", LEAK))
    with Editor(root) as editor:
        api = editor.open(root / "src/api.aug")
        assert "no broken promise" in trusting(editor).command("audit", uri=api, entry="api._peek")["summary"]
        assert "Audited 2 entries: found 1 broken promise" in editor.command("audit", uri=api)["summary"]
        for path in (api, root / "native.abi.json", adapter):
            finding(editor, path, "promise/leak")
        editor.command("distrustLibrary", uri=api)
        editor.until(lambda: "promise/leak" not in editor.codes())


def test_what_building_and_running_found_goes_with_its_folder(tmp_path):
    unbuilt, leaking = peeking_package(tmp_path / "unbuilt"), peeking_package(tmp_path / "leaking")
    edit(unbuilt / "native/src/adapter.c", "42", "missing")
    edit(leaking / "native/src/adapter.c", "return 42;", LEAK)
    edit(leaking / "src/api.aug", "at=1", "at=1000")
    with Editor(tmp_path.resolve()) as editor:
        with pytest.raises(ServerError, match="does not build"):
            trusting(editor).command("build", uri=unbuilt)
        editor.command("audit", uri=leaking)
        editor.command("runCases", uri=leaking)
        editor.until(lambda: {"build/compile", "promise/leak", "eval/crash"} <= set(editor.codes()))
        removed = {"added": [], "removed": [{"uri": uri_of(tmp_path), "name": ""}]}
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": removed})
        editor.until(lambda: not editor.codes())
