"""Traces an error from a call back to its origin. It depends on other files' offsets, so use it only for findings."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from aug_lsp.project.snapshot import Snapshot
from aug_lsp.semantics.flow.call_chain import CallChain
from aug_lsp.semantics.flow.inference import solved
from aug_lsp.semantics.types.signatures import Key, Signature
from aug_lsp.semantics.types.types import Type
from aug_lsp.syntax import nodes


class Link(Struct, frozen=True):
    """One step of a chain: a function that declares the error, throws it, or calls something that does."""

    key: Key
    how: Literal["declares", "throws", "calls"]
    node: nodes.Node | None = None
    callee: str = ""

    @property
    def path(self) -> Path:
        return self.key.symbol.path


class ErrorChains:
    """Builds error chains. It caches their tails, so many findings on one long chain follow it once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._backwards: dict[tuple[Key, Type], CallChain[Link]] = {}

    def of(self, source: Type | Signature, error: Type) -> CallChain[Link]:
        links: list[tuple[Link, Type]] = []
        chain: CallChain[Link] = CallChain()
        while isinstance(source, Signature) and source.key is not None:
            key = source.key
            if (key, error) in self._backwards:
                chain = self._backwards[key, error]
                break
            origin = None
            if source.fixed_errors is None:
                origin = solved(self.snapshot, key.symbol.path).errors[key][error]
            if origin is None:
                links.append((Link(key, "declares"), error))
                break
            site, inner_error = origin
            callee = str(site.source.key or site.source.name) if isinstance(site.source, Signature) else ""
            links.append((Link(key, "calls" if callee else "throws", site.node, callee), error))
            source, error = site.source, inner_error
        for link, error in reversed(links):
            chain = self._backwards[link.key, error] = chain.extended(link)
        return chain.reversed()
