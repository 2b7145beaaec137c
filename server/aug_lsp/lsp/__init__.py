"""The language server. Only this package imports pygls and lsprotocol, and it only converts and forwards.

`main_loop.serve` is the entry point. A reader thread takes messages from `connection.py`, and `dispatch.py` runs their
handlers on the worker thread. For a hover, for example, `handlers/navigation.py` turns the URI and position into a path
and byte offset, asks `ide/`, and converts the answer back. `client.py` sends what the server says unasked.
"""
