"""Forward derivatives: how the outputs change as a local moves in one direction."""

from aug_lsp.base.wording import counted
from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.autodiff.derivatives import Differentiation
from aug_lsp.replay.batch import Floats, fits, kind_of
from aug_lsp.replay.program import Arithmetic, Call, Item, Pack, Program, Refusal, Step
from aug_lsp.replay.tensors import Tensor
from aug_lsp.replay.timeline import shown


def jvp(program: Program, name: str, direction: Floats) -> Program:
    """Adds the tangent of each output."""
    work = _Forward(program, name, of_result_alone=False)
    if not fits(program, name, direction):
        raise Refusal(f"`{name}` has {counted(work.length(work.local.out), 'item')}, and its tangent needs as many")
    return work.run(direction)


class _Forward(Differentiation):
    def run(self, direction: Floats) -> Program:
        # A value that is absent has the tangent zero, and costs nothing.
        tangents = {self.local.out: self.constant(kind_of(direction), direction)}
        for step in self.path:
            tangents[step.out] = self._tangent(step, [tangents.get(value, 0) for value in step.args])
        # A second tangent of one local is named in full, so that its outputs can be told from the first's.
        is_second = any(
            output.name.startswith("jvp(") and output.name.endswith(f", {self.name})") for output in self.outputs
        )
        along = f"{self.name}={shown(direction)}" if is_second else self.name
        return self.finish(
            (f"jvp({output.name}, {along})", tangents.get(output.args[0]) or self.zero_like(output.args[0]))
            for output in self.outputs
        )

    def _tangent(self, step: Step, tangents: list[int]) -> int:
        match step:
            case Arithmetic():
                return self._of_arithmetic(step, tangents)
            case Pack():
                zero = self.constant(Kind.F64, 0.0)
                return self.define(Pack(args=tuple(tangent or zero for tangent in tangents)))
            case Item():
                return self.define(Item(step.index, args=(tangents[0],)))
            case Call():
                return self._of_call(step, tangents)
        return tangents[0]

    def _of_arithmetic(self, step: Arithmetic, tangents: list[int]) -> int:
        if step.operator == "negate":
            return self.arithmetic("negate", tangents[0])
        left, right = tangents
        if step.operator == "*":
            left, right = (
                tangent and self.arithmetic("*", tangent, other) for tangent, other in _crossed(step, tangents)
            )
        elif step.operator == "/":
            right = right and self.arithmetic("*", right, step.out)
        if not right:
            change = left
        elif step.operator in ("+", "*"):
            change = self.total(filter(None, (left, right)))
        else:
            change = self.arithmetic("-", left, right) if left else self.arithmetic("negate", right)
        return self.arithmetic("/", change, step.args[1]) if step.operator == "/" else change

    def _of_call(self, step: Call, tangents: list[int]) -> int:
        operation, resource = self.operations[step.function], self.resource_in(step)
        if operation is Tensor.MULTIPLY:
            pairs = [(tangent, self.unchanged(other)) for tangent, other in _crossed(step, tangents) if tangent]
            return self.total([self.call(operation, resource, *pair) for pair in pairs], resource)
        if operation is Tensor.ADD and not all(tangents):
            moving, tangent = next(pair for pair in zip(step.args, tangents, strict=True) if pair[1])
            if self.length(moving) == self.length(step.out):
                return tangent
            # Adding zeros broadcasts a single item to the other operand's length.
            zeros = self.constant(Kind.F64_LIST, [0.0] * self.length(step.out))
            tangents = [tangent, self.call(Tensor.FROM_LIST, resource, zeros)]
        # The remaining operations are linear, so each is its own derivative.
        return self.call(operation, resource, *tangents, length=step.length)


def _crossed(step: Step, tangents: list[int]) -> list[tuple[int, int]]:
    """The product rule's pairs: each operand's tangent, with the other operand."""
    return list(zip(tangents, reversed(step.args), strict=True))
