"""An annotation against its interceptor and the function or constructor that it wraps."""

from collections.abc import Iterator

from aug_lsp.base.cancellation import checkpoint
from aug_lsp.base.diagnostics import Diagnostic, Fix, Severity
from aug_lsp.base.wording import closest, code_listing, counted, did_you_mean, with_article
from aug_lsp.rules.context import Context
from aug_lsp.rules.declaration.headers import DROP
from aug_lsp.rules.imports.undefined import undefined_name
from aug_lsp.rules.rule import Rule
from aug_lsp.semantics.declarations.layers import HTTP_POLICIES, applied_around, first_fault
from aug_lsp.semantics.declarations.places import named_parts
from aug_lsp.semantics.names.symbols import Builtin, Form, Symbol, stored_name
from aug_lsp.semantics.native.bindings import bindings
from aug_lsp.semantics.types.definitions import parameters_in
from aug_lsp.semantics.types.headers import Callable
from aug_lsp.semantics.types.infer.bodies import TARGET_RESULT
from aug_lsp.semantics.types.infer.generics import Solver, can_be_bound
from aug_lsp.semantics.types.signatures import Field, Key, Parameter, Signature
from aug_lsp.semantics.types.types import Type, substitute
from aug_lsp.syntax import nodes

ANNOTATION = Rule(
    "interceptor/annotation",
    Severity.ERROR,
    """
    ## What it finds
    An annotation does not name an interceptor, or does not connect its `around` to the target's parameters.

    Each parameter of `around` takes the target's parameter of the same name, or the one that the annotation gives, as
    in `[Positive(value=size)]`. The target must have a body, and a `resolve` parameter for each of the interceptor's
    dependencies.

    ## Why it matters
    The compiler builds the call of `around` from the annotation, and rejects one that leaves a gap.

    ## Example
    ```diff
    --- src/extra.aug
     interceptor Checked:
         around(int value):
             next()
    -[Checked(value=sise)]
    +[Checked(value=size)]
     reserve(int size):
         pass
    ```

    ## Fix
    Unsafe. The fix changes a name to a similar one.
    """,
)
MISMATCH = Rule(
    "interceptor/mismatch",
    Severity.ERROR,
    """
    ## What it finds
    An interceptor's `around` does not suit the function or constructor that it wraps.

    The target's parameters must fit those of `around`, with the same `own` or `borrow`. The result of `around` must
    fit the target's, with the same `own`. Its body must also hold with the target's types, and around a constructor
    it has no effects.

    ## Why it matters
    Callers see only the target's header, so the compiler checks `around` again for each target.

    ## Example
    ```diff
    --- src/extra.aug
     interceptor Checked:
         around(int size):
             next()
     [Checked]
    -reserve(float size):
    +reserve(int size):
         pass
    ```

    ## Fix
    None. Change one side, or give the interceptor a type parameter.
    """,
)


def check_annotations(context: Context) -> Iterator[Diagnostic]:
    for key, node in _targets(context):
        target = context.lookup.signature(key)
        for annotation in node.annotations:
            checkpoint()
            name = annotation.name
            meaning = context.meaning(name)
            if name.text in HTTP_POLICIES:
                if not (isinstance(node, nodes.Function) and node.form == "endpoint"):
                    yield ANNOTATION.at(context.at(name), f"`{name.text}` is built in, and applies only to an endpoint")
            elif meaning is None and not context.is_loose and context.is_first(name.text):
                yield undefined_name(context, name, is_type=True)
            elif isinstance(meaning, Builtin) or (isinstance(meaning, Symbol) and meaning.form is not Form.INTERCEPTOR):
                kind = with_article(meaning.form) if isinstance(meaning, Symbol) else "built in"
                yield ANNOTATION.at(
                    context.at(name), f"`{name.text}` is {kind}, but an annotation names an interceptor"
                )
            elif isinstance(meaning, Symbol) and target is not None and target.checked:
                around = context.lookup.signature(Key(meaning, "around"))
                if around is not None and around.checked and around.has_body and not around.variables:
                    yield from _Layer(context, annotation, meaning, around, node, target).findings()


def _targets(context: Context) -> Iterator[tuple[Key, Callable | nodes.Class]]:
    """What can be annotated. Other rules report an annotation on `around`, or on an extern with an entry."""
    for key, node in named_parts(context.snapshot, context.path):
        is_around = key.symbol.form is Form.INTERCEPTOR and key.member == "around"
        is_excused = is_around or key.symbol.name in bindings(context.snapshot, context.path)
        if isinstance(node, Callable | nodes.Class) and node.annotations and not is_excused:
            yield key, node


