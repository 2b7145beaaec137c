import json
import re

import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.ide.names.occurrences import found_at
from aug_lsp.ide.rename.rename import prepare_rename, rename
from aug_lsp.ide.results import Refusal
from aug_lsp.project.snapshot import Snapshot
from support.editing import at, open_at, save
from support.projects import copy_example, described, edit, findings, repin, write

HEADER = "native/include/aug_torch.h"


@pytest.fixture
def tensor(tmp_path):
    return copy_example(tmp_path / "tensor")


def renamed(root, place, name):
    edits = rename(*place, name)
    assert not isinstance(edits, Refusal), edits.reason
    save(edits)
    assert [item.message for item in findings(root)] == []
    return {edit.path.relative_to(root.resolve()).as_posix() for edit in edits}


def refusal(place, name):
    answer = rename(*place, name)
    assert isinstance(answer, Refusal), answer
    return answer.reason


def test_a_wrapper_follows_into_exports_tests_and_examples(tensor):
    assert renamed(tensor, at(tensor / "src/export.aug", "export ‸tensor"), "make") == {"src/api.aug", "src/export.aug"}
    text = (tensor / "src/api.aug").read_text()
    assert "test make:" in text
    assert "// >>> own Tensor t = make(values=[1.0, 2.5])\n// >>> sum(tensor=t)" in text
    assert "sum(Tensor tensor)" in text


@pytest.mark.parametrize(("file", "marked"), [("src/api.aug", "return _‸add("), ("native.abi.json", '"_‸add"')])
def test_an_extern_follows_into_the_descriptor_and_its_digest(tensor, file, marked):
    assert renamed(tensor, at(tensor / file, marked), "_plus") == {"src/api.aug", "native.abi.json", "aug-package.json"}


def test_a_resource_follows_into_identities_expected_values_and_settings(tensor):
    write(tensor / "aug-lsp.toml", '[viewers]\n"bindings.Tensor" = "api.values"  # bindings.Tensor\n')
    renamed(tensor, at(tensor / "src/bindings.aug", "resource ‸Tensor"), "Vector")
    assert "// Vector [5.0, 7.0, 9.0]" in (tensor / "src/api.aug").read_text()
    assert '"bindings.Vector" = "api.values"  # bindings.Tensor' in (tensor / "aug-lsp.toml").read_text()


def test_an_error_class_from_the_descriptor_even_through_escapes(tensor):
    edit(tensor / "native.abi.json", '"contracts.TensorError"', r'"contr\u0061cts.TensorErro\u0072"')
    repin(tensor)
    renamed(tensor, at(tensor / "native.abi.json", "cts.Ten‸sorErro"), "Failure")
    assert r'"contr\u0061cts.Failure"' in (tensor / "native.abi.json").read_text()


@pytest.mark.parametrize("file", [HEADER, "native.abi.json"])
def test_a_c_symbol_follows_into_the_header_and_the_adapter(tensor, file):
    changed = renamed(tensor, at(tensor / file, "‸aug_torch_tensor_sum_v1"), "aug_torch_total_v2")
    assert changed == {HEADER, "native/src/adapter.cpp", "native.abi.json", "aug-package.json"}


def test_an_externs_label_expands_the_shorthand_and_reaches_the_prototype(tensor):
    renamed(tensor, at(tensor / "src/api.aug", "_add(Tensor ‸left"), "first")
    assert "return _add(first=left, right)" in (tensor / "src/api.aug").read_text()
    assert "*first" in (tensor / HEADER).read_text()


def test_a_local_that_is_a_label_of_assert_equal_keeps_the_label(tensor):
    api = tensor / "src/api.aug"
    checked = "actual = sum(tensor=both); assertEqual(actual, expected=21.0); assert(actual > 0)"
    api.write_text(api.read_text().replace("assert(sum(tensor=both) == 21.0)", checked))
    renamed(tensor, at(api, "‸actual = sum"), "total")
    assert "assertEqual(actual=total, expected=21.0); assert(total > 0)" in api.read_text()


def test_a_prototype_keeps_a_parameter_name_that_c_cannot_take(tensor):
    assert HEADER not in renamed(tensor, at(tensor / "src/api.aug", "_add(Tensor ‸left"), "default")


def test_a_wrappers_parameter_is_both_a_label_and_a_variable(tensor):
    renamed(tensor, at(tensor / "src/api.aug", "\nadd(Tensor ‸left"), "first")
    text = (tensor / "src/api.aug").read_text()
    assert "return _add(left=first, right)" in text
    assert "own Tensor both = add(first=left, right)" in text
    assert "// >>> add(first=left, right)" in text


