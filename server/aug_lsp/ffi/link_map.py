"""glibc's list of the libraries in this process, and a way to hide some of them while another is loaded.

The loader satisfies a dependency with any loaded library of that name before it looks at an rpath, and has no option
to do otherwise. `dlmopen` would, but gives the library a second C library, out of reach of whatever watches `malloc`.
Nor does `LD_PRELOAD` in a fresh process do: a Python that is linked with zlib, as Debian's is, refuses to start with a
copy that lacks its symbol versions, and still lends zlib's symbols to a library that forgot to link them.
"""

import ctypes
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes import c_char_p, c_size_t, c_uint32, c_void_p

from msgspec import Struct

_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SONAME, _DT_RPATH, _DT_GNU_HASH = 1, 4, 5, 14, 15, 0x6FFFFEF5
_RTLD_DI_LINKMAP = 2
_WORD = ctypes.sizeof(c_size_t)


class _LinkMap(ctypes.Structure):
    """The start of `struct link_map`. The last three fields are private, so they are checked before they are used."""

    _fields_ = (
        ("base", c_size_t),
        ("path", c_char_p),
        ("dynamic", c_size_t),
        ("next", c_size_t),
        ("previous", c_size_t),
        ("itself", c_size_t),
        ("namespace", c_size_t),
        ("aliases", c_size_t),
    )


class Loaded(Struct, frozen=True):
    """The program, or one library."""

    path: str
    """Empty for the program."""
    name: str
    """Its soname, else the name of its file."""
    needs: tuple[str, ...]
    address: int
    """The address of its `struct link_map`."""
    base: int
    """What was added to the addresses in its file."""


def loaded_objects() -> list[Loaded]:
    """In the order in which they were loaded, the program first. Empty unless the C library is glibc."""
    if sys.platform != "linux" or not hasattr(process := ctypes.CDLL(None), "gnu_get_libc_version"):
        return []
    first = c_size_t()
    process.dlinfo(c_void_p(process._handle), _RTLD_DI_LINKMAP, ctypes.byref(first))
    found, address = [], first.value
    while address:
        entry = _LinkMap.from_address(address)
        path, dynamic = os.fsdecode(entry.path or b""), _Dynamic(entry)
        names, needs = ([_text_at(at) for at in dynamic.strings(tag)] for tag in (_DT_SONAME, _DT_NEEDED))
        found.append(Loaded(path, names[0] if names else os.path.basename(path), tuple(needs), address, entry.base))
        address = entry.next
    return found


def program_rpath(program: Loaded) -> list[str]:
    """The folders of the program's old-style rpath, which the loader also searches on behalf of every library."""
    texts = map(_text_at, _Dynamic(_LinkMap.from_address(program.address)).strings(_DT_RPATH))
    origin = os.path.dirname(os.path.realpath(sys.executable))
    return [folder.replace("$ORIGIN", origin) for text in texts for folder in text.split(":")]


@contextmanager
def hidden(libraries: Iterable[Loaded]) -> Iterator[list[Loaded]]:
    """Inside the block the loader finds neither their names nor their symbols. No other thread may be using them.

    Yields those that could be hidden.
    """
    done = []
    with ExitStack() as restoring:
        for library in libraries:
            entry = _LinkMap.from_address(library.address)
            if entry.itself == library.address and entry.namespace == 0:
                with suppress(OSError):
                    for address, size in (*_first_letters(entry), *_symbol_index(entry)):
                        restoring.enter_context(_zeroed(address, size))
                    done.append(library)
        yield done


def _first_letters(entry: _LinkMap) -> Iterator[tuple[int, int]]:
    """The address and size of the first letter of the soname, and of each name that the library was opened by."""
    yield from ((address, 1) for address in _Dynamic(entry).strings(_DT_SONAME))
    alias = entry.aliases
    while alias:
        name, alias = (c_size_t * 2).from_address(alias)
        yield name, 1


def _symbol_index(entry: _LinkMap) -> Iterator[tuple[int, int]]:
    """The Bloom filter or the buckets that every look-up consults first. All zeros say that there is no symbol."""
    dynamic = _Dynamic(entry)
    for table in dynamic.pointers(_DT_GNU_HASH):
        _, _, filter_words, _ = header = (c_uint32 * 4).from_address(table)
        yield table + ctypes.sizeof(header), filter_words * _WORD
    for table in dynamic.pointers(_DT_HASH):
        buckets, _ = header = (c_uint32 * 2).from_address(table)
        yield table + ctypes.sizeof(header), buckets * ctypes.sizeof(c_uint32)


@contextmanager
def _zeroed(address: int, size: int) -> Iterator[None]:
    """Writing through /proc works on read-only pages too, and changes only this process's copy of them."""
    before = ctypes.string_at(address, size)

    def write(data: bytes) -> None:
        with open("/proc/self/mem", "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), data, address)

    write(bytes(size))
    try:
        yield
    finally:
        write(before)


class _Dynamic:
    """A loaded object's dynamic section: pairs of a tag and a value, up to the tag 0."""

    def __init__(self, entry: _LinkMap) -> None:
        self._base = entry.base
        self._values: dict[int, list[int]] = {}
        words, index = ctypes.cast(entry.dynamic, ctypes.POINTER(c_size_t)), 0
        while entry.dynamic and (tag := words[index]):
            self._values.setdefault(tag, []).append(words[index + 1])
            index += 2

    def pointers(self, tag: int) -> list[int]:
        """A tag's values as addresses. The loader has already added the base, unless the section is read-only."""
        return [value if value >= self._base else self._base + value for value in self._values.get(tag, ())]

    def strings(self, tag: int) -> list[int]:
        """The addresses of a tag's texts."""
        return [table + offset for table in self.pointers(_DT_STRTAB) for offset in self._values.get(tag, ())]


def _text_at(address: int) -> str:
    return os.fsdecode(ctypes.string_at(address))
