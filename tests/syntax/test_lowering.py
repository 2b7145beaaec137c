import gc
import sys

import pytest
from msgspec.structs import asdict
from syntax_samples import INVALID, VALID, parsed, valid
from tree_sitter import Parser

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.limits import MAX_DEPTH
from aug_lsp.syntax.trees import LANGUAGE
from aug_lsp.syntax.walk import children, walk
from support.work import calls_made


def shape(value):
    """A node as short text, without offsets and without the fields that are empty."""
    if isinstance(value, n.Name):
        return value.text
    if isinstance(value, n.Constant):
        return repr(value.value)
    if isinstance(value, n.TypeName):
        arguments = f"<{', '.join(map(shape, value.arguments))}>" if value.arguments else ""
        return "optional " * value.optional + "immutable " * value.immutable + value.name.text + arguments
    if isinstance(value, n.Node):
        fields = [(key, field) for key, field in list(asdict(value).items())[2:] if field and key != "braces"]
        return f"{type(value).__name__}({' '.join(key if field is True else shape(field) for key, field in fields)})"
    return f"[{', '.join(map(shape, value))}]" if isinstance(value, tuple) else value


EXPRESSIONS = {
    "not a == b and c": "Binary(and Unary(not Binary(== a b)) c)",
    "a == not b == c": "Binary(== a Unary(not Binary(== b c)))",
    "a - b - c * -d": "Binary(- Binary(- a b) Binary(* c Unary(- d)))",
    "a or b otherwise (c)": "Binary(otherwise Binary(or a b) c)",
    "[007, -2.50, --3, true, null]": "Collection(list [7, -2.5, 3, True, None])",
    "-3.abs()": "Unary(- Call(Member(3 abs)))",
    r"'a\n\q\'é'": '"a\\nq\'é"',
    r'$"{{{n}}}\{é"': "Interpolation([{, n, }{é])",
    "((), (1,), {}, {1: 2})": "Collection(tuple [Collection(tuple), Collection(tuple [1]), Collection(set), "
    "MapLiteral([MapEntry(1 2)])])",
    "f<List<int>>(x, to to 1)": "Call(f [List<int>] [Argument(x), Argument(to 1)])",
    "a[0] with (b, c = 1)": "With(Index(a 0) [Argument(b), Argument(c 1)])",
    "[a for (a, {b: (c)}) in d if e]": "Comprehension(a TuplePattern([a, RecordPattern([FieldPattern(b c)])]) d e)",
    "(own T t) => t + 1": "Closure(Parameters([Parameter(T t own)]) Binary(+ t 1))",
    "start worker f()": "Start(worker Call(f))",
    "start worker()": "Start(Call(worker))",
    "wait for a and b + 1": "Binary(+ Wait([a, b]) 1)",
    "match a { when (--2) { b } when some s { c } when T<U> t { d } else { e } }": "MatchExpression(a "
    "[ValueArm(When(2) b), ValueArm(When(s) c), ValueArm(When(T<U> t) d), ValueArm(When() e)])",
    "<a b={c}>{d}<e f={input from form} /></a>": "Markup([c, d, FormInput()])",
    "a /* b */ + // c\n f(/* d */ e)": "Binary(+ a Call(f [Argument(e)]))",
}

ITEMS = {
    "own optional T t to null": "Declare(own optional T t None)",
    "a.b = 1": "Assign(Member(a b) 1)",
    "(a) = 1": "Assign(a 1)",
    "(a,) = b": "Destructure(TuplePattern([a]) b)",
    "wait for a and b as c, d": "WaitInto(Wait([a, b]) [c, d])",
    "wait(5) to x": "WaitInto(Call(wait [Argument(5)]) [x])",
    "waited to x": "Assign(waited x)",
    "if a { break } else if b { continue } else { return }": "If([Branch(a Block([Break()])), "
    "Branch(b Block([Continue()]))] Block([Return()]))",
    "try { throw a } catch E e {} always { yield b }": "Try(Block([Throw(a)]) [Catch(E e Block())] Block([Yield(b)]))",
    "match a { when null {} }": "Match(a [Arm(When(None) Block())])",
    "lock a as b { borrow c { freeze d as e } }": "Lock(a b Block([Borrow(c Block([Freeze(d e)]))]))",
    "while a { for b in c { scope { unsafe {} } } }": "While(a Block([For(b c "
    "Block([Scope(Block([Unsafe(Block())]))]))]))",
    "resolve K<T> to k": "Resolve(K<T> k)",
    "serve a, b on port 80": "Serve([a, b] 80)",
    "import a and b from 'https://x'.y": "Import([a, b] [https://x, y] quoted)",
    "import everything from a": "Import([a])",
    "internal a from b": "Export(internal a b)",
    "export folder a": "Export(folder a)",
    "composition D { implement A with B shared mutable }": "Composition(D [Implement(A B shared mutable)])",
    "extern C resource R": "Resource(R)",
    "[A] extern C value pure f(borrow R from) returns own R uses C.f": "Extern(f Signature(Parameters("
    "[Parameter(R from borrow)]) Returns(R own) Effects([EffectPath([C, f])])) [Annotation(A)] value pure)",
    "fixture f<T implements A and B>() unless E {}": "Function(f Signature([TypeParameter(T [A, B])] Parameters() "
    "Unless([E])) Block() fixture)",
    'endpoint GET "/" as f(int a from query "q" = 1) streams T unless E with status 404': "Function(f Signature("
    "Parameters([Parameter(int a 1)]) Returns(T streams) Unless([E])) endpoint)",
    "forward a to b": "Forward(a b)",
    "A(mutable int a to _a, int b to 2) implements I { int c = 3; initialize {} m() }": "Class(class A Parameters("
    "[Parameter(int a mutable _a), Parameter(int b 2)]) [I] [Field(int c 3)] Block() "
    "[Function(m Signature(Parameters()) function)])",
    "error E()": "Class(error E Parameters())",
    "capability K<out T> extends L { pass }": "Interface(capability K [TypeParameter(T out)] [L])",
    "choice A from B and D": "Choice(A [B, D])",
    "test endpoint e c { when 'w' { include D; f(); it it for (a, b) in [] {} } }": "TestSuite(e c endpoint "
    "[TestGroup(w [Include(D)] [Evaluate(Call(f))] [TestCase(it [a, b] Collection(list) Block())])])",
}


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expression(text):
    (statement,) = valid(f"return {text}").items
    assert shape(statement.value) == EXPRESSIONS[text]


