"""A valid native package of any size: about ten lines of August for each function."""

import hashlib
import json
import random
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

_SHARED_FOLDER = tempfile.TemporaryDirectory()

HANDLE = {"kind": "resource", "resource": "bindings.Handle"}
# descriptor view, August type, C parameters
INPUTS: list[tuple[dict[str, Any], str, str]] = [
    ({"kind": "i64"}, "int", "int64_t"),
    ({"kind": "f64"}, "float", "double"),
    ({"kind": "bool"}, "bool", "uint8_t"),
    ({"kind": "utf8"}, "string", "const void *, uint64_t"),
    ({"kind": "f64-list"}, "List<float>", "const double *, uint64_t"),
    ({**HANDLE, "ownership": "read"}, "Handle", "const bench_handle *"),
    ({**HANDLE, "ownership": "borrow"}, "borrow Handle", "bench_handle *"),
    ({**HANDLE, "ownership": "consume"}, "own Handle", "bench_handle *"),
]
RESULTS: list[tuple[dict[str, Any], str, str]] = [
    ({"kind": "i64"}, "int", "int64_t *"),
    ({"kind": "bytes", "release": "bench_bytes_release_v1"}, "Bytes", "void **, uint64_t *"),
    (HANDLE, "own Handle", "bench_handle **"),
]
HEADER = """#include <stdint.h>
typedef struct { int32_t code; uint32_t message_length; unsigned char message[512]; } aug_native_error_v1;
typedef struct bench_handle bench_handle;
void bench_handle_release_v1(bench_handle *);
void bench_bytes_release_v1(void *);
"""


def function(module: str, number: int, chance: random.Random) -> tuple[dict[str, Any], str, str]:
    """One function's descriptor entry, August source and C prototype."""
    inputs = list(zip(("first", "second", "third"), chance.sample(INPUTS, chance.randint(1, 3)), strict=False))
    view, august, outputs = chance.choice(RESULTS)
    name, symbol = f"step{number}", f"bench_step{number}_v1"
    entry = {
        "module": module, "name": "_" + name, "symbol": symbol,
        "params": [{"name": label, **kind[0]} for label, kind in inputs], "result": view,
        "error": "contracts.BenchError", "callingConvention": "C", "status": "i32",
        "uses": [], "changes": [], "thread": "caller", "retainsInputs": False,
    }  # fmt: skip
    params = ", ".join(f"{kind[1]} {label}" for label, kind in inputs)
    source = f"""
extern C _{name}({params}) returns {august} unless BenchError

/** Run step {number}, refusing a negative budget. */
{name}({params}, int budget) returns {august}:
    if budget < 0:
        throw BenchError(code={number}, message="negative budget")
    unsafe:
        return _{name}({", ".join(label for label, _ in inputs)})
"""
    c_inputs = ", ".join(kind[2] for _, kind in inputs)
    return entry, source, f"int32_t {symbol}({c_inputs}, {outputs}, aug_native_error_v1 *);\n"


def manifest(descriptor: str) -> dict[str, Any]:
    target = {"triple": "x86_64-unknown-linux-gnu", "os": "linux", "arch": "x64", "libc": "glibc",
              "minimumLibc": "2.36", "cpuBaseline": "x86-64"}  # fmt: skip
    artifact = {
        "id": "linux-x64", "target": target, "url": "https://example.org/bench.tar.gz", "sha256": "0" * 64,
        "maximumDownloadBytes": 4096, "maximumUnpackedBytes": 8192,
        "link": {"kind": "dynamic", "libraries": ["lib/libbench.so.1"]},
        "runtime": {"files": ["lib/libbench.so.1"], "relocation": "loader-relative"},
        "components": [], "fileManifest": "files.json", "provenance": "provenance.json", "notices": "NOTICES.md",
    }  # fmt: skip
    native = {
        "profile": "aug-native-abi-1", "bindings": "native.abi.json",
        "bindingsSha256": hashlib.sha256(descriptor.encode()).hexdigest(),
        "upstream": {"repository": "https://example.org/bench", "version": "1.0.0", "sourceRevision": "0" * 40},
        "artifacts": [artifact],
    }  # fmt: skip
    return {"format": 2, "name": "bench", "version": "1.0.0", "compiler": "0.23.0", "source": "src", "native": native}


@cache
def shared_package(functions: int, *, header: bool = False, per_module: int = 20) -> Path:
    """Written once for all topics, so none may change its files."""
    folder = Path(_SHARED_FOLDER.name, f"{functions}-{header}-{per_module}").resolve()
    return write_package(folder, functions, header=header, per_module=per_module)


def write_package(folder: Path, functions: int, *, header: bool = False, per_module: int = 20) -> Path:
    files = {
        "src/bindings.aug": "extern C resource Handle\n",
        "src/contracts.aug": "BenchError(int code, string message) implements Error:\n    pass\n",
        "src/export.aug": "export Handle from bindings\nexport BenchError from contracts\n",
    }
    chance, entries, prototypes = random.Random(1), [], HEADER
    for number in range(functions):
        module = f"part{number // per_module}"
        entry, source, prototype = function(module, number, chance)
        imports = "import Handle from bindings\nimport BenchError from contracts\n"
        files[f"src/{module}.aug"] = files.get(f"src/{module}.aug", imports) + source
        files["src/export.aug"] += f"export step{number} from {module}\n"
        entries.append(entry)
        prototypes += prototype
    resources = [{"module": "bindings", "name": "Handle", "release": "bench_handle_release_v1"}]
    descriptor = {"format": 1, "profile": "aug-native-abi-1", "resources": resources, "functions": entries}
    files["native.abi.json"] = json.dumps(descriptor, indent=2) + "\n"
    files["aug-package.json"] = json.dumps(manifest(files["native.abi.json"]), indent=2) + "\n"
    if header:
        files["native/include/aug_bench.h"] = prototypes
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder
