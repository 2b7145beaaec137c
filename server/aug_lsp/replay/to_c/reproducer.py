"""Lowers programs to one standalone C11 file, which makes the same calls in the same order."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from msgspec import structs

from aug_lsp.codegen.c.header import declarator, handle_names, shared_prototype, type_declarations
from aug_lsp.contract.c_signatures import lower_entries
from aug_lsp.contract.entries import Entries, FunctionEntry
from aug_lsp.contract.kinds import BUFFER_KINDS, FORMS, Kind
from aug_lsp.replay.program import (
    Arithmetic,
    Call,
    CallError,
    Constant,
    Item,
    Local,
    Output,
    Pack,
    Program,
    Refusal,
    Release,
    Step,
    Unrecorded,
    Wrong,
)
from aug_lsp.replay.rewriting import fixed_values, merged_entries, needed_steps, rebuilt
from aug_lsp.replay.to_c.literals import LONGEST_STRING, float_literal, initializer, integer_literal, string_literal
from aug_lsp.replay.to_c.support import CANCELLED, HELPERS, RESERVED
from aug_lsp.replay.value_names import names_of
from aug_lsp.replay.verify import verify

ENTRY_SYMBOL = "main"

_MOST_INLINE_ITEMS = 6
# Capitals may be a macro, and the endings are those of types and of the names that are derived from a value's.
_PLAIN_NAME = re.compile(r"(?!row\d|.*_(t|length|lengths|buffer|text\d+)$)[a-z][A-Za-z0-9_]*")
_SCALAR_FORMATS = {Kind.F64: ("%.17g", "{}"), Kind.BOOL: ("%s", '{} ? "true" : "false"')}
_NO_BUFFER = "{1} > ({0} ? UINT64_C(1) << 47 : 0)"
_FORBIDDEN = {
    Kind.BOOL: "{0} > 1",
    Kind.RESOURCE: "!{0}",
    Kind.BYTES: _NO_BUFFER,
    Kind.F64_LIST: _NO_BUFFER,
    Kind.UTF8: _NO_BUFFER + " || !is_text({0}, {1})",
}
"""Conditions on a call's output cells: the results that the calling contract does not allow."""


