"""A function's whole contract, whether it is written or inferred."""

from aug_lsp.semantics.flow.effect_clauses import Effects
from aug_lsp.semantics.flow.effects import effects_of
from aug_lsp.semantics.flow.inference import Inference, error_order
from aug_lsp.semantics.types.infer.files import result_of
from aug_lsp.semantics.types.signatures import Signature
from aug_lsp.semantics.types.types import Type


class Contracts:
    """The contracts as one file sees them. It must not outlive the query that made it."""

    def __init__(self, inference: Inference) -> None:
        self.snapshot = inference.snapshot
        self.path = inference.path
        self.lookup = inference.lookup
        self._inference = inference

    def result(self, signature: Signature) -> Type:
        return result_of(self.snapshot, self.path, signature)

    def effects(self, signature: Signature) -> Effects:
        return effects_of(self.snapshot, self.path, signature)

    def errors(self, signature: Signature) -> list[Type]:
        """The errors of its body and its interceptors. `UNTYPED` among them means that there may be others."""
        return sorted(self._inference.errors_of(signature), key=error_order)
