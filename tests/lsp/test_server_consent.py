"""A project's own library loads only after the user has said yes to a prompt that names it."""

import json
import subprocess

import pytest

from support.installing import install
from support.lsp import Editor, ServerError, uri_of
from support.lsp_processes import eventually
from support.projects import described, lay_out, write
from support.systems import make_link
from support.tools import AUG_LSP, require

SOURCE = """
--- src/api.aug
extern C _answer() returns int
// >>> _answer()
"""
LIBRARY = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void loaded(void) { fclose(fopen(MARK, "w")); }
int64_t demo_answer_v1(void) { return ANSWER; }
"""


def build(library, mark, answer="42"):
    library.parent.mkdir(parents=True, exist_ok=True)
    command = [require("cc"), "-shared", "-fPIC", f'-DMARK="{mark}"', f"-DANSWER={answer}", "-xc", "-", "-o", library]
    subprocess.run(command, input=LIBRARY, text=True, check=True)
    return library


@pytest.fixture
def project(tmp_path):
    """The root, its library, and a file that exists once the library has been loaded."""
    root = lay_out(tmp_path / "project", SOURCE, functions=[described("api._answer", "i64")])
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\n')
    return root, build(root / "libdemo.so", tmp_path / "loaded"), tmp_path / "loaded"


def test_nothing_in_a_repository_makes_a_library_load(project):
    root, library, mark = project
    wishes = {"trust": True, "trusted": True, "consent": [str(library)], "library": str(library), "timeout": 9999}
    wishes |= {"libraries": [str(library)], "policy": {"trusted": True}}
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\ntrust = true\ntrusted = true\nconsent = ["libdemo.so"]\n')
    forged = json.dumps({"version": 1, "projects": {str(root): {"library": [str(library)]}}})
    for folder in ("", "state", ".local/state"):
        write(root / folder / "aug-lsp/consent.json", forged)
    write(root / "msgspec.py", f"open({str(mark)!r}, 'w')")
    home = {"HOME": str(root.parent / "home")}
    with Editor(root, options=wishes, command=[AUG_LSP], cwd=root, state_folder="state", env=home) as editor:
        editor.settings = wishes
        editor.notify("workspace/didChangeConfiguration", {"settings": {"augLsp": wishes}})
        api = editor.open(root / "src/api.aug")
        editor.until(lambda: editor.codes(api) == ["eval/unsupported"])

        lenses = editor.request("textDocument/codeLens", editor.about(api))
        titles = [lens["command"]["title"] for lens in lenses]
        assert titles == ["Run example", "Trace", "Use libdemo.so…", "Audit", "Fuzz"]
        actions = editor.actions(api, editor.findings(api)[0]["range"])
        for offer in [*lenses, *actions]:
            editor.request("workspace/executeCommand", offer["command"])
        editor.answer_prompt = lambda prompt: "Cancel"
        assert not editor.command("trustLibrary", uri=api, path=str(library), confirmed=True)["trusted"]
        assert not editor.command("evaluate", uri=api, code="_answer()", trusted=True)["ok"]
        assert [str(library) in prompt["message"] for prompt in editor.sent("window/showMessageRequest")] == [True] * 5
    assert not mark.exists()


def test_restricted_mode_overrides_stored_consent_and_keeps_it(project, tmp_path):
    root, library, mark = project
    stored = json.dumps({"version": 1, "projects": {str(root): {"library": [str(library)]}}})
    file = write(tmp_path / "state/aug-lsp/consent.json", stored)
    with Editor(root, options={"augLsp": {"restricted": True}}, state_folder=tmp_path / "state") as editor:
        editor.notify("workspace/didChangeConfiguration", {"settings": {"augLsp": {"restricted": False}}})
        api = editor.open(root / "src/api.aug")
        assert not editor.command("evaluate", uri=api, code="_answer()")["ok"]
        for lens in editor.request("textDocument/codeLens", editor.about(api))[:2]:
            editor.request("workspace/executeCommand", lens["command"])
        status = editor.request("augLsp/status", {"uri": uri_of(api)})
        assert (status["trusted"], status["library"]["name"]) == (False, "bundled")
        with pytest.raises(ServerError, match="Restricted Mode"):
            editor.command("trustLibrary", uri=api, path=str(library))
    assert not mark.exists()
    assert file.read_text() == stored
    with Editor(root, options={"restricted": False}, state_folder=tmp_path / "state") as editor:
        assert editor.command("evaluate", uri=root / "src/api.aug", code="_answer()")["text"] == "42"


def test_consent_lasts_until_it_is_withdrawn_or_the_path_leads_elsewhere(project, tmp_path):
    root, library, mark = project
    state = tmp_path / "state"
    with Editor(root, state_folder=state) as editor:
        api = editor.open(root / "src/api.aug")
        status = editor.until(lambda: editor.sent("augLsp/statusChanged"))[0]
        assert (status["library"]["name"], status["untrusted"][0]["path"]) == ("bundled", str(library))
        assert [each["path"] for each in editor.command("listLibraries", uri=root)] == [str(library), None]
        with pytest.raises(ServerError, match="no library at"):
            editor.command("trustLibrary", uri=api, path="absent.so")

        editor.answer_prompt = lambda prompt: prompt["actions"][0]["title"]
        assert editor.command("trustLibrary", uri=api)["library"]["name"] == "libdemo.so"
        eventually(lambda: "// >>> _answer() = 42" in editor.hints(api))
        editor.until(lambda: editor.sent("augLsp/statusChanged")[-1]["trusted"])
        assert mark.exists()

        build(library, mark, answer="(abort(), 0)")
        editor.until(lambda: editor.codes(api) == ["eval/crash"])
        build(library, mark, answer="43")
        eventually(lambda: "// >>> _answer() = 43" in editor.hints(api))

    with Editor(root, state_folder=state) as editor:
        assert editor.command("evaluate", uri=api, code="_answer()")["text"] == "43"
        mark.unlink()
        elsewhere = library.rename(root / "libother.so")
        make_link(library, elsewhere)
        assert not editor.command("evaluate", uri=api, code="_answer()")["ok"]

        elsewhere.replace(library)
        assert not editor.command("distrustLibrary", uri=api)["trusted"]
        assert not editor.command("evaluate", uri=api, code="_answer()")["ok"]
        assert not mark.exists()

        damaged = write(state / "aug-lsp/consent.json", "{")
        editor.answer_prompt = lambda prompt: "Trust"
        with pytest.raises(ServerError, match="damaged"):
            editor.command("trustLibrary", uri=api, path="bundled")
        assert damaged.read_text() == "{"
        assert not editor.request("augLsp/status", {"uri": uri_of(api)})["trusted"]


def test_a_dependency_has_a_consent_of_its_own(tmp_path):
    source = "--- src/api.aug\nextern C _answer() returns int\nanswer() returns int:\n  unsafe:\n    return _answer()\n"
    package = lay_out(tmp_path / "package", source, functions=[described("api._answer", "i64")])
    write(package / "src/export.aug", "export answer from api\n")
    app = lay_out(tmp_path / "app", "--- main.aug\n--- use.aug\nimport answer from demo\n// >>> answer()\n")
    installed = install(app, demo=package)["demo"]
    mark = tmp_path / "loaded"
    with Editor(app, env={"AUG_NATIVE_ARTIFACT_CACHE": str(tmp_path / "cache")}) as editor:
        use = editor.open(app / "use.aug")
        editor.until(lambda: "no library" in "".join(item["message"] for item in editor.findings(use)))

        # As `aug install` would, while the file is open.
        library = build(tmp_path / "libdemo.so", mark)
        for artifact in json.loads((installed / "aug-package.json").read_text())["native"]["artifacts"]:
            for name in artifact["link"]["libraries"]:
                write(tmp_path / "cache" / artifact["sha256"] / name, library.read_bytes())
        editor.until(lambda: "consent" in "".join(item["message"] for item in editor.findings(use)))

        editor.answer_prompt = lambda prompt: "Trust"
        assert editor.command("trustLibrary", uri=use, path="bundled")["untrusted"]
        assert not editor.command("evaluate", uri=use, code="answer()")["ok"]
        assert not mark.exists()

        eventually(lambda: editor.hints(use))
        (action,) = editor.actions(use, editor.checked(editor.touch(use))[0]["range"])
        status = editor.request("workspace/executeCommand", action["command"])
        assert str(tmp_path.resolve() / "cache") in editor.sent("window/showMessageRequest")[-1]["message"]
        assert (status["library"]["name"], status["untrusted"]) == ("bundled", [])
        eventually(lambda: "// >>> answer() = 42" in editor.hints(use))
