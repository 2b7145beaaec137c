"""What Clang's errors in a header mean: a fault of the header, or something that only a real build has."""

import re
from enum import Enum, auto
from pathlib import Path

from msgspec import Struct

from aug_lsp.base.text import Location, is_utf16
from aug_lsp.contract.header.model import Problem
from aug_lsp.contract.header.standard import WHOLE
from aug_lsp.contract.header.text import tests_foreign_macros
from aug_lsp.project.header_units import Unit

_CPP_LINE = r'\b(?:namespace|class|template|using|noexcept|constexpr)\b|::|extern\s*"C|#\s*include\s*(<\w+>|.*\.hpp)'
_UNKNOWN_NAME = "unknown type|undeclared|without types|specifier missing|incomplete"


class Remark(Struct, frozen=True):
    location: Location
    message: str
    help: str | None = None


class Verdict(Enum):
    INVALID = auto()
    INCOMPLETE = auto()
    """Text that a build would have was not read, and it could declare anything."""
    UNKNOWN_NAME = auto()
    """A build may have the name. It matters only to the declarations that use it."""


class Judgement(Struct, frozen=True):
    verdict: Verdict
    remark: Remark
    problem: Problem | None = None


def judge(unit: Unit, root: Path) -> list[Judgement]:
    """Classifies each missing include, or else the first error, since later errors may follow from it."""
    if unit.reply.failure:
        return [_incomplete(unit.locate(None, 0), f"this header was not checked: {unit.reply.failure}")]
    for problem in unit.reply.problems[:1]:
        if is_utf16(unit.closure.sources[problem.file or 0].data):
            place = _place(unit, Problem(problem.message, problem.file, 0), root)
            return [_incomplete(place, "this header is saved as UTF-16, so it was not checked", "save it as UTF-8")]
    if is_cpp(unit):
        advice = "August reads it as C11; put what is C++ inside `#ifdef __cplusplus`"
        place = _place(unit, unit.reply.problems[0], root)
        return [_incomplete(place, "this is C++, so the header was not checked", advice)]
    missing = [_missing(unit, problem, root) for problem in unit.reply.problems if problem.missing]
    return missing or [_error(unit, problem, root) for problem in unit.reply.problems[:1]]


def is_cpp(unit: Unit) -> bool:
    """Whether Clang stumbled first over something that only C++ has."""
    return any(re.search(_CPP_LINE, _code_at(unit, problem)) for problem in unit.reply.problems[:1])


def is_guesswork(unit: Unit) -> bool:
    """Whether a missing include may have changed which `#if` branch Clang took."""
    is_missing = any(problem.missing for problem in unit.reply.problems)
    return is_missing and any(tests_foreign_macros(source.data) for source in unit.closure.sources)


def _missing(unit: Unit, problem: Problem, root: Path) -> Judgement:
    name = f"`{problem.missing}`" if _is_quotable(unit, problem, root) else "a file that this one includes"
    if reason := unit.closure.left_out.get((problem.file or 0, problem.missing or "")):
        message = f"{name} cannot be read: {reason}; the prototypes that may depend on it were not checked"
        return _incomplete(_place(unit, problem, root), message)
    message = f"{name} was not found, so the prototypes that may depend on it were not checked"
    return _incomplete(_place(unit, problem, root), message, "add its folder to `include` in aug-lsp.toml")


def _error(unit: Unit, problem: Problem, root: Path) -> Judgement:
    place = _place(unit, problem, root)
    if not _is_quotable(unit, problem, root):
        return _incomplete(place, "a file outside the project is not valid C; what uses it was not checked")
    message = f"not every prototype was checked, as Clang says: {problem.message}"
    advice = "`define` in aug-lsp.toml can supply the build's macros"
    code = _code_at(unit, problem).lstrip()
    if "nested too deeply" in problem.message:
        # Each include counts twice towards Clang's limit here, so a real compiler may succeed.
        return _incomplete(place, "the includes are nested more than 100 deep, so not every prototype was checked")
    if problem.file is None or re.match(r"#\s*error", code):
        return _incomplete(place, message, advice)
    if not problem.conflicting and _may_lack_a_name(unit, problem):
        verdict = Verdict.INCOMPLETE if code.startswith("#") else Verdict.UNKNOWN_NAME
        return Judgement(verdict, Remark(place, message, advice))
    return Judgement(Verdict.INVALID, Remark(place, f"this is not valid C: {problem.message}"), problem)


def _incomplete(place: Location, message: str, advice: str | None = None) -> Judgement:
    return Judgement(Verdict.INCOMPLETE, Remark(place, message, advice))


def _may_lack_a_name(unit: Unit, problem: Problem) -> bool:
    """Whether the error may come from a name that only a real build has: a standard header's, or a `-D` macro."""
    code = _code_at(unit, problem)
    if re.search(_UNKNOWN_NAME, problem.message) and (unit.closure.standard - WHOLE or "int_fast" in code):
        return True
    macros = set(re.findall(r"\b(?:[A-Z][A-Z\d_]+|__\w+|_[A-Z]\w+_)\b", code)) - {"__attribute__"}
    texts = [source.data for source in unit.closure.sources]
    return any(not any(re.search(rb"#\s*define\s+%b\b" % name.encode(), text) for text in texts) for name in macros)


def _code_at(unit: Unit, problem: Problem) -> str:
    """The problem's line, up to a comment."""
    lines = unit.closure.sources[problem.file or 0].lines
    return re.split(r"/[/*]", lines.text(lines.line_at(problem.offset)))[0]


def _is_quotable(unit: Unit, problem: Problem, root: Path) -> bool:
    path, header = unit.locate(problem.file, 0).path, unit.closure.sources[0].path
    return path == header or path.is_relative_to(root)


def _place(unit: Unit, problem: Problem, root: Path) -> Location:
    """Where to report a problem. For one outside the project, that is the include that leads to it."""
    if _is_quotable(unit, problem, root):
        return unit.locate(problem.file, problem.offset)
    includer, include, _ = next(link for link in unit.closure.links if link[2] == problem.file)
    offset = max(unit.closure.sources[includer].data.find(include.name.encode()) - 1, 0)
    return _place(unit, Problem(problem.message, includer, offset), root)
