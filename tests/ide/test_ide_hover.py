import hashlib
import subprocess
from textwrap import dedent

import pytest

from aug_lsp.base.edits import Edit, apply_edits
from aug_lsp.ide.hover.hover import hover
from aug_lsp.ide.hover.page import Page
from aug_lsp.ide.inlay_hints import inlay_hints
from aug_lsp.project.snapshot import Snapshot
from support.editing import at, open_at, typing
from support.flow import lay_out_boxes
from support.projects import TENSOR, described, findings, lay_out, write
from support.tools import require

API, DESCRIPTOR, HEADER = TENSOR / "src/api.aug", TENSOR / "native.abi.json", TENSOR / "native/include/aug_torch.h"
BOOKS = """
    --- src/api.aug
    extern C resource Book
    error Failure(int code, string message)
    /** Binds two books.
     * @param size in pages
     * @deprecated use {@code _glue} */
    extern C _bind(
        own Book first,  // goes away
        borrow Book second,
        int size,
    ) returns string unless Failure
    extern C _count() returns int
    join(own Book first, borrow Book second, int size):
        unsafe:
            return _bind(first, second, size)
    count():
        unsafe:
            return _count()
    both(own Book first, borrow Book second) unless Failure {
        count()
        join(first, second, size=1)
    }
    pure_arithmetic():
        return 1
"""
ENTRIES = [
    described(
        "api._bind",
        {"kind": "utf8", "releaseLength": True},
        "api.Failure",
        first="consume api.Book",
        second="borrow api.Book",
        size={"kind": "i64", "minimum": 1},
    ),
    described("api._count", "i64", keys={"workerSafe": True}),
]


@pytest.fixture
def books(tmp_path):
    return lay_out(tmp_path, BOOKS, functions=ENTRIES, resources=["api.Book"])


def plain(place):
    return hover(*place).text.plain


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("‸extern C _bind", "_b‸ind"),
        ("extern C res‸ource", "resource B‸ook"),
        ("o‸wn Book first", "fi‸rst"),
        ("i‸nt size,", "int si‸ze,"),
        ("returns str‸ing", "_b‸ind"),
        ("un‸less", "_b‸ind"),
    ],
)
def test_the_other_words_of_a_native_declaration_stand_for_what_they_are_part_of(books, word, name):
    api = books / "src/api.aug"
    assert plain(at(api, word)) == plain(at(api, name))
    assert hover(*at(api, "goes a‸way")) is None


def test_an_extern_in_full(books):
    assert hover(*at(books / "src/api.aug", "return _b‸ind")).text.markdown == dedent("""\
        ```augscript
        extern C _bind(own Book first, borrow Book second, int size) returns string unless Failure
        ```

        Binds two books.

        `size`: in pages

        Deprecated: use `_glue`

        - C may change `second` during the call; the caller keeps it.
        - C takes over `first`, even if the call fails; the caller cannot use it again.
        - August copies the result and frees C's buffer with `demo_utf8_release_v1`, which is given its length.
        - `size` must be at least 1; otherwise the call throws `Failure` without reaching C.
        - Throws `Failure` when C returns a status other than 0.
        - Runs on the calling thread, which must not be a worker.

        ```c
        int32_t demo_bind_v1(
            Book *first,
            Book *second,
            int64_t size,
            void **result,
            uint64_t *result_length,
            aug_native_error_v1 *error);
        ```

        - Declaration: Verified against `src/api.aug`, line 6.
        - Descriptor: `native.abi.json`, line 15.
        - Header: None was found.
        - Source: No definition was found.
        - Library: None was read.""")


def test_a_wrapper_in_full(books):
    assert plain(at(books / "src/api.aug", "\n‸join(")) == dedent("""\
        join(own Book first, borrow Book second, int size) returns string

        - Takes over `first`; the caller cannot use it again.
        - May change `second`; the caller keeps it.
        - `size` must be at least 1, as `_bind` requires.
        - Can throw `Failure`.
        - Reaches `demo_bind_v1` in C.
        - Not safe on a worker: `_bind` is not `workerSafe`.""")


@pytest.mark.parametrize(
    ("file", "marked", "piece"),
    [
        ("src/api.aug", "\n‸count(", "Safe to call on a worker."),
        ("src/api.aug", "C ‸_count", "which may be a worker"),
        ("src/api.aug", "int ‸size,", "in pages\n\n`size` must be at least 1"),
        ("src/api.aug", "‸size=1", "as `_bind` requires"),
        ("src/api.aug", "resource ‸Book", "Taken over by `_bind`"),
        ("src/api.aug", "unless ‸Failure", "Thrown by `_bind`"),
        ("src/api.aug", "int ‸code", "A field of `Failure`"),
        ("native.abi.json", '‸"_bind"', "Binds two books."),
        ("native.abi.json", "‸demo_bind_v1", "Binds two books."),
        ("native.abi.json", "‸demo_utf8_release_v1", "void demo_utf8_release_v1(void *released, uint64_t length);"),
        ("native.abi.json", "api.‸Failure", "Thrown by"),
        ("native.abi.json", "‸consume", "C takes it over"),
        ("native.abi.json", '"‸ownership"', "- `borrow`: C may change it"),
        ("native.abi.json", '"‸first"', "own Book first"),
        ("aug-package.json", '"‸bindingsSha256"', "SHA-256 of the descriptor"),
    ],
)
def test_each_kind_of_thing(books, file, marked, piece):
    assert piece in plain(at(books / file, marked))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("both).g‸et(", "get(int index) returns float unless IndexError"),
        ("bool ‸refused", "bool refused"),
        ("// >>> sum(tensor=‸t)", "own Tensor t\n\nReleased when its block ends, unless it is moved first."),
        ("from ‸bindings", "`src/bindings.aug` offers `Tensor`."),
    ],
)
def test_locals_built_ins_and_modules(marked, expected):
    assert plain(at(API, marked)) == expected


