"""The C side of a descriptor: the prototypes that the header lacks, and stubs for the symbols that nothing defines."""

import os
import re
from collections import Counter
from fnmatch import fnmatchcase
from itertools import chain, count
from pathlib import Path

from aug_lsp.base.edits import Edit, insert
from aug_lsp.base.text import Source
from aug_lsp.codegen.august import append_line
from aug_lsp.codegen.c import header
from aug_lsp.codegen.c.header_edits import Place, place_at_the_end, places_below_prototypes, words_after
from aug_lsp.codegen.c.stubs import SUPPORT_HEADER, Stub, consumed_handles, stub, support_header_text, support_names
from aug_lsp.contract.c_signatures import ERROR_RECORD, Role, Signature, lower_entries
from aug_lsp.contract.entries import Entries
from aug_lsp.contract.header.text import find_word, includes_in, without_comments
from aug_lsp.project.headers import header_files
from aug_lsp.project.layout import NATIVE_FOLDER, PUBLIC_FOLDER
from aug_lsp.project.native import package_name
from aug_lsp.project.native_code import code_files
from aug_lsp.project.packages import Package
from aug_lsp.project.settings import settings
from aug_lsp.project.snapshot import Snapshot, exists, read, read_or_empty
from aug_lsp.project.sources import CPP_SUFFIXES
from aug_lsp.semantics.native.definitions import defining_files
from aug_lsp.semantics.native.headers.report import header_report

SOURCE_FOLDER = f"{NATIVE_FOLDER}/src"
_CPP_SUFFIXES = (*CPP_SUFFIXES, ".mm")
_SOURCE_SUFFIXES = (".c", ".m", *_CPP_SUFFIXES)
_OTHER_LANGUAGES = {".rs": "Rust", ".zig": "Zig"}
_FROM_THE_C_LIBRARY = frozenset({"free"})


