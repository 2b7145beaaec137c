"""Resolves each name in a body to its binding, in one pass. August's rules of scope are written only here.

Every block is a scope. `x = …`, `resolve … to x` and `wait for … as x` assign a visible `x`, and otherwise declare it.
All other forms declare. Of those, only a parameter, a `catch` name or a `lock` name may hide a visible variable.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.memo import query
from aug_lsp.project.packages import module
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.names.variables import Binding, BindingKind, Scopes, Write
from aug_lsp.syntax import nodes
from aug_lsp.syntax.walk import children


@query
def file_scopes(snapshot: Snapshot, path: Path) -> Scopes:
    return resolve_names(module(snapshot, path).items)


def resolve_names(items: Sequence[nodes.Item]) -> Scopes:
    """Resolve some items of a file, an example or a snippet. The statements among them share one frame."""
    scopes = Scopes()
    top_level = _Frame(scopes, None)
    for item in items:
        if type(item) is nodes.Function or type(item) is nodes.Extern:
            _Frame(scopes, item).function(item)
        elif type(item) is nodes.Class or type(item) is nodes.Interface:
            _Frame(scopes, item).class_or_interface(item)
        elif type(item) is nodes.TestSuite:
            _Frame(scopes, item).suite(item)
        elif type(item) in _STATEMENTS:
            top_level.visit(item)
    return scopes


def names_in(pattern: nodes.Pattern) -> list[nodes.Name]:
    """The variables that a pattern declares, from left to right."""
    if isinstance(pattern, nodes.Name):
        return [pattern]
    if isinstance(pattern, nodes.TuplePattern):
        return [name for item in pattern.items for name in names_in(item)]
    return [name for field in pattern.fields for name in names_in(field.pattern or field.name)]


_DECLARES = Write.DECLARES  # A global is several times faster to read than a member of an enum.
_STATEMENTS = frozenset(get_args(nodes.Statement))
# The top level has no node, and its variables stay visible to the end of any file.
_WHOLE_FILE = nodes.Node(0, 2**62)


class _Frame:
    """Resolves one body, whose variables are numbered together. `owner` is the frame of a method's class."""

    def __init__(self, scopes: Scopes, node: nodes.Node | None, owner: "_Frame | None" = None) -> None:
        self.scopes = scopes
        self.node = node
        self.scope = node or _WHOLE_FILE
        self.visible: dict[str, Binding] = {}
        self.fields: dict[str, Binding] = owner.fields if owner else {}
        self.type_parameters: dict[str, Binding] = dict(owner.type_parameters) if owner else {}
        self.has_all_fields: bool = owner is None or owner.has_all_fields
        self.hidden: list[tuple[str, Binding | None]] = []
        """For each visible variable, its name and what that meant before."""
        self.ended: dict[str, Binding] = {}
        self.unparsed: set[str] = set()
        self.closure_start = 0
        self.subject: Binding | None = None
        """The variable in the header of a class's test suite."""
        scopes.frame_sizes[node] = 0

    # Items

    def function(self, node: nodes.Function | nodes.Extern) -> None:
        signature = node.signature
        if signature.type_parameters:
            self._generics(signature.type_parameters)
        self._parameters(signature.parameters)
        if self.type_parameters:
            self.visit_all((signature.returns and signature.returns.type, signature.unless))
        for effects in (signature.uses, signature.changes):
            if effects is not None:
                self.visit_all(path.parts[0] for path in effects.paths if path.parts[0].text != "C")
        for annotation in node.annotations:
            self.visit(annotation)
        if type(node) is nodes.Function and node.body is not None:
            self._block(node.body)

    def class_or_interface(self, node: nodes.Class | nodes.Interface) -> None:
        self._generics(node.type_parameters)
        self.has_all_fields = not node.broken
        itself = nodes.Name(node.name.start, node.name.end, "self")
        if isinstance(node, nodes.Interface):
            self._types(node.extends)
        else:
            self._declare(itself, node.start, kind=BindingKind.SELF)
            self._constructor(node)
        for method in node.methods:
            frame = _Frame(self.scopes, method, self)
            frame._declare(itself, method.start, kind=BindingKind.SELF)
            frame.function(method)

    def _constructor(self, node: nodes.Class) -> None:
        header = node.header.items if node.header else ()
        fields = [(item.storage or item.name, item.type, item.ownership) for item in header]
        fields += [(item.name, item.type, None) for item in node.fields]
        for number, (name, written, modifier) in enumerate(fields):
            self.fields[name.text] = Binding(name, BindingKind.FIELD, number, node.start, node.end, written, modifier)
            self._write(name, self.fields[name.text], Write.DECLARES)
            self._types([written])
        self._defaults(header)
        self._types((node.unless, *node.implements))
        self.visit_all((*node.annotations, *(field.value for field in node.fields), node.initialize))

    def suite(self, node: nodes.TestSuite) -> None:
        if node.variable is not None and node.endpoint:
            self._declare(node.variable, node.start)
        elif node.variable is not None:
            self.subject = self._declare(node.variable, node.start, node.subject)
            # The header only announces the subject. The statement that first sets it makes it visible.
            del self.visible[node.variable.text]
        for group in node.groups:
            around_group = self._enter(group)
            self.visit_all(group.setup)
            for case in group.cases:
                self.visit_all([case.rows])
                around_case = self._enter(case)
                self._declare_unique(case.row_names, case.body.start)
                self._block(case.body)
                self._leave(around_case)
            self._leave(around_group)

    def _generics(self, parameters: Sequence[nodes.TypeParameter]) -> None:
        for number, item in enumerate(parameters):
            binding = Binding(item.name, BindingKind.TYPE_PARAMETER, number, self.scope.start, self.scope.end)
            self.type_parameters[item.name.text] = binding
            self._write(item.name, binding, Write.DECLARES)
        self._types(bound for item in parameters for bound in item.bounds)

    def _parameters(self, parameters: nodes.Parameters, kind: BindingKind = BindingKind.PARAMETER) -> None:
        for item in parameters.items:
            self._declare(item.name, item.start, item.type, item.ownership, kind)
        if self.type_parameters:
            self.visit_all(item.type for item in parameters.items)
        self._defaults(parameters.items)

    def _defaults(self, parameters: Sequence[nodes.Parameter]) -> None:
        """A default value sees no variables, so it has a frame of its own."""
        for item in parameters:
            if item.default is not None:
                frame = _Frame(self.scopes, item.default)
                frame.type_parameters = self.type_parameters
                frame.visit(item.default)

    # Statements and expressions

    def visit(self, node: nodes.Node) -> None:
        _VISITORS.get(type(node), _Frame._children)(self, node)

    def _children(self, node: nodes.Node) -> None:
        for child in children(node):
            self.visit(child)

    def visit_all(self, found: Iterable[nodes.Node | None]) -> None:
        for node in found:
            if node is not None:
                _VISITORS.get(type(node), _Frame._children)(self, node)

    def _types(self, written: Iterable[nodes.Node | None]) -> None:
        """Only a type parameter can be found in a type, so most code skips them."""
        if self.type_parameters:
            self.visit_all(written)

    def _type_name(self, node: nodes.TypeName) -> None:
        if binding := self.type_parameters.get(node.name.text):
            self.scopes.bindings[node.name] = binding
        self._types(node.arguments)

    def _read(self, name: nodes.Name) -> None:
        if binding := self.visible.get(name.text) or self.fields.get(name.text):
            self.scopes.bindings[name] = binding
        else:
            self.scopes.free[name] = self.ended.get(name.text)
            self._note_if_uncertain(name)

    def _call(self, node: nodes.Call) -> None:
        if not isinstance(node.callee, nodes.Name):
            self.visit(node.callee)
        elif node.callee.text in self.visible:
            self.scopes.called_variables.add(node.callee)
        if node.type_arguments:
            self._types(node.type_arguments)
        for argument in node.arguments:
            self.visit(argument.value)

    def _block(self, node: nodes.Block) -> None:
        outer = self._enter(node)
        for statement in node.statements:
            checkpoint()
            self.visit(statement)
        self._leave(outer)

    def _if(self, node: nodes.If) -> None:
        for branch in node.branches:
            self.visit(branch.condition)
            self._block(branch.body)
        if node.otherwise is not None:
            self._block(node.otherwise)

    def _assignment(self, node: nodes.Assign) -> None:
        self.visit(node.value)
        if isinstance(node.target, nodes.Name):
            self._assign(node.target, node.end)
        else:
            self.visit(node.target)

    def _typed_declaration(self, node: nodes.Declare) -> None:
        self._types([node.type])
        self.visit(node.value)
        self._note_if_taken(node.name)
        self._declare_with_value(node.name, node.end, node.type, node.own)

    def _destructuring(self, node: nodes.Destructure | nodes.Freeze) -> None:
        self.visit(node.value)
        self._declare_unique(names_in(node.pattern if isinstance(node, nodes.Destructure) else node.name), node.end)

    def _wait_into(self, node: nodes.WaitInto) -> None:
        """With one name it is an assignment, and with several a tuple pattern."""
        self.visit(node.value)
        if len(node.names) == 1:
            self._assign(node.names[0], node.end)
        else:
            self._declare_unique(node.names, node.end)

    def _resolve(self, node: nodes.Resolve) -> None:
        self._types([node.key])
        self._assign(node.name, node.end, node.key)

    def _loop(self, node: nodes.For | nodes.Comprehension) -> None:
        self.visit(node.source)
        outer = self._enter(node)
        if isinstance(node, nodes.For):
            self._declare_unique(names_in(node.pattern), node.body.start)
            self._block(node.body)
        else:
            self._declare_unique(names_in(node.pattern), node.start)
            self.visit_all((node.condition, node.item))
        self._leave(outer)

    def _arm(self, node: nodes.Arm | nodes.ValueArm) -> None:
        if node.when.name is not None:
            self._note_if_taken(node.when.name)
        self._with_variable(
            node, node.when.name, node.when.type, node.body if isinstance(node, nodes.Arm) else node.value
        )

    def _lock(self, node: nodes.Lock) -> None:
        self.visit(node.shared)
        self._with_variable(node, node.name, None, node.body)

    def _with_variable(
        self, node: nodes.Node, name: nodes.Name | None, written: nodes.TypeName | None, body: nodes.Node
    ) -> None:
        self._types([written])
        outer = self._enter(node)
        if name is not None:
            self._declare(name, body.start, written)
        self.visit(body)
        self._leave(outer)

    def _closure(self, node: nodes.Closure) -> None:
        outer, outer_start = self._enter(node), self.closure_start
        self.closure_start = node.start
        self._parameters(node.parameters, BindingKind.LOCAL)
        self.visit(node.body)
        self.closure_start = outer_start
        self._leave(outer)

    def _broken(self, node: nodes.Broken) -> None:
        self.unparsed |= node.words
        self.scopes.mentioned_in[node] = [self.visible[word] for word in node.words if word in self.visible]

    # Variables

    def _find(self, text: str) -> Binding | None:
        return self.visible.get(text) or self.fields.get(text)

    def _assign(self, name: nodes.Name, start: int, written: nodes.TypeName | None = None) -> None:
        if binding := self._find(name.text):
            self._write(name, binding, Write.ASSIGNS)
        else:
            self._note_if_uncertain(name)
            self._declare_with_value(name, start, written)

    def _declare_with_value(
        self, name: nodes.Name, start: int, written: nodes.TypeName | None, modifier: nodes.Name | None = None
    ) -> None:
        if self.subject is not None and name.text == self.subject.name.text:
            self._make_visible(name, self.subject)
        else:
            self._declare(name, start, written, modifier)

    def _declare_unique(self, names: Iterable[nodes.Name], start: int) -> None:
        for name in names:
            self._note_if_taken(name)
            self._declare(name, start)

    def _declare(
        self,
        name: nodes.Name,
        start: int,
        written: nodes.TypeName | None = None,
        modifier: nodes.Name | None = None,
        kind: BindingKind = BindingKind.LOCAL,
    ) -> Binding:
        """Declare a variable that is visible from the offset `start` to the end of the current scope."""
        number = self.scopes.frame_sizes[self.node]
        self.scopes.frame_sizes[self.node] = number + 1
        binding = Binding(name, kind, number, start, self.scope.end, written, modifier)
        self._make_visible(name, binding)
        return binding

    def _make_visible(self, name: nodes.Name, binding: Binding) -> None:
        self.hidden.append((name.text, self.visible.get(name.text)))
        self.visible[name.text] = binding
        self.scopes.declared_in.setdefault(self.scope, []).append(binding)
        self.scopes.bindings[name], self.scopes.writes[name] = binding, _DECLARES

    def _write(self, name: nodes.Name, binding: Binding, how: Write) -> None:
        self.scopes.bindings[name] = binding
        self.scopes.writes[name] = how

    def _note_if_taken(self, name: nodes.Name) -> None:
        """A closure has only the outer variables that it captures, so their names are not known to be taken in it."""
        earlier = self._find(name.text)
        if earlier is not None and earlier.name.start >= self.closure_start:
            self.scopes.redeclarations.append((name, earlier))

    def _note_if_uncertain(self, name: nodes.Name) -> None:
        if name.text in self.unparsed or not self.has_all_fields:
            self.scopes.uncertain.add(name)

    def _enter(self, scope: nodes.Node) -> tuple[nodes.Node, int]:
        """Open a scope. Give the result to `_leave`."""
        outer, self.scope = self.scope, scope
        return outer, len(self.hidden)

    def _leave(self, outer: tuple[nodes.Node, int]) -> None:
        self.scope, count = outer
        while len(self.hidden) > count:
            text, earlier = self.hidden.pop()
            if earlier is None:
                self.ended[text] = self.visible.pop(text)
            else:
                self.visible[text] = earlier


