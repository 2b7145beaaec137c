"""Reads a header with libclang. Like `source_reader.py`, it runs in the process that `isolation.py` starts."""

import re
from ctypes import POINTER, byref, c_uint, c_void_p
from functools import cache
from itertools import islice
from typing import Any

from clang import cindex
from clang.cindex import CursorKind, TypeKind

from aug_lsp.contract.c_signatures import ERROR_RECORD
from aug_lsp.contract.header.model import CType, Declaration, Field, Problem, Record, Reply, Request
from aug_lsp.contract.header.standard import STUBS
from aug_lsp.contract.header.virtual_files import TEXT_NAME, VirtualFiles

_FILES = VirtualFiles()
_FLAGS = (
    *("-nostdinc", "-fno-builtin", "-w", "-ferror-limit=0"),
    # Clang would otherwise go on with a similar name in place of an unknown one.
    "-fno-spell-checking",
    *("-Xclang", "-disable-pragma-debug-crash"),
    # An empty file system: Clang can open nothing but the texts it is handed.
    *("-ivfsoverlay", str(STUBS / "overlay.json")),
    *("-I", _FILES.linked_folder, "-isystem", _FILES.standard_folder),
)
_SKIP_BODIES_AND_KEEP_GOING = 0x40 | 0x200
_C_CONVENTION = 1
ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY, TypeKind.VARIABLEARRAY)


def read(request: Request) -> Reply:
    return Reader(parse(request, ["-xc-header", "-std=c11"]), request).reply()


def parse(request: Request, flags: list[str]) -> Any:
    arguments = [*flags, *_FLAGS, f"--target={request.triple}", *(f"-D{define}" for define in request.defines)]
    files = list(_FILES.contents(request).items())
    return _index().parse(_FILES.text_name(0), arguments, files, _SKIP_BODIES_AND_KEEP_GOING)


@cache
def _index() -> Any:
    library = cindex.conf.lib
    # The bindings leave these three out.
    library.clang_getFileLocation.argtypes = [cindex.SourceLocation, POINTER(c_void_p), *[POINTER(c_uint)] * 3]
    library.clang_isInvalidDeclaration.argtypes = [cindex.Cursor]
    library.clang_getFunctionTypeCallingConv.argtypes = [cindex.Type]
    return cindex.Index.create()


