import doctest
import inspect
import pydoc
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from aug_lsp import api
from aug_lsp.api.describing import signature_of
from aug_lsp.contract.entries import FunctionEntry, View
from aug_lsp.contract.kinds import Kind
from support.native_side import MACOS, build
from support.projects import copy_example, described, edit, lay_out, repin, write
from support.tools import REPOSITORY, run_cli


@pytest.mark.parametrize("page", ["python-api.md", "tensors.md"])
def test_the_examples_of_the_manual(monkeypatch, page):
    monkeypatch.chdir(REPOSITORY)
    results = doctest.testfile(f"docs/{page}", module_relative=False, encoding="utf-8")
    assert results.attempted >= 3
    assert results.failed == 0


def test_numpy_and_pytorch_are_not_imported():
    script = "import sys, aug_lsp.api as a; a.load('examples/tensor').tensor(values=[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=REPOSITORY, text=True).split()
    assert "aug_lsp.ffi.dlpack" in modules
    assert not {"numpy", "torch"} & set(modules)


def test_functions_are_found_by_any_of_their_names(boxes, boxes_root):
    assert [call(self=True) for call in (boxes.flag, boxes._flag, boxes["_flag"], boxes["api._flag"])] == [True] * 4
    assert [name in boxes for name in ("api._flag", "_flag", "flag", "flog")] == [True, True, True, False]
    assert {"flag", "bundled"} <= set(dir(boxes))
    assert (boxes.libraries, boxes.bundled) == ((boxes_root / "libboxes.so",), False)
    with pytest.raises(AttributeError, match="no function `flaot`; did you mean `floats`"):
        boxes.flaot()


def test_a_function_has_its_externs_signature(boxes, tensors):
    assert str(inspect.signature(boxes.take)) == "(*, box: aug_lsp.api.resources.Resource, status: int) -> None"
    assert str(inspect.signature(boxes.floats)) == "(*, items: collections.abc.Sequence[float]) -> list[float]"
    assert inspect.signature(tensors.add).return_annotation is api.Tensor
    assert boxes.take.__name__ == "_take"


def test_a_label_that_python_reserves_is_left_to_keyword_arguments():
    params = tuple(View(Kind.I64, name) for name in ("lambda", "labels"))
    entry = FunctionEntry(0, "api", "_f", "demo_f_v1", params, View(Kind.UTF8), "i32")
    assert str(signature_of(entry, api.Resource)) == "(*, labels: int, **labels_) -> str"


def test_help_shows_the_declaration_its_comment_and_its_contract():
    package = api.load(REPOSITORY / "examples/tensor")
    shown = pydoc.render_doc(package.tensor, renderer=pydoc.plaintext)
    assert "extern C _tensor(List<float> values) returns own Tensor unless TensorError" in shown
    assert "Copies the values into a new tensor." in shown
    assert "aug_torch_tensor_release_v1" in shown
    assert "All the items added up; zero for an empty tensor." in package.sum.__doc__, "the wrapper's comment"


def test_a_name_in_two_modules_needs_its_module(tmp_path):
    keys = {"symbol": "aug_probe_live_buffers_v1"}
    text = "--- src/a.aug\nextern C _held() returns int\n--- src/b.aug\nextern C _held() returns int\n"
    package = api.load(lay_out(tmp_path, text, functions=[described(f"{m}._held", "i64", keys=keys) for m in "ab"]))
    assert package["b._held"]() == 0
    with pytest.raises(KeyError, match=re.escape("could be `a._held` or `b._held`")):
        package["held"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda boxes: boxes.take(1, 2), "`_take` takes its arguments by label: `box=` and `status=`"),
        (lambda boxes: boxes.take(), "`_take` needs `box` and `status`"),
        (lambda boxes: boxes.new(vaule=1), "has no parameter `vaule`; did you mean `value`?"),
        (lambda boxes: boxes.new(value=1, x=2), "has no parameter `x`; it has `value`"),
        (lambda boxes: boxes.live(x=2), "`_live` takes no arguments"),
        (lambda boxes: boxes.new(value="1"), "`value` must be `int`, but is `str`"),
        (lambda boxes: boxes.new(value=np.ones(2)), "`value` must be `int`, but is `ndarray`"),
        (lambda boxes: boxes.value(box=1234), "`box` must be `Box`, but is `int`"),
        (lambda boxes: boxes.floats(items={1.0}), "`items` must be `List<float>`, but is `set`"),
    ],
)
def test_wrong_calls_say_what_is_wrong(boxes, call, message):
    with pytest.raises(TypeError, match=re.escape(message)):
        call(boxes)


def test_a_native_error_is_brief_in_a_failure_report(tensors):
    with pytest.raises(api.NativeError) as raised:
        tensors.add(left=tensors.tensor(values=[1, 2]), right=tensors.tensor(values=[1, 2, 3]))
    assert repr(raised.value) == f"NativeError(code=2, message={raised.value.message!r})"


