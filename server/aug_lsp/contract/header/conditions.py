"""What an absent header could change in a source: the branches of some `#if`s, and the macros defined in them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from aug_lsp.contract.header.text import Range, foreign_macros_at

_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#[ \t]*(if|elif|endif)")
_DEFINE = re.compile(rb"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|.)*)")
_LONE_MACRO = re.compile(rb"(?m)^([A-Z_][A-Z\d_]+)(?:\(\))?[ \t;{]*\r?$")
_WORD = re.compile(rb"\w+")


class Doubts:
    def __init__(self, files: Sequence[bytes], defines: Iterable[str], blank_macros: Iterable[str]) -> None:
        """`files` have no comments. `defines` are the build's own, so a condition on them alone is certain."""
        known = {define.partition("=")[0].encode() for define in defines}
        self._branches = {file: list(_uncertain_branches(code, known)) for file, code in enumerate(files)}
        self._blanks = {macro.encode() for macro in blank_macros}
        self._macros = set(self._blanks)
        users: dict[bytes, list[bytes]] = {}
        for file, code in enumerate(files):
            for define in _DEFINE.finditer(code):
                if self.is_conditional(file, define.start()):
                    self._macros.add(define[1])
                for word in _WORD.findall(define[2]):
                    users.setdefault(word, []).append(define[1])
        self._files = files
        pending = list(self._macros)
        while pending:
            added = set(users.pop(pending.pop(), ())) - self._macros
            self._macros |= added
            pending += added

    def is_conditional(self, file: int, offset: int) -> bool:
        return any(branch.start <= offset < branch.end for branch in self._branches.get(file, ()))

    def names_macro(self, code: bytes) -> bool:
        """Whether the code uses a macro that a real build may define otherwise."""
        return bool(self._macros) and not self._macros.isdisjoint(_WORD.findall(code))

    def may_hide_c_linkage(self) -> bool:
        """Whether a real build may open an `extern "C"` block that is not seen here, as with `__BEGIN_DECLS`."""
        defined = {define[1] for code in self._files for define in _DEFINE.finditer(code)} - self._macros
        return any(
            not defined.issuperset(_LONE_MACRO.findall(code))
            or any(self.is_conditional(file, found.start()) for found in re.finditer(rb'extern\s*"C"', code))
            for file, code in enumerate(self._files)
        )

    def without_blanks(self, code: bytes) -> bytes:
        return _WORD.sub(lambda word: b"" if word[0] in self._blanks else word[0], code)


def _uncertain_branches(code: bytes, known: set[bytes]) -> Iterator[Range]:
    """Each stretch from a condition that another file could decide to its `#endif`."""
    starts: list[int | None] = []
    for directive in _DIRECTIVE.finditer(code):
        if directive[1] == b"if":
            starts.append(None)
        if starts and directive[1] == b"endif":
            if (start := starts.pop()) is not None:
                yield Range(start, directive.start())
        elif starts and starts[-1] is None and foreign_macros_at(code, directive.start()) - known:
            starts[-1] = directive.start()
