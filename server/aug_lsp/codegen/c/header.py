"""Prints descriptor entries as C declarations: for generated headers, hover, fixes and reproducers."""

import re
from collections.abc import Collection, Mapping, Sequence

from aug_lsp.contract.c_signatures import ERROR_FIELDS, ERROR_RECORD, Role, Signature, Slot, lower_entries
from aug_lsp.contract.entries import Entries

KEYWORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires restrict return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile
    wchar_t while xor xor_eq""".split()  # noqa: SIM905
)
"""The keywords of C and C++, since a header is read as both."""
TAKEN_NAMES = KEYWORDS | {"linux", "unix", "errno", "stdin", "stdout", "stderr", "complex", "noreturn", ERROR_RECORD}
_MAY_BE_A_MACRO_OR_TYPE = re.compile(r"_[A-Z_].*|[A-Z][A-Z\d_]+|.*_t")
_NAMES = {
    Role.INPUT: "{}",
    Role.INPUT_LENGTHS: "{}_lengths",
    Role.INPUT_LENGTH: "{}_length",
    Role.OUTPUT: "result",
    Role.OUTPUT_LENGTH: "result_length",
    Role.ERROR: "error",
    Role.RELEASED: "released",
    Role.RELEASED_LENGTH: "length",
}
_AUGUST_DECLARATIONS = """\
/* All that August's aug-native-abi-1.h declares, under its guard, so that either may be included first. */
#if !defined(AUG_NATIVE_ABI_1_H) && !defined(AUG_NATIVE_ERROR_V1_DEFINED)
#define AUG_NATIVE_ABI_1_H
#define AUG_NATIVE_ABI_VERSION 1
#define AUG_NATIVE_ERROR_MESSAGE_CAPACITY 512
{record}
uint8_t aug_native_cancelled_v1(void);
#endif"""
"""The second macro is the guard in headers that the first release generated."""


def prototype_text(signature: Signature, handles: Mapping[str, str]) -> str:
    """A prototype without its semicolon. `handles` maps resources to C types; any other keeps its August name."""
    return f"{signature.returns.type} {signature.symbol}({', '.join(parameter_texts(signature, handles)) or 'void'})"


def parameter_texts(signature: Signature, handles: Mapping[str, str], taken: Collection[str] = ()) -> list[str]:
    types = [slot_type(slot, handles) for slot in signature.params]
    return list(map(declarator, types, parameter_names(signature, types, taken)))


