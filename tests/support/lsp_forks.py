"""Servers that are forked from one which has done its imports. Those take longer than most tests do.

Run as a program, this module is that template. It reads one order a line, and answers each with a line.
"""

import json
import os
import signal
import subprocess
import sys
import time
from functools import cache


class ForkedServer:
    """Like a `Popen` of `aug-lsp --stdio`, whose log is `folder / "log"`. The Python code `prelude` runs first."""

    def __init__(self, folder, env, prelude):
        for name in ("in", "out"):
            os.mkfifo(folder / name)
        self.pid = _ask({"folder": str(folder), "env": env, "prelude": prelude})
        self.stdin, self.stdout = (folder / "in").open("wb"), (folder / "out").open("rb")
        self.returncode = None

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask({"poll": self.pid})
        return self.returncode

    def wait(self, seconds=60):
        deadline = time.monotonic() + seconds
        while self.poll() is None:
            assert time.monotonic() < deadline, "the server did not end"
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _template():
    """It ends with its input."""
    command, tests = [sys.executable, "-m", __name__], os.path.dirname(os.path.dirname(__file__))
    return subprocess.Popen(command, cwd=tests, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _ask(order):
    print(json.dumps(order), file=_template().stdin, flush=True)
    return json.loads(_template().stdout.readline())


def _take_orders():
    import gc

    import aug_lsp.lsp.main_loop  # noqa: F401
    from aug_lsp.cli.main import main
    from aug_lsp.lsp.decoding import lenient_converter

    lenient_converter()  # The first one resolves lsprotocol's annotations.
    gc.freeze()
    for order in map(json.loads, sys.stdin):
        if "poll" in order:
            ended, status = os.waitpid(order["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if ended else None
        elif (answer := os.fork()) == 0:
            for number, (name, mode) in enumerate([("in", "rb"), ("out", "wb"), ("log", "ab")]):
                with open(f"{order['folder']}/{name}", mode) as file:
                    os.dup2(file.fileno(), number)
            os.environ.clear()
            os.environ.update(order["env"])
            exec(order["prelude"], {})
            sys.argv[1:] = ["--stdio"]
            sys.exit(main())
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _take_orders()
