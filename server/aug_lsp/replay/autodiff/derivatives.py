"""What forward and reverse derivatives share: the steps between a local and the outputs, each with a rule."""

from collections.abc import Iterable

from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.replay.program import (
    FLOAT_KINDS,
    RESULT,
    Arithmetic,
    Call,
    Operator,
    Output,
    Program,
    Refusal,
    Step,
    Unrecorded,
    passed_as,
)
from aug_lsp.replay.rewriting import local_named, needed_steps, rebuilt
from aug_lsp.replay.tensors import Tensor, TensorBuilder, operations, tensor_lengths, with_tensors_read
from aug_lsp.replay.verify import verify

_DIFFERENTIABLE = "a float or a list of floats"


class Differentiation(TensorBuilder):
    """Appends derivative steps to a program. A tensor that they read is released later than it was."""

    def __init__(self, program: Program, name: str, *, of_result_alone: bool) -> None:
        program = with_tensors_read(program)
        super().__init__(program)
        self.name = name
        self.local = local_named(program, name, _DIFFERENTIABLE)
        self.types = verify(program)
        if self.types[self.local.out].kind not in FLOAT_KINDS:
            raise Refusal(f"`{name}` is not a local of the code that holds {_DIFFERENTIABLE}")
        self.outputs = [step for step in program.outputs if step.name == RESULT or not of_result_alone]
        self.operations = operations(program)
        self._functions = program.functions
        self._lengths = tensor_lengths(program, self.types)
        self._original = program.steps
        self._changers = {
            handle: step
            for step in program.calls
            for way in (Ownership.BORROW, Ownership.CONSUME)
            for handle in passed_as(way, step, self._functions[step.function])
        }
        if not self.outputs:
            raise Refusal("the code gives no result to differentiate")
        self.dependent = {self.local.out}
        self.path = self._path()
        """The steps that lead from the local to the outputs, in order."""
        for output in self.outputs:
            if (found := self.types[output.args[0]]).kind not in FLOAT_KINDS:
                raise Refusal(f"the result is `{found}`, and only floats and tensors have derivatives")

    def arithmetic(self, operator: Operator, *args: int) -> int:
        return self.define(Arithmetic(operator, args=args))

    def total(self, terms: Iterable[int], resource: str | None = None) -> int:
        """The sum of one or more floats, or tensors of this resource."""
        total, *others = terms
        for term in others:
            total = self.call(Tensor.ADD, resource, total, term) if resource else self.arithmetic("+", total, term)
        return total

    def zero_like(self, value: int) -> int:
        kind = self.types[value].kind
        return self.constant(kind, 0.0 if kind is Kind.F64 else [0.0] * self.length(value))

    def resource_in(self, call: Call) -> str:
        return next(resource for value in (*call.args, call.out) if (resource := self.types[value].resource))

    def length(self, value: int) -> int:
        length = self._lengths.get(value, self.types[value].length)
        if length is None:
            raise Refusal(f"{self._no_rule(self._source_of(value))}, so the length of what it gives is not known")
        return length

    def unchanged(self, tensor: int) -> int:
        """Return a tensor for the new steps to read. Raises `Refusal` if a call may have changed it."""
        if changer := self._changers.get(tensor):
            raise Refusal(f"{self._no_rule(changer)}, and it may change a tensor that the derivative needs")
        return tensor

    def finish(self, derivatives: Iterable[tuple[str, int]]) -> Program:
        outputs = [Output(name, args=(value,)) for name, value in derivatives]
        touched = {value for step in self.steps for value in (*step.args, step.out)}
        return rebuilt(self.program, [*self._original, *self.steps, *outputs], early=touched)

    def _path(self) -> list[Step]:
        wanted = {output.args[0] for output in self.outputs}
        end = max(position for position, step in enumerate(self._original) if step.out in wanted)
        for step in self._original[: end + 1]:
            if self.dependent.isdisjoint(step.args):
                continue
            # These may keep their input or pass it on as an int, so it matters even if no value leads on from here.
            if isinstance(step, Call) and step.function not in self.operations:
                raise Refusal(f"{self._no_rule(step)}, and its input depends on `{self.name}`")
            if isinstance(step, Unrecorded):
                raise Refusal(f"`{self.name}` passes through {step.what}, which is not recorded and has no derivative")
            if step.out:
                self.dependent.add(step.out)
        # The local's own value is where the path starts, so what it was computed from is left out.
        dependent = [step for step in self._original if step.out in self.dependent and step is not self.local]
        return needed_steps(dependent, lambda step: step.out in wanted)

    def _source_of(self, value: int) -> Call:
        """The call without a rule that made or changed a value, or something that it was made from."""
        sources = {value}
        for step in reversed(self._original):
            if step.out in sources:
                if step.out in self._changers:
                    return self._changers[step.out]
                if isinstance(step, Call) and step.function not in self.operations:
                    return step
                sources.update(step.args)
        raise Refusal("the trace lacks the length of a list, which a derivative needs")

    def _no_rule(self, call: Call) -> str:
        return f"`{self._functions[call.function].symbol}` has no rule for derivatives"
