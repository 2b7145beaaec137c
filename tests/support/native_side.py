"""Packages with a C side, and libraries built for any target."""

import json
import subprocess

from hypothesis import strategies as st

from support.projects import described, edit, findings, lay_out, repin, write
from support.tools import require

LINUX, LINUX_ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
MUSL, MACOS, WINDOWS = "x86_64-unknown-linux-musl", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"
_TARGETS = {
    LINUX: {"os": "linux", "arch": "x64", "libc": "glibc", "minimumLibc": "2.36", "cpuBaseline": "x86-64"},
    LINUX_ARM: {"os": "linux", "arch": "arm64", "libc": "glibc", "minimumLibc": "2.36", "cpuBaseline": "armv8-a"},
    MUSL: {"os": "linux", "arch": "x64", "libc": "musl", "cpuBaseline": "x86-64"},
    MACOS: {"os": "macos", "arch": "arm64", "libc": "libSystem", "minimumOS": "14.0", "cpuBaseline": "armv8-a"},
    WINDOWS: {"os": "windows", "arch": "x64", "libc": "ucrt", "cpuBaseline": "x86-64"},
}
CACHE_KEY = "ab" * 32
NAME = "native/include/demo.h"
COUNT = "#include <stdint.h>\nint64_t demo_count_v1(void);\n"
WRONG_COUNT = COUNT.replace("int64_t", "int32_t")


def set_targets(root, *triples, kind="dynamic", files=("lib/libdemo.so",)):
    path = root / "aug-package.json"
    manifest = json.loads(path.read_text())
    model = manifest["native"]["artifacts"][0] | {"sha256": CACHE_KEY, "link": {"kind": kind, "libraries": list(files)}}
    manifest["native"]["artifacts"] = [
        model | {"id": triple, "target": {"triple": triple, **_TARGETS[triple]}} for triple in triples
    ]
    write(path, json.dumps(manifest, indent=2) + "\n")


def counters(root, *names, targets=(LINUX,), **link):
    """A package whose functions `demo_<name>_v1` each return an integer."""
    externs = "".join(f"extern C _{name}() returns int\n" for name in names)
    root = lay_out(root, f"--- src/api.aug\n{externs}", functions=[described(f"api._{name}", "i64") for name in names])
    set_targets(root, *targets, **link)
    return root


def native_findings(root, snapshot=None):
    return [found for found in findings(root, snapshot) if found.family in ("header", "library")]


def codes(root, snapshot=None):
    return [found.code for found in native_findings(root, snapshot)]


def generated_findings(root, snapshot=None):
    """The findings, but for the one that `descriptors` earns when two of its modules have an error of one name."""
    return [found for found in findings(root, snapshot) if "lists another `LocalError`" not in (found.help or "")]


def edit_descriptor(root, old, new):
    edit(root / "native.abi.json", old, new)
    repin(root)


def tool(name, *arguments, **options):
    done = subprocess.run([require(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


def build(path, code, triple=LINUX, *flags, language="c"):
    """A shared library, or an object file if the name ends in `.o`. `API` exports a definition."""
    export = "__declspec(dllexport)" if triple == WINDOWS else '__attribute__((visibility("default")))'
    flags += ("-c",) if path.suffix == ".o" else ("-shared", "-fuse-ld=lld", "-nostdlib")
    flags += ("-Wl,-noentry",) if triple == WINDOWS and path.suffix != ".o" else ()
    flags += ("-fPIC",) if triple != WINDOWS else ()
    require("ld.lld")
    path.parent.mkdir(parents=True, exist_ok=True)
    target = "arm64-apple-macos14" if triple == MACOS else triple
    text = f"#include <stdint.h>\n#define API {export}\n{code}\n"
    tool("clang", f"--target={target}", "-ffreestanding", *flags, "-x", language, "-", "-o", path, input=text)
    return path


_LABELS = [
    "value",
    "count",
    "value_length",
    "error",
    "result",
    "double",
    "class",
    "in",
    "from",
    "int",
    "NULL",
    "_x",
    "_",
]
_NAMES = ["_open", "_sum", "_getHTTPName", "plain", "_print", "_return", "_open2", "__open", "_release"]
_BUFFERS = ("utf8", "bytes", "f64-list")
_SCALARS = ("i64", "i32", "f64", "bool")


@st.composite
def descriptors(draw):
    """Valid descriptors that August can declare, with awkward names and modules in folders."""
    identities = ["bindings.Book", "bindings.HTTPClient", "kinds/deep/more.Page"]
    resources = draw(st.lists(st.sampled_from(identities), unique=True))
    handles = [{"kind": "resource", "resource": identity} for identity in resources]
    functions = []
    places = st.tuples(st.sampled_from(["api", "extra"]), st.sampled_from(_NAMES))
    for number, (module, name) in enumerate(draw(st.lists(places, min_size=1, max_size=5, unique=True))):
        inputs = [{"kind": kind} for kind in (*_SCALARS, *_BUFFERS, "utf8-list")]
        inputs += [handle | {"ownership": how} for handle in handles for how in ("read", "borrow", "consume")]
        labels = draw(st.lists(st.sampled_from(_LABELS), max_size=4, unique=True))
        params = [{"name": label, **draw(st.sampled_from(inputs))} for label in labels]
        error = draw(st.sampled_from([None, "contracts.DemoError", f"{module}.LocalError"]))
        results = [{"kind": kind} for kind in ("void", *_SCALARS)]
        if error:
            results += [{"kind": kind, "release": f"demo_free_{kind[:3]}_v1"} for kind in _BUFFERS]
            results += [
                {"kind": kind, "release": f"demo_drop_{kind[:3]}_v1", "releaseLength": True} for kind in _BUFFERS
            ]
            results += handles * 2
        changes = [param["name"] for param in params if param.get("ownership") == "borrow" and param["name"] == "value"]
        keys = {"symbol": f"demo_f{number}_v1", "params": params, "changes": changes}
        functions.append(described(f"{module}.{name}", draw(st.sampled_from(results)), error, keys))
    return {"functions": functions, "resources": resources}
