"""A package that is built from `sources`. Its cases pass, but `_peek` crashes on a large number."""

from support.building import SOURCES
from support.projects import described, lay_out, write
from support.tools import require

PEEKING = """
--- src/api.aug
extern C _count() returns int
extern C _peek(int at) returns int

count() returns int:
    unsafe:
        return _count()
// >>> count()

// >>> _peek(at=1)
--- src/export.aug
export count from api
--- native/src/adapter.c
#include <stdint.h>
static int64_t *nowhere;
int64_t demo_count_v1(void) {
    return 42;
}
int64_t demo_peek_v1(int64_t at) {
    if (at > 100)
        return *nowhere;
    return at;
}
"""
# In place of `return 42;`, it leaks on each call.
LEAK = "void *malloc(unsigned long); return malloc(4000) ? 44 : 0;"
# Each is stopped after ten seconds, so only the user can end a run of them all within a test's patience.
ENDLESS_EXAMPLES = "// >>> while true { pass }\n\n" * 30


def peeking_package(root, settings=SOURCES):
    require("cc")
    functions = [described("api._count", "i64"), described("api._peek", "i64", at="i64")]
    root = lay_out(root, PEEKING, functions=functions)
    write(root / "aug-lsp.toml", settings)
    return root