def test_every_name_of_an_example_can_be_renamed_or_says_why_not(tmp_path):
    root = copy_example(tmp_path, "least-squares")
    snapshot, targets = Snapshot(), {}
    for path in sorted(root.glob("src/*.aug")):
        for word in re.finditer(rb"\w+", path.read_bytes()):
            for found in found_at(snapshot, path, word.start())[:1]:
                targets.setdefault(found.occurrence.target, found)
    done = 0
    for found in targets.values():
        name = found.occurrence.text + "Renamed"
        edits = rename(snapshot, found.path, found.occurrence.start, name)
        if isinstance(edits, Refusal):
            assert re.search("built into|file or folder|not known what|`code` and `message`", edits.reason)
            continue
        paths = {edit.path for edit in edits}
        for path in paths:
            snapshot.set_buffer(path, apply_edits(path.read_bytes(), [edit for edit in edits if edit.path == path]))
        assert findings(root, snapshot) == [], name
        for path in paths:
            snapshot.set_buffer(path, None)
        done += 1
    assert done > 30


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("/** @param n how many */\nf(int ‸n):\n  f(n)\n", "k", "/** @param k how many */\nf(int k):\n  f(k)\n"),
        ("import f from other\nforward g to f\nh(int n):\n  g(n)\n  g(‸n = 1)\n--- src/other.aug\nf(int n):\n  pass\n",
         "k", "  g(k = n)\n  g(k = 1)\n"),
        ('f():\n  ‸x = 1\n  return $"x{x}"\n', "y", 'y = 1\n  return $"x{y}"'),
        ("f():\n  if true:\n    ‸x = 1\n  y = 2\n", "y", "    y = 1\n  y = 2"),
        ("f(int ‸a):\n  return [a for b in [a]]\ng(int a):\n  return a\n", "c", "[c for b in [c]]\ng(int a)"),
        ("record P(int ‸x)\nf(P p):\n  {x} = p\n  return P(x).x + (p with (x)).x\n", "y",
         "{y: x} = p\n  return P(y=x).y + (p with (y=x)).y"),
        ("record P(int x)\nf(P p):\n  {x} = p\n  return ‸x\n", "y", "{x: y} = p\n  return y"),
        ("K(int _n) implements Error:\n  get():\n    return _n\nf():\n  K(‸n=1)\n", "m",
         "K(int _m) implements Error:\n  get():\n    return _m\nf():\n  K(m=1)"),
        ("K() implements Error:\n  ‸get():\n    return 1\nf(K k):\n  return k.get() + [1].get(index=0)\n", "one",
         "k.one() + [1].get("),
        ("f<‸T>(List<T> all) returns T:\n  return all[0]\n", "U", "f<U>(List<U> all) returns U"),
        ("f(int ‸n):\n  return List<int>(n)\n", "k", "List<int>(k)"),
        ("// é\r\nf(int n):\r\n  return ‸n\r\n", "k", "// é\r\nf(int k):\r\n  return k\r\n"),
    ],
)  # fmt: skip
def test_forms_of_the_language(tmp_path, before, name, after):
    place = open_at(tmp_path, f"--- src/api.aug\n{before}", functions=[])
    renamed(tmp_path, place, name)
    assert after in place[1].read_bytes().decode()


def test_effects_follow_on_both_sides(tmp_path):
    effects = {"changes": ["book.pages"], "uses": ["Disk.write", "C._fill"]}
    text = """
        --- src/api.aug
        capability Disk:
            write()
        extern C resource Book
        extern C _fill(borrow Book ‸book) uses Disk.write and C._fill changes book.pages
    """
    entry = described("api._fill", book="borrow api.Book", keys=effects)
    place = open_at(tmp_path, text, functions=[entry], resources=["api.Book"])
    renamed(tmp_path, place, "volume")
    renamed(tmp_path, at(place[1], "capability ‸Disk"), "Drive")
    renamed(tmp_path, at(place[1], "C.‸_fill"), "_pour")
    assert "uses Drive.write and C._pour changes volume.pages" in place[1].read_text()


