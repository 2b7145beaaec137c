import json
from pathlib import Path

import jsonschema
import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.base.text import Source
from aug_lsp.contract.descriptor import read_descriptor
from aug_lsp.contract.json.schema import help_at, load
from aug_lsp.contract.manifest import read_manifest
from support.contracts import ADD, ARTIFACT, GONE, LIVE, SUM, TARGET, VALUES, changed, original
from support.json_documents import pointers

D, M = "native.abi.json", "aug-package.json"
LEFT = (*ADD, "params", 0)


def read(name, data):
    return (read_descriptor if name == D else read_manifest)(Source(Path("/", name), data))


# fmt: off
FAULTS = [
    (D, {("format",): True}, "descriptor/value", "true", "must be `1`, not `true`", True),
    (D, {("$schema",): "x"}, "descriptor/key", '"$schema"', "no key `$schema`", True),
    (D, {(*ADD, "params"): GONE, (*ADD, "parms"): []}, "descriptor/key", '"parms"', "did you mean `params`?", True),
    (D, {(*ADD, "uses"): GONE, (*ADD, "thread"): GONE}, "descriptor/key", '"_add"', "`uses` and `thread`", True),
    (D, {(*ADD, "module"): "api.aug"}, "descriptor/value", '"api.aug"', "did you mean `api`?", True),
    (D, {(*ADD, "symbol"): "add\n"}, "descriptor/value", '"add\\n"', "must be an identifier", True),
    (D, {(*ADD, "uses"): [""]}, "descriptor/value", '""', "an item of `uses`", False),
    (D, {(*ADD, "thread"): "any"}, "thread/entry", '"any"', "must be `caller`, not `any`", True),
    (D, {(*ADD, "workerSafe"): None}, "thread/entry", "null", "`true` or `false`", True),
    (D, {(*ADD, "retainsInputs"): 0}, "ownership/entry", "0", "must be `false`", True),
    (D, {(*ADD, "error"): "TensorError"}, "error/entry", '"TensorError"', "with its module", True),
    (D, {(*ADD, "error"): GONE}, "error/entry", '"i32"', "`error` is required when `status` is `i32`", True),
    (D, {(*SUM, "status"): "direct"}, "error/entry", '"error"', "not allowed when `status` is `direct`", True),
    (D, {(*ADD, "status"): "direct"}, "error/entry", '"resource"', "when `status` is `direct`", True),
    (D, {(*ADD, "status"): "direct", (*ADD, "error"): GONE}, "error/entry", '"resource"', "cannot be", True),
    (D, {(*LEFT, "ownership"): "own"}, "ownership/entry", '"own"', "did you mean `consume`?", True),
    (D, {(*LEFT, "ownership"): GONE}, "ownership/entry", '"resource"', "`ownership` is required", True),
    (D, {(*LEFT, "kind"): "resorce"}, "descriptor/value", '"resorce"', "did you mean `resource`?", True),
    (D, {(*LEFT, "name"): "right"}, "descriptor/duplicate", '"right"', "two parameters", False),
    (D, {(*LEFT, "resource"): "Tensor"}, "descriptor/unknown-resource", '"Tensor"', "`bindings.Tensor`?", True),
    (D, {(*SUM, "result", "kind"): "int"}, "descriptor/value", '"int"', "did you mean `i64`?", True),
    (D, {(*SUM, "result", "minimum"): "x"}, "descriptor/key", '"minimum"', "when `kind` is `f64`", True),
    (D, {(*SUM, "result", "releaseLength"): False}, "descriptor/key", '"releaseLength"', "not allowed", True),
    (D, {(*VALUES, "result", "release"): GONE}, "descriptor/key", '"f64-list"', "`release` is required", False),
    (D, {(*LIVE, "result", "minimum"): 2**53}, "descriptor/value", str(2**53), "must be between", False),
    (D, {(*LIVE, "result", "minimum"): 2, (*LIVE, "result", "maximum"): 1}, "descriptor/value", "2", "above", True),
    (D, {(*SUM, "name"): "_add"}, "descriptor/duplicate", '"_add"', "listed twice", True),
    (D, {("resources", 0, "name"): 5}, "descriptor/value", "5", "must be a string", False),
    (M, {("format",): 1}, "manifest/key", '"native"', "when `format` is `1`", True),
    (M, {("native",): GONE}, "manifest/key", "2", "`native` is required", True),
    (M, {("name",): GONE, ("nmae",): "a"}, "manifest/key", '"nmae"', "did you mean `name`?", True),
    (M, {("version",): "1.4"}, "manifest/value", '"1.4"', "did you mean `1.4.0`?", True),
    (M, {("compiler",): ">=1.10.0 <1.9.0"}, "manifest/value", '">=1.10.0 <1.9.0"', "no compiler", False),
    (M, {("dependencies", "august"): "."}, "manifest/key", '"august"', "an alias is", False),
    (M, {("dependencies", "1"): "nowhere"}, "manifest/key", '"1"', "an alias is", False),
    (M, {("dependencies", "a"): "npm:a@^1"}, "manifest/value", '"npm:a@^1"', "npm:name@X.Y.Z", False),
    (M, {("native", "artifacts"): []}, "manifest/value", "[]", "at least one", False),
    (M, {(*ARTIFACT, "url"): "https://me@a.org"}, "manifest/value", '"https://me@a.org"', "no user", False),
    (M, {(*ARTIFACT, "notices"): "a/../b"}, "manifest/value", '"a/../b"', "relative path", False),
    (M, {(*TARGET, "arch"): "arm64"}, "manifest/target", '"arm64"', "must be `x64`", True),
    (M, {(*TARGET, "minimumLibc"): GONE}, "manifest/target", '"glibc"', "`minimumLibc` is required", False),
    (M, {(*TARGET, "triple"): "x86_64-unknown-linux-musl"}, "manifest/target", '"glibc"', "`musl`", False),
]
# fmt: on


