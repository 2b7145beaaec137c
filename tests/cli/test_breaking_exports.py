"""`aug-lsp breaking`, on what export.aug offers, and `--semver`."""

import json
import re

import pytest

from aug_lsp.project.packages import enclosing_package
from aug_lsp.project.snapshot import Snapshot
from aug_lsp.rules.breaking.exports import EXPORTED, export_breaks
from aug_lsp.rules.breaking.offer import Offer
from aug_lsp.rules.breaking.versions import announces_break
from aug_lsp.rules.catalogue import page
from support.projects import copy_example, edit, write
from support.tools import git, run_cli

COMMON = """
error Oops(int code)
interface Named { name() returns string }
interface Sized { size() returns int { return 0 } }
Box() implements Named { name() returns string { return "box" } }
record Point(int x)
_fail() { throw Oops(code=1) }
"""


def package(root, api, version="1.2.0", **keys):
    manifest = {"format": 1, "name": "demo", "version": version, "compiler": "1.0.0", "source": "src", **keys}
    write(root / "aug-package.json", json.dumps(manifest))
    write(root / "src/api.aug", api + COMMON)
    write(root / "src/export.aug", "export f from api\n")
    return root.resolve()


def compared(*roots):
    snapshot = Snapshot()
    offers = (Offer(snapshot, enclosing_package(snapshot, root)) for root in roots)
    return [item.message for item in export_breaks(*offers, old_is_file=True)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("f(int a, int b) { pass }", "f(int b, int a, int c = 1, optional int d) { pass }", None),
        ("f(int a, Box b, string c) { pass }", "f(float a, Named b, optional string c) { pass }", None),
        ("f(own Box b) { _fail() }", "f(Box b) { return 1 }", None),
        ("f<T>(T a) returns T { return a }", "f<U>(U a) returns U { return a }", None),
        ("f() returns optional int { return 1 }", "f() { return 1 }", None),
        ("f() unless Error { pass }", "f() { _fail() }", None),
        ("f(int a) returns int { return a }", "g(int a) returns int { return a }\nforward f to g", None),
        ("f(int _a) implements Sized { _b() { pass } }", "f(int _a) implements Sized { c() { pass } }", None),
        ("interface f { a() }", "interface f { a()\n b() { pass } }", None),
        ("f() implements Sized { pass }", "f() implements Error { size() returns int { return 1 } }", None),
        ("interface I { a() }\nf(I i) { pass }", "interface I { a()\n b() }\nf(I i) { pass }", None),
        ("f() { pass }", "g() { pass }", "`f` is no longer exported"),
        ("f() { pass }", "f(int a) { pass }", "the new required parameter `a`"),
        ("f(int a = 1) { pass }", "f(int a) { pass }", "`a` is now required"),
        ("f(int a) { pass }", "f() { pass }", "the parameter `a` was removed"),
        ("f(int a) { pass }", "f(int b) { pass }", "the label `a` is now `b`"),
        ("f(float a) { pass }", "f(int a) { pass }", "`a` was `float` and is now `int`"),
        ("f(optional int a) { pass }", "f(int a = 1) { pass }", "`a` was `optional int`"),
        ("f(List<Box> a) { pass }", "f(List<Point> a) { pass }", "is now `List<Point>`"),
        ("f(Box a) { pass }", "f(borrow Box a) { pass }", "was only read and is now `borrow`"),
        ("f(borrow Box a) { pass }", "f(own Box a) { pass }", "was `borrow` and is now `own`"),
        ("f() returns Box { return Box() }", "f() returns own Box { return Box() }", "its result is now `own`"),
        ("f() { return 1 }", "f() { return 1.5 }", "it returned `int` and now returns `float`"),
        ("f() { pass }", "f() { _fail() }", "it can now raise `Oops`"),
        ("f() { pass }", "f(resolve Named n) { pass }", "it now resolves `Named`"),
        ("f(int a) { pass }", "f<T>(int a) { pass }", "it had 0 type parameters and now has 1"),
        ("f(int a) { pass }", "record f(int a)", "it was a function and is now a record"),
        ("record f(int a)", "record f(int a) { initialize { _fail() } }", "it can now raise `Oops`"),
        ("f(mutable int a) implements Sized { pass }", "f(int a) implements Sized { pass }", "no longer `mutable`"),
        ("f(int a) implements Sized { pass }", "f(int _a) implements Sized { pass }", "field `a` was removed"),
        ("f() implements Sized { a() { pass } }", "f() implements Sized { pass }", "method `a` was removed"),
        ("f() implements Sized, Error { pass }", "f() implements Sized { pass }", "no longer implements `Error`"),
        ("interface f { a() }", "interface f { a()\n b() }", "must now define `b`"),
        ("interface f { a(int n) }", "interface f { a(float n) }", "in `a`, `n` was `int`"),
        ("record A()\nchoice f from A and Point", "record A()\nrecord B()\nchoice f from A and B and Point", "`B`"),
        ("record R(int _a)\nf(R r) { pass }", "record R(int _a, int b)\nf(R r) { pass }", None),
        ("record R(int a)\nf() { return R(a=1) }", "record R(int b)\nf() { return R(b=1) }", "field `a` was removed"),
        ("f(Absent a) { pass }", "f(int a) { pass }", "`f` could not be compared in full"),
        ("f(int a) { pass }", "f(int a b c) { pass }", "`f` could not be compared in full"),
    ],
)
def test_each_change_to_an_export(tmp_path, old, new, expected):
    found = compared(package(tmp_path / "old", old), package(tmp_path / "new", new))
    assert [expected in message for message in found] == [True] if expected else found == [], found


