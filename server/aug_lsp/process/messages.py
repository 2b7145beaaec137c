"""Messages between processes: a length, then MessagePack that is decoded against its type."""

import os
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import msgpack, to_builtins

Message = TypeVar("Message")

_LENGTH_BYTES = 4
_ENCODER = msgpack.Encoder(enc_hook=os.fsencode)


def frame(message: object) -> bytes:
    try:
        data = _ENCODER.encode(message)
    except UnicodeEncodeError:
        data = _ENCODER.encode(_as_valid_text(to_builtins(message, builtin_types=[bytes], enc_hook=os.fsencode)))
    return len(data).to_bytes(_LENGTH_BYTES) + data


def send(descriptor: int, message: object) -> None:
    write_all(descriptor, frame(message))


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


@cache
def decoder(message_type: Any) -> "msgpack.Decoder[Any]":
    return msgpack.Decoder(message_type, dec_hook=lambda _, data: Path(os.fsdecode(data)))


def _as_valid_text(value: Any) -> Any:
    """Replaces what cannot be encoded. A message may quote a file name that is not UTF-8."""
    if isinstance(value, dict):
        return {key: _as_valid_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_valid_text(item) for item in value]
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value


class Inbox(Generic[Message]):
    """Collects bytes as they arrive, and decodes each message once it is whole."""

    def __init__(self, reader: "msgpack.Decoder[Message]") -> None:
        self._reader = reader
        self._data = bytearray()

    def feed(self, data: bytes) -> list[Message]:
        """Raises `msgspec.DecodeError` for bytes that are no message."""
        self._data += data
        messages = []
        while len(self._data) >= (end := _LENGTH_BYTES + int.from_bytes(self._data[:_LENGTH_BYTES])):
            messages.append(self._reader.decode(self._data[_LENGTH_BYTES:end]))
            del self._data[:end]
        return messages
