import json
from pathlib import Path

import pytest

from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.rules.breaking.compare import BINARY, NOT_COMPARED, SOURCE, breaks
from aug_lsp.rules.catalogue import page
from support.contracts import ADD, GONE, LIVE, SUM, VALUES, changed, original
from support.manual import assert_page_describes_fixes
from support.projects import copy_example, edit, write
from support.tools import git, run_cli

D = "native.abi.json"
LEFT, RIGHT = (*ADD, "params", 0), (*ADD, "params", 1)
CONSUMED = {(*LEFT, "ownership"): "consume"}
NEXT = {**original(D, ADD), "name": "_add2", "symbol": "aug_torch_tensor_add_v2"}


def compared(old, new):
    return breaks(*(read_descriptor(Source(Path(D), data)) for data in (old, new)), old_is_file=False)


def counter(kind="i64", **bounds):
    return {(*LIVE, "params"): [{"name": "n", "kind": kind, **bounds}]}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({}, {("functions", 6): NEXT, (*ADD, "workerSafe"): True}, {}),
        (counter(minimum=1, maximum=5), counter(minimum=0), {}),
        (counter("i32"), counter("i32", maximum=2**31 - 1), {}),
        ({(*ADD, "uses"): ["A.b"]}, {}, {}),
        ({}, {SUM: GONE}, {"binary": "`aug_torch_tensor_sum_v1` was removed"}),
        ({}, {(*ADD, "symbol"): "aug_torch_tensor_add_v2"}, {"binary": "now calls `aug_torch_tensor_add_v2`"}),
        ({}, CONSUMED, {"binary": "was `read` and is now `consume`"}),
        ({}, {RIGHT: GONE}, {"binary": "took 2 parameters and now takes 1"}),
        ({}, {(*LEFT, "name"): "right", (*RIGHT, "name"): "left"}, {"binary": "are now `(right, left)`"}),
        ({}, {(*SUM, "result", "kind"): "i64"}, {"binary": "was `f64` and is now `i64`"}),
        ({}, {(*SUM, "status"): "direct", (*SUM, "error"): GONE}, {"binary": "its status was `i32`"}),
        ({}, {(*VALUES, "result", "release"): "free"}, {"binary": "now freed by `free`"}),
        ({}, {(*VALUES, "result", "releaseLength"): True}, {"binary": "now takes a length"}),
        ({}, {("resources", 0, "release"): "free"}, {"binary": "now freed by `free`"}),
        ({}, {(*LEFT, "name"): "first"}, {"source": "the label `left` is now `first`"}),
        ({}, {(*ADD, "name"): "_plus"}, {"source": "now called as `api._plus`"}),
        ({}, {(*ADD, "error"): "contracts.Other"}, {"source": "now raises `contracts.Other`"}),
        ({}, {(*ADD, "uses"): ["A.b"]}, {"source": "now uses `A.b`"}),
        ({(*ADD, "workerSafe"): True}, {}, {"source": "no longer `workerSafe`"}),
        (counter(maximum=5), counter(maximum=4), {"source": "had the maximum 5 and now has 4"}),
        (counter(), counter(minimum=0), {"source": "had no minimum"}),
        (
            {},
            {**CONSUMED, (*ADD, "symbol"): "add_v2", ("functions", 6): {**original(D, ADD), "name": "_old"}},
            {"source": "is now `consume`"},
        ),
        ({}, {(*ADD, "name"): 3}, {}),
        ({(*ADD, "thread"): 3}, {SUM: GONE}, {"binary": "was removed", "not-compared": "only its sound entries"}),
    ],
)
def test_each_change_is_sorted_into_its_kind(old, new, expected):
    found = compared(changed(D, old), changed(D, new))
    assert sorted(item.code for item in found) == [f"breaking/{kind}" for kind in expected]
    assert all(expected[item.code.partition("/")[2]] in item.message for item in found)


def test_a_renamed_resource_is_one_source_break():
    old = changed(D, {})
    (finding,) = compared(old, old.replace(b'Tensor"', b'Array"'))
    assert (finding.code, "now called `bindings.Array`" in finding.message) == ("breaking/source", True)


def test_the_advised_version_is_a_free_one():
    (finding,) = compared(changed(D, {}), changed(D, {**CONSUMED, ("functions", 6): NEXT}))
    assert "add `aug_torch_tensor_add_v3`" in finding.help


@pytest.mark.parametrize("rule", [BINARY, SOURCE, NOT_COMPARED], ids=lambda rule: rule.code)
def test_the_manuals_example(rule):
    bad, good = (line[1:].encode() for line in page(rule).split(f"--- {D}\n")[1].splitlines()[:2])
    sound = changed(D, {})
    pair = [sound, sound.replace(good, bad, 1)]
    found = compared(*(reversed(pair) if rule is NOT_COMPARED else pair))
    assert [item.code for item in found] == [rule.code]
    assert_page_describes_fixes(rule.code, found)


