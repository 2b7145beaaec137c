"""The saved file, and the verifier behind it."""

import json
import random
import re
from pathlib import Path

import pytest

from aug_lsp.replay import saved
from aug_lsp.replay.observations import Run
from aug_lsp.replay.program import Refusal, bits_of
from aug_lsp.replay.timeline import timeline
from aug_lsp.replay.to_c.reproducer import reproducer
from support.tools import REPOSITORY, run_cli
from support.tracing import Tracer, outputs, run_reproducer

FIXTURE = Path(__file__).with_name("version-1.json")
TEXT = FIXTURE.read_text()


def changed(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1).encode()


def test_version_1_opens_and_is_written_back_unchanged():
    (program,) = saved.from_json(FIXTURE.read_bytes())
    assert saved.to_json([program]) == TEXT
    found = outputs(Tracer().replay(program))
    assert list(map(bits_of, found.pop("edges"))) == [2**63, 0xFFF0 << 48, 0x7FF8000000000123, 1]
    assert found == {"result": -0.1, "least": -(2**63), "data": b"\0\xff", "words": "é\0😀"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_a_windows_shell_saves_it(encoding):
    assert saved.to_json(saved.from_json(TEXT.replace("\n", "\r\n").encode(encoding))) == TEXT


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is not a saved trace, or is cut short"),
        (TEXT[:900].encode(), "its JSON is wrong at line 6"),
        (b"\x7fELF\xff\xfe", "it is not text"),
        (b"[" * 100_000, "nests too deeply"),
        (b'{"format": 1, "profile": "aug-native-abi-1"}', 'lacks `"format": "aug-lsp-trace"`'),
        (changed('"version": 1', '"version": 2, "new": 0'), "has version 2, and this aug-lsp reads version 1"),
        (changed('"version": 1', '"version": 0'), "there is no version 0"),
        (changed('"version": 1', '"version": 1, "library": "x.so"'), "unknown field `library`"),
        (changed('"op": "escape"', '"op": "shell"'), "Invalid value 'shell' - at `$.rows[0].steps[11].op`"),
        (changed("aug_torch_tensor_add_v1", "f(); g"), "must be an identifier"),
        (changed('"0.1"', "0.1"), "step 1 (constant) holds a value that does not spell a `f64`"),
        (changed('"0.1"', '"1_0"'), "does not spell a `f64`"),
        (changed("-9223372036854775808", "9223372036854775808"), "holds a value that is no `i64`"),
        (changed("\\ude00", ""), "holds a value that is no `utf8`"),
        (changed('"name": "pair"', '"name": "a; b"'), "has the name 'a; b', which is no identifier"),
        (changed('"name": "edges"', '"name": "\\u001b[2J"'), "cannot be shown"),
        (changed('"args": [2, 3]', '"args": [2, 9]'), "step 4 (list) uses value 9, which no earlier step defines"),
        (changed('"out": 3', '"out": 2'), "defines value 2 a second time"),
        (changed('"args": [5, 7]', '"args": [5, 6]'), "passes a `List<float>` as `right`, which is a `Tensor`"),
        (changed('"args": [5, 7]', '"args": [5]'), "takes 2 arguments, not 1"),
        (changed('"api._add"', '"api._system"'), "calls 'api._system', which the descriptor does not have"),
        (changed('"index": 1', '"index": 2'), "takes item 2 of a list of 2"),
        (changed('"release", "args": [7]', '"release", "args": [5]'), "uses value 5 after it was released"),
        (changed('{"op": "release", "args": [7]},', ""), "value 7, a `Tensor`, is never released or consumed"),
        (changed('"ownership": "read"', '"ownership": "consume"'), "uses value 5 after it was consumed"),
        (changed('["x"]', '["y"]'), "the row varies 'y'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, reason):
    with pytest.raises(Refusal, match=re.escape(reason)):
        saved.from_json(data)


def test_a_file_with_one_value_changed_is_refused_or_can_be_shown_and_lowered():
    chance, accepted = random.Random(1), 0
    strangers = [
        None,
        True,
        -1,
        0,
        2,
        5,
        9,
        13,
        2**70,
        1.5,
        "",
        "f64",
        "resource",
        "call",
        "\ud800",
        [],
        [5],
        [9, 9],
        {},
    ]
    for _ in range(1500):
        root = json.loads(TEXT)
        step = chance.choice(root["rows"][0]["steps"])
        step[chance.choice([*step, "out", "args"])] = chance.choice(strangers)
        try:
            programs = saved.from_json(json.dumps(root).encode())
        except Refusal:
            continue
        accepted += 1
        assert "int main" in reproducer(programs)
        assert timeline(programs[0], Run())
    assert 0 < accepted < 500


def test_words_in_a_file_stay_words_in_c(tmp_path):
    words = '"); abort(); /* %n%s ??/ \\'
    programs = saved.from_json(changed('"least"', json.dumps(words)).replace(b"`float32`", b"*/ abort(); /*"))
    done = run_reproducer(tmp_path, programs)
    assert done.returncode == 0
    assert f"{words} (a constant) = -9223372036854775808\n" in done.stdout


@pytest.mark.parametrize("emit", ["text", "c"])
def test_a_file_can_call_only_what_a_descriptor_allows(tmp_path, specimen, emit):
    def refusal(symbol, *options, cwd=tmp_path):
        file = tmp_path / "trace.json"
        file.write_text(saved.to_json([specimen.record("real(value=1.0)").program]).replace("direct_f64", symbol))
        done = run_cli("trace", file, "--emit", emit, *options, cwd=cwd)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    # Both libraries depend on libc, which has `getpid`, and the specimen defines `live_boxes` without an entry.
    assert "the bundled tensor library does not have `getpid`" in refusal("getpid")
    assert "`getpid` is not exported" in refusal("getpid", "--library", specimen.library)
    in_project = refusal("live_boxes", "--library", specimen.library, cwd=specimen.library.parent)
    assert "neither this project's native.abi.json nor the bundled library describes" in in_project


def test_a_file_needs_no_project_and_may_use_the_bundled_entries_in_any(tmp_path):
    code = "x = 3.0; loss(xs=[1.0], ys=[0.0], slope=x, intercept=0.0)"
    done = run_cli("trace", "src/fit.aug", code, "--emit", "json", cwd=REPOSITORY / "examples/least-squares")
    (tmp_path / "é trace.json").write_text(done.stdout)
    for folder in (tmp_path, REPOSITORY / "examples/tensor"):
        done = run_cli("trace", tmp_path / "é trace.json", "--grad", "x", cwd=folder)
        assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "grad(result, x) = 6.0")
