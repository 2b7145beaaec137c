"""A library that was named or built is used, or the output says why not."""

import pytest

from aug_lsp.evaluation.results import CannotEvaluate, Policy
from support.installing import install
from support.native_side import MACOS, build
from support.projects import copy_example, write
from support.running import GADGET_C, gadget_package, run_code, said
from support.specimen import build_library
from support.systems import linux_only
from support.tools import run_cli


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """A library for another machine."""
    return build(tmp_path_factory.mktemp("foreign").resolve() / "libone.so", "int one;", MACOS)


def test_an_unreadable_library_is_an_error_beside_a_good_one(tmp_path, gadget_library):
    libraries = (gadget_library, write(tmp_path / "libjunk.so", "junk"))
    told = said(run_code(gadget_package(tmp_path), "live()", libraries=libraries))
    assert told.startswith("eval/refused-call: the library libjunk.so is not an ELF")


def test_a_named_build_that_is_left_out_is_mentioned(tmp_path, gadget_library, foreign):
    result = run_code(gadget_package(tmp_path), "live()", libraries=(foreign, gadget_library))
    assert (said(result), result.remarks) == ("0", (f"Did not use {foreign}, which this machine cannot load.",))


def test_a_build_for_which_the_bundled_library_stands_in_is_explained(tmp_path, foreign):
    root = copy_example(tmp_path)
    write(root / ".aug-build/lib/libtensor.so", foreign.read_bytes())
    done = run_cli("test", "--case", "empty", cwd=root)
    remark, stand_in, _ = done.stdout.splitlines()
    assert (done.returncode, "is built for macOS" in remark, "`cc -" in remark) == (0, True, True)
    assert "stand-in" in stand_in


def test_a_damaged_build_is_an_error_and_nothing_stands_in(tmp_path, gadget_library):
    root = copy_example(tmp_path)
    write(root / ".aug-build/lib/libtensor.so", gadget_library.read_bytes()[:5000])
    code = "own Tensor t = tensor(values=[1.0]); sum(tensor=t)"
    assert said(run_code(root / "src/api.aug", code)).startswith("eval/unloadable: the library ")
    assert said(run_code(root / "src/api.aug", code, Policy())) == "1.0"


def test_advice_fits_where_it_is_read(tmp_path, foreign):
    api = gadget_package(tmp_path)
    for libraries in (), (foreign,):
        assert "name it with --library" in said(run_code(api, "live()", libraries=libraries))
        in_an_editor = said(run_code(api, "live()", Policy(), libraries=libraries))
        assert in_an_editor.endswith("; build the library, or choose another: see the quick fixes")
        assert " --" not in in_an_editor


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ('library = "libown.so', "is not valid TOML"),
        ('libary = "libown.so"', "did you mean `library`"),
        ('library = "libown.so"', "libown.so, which does not exist"),
    ],
)
def test_faulty_settings_stop_a_command_but_not_an_editor(tmp_path, settings, reason):
    root = copy_example(tmp_path)
    write(root / "aug-lsp.toml", settings)
    with pytest.raises(CannotEvaluate, match=reason):
        run_code(root / "src/api.aug", "1")
    assert said(run_code(root / "src/api.aug", "1", Policy())) == "1"


def test_faulty_settings_are_reported_before_any_case(tmp_path):
    write(copy_example(tmp_path) / "aug-lsp.toml", "library = 5")
    done = run_cli("test", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.startswith("aug-lsp: in ")) == (2, "", True)


@linux_only("uses the options of Linux's linker")
def test_an_application_can_name_what_an_adapter_depends_on(tmp_path):
    inner = write(tmp_path / "inner.c", "int inner(void) { return 1; }")
    inner = build_library(tmp_path / "libinner.so", inner, "-Wl,-soname,libinner.so")
    outer = write(tmp_path / "outer.c", GADGET_C + "int inner(void); int outer(void) { return inner(); }")
    outer = build_library(tmp_path / "libouter.so", outer, inner)
    api = gadget_package(tmp_path / "gadget", "count() returns int { unsafe { return live() } }")
    write(api.with_name("export.aug"), "export count from api\n")
    main = write(tmp_path / "app/main.aug", "import count from gadget\nprint(value=count())\n")
    install(main.parent, gadget=api.parents[1])
    done = run_cli("run", "--library", outer, "--library", inner, cwd=main.parent)
    assert (done.returncode, done.stdout) == (0, "0\n")
    (remark,) = run_code(main, "count()", libraries=(inner,)).remarks
    assert remark == f"Did not use {inner}, which has no symbol of an installed package."
