import hashlib
import json

import pytest

from aug_lsp.base.edits import Edit
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.manifest.repin import with_repin
from aug_lsp.rules.registry import PACKAGE_CHECKS
from support.contracts import ADD, ARTIFACT, LIVE, SUM, TARGET, VALUES, changed, original
from support.projects import apply_fix, copy_example, edit, findings, repin, underlined, write
from support.systems import make_link
from support.tools import git

D, M = "native.abi.json", "aug-package.json"
RELEASE = "aug_torch_tensor_release_v1"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return copy_example(tmp_path / "tensor")


JSON_MODULES = ("descriptor.", "manifest.", "symbol.releases", "symbol.shared_symbols")
JSON_CHECKS = [check for check in PACKAGE_CHECKS if check.name.startswith(JSON_MODULES)]


def found_in(root):
    snapshot = Snapshot()
    return [item for check in JSON_CHECKS for item in check(snapshot, package_of(snapshot, root / D))]


def resource(name, release):
    return {"module": "bindings", "name": name, "release": release}


def component(version, required=True):
    return {"id": "z", "version": version, "compatibilityKey": "z", "linkage": "static", "required": required}


def second_artifact(**target):
    first = original(M, ARTIFACT)
    return {("native", "artifacts", 1): {**first, "id": "other", "target": {**first["target"], **target}}}


def to_crlf(path):
    write(path, path.read_bytes().replace(b"\n", b"\r\n"))


# fmt: off
MISTAKES = [
    (D, {(*LIVE, "result", "maximum"): 3}, "descriptor/result-bounds", '"maximum"'),
    (D, {(*SUM, "symbol"): "aug_torch_tensor_add_v1"}, "symbol/two-signatures", '"aug_torch_tensor_add_v1"'),
    (D, {(*SUM, "result"): {"kind": "bytes", "release": "aug_torch_values_release_v1", "releaseLength": True}},
     "symbol/two-signatures", '"aug_torch_values_release_v1"'),
    (D, {(*LIVE, "symbol"): "aug_probe_live_buffers_v1", (*LIVE, "workerSafe"): True}, "thread/shared-symbol", "true"),
    (D, {(*VALUES, "result", "release"): RELEASE}, "symbol/release-pairing", f'"{RELEASE}"'),
    (D, {("resources", 0, "release"): "aug_gpu_device_free", ("resources", 1): resource("GPUDevice", RELEASE)},
     "symbol/release-pairing", '"aug_gpu_device_free"'),
    (D, {("resources", 1): resource("Device", RELEASE), (*ADD, "result", "resource"): "bindings.Device"},
     "symbol/release-pairing", f'"{RELEASE}"'),
    (D, {(*LIVE, "symbol"): RELEASE, (*LIVE, "params"): original(D, (*SUM, "params")),
         (*LIVE, "result", "kind"): "void"}, "symbol/release-pairing", '"read"'),
    (D, {("resources", 0, "release"): "aug_torch_values_release_v1", (*VALUES, "result", "release"): RELEASE},
     "symbol/release-pairing", f'"{RELEASE}"'),
    (D, {("resources", 0, "name"): "Tensors"}, "descriptor/unknown-resource", '"bindings.Tensor"'),
    (M, {(*TARGET, "cpuBaseline"): "armv8-a"}, "manifest/uninstallable", '"armv8-a"'),
    (M, {(*TARGET, "minimumOS"): "5.4"}, "manifest/uninstallable", '"minimumOS"'),
    (M, {(*TARGET, "cxxRuntime"): "bundled-libstdc++"}, "manifest/uninstallable", '"cxxRuntime"'),
    (M, {(*ARTIFACT, "components"): [component("1"), component("2")]}, "manifest/uninstallable", '"z"'),
    (M, second_artifact(features=["avx"]), "manifest/uninstallable", '"x86_64-unknown-linux-gnu"'),
    (M, second_artifact(), "manifest/target", '"x86_64-unknown-linux-gnu"'),
    (M, {("source",): ".."}, "manifest/source", '".."'),
    (M, {("source",): "."}, "manifest/source", '"."'),
    (M, {("dependencies", "api"): "../api"}, "manifest/alias", '"api"'),
    (M, {("native", "bindingsSha256"): ""}, "manifest/value", '""'),
]
# fmt: on


@pytest.mark.parametrize(("name", "changes", "code", "under"), MISTAKES)
def test_a_mistake_is_one_finding_and_its_fix_mends_it(root, name, changes, code, under):
    write(root / name, changed(name, changes))
    repin(root)
    (finding,) = found_in(root)
    assert (finding.code, underlined(finding)) == (code, under)
    if finding.fixes:
        apply_fix(finding.fixes[0])
        assert found_in(root) == []


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        (D, {(*LIVE, "symbol"): "aug_probe_live_buffers_v1"}),
        (D, {("resources", 1): resource("Unused", RELEASE)}),
        (
            D,
            {
                ("resources", 1): resource("SparseTensor", RELEASE),
                (*ADD, "result", "resource"): "bindings.SparseTensor",
            },
        ),
        (D, {("resources", 0, "release"): "free", (*VALUES, "result"): {"kind": "utf8", "release": "free"}}),
        (M, {(*ARTIFACT, "components"): [component("1"), component("2", required=False)]}),
        (M, {(*TARGET, "cxxABI"): "anything", ("source",): "./src/"}),
    ],
)
def test_look_alikes_are_left_alone(root, name, changes):
    write(root / name, changed(name, changes))
    repin(root)
    assert found_in(root) == []


