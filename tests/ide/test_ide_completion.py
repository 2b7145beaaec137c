import json
import shutil

import pytest

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.ide.completion import complete
from aug_lsp.ide.completion.offers import MAX_ITEMS
from aug_lsp.ide.signature_help import signature_help
from support.editing import open_at, typing
from support.projects import TENSOR, copy_example, described, findings, repin, write

API, DESCRIPTOR = TENSOR / "src/api.aug", TENSOR / "native.abi.json"
BODY = "return _sum(tensor)"
CASE = "assert(sum(tensor=both) == 21.0)"
EXAMPLE = "// >>> sum(tensor=t)"
TOP = "extern C _liveBuffers() returns int"


def labels(place):
    return [item.label for item in complete(*place).items]


def accept(place, label):
    snapshot, path, _ = place
    found = complete(*place)
    item = next(item for item in found.items if item.label.startswith(label))
    edit = Edit(path, found.start if item.start is None else item.start, found.end, item.text or item.label)
    return apply_edits(snapshot.buffers.get(path) or path.read_bytes(), [edit, *item.other_edits]).decode()


@pytest.mark.parametrize(
    ("old", "typed", "first"),
    [
        (BODY, "return ‸", ["tensor"]),
        (BODY, "return _su‸", ["_sum"]),
        (BODY, "return liveT‸", ["_liveTensors"]),
        (BODY, "ret‸", ["return"]),
        (BODY, "own ‸", ["Tensor", "TensorError"]),
        (BODY, "return _add(‸", ["left=", "right="]),
        (BODY, "return _add(right=tensor, ‸)", ["left="]),
        (BODY, "return _add(\n            right=tensor,\n            ‸", ["left="]),
        (BODY, "return _sum(‸", ["tensor", "tensor="]),
        (BODY, "return _sum(ten‸sor=x)", ["tensor"]),
        (BODY, "return _add(left=‸", ["tensor"]),
        (BODY, "return _values(tensor).‸", ["length", "get"]),
        (BODY, "return List<int>(1).‸", ["length", "get"]),
        (BODY, "return Map<string, List<optional int>>().ta‸", ["take"]),
        (BODY, "return Tuple<int, int>(1, 2).‸", ["length", "get"]),
        (BODY, "return 1 >(_values(tensor)).‸", ["length", "get"]),
        (BODY, "return List<Tensor>(‸", ["tensor"]),
        (BODY, "return HttpResponse(body=1).‸", ["body", "status", "headers"]),
        (BODY, "n = 3.0\n        return n.‸", ["isFinite", "float32"]),
        (CASE, "assertEqual(‸", ["actual=", "expected="]),
        (BODY, "if _values(tensor).le‸", ["length"]),
        (BODY, "return _values(tensor).get(‸", ["index="]),
        (BODY, 'return "a".split(separator=",")[0].starts‸', ["startsWith"]),
        (BODY, 'return $"a {ten‸', ["tensor"]),
        (BODY, "return [item.isF‸ for item in _values(tensor)]", ["isFinite"]),
        (BODY, "x = 1\n        ‸", ["x", "tensor"]),
        (BODY, "x = 1\n    ‸", ["tensor"]),
        (CASE, "‸", ["both", "right", "left"]),
        (CASE, "assert(bo‸", ["both"]),
        ("refused = true", "error.‸", ["code", "message"]),
        ("catch TensorError error:", "catch ‸", ["TensorError", "Error"]),
        (TOP, "extern C _f(‸", ["Tensor", "TensorError"]),
        (TOP, "extern C _f(int a, bor‸", ["borrow"]),
        (TOP, "extern C _f() returns int ‸", ["unless", "uses", "changes"]),
        (TOP, "extern C _f() unless ‸", ["TensorError", "Error"]),
        (TOP, "extern C _f(borrow Tensor a, int b) changes ‸", ["a", "b"]),
        (TOP, "extern C _f(int a)\n    unl‸", ["unless"]),
        (TOP, "extern C _f(int a)\n    unless ‸", ["TensorError", "Error"]),
        (EXAMPLE, "// >>> su‸", ["_sum", "sum"]),
        (EXAMPLE, "// >>> sum(‸", ["tensor="]),
        (EXAMPLE, "// >>> sum(tensor=‸)", ["t"]),
        (EXAMPLE, "// >>> own ‸", ["Tensor", "TensorError"]),
        (EXAMPLE, "// >>> ‸", ["t"]),
        (EXAMPLE, "// >>> values(tensor=t).‸", ["length", "get"]),
        (BODY, "List<fl‸", ["float"]),
        (BODY, "for item ‸", ["in"]),
        (TOP, "f() uses C._li‸", ["_liveTensors"]),
        ("import Tensor from bindings", "import Tensor from ‸", ["bindings", "contracts"]),
        ("import Tensor from bindings", "import ‸ from bindings", ["Tensor"]),
        ("import Tensor from bindings", "import Console from august.i‸", ["io"]),
    ],
)
def test_what_comes_first_on_a_half_typed_line(old, typed, first):
    assert labels(typing(API, old, typed))[: len(first)] == first