def test_pythons_usual_stand_ins_are_accepted(boxes):
    assert boxes.floats(items=range(2)) == boxes.floats(items=(0, np.float32(1))) == [0.0, 1.0]
    assert boxes.echo(data=bytearray(b"ab")) == boxes.echo(data=memoryview(b"a-b")[::2]) == b"ab"
    assert boxes.value(box=boxes.new(value=np.int16(4))) == 4
    assert boxes.flag(self=np.True_) is True


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        ("src/api.aug", "_sum(Tensor tensor) returns float", "_sum(Tensor tensor) returns int", "its declaration"),
        ("src/api.aug", "extern C _sum", "extern C _total", "api.aug has no readable `extern C`"),
        ("native.abi.json", '"kind": "f64"', '"kind": "f32"', "its entry in native.abi.json has an error"),
        ("native/include/aug_torch.h", "double *out", "float *out", "`aug_torch_tensor_sum_v1` takes `float *`"),
    ],
)
def test_a_function_whose_sides_disagree_is_refused_alone(tmp_path, file, old, new, reason):
    edit(copy_example(tmp_path) / file, old, new)
    repin(tmp_path)
    package = api.load(tmp_path)
    assert package.values(tensor=package.tensor(values=[1])) == [1.0]
    with pytest.raises(api.Unavailable, match=f"`_sum` cannot be called: .*{re.escape(reason)}"):
        package["sum"]


def test_a_function_is_refused_when_the_prototype_of_its_release_disagrees(tmp_path):
    header = shutil.copy(REPOSITORY / "examples/tensor/native/include/aug_torch.h", tmp_path / "other.h")
    edit(header, "release_v1(double *values)", "release_v1(double *values, uint64_t count)")
    with pytest.raises(api.Unavailable, match="disagrees: `aug_torch_values_release_v1` has 2 parameters"):
        api.load(REPOSITORY / "examples/tensor", header=header)["values"]


def test_the_library_is_the_named_else_the_configured_else_the_built_one(boxes_root, tmp_path):
    root = shutil.copytree(boxes_root, tmp_path / "boxes")
    with pytest.raises(api.Unavailable, match="bundled tensor library does not have `live_boxes`"):
        api.load(root).live()
    code = (root / "libboxes.so").read_bytes()
    built = write(root / ".aug-build/native/artifact/lib/libtensor.so", code)
    assert api.load(root).libraries == (built,)
    write(root / "aug-lsp.toml", 'library = "libboxes.so"\n')
    assert api.load(root).libraries == (root / "libboxes.so",)
    assert api.load(str(root), library=[built]).libraries == (built,)


def test_a_build_that_cannot_be_loaded_is_explained_unless_the_bundled_library_serves(boxes_root, tmp_path):
    tensor, boxes = copy_example(tmp_path / "tensor"), shutil.copytree(boxes_root, tmp_path / "boxes")
    foreign = build(tmp_path / "foreign.dylib", "int one;", MACOS)
    for root in tensor, boxes:
        write(root / ".aug-build/native/artifact/lib/libtensor.so", foreign.read_bytes())
    with pytest.warns(UserWarning, match="stands in, because the library libtensor.so is built for macOS"):
        assert api.load(tensor).bundled
    with pytest.warns(UserWarning, match=r"did not use .*foreign\.dylib, which this machine cannot load"):
        assert not api.load(boxes, library=[foreign, boxes_root / "libboxes.so"]).bundled
    for root, library in (boxes, None), (tensor, foreign):
        with pytest.raises(api.Unavailable, match=r"is built for macOS.*as with `cc .* as `library=`"):
            api.load(root, library=library)


def test_the_least_squares_example_passes():
    assert "Ran 6 cases: 6 passed" in run_cli("test", "examples/least-squares", cwd=REPOSITORY).stdout


def test_what_cannot_be_loaded(tmp_path):
    with pytest.raises(api.Unavailable, match="absent` does not exist"):
        api.load(tmp_path / "absent")
    with pytest.raises(api.Unavailable, match="is not a native package"):
        api.load(tmp_path)
    with pytest.raises(api.Unavailable, match=r"libabsent\.so` does not exist"):
        api.load(copy_example(tmp_path), library="libabsent.so")
    write(tmp_path / "aug-lsp.toml", 'libary = "libown.so"')
    with pytest.raises(api.Unavailable, match="did you mean `library`"):
        api.load(tmp_path)
    write(tmp_path / "aug-lsp.toml", "")
    write(tmp_path / "native.abi.json", "{")
    with pytest.raises(api.Unavailable, match=r"native\.abi\.json` cannot be read"):
        api.load(tmp_path)


@pytest.mark.parametrize("name", ["NativeContractError", "NativeError", "Unavailable"])
def test_exceptions_print_under_their_documented_names(name):
    assert repr(getattr(api, name)) == f"<class 'aug_lsp.api.{name}'>"
