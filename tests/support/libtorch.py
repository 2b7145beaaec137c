"""The tensor example's adapter on the real LibTorch."""

import subprocess
import sys

from support.tools import REPOSITORY, require, require_module


def libtorch_adapter(tmp_path_factory):
    """The library's path. It is built once for each test process, with the example's own Makefile."""
    require_module("torch")
    require("c++")
    folder = tmp_path_factory.getbasetemp() / "libtorch"
    make = [require("make"), "-C", REPOSITORY / "examples/tensor/native", f"PYTHON={sys.executable}", f"OUT={folder}"]
    done = subprocess.run(make, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "libaug_torch.so"