class Reader:
    def __init__(self, unit: Any, request: Request) -> None:
        self._unit = unit
        self._texts = request.texts
        self._files: dict[int | None, int | None] = {None: None}
        self._types: dict[str, CType] = {}
        self._opaque: set[str] = set()
        self._doubtful_types: set[str] = set()
        self._problems = [self._problem(found) for found in unit.diagnostics if found.severity >= found.Error]

    def reply(self) -> Reply:
        declarations, record = [], None
        for cursor in self._unit.cursor.get_children():
            file, offset = self._place(cursor.location)
            if file is None:
                if is_error_record(cursor):
                    record = self._sound_record(cursor, 0, 0)  # From the stand-in for August's own header.
                continue
            doubtful = bool(self._problems) and self._is_doubtful(cursor, file, offset)
            if cursor.kind == CursorKind.FUNCTION_DECL:
                declarations.append(self._function(cursor, file, offset, doubtful))
                continue
            if doubtful:
                self._doubtful_types.add(cursor.spelling)
            if is_error_record(cursor):
                record = self._record(cursor, file, offset, doubtful)
        return Reply(tuple(declarations), record, frozenset(self._opaque), tuple(self._problems))

    def _place(self, location: Any) -> tuple[int | None, int]:
        """The file's number and the offset. Text from a macro is placed at the argument it came from, or the name."""
        file, offset = c_void_p(), c_uint()
        cindex.conf.lib.clang_getFileLocation(location, byref(file), None, None, byref(offset))
        if file.value not in self._files:
            found = re.fullmatch(TEXT_NAME, location.file.name) if location.file else None
            self._files[file.value] = int(found[1]) if found else None
        return self._files[file.value], offset.value

    def _problem(self, diagnostic: Any) -> Problem:
        try:
            message = _without_file_names(diagnostic.spelling)
        except UnicodeDecodeError:
            message = "an error whose text is not UTF-8"
        missing = re.match(r"'(.*)' file not found", message)
        conflict = re.match(r"conflicting types for '(.*)'", message)
        file, offset = self._place(diagnostic.location)
        return Problem(message, file, offset, missing[1] if missing else None, conflict[1] if conflict else None)

    def _is_doubtful(self, cursor: Any, file: int, offset: int) -> bool:
        text = self._texts[file]
        start = text.rfind(b";", 0, min(offset, cursor.extent.start.offset)) + 1
        end = text.find(b";", max(offset, cursor.extent.end.offset))
        nearby = range(start, len(text) + 1 if end < 0 else end + 1)
        touching = [found for found in self._problems if found.file == file and found.offset in nearby]
        # Each of two conflicting prototypes is understood, although Clang calls the second invalid.
        conflicts = [found for found in touching if found.conflicting and cursor.kind == CursorKind.FUNCTION_DECL]
        if any(not found.missing and found not in conflicts for found in touching):
            return True
        parts = islice(cursor.walk_preorder(), 1 if conflicts else 0, None)
        return any(
            cindex.conf.lib.clang_isInvalidDeclaration(part) or self._names_doubtful_type(part) for part in parts
        )

    def _names_doubtful_type(self, cursor: Any) -> bool:
        # `kind` raises for the kinds that the bindings do not know.
        is_reference = cursor._kind_id == CursorKind.TYPE_REF.value
        return is_reference and cursor.referenced.spelling in self._doubtful_types

    def _function(self, cursor: Any, file: int, offset: int, doubtful: bool) -> Declaration:
        function = cursor.type.get_canonical()
        lists_parameters = function.kind == TypeKind.FUNCTIONPROTO
        arguments = list(cursor.get_arguments())
        return Declaration(
            cursor.spelling,
            file,
            offset,
            self._type(cursor.result_type),
            tuple(self._type(argument.type) for argument in arguments),
            tuple(argument.spelling for argument in arguments),
            lists_parameters and function.is_function_variadic(),
            lists_parameters,
            cindex.conf.lib.clang_getFunctionTypeCallingConv(function) == _C_CONVENTION,
            doubtful,
        )

    def _type(self, written: Any) -> CType:
        spelling = written.spelling
        if spelling not in self._types:
            self._types[spelling] = CType(_without_file_names(spelling), self._plain(written.get_canonical()))
        return self._types[spelling]

    def _plain(self, canonical: Any, qualifiers: str = "") -> str:
        if canonical.kind in ARRAYS:
            # Clang keeps the qualifiers of an array's items on the array.
            return self._pointer_to(canonical.element_type, _qualifiers(canonical))
        if canonical.kind == TypeKind.POINTER:
            pointee = canonical.get_pointee()
            return self._pointer_to(pointee, _qualifiers(pointee)) + qualifiers.rstrip()
        if canonical.kind == TypeKind.ENUM:
            canonical = canonical.get_declaration().enum_type.get_canonical()
        name = re.sub(r"^(?:const |volatile )+", "", _without_file_names(canonical.spelling))
        if canonical.kind == TypeKind.RECORD and canonical.get_declaration().get_definition() is None:
            self._opaque.add(name)
        return qualifiers + name

    def _pointer_to(self, pointee: Any, qualifiers: str) -> str:
        inner = f"({pointee.spelling})" if pointee.kind in ARRAYS else self._plain(pointee, qualifiers)
        return inner + ("*" if inner.endswith("*") else " *")

    def _record(self, cursor: Any, file: int, offset: int, doubtful: bool) -> Record:
        canonical = cursor.type.get_canonical()
        definition = canonical.get_declaration().get_definition() if canonical.kind == TypeKind.RECORD else None
        if definition is None:
            return Record(self._plain(canonical), -1, 0, (), file, offset, doubtful)
        if self._problems and not doubtful:
            home, at = self._place(definition.location)
            doubtful = home is None or self._is_doubtful(definition, home, at)
        if doubtful:
            return Record(self._plain(canonical), -1, 0, (), file, offset, doubtful)
        return self._sound_record(cursor, file, offset)

    def _sound_record(self, cursor: Any, file: int, offset: int) -> Record:
        canonical = cursor.type.get_canonical()
        fields = tuple(self._fields(canonical, canonical, file))
        return Record(
            self._plain(canonical), canonical.get_size(), cursor.type.get_align(), fields, file, offset, False
        )

    def _fields(self, record: Any, outermost: Any, record_file: int) -> list[Field]:
        """The record's fields, including the members of anonymous structs and unions."""
        fields = []
        for member in record.get_fields():
            canonical = member.type.get_canonical()
            if not member.spelling.isidentifier():
                fields += self._fields(canonical, outermost, record_file) if canonical.kind == TypeKind.RECORD else []
                continue
            width = f" : {member.get_bitfield_width()}" if member.is_bitfield() else ""
            plain = _without_file_names(canonical.spelling) if canonical.kind in ARRAYS else self._plain(canonical)
            file, offset = self._place(member.location)
            field_type = CType(_without_file_names(member.type.spelling) + width, plain + width)
            byte_offset = outermost.get_offset(member.spelling) // 8
            fields.append(
                Field(member.spelling, field_type, byte_offset, record_file if file is None else file, offset)
            )
        return fields


def is_error_record(cursor: Any) -> bool:
    return bool(cursor._kind_id == CursorKind.TYPEDEF_DECL.value and cursor.spelling == ERROR_RECORD)


def _qualifiers(canonical: Any) -> str:
    present = (canonical.is_const_qualified(), canonical.is_volatile_qualified(), canonical.is_restrict_qualified())
    return "".join(
        word for word, is_there in zip(("const ", "volatile ", "restrict "), present, strict=True) if is_there
    )


def _without_file_names(text: str) -> str:
    return re.sub(rf" at {TEXT_NAME}:\d+:\d+", "", text) if "/files/" in text else text