def test_a_descriptor_that_is_missing_or_outside(root):
    outside = (root / D).rename(root.parent / "elsewhere.json")
    assert [item.message for item in found_in(root)] == ["`native.abi.json` is missing from the package's root"]
    make_link(root / D, outside)
    assert ["leads out" in item.message for item in found_in(root)] == [True]
    (root / D).unlink()
    make_link(root / D, root / D)
    assert ["cannot be read" in item.message for item in found_in(root)] == [True]


def test_a_descriptor_outside_any_project_is_checked_alone(tmp_path):
    write(tmp_path / D, changed(D, {(*ADD, "thread"): "any"}))
    assert [item.code for item in found_in(tmp_path.resolve())] == ["thread/entry"]


def test_package_json_must_agree(root):
    write(root / "package.json", '{"name": "other"}')
    for _ in ("name", "version"):
        apply_fix(found_in(root)[0].fixes[0])
    assert (root / "package.json").read_text() == '{"name": "@aug-lsp/tensor", "version": "0.1.0"}'
    assert found_in(root) == []


def test_a_digest_that_differs_by_line_ends_is_not_repinned(root):
    to_crlf(root / D)
    (finding,) = found_in(root)
    assert "with LF line ends" in finding.message
    assert ".gitattributes" in finding.help
    assert finding.fixes == ()
    edits = (Edit(root / D, 1, 1, " "),)
    assert with_repin(Snapshot(), edits) == edits


@pytest.mark.parametrize("is_stale", [False, True])
def test_the_digest_of_converted_line_ends_is_never_shown(root, is_stale):
    if is_stale:
        write(root / ".gitattributes", "* text")
        edit(root / D, "{", "{ ")
    with_lf = hashlib.sha256((root / D).read_bytes()).hexdigest()
    to_crlf(root / D)
    (finding,) = found_in(root)
    assert hashlib.sha256((root / D).read_bytes()).hexdigest() not in repr(finding)
    assert (with_lf in finding.related[0].message) == is_stale


def test_a_missing_native_section_is_started_when_there_is_a_descriptor(root):
    written = json.loads((root / M).read_text())
    section = written.pop("native")
    write(root / M, json.dumps(written, indent=2))
    ((fix,),) = (finding.fixes for finding in findings(root))
    apply_fix(fix)
    started = {key: section[key] for key in ("profile", "bindings", "bindingsSha256")}
    assert json.loads((root / M).read_text()) == {**written, "native": started}
    (left,) = findings(root)
    assert "lacks the keys `upstream` and `artifacts`" in left.message

    write(root / M, json.dumps(written))
    (root / D).unlink()
    assert [fix.title for finding in found_in(root) for fix in finding.fixes] == ["Change `format` to `1`"]


def test_repinning_replaces_the_fix_for_the_unedited_descriptor(root):
    edit(root / D, "{", "{ ")
    (finding,) = found_in(root)
    _, pin = with_repin(Snapshot(), (*finding.fixes[0].edits, Edit(root / D, 0, 0, " ")))
    assert pin.text == f'"{hashlib.sha256(b" " + (root / D).read_bytes()).hexdigest()}"'


@pytest.mark.parametrize(
    ("attributes", "autocrlf", "is_crlf", "is_pinned"),
    [
        ("", "false", True, True),
        ("", "true", True, False),
        ("", "input", True, False),
        ("", "true", False, True),
        ("* text=auto", "false", True, False),
        ("*.json eol=lf", "false", True, False),
        ("*.json eol=lf", "false", False, True),
        ("*.json text eol=crlf", "false", False, False),
        ("*.bat text eol=crlf", "false", False, True),
        ("* text\nnative.abi.json -text", "true", True, True),
        ("*.json text", None, True, False),
        ("* text\n*.json binary", None, True, True),
    ],
)
def test_no_digest_is_pinned_over_line_ends_that_git_converts(root, attributes, autocrlf, is_crlf, is_pinned):
    if autocrlf is not None:
        git("init", cwd=root.parent)
        git("config", "core.autocrlf", autocrlf, cwd=root)
    write(root / ".gitattributes", attributes)
    edit(root / D, "{", "{ ")
    if is_crlf:
        to_crlf(root / D)
    (finding,) = found_in(root)
    assert bool(finding.fixes) == (finding.help is None) == is_pinned
    assert len(with_repin(Snapshot(), (Edit(root / D, 0, 0, " "),))) == 1 + is_pinned


def test_asking_git_runs_nothing_that_the_repository_configures(root):
    git("init", cwd=root)
    git("add", ".", cwd=root)
    for key in ("core.fsmonitor", "filter.mine.clean", "core.pager"):
        git("config", key, f"touch {root}/ran #", cwd=root)
    write(root / ".gitattributes", "* text=auto filter=mine")
    edit(root / D, "{", "{ ")
    to_crlf(root / D)
    assert [item.fixes for item in found_in(root)] == [()]
    assert not (root / "ran").exists()