def reproducer(rows: Sequence[Program], package_name: str = "", described: Entries | None = None) -> str:
    """C source that runs the rows in order. It declares the functions as the header of that package does."""
    entries = merged_entries(row.entries for row in rows)
    whole = merged_entries([described or entries, entries])
    handles, symbols = handle_names(whole, package_name), lower_entries(entries)
    prototypes = list(_prototypes(symbols, whole, handles))
    writers = [_Writer(row, symbols, handles) for row in rows]
    bodies = [writer.body() for writer in writers]
    uses = {name for writer in writers for name in writer.uses}
    uses |= {"failed", "error"} if uses & {"must", "failed"} else set()
    functions = []
    if len(rows) > 1:
        functions = [_function(f"static int row{number}", body) for number, body in enumerate(bodies, 1)]
        calls = (f"status |= row{number}();" for number in range(1, len(rows) + 1))
        bodies = [["int status = 0;", *calls, "return status;"]]
    if "printf" in uses:
        bodies[0].insert(0, "setvbuf(stdout, NULL, _IONBF, 0); /* A crash must lose no output. */")
    paragraphs = (
        "/* Native calls, recorded by aug-lsp. Build with: cc -std=c11 -g THIS.c LIBRARY */\n"
        + "\n".join(f"#include <{header}.h>" for header in ("stdint", "stdio", "stdlib", "string")),
        *type_declarations(entries, handles),
        "\n".join([*prototypes, f"uint8_t {CANCELLED}(void) {{ return 0; }} /* From August's runtime. */"]),
        "\n".join(text.strip() for name, text in HELPERS.items() if name in uses),
        *functions,
        _function(f"int {ENTRY_SYMBOL}", bodies[0]),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _prototypes(symbols: Collection[str], described: Entries, handles: Mapping[str, str]) -> Iterator[str]:
    signatures = lower_entries(described)
    for symbol in symbols:
        if symbol in RESERVED:
            raise Refusal(f"the symbol `{symbol}` cannot be called from a reproducer, where the name has another use")
        try:
            yield f"{shared_prototype(signatures[symbol], handles, for_header=False)};"
        except ValueError as conflict:
            raise Refusal(str(conflict)) from None


def _function(head: str, lines: Sequence[str]) -> str:
    return f"{head}(void) {{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"


def _empty_cell(output_type: str, name: str, handle: str) -> str:
    c_type = output_type.replace("H", handle).removesuffix("*").rstrip()
    return f"{declarator(c_type, name)} = {'NULL' if c_type.endswith('*') else 0};"


def _without_branches(program: Program) -> Program:
    """Drop comparisons and unused values, and print what a failed assertion was about."""
    steps: list[Step] = []
    for step in program.steps:
        if isinstance(step, Wrong):
            steps += (Output("asserted", args=(value,)) for value in step.args[::2])
        else:
            steps.append(structs.replace(step, args=step.args[-1:]) if isinstance(step, Unrecorded) else step)

    def is_wanted(step: Step) -> bool:
        return isinstance(step, Call | Release | Output) or (isinstance(step, Local) and step.name in program.varied)

    return rebuilt(program, needed_steps(steps, is_wanted))


class _Writer:
    def __init__(self, program: Program, symbols: Collection[str], handles: Mapping[str, str]) -> None:
        self._handles = handles
        self._program = program = _without_branches(program)
        self._types = verify(program)
        self._functions = program.functions
        self._releases = {resource.identity: resource.release for resource in program.entries.resources}
        self._suffix = "_" if any(symbol.endswith(("_length", "_lengths", "_buffer")) for symbol in symbols) else ""

        taken = {*RESERVED, *symbols, *handles.values()}

        def is_free(name: str) -> bool:
            return bool(_PLAIN_NAME.fullmatch(name)) and name not in taken

        self._names = names_of(program.steps, self._types, is_free)
        self._arguments: dict[int, list[str]] = {}
        """The C expressions that pass each value: one for a scalar, and a pointer and a length for a buffer."""
        self._needed = {value for step in program.steps if not isinstance(step, Output) for value in step.args}
        self._labels: dict[int, list[str]] = defaultdict(list)
        fixed = fixed_values(program)
        for step in program.steps:
            if isinstance(step, Output):
                self._labels[step.args[0]].append(step.name + " (a constant)" * (step.args[0] in fixed))
            elif isinstance(step, Local) and step.name in program.varied:
                self._labels[step.out].append(step.name)
        self._lines: list[str] = []
        self._can_fail = False
        self.uses: set[str] = set()

    def body(self) -> list[str]:
        for step in self._program.steps:
            self._step(step, [self._arguments[value] for value in step.args])
            if step.out and not isinstance(step, Call):
                self._print_outputs(step.out)
        return ["int status = 0;", *self._lines, "return status;"] if self._can_fail else [*self._lines, "return 0;"]

    def _step(self, step: Step, given: list[list[str]]) -> None:
        match step:
            case Constant():
                self._arguments[step.out] = self._constant(step)
            case Local() if self._types[step.out].kind is Kind.F64:
                self._declare(step.out, "const double", given[0][0])
            case Local() if self._types[step.out].kind is Kind.F64_LIST:
                self._declare(step.out, "const double *", *given[0])
            case Local() | Unrecorded():
                self._arguments[step.out] = given[0]
            case Arithmetic():
                operands = [operand for (operand,) in given]
                text = f"-({operands[0]})" if step.operator == "negate" else f" {step.operator} ".join(operands)
                self._declare(step.out, "const double", text)
            case Pack():
                self._arguments[step.out] = self._array(step.out, [item for (item,) in given], is_constant=False)
            case Item():
                self._arguments[step.out] = [f"{given[0][0]}[{step.index}]"]
            case Call():
                self._call(step, [part for parts in given for part in parts])
            case Release():
                self._lines.append(f"{self._releases[self._types[step.args[0]].resource or '']}({given[0][0]});")

    def _declare(self, value: int, c_type: str, text: str, *length: str) -> None:
        self._lines.append(f"{declarator(c_type, self._names[value])} = {text};")
        self._arguments[value] = [self._names[value], *length]

    def _constant(self, step: Constant) -> list[str]:
        value, name = step.value, self._names[step.out]
        if step.kind in (Kind.F64, Kind.F64_LIST):
            literals = list(map(float_literal, value if step.kind is Kind.F64_LIST else [value]))
            is_computed = any(literal.startswith("from_bits") for literal in literals)
            self.uses |= {"from_bits"} if is_computed else set()
            return literals if step.kind is Kind.F64 else self._array(step.out, literals, is_constant=not is_computed)
        if step.kind is Kind.UTF8_LIST:
            encoded = [item.encode() for item in value]
            texts = [self._bytes(f"{name}_text{index}", data) for index, data in enumerate(encoded)]
            lengths = initializer(str(len(data)) for data in encoded)
            return [f"(const void *const[]){initializer(texts)}", f"(const uint64_t[]){lengths}", str(len(value))]
        if step.kind in BUFFER_KINDS:
            data = value.encode() if step.kind is Kind.UTF8 else value
            return [self._bytes(name, data), str(len(data))]
        return [integer_literal(value)]

    def _bytes(self, name: str, data: bytes) -> str:
        if len(data) <= LONGEST_STRING:
            return string_literal(data)
        self._lines.append(f"static const unsigned char {name}[] = {initializer(map(str, data))};")
        return name

    def _array(self, value: int, items: list[str], *, is_constant: bool) -> list[str]:
        name = self._names[value]
        if len(items) <= _MOST_INLINE_ITEMS:
            return [f"(const double[]){initializer(items)}", str(len(items))]
        self._lines.append(f"{'static ' * is_constant}const double {name}[] = {initializer(items)};")
        return [name, str(len(items))]

    def _call(self, step: Call, arguments: list[str]) -> None:
        entry = self._functions[step.function]
        kind = entry.result.kind
        if entry.status == "direct":
            text = f"{entry.symbol}({', '.join(arguments)})"
            if step.out:
                self._declare(step.out, f"const {FORMS[kind].c_direct}", text)
                self._print_outputs(step.out, or_its_name=True)
            elif step.error is not None and kind is Kind.BOOL:
                self._may_fail(step, self._refusal(step.error, kind, [text]))
            else:
                self._lines.append(f"{text};")
            return
        start = len(self._lines)
        is_copied = kind is Kind.F64_LIST and step.out in self._needed
        stem = self._names[step.out] if step.out else "result"
        cells = [f"{stem}_buffer{self._suffix}" if is_copied or not step.out else stem, f"{stem}_length{self._suffix}"]
        cells = cells[: len(FORMS[kind].c_outputs)]
        if cells:
            empty_cell = partial(_empty_cell, handle=self._handles.get(entry.result.resource or "", ""))
            self._lines.append(" ".join(map(empty_cell, FORMS[kind].c_outputs, cells)))
        text = f"{entry.symbol}({', '.join([*arguments, *(f'&{cell}' for cell in cells), '&error'])})"
        if step.error is not None:
            self._failing_call(step, step.error, text, cells, start)
            return
        self.uses.add("must")
        self._lines.append(f"must({text});")
        if step.out:
            self._arguments[step.out] = cells
            self._print_outputs(step.out, or_its_name=True)
        if is_copied:
            self.uses.add("copy_floats")
            self._lines.append(f"static double {stem}[{step.length or 1}];")
            self._lines.append(f"copy_floats({stem}, {step.length}, {', '.join(cells)});")
            self._arguments[step.out] = [stem, str(step.length)]
        if kind in BUFFER_KINDS:
            self._release_result(entry, cells)

    def _failing_call(self, step: Call, error: CallError, text: str, cells: list[str], start: int) -> None:
        """Write a call that failed when recorded. Like August, it releases any output that the failure leaves set."""
        entry = self._functions[step.function]
        self.uses.add("failed")
        test = f"failed({text})"
        if not error.code and entry.result.kind in _FORBIDDEN:
            test += f" || {self._refusal(error, entry.result.kind, cells)}"
        self._may_fail(step, test)
        self._release_result(entry, cells)
        if cells:
            self._lines[start:] = ["{", textwrap.indent("\n".join(self._lines[start:]), "    "), "}"]

    def _refusal(self, error: CallError, kind: Kind, cells: list[str]) -> str:
        """C for the check of a result that August's runtime makes, and that failed when recorded."""
        self.uses |= {"refused", "is_text"} if kind is Kind.UTF8 else {"refused"}
        reason = string_literal(error.message.encode(errors="replace")[:LONGEST_STRING])
        return f"refused({_FORBIDDEN[kind].format(*cells)}, {reason})"

    def _may_fail(self, step: Call, test: str) -> None:
        self._can_fail |= not step.caught
        self._lines.append(f"(void)({test}); /* The code caught this. */" if step.caught else f"status |= {test};")

    def _release_result(self, entry: FunctionEntry, cells: list[str]) -> None:
        if symbol := entry.result.release or self._releases.get(entry.result.resource or ""):
            self._lines.append(f"if ({cells[0]}) {symbol}({', '.join(cells[: 1 + entry.result.release_length])});")

    def _print_outputs(self, value: int, *, or_its_name: bool = False) -> None:
        """Print the value under each of its output names. With `or_its_name`, an unused one is printed too."""
        is_idle = or_its_name and value not in self._needed
        for label in self._labels[value] or [self._names[value]] * is_idle:
            self._print(label, value)

    def _print(self, label: str, value: int) -> None:
        kind, parts = self._types[value].kind, self._arguments[value]
        name = string_literal(label[:LONGEST_STRING].encode())
        if kind is Kind.RESOURCE:
            return
        self.uses.add("printf")
        if kind in BUFFER_KINDS:
            self.uses.add(helper := "print_floats" if kind is Kind.F64_LIST else "print_bytes")
            self._lines.append(f"{helper}({name}, {', '.join(parts)});")
        else:
            conversion, argument = _SCALAR_FORMATS.get(kind, ("%lld", "(long long){}"))
            self._lines.append(f'printf("%s = {conversion}\\n", {name}, {argument.format(parts[0])});')
