"""Lays files out the way `aug install` and `aug build` do."""

import json
import shutil
import subprocess

from support.projects import write
from support.tools import REPOSITORY, require


def install(application, **packages):
    """Each keyword is an alias, and its value the root of a package."""
    lock = {"format": 1, "compiler": "1.0.0", "specifications": {}, "roots": {}, "packages": []}
    for alias, root in packages.items():
        path = f"snapshots/{'a' * 64}/packages/{alias}"
        shutil.copytree(root, application / ".aug-packages" / path, ignore=shutil.ignore_patterns("native"))
        lock["specifications"][alias] = f"https://example.org/{alias}"
        lock["roots"][alias] = path
        lock["packages"].append({"path": path, "dependencies": {}})
    write(application / "aug.lock.json", json.dumps(lock))
    lines = (f"  {alias}: '{url}' # pinned\n" for alias, url in lock["specifications"].items())
    write(application / "main.yaml", "packages:\n" + "".join(lines))
    return {alias: application / ".aug-packages" / path for alias, path in lock["roots"].items()}


def build_tensor_library(root):
    library = root / ".aug-build/lib/libtensor.so"
    library.parent.mkdir(parents=True)
    sources = [REPOSITORY / "native/src" / name for name in ("tensor.c", "storage.c", "kernels.c")]
    command = [require("cc"), "-shared", "-fPIC", f"-I{REPOSITORY / 'native/include'}", *sources, "-o", library]
    subprocess.run(command, check=True)
    return library