def parameter_names(signature: Signature, types: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """Names made of the labels, which hide none of the `types`, no keyword and nothing that is `taken`."""
    used = {*taken, *re.findall(r"\w+", " ".join(types))}
    names = []
    for slot in signature.params:
        name = _NAMES[slot.role].format(slot.label)
        name = f"arg_{name}_" if _MAY_BE_A_MACRO_OR_TYPE.fullmatch(name) else name
        while name in used or name in TAKEN_NAMES:
            name += "_" if name != "_" else "0"
        used.add(name)
        names.append(name)
    return names


def slot_type(slot: Slot, handles: Mapping[str, str]) -> str:
    resource = slot.resource or ""
    return slot.spelled(handles.get(resource) or resource.rpartition(".")[2])


def declarator(c_type: str, name: str) -> str:
    return c_type + name if c_type.endswith("*") or not name else f"{c_type} {name}"


def error_record_text(separator: str = "\n    ") -> str:
    fields = [re.sub(r"(\[.*|$)", rf" {name}\1;", c_type, count=1) for name, c_type, _ in ERROR_FIELDS]
    return f"typedef struct {{{separator}{separator.join(fields)}{separator[0]}}} {ERROR_RECORD};"


def august_declarations() -> str:
    return _AUGUST_DECLARATIONS.format(record=error_record_text())


def handle_typedef(name: str) -> str:
    return f"typedef struct {name} {name};"


def type_declarations(described: Entries, handles: Mapping[str, str]) -> list[str]:
    """Paragraphs that declare the error record and the handle types. C11 lets a second file declare them again."""
    has_errors = any(entry.status == "i32" for entry in described.functions)
    names = dict.fromkeys(handles[resource.identity] for resource in described.resources)
    return [
        august_declarations() if has_errors else "",
        "\n".join(handle_typedef(name) for name in names if name != "void"),
    ]


def header_text(described: Entries, package_name: str) -> str:
    """A header for C and C++ that stands alone. Raises ValueError for a descriptor that none can satisfy."""
    macro, handles = header_stem(package_name).upper(), handle_names(described, package_name)
    prototypes = [
        f"{macro}_EXPORT {shared_prototype(shared, handles)} {macro}_NOEXCEPT;"
        for shared in lower_entries(described).values()
    ]
    paragraphs = (
        f"/* The C side of native.abi.json. */\n#ifndef {macro}_H\n#define {macro}_H",
        "#include <stddef.h>\n#include <stdint.h>",
        f"#ifdef _WIN32\n#define {macro}_EXPORT __declspec(dllexport)\n#else\n"
        f'#define {macro}_EXPORT __attribute__((visibility("default")))\n#endif',
        f'#ifdef __cplusplus\n#define {macro}_NOEXCEPT noexcept\nextern "C" {{\n'
        f"#else\n#define {macro}_NOEXCEPT\n#endif",
        *type_declarations(described, handles),
        "\n".join(prototypes),
        "#ifdef __cplusplus\n}\n#endif",
        "#endif",
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def header_stem(package_name: str) -> str:
    """`aug_zlib` for `@scope/zlib` and for `aug-zlib`."""
    words = re.findall(r"[a-z\d]+", package_name.rpartition("/")[2].lower(), re.ASCII)
    stem = "_".join(["aug", *words[words[:1] == ["aug"] :]])
    # aug_native.h is the customary home of the error record.
    return f"{stem}_package" if stem in ("aug", "aug_native") else stem


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name.lstrip("_")).lower()


def handle_names(described: Entries, package_name: str) -> dict[str, str]:
    """An opaque struct for each resource, but `void` where one symbol has to take the handles of several."""
    stem, signatures = header_stem(package_name), lower_entries(described)
    untyped = {slot.resource for shared in signatures.values() if shared[1:] for one in shared for slot in one.params}
    handles, taken = {}, {*signatures, ERROR_RECORD}
    for resource in described.resources:
        name = f"{stem}_{snake_case(resource.name)}"
        while name in taken:
            name += "_handle"
        taken.add(name)
        handles[resource.identity] = "void" if resource.identity in untyped else name
    return handles


def shared_prototype(shared: list[Signature], handles: Mapping[str, str], *, for_header: bool = True) -> str:
    """The prototype that suits every entry with this symbol. Raises ValueError if there is none.

    A header needs the exact type of each released buffer. A mere caller can pass any of them as a `void *`.
    """

    def accepts(ours: Slot, theirs: Slot) -> bool:
        written, due = slot_type(ours, handles), slot_type(theirs, handles)
        if not for_header and theirs.role is Role.RELEASED and written == "void *":
            return True
        return written == due or (theirs.read_only and written == due.removeprefix("const "))

    def suits(candidate: Signature, other: Signature) -> bool:
        ours, theirs = (candidate.returns, *candidate.params), (other.returns, *other.params)
        return len(ours) == len(theirs) and all(map(accepts, ours, theirs))

    symbol = shared[0].symbol
    if symbol in KEYWORDS or symbol == ERROR_RECORD:
        raise ValueError(f"the symbol `{symbol}` is a reserved word in C or C++")
    for candidate in shared:
        if all(suits(candidate, other) for other in shared):
            return prototype_text(candidate, handles)
    raise ValueError(f"the entries that share the symbol `{symbol}` need different prototypes")
