"""A package with handles, buffers and scalars, and an adapter for it that includes no header of the package."""

from support.native_side import LINUX, set_targets
from support.projects import described, lay_out

SOURCE = "native/src/adapter.c"
ADAPTER = """\
#include <stdint.h>
typedef struct { int32_t code; uint32_t message_length; unsigned char message[512]; } aug_native_error_v1;
typedef struct book { int64_t pages, marks; } book;
typedef struct pen { int64_t ink; } pen;
int64_t demo_scale_v1(int64_t count, double factor) { return 1; }
int32_t demo_open_v1(const void *title, uint64_t size, book **out, aug_native_error_v1 *error) { return 2; }
int32_t demo_mark_v1(const book *in, const pen *with, int64_t *page, aug_native_error_v1 *failure) { return 3; }
void demo_book_release_v1(book *old) {}
void demo_pen_release_v1(pen *dry) {}
"""
_AUGUST = """
--- src/api.aug
extern C resource Book
extern C resource Pen
DemoError(int code, string message) implements Error:
    pass
extern C _scale(int count, float factor) returns int
extern C _open(string title) returns own Book unless DemoError
extern C _mark(Book book, Pen pen) returns int unless DemoError
"""


def books(root, *targets):
    def handle(name):
        return {"kind": "resource", "resource": f"api.{name}", "ownership": "read"}

    functions = [
        described("api._scale", "i64", count="i64", factor="f64"),
        described("api._open", handle("Book"), "api.DemoError", title="utf8"),
        described("api._mark", "i64", "api.DemoError", book=handle("Book"), pen=handle("Pen")),
    ]
    root = lay_out(root, _AUGUST, functions=functions, resources=["api.Book", "api.Pen"])
    set_targets(root, *targets or [LINUX])
    return root


DRIFTS = [
    # The right text, the wrong one, and what is underlined.
    ("int64_t count", "int32_t count", "int32_t count"),
    ("double factor", "float factor", "float factor"),
    ("double factor", "int64_t factor", "int64_t factor"),
    ("int64_t demo_scale", "int32_t demo_scale", "int32_t"),
    ("int64_t count, double factor", "double factor, int64_t count", "double factor"),
    ("double factor", "double factor, int spare", "int spare"),
    ("const void *title, uint64_t size", "uint64_t size, const void *title", "uint64_t size"),
    ("const void *title", "const double *title", "const double *title"),
    ("int64_t *page", "int32_t *page", "int32_t *page"),
    ("int64_t *page", "int64_t page", "int64_t page"),
    ("book **out", "book *out", "book *out"),
    ("const book *in, const pen *with", "const pen *with, const book *in", "const pen *with"),
    ("aug_native_error_v1 *failure", "int32_t *failure", "int32_t *failure"),
]
HARMLESS = [
    ("int64_t count", "const long long count"),
    ("uint64_t size", "int64_t size"),
    ("uint64_t size", "size_t size"),
    ("const void *title", "const char title[]"),
    ("const void *title", "unsigned char *__restrict title"),
    ("const book *in", "book *const in"),
    ("const book *in", "void *in"),
    ("const book *in", "uintptr_t in"),
    ("book **out", "void **out"),
    ("aug_native_error_v1 *failure", "void *failure"),
    ("int64_t *page", "volatile uint64_t *page"),
]
