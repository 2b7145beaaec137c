"""Runs one function in a fresh Python under gdb or lldb, on this process's terminal and without limits."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence

from aug_lsp.process.commands import NotStarted

# A library is loaded only at its first call, so a breakpoint in it has to wait.
_GDB_OPTIONS = ("-q", "-iex", "set breakpoint pending on")
_LLDB_OPTIONS = ("-O", "settings set target.process.stop-on-exec false")


def run_under(debugger: Sequence[str], main: Callable[[], int], environment: Mapping[str, str]) -> int:
    """Returns the debugger's exit status. `main` is pickled, and gives the program's. Raises `NotStarted`."""
    program, *options = debugger
    is_lldb = "lldb" in os.path.basename(program)
    words = [program, *_LLDB_OPTIONS, *options, "--"] if is_lldb else [program, *_GDB_OPTIONS, *options, "--args"]
    # A named file, because the user may start the program again and lldb passes on no descriptor.
    with tempfile.NamedTemporaryFile(prefix="aug-lsp-") as file:
        pickle.dump(dict(environment), file)
        pickle.dump(main, file)
        file.flush()
        # Ctrl-C is for the debugger. Unlike ignoring a signal, a handler is not inherited.
        earlier = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            return subprocess.call([*words, sys.executable, "-P", "-m", __name__, file.name])
        except OSError as error:
            raise NotStarted(f"did not start: {error.strerror}") from None
        finally:
            signal.signal(signal.SIGINT, earlier)


def _run_pickled(path: str) -> int:
    with open(path, "rb") as file:
        environment = pickle.load(file)
        # The variables are added only here, since `LD_PRELOAD` must not reach the debugger or its shell.
        if not environment.items() <= os.environ.items():
            os.execve(sys.executable, sys.orig_argv, {**os.environ, **environment})
        main: Callable[[], int] = pickle.load(file)
    return main()


if __name__ == "__main__":
    # As in any other child, the library's destructors do not run.
    os._exit(_run_pickled(sys.argv[1]))
