import random

import pytest
from syntax_samples import broken_texts, parsed, valid

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.limits import MAX_DEPTH, MAX_NESTING
from aug_lsp.syntax.walk import walk

BEFORE = "extern C before(int a) returns int\n"
FOLLOWERS = [
    "extern C after(int a) returns int\n",
    '/** Doc. */\nafter(int a):\n    return "b"\n',
    "[Timed]\nafter() { return 1 }\n",
    "record after(int a)\n",
]


@pytest.mark.parametrize("following", FOLLOWERS)
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("extern", None),
        ("extern C resource", None),
        ("extern C foo(", "foo"),
        ("extern C value pure foo(int a,", "foo"),
        ("extern C foo(List<", "foo"),
        ("extern C foo() returns own", "foo"),
        ("extern C foo() unless E and", "foo"),
        ("extern C int foo()", "foo"),
        ("import a from", None),
        ("foo(int a", "foo"),
        ("[A]\nfoo(int a", "foo"),
        ("foo(int a:\n    return a", "foo"),
        ("foo(int a) returns int\n    return a", "foo"),
        ("def foo(int a):\n    return a", "foo"),
        ("error Foo(int", "Foo"),
        ("Foo(int a) implements:\n    m():\n        pass", "Foo"),
        ('endpoint GET "/" as foo(', "foo"),
        ("test foo:\n    when:\n        pass", None),
    ],
)
def test_a_half_typed_item_leaves_its_neighbours(text, name, following):
    module = parsed(f"{BEFORE}{text}\n{following}")
    before, broken, after = module.items
    assert (before.name.text, after.name.text) == ("before", "after")
    assert module.source.text(broken) == text
    assert isinstance(broken, n.Broken)
    assert (broken.name and broken.name.text) == name
    assert [broken.start <= problem.start < broken.end for problem in module.problems] == [True]


@pytest.mark.parametrize("layout", ["f(int a):\n    {}\n    {}\n    {}\n", "f(int a) {{\n    {}\n    {}\n    {}\n}}\n"])
@pytest.mark.parametrize(
    "text",
    [
        "tensor.",
        "x =",
        "x = g(a,",
        "g(a, [1",
        'g("a)',
        'g($"a {b})',
        "own Tensor",
        "if a",
        "if a:",
        "x = <p>",
        "x = a b",
    ],
)
def test_a_half_typed_statement_leaves_its_function(layout, text):
    module = parsed(layout.format("int b = 1", text, 'own T c = h("d")') + FOLLOWERS[1])
    function, after = module.items
    assert [type(statement) for statement in function.body.statements] == [n.Declare, n.Broken, n.Declare]
    assert (broken_texts(module), len(module.problems), after.name.text) == ([text], 1, "after")


@pytest.mark.parametrize(
    "body", [":", ": return a", ":\nreturn a", " {", " {\n    if a {\n        b()\n}", "\n{\n    b()"]
)
@pytest.mark.parametrize("header", ["f()", "f(int a) returns int"])
def test_a_broken_body_leaves_its_signature(header, body):
    module = parsed(f"{header}{body}\n{FOLLOWERS[1]}")
    function, _ = module.items
    assert module.source.text(function.signature) == header[1:]
    assert [type(statement) for statement in function.body.statements] == [n.Broken]
    assert (function.end, len(module.problems)) == (len(header + body), 1)


def test_a_broken_member_leaves_its_class():
    (declared,) = parsed("A implements I:\n    int x\n    m(:\n        b(c)\n    n() {}").items
    assert [method.name.text for method in declared.methods] == ["n"]
    assert [(part.name.text, part.words) for part in declared.broken] == [("x", {"int", "x"}), ("m", {"m", "b", "c"})]


def test_statements_on_one_line_are_told_apart():
    assert broken_texts(parsed("f() { a(); b +; c(); d = }")) == ["b +;", "d ="]


def test_no_node_stands_for_half_of_a_statement():
    module = parsed("f():\n    own T x = make()\n        .view()\n    return x")
    assert broken_texts(module) == ["own T x = make()\n        .view()"]
    assert module.type_names == ()


def test_each_of_many_errors_is_found():
    assert len(parsed("f():\n" + "    x = g(\n" * 1000).problems) == 1000


@pytest.mark.parametrize(
    "nested",
    [
        lambda depth: "x = " + "f(a=" * depth + "1" + ")" * depth,
        lambda depth: "if a { " * depth + "}" * depth,
        lambda depth: "".join(" " * level + "unsafe:\n" for level in range(depth)) + " " * depth + "pass",
        lambda depth: "x = " + "<a>" * depth + "</a>" * depth,
    ],
)
def test_nesting_is_limited(nested):
    valid(nested(MAX_NESTING))
    module = parsed(f"{nested(MAX_NESTING + 50)}\n{BEFORE}")
    assert [problem.kind for problem in module.problems] == ["too-deep"]
    assert isinstance(module.items[-1], n.Extern)


@pytest.mark.parametrize("link", ["1 + {}", "{}.a", "{}()", "not {}", "() => {}"])
@pytest.mark.parametrize("elsewhere", ["", "@"])
def test_chains_are_limited(link, elsewhere):
    left, right = link.split("{}")
    short, long = [f"x = {left * count}y{right * count}\n{elsewhere}" for count in (MAX_DEPTH - 10, MAX_DEPTH * 20)]
    assert len(parsed(short).problems) == len(elsewhere)
    module = parsed(long)
    assert [problem.kind for problem in module.problems] == ["too-deep"] + ["invalid"] * len(elsewhere)
    assert all(isinstance(node, n.Broken | n.Name) for node in walk(module))


def test_an_else_if_chain_has_no_depth():
    assert len(valid("if a {}" + " else if a {}" * 3000).items[0].branches) == 3001


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("f() {}".encode("utf-16"), "UTF-16"),
        ("f() {}".encode("utf-16-le"), "UTF-16"),
        (random.Random(1).randbytes(5000), "binary"),
        (b"\0" * 100, "binary"),
    ],
    ids=["marked", "unmarked", "random", "zeros"],
)
def test_a_file_that_is_not_text_gives_one_problem(data, words):
    module = parsed(data)
    (problem,) = module.problems
    assert problem.kind == "encoding"
    assert words in problem.message
    assert [type(item) for item in module.items] == [n.Broken]


def test_control_characters_in_a_string_are_not_binary_data():
    assert parsed("s = 'é\1\1\1\1'\n").problems == ()


@pytest.mark.parametrize("line", [b"// caf\xe9 \xe9", b"x = 'caf\xe9'", b"caf\xe9 = 1"])
def test_a_few_bad_bytes_leave_the_rest_parsed(line):
    module = parsed(line + b"\n" + BEFORE.encode())
    assert [(problem.kind, problem.start, problem.message) for problem in module.problems] == [
        ("invalid", line.index(0xE9), "the byte 0xE9 is not valid UTF-8; save the file as UTF-8")
    ]
    assert isinstance(module.items[-1], n.Extern)


@pytest.mark.parametrize("text", ["", "\ufeff", " \n\n", "// a"])
def test_a_file_may_hold_no_code(text):
    assert valid(text).items == ()
