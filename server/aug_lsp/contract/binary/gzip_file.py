"""Random access to the contents of a gzip file, without unpacking it to disk or into memory."""

import io
import zlib
from typing import IO, Any

from aug_lsp.contract.binary.model import Damaged, Unsupported

MOST_UNPACKED_BYTES = 4 * 2**30
_BLOCK_BYTES = 2**20
_INPUT_BYTES = 2**16
_GZIP_HEADER = 16 + zlib.MAX_WBITS

BlockStarts = list[tuple[int, Any]]
"""For each block of the contents: its offset in the compressed file, and the decompressor's state there."""


class GzipFile(io.RawIOBase):
    """The standard library's class starts again at every backward seek. This one resumes at the nearest block.

    It adds to `starts` as it reads, so a later reader of the same file can share that list.
    """

    def __init__(self, file: IO[bytes], starts: BlockStarts) -> None:
        self._file = file
        self._starts = starts
        self._position = 0
        self._recent: dict[int, bytes] = {}
        if not starts:
            starts.append((0, zlib.decompressobj(_GZIP_HEADER)))

    def read(self, size: int = -1) -> bytes:
        parts = []
        while size:
            number, offset = divmod(self._position, _BLOCK_BYTES)
            part = self._block(number)[offset : offset + size if size > 0 else None]
            if not part:
                break
            parts.append(part)
            self._position += len(part)
            size -= len(part)
        return b"".join(parts)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset < 0 or whence != io.SEEK_SET:
            raise Damaged("is damaged: it points outside itself")
        self._position = offset
        return offset

    def tell(self) -> int:
        return self._position

    def _block(self, number: int) -> bytes:
        if number * _BLOCK_BYTES >= MOST_UNPACKED_BYTES:
            raise Unsupported(f"unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB")
        if number not in self._recent:
            for each in range(min(number, len(self._starts) - 1), number + 1):
                block = self._unpack(each)
                if each < number and len(block) < _BLOCK_BYTES:
                    return b""
            # Readers go back and forth between a table and its strings, so a few blocks are kept.
            self._recent = {**dict(list(self._recent.items())[-3:]), number: block}
        return self._recent[number]

    def _unpack(self, number: int) -> bytes:
        offset, saved = self._starts[number]
        state, block = saved.copy(), bytearray()
        while len(block) < _BLOCK_BYTES:
            self._file.seek(offset)
            data = self._file.read(_INPUT_BYTES)
            if state.eof:
                # Several gzip streams may follow one another. Anything else after the first is ignored, as by gzip.
                if not data.startswith(b"\x1f\x8b"):
                    break
                state = zlib.decompressobj(_GZIP_HEADER)
            try:
                unpacked = state.decompress(data, _BLOCK_BYTES - len(block))
            except zlib.error:
                raise Damaged("is damaged: its compressed data cannot be read") from None
            if not (data or unpacked or state.eof):
                raise Damaged("is cut short")
            block += unpacked
            offset += len(data) - len(state.unused_data if state.eof else state.unconsumed_tail)
        if number + 1 == len(self._starts) and len(block) == _BLOCK_BYTES:
            self._starts.append((offset, state))
        return bytes(block)
