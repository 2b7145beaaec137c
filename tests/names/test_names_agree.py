"""The checker, rename and the interpreter resolve every name alike, and as the generator of the program meant it.

Each variable has a type of its own, so the checker's type for a name tells which variable it means. Each value has a
number of its own, which the program prints. Every block runs exactly once. Some programs reuse a name on purpose, so
they run although the checker rejects them.
"""

import re
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from aug_lsp.evaluation.session import Session, main_job
from aug_lsp.ide.names.occurrences import found_at, found_everywhere
from aug_lsp.ide.rename.rename import rename
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.type_index import index_of
from support.projects import findings
from support.running import TRUSTED, application, run_cases

LEAVES = ("read", "assign", "declare", "tuple", "record", "freeze", "wait", "wait_two", "comprehension", "closure")
BLOCKS = ("if", "scope", "for", "match", "catch", "lock")
NAMES = st.sampled_from("abc")
STATEMENTS = st.recursive(
    st.tuples(st.sampled_from(LEAVES), NAMES, st.just(())),
    lambda inner: st.tuples(st.sampled_from(BLOCKS), NAMES, st.lists(inner, max_size=4)),
    max_leaves=6,
)
MARK = re.compile(r"«(\d+)(!?)»")
HELPERS = """
error T#(int id)
record Box#(T# item)
make#(int id) returns T# { return T#(id) }
maybe#(int id) returns optional T# { return T#(id) }
interface Reader# { read(T# NAME) returns int }
"""


@dataclass
class Variable:
    index: int
    name: str
    value: int
    is_closure_parameter: bool = False

    def __str__(self):
        return f"«{self.index}»{self.name}"

    @property
    def type(self):
        return f"T{self.index}"

    @property
    def built(self):
        return f"{self.type}(id={self.value})"


class Program:
    """Writes code in which `«3»` precedes each name of variable 3, and `«3!»` an illegal declaration of it."""

    def __init__(self):
        self.lines, self.printed, self.variables = [], [], []
        self.visible, self.indent, self.numbers = {}, "", count()

    def write(self, line):
        self.lines.append(self.indent + line)

    @contextmanager
    def block(self):
        outer = self.visible, self.indent
        self.visible = dict(self.visible)
        yield
        self.visible, self.indent = outer

    def open(self, header):
        self.write(header)
        self.indent += "    "

    def declare(self, name, may_hide=False):
        """The new variable, and the text that declares it."""
        variable = Variable(len(self.variables), name, next(self.numbers))
        is_illegal = name in self.visible and not may_hide
        self.variables.append(variable)
        self.visible[name] = variable
        return variable, f"«{variable.index}{'!' * is_illegal}»{name}"

    def assign(self, name):
        if name not in self.visible:
            return self.declare(name)[0]
        self.visible[name].value = next(self.numbers)
        return self.visible[name]

    def show(self, expression, value):
        self.write(f"print(value={expression})")
        self.printed.append(str(value))

    def body(self, statements):
        self.write("pass")
        for form, name, inner in statements:
            if form in BLOCKS:
                with self.block():
                    self.compound(form, name, inner)
            else:
                self.simple(form, name)
        for variable in self.visible.values():
            self.show(f"{variable}.id", variable.value)

    def simple(self, form, name):
        spare = f"spare{next(self.numbers)}"
        if form == "read" and name in self.visible:
            self.show(f"{self.visible[name]}.id", self.visible[name].value)
        elif form in ("read", "assign"):
            variable = self.assign(name)
            self.write(f"{variable} = {variable.built}")
        elif form in ("wait", "wait_two"):
            with self.block():
                self.open("scope:")
                variable, text = (self.assign(name), None) if form == "wait" else self.declare(name)
                self.write(f"{spare} = start make{variable.index}(id={variable.value})")
                self.write(
                    f"wait for {spare} and {spare} as {text} and {spare}_"
                    if text
                    else f"wait for {spare} as {variable}"
                )
                self.body(())
        elif form == "comprehension":
            with self.block():
                variable, text = self.declare(name)
                self.show(f"[{variable}.id for {text} in [{variable.built}]].get(index=0)", variable.value)
        elif form == "closure":
            with self.block():
                variable, text = self.declare(name, may_hide=True)
                variable.is_closure_parameter = True
                self.write(f"Reader{variable.index} {spare} = ({variable.type} {text}) => {variable}.id")
                self.show(f"{spare}.read({name}={variable.built})", variable.value)
        else:
            variable, text = self.declare(name)
            forms = {
                "declare": f"{variable.type} {text} = {variable.built}",
                "tuple": f"({text}, {spare}) = ({variable.built}, 0)",
                "record": f"{{item: {text}}} = Box{variable.index}(item={variable.built})",
                "freeze": f"freeze {variable.built} as {text}",
            }
            self.write(forms[form])

    def compound(self, form, name, inner):
        if form in ("if", "scope"):
            self.open("if true:" if form == "if" else "scope:")
            self.body(inner)
            return
        variable, text = self.declare(name, may_hide=form in ("catch", "lock"))
        if form == "for":
            self.open(f"for {text} in [{variable.built}]:")
        elif form == "match":
            self.open(f"match maybe{variable.index}(id={variable.value}):")
            self.write("when null { pass }")
            self.open(f"when some {text}:")
        elif form == "catch":
            self.write(f"try {{ throw {variable.built} }}")
            self.open(f"catch {variable.type} {text}:")
        else:
            self.open(f"lock Shared(value={variable.built}) as {text}:")
        self.body(inner)

    def holder(self, kind):
        """Opens what holds the statements. The result is the main.aug that runs it."""
        if kind == "test":
            self.open("test make0:")
            self.open("when group:")
            variable = self.assign("a")
            self.write(f"{variable} = {variable.built}")
            row, text = self.declare("b")
            self.open(f"it case for ({text}, other) in [({row.built}, 0)]:")
            self.write("assert(true)")
            return ""
        if kind == "main":
            return None
        call = ""
        if kind == "method":
            self.write("interface Runs { }")
            (first, one), (second, two) = self.declare("a"), self.declare("b")
            self.open(f"Holder(mutable {first.type} {one}, mutable {second.type} {two}) implements Runs:")
            call = f"Holder(a={first.built}, b={second.built})."
        parameter, text = self.declare("a", may_hide=True)
        self.open(f"go({parameter.type} {text}):")
        return f"{call}go(a={parameter.built})\n"


