import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from syntax_samples import GRAMMAR, INVALID, VALID, contents, parsed, source_of
from tree_sitter import Parser

from aug_lsp.base.edits import apply_edits
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax import trees
from aug_lsp.syntax.parser import parse
from aug_lsp.syntax.recovery.items import diagnose
from aug_lsp.syntax.walk import walk
from aug_lsp.syntax.words import RESERVED

SYMBOLS = '( ) [ ] { } , ; : . = == < > - + ! ? && " \' $" /* */ // => x 1 </ /> <a> \\ é'
PIECES = st.one_of(
    st.sampled_from(sorted(RESERVED)).map(str.encode),
    st.sampled_from(SYMBOLS.split()).map(str.encode),
    st.sampled_from([b"", b" ", b"\t", b"\n", b"\n    ", b"\r", b"\xff", b"\x1a"]),
)


@st.composite
def edits(draw):
    """A valid text, and the same with a few tokens changed."""
    text = draw(st.sampled_from(VALID))
    tokens = re.findall(rb"(?s)\w+|.", text)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(tokens)))
        tokens[start : start + draw(st.integers(0, 2))] = [draw(PIECES)]
    return text, b"".join(tokens)


def check_is_explained(data):
    """Also holds the grammar and the diagnosis to the same language."""
    module = parsed(data)
    assert module.problems or not any(isinstance(node, n.Broken) for node in walk(module))
    assert bool(module.problems) >= bool(diagnose(module.source)[0])
    for problem in module.problems:
        assert 0 <= problem.start <= problem.end <= len(data)
        assert "not valid August" not in problem.message
        assert problem.message.isprintable()
        assert not problem.edits or apply_edits(data, problem.edits) != data


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_every_prefix_is_explained(text):
    for length in range(0, len(text), 1 + len(text) // 300):
        check_is_explained(text[:length])


@pytest.mark.parametrize("text", INVALID, ids=range(len(INVALID)))
def test_each_broken_input_of_the_corpus_has_one_problem(text):
    assert len(parsed(text).problems) == 1


@settings(max_examples=600)
@given(edits())
def test_mutations_are_explained(versions):
    check_is_explained(versions[1])


@settings(max_examples=600)
@given(edits())
def test_an_incremental_parse_equals_a_fresh_one(versions):
    before, after = map(source_of, versions)
    first = parse(before, keep_tree=True)
    second = parse(after, first, keep_tree=True)
    assert first.tree is not None
    assert contents(second) == contents(parse(after))
    assert contents(parse(before, second)) == contents(parse(before, first)) == contents(first)


@settings(max_examples=200)
@given(edits(), edits(), st.integers(0, 3))
def test_edits_that_lie_far_apart_are_parsed_as_if_afresh(top, bottom, inner):
    def text(version):
        kept = [f"f{n}(int a) returns int:\n    return a + {n + version * (n == 9 * inner)}\n" for n in range(1, 30)]
        return b"\n".join([top[version], "".join(kept).encode(), bottom[version]])

    before, after = source_of(text(0)), source_of(text(1))
    assert contents(parse(after, parse(before, keep_tree=True))) == contents(parse(after))


def test_the_text_between_two_edits_is_not_parsed_again():
    kept = "".join(f"f{n}(int a) returns int:\n    return a + {n}\n" for n in range(50)).encode()
    old, new = b"a = 1\n" + kept + b"b = 2\n", b"a = 10\n" + kept + b"b = 20\n"
    changes = trees.changes_between(old, new)
    assert trees.is_small_edit(changes, new)
    items = trees.edited(trees.sound_tree(old), old, changes).root_node.named_children
    assert 2 <= sum(item.has_changes for item in items) <= 4 < len(items)


def check_typing(text):
    """Drives tree-sitter as an editor does, which reuses trees that have errors too."""
    parser = Parser(trees.LANGUAGE)
    tree = parser.parse(b"")
    for length in range(1, len(text) + 1):
        typed = text[:length]
        tree = parser.parse(typed, trees.edited(tree, typed[:-1], trees.changes_between(typed[:-1], typed)))
        fresh = parser.parse(typed).root_node
        assert tree.root_node.has_error == fresh.has_error, typed
        assert fresh.has_error or str(tree.root_node) == str(fresh), typed


@pytest.mark.parametrize("text", VALID + INVALID, ids=range(len(VALID + INVALID)))
def test_typing_gives_the_tree_of_a_fresh_parse(text):
    check_typing(text)


@pytest.mark.parametrize("above", ["x = a.trim()", "x = a + b", "return a", "return", "send(a)"])
@pytest.mark.parametrize("line", [".lower()", "< limit", "<b>a</b>", "and b", "or b", "otherwise b", "with (a=1)"])
def test_typing_never_joins_a_line_to_the_finished_statement_above(above, line):
    for indentation in ("    ", "        "):
        check_typing(f"f():\n    {above}\n{indentation}{line}\n    return x\n".encode())


@pytest.mark.parametrize(
    "text",
    [
        "import a from b\n  .c",
        "f() returns List\n  <int> {}",
        "f() uses A\n  .b {}",
        'endpoint GET "/" as f() returns A\n  with status 201 {}',
    ],
)
def test_a_declaration_goes_on_where_it_could_have_ended(text):
    assert trees.sound_tree(text.encode()) is not None


def test_the_tree_is_kept_only_on_request():
    assert parsed("f() {}").tree is None


def test_every_list_of_reserved_words_is_the_same():
    in_grammar = re.search(r"RESERVED = `(.*?)`", (GRAMMAR / "grammar.js").read_text(), re.DOTALL)[1].split()
    in_scanner = re.search(r"reserved\[\] = \{(.*?)\}", (GRAMMAR / "src/reader.h").read_text(), re.DOTALL)[1]
    assert {*in_grammar, "start", "wait"} == set(re.findall(r'"(\w+)"', in_scanner)) == RESERVED
