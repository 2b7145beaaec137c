"""Whatever a file holds, every feature answers, and answers with places that exist."""

import os
import random
import re

import pytest

from aug_lsp.base.edits import apply_edits
from aug_lsp.ide import navigation
from aug_lsp.ide.code_actions import code_actions
from aug_lsp.ide.completion import complete
from aug_lsp.ide.folding import folding_ranges
from aug_lsp.ide.hover.hover import hover
from aug_lsp.ide.inlay_hints import inlay_hints
from aug_lsp.ide.outline import document_symbols, workspace_symbols
from aug_lsp.ide.rename.files import edits_for_moves
from aug_lsp.ide.rename.rename import rename
from aug_lsp.ide.results import Refusal
from aug_lsp.ide.signature_help import signature_help
from aug_lsp.project.packages import package_of
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.check import check_package
from support.projects import TENSOR

FIT = TENSOR.with_name("least-squares") / "src/fit.aug"
# For a longer search, set either variable.
SEED = int(os.environ.get("AUG_LSP_TEST_SEED", "0"))
EVERY_BYTE = bool(os.environ.get("AUG_LSP_TEST_EVERY_BYTE"))
PIECES = [
    *rb"""( ) [ ] { } < > . , : ; = " ' $" /* // \ # => extern C own import from test null _ 0 1e999 true""".split(),
    b"\n", b"\r", b"\t", b"    ", b"\0", b"\xff", "é".encode(), b"\xef\xbb\xbf", b"// >>> ", b"\\ud800", b'"a/../b.c"',
]  # fmt: skip


def check_and_suggest(snapshot, path, data, offset):
    snapshot.set_buffer(path, data)
    check_package(snapshot, package_of(snapshot, path))
    if shown := hover(snapshot, path, offset):
        assert shown.location.start - 1 <= offset <= shown.location.end + 1
        assert shown.text.markdown.encode()
    found = complete(snapshot, path, offset)
    for item in found.items:
        start = found.start if item.start is None else item.start
        assert start <= offset <= found.end <= len(data)
        assert b"\n" not in data[start : found.end]
    signature_help(snapshot, path, offset)


def use_the_rest(snapshot, path, data, offset):
    asked = (navigation.definition, navigation.declaration, navigation.implementation, navigation.references)
    for place in (place for ask in asked for place in ask(snapshot, path, offset)):
        assert 0 <= place.start <= place.end <= len(read(snapshot, place.path).data)
    navigation.highlights(snapshot, path, offset)
    inlay_hints(snapshot, path, 0, len(data))
    assert all(fold.start < fold.end <= len(data) for fold in folding_ranges(snapshot, path))
    for item in document_symbols(snapshot, path):
        assert item.location.start <= item.name_location.start <= item.name_location.end <= item.location.end
    workspace_symbols(snapshot, [package_of(snapshot, path)], "a")
    changes = [action.edits for action in code_actions(snapshot, path, offset, offset + 200)]
    changes += [rename(snapshot, path, offset, "other"), edits_for_moves(snapshot, [(path, path.with_stem("other"))])]
    for edits in (edits for edits in changes if not isinstance(edits, Refusal)):
        for edited in {edit.path for edit in edits}:
            apply_edits(getattr(read(snapshot, edited), "data", b""), [edit for edit in edits if edit.path == edited])


def cuts(data, seen, chance):
    """After each token, and once inside each word. A half line that another place has had is not tried again."""
    if EVERY_BYTE:
        yield from range(len(data) + 1)
        return
    for token in re.finditer(rb"\w+|\s+|.|^", data):
        for end in (chance.randint(*token.span()), token.end()):
            line = data[data.rfind(b"\n", 0, token.start()) + 1 : token.end()], end == token.end()
            if line not in seen:
                seen.add(line)
                yield end


@pytest.mark.parametrize("pattern", ["*/src/*.aug", "*/*.json"])
def test_prefixes_of_every_example(pattern):
    seen, chance, paths = set(), random.Random(SEED), sorted(TENSOR.parent.glob(pattern), reverse=True)
    assert paths
    for path in paths:
        snapshot, data = Snapshot(), path.read_bytes()
        for end in cuts(data, seen, chance):
            check_and_suggest(snapshot, path, data[:end], end)


@pytest.mark.parametrize(
    "path",
    [FIT, *(TENSOR / name for name in ("src/api.aug", "src/export.aug", "native.abi.json", "aug-package.json"))],
    ids=lambda path: path.name,
)
def test_mutations(path):
    snapshot, chance, original = Snapshot(), random.Random(SEED), path.read_bytes()
    words = list(re.finditer(rb'"[^"\n]*"|\w+|\S', original))
    for _ in range(60):
        data = original
        for word in sorted(chance.sample(words, chance.randint(1, 3)), key=lambda word: -word.start()):
            piece = chance.choice(
                [b"", chance.choice(PIECES), chance.choice(words)[0], word[0] + chance.choice(PIECES)]
            )
            data, cursor = data[: word.start()] + piece + data[word.end() :], word.start() + len(piece)
        for offset in (cursor, min(chance.choice(words).start() + 1, len(data))):
            check_and_suggest(snapshot, path, data, offset)
            use_the_rest(snapshot, path, data, offset)


@pytest.mark.parametrize("name", ["absent.aug", "native.abi.json", "aug-package.json", "absent.h", "notes.txt"])
def test_a_file_that_does_not_exist(tmp_path, name):
    assert hover(Snapshot(), tmp_path / name, 0) is None
    assert complete(Snapshot(), tmp_path / name, 0).end == 0
    use_the_rest(Snapshot(), tmp_path / name, b"", 0)
