"""A small native package for the rules about uses: a `Box` that is opened, read, filled and closed."""

import re
import textwrap

from support.projects import check, described, lay_out

SAFE = {"workerSafe": True}
FAILS = "api.BoxError"
ENTRIES = [
    described("api._open", "api.Box", FAILS, SAFE),
    described("api._size", "i64", None, SAFE, box="api.Box"),
    described(
        "api._fill", "void", FAILS, SAFE, box="borrow api.Box", count={"kind": "i64", "minimum": 1, "maximum": 9}
    ),
    described("api._close", "void", None, SAFE, box="consume api.Box"),
    described("api._ship", "void", FAILS, SAFE, box="consume api.Box"),
    described("api._clock", "i64", None, None, zone={"kind": "i32", "maximum": 24}),
]
API = """
--- src/api.aug
extern C resource Box
error BoxError(int code, string message)
extern C _open() returns own Box unless BoxError
extern C _size(Box box) returns int
extern C _fill(borrow Box box, int count) unless BoxError
extern C _close(own Box box)
extern C _ship(own Box box) unless BoxError
extern C _clock(c_int zone) returns int
open() returns own Box { unsafe { return _open() } }
size(Box box) returns int { unsafe { return _size(box) } }
fill(borrow Box box, int count) { unsafe { _fill(box, count) } }
close(own Box box) { unsafe { _close(box) } }
ship(own Box box) { unsafe { _ship(box) } }
clock(c_int zone) returns int { unsafe { return _clock(zone) } }
"""
PACKAGE = {"functions": ENTRIES, "resources": ["api.Box"]}


def with_boxes(code):
    """`code` is src/use.aug, which imports the whole package, and may go on to further files."""
    return f"{API}--- src/use.aug\nimport everything from api\n{textwrap.dedent(code).lstrip()}"


def check_use(code, **options):
    return check(with_boxes(code), **PACKAGE, **options)


def check_twins(code, wrong, right, **options):
    """The marked findings appear, and are all gone once `wrong` is replaced with `right`."""
    found = check_use(code, **options)
    unmarked = "".join(line for line in textwrap.dedent(code).splitlines(True) if "^ " not in line)
    assert found
    assert wrong in unmarked
    check_use(unmarked.replace(wrong, right))
    return found


def lay_out_boxes(root, code):
    return lay_out(root, with_boxes(code), **PACKAGE)


def notes(finding):
    return [note.message for note in finding.related]


def check_marked(declarations, line):
    """Checks one line whose finding, if it has one, is written `[[text|code]]`."""
    found = re.search(r"\[\[(.+?)\|(.+?)\]\]", line)
    if found is None:
        return check_use(f"{declarations}{line}\n")
    text, finding = found.groups()
    carets = f"#{' ' * (found.start() - 1)}{'^' * len(text)} {finding}"
    return check_use(f"{declarations}{line[: found.start()]}{text}{line[found.end() :]}\n{carets}\n")