@pytest.mark.parametrize(
    "typed",
    ["// ten‸", "/* ten‸ */", 'return "ten‸"', 'return "ten‸', 'return $"{1} ten‸"', "return 1‸", "return 1.‸5",
     "own Tensor ‸", "if true:‸", "return unknown.‸", "return <p>it's ten‸</p>"],
)  # fmt: skip
def test_places_with_nothing_to_offer(typed):
    assert labels(typing(API, BODY, typed)) == []


def test_braces_methods_and_private_fields(tmp_path):
    till = "Till(int _cash, int id) implements Error {\n  count(int extra) {\n    %s\n  }\n}\nf(Till till) {\n  %s\n}\n"
    inside = open_at(tmp_path / "a", "--- src/api.aug\n" + till % ("self.‸", "pass"), functions=[])
    assert labels(inside) == ["_cash", "id", "count"]
    outside = open_at(tmp_path / "b", "--- src/api.aug\n" + till % ("pass", "if till.‸"), functions=[])
    assert labels(outside) == ["id", "count"]
    names = open_at(tmp_path / "c", "--- src/api.aug\n" + till % ("return 1 + ‸", "pass"), functions=[])
    assert labels(names)[:3] == ["extra", "id", "_cash"]


def test_main_shares_one_scope(tmp_path):
    assert labels(open_at(tmp_path, '--- main.aug\ntitle = "a"\nprint(value=title)\ntitle.tri‸\n')) == ["trim"]


def test_an_import_brings_its_source():
    assert "import Tensor from bindings\n" in accept(typing(API, "import Tensor from bindings", "import Te‸"), "Tensor")


def test_an_export_offers_what_is_not_exported_yet():
    place = typing(TENSOR / "src/export.aug", "export sum from api", "export ‸")
    assert labels(place) == ["sum", "folder"]
    assert "export sum from api\n" in accept(place, "sum")


@pytest.mark.parametrize("typed", ["‸", "ext‸", "extern ‸", "extern C _op‸", "_op‸", "// Books\n\n‸"])
def test_a_whole_declaration_with_its_imports(tmp_path, typed):
    types = "extern C resource Book\nerror Failure(int code, string message)"
    text = f"--- src/types.aug\n{types}\n--- src/api.aug\n{typed}\n"
    entry = described("api._open", "types.Book", "types.Failure", title="utf8")
    place = open_at(tmp_path, text, functions=[entry], resources=["types.Book"])
    write(place[1], accept(place, "extern C _open(string title) returns own Book unless Failure"))
    assert findings(tmp_path) == []


def test_a_long_list_is_cut_and_marked(tmp_path):
    many = "".join(f"step{number}():\n  pass\n" for number in range(200))
    snapshot, path, offset = open_at(tmp_path, f"--- src/api.aug\n{many}f():\n  step19‸\n", functions=[])
    short, long = complete(snapshot, path, offset), complete(snapshot, path, offset - 2)
    assert (len(short.items), short.incomplete) == (11, False)
    assert len(complete(snapshot, path, offset - 1).items) == 111
    assert (len(long.items), long.incomplete) == (MAX_ITEMS, True)


@pytest.mark.parametrize(
    ("old", "typed", "expected"),
    [
        ('"kind": "f64-list"', '"kind": "f‸"', ["f64", "f64-list"]),
        ('"kind": "f64-list"', '"kind": "f6‸', ["f64", "f64-list"]),
        ('"ownership": "read"', '"ownership": ‸', ["read", "borrow", "consume"]),
        ('"ownership": "read"', "‸", ["ownership"]),
        ('"kind": "f64-list"', '"kind": "i64", "‸"', ["minimum", "maximum"]),
        ('"thread": "caller",', '"‸', ["thread", "workerSafe"]),
        ('"retainsInputs": false', '"retainsInputs": false, "workerSafe": ‸', ["true", "false"]),
        ('"resource": "bindings.Tensor"', '"resource": "‸', ["bindings.Tensor"]),
        ('"error": "contracts.TensorError",', '"error": ‸', ["contracts.TensorError"]),
        ('"module": "api",', '"module": "‸",', ["api", "bindings", "contracts"]),
        ('"name": "_sum",', '"name": ‸,', ["_sum"]),
        ('"name": "right",', '"name": "‸",', ["right", "left"]),
        ('"aug_torch_tensor_sum_v1"', '"sum‸', ["aug_torch_tensor_sum_v1"]),
        ('"profile": "aug-native-abi-1",', "‸", ["profile"]),
        ('"caller"', '"caller"‸', []),
    ],
)
def test_descriptor(old, typed, expected):
    assert labels(typing(DESCRIPTOR, old, typed)) == expected


