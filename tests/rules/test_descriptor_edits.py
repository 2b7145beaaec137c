"""Breaking a descriptor's JSON or moving its entries rechecks few modules, and gives what a fresh check gives."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aug_lsp.project.snapshot import Snapshot
from support.contracts import TYPIST_EDITS, typed_in
from support.projects import described, findings, lay_out

DESCRIPTOR = "native.abi.json"
PROJECT = """
    --- src/export.aug
    export Failure from errors
    export count from plain
    --- src/errors.aug
    Failure(int code, string message) implements Error:
        pass
    --- src/plain.aug
    import Failure from errors
    extern C _count(List<string> words) returns int unless Failure
    count(List<string> words) returns int:
        unsafe:
            return _count(words)
    --- src/bounded.aug
    extern C _pick(int place) returns int
    first() returns int:
        unsafe:
            return _pick(place=1)
    --- src/effects.aug
    capability Disk:
        store() uses Disk.store
    extern C _save() uses Disk.store
    Saver() implements Disk:
        store():
            unsafe:
                _save()
    --- src/last.aug
    extern C _clock() returns int
    now() returns int:
        unsafe:
            return _clock()
    later():
        scope:
            job = start worker now()
"""
ENTRIES = [
    described("plain._count", "i64", "errors.Failure", words="utf8-list"),
    described("bounded._pick", "i64", place={"kind": "i64", "maximum": 9}),
    described("effects._save", keys={"uses": ["Disk.store"]}),
    described("last._clock", "i64", keys={"workerSafe": True}),
]
# Most of these give a finding that points into the descriptor, so a place that is out of date would show.
SWAPS = [
    ("src/plain.aug", "_count(List<string> words)", "_count(List<optional string> words)"),
    ("src/plain.aug", "_count(List<string> words)", "_count(List<string> words, int words)"),
    ("src/plain.aug", "int unless", "float unless"),
    ("src/errors.aug", "int code", "float code"),
    ("src/export.aug", "export Failure from errors", "// nothing"),
    ("src/bounded.aug", "place=1)", "place=10)"),
    ("src/bounded.aug", "int place", "int spot"),
    ("src/effects.aug", "uses Disk.store", "uses Disk.keep"),
    ("src/last.aug", "extern C _clock", "extern C value _clock"),
    (DESCRIPTOR, '"maximum": 9', '"maximum": 0'),
    (DESCRIPTOR, '"workerSafe": true', '"workerSafe": false'),
    (DESCRIPTOR, '"name": "words"', '"name": "texts"'),
]
EDITS = st.one_of(st.tuples(st.sampled_from(TYPIST_EDITS), st.integers(0, 9)), st.sampled_from(SWAPS))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("edits"), PROJECT, functions=ENTRIES)


class Editor:
    def __init__(self, root):
        self.root, self.snapshot, self.texts = root, Snapshot(), {}
        assert findings(root, self.snapshot) == []

    def apply(self, edit):
        """A typist's edit of the descriptor, or a swap, which is undone if it has been made. Returns the findings."""
        name = DESCRIPTOR if edit[0] in TYPIST_EDITS else edit[0]
        text = self.texts.get(name) or (self.root / name).read_text()
        if edit[0] in TYPIST_EDITS:
            self.texts[name] = typed_in(text, *edit)
        else:
            _, old, new = edit
            self.texts[name] = text.replace(new, old) if new in text else text.replace(old, new)
        self.snapshot.set_buffer(self.root / name, self.texts[name].encode())
        return findings(self.root, self.snapshot)

    def fresh_findings(self):
        fresh = Snapshot()
        for name, text in self.texts.items():
            fresh.set_buffer(self.root / name, text.encode())
        return findings(self.root, fresh)


@settings(max_examples=25)
@given(st.lists(EDITS, min_size=4, max_size=10))
@example([("break", 0), *SWAPS[:7], ("mend", 0), ("insert", 0), ("begin", 0), ("move", 1), ("remove", 0)])
@example([("break", 0), *SWAPS[-3:], ("mend", 0), ("insert", 0), ("break", 0), *SWAPS[-3:], ("mend", 0)])
def test_incremental_findings_equal_fresh_ones(root, edits):
    editor = Editor(root)
    for edit in edits:
        assert editor.apply(edit) == editor.fresh_findings()


@pytest.mark.parametrize(
    ("edits", "code", "compared", "rechecked"),
    [
        # The bounds and the error class become unknown. The use of `Disk.store` must not turn into a plain C call.
        ([("break", 0)], "descriptor/json", set(), {"bounded", "errors"}),
        ([("break", 0), ("mend", 0)], None, set(), {"bounded", "errors"}),
        ([("begin", 0)], "descriptor/key", set(), set()),
        ([("insert", 0)], "symbol/missing-declaration", {"plain"}, set()),
        ([("insert", 0), ("remove", 0)], None, {"plain"}, set()),
        ([("move", 0)], None, set(), set()),
    ],
)
def test_only_the_modules_concerned_are_checked_again(root, edits, code, compared, rechecked):
    editor, runs = Editor(root), []
    editor.snapshot.before_computing = lambda query, arguments: runs.append((query, arguments))
    for edit in edits:
        runs.clear()
        found = editor.apply(edit)

    def modules(wanted):
        return {arguments[0].stem for query, arguments in runs if query == wanted}

    assert {finding.code for finding in found} - {"manifest/digest"} == {code} - {None}
    assert (modules("_compared"), modules("module_findings")) == (compared, rechecked)