@pytest.mark.parametrize("declared", ["own Box kept", "Box kept", "kept"])
def test_a_local_that_is_set_from_a_call_is_shown_as_owned(tmp_path, declared):
    root = lay_out_boxes(tmp_path, f"top() {{ {declared} = open(); size(box=kept) }}")
    assert findings(root) == []
    assert plain(at(root / "src/use.aug", "box=‸kept")).startswith("own Box kept\n\nReleased when its block ends")


@pytest.mark.parametrize("marked", ["uns‸afe", "Copies the ‸values", "‸float> values) returns own Tensor:"])
def test_nothing_for_keywords_and_comments(marked):
    assert hover(*at(API, marked)) is None


def test_all_three_sides_show_one_contract():
    shown = {plain(at(path, marked)) for path, marked in
             [(API, "C ‸_sum"), (DESCRIPTOR, '"‸_sum"'), (HEADER, "‸aug_torch_tensor_sum_v1")]}  # fmt: skip
    line = HEADER.read_text().partition("aug_torch_tensor_sum_v1")[0].count("\n") + 1
    (text,) = shown
    assert f"Verified against `native/include/aug_torch.h`, line {line}." in text


def test_what_disagrees_is_not_passed_off_as_verified():
    snapshot, *_ = typing(HEADER, "aug_torch_tensor_sum_v1(", "aug_torch_tensor_sum_v1(int extra, ‸")
    assert "but not verified there" in plain((snapshot, *at(API, "C ‸_sum")[1:]))
    assert "differs from its descriptor entry" in plain(typing(API, "C _sum(Tensor", "C ‸_sum(own Tensor"))
    assert "thread" not in plain(typing(DESCRIPTOR, '"_tensor",', '"‸_tensor", "workerSafe": 3,'))


def test_an_entry_without_a_declaration_shows_the_one_that_is_due():
    assert plain(typing(DESCRIPTOR, '"_sum"', '"‸_total"')).startswith("extern C _total(Tensor tensor) returns float")


def test_a_library_is_named_with_its_digest(books):
    source = write(books / "count.c", "long demo_count_v1(void) { return 0; }\n")
    library = books / "libdemo.so"
    target = ["--target=x86_64-unknown-linux-gnu", "-fuse-ld=lld", "-nostdlib"]
    subprocess.run([require("clang"), *target, "-shared", "-o", library, source], check=True)
    write(books / "aug-lsp.toml", 'library = "libdemo.so"\n')
    text = plain(at(books / "src/api.aug", "C ‸_count"))
    assert "Exported by `libdemo.so` (" in text
    assert hashlib.sha256(library.read_bytes()).hexdigest() in text
    assert "Not found in `libdemo.so`." in plain(at(books / "src/api.aug", "C ‸_bind"))
    write(library, library.read_bytes()[:100])
    assert "libdemo.so" not in plain(at(books / "src/api.aug", "C ‸_count"))


def test_a_doc_comment_stays_text(tmp_path):
    doc = "# Not <b>bold</b> *nor* [a](command:x) _linked_, a_b &amp; `kept`\n\n1. ``` \x1b"
    markdown = hover(*open_at(tmp_path, f"--- api.aug\n/** {doc} */\n‸f():\n  pass\n")).text.markdown
    assert "\\# Not \\<b>bold\\</b> \\*nor\\* \\[a\\](command:x) \\_linked\\_, a_b \\&amp; `kept`" in markdown
    assert "1\\. \\`\\`\\` \ufffd" in markdown


def test_code_cannot_close_its_fence():
    assert Page().code("c", "a\n```\nb").text().markdown == "````c\na\n```\nb\n````"


def test_hints_stand_in_the_headers_of_wrappers(books):
    path = books / "src/api.aug"
    hints = inlay_hints(Snapshot(), path, 0, 10**6)
    text = apply_edits(path.read_bytes(), [Edit(path, hint.offset, hint.offset, f" ⟨{hint.label}⟩") for hint in hints])
    assert [line for line in text.decode().splitlines() if "⟨" in line] == [
        "join(own Book first, borrow Book second, int size) ⟨unless Failure⟩: ⟨→ demo_bind_v1, not worker-safe⟩",
        "count(): ⟨→ demo_count_v1, worker-safe⟩",
        "both(own Book first, borrow Book second) unless Failure { ⟨→ 2 C functions, not worker-safe⟩",
    ]
    assert inlay_hints(Snapshot(), path, hints[2].offset - 5, hints[2].offset + 5) == [hints[2]]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("return List<int>(1).len‸gth()", "length() returns int"),
        ("return Li‸st<int>(1)", "List(T items…) returns List<T>"),
        ("return HttpResponse(body=1).bo‸dy", "int body"),
        ('pa‸ir = Tuple<int, string>(1, "a")', "Tuple<int, string> pair"),
        ("n = 3.0\n        return n.isFin‸ite()", "isFinite() returns bool"),
        ("n = 3\n        return n.isFin‸ite()", None),
    ],
)
def test_built_ins(typed, shown):
    found = hover(*typing(API, "return _sum(tensor)", typed))
    assert (found and found.text.plain) == shown
