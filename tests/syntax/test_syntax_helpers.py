import subprocess
import sys

import pytest
from syntax_samples import GRAMMAR, valid
from tree_sitter import Query

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.documentation import doc_comment
from aug_lsp.syntax.trees import LANGUAGE
from aug_lsp.syntax.walk import nodes_at, walk
from aug_lsp.syntax.words import is_name, is_word


def test_walk_follows_the_text():
    module = valid("[A] f(own T t) changes t returns U { g(x=$'a{b}') }")
    names = [node.text for node in walk(module) if isinstance(node, n.Name)]
    assert names == ["A", "f", "own", "T", "t", "t", "U", "g", "x", "b"]


@pytest.mark.parametrize(
    ("offset", "path"),
    [
        (0, ["a.b(c)", "a.b(c)", "a.b", "a"]),
        (3, ["a.b(c)", "a.b(c)", "a.b", "b"]),
        (4, ["a.b(c)", "a.b(c)", "c", "c"]),
        (8, []),
    ],
)
def test_nodes_at(offset, path):
    module = valid("a.b(c)   ")
    assert [module.source.text(node) for node in nodes_at(module, offset)] == path


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_doc_comment(newline):
    text = """/**
     * Adds {@code a + b}, like {@link sum} or {@link total the total}.
     *
     * Mail a@b.
     * @param left The first
     *     tensor.
     * @return A new one.
     * @exception Failure On a mismatch.
     * @deprecated
     */
    [Timed]
    add() {}"""
    module = valid(text.replace("\n", newline))
    doc = doc_comment(module, module.items[0])
    assert doc.text == "Adds `a + b`, like `sum` or the total.\n\nMail a@b."
    assert [(tag.name, tag.subject, tag.text) for tag in doc.tags] == [
        ("param", "left", "The first tensor."),
        ("returns", None, "A new one."),
        ("throws", "Failure", "On a mismatch."),
        ("deprecated", None, ""),
    ]
    assert (doc.tag("param", "left"), doc.tag("param", "right")) == (doc.tags[0], None)


@pytest.mark.parametrize("before", ["", "/* a */", "/**/", "/** a */ // b\n", "/** a */ g() {}"])
def test_what_is_no_doc_comment(before):
    module = valid(before + " f() {}")
    assert doc_comment(module, module.items[-1]) is None


def test_names_and_words():
    assert [(is_word(text), is_name(text)) for text in ("_a1", "from", "é", "1a")] == [
        (True, True),
        (True, False),
        (False, False),
        (False, False),
    ]


@pytest.mark.parametrize("name", ["highlights", "folds", "indents"])
def test_queries_fit_the_built_parser(name):
    assert Query(LANGUAGE, (GRAMMAR / "queries" / f"{name}.scm").read_text()).pattern_count > 1


def test_valid_code_does_not_load_the_diagnosis():
    code = (
        "import sys, pathlib; from aug_lsp.base.text import Source; from aug_lsp.syntax.parser import parse\n"
        "for text in b'f() {}', b'f(':\n"
        "    parse(Source(pathlib.Path(), text)); print('aug_lsp.syntax.recovery' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == [
        "False",
        "True",
    ]
