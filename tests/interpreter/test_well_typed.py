"""A well-typed program passes the checker, and the interpreter finds no mistake in it."""

import random

import pytest

from aug_lsp.evaluation.session import Session, main_job
from aug_lsp.project.snapshot import Snapshot
from support.projects import findings
from support.running import TRUSTED, application, said

LIBRARY = """
record Point(int x, float y)
record Label(string text)
choice Mark from Point and Label
interface Step { apply(int value) returns int }
interface Sized { size() returns int }
Bag(int count) implements Sized { size() returns int { return count } }
same<T>(T value) returns T { return value }
stepped(Step step, int value = 2) returns int { return step.apply(value) }
positive(int n) returns optional int { if n > 0 { return n } return null }
marked(bool first) returns Mark { if first { return Point(x=1, y=2) } return Label(text="l") }
widened(int n) returns float { return n }
"""
# For each type: a literal, and then forms in which `«T»` stands for an expression of that type and `§` for a new name.
FORMS = {
    "int": [
        "3", "(«int» + «int»)", "(«int» / «int»)", "(«int» % «int»)", "(-«int»)", "«string».length()", "«Point».x",
        "«List<int>»[0]", "«List<int>».length()", "(positive(n=«int») otherwise «int»)", "«Tuple<int, string>»[0]",
        "(«Map<string, int>»[«string»] otherwise «int»)", "Bag(count=«int»).size()", "«string».parseInteger()",
        "stepped(step=(int value) => value * 2, value=«int»)", "int(value=c_int(value=«int»))",
        "(match marked(first=«bool») { when Point § { §.x } when Label § { §.text.length() } })",
        "(match positive(n=«int») { when null { «int» } when some § { § } })",
    ],
    "float": ["1.5", "(«float» * «int»)", "(«int» - «float»)", "«Point».y", "widened(n=«int»)", "«float».float32()"],
    "bool": [
        "true", "(«int» < «float»)", "(«string» == «string»)", "(«Point» != «Point»)", "(not «bool»)",
        "(«bool» and «bool»)", "(«bool» or «bool»)", "«float».isFinite()", "(positive(n=«int») == null)",
        "«Map<string, int>».contains(key=«string»)", "{«int», «int»}.contains(value=«int»)",
    ],
    "string": [
        "'7'", "(«string» + «string»)", '$"{1} {2.5} {true}"', "«string».trim()", "«Tuple<int, string>»[1]",
        "[«string», «string»].join(separator=«string»)", "«string».bytes().hex()",
        "(match «bool» { when true { «string» } when false { «string» } })",
    ],
    "Point": ["Point(x=1, y=2)", "Point(y=«float», x=«int»)", "(«Point» with (y=«int»))"],
    "List<int>": ["[1, 2]", "[«int», «int»]", "[§ + «int» for § in «List<int>» if «bool»]", "List<int>(«int»)"],
    "Map<string, int>": ["{'7': 1}", "{«string»: «int»}"],
    "Tuple<int, string>": ["(1, 'a')", "(«int», «string»)"],
}  # fmt: skip
STATEMENTS = [
    "if «bool» { … } else { … }",
    "for § in «List<int>» { print(value=§); … }",
    "for (§, §2) in «Map<string, int>» { print(value=§ + 'k'); print(value=§2 + 1) }",
    "{x: §} = «Point»; print(value=§ * 2)",
    "§ = positive(n=«int»); if § != null { print(value=§ + 1); … }",
    "§ = [«int»]; borrow § { §.append(value=1) }\nprint(value=§.length())",
    "scope { § = start widened(n=«int»); print(value=(wait for §).isFinite()) }",
    "try { … } catch Error § { … } always { print(value='always') }",
]


class Program:
    """Random statements that are well typed by construction."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._count = 0
        guarded = (f"try {{ {self._block({}, 2)} }} catch Error error {{ pass }}\n" for _ in range(8))
        self.text = "".join(guarded) + "print(value='end')\n"

    def _name(self):
        self._count += 1
        return f"v{self._count}_"

    def _block(self, variables, depth):
        variables, lines = dict(variables), []
        for _ in range(2):
            type_, name = self._random.choice(list(FORMS)), self._name()
            written = self._random.choice([f"{type_} ", ""])
            lines.append(f"{written}{name} = {self._expression(type_, variables, 3)}")
            variables[name] = type_
        if depth:
            lines.append(self._filled(self._random.choice(STATEMENTS), variables, depth))
        return "\n".join(lines) + "\n"

    def _expression(self, type_, variables, depth):
        forms = [*FORMS[type_][1:], f"same(value=«{type_}»)"] if depth else FORMS[type_][:1]
        names = [name for name in variables if variables[name] == type_]
        return self._filled(self._random.choice(forms + names), variables, depth - 1)

    def _filled(self, form, variables, depth):
        form = form.replace("§", self._name())
        while "«" in form:
            start, end = form.index("«"), form.index("»")
            form = form[:start] + self._expression(form[start + 1 : end], variables, depth) + form[end + 1 :]
        while "…" in form:
            form = form.replace("…", self._block(variables, depth - 1), 1)
        return form


@pytest.mark.parametrize("seed", range(20))
def test_a_well_typed_program_runs_to_its_end(seed):
    with application(Program(seed).text, LIBRARY) as root:
        snapshot = Snapshot()
        assert [finding.message for finding in findings(root, snapshot)] == []
        result = Session(snapshot, TRUSTED).run(main_job(root / "main.aug"))
    assert said(result) is None
    assert result.output.endswith("end\n")
