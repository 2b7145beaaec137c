"""The server as a process: its streams, its threads and its end."""

import gc
import logging
import os
import signal
import sys
import threading
from typing import BinaryIO

from aug_lsp.lsp import handlers  # noqa: F401 (importing it registers the routes)
from aug_lsp.lsp.connection import Connection
from aug_lsp.lsp.dispatch import Dispatcher
from aug_lsp.lsp.server import Phase, Server

_PARENT_POLL_SECONDS = 0.5
# How long the messages that came before the end may still take.
_GRACE_SECONDS = 2.0
# By default the collector would run several times in each check. This makes it every few dozen keystrokes.
_ALLOCATIONS_PER_COLLECTION = 25_000


def serve() -> int:
    """Serve until `exit`, the end of input or the editor's death. Returns the exit status that LSP asks for."""
    incoming, outgoing = _take_standard_streams()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    server = Server(Connection.writing_to(outgoing))
    dispatcher = Dispatcher(server)
    scheduler = server.session.scheduler

    def listen() -> None:
        try:
            server.connection.listen(incoming, dispatcher.receive)
        finally:
            server.stopping.set()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    scheduler.start(server.session)
    threading.Thread(target=listen, name="reader", daemon=True).start()
    try:
        while not server.stopping.wait(_PARENT_POLL_SECONDS) and not server.is_orphaned:
            pass
        drained = threading.Event()
        scheduler.post(drained.set)
        drained.wait(_GRACE_SECONDS)
    except KeyboardInterrupt:
        pass
    finally:
        server.session.is_active = False
        server.session.close()
    return 0 if server.phase is Phase.SHUT_DOWN else 1


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Reserves standard input and output for the protocol, and returns copies that no child inherits.

    Stray prints then go to the log, and stray reads get nothing.
    """
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno() if sys.stderr is None else 2, 1)
    return incoming, outgoing
