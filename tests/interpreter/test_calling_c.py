"""Native calls from August, against a real library."""

import shutil

import pytest

from support.installing import install
from support.native_side import MACOS, build
from support.projects import copy_example, edit, repin, underlined, write
from support.running import evaluate, gadget_package, output, run_cases, run_code, said
from support.tools import run_cli

HELPERS = """
error Oops(int code)
fail() returns int { throw Oops(code=1) }
where() returns int { unsafe { return thread() } }
stay() returns int { unsafe { return linger() } }
count() returns int { unsafe { return live() } }
contents(Gadget gadget) { unsafe { return [read(gadget)] } }
extern C twice(c_int number) returns c_int
extern C undescribed(Bytes data)
"""


@pytest.fixture
def api(tmp_path):
    return gadget_package(tmp_path / "gadget", HELPERS)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("make(number=4)", "Gadget #1"),
        ("g = make(number=4); (read(gadget=g), live())", "(4, 1)"),
        ("unsafe { make(number=1); a = make(number=2) }\nlive()", "0"),
        ("unsafe { g = make(number=1); spend(gadget=g) }\nlive()", "0"),
        ("make(number=-1)", 'eval/uncaught-error: uncaught `GadgetError(code=7, message="negative")`'),
        ("twice(number=c_int(value=21))", "42"),
        ("scope { wait for start where() }\n scope { (wait for start where()) == where() }", "true"),
        ("scope { (wait for start worker where()) == where() }", "false"),
        ("try { scope { start worker stay(); start worker fail() } } catch Oops error { 'stopped' }", '"stopped"'),
        (
            "undescribed(data=''.bytes())",
            "eval/refused-call: `undescribed` is not called, because its types need an entry in a descriptor, "
            "and it has none",
        ),
    ],
)
def test_call(api, gadget_library, code, told):
    assert said(run_code(api, code, libraries=(gadget_library,))) == told


@pytest.mark.parametrize(
    ("code", "told"),
    [
        (
            "g = make(number=1); spend(gadget=g); try { read(gadget=g) } catch Error error { error }",
            "NativeContractError()",
        ),
        ("try { read(gadget=null) } catch Error error { error }", "NativeContractError()"),
        (
            "scope { start worker count() }",
            "eval/refused-call: a worker can call only C functions whose entry says `workerSafe`",
        ),
    ],
)
def test_a_misuse_that_the_checker_missed_never_reaches_c(unchecked, api, gadget_library, code, told):
    assert said(run_code(api, code, libraries=(gadget_library,))) == told


def test_a_value_of_the_wrong_type_never_reaches_c(unchecked, api, gadget_library):
    assert said(run_code(api, "read(gadget=5)", libraries=(gadget_library,))).startswith("eval/invalid-code: ")


def test_output_of_c_and_of_print_keeps_its_order(api, gadget_library):
    code = "print(value=make(number=1)); misbehave(how=7); print(value='after'); misbehave(how=7)"
    written = run_code(api, code, libraries=(gadget_library,)).output
    assert written == "<package/@aug-lsp/tensor@0.1.0/api.aug:Gadget>\nfrom C\nafter\nfrom C\n"


def test_plain_externs_reach_the_system_library():
    library = (
        "extern C puts(string text) returns c_int\nextern C pow(float x, float y) returns float\nextern C nowhere()"
    )
    assert output("print(value=1); unsafe { puts(text='é'); print(value=pow(x=2, y=3)) }", library) == "1|é|8"
    assert evaluate("nowhere()", library).startswith("eval/unsupported: `nowhere` is not a function of")


def test_a_declaration_that_disagrees_is_refused(api, gadget_library):
    edit(api, "live() returns int", "live() returns c_int")
    (finding,) = run_code(api, "count()", libraries=(gadget_library,)).findings
    assert finding.code == "eval/refused-call"
    assert finding.message.endswith("disagree about the result's type")
    assert [underlined(note) for note in finding.related] == ["live", "live()"]


def test_a_prototype_that_disagrees_is_refused(api, gadget_library):
    write(api.parents[1] / "native/include/gadget.h", "#include <stdint.h>\ndouble demo_live_v1(void);\n")
    assert "its C prototype disagrees" in said(run_code(api, "live()", libraries=(gadget_library,)))
    assert said(run_code(api, "reads()", libraries=(gadget_library,))) == "0"


