"""Reads why a process died from the end of its output: a sanitizer's report, a C++ exception or a Rust panic.

It reads the last `TAIL_BYTES` of the output, the start of each line, and a limited number of frames from each stack.
"""

import re

from msgspec import Struct

from aug_lsp.base.wording import counted
from aug_lsp.evaluation.frames import Address
from aug_lsp.process.supervisor import TAIL_BYTES

_LONGEST_LINE = 1000
_MOST_FRAMES = 64
_MOST_DETAIL_LINES = 6

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}m")
_FRAME = re.compile(r"#(\d+) 0x[0-9a-f]+ (?:(?>.*?\((?=\.?/))(.+)\+0x([0-9a-f]{1,16})\))?")
_ADDRESS_REPORT = re.compile(r"==\d+==ERROR: AddressSanitizer:? (?:attempting )?(.+)")
_ADDRESS_KIND_END = re.compile(r" on (?:address|unknown|0x)|:| 0x| \((?:pc|in)| in thread")
_ACCESS = re.compile(r"(READ|WRITE) of size (\d{1,20}) ")
_BLOCK = re.compile(r"0x[0-9a-f]+ is located (\d+ bytes .*?)(?: \[0x| \(0x|$)")
_VARIABLE = re.compile(r"^ +\[\d+, \d+\) ('.*?').* <== Memory access at offset \d+ (.+) this variable")
_UNDEFINED_REPORT = re.compile(r"^(?:(.+?):(\d{1,9})(?::(\d{1,9}))?|.+?): runtime error: (.+)")
_STACK_TITLES = {"freed by": "it was freed", "allocated by": "it was allocated"}
_EXCEPTION = re.compile(r"terminate called after throwing an instance of '(.+)'|uncaught exception of type (.+)")
_PANIC = re.compile(r"^(?>.*?'(?: \(\d+\))? panicked at )(.+?):(\d{1,9}):(\d{1,9}):")
_PANIC_END = re.compile(r"$|note: run with|stack backtrace:|thread '")
_ASSERTION = re.compile(r": Assertion [`'](.+)' failed\.|Assertion failed: \((.+)\), (?:function|file) ")
"""glibc's words, then those of macOS."""


class LastWords(Struct, frozen=True):
    cause: str
    """Completes "the process ...". It has no addresses, so that one fault reads the same in every run."""
    event: str
    """What happened at the innermost frame, as in "it panicked"."""
    detail: str | None = None
    stacks: tuple[tuple[str, tuple[Address, ...]], ...] = ()
    """A sanitizer's stacks, each with what happened there."""
    place: tuple[str, int, int] | None = None
    """A file, line and column that the text itself gives."""


def read_last_words(output: bytes, *, is_sanitized: bool, has_aborted: bool) -> LastWords | None:
    """None if the text explains nothing. A report that is cut short gives what it has."""
    text = _COLOUR.sub("", output[-TAIL_BYTES:].decode("utf-8", "replace"))
    lines = [line[:_LONGEST_LINE].rstrip() for line in re.split(r"\r\n?|\n", text)]
    readers = [_address_report, _undefined_report] * is_sanitized + [_exception, _assertion, _panic] * has_aborted
    return next(filter(None, (reader(lines) for reader in readers)), None)


def _address_report(lines: list[str]) -> LastWords | None:
    at, title = _last(_ADDRESS_REPORT, lines, "AddressSanitizer")
    if title is None:
        return None
    body, kind, event, detail = lines[at + 1 :], _ADDRESS_KIND_END.split(title[1])[0], "it happened", None
    if access := _last(_ACCESS, body, "of size")[1]:
        event = f"it {'read' if access[1] == 'READ' else 'wrote'} {counted(int(access[2]), 'byte')}"
    if block := _last(_BLOCK, body, "is located")[1]:
        detail = f"the address is {block[1]}"
    elif variable := _last(_VARIABLE, body, "<==")[1]:
        detail = f"the access {variable[2]} the local variable {variable[1]}"
    kind = "invalid free" if kind == "free" else kind
    return LastWords(f"was stopped by AddressSanitizer ({kind})", event, detail, _stacks(body, event))


def _undefined_report(lines: list[str]) -> LastWords | None:
    at, title = _last(_UNDEFINED_REPORT, lines, ": runtime error: ")
    if title is None:
        return None
    what, event = re.sub(r" 0x[0-9a-f]+", "", title[4]), "the behaviour is undefined"
    place = (title[1], int(title[2]), int(title[3] or 0)) if title[1] else None
    cause = f"was stopped by UndefinedBehaviorSanitizer ({what})"
    return LastWords(cause, event, None, _stacks(lines[at + 1 :], event)[:1], place)


def _stacks(body: list[str], first_event: str) -> tuple[tuple[str, tuple[Address, ...]], ...]:
    """The first stack, and those of the block's allocation and release. The creation of threads is left out.

    Another thread may print between the frames, so a stack ends only where the next one starts.
    """
    stacks: dict[str, list[Address]] = {}
    event, next_event = "", first_event
    for line in body:
        if frame := _FRAME.search(line):
            if frame[1] == "0":
                event, next_event = next_event, ""
            addresses = stacks.setdefault(event, [])
            if frame[2] and len(addresses) < _MOST_FRAMES:
                addresses.append((frame[2], int(frame[3], 16)))
        elif stacks:
            next_event = next((said for title, said in _STACK_TITLES.items() if title in line), next_event)
    return tuple((event, tuple(stack)) for event, stack in stacks.items() if event)


def _exception(lines: list[str]) -> LastWords | None:
    at, found = _last(_EXCEPTION, lines, "terminat")
    if found is None:
        return None
    if found[1]:
        name, what = found[1], "\n".join(lines[at + 1 :][:_MOST_DETAIL_LINES]).partition("what():")[2].strip()
    else:
        name, _, what = found[2].partition(": ")
    advice = 'an exception must not leave an `extern "C"` function; catch it and return a status'
    detail = f"it said: {what}\n{advice}" if what else advice
    return LastWords(f"died of an uncaught C++ exception (`{name}`)", "it was thrown", detail)


def _assertion(lines: list[str]) -> LastWords | None:
    # Under qemu, as in a container for another processor, the emulator has the last line.
    own = [line for line in lines[-3:] if not line.startswith("qemu: ")]
    found = _last(_ASSERTION, own[-2:], "Assertion")[1]
    return found and LastWords(f"died of a failed C assertion (`{found[1] or found[2]}`)", "it failed")


def _panic(lines: list[str]) -> LastWords | None:
    at, found = _last(_PANIC, lines, "panicked at")
    # Reaching `extern "C"` makes a second panic, and the one before it is the cause.
    if found and lines[at + 1 : at + 2] == ["panic in a function that cannot unwind"]:
        at, found = _last(_PANIC, lines[:at], "panicked at")
    if found is None:
        return None
    following = lines[at + 1 :][:_MOST_DETAIL_LINES]
    said = following[: next((count for count, line in enumerate(following) if _PANIC_END.match(line)), None)]
    advice = 'a panic must not leave an `extern "C"` function; use `catch_unwind` and return a status'
    detail = "\n".join(["it said: " + "\n".join(said), advice])
    return LastWords("died of a Rust panic", "it panicked", detail, place=(found[1], int(found[2]), int(found[3])))


def _last(pattern: re.Pattern[str], lines: list[str], mark: str) -> tuple[int, re.Match[str] | None]:
    """The last line that matches, with its index. Only lines that hold `mark` are tried, which bounds the work."""
    for at in reversed(range(len(lines))):
        if mark in lines[at] and (found := pattern.search(lines[at])):
            return at, found
    return 0, None
