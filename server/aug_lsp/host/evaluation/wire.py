"""Messages between processes: a length, then MessagePack that is decoded against its type."""

import os
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import msgpack

Message = TypeVar("Message")

_LENGTH_BYTES = 4
_ENCODER = msgpack.Encoder(enc_hook=os.fsencode)


def frame(message: object) -> bytes:
    data = _ENCODER.encode(message)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def send(descriptor: int, message: object) -> None:
    data = memoryview(frame(message))
    while data:
        data = data[os.write(descriptor, data) :]


def decoder(message_type: Any) -> "msgpack.Decoder[Any]":
    return msgpack.Decoder(message_type, dec_hook=lambda _, data: Path(os.fsdecode(data)))


class Inbox(Generic[Message]):
    """Bytes in, whole messages out."""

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