def test_a_damaged_descriptor_does_not_turn_externs_into_plain_calls(api, gadget_library):
    write(api.parents[1] / "native.abi.json", "{")
    assert "has an error that may hide its entry" in said(run_code(api, "live()", libraries=(gadget_library,)))


def test_a_descriptor_cannot_name_a_function_of_the_system(api, gadget_library):
    edit(api.parents[1] / "native.abi.json", "demo_live_v1", "getpid")
    repin(api.parents[1])
    unserved = run_code(api, "live()")
    assert (unserved.status, unserved.libraries) == ("unsupported", ())
    assert "`getpid` is not exported" in said(run_code(api, "live()", libraries=(gadget_library,)))


def test_a_built_library_is_found_and_named(api, gadget_library):
    built = write(api.parents[1] / ".aug-build/lib/libtensor.so", gadget_library.read_bytes())
    result = run_code(api, "live()")
    assert (said(result), [used.name for used in result.libraries]) == ("0", [".aug-build/lib/libtensor.so"])
    built.unlink()
    build(built, "int one;", MACOS)
    told = said(run_code(api, "live()"))
    assert told.startswith("eval/unsupported: the library libtensor.so is built for macOS")
    assert "cc -shared" in told


def test_the_bundled_library_does_not_stand_in_for_a_named_one(tmp_path):
    root = copy_example(tmp_path / "tensor")
    result = run_code(root / "src/api.aug", "_live()", libraries=(write(root / "libjunk.so", "junk"),))
    assert (result.status, result.libraries) == ("failed", ())


def test_each_installed_package_has_its_own_library(tmp_path, api, gadget_library):
    write(api.with_name("export.aug"), "export count from api\n")
    edit(api.parents[1] / "aug-package.json", "@aug-lsp/tensor", "@aug-lsp/gadget")
    app = tmp_path / "app"
    main = "import count from gadget\nimport sum and tensor from tensor\n"
    call = "print(value=sum(tensor=tensor(values=[1.5])) + count())"
    write(app / "main.aug", main + f"try {{ {call} }} catch Error error {{ pass }}\n")
    install(app, gadget=api.parents[1], tensor=copy_example(tmp_path / "tensor"))
    done = run_cli("run", app, "--library", gadget_library, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "1.5\n")
    assert "libgadget.so" in done.stderr
    assert "bundled" in done.stderr
    shutil.rmtree(app / ".aug-packages")
    done = run_cli("run", app, cwd=tmp_path)
    assert (done.returncode, "aug install" in done.stderr) == (2, True)


VIEWED = """
test make:
    when viewed:
        it keeps_count:
            unsafe:
                own Gadget kept = make(number=4)
                own Gadget spent = make(number=5)
                own Gadget cursed = make(number=13)
                spend(gadget=spent)
                assert(reads() == 0 and live() == 2)
"""


def test_a_viewer_disturbs_nothing_even_when_it_crashes(tmp_path, gadget_library):
    api = gadget_package(tmp_path, HELPERS + VIEWED)
    write(tmp_path / "aug-lsp.toml", '[viewers]\n"api.Gadget" = "api.contents"\n')
    result = run_cases(api, libraries=(gadget_library,))["keeps_count"]
    assert result.status == "passed"
    assert [(value.text, value.fate) for value in result.values] == [
        ("Gadget [4]", "released"),
        ("Gadget [5]", "moved"),
        ("Gadget #3 (its viewer failed)", "released"),
    ]
    kept, spent, _ = result.values
    assert kept.fate_at.start == len(api.read_bytes().rstrip())
    assert api.read_bytes()[spent.fate_at.start : spent.fate_at.end] == b"spend(gadget=spent)"
    assert (kept.library.name, kept.library.is_bundled) == (str(gadget_library), False)


@pytest.mark.parametrize(
    ("viewer", "why"),
    [
        ("api.spend", "`api.spend` must take one input, without `own`"),
        ("api.absent", "`api.absent` is not defined"),
        ("api.divided", "threw `ArithmeticError()`"),
    ],
)
def test_a_viewer_that_cannot_be_used_says_why(tmp_path, gadget_library, viewer, why):
    api = gadget_package(tmp_path, "divided(Gadget gadget) returns int { return 1 / 0 }")
    write(tmp_path / "aug-lsp.toml", f'[viewers]\n"api.Gadget" = "{viewer}"\n')
    assert said(run_code(api, "make(number=1)", libraries=(gadget_library,))) == f"Gadget #1 (its viewer {why})"
