"""A package of one function, `act(how)`, whose library is given as C, C++ or Rust text."""

import subprocess

from aug_lsp.project.snapshot import Snapshot, read_or_empty
from support.projects import described, lay_out, write
from support.running import run_code
from support.tools import require

API = """\
error Failure(int code, string message)
extern C act(int how) returns int
extern C text() returns string unless Failure

subject() returns int:
    return 1

test subject:
    when called:
        it calmly:
            unsafe:
                assert(act(how=0) == 0)
        it badly:
            unsafe:
                assert(act(how=1) != 7)
"""


def package(root, name, code):
    """Returns the root. The source is `native/NAME`."""
    functions = [described("api.act", "i64", how="i64"), described("api.text", "utf8", "api.Failure")]
    root = lay_out(root, functions=functions)
    write(root / "src/api.aug", API)
    write(root / "native" / name, code)
    return root


def built(root, name, code, compiler, *flags):
    """The package, with its library built from the root and named in its settings."""
    root = package(root, name, code)
    kind = ["--crate-type=cdylib"] if compiler == "rustc" else ["-shared", "-fPIC", "-w"]
    subprocess.run([require(compiler), *kind, *flags, f"native/{name}", "-o", "libdemo.so"], cwd=root, check=True)
    write(root / "aug-lsp.toml", 'library = "libdemo.so"\ntimeout = 60\n')
    return root


def crash_of(root, code):
    (finding,) = run_code(root / "src/api.aug", code).findings
    assert finding.code == "eval/crash", finding
    return finding


def native_notes(finding):
    """Each note outside August, as its message and the comment that ends its line."""
    notes = []
    for note in finding.related:
        if note.location.path.suffix != ".aug":
            lines = read_or_empty(Snapshot(), note.location.path).lines
            notes.append((note.message, lines.text(lines.line_at(note.location.start)).rpartition("// ")[2]))
    return notes
