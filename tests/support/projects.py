"""Small projects as text.

    --- src/api.aug
    extern C bound(int size) returns int
    #              ^^^ signature/parameter-type: needs `c_int`

A line of carets marks a finding in the line above it, with its code and a piece of its message. `#^` marks the first
column too. Findings that are not marked fail the test.
"""

import hashlib
import json
import re
import shutil
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

from aug_lsp.base.edits import apply_edits
from aug_lsp.project.discovery import packages_under
from aug_lsp.project.snapshot import Snapshot, read
from aug_lsp.rules.check import check_package
from aug_lsp.rules.manifest.repin import with_repin
from support.manual import assert_page_allows_fixes
from support.tools import REPOSITORY

TENSOR = REPOSITORY / "examples/tensor"
_MARK = re.compile(r"(\s*#\s*)(\^+) (\w+/[\w-]+)(?:: (.*))?")
_STRING = rb""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def view(text):
    """`"i64"`, or a resource as `"bindings.Book"` or `"borrow bindings.Book"`. A dict passes through."""
    if isinstance(text, dict):
        return text
    ownership, _, kind = text.rpartition(" ")
    if "." not in kind:
        return {"kind": kind}
    return {"kind": "resource", "resource": kind, "ownership": ownership or "read"}


def described(identity, result="void", error=None, keys=None, **params):
    """A function's entry: `described("api._scale", "f64", factor="f64", keys={"workerSafe": True})`."""
    module, _, name = identity.rpartition(".")
    result = {key: value for key, value in view(result).items() if key != "ownership"}
    if result["kind"] in ("utf8", "bytes", "f64-list"):
        result.setdefault("release", f"demo_{result['kind'].replace('-', '_')}_release_v1")
    return {
        "module": module,
        "name": name,
        "symbol": f"demo_{name.strip('_')}_v1",
        "params": [{"name": label, **view(kind)} for label, kind in params.items()],
        "result": result,
        **({"status": "i32", "error": error} if error else {"status": "direct"}),
        "callingConvention": "C",
        "uses": [],
        "changes": [],
        "thread": "caller",
        "retainsInputs": False,
        **(keys or {}),
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edit(path, old, new):
    """Replace the first occurrence, which must exist."""
    text = path.read_bytes().decode()
    assert old in text, f"{old!r} is not in {path}"
    write(path, text.replace(old, new, 1))


def repin(root):
    digest = hashlib.sha256((root / "native.abi.json").read_bytes()).hexdigest()
    manifest = root / "aug-package.json"
    write(manifest, re.sub(r'("bindingsSha256":\s*")[0-9a-f]{64}', rf"\g<1>{digest}", manifest.read_bytes().decode()))


def copy_example(root, name="tensor"):
    ignored = shutil.ignore_patterns(".aug-build", "build", "*.so")
    shutil.copytree(REPOSITORY / "examples" / name, root, dirs_exist_ok=True, ignore=ignored)
    return root.resolve()


def lay_out(root, text="", *, functions=None, resources=(), example=None):
    """Write the files of `text`, over a copy of an example or in a native package with these entries, if given."""
    if example:
        copy_example(root, example)
    if functions is not None or resources:
        handles = [identity.rpartition(".") for identity in resources]
        listed = [{"module": m, "name": name, "release": f"demo_{name.lower()}_release_v1"} for m, _, name in handles]
        descriptor = {"format": 1, "profile": "aug-native-abi-1", "resources": listed, "functions": functions or []}
        write(root / "native.abi.json", json.dumps(descriptor, indent=2) + "\n")
        write(root / "aug-package.json", (TENSOR / "aug-package.json").read_bytes())
        write(root / "src/export.aug", "")
    for name, content in _files(text).items():
        write(root / name, "".join(line for line in content.splitlines(True) if not _MARK.fullmatch(line.rstrip())))
    if (root / "native.abi.json").exists() and (root / "aug-package.json").exists():
        repin(root)
    return root.resolve()


def findings(root, snapshot=None):
    snapshot = snapshot or Snapshot()
    return [item for package in packages_under(snapshot, root.resolve()) for item in check_package(snapshot, package)]


def underlined(place):
    """The text under a finding or a note."""
    location = place.location
    return location.path.read_bytes()[location.start : location.end].decode()


def apply_fix(fix):
    """Write a fix to disk as `--fix` would, with the digest that goes with it. It must lose no comment."""
    snapshot = Snapshot()
    edits = with_repin(snapshot, fix.edits)
    for path in {edit.path for edit in edits}:
        old = path.read_bytes()
        new = apply_edits(old, [edit for edit in edits if edit.path == path])
        lost = comments_in(path, old) - comments_in(path, new)
        # An example's expected value is written in a comment, and this fix exists to change it.
        assert not lost or fix.title == "Expect the actual value", f"{fix.title} loses {list(lost)}:\n{new.decode()}"
        write(path, new)


def comments_in(path, data):
    """How often each comment occurs, whatever its indentation."""
    marker = rb"//|#" if path.suffix == ".aug" else rb"//"
    found = re.findall(rb"(?s)%b|((?:%b)[^\n]*|/\*.*?\*/)" % (_STRING, marker), data)
    return Counter(b" ".join(comment.split()) for comment in found if comment)


def check(text, *, fixed=None, **project):
    """Require exactly the marked findings, and that each of their fixes parses, keeps comments and removes its finding.

    `fixed` is text that some file holds once the first finding's first fix is applied. Returns the findings.
    """
    with tempfile.TemporaryDirectory() as folder:
        root = lay_out(Path(folder) / "project", text, **project)
        found = findings(root)
        actual = sorted((*_place(root, item.location), item.code, item.message) for item in found)
        expected = sorted(_marks(text))
        assert [row[:-1] for row in actual] == [row[:-1] for row in expected], "\n".join(map(str, actual))
        for (*_, message), (*_, piece) in zip(actual, expected, strict=True):
            assert piece in message
        results = [_try_fix(root, found, item, fix) for item in found for fix in item.fixes]
        if fixed is not None:
            assert textwrap.dedent(fixed).strip() in results[0], results[0]
        return found


def _try_fix(root, found, finding, fix):
    assert_page_allows_fixes(finding)
    """The text of the edited files, which are then put back."""
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    apply_fix(fix)
    after = findings(root)
    result = "\n".join(path.read_text("utf-8") for path in sorted({edit.path for edit in fix.edits}))
    for path, data in before.items():
        write(path, data)

    def count(items, key, value):
        return sum(getattr(item, key) == value for item in items)

    assert count(after, "code", finding.code) < count(found, "code", finding.code), f"{fix.title}:\n{result}"
    for family in ("syntax", "descriptor", "manifest"):
        assert count(after, "family", family) <= count(found, "family", family), f"{fix.title}:\n{result}"
    return result


def _files(text):
    parts = re.split(r"(?m)^--- (.+)\n", textwrap.dedent(text).lstrip("\n"))
    assert not parts[0].strip(), "the text starts with a `--- path` line"
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _marks(text):
    for name, content in _files(text).items():
        line = -1
        for written in content.splitlines():
            mark = _MARK.fullmatch(written.rstrip())
            if mark is None:
                line += 1
                continue
            start = len(mark[1]) - mark[1].endswith("#")
            yield name, line, start, len(mark[1]) + len(mark[2]), mark[3], mark[4] or ""


def _place(root, location):
    """A finding that spans lines is marked up to the end of its first. An empty one is marked by one caret."""
    lines = read(Snapshot(), location.path).lines
    start = lines.position(location.start)
    end = lines.position(min(location.end, lines.end(start.line))).column
    return location.path.relative_to(root).as_posix(), start.line, start.column, max(end, start.column + 1)


def check_application(text, **options):
    """`check` for an application, whose main.aug is empty unless the text has one."""
    text = textwrap.dedent(text)
    return check(text if "--- main.aug" in text else f"{text}--- main.aug\n", **options)
