"""Names a file inside a `.tar.gz` as if that were a folder: `linux-x64.tar.gz/lib/libdemo.so`."""

from pathlib import Path


def is_tarball(path: Path) -> bool:
    return path.name.endswith((".tar.gz", ".tgz")) and not path.is_dir()


def file_on_disk(path: Path) -> Path:
    """The archive that holds `path`, or else `path` itself."""
    return next(filter(is_tarball, path.parents), path)
