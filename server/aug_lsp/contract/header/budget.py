"""The time that libclang may spend on one package, over all of its headers and targets."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from aug_lsp.contract.header.isolation import read_header
from aug_lsp.contract.header.model import OUT_OF_TIME, STILL_READING, Reply, Request

SECONDS = 10.0
_SHARE = 0.75
"""The share of the remaining time that one read may take, so that an endless header leaves some for the others."""
_LEAST_SECONDS = 0.05


class _Charge(Struct, frozen=True):
    version: object
    request: Request
    reply: Reply
    seconds: float


class Budget:
    """Counts the time of each read until its header changes, so that editing never uses the budget up."""

    def __init__(self) -> None:
        self._charges: dict[Path, dict[tuple[str, int], _Charge]] = {}
        """For each header, by target and attempt."""
        self._spent = 0.0

    def refund_changed(self, header: Path, version_of: Callable[[Path], object]) -> None:
        """Gives back the time of outdated reads. Other headers are checked only once time is getting short."""
        self._refund(header, version_of(header))
        for other in list(self._charges) if self._spent > SECONDS / 10 else ():
            self._refund(other, version_of(other))

    def read(self, header: Path, version: object, attempt: int, request: Request) -> Reply:
        """`version` stands for the header's texts. `attempt` tells apart several reads of it for one target."""
        charges, key = self._charges.setdefault(header, {}), (request.triple, attempt)
        earlier = charges.get(key)
        if earlier is not None and earlier.request == request and earlier.reply is not OUT_OF_TIME:
            return earlier.reply
        allowed = (SECONDS - self._spent + (earlier.seconds if earlier else 0)) * _SHARE
        # A header that ran out of time, for any target, gets another try only with much more of it.
        wasted = max((charge.seconds for charge in charges.values() if charge.reply is OUT_OF_TIME), default=0)
        if allowed < max(2 * wasted, _LEAST_SECONDS):
            return OUT_OF_TIME
        reply, seconds = read_header(request, allowed)
        if reply is not STILL_READING:
            self._spent += seconds - (earlier.seconds if earlier else 0)
            charges[key] = _Charge(version, request, reply, seconds)
        return reply

    def _refund(self, header: Path, version: object) -> None:
        charges = self._charges.get(header, {})
        for key in [key for key, charge in charges.items() if charge.version is not version]:
            self._spent -= charges.pop(key).seconds