def test_a_declaration_may_move_but_its_exported_path_may_not(tmp_path):
    old, new = package(tmp_path / "old", "f(Point p) { pass }"), package(tmp_path / "new", "")
    write(new / "src/other.aug", "import Point from api\nf(Point p) { pass }")
    write(new / "src/export.aug", "export f from other\n")
    assert compared(old, new) == []
    write(old / "src/export.aug", "export folder inner\n")
    write(old / "src/inner/export.aug", "export f from api\n")
    write(old / "src/inner/api.aug", "f() { pass }")
    assert compared(old, new) == ["`inner.f` is no longer exported"]


def test_the_manuals_example(tmp_path):
    bad, good = re.findall(r"(?m)^[-+](sum.*)", page(EXPORTED))
    for name, header in (("bad", bad), ("good", good)):
        edit(copy_example(tmp_path / name) / "src/api.aug", "\nsum(Tensor tensor)", f"\n{header}")
    old = copy_example(tmp_path / "old")
    assert [len(compared(old, tmp_path.resolve() / name)) for name in ("bad", "good")] == [1, 0]


@pytest.mark.parametrize(
    ("old", "enough", "too_little"),
    [
        ("1.2.3", "2.0.0 2.0.0-rc.1 10.0.0", "1.2.3 1.3.0 0.9.0"),
        ("0.3.1", "0.4.0 1.0.0", "0.3.2 0.2.0"),
        ("0.0.3", "0.0.4", "0.0.3"),
        ("2.0.0-rc.1", "2.0.0-rc.2 2.0.0", "2.0.0-rc.1 1.9.0"),
    ],
)
def test_which_versions_announce_a_break(old, enough, too_little):
    assert [new for new in f"{enough} {too_little}".split() if announces_break(old, new)] == enough.split()


def test_a_revision_is_compared_through_its_dependencies_and_passes_under_a_new_version(tmp_path):
    package(tmp_path / "base", "record f(int a)")
    root, keys = tmp_path / "top", {"dependencies": {"base": "../base"}}

    def publish(version, parameter):
        package(root, f"import f from base\ng({parameter} p) {{ pass }}", version, **keys)
        write(root / "src/export.aug", "export g from api\n")

    def outcome(*options):
        done = run_cli("breaking", "--against", "HEAD", "--strict", "--format", "concise", *options, cwd=root)
        return done.returncode, done.stdout.splitlines()[-2]

    publish("1.2.0", "f")
    for command in ("init", "add -A", "commit -m First"):
        git(*command.split(), cwd=tmp_path)
    publish("1.3.0", "int")
    assert outcome("--semver") == (1, "aug-package.json says 1.3.0, but a break after 1.2.0 needs 2.0.0 or later.")
    publish("2.0.0", "int")
    assert outcome("--semver") == (0, "aug-package.json went from 1.2.0 to 2.0.0, which announces its breaks.")
    status, finding = outcome()
    assert (status, finding.endswith("`p` was `f` and is now `int`")) == (1, True)