class _Layer:
    """The checks of one annotation. Each step relies on those before it, so only the first finding is reported."""

    def __init__(
        self,
        context: Context,
        annotation: nodes.Annotation,
        interceptor: Symbol,
        around: Signature,
        node: Callable | nodes.Class,
        target: Signature,
    ) -> None:
        self.context, self.contracts, self.lookup = context, context.contracts, context.lookup
        self.annotation, self.interceptor, self.around = annotation, interceptor, around
        self.node, self.target, self.result = node, target, self.contracts.result(target)
        self.inputs = dict(zip(map(stored_name, parameters_in(node)), target.parameters, strict=False))
        self.sources: dict[str, Parameter] = {}
        """The target's parameter for each parameter of `around`."""
        self.bindings: dict[str, Type] = {}

    def findings(self) -> Iterator[Diagnostic]:
        steps = (self._map(), self._solve(), self._parameters(), self._result(), self._body())
        for step in (*steps, self._dependencies(), self._effects()):
            if finding := next(step, None):
                yield finding
                return

    def _fault(
        self, rule: Rule, message: str, label: str | None = None, at: nodes.Node | None = None, fix: Fix | None = None
    ) -> Diagnostic:
        notes = self.context.declared(self.around, "`around` is declared here", label)
        return rule.at(self.context.at(at or self.annotation), message, related=notes, fixes=[fix])

    def _unknown(self, name: nodes.Name, owner: Key | None, choices: list[str]) -> Diagnostic:
        similar = closest(name.text, choices)
        message = f"`{owner}` has no parameter `{name.text}`{did_you_mean(similar)}"
        return self._fault(ANNOTATION, message, at=name, fix=self.context.respell(name, similar))

    def _map(self) -> Iterator[Diagnostic]:
        if isinstance(self.node, nodes.Function) and self.node.body is None:
            yield self._fault(ANNOTATION, f"`{self.target.key}` has no body for an interceptor to wrap")
        own = {item.label: item for item in self.around.parameters}
        for argument in self.annotation.arguments:
            label, source = argument.label, argument.value
            if label is None or not isinstance(source, nodes.Name):
                message = f"an annotation cannot pass a value; it names a parameter of `{self.target.key}`"
                yield self._fault(ANNOTATION, message, at=source)
            elif label.text not in own:
                yield self._unknown(label, self.around.key, [name for name in own if not own[name].injected])
            elif own[label.text].injected or label.text in self.sources:
                reason = "is given twice" if label.text in self.sources else "is `resolve`, so it cannot be given"
                yield self._fault(ANNOTATION, f"`{label.text}` {reason}", label.text, at=label)
            elif source.text not in self.inputs:
                yield self._unknown(source, self.target.key, list(self.inputs))
            else:
                self.sources[label.text] = self.inputs[source.text]
        yield from self._map_by_name()

    def _map_by_name(self) -> Iterator[Diagnostic]:
        for item in self.around.parameters:
            label = item.label
            if item.injected or label in self.sources:
                continue
            if label not in self.inputs:
                example = f"[{self.interceptor.name}({label}={closest(label, self.inputs) or '…'})]"
                message = f"`{self.around.key}` takes `{label}`, which `{self.target.key}` does not have"
                yield self._fault(ANNOTATION, f"{message}; name its source, as in `{example}`", label)
            self.sources[label] = self.inputs[label]

    def _solve(self) -> Iterator[Diagnostic]:
        written = list(map(self.context.resolve, self.annotation.type_arguments))
        shape, name = self.lookup.shape(self.interceptor), self.interceptor.name
        if written and len(written) != len(shape.variables):
            takes = counted(len(shape.variables), "type argument")
            yield self._fault(ANNOTATION, f"`{name}` takes {takes}, but has {len(written)} here")
        solver = Solver(self.lookup, () if written else shape.variables)
        pairs = [(item.type, self.sources[item.label].type) for item in self.around.parameters if not item.injected]
        for pattern, actual in [(self.contracts.result(self.around), self.result), *pairs]:
            if conflict := solver.learn(pattern, actual):
                both = f"both `{conflict[1]}` and `{conflict[2]}`"
                yield self._fault(MISMATCH, f"around `{self.target.key}`, `{conflict[0]}` of `{name}` would be {both}")
        self.bindings = solver.solution | dict(zip(shape.variables, written, strict=False))
        if unsolved := [variable for variable in shape.variables if variable not in self.bindings]:
            message = f"nothing here decides {code_listing(unsolved)}; write the type arguments, as in `[{name}<…>]`"
            yield self._fault(ANNOTATION, message)
        for variable, bounds in zip(shape.variables, shape.constraints, strict=True):
            for bound in (substitute(bound, self.bindings) for bound in bounds):
                if can_be_bound(bound) and self.lookup.fits(self.bindings[variable], bound) is False:
                    message = f"`{variable}` of `{name}` must fit the bound `{bound}`"
                    yield self._fault(MISMATCH, f"{message}, which `{self.bindings[variable]}` does not")

    def _parameters(self) -> Iterator[Diagnostic]:
        taken: dict[str, str] = {}
        for item in self.around.specialised(self.bindings).parameters:
            if (source := self.sources.get(item.label)) is None:
                continue
            sides = f"`{self.around.key}` takes `{item}`, but `{self.target.key}` has `{source}`"
            if self.lookup.fits(source.type, item.type) is False:
                yield self._fault(MISMATCH, sides, item.label)
            elif item.ownership != source.ownership:
                yield self._fault(MISMATCH, f"{sides}; `own` and `borrow` must be the same", item.label)
            elif source.ownership and taken.setdefault(source.label, item.label) != item.label:
                message = f"`{source}` cannot go to both `{taken[source.label]}` and `{item.label}`"
                yield self._fault(MISMATCH, message, item.label)

    def _result(self) -> Iterator[Diagnostic]:
        result = substitute(self.contracts.result(self.around), self.bindings | {TARGET_RESULT.name: self.result})
        owned = self.around.owned, self.target.owned
        if self.lookup.fits(result, self.result) is False:
            here, there = _returning(result, owned[0]), _returning(self.result, owned[1])
            yield self._fault(MISMATCH, f"`{self.around.key}` returns {here}, but `{self.target.key}` returns {there}")
        elif set(owned) == {True, False} and not (self.target.result is None and not self.result.is_known):
            first, second = (self.around, self.target) if owned[0] else (self.target, self.around)
            yield self._fault(MISMATCH, f"`{first.key}` has `returns own`, so `{second.key}` must have it too")

    def _body(self) -> Iterator[Diagnostic]:
        use = (self.context.snapshot, self.interceptor, self.result, tuple(self.bindings.items()))
        applied = applied_around(*use)
        if not applied.is_sound:
            notes = self.context.note(first_fault(*use), "this does not fit then", self.interceptor.path)
            message = f"the body of `{self.around.key}` fails where `next()` gives {_returning(self.result, False)}"
            yield MISMATCH.at(self.context.at(self.annotation), message, related=notes)
        declared = {item.label: item.type for item in self.around.specialised(self.bindings).parameters}
        for overrides in applied.overrides:
            replaced: dict[str, str] = {}
            for label, given in overrides.items():
                if (source := self.sources.get(label)) is None or self.lookup.fits(given, declared[label]) is False:
                    continue
                passes = f"`{self.around.key}` passes"
                if self.lookup.fits(given, source.type) is False:
                    message = f"{passes} `{given}` to `next` as `{label}`, but `{self.target.key}` takes `{source}`"
                    yield self._fault(MISMATCH, message, label)
                if replaced.setdefault(source.label, label) != label:
                    both = f"both `{replaced[source.label]}` and `{label}`"
                    yield self._fault(MISMATCH, f"{passes} {both} to `next`, and each stands for `{source.label}` here")

    def _dependencies(self) -> Iterator[Diagnostic]:
        offered = [item.type for item in self.target.parameters if item.injected]
        inputs: list[Field | Parameter] = [*self.lookup.shape(self.interceptor).fields, *self.around.parameters]
        for needed in inputs:
            wanted = substitute(needed.type, self.bindings)
            if needed.injected and wanted.is_complete and all(self.lookup.fits(t, wanted) is False for t in offered):
                needs = f"`{self.interceptor.name}` needs `{wanted}`"
                yield self._fault(
                    ANNOTATION, f"{needs}, so `{self.target.key}` must have a `resolve {wanted}` parameter"
                )

    def _effects(self) -> Iterator[Diagnostic]:
        errors = [str(error) for error in self.contracts.errors(self.around) if error.is_known]
        effects = self.contracts.effects(self.around)
        uses = [f"uses `{use}`" for use in sorted(map(str, effects.uses))]
        if isinstance(self.node, nodes.Class):
            for effect in (*uses, *(f"changes `{name}`" for name in sorted(effects.changed_inputs - {"self"}))):
                yield self._fault(MISMATCH, f"`{self.around.key}` {effect}, but a constructor can have no effects")
        elif self.target.name == "drop":
            for effect in (*uses, *(f"can throw `{error}`" for error in errors)):
                yield self._fault(DROP, f"`{self.around.key}` {effect}, but `drop` can have no effects or errors")


def _returning(result: Type, owned: bool | None) -> str:
    return "nothing" if result.builtin == "void" else f"`{'own ' if owned else ''}{result}`"
