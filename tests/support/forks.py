"""Runs `aug-lsp` as a fork of a Python that has done its imports. Those take longer than most tests do.

Run as a program, this module is that template. It reads one order a line, and answers each with a line.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from importlib import import_module
from pathlib import Path

_ONE_ORDER = threading.Lock()


class _Forked:
    """Like a `Popen`. Its standard streams are the files `in`, `out` and `log` in `folder`."""

    def __init__(self, arguments, folder, cwd, env, prelude):
        self._template = _template("server" if arguments == ["--stdio"] else "commands")
        order = {"arguments": arguments, "folder": str(folder), "cwd": str(cwd), "env": env, "prelude": prelude}
        self.pid = self._ask(order)
        self.returncode = None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._ask({"poll": self.pid})
        return self.returncode

    def wait(self, seconds=60):
        deadline = time.monotonic() + seconds
        while self.poll() is None:
            assert time.monotonic() < deadline, "aug-lsp did not end"
            time.sleep(0.005)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _ask(self, order):
        with _ONE_ORDER:
            print(json.dumps(order), file=self._template.stdin, flush=True)
            return json.loads(self._template.stdout.readline())


class ForkedServer(_Forked):
    """`aug-lsp --stdio`, whose log is `folder / "log"`. The Python code `prelude` runs first."""

    def __init__(self, folder, env, prelude):
        for name in ("in", "out"):
            os.mkfifo(folder / name)
        super().__init__(["--stdio"], folder, os.curdir, env, prelude)
        self.stdin, self.stdout = (folder / "in").open("wb"), (folder / "out").open("rb")


def run_forked(arguments, cwd, seconds):
    """Like `subprocess.run`, with no input and with the output as text."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").symlink_to(os.devnull)
        process = _Forked(arguments, folder, os.path.abspath(cwd), dict(os.environ), "")
        try:
            status = process.wait(seconds)
        finally:
            process.kill()
        streams = ((folder / stream).read_text("utf-8", "replace") for stream in ("out", "log"))
        return subprocess.CompletedProcess(["aug-lsp", *arguments], status, *streams)


@cache
def _template(purpose):
    """It ends with its input."""
    command, tests = [sys.executable, "-m", __name__, purpose], Path(__file__).parents[1]
    return subprocess.Popen(command, cwd=tests, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _import_for(purpose):
    if purpose == "server":
        import_module("aug_lsp.lsp.main_loop")
        # The first converter resolves lsprotocol's annotations.
        import_module("aug_lsp.lsp.decoding").lenient_converter()
        return
    for command in ("check", "breaking", "eval", "fuzz", "generate", "run", "test", "trace"):
        import_module(f"aug_lsp.cli.commands.{command}")
    for name in ("aug_lsp.audit.auditor", "aug_lsp.rules.check", "jsonschema"):
        import_module(name)


def _take_orders(purpose):
    import gc

    from aug_lsp.cli.main import run_and_exit

    _import_for(purpose)
    gc.freeze()
    for order in map(json.loads, sys.stdin):
        if "poll" in order:
            ended, status = os.waitpid(order["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif (answer := os.fork()) == 0:
            for number, (name, mode) in enumerate([("in", "rb"), ("out", "wb"), ("log", "ab")]):
                with open(f"{order['folder']}/{name}", mode) as file:
                    os.dup2(file.fileno(), number)
            os.chdir(order["cwd"])
            os.environ.clear()
            os.environ.update(order["env"])
            exec(order["prelude"], {})
            sys.argv[1:] = order["arguments"]
            run_and_exit()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _take_orders(sys.argv[1])
