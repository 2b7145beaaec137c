"""Reverse derivatives: how a float result changes with each item of a local."""

from collections import defaultdict

from aug_lsp.contract.kinds import Kind
from aug_lsp.replay.autodiff.derivatives import Differentiation
from aug_lsp.replay.program import RESULT, Arithmetic, Call, Item, Pack, Program, Refusal, Step
from aug_lsp.replay.tensors import Tensor


def grad(program: Program, name: str) -> Program:
    """Adds the gradient of the result, in the shape of the local."""
    return _Reverse(program, name).run()


class _Reverse(Differentiation):
    def __init__(self, program: Program, name: str) -> None:
        super().__init__(program, name, of_result_alone=True)
        self._shares: dict[int, list[int]] = defaultdict(list)
        """What each use of a value adds to its gradient."""
        self._item_shares: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        """The same for the uses of single items, by list and index."""

    def run(self) -> Program:
        result = self.outputs[0].args[0]
        if self.types[result].kind is not Kind.F64:
            raise Refusal("a gradient needs a result that is one float; sum the items, or use --jvp")
        self._shares[result].append(self.constant(Kind.F64, 1.0))
        for step in reversed(self.path):
            if gradient := self._gradient(step.out):
                self._hand_back(step, gradient)
        gradient = self._gradient(self.local.out) or self.zero_like(self.local.out)
        return self.finish([(f"grad({RESULT}, {self.name})", gradient)])

    def _gradient(self, value: int) -> int:
        """The number of the value's gradient, or 0 if the result does not depend on the value."""
        shares, by_item = self._shares[value], self._item_shares[value]
        if self.types[value].kind is not Kind.F64_LIST or (len(shares) < 2 and not by_item):
            return self.total(shares, self.types[value].resource) if shares else 0
        zero = self.constant(Kind.F64, 0.0)
        items = (
            self.total([*(self.define(Item(index, args=(share,))) for share in shares), *by_item[index]] or [zero])
            for index in range(self.length(value))
        )
        return self.define(Pack(args=tuple(items)))

    def _hand_back(self, step: Step, gradient: int) -> None:
        if isinstance(step, Item):
            self._item_shares[step.args[0]][step.index].append(gradient)
            return
        for position, value in enumerate(step.args):
            if value in self.dependent:
                self._shares[value].append(self._share(step, position, gradient))

    def _share(self, step: Step, position: int, gradient: int) -> int:
        match step:
            case Arithmetic():
                return self._of_arithmetic(step, position, gradient)
            case Pack():
                return self.define(Item(position, args=(gradient,)))
            case Call():
                return self._of_call(step, position, gradient)
        return gradient

    def _of_arithmetic(self, step: Arithmetic, position: int, gradient: int) -> int:
        match step.operator, position:
            case "*", _:
                return self.arithmetic("*", gradient, step.args[1 - position])
            case "/", 0:
                return self.arithmetic("/", gradient, step.args[1])
            case "/", 1:
                scaled = self.arithmetic("/", self.arithmetic("*", gradient, step.out), step.args[1])
                return self.arithmetic("negate", scaled)
            case ("-", 1) | ("negate", 0):
                return self.arithmetic("negate", gradient)
        return gradient

    def _of_call(self, step: Call, position: int, gradient: int) -> int:
        operation, resource = self.operations[step.function], self.resource_in(step)
        length = self.length(step.args[position])
        match operation:
            case Tensor.FROM_LIST:
                return self.call(Tensor.VALUES, resource, gradient, length=length)
            case Tensor.VALUES:
                return self.call(Tensor.FROM_LIST, resource, gradient)
            case Tensor.SUM:
                return self._filled(resource, gradient, length)
            case Tensor.MULTIPLY:
                gradient = self.call(operation, resource, gradient, self.unchanged(step.args[1 - position]))
        if length == self.length(step.out):
            return gradient
        # An item that was broadcast took part in every item of the result.
        return self._filled(resource, self.call(Tensor.SUM, resource, gradient), 1)

    def _filled(self, resource: str, value: int, length: int) -> int:
        return self.call(Tensor.FROM_LIST, resource, self.define(Pack(args=(value,) * length)))
