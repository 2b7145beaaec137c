"""Reads the definitions in a C, C++ or Objective-C source, whose includes may be absent.

Clang puts `int` in place of a type that it does not know. Such a type becomes `UNKNOWN_TYPE` here, so that the other
parameters can still be compared.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from clang import cindex
from clang.cindex import CursorKind, LinkageKind, StorageClass, TypeKind
from msgspec import structs

from aug_lsp.contract.header.conditions import Doubts
from aug_lsp.contract.header.model import UNKNOWN_SIZE, UNKNOWN_TYPE, CType, Declaration, Linkage, Reply, Request
from aug_lsp.contract.header.reader import ARRAYS, Reader, is_error_record, parse
from aug_lsp.contract.header.standard import PRELUDE, WHOLE
from aug_lsp.contract.header.text import Layout, Range, layout_after, without_comments

_STANDARDS = {"c": "gnu17", "objective-c": "gnu17", "c++": "gnu++20", "objective-c++": "gnu++20"}
_SCOPES = {kind.value for kind in (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL, CursorKind.NAMESPACE)}
_ALIASES = {CursorKind.TYPEDEF_DECL.value, CursorKind.TYPE_ALIAS_DECL.value}
_REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_BODY = re.compile(rb"\s*+(?:(?:try|[A-Z_][A-Z\d_]*+)\s*+)*+\{")
"""Macros that expand to nothing lie outside Clang's extent of a function."""
_SEMICOLON = re.compile(rb"\s*;")
_TYPE_AND_NAME = re.compile(rb"[^(]+[\s*&]\w+")
_INCOMPLETE = -2
"""What libclang gives as the size of a type without a definition."""


def read_source(request: Request) -> Reply:
    flags = [f"-x{request.language}", f"-std={_STANDARDS[request.language]}", "-include", PRELUDE]
    flags += (f"-D{macro}=" for macro in request.blank_macros)
    return _SourceReader(parse(request, flags), request).reply()


