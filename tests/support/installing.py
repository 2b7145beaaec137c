"""Puts packages into an application the way `aug install` lays them out."""

import json
import shutil

from support.projects import write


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