class AdapterWriter:
    """Adds to the header and the adapter, and changes nothing that they have.

    `described` may have entries that the descriptor's file does not have yet.
    """

    def __init__(self, snapshot: Snapshot, package: Package, described: Entries) -> None:
        self._snapshot, self._root, self._described = snapshot, package.root, described
        self._name = package_name(snapshot, package.root)
        self._report = header_report(snapshot, package)
        self._handles = header.handle_names(described, self._name) | self._report.handles
        self.remarks: list[str] = []
        self.failures: list[str] = []
        self._signatures = {
            symbol: shared for symbol, shared in lower_entries(described).items() if symbol not in _FROM_THE_C_LIBRARY
        }
        self._prototypes = self._printable_prototypes()
        self._place = self._header_place(package)
        self._header = self._place.source.path if self._place else self._usual_header()
        self._definitions = defining_files(snapshot, self._root, self._signatures)
        languages = (_OTHER_LANGUAGES.get(path.suffix) for path in self._definitions.values())
        self._other_language = next(filter(None, languages), None)
        self._source = self._source_for_stubs()
        self._unstubbed = [symbol for symbol in self._prototypes if self._needs_stub(symbol)]
        is_new = bool(self._unstubbed) and not exists(snapshot, self._source)
        globs = settings(snapshot, self._root).sources
        if is_new and not any(fnmatchcase(f"{SOURCE_FOLDER}/{self._source.name}", glob) for glob in globs):
            self.remarks.append(f"the library's build has to compile {SOURCE_FOLDER}/{self._source.name}")

    def edits(self) -> list[Edit]:
        return [*self._header_edits(), *self._source_edits()]

    def as_one_file(self) -> str:
        """The stubs with all that they need, as a C file that compiles beside the adapter. Empty if there are none."""
        stubs = self._stubs(is_cpp=False)
        if not stubs:
            return ""
        if self._place is None:
            top = [header.header_text(self._described, self._name).rstrip()]
        else:
            top = [f"#include {self._header_include()}", *(edit.text.strip() for edit in self._header_edits())]
        needs = _includes_of(stubs)
        parts = (support_header_text().rstrip() if SUPPORT_HEADER in name else f"#include {name}" for name in needs)
        return "\n\n".join([*top, *parts, *(one.text for one in stubs)]) + "\n"

    def _printable_prototypes(self) -> dict[str, str]:
        prototypes = {}
        for symbol, shared in self._signatures.items():
            try:
                prototypes[symbol] = header.shared_prototype(shared, self._handles)
            except ValueError as reason:
                self.failures.append(f"`{symbol}`: {reason}")
        return prototypes

    def _usual_header(self) -> Path:
        return self._root / PUBLIC_FOLDER / f"{header.header_stem(self._name)}.h"

    def _header_place(self, package: Package) -> Place | None:
        """Where new prototypes go. None if the package has no header yet."""
        if found := next(places_below_prototypes(self._report), None):
            return found[0]
        paths = (*self._report.headers, *header_files(self._snapshot, package).named, self._usual_header())
        sources = (read(self._snapshot, path) for path in paths)
        return next((place_at_the_end(source) for source in sources if isinstance(source, Source)), None)

    def _header_edits(self) -> list[Edit]:
        if self._place is None:
            if not self._prototypes or self.failures:
                return []
            return [Edit(self._header, 0, 0, header.header_text(self._described, self._name))]
        source = self._place.source
        absent = [symbol for symbol in self._prototypes if not self._is_in_a_header(symbol)]
        slots = [slot for symbol in absent for slot in self._signatures[symbol][0].params]
        resources = filter(None, (slot.resource for slot in slots))
        handles = (self._handles[resource] for resource in resources if resource not in self._report.handles)
        types = [header.handle_typedef(name) for name in dict.fromkeys(handles) if not find_word(source.data, name)]
        if any(slot.role is Role.ERROR for slot in slots) and not self._has_error_record(source):
            types.insert(0, header.august_declarations())
        return [self._place.declare([self._prototypes[symbol] for symbol in absent], types)] if absent else []

    def _is_in_a_header(self, symbol: str) -> bool:
        assert self._place is not None
        report = self._report
        return (
            symbol in report.prototypes or symbol in report.mentions or bool(find_word(self._place.source.data, symbol))
        )

    def _has_error_record(self, source: Source) -> bool:
        seen = any(found.error_type for each in self._report.prototypes.values() for found in each)
        return seen or find_word(source.data, ERROR_RECORD) is not None

    def _source_for_stubs(self) -> Path:
        """The source that defines the most symbols and can take more, else a new one."""
        defined = Counter(self._definitions.values())
        for path in sorted(code_files(self._snapshot, self._root), key=lambda path: -defined[path]):
            if (defined[path] or path.stem in ("adapter", "stubs")) and self._can_take_stubs(path):
                return path
        names = chain(["adapter", "stubs"], (f"stubs{number}" for number in count(2)))
        stems = {path.stem for path in code_files(self._snapshot, self._root)}
        return self._root / SOURCE_FOLDER / f"{next(name for name in names if name not in stems)}.c"

    def _can_take_stubs(self, path: Path) -> bool:
        """Whether it includes the header, and has no helper of its own that the support header would define again."""
        code = without_comments(read_or_empty(self._snapshot, path).data)
        included = {Path(include.name).name for include in includes_in(code)}
        has_clash = SUPPORT_HEADER not in included and any(find_word(code, name) for name in support_names())
        is_ours = path.suffix in _SOURCE_SUFFIXES and path.is_relative_to(self._root)
        return is_ours and self._end_of_header_include(code) is not None and not has_clash

    def _end_of_header_include(self, code: bytes) -> int | None:
        name = re.escape(os.fsencode(self._header.name))
        found = re.search(rb'#[ \t]*(?:include|import)[ \t]*["<](?:[^\n]*/)?%b[">]' % name, code)
        return found.end() if found else None

    def _needs_stub(self, symbol: str) -> bool:
        if symbol in self._definitions:
            return False
        if self._other_language:
            self.failures.append(f"`{symbol}`: the adapter is written in {self._other_language}; define it there")
        elif (
            symbol in self._report.prototypes
            and symbol not in self._report.agreeing
            and symbol in self._report.signatures
        ):
            self.failures.append(f"`{symbol}`: its prototype is not what the descriptor calls for; mend that first")
        elif self._declaration_misfits(self._signatures[symbol][0]):
            self.failures.append(f"`{symbol}`: its prototype has other parameters than its `extern C` line")
        else:
            return True
        return False

    def _declaration_misfits(self, signature: Signature) -> bool:
        declared = self._report.prototypes.get(signature.symbol, ())
        return any(len(found.declaration.params) != len(signature.params) for found in declared)

    def _stubs(self, is_cpp: bool) -> list[Stub]:
        stubs, consumed = [], consumed_handles(self._described)
        for symbol in self._unstubbed:
            declared = next(iter(self._report.prototypes.get(symbol, ())), None)
            suffix = self._place.after if self._place else ""
            if declared is not None:
                suffix = words_after(declared)
            shared = self._signatures[symbol]
            signature = next(
                one for one in shared if header.prototype_text(one, self._handles) == self._prototypes[symbol]
            )
            declaration = declared.declaration if declared else None
            stubs.append(
                stub(signature, consumed.get(symbol, {}), self._handles, declaration, suffix if is_cpp else None)
            )
        return stubs

    def _source_edits(self) -> list[Edit]:
        stubs = self._stubs(is_cpp=self._source.suffix in _CPP_SUFFIXES)
        if not stubs or (self._place is None and self.failures):
            return []
        source, support = read_or_empty(self._snapshot, self._source), self._source.with_name(SUPPORT_HEADER)
        definitions, needs = "\n\n".join(one.text for one in stubs), _includes_of(stubs)
        edits = []
        if f'"{SUPPORT_HEADER}"' in needs and not exists(self._snapshot, support):
            edits.append(Edit(support, 0, 0, support_header_text()))
        if not exists(self._snapshot, self._source):
            includes = "".join(f"#include {name}\n" for name in (self._header_include(), *needs))
            return [*edits, insert(source, 0, f"{includes}\n{definitions}\n")]
        code = without_comments(source.data)
        present = {include.name for include in includes_in(code)}
        own = self._end_of_header_include(code) or 0
        if added := "".join(f"\n#include {name}" for name in needs if name[1:-1] not in present):
            edits.append(insert(source, source.line_end(own), added))
        return [*edits, append_line(source, f"\n{definitions}")]

    def _header_include(self) -> str:
        public = self._root / PUBLIC_FOLDER
        start = public if self._header.is_relative_to(public) else self._source.parent
        return f'"{Path(os.path.relpath(self._header, start)).as_posix()}"'


def _includes_of(stubs: list[Stub]) -> list[str]:
    """What the stubs need. The support header includes the standard headers itself."""
    needs = sorted({name for one in stubs for name in one.includes})
    return [name for name in needs if SUPPORT_HEADER in name] or needs
