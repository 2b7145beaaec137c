"""A package whose library links to another one, with the cases that the editors' tests break and mend."""

import json
import subprocess

from support.projects import described, lay_out, write
from support.tools import require

COMPLAINT = "the shelf has no such book, although every row was searched from the left to the right end"
SHELF = """
--- src/api.aug
extern C _pages() returns int
extern C _open() returns int unless Missing
Missing(int code, string message) implements Error:
    pass
pages() returns int:
    unsafe:
        return _pages()
open() returns int:
    unsafe:
        return _open()
// >>> int left = pages()
// >>> left + 1
// 43

// >>> pages() * 2
// 84
test pages:
    when fresh:
        it "counts the spine":
            int turns = 0
            while turns < 0:
                pass
            assert(turns == 0)
        it "the book is new":
            int count = pages()
            assert(count == 42)
--- src/lost.aug
import open and Missing from api
test find:
    when lost:
        it "says why, in full":
            int found = 0
            try:
                found = open()
            catch Missing error:
                pass
            assert(found + 7 == 9)
find():
    pass
--- src/export.aug
export pages from api
"""
ADAPTER = f"""
#include <stdint.h>
#include <string.h>
typedef struct {{ int32_t code; uint32_t message_length; char message[512]; }} error;
int base(void);
int64_t demo_pages_v1(void) {{ return base() + 2; }}
int32_t demo_open_v1(int64_t *out, error *failure) {{
    strcpy(failure->message, "{COMPLAINT}");
    failure->message_length = strlen(failure->message);
    return failure->code = 4;
}}
"""


def shelf_package(root):
    """Its libshelf.so takes a number from deps/libbase.so, which no setting names."""
    functions = [described("api._pages", "i64"), described("api._open", "i64", "api.Missing")]
    root = lay_out(root, SHELF, functions=functions)
    rebuild_base(root, "return 40;")
    _compile(ADAPTER, root / "libshelf.so", f"-L{root}/deps", "-lbase", "-Wl,-rpath,$ORIGIN/deps")
    write(root / "aug-lsp.toml", 'library = "libshelf.so"\n')
    return root


def rebuild_base(root, body):
    _compile(f"int base(void) {{ {body} }}", root / "deps/libbase.so")


def store_consent(state_folder, root):
    consent = {"version": 1, "projects": {str(root): {"library": [str(root / "libshelf.so")]}}}
    write(state_folder / "aug-lsp/consent.json", json.dumps(consent))


def _compile(source, library, *flags):
    library.parent.mkdir(exist_ok=True)
    command = [require("cc"), "-shared", "-fPIC", "-xc", "-", "-o", library.with_suffix(".part"), *flags]
    subprocess.run(command, input=source, text=True, check=True)
    # In one step, so that no result is for half a library.
    library.with_suffix(".part").replace(library)