@pytest.mark.parametrize("text", ITEMS)
def test_item(text):
    (item,) = valid(f"/* before */ {text} // after\n").items
    assert shape(item) == ITEMS[text]
    assert (item.start, item.end) == (13, 13 + len(text))


def test_offsets_count_bytes_and_leave_out_semicolons_and_comments():
    module = valid("\ufeff// é\r\nf(int a):\r\n\tx = '😀'; y = (a) // z\r\n\r\n# end\r\n")
    (function,) = module.items
    assert [module.source.text(node) for node in function.body.statements] == ["x = '😀'", "y = (a)"]
    assert module.source.text(function).endswith("y = (a)")
    assert [module.source.text(comment) for comment in module.comments] == ["// é", "// z", "# end"]


def test_comment_markers_in_text_are_no_comments():
    module = valid("x = ['#', $'// {a /* b */}', <p>/* c */</p>] # d")
    assert [comment.text for comment in module.comments] == ["/* b */", "# d"]


def test_an_integer_of_any_length_is_read():
    assert valid("x = " + "9" * 5000).items[0].value.value > 2**64


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_children_lie_inside_their_parent_and_every_type_is_listed(text):
    module = parsed(text)
    assert module.problems == ()
    for node in walk(module):
        assert all(node.start <= child.start < child.end <= node.end for child in children(node))
    types = [node for node in walk(module) if isinstance(node, n.TypeName)]
    assert sorted(map(id, module.type_names)) == sorted(map(id, types))


def test_an_argument_covers_its_parentheses():
    module = valid("f(( (a) ), b)")
    arguments = module.items[0].value.arguments
    assert [(module.source.text(each), each.value.text) for each in arguments] == [("( (a) )", "a"), ("b", "b")]


def test_a_reserved_word_cannot_name_the_interceptor_of_a_method():
    (problem,) = parsed("A implements B:\n    [start]\n    f():\n        pass\n").problems
    assert problem.message == "`start` is a reserved word, so it cannot be a name here"


def test_an_item_that_is_too_deep_leaves_only_its_comments():
    module = parsed(f"int a = 1 // a\nlong x = /* b */ 1 /* c */{' + 1' * MAX_DEPTH} /* d */ + 1\n// e")
    assert [comment.text for comment in module.comments] == ["// a", "/* b */", "/* c */", "/* d */", "// e"]
    assert [written.name.text for written in module.type_names] == ["int"]
    assert [problem.kind for problem in module.problems] == ["too-deep"]


def test_a_second_initialize_block_leaves_no_types():
    module = parsed("A implements B:\n    initialize { One a = 1 }\n    initialize { Two b = 2 }\n")
    assert [written.name.text for written in module.type_names] == ["B", "One"]


def test_lowering_takes_far_fewer_calls_than_there_are_nodes():
    few, many = (calls_made(lambda text=f"f({'a=b.c[d], ' * count})": valid(text))[0] for count in (1, 101))
    nodes = 100 * 7
    assert many - few < nodes / 2


def test_lowering_keeps_nothing_even_when_it_is_cut_short():
    texts = [*VALID, *INVALID, "f(int a) returns int returns int", f"f(a, {'b + ' * MAX_DEPTH}b)"]

    def blocks_after_parsing():
        for text in texts:
            parsed(text)
        gc.collect()
        return sys.getallocatedblocks()

    blocks_after_parsing()
    before = blocks_after_parsing()
    assert blocks_after_parsing() - before < len(texts)


def code_tokens(node):
    """Those after which a comment may stand."""
    if node.type in ("interpolated_string", "element") or node.child_count == 0:
        return [] if node.is_extra else [node]
    return [token for child in node.children for token in code_tokens(child)]


def check_trivia_changes_nothing(text):
    expected = shape(valid(text).items)
    for token in code_tokens(Parser(LANGUAGE).parse(text).root_node):
        before, after = text[: token.end_byte], text[token.end_byte :]
        trivia = [b" /* ) */ ", "\u00a0".encode()]
        if after.startswith(b"\n"):
            trivia.append(b" # (\r\n\t \n// b")
        elif token.type in ("=", "=>", ".", "+", "and", "not", "from", "returns", "own", "extern", "import", "throw"):
            trivia.append(b" // a\n" + parsed(text).source.indentation(token.start_byte).encode())
        for inserted in trivia:
            assert shape(valid(before + inserted + after).items) == expected, before + inserted + after


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_comments_and_ignored_breaks_change_nothing(text):
    check_trivia_changes_nothing(text)