# Any other node is visited through its children, each of which must then be code: not a label or a keyword.
_VISITORS: dict[type[nodes.Node], Callable[[_Frame, Any], None]] = {
    nodes.Name: _Frame._read,
    nodes.TypeName: _Frame._type_name,
    nodes.Constant: lambda frame, node: None,
    nodes.Call: _Frame._call,
    nodes.Member: lambda frame, node: frame.visit(node.receiver),
    nodes.Argument: lambda frame, node: frame.visit(node.value),
    nodes.Annotation: lambda frame, node: frame.visit_all((*node.type_arguments, *node.arguments)),
    nodes.Start: lambda frame, node: frame.visit(node.call),
    nodes.Closure: _Frame._closure,
    nodes.Comprehension: _Frame._loop,
    nodes.ValueArm: _Frame._arm,
    nodes.Block: _Frame._block,
    nodes.Assign: _Frame._assignment,
    nodes.Declare: _Frame._typed_declaration,
    nodes.Destructure: _Frame._destructuring,
    nodes.Freeze: _Frame._destructuring,
    nodes.WaitInto: _Frame._wait_into,
    nodes.Resolve: _Frame._resolve,
    nodes.For: _Frame._loop,
    nodes.Arm: _Frame._arm,
    nodes.Catch: lambda frame, node: frame._with_variable(node, node.name, node.type, node.body),
    nodes.Lock: _Frame._lock,
    nodes.Broken: _Frame._broken,
    # The commonest nodes skip `children`, which is slow.
    nodes.Binary: lambda frame, node: frame.visit_all((node.left, node.right)),
    nodes.Return: lambda frame, node: frame.visit_all([node.value]),
    nodes.Throw: lambda frame, node: frame.visit(node.value),
    nodes.Evaluate: lambda frame, node: frame.visit(node.value),
    nodes.Unsafe: lambda frame, node: frame._block(node.body),
    nodes.If: _Frame._if,
}