@pytest.mark.parametrize(("name", "changes", "code", "under", "says", "mends"), FAULTS)
def test_one_mistake_is_one_fault(name, changes, code, under, says, mends):
    found = read(name, data := changed(name, changes))
    (fault,) = found.faults
    assert (fault.code, found.document.source.text(fault.location)) == (code, under)
    assert says in fault.message
    assert not fault.tolerated
    assert not mends or read(name, apply_edits(data, fault.fixes[0].edits)).faults == ()


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (D, {(*ADD, "module"): ["api"]}),
        (M, {(*TARGET, "minimumLibc"): 2.36}),
        (M, {("dependencies",): GONE, ("dependancies",): {}}),
    ],
)
def test_what_the_compiler_lets_through_is_tolerated(name, changes):
    assert [fault.tolerated for fault in read(name, changed(name, changes)).faults] == [True]


@pytest.mark.parametrize(
    "changes",
    [
        {("dependencies",): GONE, ("devDependencies",): {}, ("description",): "x", ("formats",): 1},
        {("dependencies",): None, ("compiler",): "1.0.0-rc.1"},
        {("dependencies",): {"a": "file:../a", "b": "npm:@s/b@1.0.0", "c": "git+https://example.org/c.git#v1"}},
        {(*ARTIFACT, "url"): "HTTPS://[::1]:8443/a@b?c#", (*ARTIFACT, "fileManifestSha256"): "0" * 64},
    ],
)
def test_unusual_but_legal_manifests(changes):
    assert read(M, changed(M, changes)).faults == ()


@pytest.mark.parametrize(
    ("changes", "of_entry", "of_left"),
    [
        ({(*ADD, "thread"): "any"}, {"thread"}, set()),
        ({(*ADD, "pure"): True}, set(), set()),
        ({(*ADD, "workersafe"): True}, {"workerSafe"}, set()),
        ({(*ADD, "error"): GONE}, {"status", "error"}, set()),
        ({(*ADD, "changes"): ["left", 3]}, {"changes"}, set()),
        ({(*LEFT, "resource"): "bindings.Other"}, set(), {"resource"}),
        ({("resources", 0, "name"): None}, set(), {"resource"}),
        ({LEFT: 3}, set(), {"name", "kind"}),
    ],
)
def test_only_the_faulty_part_of_an_entry_is_marked(changes, of_entry, of_left):
    entry = read(D, changed(D, changes)).entries.functions[1]
    assert (entry.faulty, entry.params[0].faulty) == (of_entry, of_left)
    assert entry.params[1].name == "right"


def test_entries_are_incomplete_when_one_cannot_be_identified():
    entries = read(D, changed(D, {(*ADD, "name"): GONE})).entries
    assert (entries.complete, [entry.index for entry in entries.functions]) == (False, [0, 2, 3, 4, 5])
    assert read(D, b"{,").entries == read(D, b"[]").entries == type(entries)(complete=False)
    assert read(D, b"\xef\xbb\xbf" + changed(D, {})).entries.complete


def test_a_manifest_gives_only_what_is_sound():
    found = read(M, changed(M, {(*ARTIFACT, "link", "libraries"): ["../a", "b"], (*TARGET, "arch"): "arm64"}))
    (artifact,) = found.artifacts
    assert (artifact.libraries, artifact.target.arch, artifact.target.minimum_libc) == (("b",), None, "2.36")


@pytest.mark.parametrize(("name", "family"), [(D, "descriptor"), (M, "manifest")])
def test_any_value_anywhere_has_help_and_fixes_that_keep_the_file_json(name, family):
    jsonschema.Draft202012Validator.check_schema(load(family))
    places = [pointer for pointer in pointers(original(name, ())) if pointer[:2] not in (ADD, SUM, ("functions", 5))]
    for pointer in places:
        assert help_at(family, pointer).description, pointer
        for value in (GONE, None, "`é\0", -1.5, [{}], {"kind": []}):
            found = read(name, data := changed(name, {pointer: value}))
            for fault in found.faults:
                assert fault.message.isprintable()
                assert all(json.loads(apply_edits(data, fix.edits)) for fix in fault.fixes)


def test_help_follows_the_values_around_it():
    root = original(D, ())
    keys = {key.name: key.required for key in help_at("descriptor", (*VALUES, "result"), root).keys}
    assert keys == {"kind": True, "release": True, "releaseLength": False}
    kinds = [choice.value for choice in help_at("descriptor", (*LIVE, "result", "kind"), root).values]
    assert kinds == ["void", "i64", "i32", "f64", "bool"]
    assert "`own`" in help_at("descriptor", (*LEFT, "ownership")).values[2].description
    assert [choice.value for choice in help_at("manifest", (*TARGET, "arch"), original(M, ())).values] == ["x64"]
    assert help_at("descriptor", ("unknown",)) is None
