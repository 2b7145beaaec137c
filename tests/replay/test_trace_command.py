import hashlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from aug_lsp.contract.binary.reader import read_binary, read_program
from support.installing import install
from support.lsp import FULL, Editor, ServerError, path_of
from support.manual import elided
from support.projects import copy_example, write
from support.running import gadget_library, gadget_package  # noqa: F401
from support.tools import AUG_LSP, REPOSITORY, require, run_cli
from support.tracing import STRICT

CASE = "src/fit.aug:loss:fitting:adds_up_squared_residuals"
LOSS = "xs = [1.0, 2.0]; loss(xs, ys=[3.0, 5.0], slope=1.0, intercept=1.0)"


@pytest.fixture
def root(tmp_path):
    return copy_example(tmp_path / "least squares, é", "least-squares")


def test_the_manual_s_commands_print_what_it_shows(root):
    require("cc")
    manual = "".join((REPOSITORY / "docs" / page).read_text("utf-8") for page in ("tracing.md", "tensors.md"))
    transcript = "".join(re.findall(r"```console\n(.*?)```", manual, re.DOTALL))
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE)
    assert len(commands) > 6
    env = {**os.environ, "PATH": f"{Path(AUG_LSP).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in commands:
        done = subprocess.run(["sh", "-c", command], cwd=root, env=env, capture_output=True, encoding="utf-8")
        assert re.fullmatch(elided(expected), done.stdout), f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("files", [("generated.h", "repro.c"), ("repro.c", "generated.h")])
def test_a_generated_header_and_a_reproducer_compile_together(root, files):
    write(root / "generated.h", run_cli("generate", "header", cwd=root).stdout)
    write(root / "repro.c", run_cli("trace", "src/fit.aug", LOSS, "--grad=xs", "--emit=c", cwd=root).stdout)
    assert all("aug_torch_tensor_sum_v1(const" in (root / name).read_text() for name in files)
    write(root / "both.c", "".join(f'#include "{name}"\n' for name in files))
    done = subprocess.run([require("cc"), *STRICT, "-c", "both.c"], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_case_goes_by_its_id_from_anywhere(root):
    runs = [
        run_cli("trace", CASE, cwd=root / "src"),
        run_cli("trace", root / "src/fit.aug", CASE, cwd=root.parent),
        run_cli("trace", f"{root.name}/{CASE}", cwd=root.parent),
    ]
    assert {(done.returncode, done.stdout) for done in runs} == {(0, runs[0].stdout)}
    assert runs[0].stdout.endswith("\nresult = 12.5\n")
    assert "stand-in" in runs[0].stderr


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([CASE[:-1]], 2, f"did you mean `{CASE}`?"),
        (["src/fit.aug"], 2, "say what to trace"),
        (["absent.json"], 2, "absent.json cannot be read"),
        (["native.abi.json"], 2, "native.abi.json is not a saved trace"),
        (["src/fit.aug", "loss("], 1, "syntax error"),
        (["src/fit.aug", "Json(value=1)"], 2, "not supported"),
        (["src/fit.aug", LOSS, "--batch", "xs=[1,"], 2, "written as in JSON"),
        (["src/fit.aug", LOSS, "--jvp", "xs"], 2, "needs a local's name"),
        (["src/fit.aug", LOSS, "--shrink"], 2, "nothing to shrink"),
        (["src/fit.aug", LOSS, "--batch", "xs=[1],[1,2,3]"], 1, "cannot add tensors of 3 and 2 items"),
        (["src/fit.aug", LOSS, "--library", "native.abi.json"], 1, "is not an ELF, Mach-O or PE library"),
        (["src/fit.aug", LOSS, "--compile", "faulty/tensor"], 2, "faulty/tensor.c exists and is no reproducer"),
        (["src/fit.aug", LOSS, "--compile", "src/api.aug"], 2, "src/api.aug exists and is no program"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_exit_statuses(root, arguments, status, said):
    done = run_cli("trace", *arguments, cwd=root)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr


@pytest.mark.parametrize(
    ("line", "status", "ending"),
    [
        ("sum(tensor=kept)", 1, "FAILED: an assertion failed on 3.0"),
        ("values(tensor=kept)", 1, "FAILED: an assertion failed on [1.0, 2.0]"),
        ("values(tensor=kept).length()", 1, "FAILED: an assertion failed on [1.0, 2.0]"),
        ("add(left=kept, right=kept)", 2, "there is nothing to shrink"),
    ],
)
def test_a_failed_example_shrinks_to_its_line(root, line, status, ending):
    lines = ["own Tensor kept = tensor(values=[1.0, 2.0])", "live()", f"{line}\n// 9", "tensor(values=[5.0])", "live()"]
    imports = "import Tensor from bindings\nimport tensor and add and sum and values and live from api\n"
    write(root / "src/wrong.aug", imports + "".join(f"// >>> {text}\n" for text in lines))
    done = run_cli("trace", "src/wrong.aug:example:3", "--shrink", cwd=root)
    assert (done.returncode, ending in done.stdout + done.stderr) == (status, True), done.stderr
    assert "_live" not in done.stdout
    assert "5.0" not in done.stdout


def test_a_failed_case_shows_both_sides_of_its_comparison(root):
    write(root / "src/wrong.aug", "import live from api\n// >>> live()\n// 9\n")
    assert "FAILED: the example gives `0`, not `9`" in run_cli("trace", "src/wrong.aug:example:2", cwd=root).stdout


def test_a_batch_runs_although_the_code_s_own_value_fails_at_once(root):
    done = run_cli("trace", "src/fit.aug", "x = 0.0; 1.0 / x", "--batch", "x=2,4", cwd=root)
    assert (done.returncode, done.stdout) == (0, "x    result\n2.0  0.5\n4.0  0.25\n")


def test_compiling_describes_what_it_built(root):
    require("cc")
    done = run_cli("trace", "src/fit.aug", f'print(value="hi"); {LOSS}', "--grad", "xs", "--compile", "fit", cwd=root)
    assert f"fingerprint  sha256:{hashlib.sha256((root / 'fit').read_bytes()).hexdigest()}\n" in done.stdout
    assert "needs        aug_torch_tensor_mul_v1\n" in done.stdout
    assert done.stdout.splitlines()[-3:] == [
        "input        xs: f64[2], 16 bytes",
        "output       result: f64[], 8 bytes",
        "output       grad(result, xs): f64[2], 16 bytes",
    ]
    assert subprocess.check_output([root / "fit"], text=True) == "result = 5\ngrad(result, xs) = [-2, -4]\n"
    absent = run_cli("trace", "src/fit.aug", LOSS, "--compile", "fit", cwd=root, env={"CC": "no-such-cc"})
    assert (absent.returncode, "the compiler `no-such-cc`, which was not found" in absent.stderr) == (2, True)


def test_compiling_replaces_only_its_own_unedited_files(root):
    def compile_as(name, code=LOSS, **env):
        return run_cli("trace", "src/fit.aug", code, "--compile", name, cwd=root, env=env)

    require("cc")
    assert compile_as("fit").returncode == compile_as("fit", LOSS.replace("5.0", "6.0")).returncode == 0
    edited = write(root / "fit.c", (root / "fit.c").read_text().replace("int main", "/* mine */ int main")).read_text()
    assert "fit.c exists and may have been edited" in compile_as("fit").stderr
    assert (root / "fit.c").read_text() == edited
    (root / "fit.c").unlink()
    assert compile_as("fit").returncode == 0

    editing = write(root / "editing.sh", f'echo // mine >> "{root}/fit.c"; exec cc "$@"')
    assert "fit.c was changed meanwhile" in compile_as("fit", CC=f'sh "{editing}"').stderr
    write(root / "tool", Path("/bin/sh").read_bytes())
    assert "tool exists and was not built by this command" in compile_as("tool").stderr


def test_a_signal_while_compiling_leaves_no_temporary_folder(root, tmp_path):
    require("cc")
    assert run_cli("trace", "src/fit.aug", LOSS, cwd=root).returncode == 0
    (scratch := tmp_path / "scratch").mkdir()
    env = {"TMPDIR": str(scratch), "CC": "sh -c 'case $* in *fit.c*) kill -TERM $PPID;; *) exec cc \"$@\";; esac' cc"}
    done = run_cli("trace", "src/fit.aug", LOSS, "--compile", "fit", cwd=root, env=env)
    assert (done.returncode, os.listdir(scratch)) == (-signal.SIGTERM, [])


def test_packages_with_the_same_module_names_stay_apart(root, tmp_path, gadget_library):  # noqa: F811
    app, gadgets = tmp_path / "app", tmp_path / "gadgets"
    gadget_package(gadgets, "count() returns int:\n    unsafe:\n        return live()\n")
    write(gadgets / "src/export.aug", "export count from api\n")
    write(app / "main.aug", "import loss from fitting\nimport count from gadgets\n")
    install(app, fitting=root, gadgets=gadgets)
    done = run_cli("trace", "main.aug", f"count(); {LOSS}", "--library", gadget_library, "--emit", "json", cwd=app)
    assert done.returncode == 0, done.stderr
    (app / "both.json").write_text(done.stdout)
    done = run_cli("trace", "both.json", "--library", gadget_library, "--grad", "xs", cwd=app)
    assert done.stdout.startswith("int v1 = live()")
    assert done.stdout.endswith("grad(result, xs) = [-2.0, -4.0]\n")


def test_the_lens_opens_the_trace_of_the_unsaved_text(root):
    capabilities = {**FULL, "window": {"showDocument": {"support": True}}}
    with Editor(root, capabilities=capabilities, options={"liveEvaluation": False}) as editor:
        fit = editor.open(root / "src/fit.aug")
        editor.replace(fit, "float slope = 1.5\n            float", "float slope = 2.5\n            float")
        commands = [lens["command"] for lens in editor.request("textDocument/codeLens", editor.about(fit))]
        lens = next(item for item in commands if item["title"] == "Trace" and item["arguments"][0]["ids"] == [CASE])
        uri = editor.request("workspace/executeCommand", lens)["uri"]
        assert [params["uri"] for params in editor.sent("window/showDocument")] == [uri]
        assert path_of(uri).is_relative_to(editor.state_folder)
        text = path_of(uri).read_text()
        assert re.match(r"// assertion failed: `0.5 .*\n// Called the bundled library", text)
        assert "FAILED: assertion failed: `0.5 " in text
        # This client does not say that it showed the document.
        assert editor.messages == [f"The trace is in {path_of(uri)}"]
        with pytest.raises(ServerError, match="There is no case gone"):
            editor.command("traceCases", uri=fit, ids=["gone"])


def test_the_lens_loads_no_library_without_consent(tmp_path, gadget_library):  # noqa: F811
    api = gadget_package(tmp_path / "gadgets", "// >>> live()\n")
    root, witness = api.parents[1], tmp_path / "loaded"
    write(root / "aug-lsp.toml", f'library = "{gadget_library}"\n')
    with Editor(root, options={"liveEvaluation": False}, env={"GADGET_WITNESS": str(witness)}) as editor:
        (case,) = editor.command("listCases", uri=editor.open(api))

        def traced():
            return path_of(editor.command("traceCases", uri=api, ids=[case["id"]])["uri"]).read_text()

        assert "Without your consent it could not load and run" in traced()
        assert not witness.exists()
        editor.answer_prompt = lambda prompt: prompt["actions"][0]["title"]
        editor.command("trustLibrary", uri=api, path=str(gadget_library))
        assert "int v1 = live()  // 0" in traced()
        assert witness.exists()


def test_neovim_opens_the_trace_with_no_code_of_its_own(root):
    script = f"""
        vim.cmd.edit("src/fit.aug")
        local client = vim.lsp.get_client_by_id(vim.lsp.start({{ cmd = {{ "{AUG_LSP}" }}, root_dir = vim.uv.cwd() }}))
        assert(vim.wait(60000, function() return client.initialized end))
        local about = {{ textDocument = vim.lsp.util.make_text_document_params() }}
        local lenses = client:request_sync("textDocument/codeLens", about, 60000).result
        client:exec_cmd(vim.iter(lenses):find(function(lens) return lens.command.title == "Trace" end).command)
        assert(vim.wait(60000, function() return vim.fn.expand("%:e") == "txt" end))
        io.write(vim.fn.getline("$"))
    """
    command = [require("nvim"), "--clean", "--headless", "-l", write(root.parent / "lens.lua", script)]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=200)
    assert done.stdout == "result = [3.0, 5.0, 7.0]", done.stderr


@pytest.mark.parametrize(
    ("triple", "target"), [("aarch64-linux-gnu", "Linux arm64"), ("arm64-apple-macos14", "macOS arm64")]
)
def test_a_program_is_read_back_on_either_system(tmp_path, triple, target):
    require("ld.lld")
    clang = [require("clang"), f"--target={triple}", "-fuse-ld=lld", "-nostdlib"]
    library, program = tmp_path / "libanswer.so", tmp_path / "program"
    callee = write(tmp_path / "callee.c", "int answer(void) { return 0; } int unused(void) { return 1; }")
    caller = write(tmp_path / "caller.c", "int answer(void); int main(void) { return answer(); }")
    start = ["-Wl,-undefined,dynamic_lookup"] if "apple" in triple else ["-Wl,-e,main"]
    subprocess.run([*clang, "-shared", callee, "-o", library], check=True)
    subprocess.run([*clang, *start, caller, library, "-o", program], check=True)
    (image,) = read_program(program).images
    assert (image.target, image.offers("main"), image.needs) == (target, True, {"answer"})
    assert "is a program" in read_binary(program).problem
    assert "is not a program" in read_program(library).problem