def generate(kind, statements):
    program = Program()
    main = program.holder(kind)
    program.body(statements)
    marked = "\n".join(program.lines) + "\n"
    helpers = "".join(HELPERS.replace("#", str(item.index)).replace("NAME", item.name) for item in program.variables)
    return program, marked, helpers, main


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(["main", "function", "method", "test"]), st.lists(STATEMENTS, min_size=2, max_size=6))
def test_checker_rename_and_interpreter_resolve_every_name_alike(unchecked, kind, statements):
    program, marked, helpers, main = generate(kind, statements)
    code = MARK.sub("", marked)
    with application(code, helpers) if main is None else application(main, helpers + code) as root:
        snapshot, path = Snapshot(), root / ("main.aug" if main is None else "lib.aug")
        parsed = module(snapshot, path)
        assert not parsed.problems
        base = len(parsed.source.data) - len(code)
        marks = {base + len(MARK.sub("", marked[: mark.start()])): mark for mark in MARK.finditer(marked)}

        index = index_of(snapshot, path, parsed.items)
        types = {node.start: str(type_) for node, type_ in index.types.items() if node.end == node.start + 1}
        reads = {at: f"T{mark[1]}" for at, mark in marks.items() if code.startswith(".id", at - base + 1)}
        assert {at: types.get(at) for at in reads} == reads
        reported = [item.location.start for item in findings(root) if item.code.startswith(("name/", "import/"))]
        assert reported == [at for at, mark in marks.items() if mark[2]]

        for variable in program.variables:
            places = [at for at, mark in marks.items() if int(mark[1]) == variable.index]
            if variable.is_closure_parameter:
                # It must keep the name that its interface gives it, so only its references can be asked for.
                uses = found_everywhere(snapshot, found_at(snapshot, path, places[-1])[0].occurrence.target, [])
                changed = [use.location for use in uses]
            else:
                changed = [edit for edit in rename(snapshot, path, places[-1], "fresh_name") if edit.path == path]
            assert sorted(item.start for item in changed) == places

        if kind == "test":
            (result,) = run_cases(path).values()
        else:
            result = Session(snapshot, TRUSTED).run(main_job(root / "main.aug"))
        assert (list(result.findings), result.output.split()) == ([], program.printed)