class _SourceReader(Reader):
    def __init__(self, unit: Any, request: Request) -> None:
        super().__init__(unit, request)
        self._request = request
        self._code = [without_comments(text) for text in request.texts]
        self._lacks_text = bool(request.standard - WHOLE) or any(problem.missing for problem in self._problems)
        self._doubts = Doubts(self._code if self._lacks_text else [], request.defines, request.blank_macros)
        self._errors: dict[int | None, list[int]] = {}
        for problem in sorted(self._problems, key=lambda problem: problem.offset):
            if not problem.missing:
                self._errors.setdefault(problem.file, []).append(problem.offset)
        self._declared_in_c: set[str] = set()

    def reply(self) -> Reply:
        definitions, record = list[Declaration](), None
        for cursor in _top_level(self._unit.cursor):
            if cursor._kind_id == CursorKind.FUNCTION_DECL.value:
                definitions += self._definition(cursor) if cursor.spelling in self._request.wanted else ()
            elif is_error_record(cursor):
                record = self._record(cursor, 0, 0, doubtful=True)
        return Reply(tuple(definitions), record, problems=tuple(self._problems))

    def _definition(self, cursor: Any) -> Iterator[Declaration]:
        """Nothing for a prototype. Clang skips bodies, so only the text tells the two apart."""
        (file, name), end = self._place(cursor.location), cursor.extent.end.offset
        if file is None:
            return
        code, linkage = self._code[file], self._linkage(cursor)
        is_literal = code.startswith(cursor.spelling.encode(), name)
        layout = layout_after(code, name + len(cursor.spelling)) if is_literal else None
        has_body = bool(_BODY.match(code, end))
        if not has_body and linkage is Linkage.C:
            self._declared_in_c.add(cursor.spelling)
        # A macro may hold the whole definition. In an included file it more likely holds a prototype.
        if not has_body and (layout or file or _SEMICOLON.match(code, end)):
            return
        found = self._function(cursor, file, name, doubtful=False)
        before = Range(max(code.rfind(mark, 0, name) for mark in (b";", b"{", b"}")) + 1, name)
        params, is_count_known = self._parameters(cursor, found, layout)
        yield structs.replace(
            found,
            returns=self._returned(cursor, found, before),
            params=params,
            lists_parameters=True,
            doubtful=not is_count_known or self._is_cut_short(file, name) or self._doubts.is_conditional(file, name),
            linkage=self._certain_linkage(linkage, found, before, has_body),
            start=min(cursor.extent.start.offset, name),
        )

    def _parameters(self, cursor: Any, found: Declaration, layout: Layout | None) -> tuple[tuple[CType, ...], bool]:
        """Their types, and whether their number is certain."""
        code, arguments = self._code[found.file], list(cursor.get_arguments())
        if layout is None or len(layout.params) != len(arguments) + found.variadic:
            whole = Range(min(cursor.extent.start.offset, found.offset), cursor.extent.end.offset)
            is_guessed = self._has_error(found.file, whole) or self._doubts.names_macro(code[whole.start : whole.end])
            return tuple(self._known(each.type, each) for each in arguments), not (layout or is_guessed)
        spans = layout.params[: len(arguments)]
        params = tuple(self._parameter(each, found.file, span) for each, span in zip(arguments, spans, strict=True))
        # A lone macro may stand for several parameters.
        unknown = (span for param, span in zip(params, spans, strict=True) if param.plain == UNKNOWN_TYPE)
        return params, all(_TYPE_AND_NAME.fullmatch(code, span.start, span.end) for span in unknown)

    def _is_cut_short(self, file: int, name: int) -> bool:
        """Whether a slip, such as a lost comma, made Clang drop the later parameters."""
        slips = [each.offset for each in self._problems if each.file == file and each.message == "expected ')'"]
        # With an absent header it may be no slip, but a macro after a name.
        return not self._lacks_text and any(name < at and self._code[file].find(b"{", name, at) < 0 for at in slips)

    def _returned(self, cursor: Any, found: Declaration, before: Range) -> CType:
        """`before` is the text between the previous declaration and the name."""
        is_implicit = any("type specifier" in each.message and each.offset == before.end for each in self._problems)
        written = self._doubts.without_blanks(_without_directives(self._code[found.file][before.start : before.end]))
        is_spelled_out = written.split()[-1:] == [found.returns.written.encode()]
        if (
            is_implicit
            or self._has_error(found.file, before)
            or (self._doubts.names_macro(written) and not is_spelled_out)
        ):
            return CType(UNKNOWN_TYPE, UNKNOWN_TYPE)
        return self._known(cursor.result_type, cursor)

    def _certain_linkage(self, seen: Linkage, found: Declaration, before: Range, has_body: bool) -> Linkage:
        if seen is Linkage.C:
            return seen
        written = _without_directives(self._code[found.file][before.start : before.end])
        if not has_body or self._has_error(found.file, before) or self._doubts.names_macro(written):
            return Linkage.UNKNOWN
        if seen is Linkage.CPP and found.symbol in self._declared_in_c:
            return Linkage.OVERLOAD
        return Linkage.UNKNOWN if seen is Linkage.CPP and self._doubts.may_hide_c_linkage() else seen

    def _linkage(self, cursor: Any) -> Linkage:
        if cursor.storage_class == StorageClass.STATIC:
            return Linkage.STATIC
        if not self._request.language.endswith("++"):
            return Linkage.STATIC if cursor.linkage == LinkageKind.INTERNAL else Linkage.C
        if cindex.conf.lib.clang_isInvalidDeclaration(cursor):
            return Linkage.UNKNOWN
        if cursor.mangled_name.lstrip("_") == cursor.spelling.lstrip("_"):
            return Linkage.C
        return Linkage.CPP if cursor.linkage == LinkageKind.EXTERNAL else Linkage.STATIC

    def _parameter(self, cursor: Any, file: int, span: Range) -> CType:
        text = self._code[file][span.start : span.end]
        is_sound = not self._has_error(file, Range(span.start, span.end + 1)) and not self._doubts.names_macro(text)
        # In `unsigned LIB_LONG`, Clang takes a macro from an absent header for the parameter's name.
        is_sound &= not (self._lacks_text and cursor.spelling.isupper() and len(cursor.spelling) > 2)
        if is_sound and (known := self._known(cursor.type, cursor)).plain != UNKNOWN_TYPE:
            return known
        written = " ".join(text.decode(errors="replace").removesuffix(cursor.spelling).split())
        return CType(written, f"{UNKNOWN_TYPE} *" if written.endswith("*") else UNKNOWN_TYPE)

    def _known(self, written: Any, owner: Any) -> CType:
        """The type of a parameter or of a function's result, unless it rests on something that is unknown."""
        is_invalid = owner._kind_id == CursorKind.PARM_DECL.value and cindex.conf.lib.clang_isInvalidDeclaration(owner)
        target = written.get_canonical()
        if is_invalid or target.kind == TypeKind.AUTO or self._uses_doubtful_alias(owner):
            return CType(written.spelling, UNKNOWN_TYPE)
        while target.kind in (*ARRAYS, *_REFERENCES, TypeKind.POINTER):
            target = target.element_type if target.kind in ARRAYS else target.get_pointee()
        size = target.get_size()
        if target.kind in (TypeKind.RECORD, TypeKind.ENUM) and self._is_guessed(target.get_declaration()):
            size = UNKNOWN_SIZE
        return structs.replace(self._type(written), size=0 if size == _INCOMPLETE else max(size, UNKNOWN_SIZE))

    def _uses_doubtful_alias(self, owner: Any) -> bool:
        named = [part.referenced for part in owner.get_children() if part._kind_id == CursorKind.TYPE_REF.value]
        return any(
            alias._kind_id in _ALIASES and self._is_guessed(alias) and not _names_a_struct(alias) for alias in named
        )

    def _is_guessed(self, declaration: Any) -> bool:
        """Whether a real build may see this typedef, struct or enum otherwise."""
        (file, start), end = self._place(declaration.extent.start), declaration.extent.end.offset
        if file is None:
            return False
        return bool(
            cindex.conf.lib.clang_isInvalidDeclaration(declaration)
            or self._has_error(file, Range(start, end + 1))
            or self._doubts.is_conditional(file, start)
            or self._doubts.names_macro(self._code[file][start:end])
            or any(map(self._uses_doubtful_alias, (declaration, *declaration.get_children())))
        )

    def _has_error(self, file: int, span: Range) -> bool:
        offsets = self._errors.get(file, [])
        return bisect_left(offsets, span.start) < bisect_left(offsets, span.end)

    def _plain(self, canonical: Any, qualifiers: str = "") -> str:
        """A reference is passed as a pointer, and a class is spelled as C spells a struct."""
        if canonical.kind in _REFERENCES:
            return self._pointer_to(canonical.get_pointee(), "")
        plain = super()._plain(canonical)
        return re.sub(r"^(?:struct |union )?", "struct ", plain) if canonical.kind == TypeKind.RECORD else plain


def _top_level(scope: Any) -> Iterator[Any]:
    for cursor in scope.get_children():
        if cursor._kind_id in _SCOPES:
            yield from _top_level(cursor)
        else:
            yield cursor


def _names_a_struct(alias: Any) -> bool:
    """A struct stays a struct, whatever is unknown about its fields."""
    return bool(alias.underlying_typedef_type.get_canonical().kind == TypeKind.RECORD)


def _without_directives(code: bytes) -> bytes:
    return re.sub(rb"(?m)^[ \t]*#(?:\\\r?\n|.)*", b"", code)