def test_the_headers_unused_symbols_come_first():
    offered = labels(typing(DESCRIPTOR, '"aug_torch_tensor_sum_v1"', '"‸"'))
    assert offered.index("aug_torch_tensor_sum_v1") < offered.index("aug_torch_tensor_add_v1")


@pytest.mark.parametrize("typed", ['"thr‸', '"thr‸"', "thr‸", '"thr‸ead": "caller",'])
def test_a_key_with_one_value_completes_to_valid_json(typed):
    assert accept(typing(DESCRIPTOR, '"thread": "caller",', typed), "thread") == DESCRIPTOR.read_text()


def test_manifest():
    path = TENSOR / "aug-package.json"
    assert labels(typing(path, '"relocation": "loader-relative"', '"relocation": "‸')) == ["loader-relative"]
    assert labels(typing(path, '"bindingsSha256"', '"bindingsS‸"')) == ["bindingsSha256"]


def test_a_whole_entry_for_a_declaration_that_lacks_one(tmp_path):
    root = copy_example(tmp_path)
    shutil.rmtree(root / "native")
    write(root / "src/more.aug", "extern C _twice(int n) returns int\n")
    write(
        root / "native.abi.json",
        accept(typing(root / "native.abi.json", '"functions": [', '"functions": [\n    ‸'), "more._twice"),
    )
    repin(root)
    assert json.loads((root / "native.abi.json").read_text())["functions"][0]["name"] == "_twice"
    assert findings(root) == []


def active(found):
    parameter = found.parameters[found.active]
    return found.label[parameter.start : parameter.end]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("_add(‸", "Tensor left"),
        ("_add(left, ‸)", "Tensor right"),
        ("_add(right=‸", "Tensor right"),
        ("_add(right=tensor, ‸", "Tensor left"),
        ("_add(ri‸", "Tensor right"),
        ("_add(right=_tensor(values=[1.0, 2‸", "List<float> values"),
        ("_add(right=_tensor(values=[1.0]), ‸", "Tensor left"),
        ('"a".replace(replacement="x, ‸', "string replacement"),
        ("_values(tensor).append(‸", "float value"),
    ],
)
def test_the_active_label(typed, expected):
    assert active(signature_help(*typing(API, BODY, typed))) == expected


@pytest.mark.parametrize(
    ("old", "typed"), [(BODY, "_sum(tensor)‸"), (BODY, "nothing(‸"), ("_sum(Tensor", "_sum(‸Tensor")]
)
def test_no_signature_outside_a_known_call(old, typed):
    assert signature_help(*typing(API, old, typed)) is None


def test_an_example_has_signature_help_and_its_expected_value_has_no_completion():
    assert active(signature_help(*typing(API, EXAMPLE, "// >>> add(left=t, ‸"))) == "Tensor right"
    assert labels(typing(API, "// 3.5", "// su‸")) == []


def test_a_signature_shows_ownership_and_the_bounds_that_a_wrapper_inherits(tmp_path):
    text = """
        --- src/api.aug
        extern C resource Book
        extern C _cut(own Book book, int pages)
        /** Cuts it.
         * @param pages how many */
        cut(own Book book, int pages):
            unsafe:
                _cut(book, pages)
        f():
            cut(pages=‸
    """
    entry = described("api._cut", book="consume api.Book", pages={"kind": "i64", "minimum": 1, "maximum": 9})
    found = signature_help(*open_at(tmp_path, text, functions=[entry], resources=["api.Book"]))
    assert found.label == "cut(own Book book, int pages (from 1 to 9))"
    assert "Takes over `book`" in found.parameters[0].documentation.plain
    assert (
        found.parameters[found.active].documentation.plain
        == "how many\n\n`pages` must be from 1 to 9, as `_cut` requires."
    )


def test_an_int_has_no_methods():
    assert labels(typing(API, BODY, "n = 3\n        return n.‸")) == []