def commit(folder):
    git("add", "-A", cwd=folder)
    git("commit", "--allow-empty", "-m", "Work", cwd=folder)


def outcome(*arguments, cwd):
    done = run_cli("breaking", "--against", *arguments, cwd=cwd)
    return done.returncode, done.stdout + done.stderr


def test_the_life_of_a_repository_of_two_projects(tmp_path):
    first = copy_example(tmp_path / "één")
    status, text = outcome("HEAD", cwd=tmp_path)
    assert (status, "not a git repository" in text) == (2, True)
    git("init", cwd=tmp_path)
    assert outcome("HEAD", cwd=tmp_path) == (0, f"één/{D} is new since HEAD, so it breaks nothing.\n")
    commit(tmp_path)
    second = copy_example(tmp_path / "b [c]")
    status, text = outcome("HEAD", cwd=tmp_path)
    assert (status, "is new" in text, "Compared 1 package with HEAD: no breaking changes." in text) == (
        0,
        True,
        True,
    )
    commit(tmp_path)
    write(second / D, changed(D, {**CONSUMED, (*RIGHT, "name"): "other"}))
    status, text = outcome("HEAD", cwd=tmp_path)
    assert (status, text.splitlines()[-1]) == (
        1,
        "Compared 2 packages with HEAD: 1 binary break and 1 source break.",
    )
    assert outcome("HEAD", "--ignore", "breaking", cwd=second)[0] == outcome("HEAD", first, cwd=tmp_path)[0] == 0
    assert outcome("nope", cwd=tmp_path) == (2, "aug-lsp: `nope` is neither a folder nor a revision that git knows\n")
    (first / D).unlink()
    assert "no longer has a descriptor" in outcome("HEAD", cwd=first)[1]
    write(first / D, "{,")
    status, text = outcome("HEAD", cwd=first)
    assert (status, "descriptor/json" in text, "breaking/binary" in text) == (1, True, False)


@pytest.mark.parametrize("format_name", ["full", "concise", "json", "sarif", "github"])
def test_a_folder_is_compared_in_every_format(tmp_path, format_name):
    copy_example(tmp_path / "old")
    write(copy_example(tmp_path / "new") / D, changed(D, CONSUMED))
    status, text = outcome("old", "new", "--format", format_name, cwd=tmp_path)
    assert (status, "aug_torch_tensor_add_v1" in text) == (1, True)
    if format_name == "json":
        (finding,) = json.loads(text)["diagnostics"]
        assert (finding["path"], finding["related"][0]["path"]) == (f"new/{D}", f"old/{D}")


def test_a_folder_of_several_projects_is_matched_by_path(tmp_path):
    for name in ("old/a", "old/b", "new/a", "new/b"):
        copy_example(tmp_path / name)
    write(tmp_path / "new/b" / D, changed(D, CONSUMED))
    assert outcome("../old", cwd=tmp_path / "new")[1].endswith("Compared 2 packages with ../old: 1 binary break.\n")
    assert outcome("old/a/src/..", "new/b", cwd=tmp_path)[0] == 1
    (tmp_path / "empty").mkdir()
    assert outcome("empty", "new", cwd=tmp_path) == (2, "aug-lsp: empty holds no August package to compare with\n")


def test_a_moved_project_is_known_by_its_name(tmp_path):
    repository = tmp_path / "repository"
    before = copy_example(repository / "één")
    copy_example(tmp_path / "copy/deep/down")
    git("init", cwd=repository)
    commit(repository)
    (repository / "packages").mkdir()
    moved = before.rename(repository / "packages/tensor")
    write(moved / D, changed(D, CONSUMED))
    for against, folder in (("HEAD", moved), ("../copy", repository)):
        assert outcome(against, cwd=folder)[1].endswith(f"Compared 1 package with {against}: 1 binary break.\n")


def test_a_descriptor_without_a_manifest_is_compared(tmp_path):
    copy_example(tmp_path / "old")
    write(tmp_path / "new" / D, changed(D, CONSUMED))
    assert outcome("../old", cwd=tmp_path / "new")[0] == 1


def test_an_unchanged_descriptor_passes_whatever_its_faults(tmp_path):
    for name in ("old", "new"):
        write(copy_example(tmp_path / name) / D, "{,")
    assert outcome("old", "new", cwd=tmp_path) == (0, "Compared 1 package with old: no breaking changes.\n")


def test_the_summary_counts_breaks_and_other_findings_in_one_list(tmp_path):
    copy_example(tmp_path / "old", "drifted")
    edit(copy_example(tmp_path / "new", "drifted") / "native.abi.json", '"_sum"', '"_total"')
    printed = run_cli("breaking", "--against", "old", "new", cwd=tmp_path).stdout
    assert printed.endswith("Compared 1 package with old: 1 source break, 1 error and 1 note.\n")
