"""examples/tensor on honest libraries, and with the fault of each page of the manual."""

import json
import re
from pathlib import Path

import pytest

from aug_lsp.rules import catalogue
from support.auditing import Audited, build
from support.libtorch import libtorch_adapter
from support.projects import copy_example, edit, repin, write

RULES = {code: rule for code, rule in catalogue.all_rules().items() if code.startswith("promise/")}


def promising_example(root, worker_safe=True):
    """The example, with its counters bounded."""
    root = copy_example(root)
    descriptor = json.loads((root / "native.abi.json").read_text())
    for entry in descriptor["functions"]:
        entry["workerSafe"] = worker_safe
        if entry["result"]["kind"] == "i64":
            entry["result"]["minimum"] = 0
    write(root / "native.abi.json", json.dumps(descriptor))
    repin(root)
    return root


def audit_adapter(root, *change):
    source = write(root / "adapter.c", Path(__file__).with_name("adapter.c").read_bytes())
    if change:
        edit(source, *change)
    build(root / "libdemo.so", source, f"-I{root / 'native/include'}", compiler="cc")
    return Audited(root, "--case=adds_item_by_item", "--case=refuses_unlike_lengths")


def assert_silent(audited):
    assert (audited.said, audited.status, audited.incomplete, audited.coverage["uncalled"]) == ([], 0, [], [])
    assert set(audited.cases.values()) == {"passed"}
    assert "Audited 6 entries, repeating calls: found no broken promise." in audited.summary


# The other examples need C++ or another descriptor, and test_audit_heap.py and tests/fuzz have their like.
@pytest.mark.parametrize("code", [code for code in RULES if "--- adapter.c\n" in catalogue.page(RULES[code])])
def test_the_manual_s_fault_gives_its_finding_alone(tmp_path, code):
    lines = re.search(r"(?ms)^--- adapter.c\n(.*?)^```", catalogue.page(RULES[code]))[1].splitlines(True)
    faulty, mended = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    audited = audit_adapter(promising_example(tmp_path, worker_safe=code == "promise/worker-safe"), mended, faulty)
    assert [finding["code"] for finding in audited.findings if finding["code"] in RULES] == [code]


def test_the_mended_adapter_is_silent(tmp_path):
    assert_silent(audit_adapter(promising_example(tmp_path)))


def test_the_bundled_library_is_silent(tmp_path):
    audited = Audited(promising_example(tmp_path), library=None)
    assert_silent(audited)
    assert "stand-in" in audited.summary


def test_libtorch_is_silent(tmp_path, tmp_path_factory):
    assert_silent(Audited(promising_example(tmp_path), library=libtorch_adapter(tmp_path_factory)))
