"""Expressions, patterns and parameters."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeGuard

from tree_sitter import Node as Tree

from aug_lsp.base.edits import replace
from aug_lsp.base.text import Source
from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.base import BaseLowering, NeedsDiagnosis
from aug_lsp.syntax.words import BEFORE_MARKUP, unescape

# Python refuses to convert much longer integers, and they are far out of range either way.
_MAX_DIGITS = 400


class ExpressionLowering(BaseLowering):
    def expression(self, tree: Tree) -> n.Expression:
        return self._EXPRESSIONS[tree.type](self, tree)

    def expressions(self, trees: list[Tree]) -> tuple[n.Expression, ...]:
        return tuple([self.expression(tree) for tree in trees])

    def parameters(self, tree: Tree) -> n.Parameters:
        return n.Parameters(*tree.byte_range, tuple([self._parameter(part) for part in self.parts(tree)]))

    def _parameter(self, tree: Tree) -> n.Parameter:
        start, end = tree.byte_range
        parts = self.parts(tree)
        if len(parts) == 2:
            return n.Parameter(start, end, self.type(parts[0]), self.name(parts[1]))
        modifiers: dict[str, n.Name] = {}
        while parts[0].type == "modifier":
            modifier = self.name(parts.pop(0))
            modifiers[modifier.text] = modifier
        storage = default = None
        for part in parts[2:]:
            if part.type == "storage":
                storage = self.bound_name(self.parts(part)[0])
            elif part.type != "wire_source":
                default = self.expression(part)
        ownership = modifiers.get("own") or modifiers.get("borrow")
        resolve, mutable = modifiers.get("resolve"), modifiers.get("mutable")
        type_name, name = self.type(parts[0]), self.name(parts[1])
        return n.Parameter(start, end, type_name, name, ownership, resolve, mutable, storage, default)

    def argument(self, tree: Tree) -> n.Argument:
        start, end = tree.byte_range
        if tree.type != "labeled_argument":
            return n.Argument(start, end, None, self.expression(tree))
        label, value = self.parts(tree)
        return n.Argument(start, end, self.name(label), self.expression(value))

    def pattern(self, tree: Tree) -> n.Pattern:
        if tree.type == "identifier":
            return self.bound_name(tree)
        parts = self.parts(tree)
        if tree.type == "record_pattern":
            return n.RecordPattern(*tree.byte_range, tuple([self._field_pattern(part) for part in parts]))
        if len(parts) == 1 and not any(child.type == "," for child in tree.children):
            return self.pattern(parts[0])
        return n.TuplePattern(*tree.byte_range, tuple([self.pattern(part) for part in parts]))

    def _field_pattern(self, tree: Tree) -> n.FieldPattern:
        name, *inner = self.parts(tree)
        return n.FieldPattern(*tree.byte_range, self.bound_name(name), self.pattern(inner[0]) if inner else None)

    def when(self, tree: Tree) -> n.When:
        start, end = tree.byte_range
        parts = self.parts(tree)
        if not parts:
            return n.When(start, end)
        if parts[-1].type == "identifier":
            type_name = self.type(parts[0]) if len(parts) == 2 else None
            return n.When(start, end, None, type_name, self.bound_name(parts[-1]))
        constant = self.expression(parts[0])
        assert isinstance(constant, n.Constant)
        signs = [child for child in tree.children if child.type == "-"]
        if signs and _is_number(constant.value):
            constant = n.Constant(signs[0].start_byte, constant.end, constant.value * (-1) ** len(signs))
        elif signs:
            self.report(constant, "only a number can have a minus sign")
        return n.When(start, end, constant)

    def _number(self, tree: Tree) -> n.Constant:
        start, end = tree.byte_range
        text = self.text[start:end]
        return n.Constant(start, end, float(text) if "." in text else int(text.lstrip("0")[:_MAX_DIGITS] or 0))

    def _string(self, tree: Tree) -> n.Constant:
        start, end = tree.byte_range
        return n.Constant(start, end, self.string_value(start, end))

    def _interpolation(self, tree: Tree) -> n.Interpolation:
        parts: list[str | n.Expression] = []
        for part in self.parts(tree):
            if part.type == "hole":
                parts.append(self._inner(part))
            else:
                written = self.source.data[part.start_byte : part.end_byte].decode("utf-8", "replace")
                parts.append(unescape(written, interpolated=True))
        return n.Interpolation(*tree.byte_range, tuple(parts))

    def _inner(self, tree: Tree) -> n.Expression:
        return self.expression(self.parts(tree)[0])

    def _collection(self, tree: Tree) -> n.Collection:
        shape: Any = tree.type
        return n.Collection(*tree.byte_range, shape, self.expressions(self.parts(tree)))

    def _map(self, tree: Tree) -> n.MapLiteral:
        entries = [n.MapEntry(*entry.byte_range, *self._pair(entry)) for entry in self.parts(tree)]
        return n.MapLiteral(*tree.byte_range, tuple(entries))

    def _pair(self, tree: Tree) -> tuple[n.Expression, n.Expression]:
        first, second = self.parts(tree)
        return self.expression(first), self.expression(second)

    def _comprehension(self, tree: Tree) -> n.Comprehension:
        item, pattern, source, *rest = self.parts(tree)
        condition = self.expression(rest[0]) if rest else None
        return n.Comprehension(
            *tree.byte_range, self.expression(item), self.pattern(pattern), self.expression(source), condition
        )

    def _closure(self, tree: Tree) -> n.Closure:
        parameters, body = self.parts(tree)
        return n.Closure(*tree.byte_range, self.parameters(parameters), self.expression(body))

    def _match(self, tree: Tree) -> n.MatchExpression:
        subject, body = self.parts(tree)
        arms = []
        for arm in self.intact(body):
            when, block = self.parts(arm)
            arms.append(n.ValueArm(*arm.byte_range, self.when(when), self._inner(block)))
        return n.MatchExpression(*tree.byte_range, self.expression(subject), tuple(arms))

    def _markup(self, tree: Tree) -> n.Markup:
        start, end = tree.byte_range
        before = self.text[max(start - 80, 0) : start].rstrip()
        if self.broken is None and (not before.endswith(BEFORE_MARKUP) or before.endswith(("==", "!=", "<=", ">="))):
            raise NeedsDiagnosis
        holes: list[n.Expression] = []
        self._collect_holes(tree, holes)
        return n.Markup(start, end, tuple(holes))

    def _collect_holes(self, tree: Tree, holes: list[n.Expression]) -> None:
        parts = self.parts(tree)
        if tree.type == "element" and len(parts) > 1:
            self._check_closing_tag(parts[0], parts[-1])
        for part in parts:
            if part.type == "hole":
                holes.append(self._inner(part))
            else:
                self._collect_holes(part, holes)

    def _check_closing_tag(self, opening: Tree, closing: Tree) -> None:
        names = [tag.child_by_field_name("name") for tag in (opening, closing)]
        opened, closed = [self.name(name).text if name else "" for name in names]
        if opened != closed:
            self.problems.append(wrong_closing_tag(self.source, n.Node(*closing.byte_range), opened, closed))

    def _member(self, tree: Tree) -> n.Member:
        start, end = tree.byte_range
        receiver, name = self.parts(tree)
        return n.Member(start, end, self.expression(receiver), self.name(name))

    def _call(self, tree: Tree) -> n.Call:
        start, end = tree.byte_range
        parts = self.parts(tree)
        type_arguments = self.types(parts[1]) if len(parts) == 3 else ()
        return n.Call(start, end, self.expression(parts[0]), type_arguments, self._arguments(parts[-1]))

    def _arguments(self, tree: Tree) -> tuple[n.Argument, ...]:
        return tuple([self.argument(part) for part in self.parts(tree)])

    def _with(self, tree: Tree) -> n.With:
        record, replacements = self.parts(tree)
        return n.With(*tree.byte_range, self.expression(record), self._arguments(replacements))

    def _unary(self, tree: Tree) -> n.Unary | n.Constant:
        operator: Any = tree.children[0].type
        operand = self._inner(tree)
        if operator == "-" and isinstance(operand, n.Constant) and _is_number(operand.value):
            return n.Constant(*tree.byte_range, -operand.value)
        return n.Unary(*tree.byte_range, operator, operand)

    def _binary(self, tree: Tree) -> n.Binary:
        start, end = tree.byte_range
        children = tree.children
        left, operator, right = children if len(children) == 3 else [part for part in children if not part.is_extra]
        return n.Binary(start, end, operator.type, self.expression(left), self.expression(right))

    def _start(self, tree: Tree) -> n.Start:
        *worker, call = self.parts(tree)
        return n.Start(*tree.byte_range, self.name(worker[0]) if worker else None, self.expression(call))

    _EXPRESSIONS: ClassVar[dict[str, Callable[["ExpressionLowering", Tree], n.Expression]]] = {
        "identifier": BaseLowering.name,
        "number": _number,
        "string": _string,
        "true": lambda _, tree: n.Constant(*tree.byte_range, True),
        "false": lambda _, tree: n.Constant(*tree.byte_range, False),
        "null": lambda _, tree: n.Constant(*tree.byte_range, None),
        "interpolated_string": _interpolation,
        "parenthesized_expression": _inner,
        "tuple": _collection,
        "list": _collection,
        "set": _collection,
        "map": _map,
        "comprehension": _comprehension,
        "closure": _closure,
        "match_expression": _match,
        "form_input": lambda _, tree: n.FormInput(*tree.byte_range),
        "element": _markup,
        "member_expression": _member,
        "call_expression": _call,
        "index_expression": lambda self, tree: n.Index(*tree.byte_range, *self._pair(tree)),
        "with_expression": _with,
        "unary_expression": _unary,
        "start_expression": _start,
        "wait_expression": lambda self, tree: n.Wait(*tree.byte_range, self.expressions(self.parts(tree))),
        "binary_expression": _binary,
    }


def wrong_closing_tag(source: Source, tag: n.Node, opened: str, closed: str) -> n.Problem:
    wanted = f"</{opened}>"
    message = f"expected `{wanted}` to close `<{opened}>`, found `</{closed}>`"
    return n.Problem("invalid", tag.start, tag.end, message, f"Change to `{wanted}`", (replace(source, tag, wanted),))


def _is_number(value: object) -> TypeGuard[int | float]:
    return type(value) in (int, float)
