"""Statements and blocks."""

from collections.abc import Callable
from typing import ClassVar

from tree_sitter import Node as Tree

from aug_lsp.syntax import nodes as n
from aug_lsp.syntax.lowering.base import BaseLowering, NeedsDiagnosis
from aug_lsp.syntax.lowering.expressions import ExpressionLowering
from aug_lsp.syntax.words import is_word


class StatementLowering(ExpressionLowering):
    def statement(self, tree: Tree) -> n.Statement:
        return self._STATEMENTS[tree.type](self, tree)

    def block(self, tree: Tree) -> n.Block:
        start, end = tree.byte_range
        statements = tuple([self._STATEMENTS[part.type](self, part) for part in self.parts(tree)])
        return n.Block(start, end, statements, self.text[start] == "{")

    def body(self, tree: Tree) -> n.Block:
        """The block of a construct that has nothing else."""
        return self.block(self.parts(tree)[0])

    def _return(self, tree: Tree) -> n.Return:
        start, end = tree.byte_range
        parts = self.parts(tree)
        return n.Return(start, end, self.expression(parts[0]) if parts else None)

    def _evaluate(self, tree: Tree) -> n.Evaluate:
        start, end = tree.byte_range
        return n.Evaluate(start, end, self._inner(tree))

    def _freeze(self, tree: Tree) -> n.Freeze:
        value, name = self.parts(tree)
        return n.Freeze(*tree.byte_range, self.expression(value), self.bound_name(name))

    def _resolve(self, tree: Tree) -> n.Resolve:
        key, name = self.parts(tree)
        return n.Resolve(*tree.byte_range, self.type(key), self.bound_name(name))

    def _serve(self, tree: Tree) -> n.Serve:
        *endpoints, port = self.parts(tree)
        return n.Serve(*tree.byte_range, self.names(endpoints), self.expression(port))

    def _wait(self, tree: Tree) -> n.WaitInto:
        value, *names = self.parts(tree)
        if not self._begins_with_wait(tree.start_byte):
            raise NeedsDiagnosis
        return n.WaitInto(*tree.byte_range, self.expression(value), self.names(names))

    def _begins_with_wait(self, start: int) -> bool:
        return self.text.startswith("wait", start) and not is_word(self.text[start : start + 5])

    def _declare(self, tree: Tree) -> n.Declare:
        start, end = tree.byte_range
        *modifiers, type_name, name, value = self.parts(tree)
        own = self.name(modifiers[0]) if modifiers else None
        return n.Declare(start, end, own, self.type(type_name), self.bound_name(name), self.expression(value))

    def _destructure(self, tree: Tree) -> n.Destructure | n.Assign:
        target, value = self.parts(tree)
        pattern = self.pattern(target)
        if isinstance(pattern, n.Name):
            return n.Assign(*tree.byte_range, pattern, self.expression(value))
        return n.Destructure(*tree.byte_range, pattern, self.expression(value))

    def _assign(self, tree: Tree) -> n.Assign | n.WaitInto:
        start, end = tree.byte_range
        target, value = self._pair(tree)
        if isinstance(target, n.Collection | n.MapLiteral):
            raise NeedsDiagnosis
        # The compiler reads `wait(5) to x` like `wait for task to x`.
        waits = self._begins_with_wait(start) and not isinstance(target, n.Binary)
        if waits and isinstance(value, n.Name) and any(child.type == "to" for child in tree.children):
            return n.WaitInto(start, end, target, (value,))
        return n.Assign(start, end, target, value)

    def _if(self, tree: Tree) -> n.If:
        start, end = tree.byte_range
        condition, body, *clauses = self.parts(tree)
        branches = [n.Branch(start, body.end_byte, self.expression(condition), self.block(body))]
        otherwise = None
        for clause in clauses:
            if clause.type == "else_clause":
                otherwise = self.body(clause)
            else:
                condition, body = self.parts(clause)
                branches.append(n.Branch(*clause.byte_range, self.expression(condition), self.block(body)))
        return n.If(start, end, tuple(branches), otherwise)

    def _while(self, tree: Tree) -> n.While:
        condition, body = self.parts(tree)
        return n.While(*tree.byte_range, self.expression(condition), self.block(body))

    def _for(self, tree: Tree) -> n.For:
        pattern, source, body = self.parts(tree)
        return n.For(*tree.byte_range, self.pattern(pattern), self.expression(source), self.block(body))

    def _match_statement(self, tree: Tree) -> n.Match:
        subject, body = self.parts(tree)
        arms = []
        for arm in self.intact(body):
            when, block = self.parts(arm)
            arms.append(n.Arm(*arm.byte_range, self.when(when), self.block(block)))
        return n.Match(*tree.byte_range, self.expression(subject), tuple(arms))

    def _try(self, tree: Tree) -> n.Try:
        body, *clauses = self.parts(tree)
        always = self.body(clauses.pop()) if clauses[-1].type == "always_clause" else None
        return n.Try(*tree.byte_range, self.block(body), tuple([self._catch(clause) for clause in clauses]), always)

    def _catch(self, tree: Tree) -> n.Catch:
        type_name, name, body = self.parts(tree)
        return n.Catch(*tree.byte_range, self.type(type_name), self.bound_name(name), self.block(body))

    def _borrow(self, tree: Tree) -> n.Borrow:
        name, body = self.parts(tree)
        return n.Borrow(*tree.byte_range, self.bound_name(name), self.block(body))

    def _lock(self, tree: Tree) -> n.Lock:
        shared, name, body = self.parts(tree)
        return n.Lock(*tree.byte_range, self.expression(shared), self.bound_name(name), self.block(body))

    _STATEMENTS: ClassVar[dict[str, Callable[["StatementLowering", Tree], n.Statement]]] = {
        "pass_statement": lambda _, tree: n.Pass(*tree.byte_range),
        "break_statement": lambda _, tree: n.Break(*tree.byte_range),
        "continue_statement": lambda _, tree: n.Continue(*tree.byte_range),
        "return_statement": _return,
        "throw_statement": lambda self, tree: n.Throw(*tree.byte_range, self._inner(tree)),
        "yield_statement": lambda self, tree: n.Yield(*tree.byte_range, self._inner(tree)),
        "freeze_statement": _freeze,
        "resolve_statement": _resolve,
        "serve_statement": _serve,
        "wait_statement": _wait,
        "variable_declaration": _declare,
        "destructuring": _destructure,
        "assignment": _assign,
        "expression_statement": _evaluate,
        "if_statement": _if,
        "while_statement": _while,
        "for_statement": _for,
        "match_statement": _match_statement,
        "try_statement": _try,
        "scope_statement": lambda self, tree: n.Scope(*tree.byte_range, self.body(tree)),
        "unsafe_statement": lambda self, tree: n.Unsafe(*tree.byte_range, self.body(tree)),
        "borrow_statement": _borrow,
        "lock_statement": _lock,
        "skipped": BaseLowering.skipped,
    }
