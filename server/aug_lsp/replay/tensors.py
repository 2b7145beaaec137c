"""Recognises the tensor functions whose meaning is known: those with the bundled library's symbols and types."""

from enum import Enum

from msgspec import structs

from aug_lsp.contract.entries import Entries, FunctionEntry, View
from aug_lsp.contract.kinds import Kind, Ownership
from aug_lsp.ffi.bundled import BUNDLED_ENTRIES, serves
from aug_lsp.replay.program import Call, Output, Program, passed_as
from aug_lsp.replay.rewriting import Builder, rebuilt
from aug_lsp.replay.verify import Types, verify

_RELEASE = BUNDLED_ENTRIES.resources[0].release


class Tensor(Enum):
    FROM_LIST = "aug_torch_tensor_from_f64_v1"
    ADD = "aug_torch_tensor_add_v1"
    MULTIPLY = "aug_torch_tensor_mul_v1"
    SUM = "aug_torch_tensor_sum_v1"
    VALUES = "aug_torch_tensor_values_v1"


def operations(program: Program) -> dict[str, Tensor]:
    """The tensor operation of each entry that is one, by identity."""
    by_symbol = {operation.value: operation for operation in Tensor}
    return {
        entry.identity: by_symbol[entry.symbol]
        for entry in program.entries.functions
        if entry.symbol in by_symbol and serves(entry, program.entries)
    }


def tensor_lengths(program: Program, types: Types) -> dict[int, int]:
    """The length of each tensor for which it follows from how it was made, and which no call may change."""
    known, functions, calls = operations(program), program.functions, program.calls
    lent = {value for call in calls for value in passed_as(Ownership.BORROW, call, functions[call.function])}
    lengths: dict[int, int] = {}
    for call in calls:
        operation, length = known.get(call.function), None
        if operation is Tensor.FROM_LIST:
            length = types[call.args[0]].length
        elif operation in (Tensor.ADD, Tensor.MULTIPLY):
            left, right = map(lengths.get, call.args)
            length = right if left == 1 or (left is None and right != 1) else left
        if length is not None and call.out and call.out not in lent:
            lengths[call.out] = length
    return lengths


class TensorBuilder(Builder):
    """Calls tensor functions through the program's own entries, and else through the bundled library's."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._program = program
        self._added: list[FunctionEntry] = []
        self._identities = {
            (operation, _resource_of(program.functions[identity])): identity
            for identity, operation in operations(program).items()
        }

    @property
    def program(self) -> Program:
        """The program with the entries that the new steps need."""
        entries = self._program.entries
        return structs.replace(self._program, entries=Entries(entries.resources, (*entries.functions, *self._added)))

    def call(self, operation: Tensor, resource: str, *args: int, length: int | None = None) -> int:
        if (operation, resource) not in self._identities:
            self._added.append(self._entry(operation, resource))
            self._identities[operation, resource] = self._added[-1].identity
        return self.define(Call(self._identities[operation, resource], length=length, args=args))

    def _entry(self, operation: Tensor, resource: str) -> FunctionEntry:
        def own(view: View) -> View:
            return structs.replace(view, resource=resource) if view.resource else view

        entry = next(entry for entry in BUNDLED_ENTRIES.functions if entry.symbol == operation.value)
        entry = structs.replace(entry, params=tuple(map(own, entry.params)), result=own(entry.result))
        while entry.identity in self.program.functions:
            entry = structs.replace(entry, module=f"bundled/{entry.module}")
        return entry


def with_tensors_read(program: Program) -> Program:
    """Replace each output that is a tensor with the list of its items."""
    types = verify(program)
    lengths, builder = tensor_lengths(program, types), TensorBuilder(program)
    tensors = {resource.identity for resource in program.entries.resources if resource.release == _RELEASE}
    for step in program.steps:
        if isinstance(step, Output) and (resource := types[step.args[0]].resource) and resource in tensors:
            items = builder.call(Tensor.VALUES, resource, step.args[0], length=lengths.get(step.args[0]))
            step = Output(step.name, args=(items,))
        builder.steps.append(step)
    return rebuilt(builder.program, builder.steps)


def _resource_of(entry: FunctionEntry) -> str | None:
    return next(view.resource for view in (*entry.params, entry.result) if view.kind is Kind.RESOURCE)
