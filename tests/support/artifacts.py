"""Artifacts as a maintainer makes them: a folder of libraries, and its archive."""

import hashlib
import io
import json
import sys
import tarfile

import pytest

from support.native_side import tool
from support.projects import write

ARTIFACT = ".aug-build/native/artifact"


def set_artifact(root, *, link=None, runtime=None, target=None, **keys):
    """Changes the manifest's first artifact."""
    path = root / "aug-package.json"
    manifest = json.loads(path.read_text())
    artifact = manifest["native"]["artifacts"][0]
    artifact |= keys
    artifact["target"] |= target or {}
    if link:
        artifact["link"] = {"kind": "static" if link[0].endswith(".a") else "dynamic", "libraries": list(link)}
    if runtime is not None:
        artifact["runtime"]["files"] = list(runtime)
    write(path, json.dumps(manifest, indent=2) + "\n")


def shared(path, code, *flags, compiler="cc"):
    """A shared library for this machine, whose soname is its file name."""
    if sys.platform != "linux":
        pytest.skip("uses the options of Linux's linker")
    path.parent.mkdir(parents=True, exist_ok=True)
    source = ("-xc++" if compiler == "c++" else "-xc", "-", "-xnone")
    tool(compiler, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *source, *flags, "-o", path, input=code)
    return path


def static(path, *codes, flags=(), compiler="cc"):
    """A static archive for this machine, with one member for each text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    objects = [path.with_name(f"{path.stem}{number}.o") for number in range(len(codes))]
    for code, file in zip(codes, objects, strict=True):
        tool(compiler, "-c", *flags, "-xc++" if compiler == "c++" else "-xc", "-", "-o", file, input=code)
    path.unlink(missing_ok=True)
    tool("ar", "rcs", path, *objects)
    for file in objects:
        file.unlink()
    return path


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def pack(root, files, *extra, name="linux.tar.gz", prefix="", listed=None):
    """An archive of `files`, the metadata and the `extra` entries, which the manifest then pins."""
    files = {"provenance.json": b"{}", "THIRD_PARTY_NOTICES.md": b"None.", **files}
    files = {path: data for path, data in files.items() if data is not None}
    digests = {path: sha256(data) for path, data in files.items()} | (listed or {})
    files.setdefault("files.json", json.dumps({"format": 1, "files": digests}).encode())
    path = write(root / name, b"")
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for file, data in files.items():
            entry = tarfile.TarInfo(prefix + file)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
        for entry in extra:
            archive.addfile(entry)
    set_artifact(root, sha256=sha256(path.read_bytes()))
    return path
