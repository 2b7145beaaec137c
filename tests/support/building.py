"""A small package that is built from `sources`."""

from aug_lsp.build.builder import build
from aug_lsp.build.progress import Progress
from aug_lsp.build.recipe import PLAIN, recipe_for
from aug_lsp.project.snapshot import Snapshot
from support.projects import described, lay_out, write
from support.tools import require

SOURCES = 'sources = ["native/src/*.c"]\n'
COMMAND = 'build = "cc -shared -fPIC -Inative/include native/src/*.c -o out.so"\nlibrary = "out.so"\n'
COUNTER = """
--- src/api.aug
extern C _count() returns int

// >>> count()
// 42
count() returns int:
    unsafe:
        return _count()
--- src/export.aug
export count from api
--- native/include/base.h
#define BASE 40
--- native/src/count.c
#include <stdint.h>
#include "base.h"
int extra(void);
int64_t demo_count_v1(void) { return BASE + extra(); }
--- native/src/extra.c
int extra(void) { return 2; }
"""


def counter_package(root, settings=SOURCES):
    require("cc")
    root = lay_out(root, COUNTER, functions=[described("api._count", "i64", keys={"symbol": "demo_count_v1"})])
    if settings:
        write(root / "aug-lsp.toml", settings)
    return root


def built(root, variant=PLAIN):
    """The library, and the names of the files that were compiled or linked for it."""
    steps = []
    library = build(recipe_for(Snapshot(), root), variant, Progress(steps.append))
    return library, sorted(step.replace("/", " ").split()[-1] for step in steps)
