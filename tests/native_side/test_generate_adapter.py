import argparse
import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings

from aug_lsp.cli.commands import generate, init
from aug_lsp.codegen.c.stubs import support_header_text
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.native.definitions import defining_files
from support.lsp import Editor
from support.native_side import descriptors, generated_findings, tool
from support.projects import copy_example, edit, findings, lay_out, write
from support.tools import run_cli

STRICT = ("-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror")
STREAM = """
extern C resource Stream
extern C _open(string name) returns own Stream unless DemoError
extern C _finish(own Stream stream, List<string> free) returns Bytes unless DemoError
extern C _size(Stream stream) returns int
"""


def generate_into(root, side="adapter"):
    return generate.run(argparse.Namespace(side=side, path=str(root), write=True, force=False))


def started(tmp_path, lines=""):
    root = tmp_path.resolve() / "demo"
    init.run(argparse.Namespace(folder=str(root), pkg_config=[]))
    append(root / "src/api.aug", lines)
    return root


def append(path, text):
    write(path, path.read_bytes() + text.encode())


def compile_strictly(root, *sources):
    tool(
        "gcc", "-std=c11", *STRICT, "-shared", "-fPIC", f"-I{root}/native/include", *sources, "-o", root.parent / "a.so"
    )


def contents(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_one_command_brings_every_side_up_to_date_and_a_second_adds_nothing(tmp_path):
    root = started(tmp_path, STREAM)
    assert generate_into(root) == 0
    assert findings(root) == []
    assert "export Stream from api\nexport open from api\n" in (root / "src/export.aug").read_text()
    adapter = root / "native/src/adapter.c"
    compile_strictly(root, adapter)
    before = contents(root)
    assert generate_into(root) == 0
    assert contents(root) == before


def test_a_stub_fails_and_releases_what_it_consumes(tmp_path):
    root = started(tmp_path, STREAM + "extern C _live() returns int\n")
    generate_into(root)
    adapter = root / "native/src/adapter.c"
    edit(adapter, "\n\n", "\nstatic int64_t live;\n\n")
    for symbol, body in (
        ("open", "*result = malloc(1); live++; return 0;"),
        ("stream_release", "free(released); live--; return;"),
        ("live", "return live;"),
    ):
        write(adapter, re.sub(rf"(aug_demo_{symbol}_v1\(.*\) {{)", rf"\1 {body}", adapter.read_text()))
    code = (
        'try { finish(stream=open(name="a"), free=["b"]) } catch DemoError error { print(value=error.message) }\nlive()'
    )
    assert run_cli("eval", "src/api.aug", code, cwd=root).stdout.splitlines()[:2] == ["not implemented", "0"]


def test_stubs_for_any_descriptor_compile_without_warnings(tmp_path):
    sources = []

    @settings(max_examples=12)
    @given(descriptors())
    def each(descriptor):
        root = lay_out(Path(tempfile.mkdtemp(dir=tmp_path)), **descriptor)
        assert generate_into(root, "externs") == generate_into(root) == 0
        assert generated_findings(root) == []
        header, adapter = (root / "native" / name for name in ("include/aug_tensor.h", "src/adapter.c"))
        text = header.read_text() + adapter.read_text().replace('#include "aug_tensor.h"', "")
        sources.append(re.sub(r"\b(demo|aug_tensor)_", rf"\g<0>{len(sources)}_", text, flags=re.I))

    each()
    write(tmp_path / "aug_support.h", support_header_text())
    tool("clang", "-fsyntax-only", *STRICT, write(tmp_path / "all.c", "".join(sources)))


def test_a_cpp_adapter_gets_guarded_stubs_in_its_own_file(tmp_path):
    root = copy_example(tmp_path)
    append(root / "src/api.aug", "extern C _eat(own Tensor tensor) returns string unless TensorError\n")
    assert generate_into(root) == 0
    assert findings(root) == []
    adapter = root / "native/src/adapter.cpp"
    assert "aug_torch_tensor_release_v1(tensor);\n    return aug_guard(error, " in adapter.read_text()
    # The example needs libtorch, so only its includes and the stubs are compiled.
    stubs = adapter.read_text()[adapter.read_text().index("int32_t aug_torch_eat_v1") :]
    alone = write(adapter.with_name("alone.cpp"), f'#include "aug_torch.h"\n#include "aug_support.h"\n{stubs}')
    tool("g++", "-fsyntax-only", *STRICT, f"-I{root}/native/include", alone)


def test_what_is_printed_compiles_and_nothing_is_written(tmp_path):
    root = started(tmp_path, STREAM)
    before, done = contents(root), run_cli("generate", "adapter", cwd=root)
    assert contents(root) == before
    stubs = write(tmp_path / "stubs.c", done.stdout)
    compile_strictly(root, stubs, root / "native/src/adapter.c")


def test_an_adapter_with_helpers_of_the_same_names_gets_a_second_file(tmp_path):
    root = started(tmp_path, "extern C _name() returns string unless DemoError\n")
    own = (root / "native/src/adapter.c").read_text().replace('#include "aug_support.h"', "static int aug_fail;")
    write(root / "native/src/adapter.c", own)
    generate_into(root)
    assert (root / "native/src/adapter.c").read_text() == own
    assert "aug_demo_name_v1(" in (root / "native/src/stubs.c").read_text()


def test_a_header_with_no_prototype_left_still_gets_the_new_ones(tmp_path):
    root = started(tmp_path)
    header = root / "native/include/aug_demo.h"
    whole = header.read_text()
    write(header, re.sub(r"(?m)^AUG_DEMO_EXPORT .*\n", "", whole))
    assert generate_into(root) == 0
    assert header.read_text().split() == whole.split()


def test_a_rust_adapter_gets_no_c(tmp_path, capsys):
    root = started(tmp_path, "extern C _size() returns int\n")
    (root / "native/src/adapter.c").rename(root / "native/src/lib.rs")
    assert generate_into(root) == 1
    assert "`aug_demo_size_v1`: the adapter is written in Rust" in capsys.readouterr().err
    assert not list(root.rglob("*.c"))
    assert findings(root) == []


def test_a_plain_c_call_that_is_in_use_is_left_alone(tmp_path):
    root = started(tmp_path, "extern C cbrt(float x) returns float\nroot(float x):\n    unsafe:\n        cbrt(x)\n")
    before = contents(root)
    assert generate_into(root) == 0
    assert contents(root) == before


@pytest.mark.parametrize(
    ("code", "is_defined"),
    [
        ("int lib_open_v1(void) NOEXCEPT {", True),
        ("int lib_open_v1(\n#if A\nint a\n#endif\n) {", True),
        ("DEFINE(lib_open_v1, 3);", True),
        ("#define ENTRY(name) int lib_##name##_v1(void)\nENTRY(open) {}", True),
        ('int lib_open_v1(void) __attribute__((alias("other")));', True),
        ('char *glob = "/*"; int lib_open_v1(void) {} /* */', True),
        ("int lib_open_v1(void) NOEXCEPT __attribute__((cold));", False),
        ("int other(void) { if (lib_open_v1()) return lib_open_v1(); }", False),
        ("// int lib_open_v1(void) {}\nint lib_open_v12(void) {}", False),
    ],
)
def test_a_symbol_counts_as_defined_unless_it_plainly_is_not(tmp_path, code, is_defined):
    write(tmp_path / "elsewhere/adapter.c", code)
    assert bool(defining_files(Snapshot(), tmp_path.resolve(), ["lib_open_v1"])) == is_defined


SUPPORT_TEST = r"""
#include "aug_demo.h"
#include "aug_support.h"
#include <assert.h>
#include <stdexcept>
#include <string>
int main() {
    aug_native_error_v1 error;
    for (size_t before = 507; before <= 513; before++) {
        assert(aug_fail(&error, 7, "%s\xF0\x9F\x98\x80.", std::string(before, 'a').c_str()) == 7);
        assert(error.message_length == (before <= 508 || before >= 512 ? 512 : before));
    }
    assert(aug_fail(&error, 0, "no") == AUG_FAILED && error.message_length == 2);
    char *copy = nullptr;
    assert(aug_c_string("a\0b", 3, &copy, &error) == AUG_EMBEDDED_NUL && !copy);
    assert(aug_c_string("abc", 2, &copy, &error) == 0 && !strcmp(copy, "ab"));
    free(copy);
    assert(aug_c_string(nullptr, 0, &copy, &error) == 0 && !*copy);
    free(copy);
    double values[] = {1, 2}, *result = nullptr;
    uint64_t count = 0;
    assert(aug_copy_values(values, UINT64_MAX / 4, &result, &count, &error) == AUG_OUT_OF_MEMORY && !result);
    assert(aug_copy_values(values, 2, &result, &count, &error) == 0 && count == 2 && result[1] == 2);
    free(result);
    assert(aug_guard(&error, []() -> int32_t { throw std::runtime_error("100%s"); }) == AUG_EXCEPTION);
    assert(error.message_length == 5 && !memcmp(error.message, "100%s", 5));
    assert(aug_guard(&error, []() -> int32_t { throw 1; }) == AUG_EXCEPTION);
}
"""


def test_the_support_header_gets_the_hard_parts_right(tmp_path):
    root = started(tmp_path)
    program = write(root / "native/src/main.cpp", SUPPORT_TEST)
    tool("g++", "-std=c++11", *STRICT, f"-I{root}/native/include", program, "-o", tmp_path / "main")
    tool(str(tmp_path / "main"))


def test_the_code_action_does_what_the_command_does_to_files_that_editors_send(tmp_path):
    root, twin = started(tmp_path / "editor"), started(tmp_path / "command", STREAM)
    for each in (root, twin):
        (each / "native/src/aug_support.h").unlink()
        (each / "csrc").mkdir()
        (each / "native/src/adapter.c").rename(each / "csrc/adapter.c")
        write(each / "aug-lsp.toml", 'sources = ["csrc/*.c"]\n')
    generate_into(twin)
    api = root / "src/api.aug"
    with Editor(root) as editor:
        editor.open(api, api.read_text() + STREAM)
        editor.checked(api)
        cursor = editor.at(api, "extern C _open(|")["position"]
        action, *_ = editor.actions(api, {"start": cursor, "end": cursor})
        assert action["title"].startswith("Update every other side")
        editor.perform(action)
        assert all(editor.request("augLsp/belongs", {"uri": path.as_uri()})["belongs"] for path in editor.texts)
        for path, text in editor.texts.items():
            write(path, text)
    assert contents(root) == contents(twin)


@pytest.mark.parametrize("in_header", ["", "AUG_DEMO_EXPORT int64_t lib_file_size_v3(void);\n"])
def test_the_command_the_quick_fix_and_completion_choose_the_same_symbols(tmp_path, in_header):
    root = started(tmp_path, "extern C _size() returns int\n")
    write(root / "src/more.aug", "extern C _size() returns int\n")
    edit(root / "native/include/aug_demo.h", "AUG_DEMO_EXPORT void", f"{in_header}AUG_DEMO_EXPORT void")
    expected = ["lib_file_size_v3", "aug_demo_size_v1"] if in_header else ["aug_demo_size_v1", "aug_demo_size_2_v1"]

    def symbols(texts):
        return re.findall(r'"symbol": "(\w*size\w*)"', "".join(texts))

    assert symbols(found.fixes[0].edits[0].text for found in findings(root)) == expected
    descriptor = root / "native.abi.json"
    with Editor(root) as editor:
        editor.open(descriptor, descriptor.read_text().replace("false\n    }", "false\n    },\n    "))
        offered = editor.request("textDocument/completion", editor.at(descriptor, "},\n    |\n  ]"))
        assert symbols(item["textEdit"]["newText"] for item in offered["items"]) == expected
    generate_into(root)
    assert [entry["symbol"] for entry in json.loads(descriptor.read_text())["functions"][1:]] == expected


def test_externs_write_adds_a_missing_wrapper_and_a_missing_export(tmp_path):
    root = copy_example(tmp_path)
    api, exports = root / "src/api.aug", root / "src/export.aug"
    wrapper = "values(Tensor tensor) returns List<float>:\n    unsafe:\n        return _values(tensor)\n"
    edit(api, wrapper, "")
    before, whole = api.read_text(), exports.read_text()
    write(exports, "")
    assert generate_into(root, "externs") == 0
    assert api.read_text() == f"{before}\n{wrapper}"
    assert sorted(exports.read_text().splitlines()) == sorted(whole.splitlines())


@pytest.mark.parametrize(
    ("configuration", "present", "wrapper"),
    [
        (
            "block_style: 'braces' # ours\r\n",
            "",
            "size() returns int {\n    unsafe {\n        return _size()\n    }\n}\n",
        ),
        ("indentation: tabs\n", "", "size() returns int:\n\tunsafe:\n\t\treturn _size()\n"),
        ("", "f() {\n  pass\n}\n", "size() returns int {\n  unsafe {\n    return _size()\n  }\n}\n"),
        (
            "block_style: indent\nindentation: spaces\n",
            "f() {\n\tpass\n}\n",
            "size() returns int:\n    unsafe:\n        return _size()\n",
        ),
    ],
)
def test_wrappers_follow_main_yaml_or_else_the_file(tmp_path, configuration, present, wrapper):
    root = started(tmp_path)
    write(root / "main.yaml", configuration)
    write(root / "src/more.aug", f"extern C _size() returns int\n{present}")
    assert generate_into(root) == 0
    assert (root / "src/more.aug").read_text().endswith(wrapper)
    assert findings(root) == []


def test_an_edited_extern_is_not_passed_over_in_silence(tmp_path, capsys):
    root = started(tmp_path)
    edit(root / "src/api.aug", "extern C _version()", "extern C _version(int part)")
    generate_into(root)
    assert "review: `_version` differs from its entry" in capsys.readouterr().err


@pytest.mark.parametrize("writes", [True, False])
def test_a_definition_that_no_longer_matches_is_pointed_out(tmp_path, capsys, writes):
    def remarks():
        capsys.readouterr()
        assert generate.run(argparse.Namespace(side="adapter", path=str(root), write=writes, force=False)) == 0
        return [line for line in capsys.readouterr().err.splitlines() if line.startswith("review")]

    root = started(tmp_path)
    assert remarks() == []
    edit(root / "src/api.aug", "extern C _version()", "extern C _version(int part)")
    assert ["`_version` differs from its entry" in line for line in remarks()] == [True]
    edit(root / "native.abi.json", '"params": []', '"params": [{"name": "part", "kind": "i64"}]')
    assert remarks() == [
        "review: the C of `aug_demo_version_v1` no longer matches the descriptor; `aug-lsp --check` offers a fix"
    ]
    assert [bool(found.fixes) for found in findings(root) if found.code.startswith("header/")] == [True]