@pytest.mark.parametrize(
    ("file", "marked", "name", "reason"),
    [
        ("src/api.aug", "\n‸sum(", "add", "`add` already means something else in src/api.aug"),
        ("src/bindings.aug", "resource ‸Tensor", "TensorError", "already means something else in src/api.aug"),
        ("src/api.aug", "\n‸sum(", "while", "reserved word"),
        ("src/api.aug", "\n‸sum(", "2x", "not a name"),
        ("src/api.aug", "\n‸sum(", "größe", "not a name"),
        ("src/api.aug", "\n‸sum(", "print", "built into August"),
        ("src/api.aug", "\n‸sum(", "_total", "private to its file, but `sum` is used at src/export.aug:5"),
        ("src/api.aug", "C ‸_sum(", "value", "another kind of declaration"),
        ("src/api.aug", "get(‸index", "at", "`List.get.index` is built into August"),
        ("src/api.aug", "‸List", "Row", "built into August"),
        ("src/api.aug", "_add(Tensor ‸left", "right", "already has a parameter `right`"),
        ("src/api.aug", "Tensor ‸both", "left", "already means something else at src/api.aug:"),
        ("src/api.aug", "from ‸bindings", "handles", "Rename the file"),
        ("src/api.aug", "‸import", "x", "nothing to rename"),
        ("src/contracts.aug", "int ‸code", "status", "must have the fields"),
        (HEADER, "‸aug_torch_tensor_sum_v1", "aug_torch_tensor_add_v1", "already has a symbol"),
        (HEADER, "‸aug_torch_tensor_sum_v1", "aug_torch_tensor", "already in use at native/"),
        (HEADER, "‸aug_torch_tensor_sum_v1", "class", "reserved word in C"),
    ],
)
def test_refusals(tensor, file, marked, name, reason):
    assert reason in refusal(at(tensor / file, marked), name)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("‸f():\n  pass\ng():\n  f( +\n", "src/api.aug:4 mentions `f` but does not parse"),
        ("f(int ‸n):\n  pass\ng():\n  f(n=) +\n", "does not parse"),
        ("// >>> f( +\n‸f():\n  pass\n", "src/api.aug:1 mentions `f`"),
        ("extern C ‸abs(int n) returns int\n", "its name is the C symbol"),
        ("y():\n  pass\nf(int ‸n):\n  return y\n", "already means something else"),
        ("‸g():\n  pass\nf(int y):\n  return g\n", "already means something else"),
        ("f(int ‸n):\n  pass\ng():\n  return f\n", "is a callback at"),
        ("f():\n  return (int ‸n) => n\n", "label of a callback"),
        ("record P(int ‸x)\nf(Missing p):\n  return p.x\n", "type before `x` at src/api.aug:3 is not known"),
        ("interface I:\n  go()\nK() implements I:\n  ‸go():\n    pass\n", "belongs to an interface"),
        ("interceptor L:\n  around(int n):\n    next()\n[L]\nf(int ‸n):\n  pass\n", "interceptor `L`"),
        ("import ‸Console from august.io\n", "the standard library"),
    ],
)
def test_what_is_not_certain_is_refused(tmp_path, text, reason):
    assert reason in refusal(open_at(tmp_path, f"--- src/api.aug\n{text}", functions=[]), "y")


def test_a_broken_line_that_does_not_mention_the_name_is_no_obstacle(tmp_path):
    place = open_at(tmp_path, "--- src/api.aug\n‸f():\n  pass\ng():\n  x = = 1\n", functions=[])
    assert [edit.text for edit in rename(*place, "h")] == ["h"]


def test_a_broken_descriptor_is_refused(tensor):
    edit(tensor / "native.abi.json", '"format": 1,', '"format": 1')
    assert "mend it first" in refusal(at(tensor / "src/api.aug", "C ‸_sum("), "_total")


def test_a_symbol_that_a_macro_builds_is_refused(tensor):
    edit(tensor / HEADER, "aug_torch_tensor_sum_v1", "V1(sum)")
    write(tensor / HEADER, "#define V1(name) aug_torch_tensor_##name##_v1\n" + (tensor / HEADER).read_text())
    assert "A macro builds" in prepare_rename(*at(tensor / "native.abi.json", "‸aug_torch_tensor_sum_v1")).reason


def test_an_installed_name_is_refused(tmp_path):
    copy_example(tmp_path / ".aug-packages/packages/tensor")
    lock = {"format": 1, "specifications": {"t": "../t"}, "roots": {"t": "packages/tensor"}, "packages": []}
    write(tmp_path / "aug.lock.json", json.dumps(lock))
    place = open_at(tmp_path, "--- main.yaml\npackages:\n  t: ../t\n--- main.aug\nimport ‸sum from t\n")
    assert "an installed package" in prepare_rename(*place).reason


def test_prepare_gives_the_name_inside_an_identity(tensor):
    target = prepare_rename(*at(tensor / "native.abi.json", "bindings.Ten‸sor"))
    assert (target.name, target.location.end - target.location.start) == ("Tensor", 6)


def test_a_file_outside_any_project_takes_its_siblings_along(tmp_path):
    place = open_at(tmp_path, "--- a.aug\n‸f():\n  pass\n--- b.aug\nimport f from a\ng():\n  f()\n")
    assert "already means something else in b.aug" in refusal(place, "g")
    assert renamed(tmp_path, place, "h") == {"a.aug", "b.aug"}


def test_a_component_follows_into_tags_and_attributes(tmp_path):
    text = """
        --- src/api.aug
        ‸Card(string title, Html children):
            return <p title="<Card title">{title}</p>
        page(string title):
            return <Card title={title}>Card title</Card>
    """
    place = open_at(tmp_path, text, functions=[])
    assert "must begin with a capital" in refusal(place, "card")
    assert "under the label `children`" in refusal(at(place[1], "‸children"), "content")
    renamed(tmp_path, place, "Tile")
    renamed(tmp_path, at(place[1], "string ‸title"), "head")
    assert '<p title="<Card title">{head}</p>' in place[1].read_text()
    assert "<Tile head={title}>Card title</Tile>" in place[1].read_text()
