"""SHA-256 for a command that starts anew each time."""

import sys
from importlib import import_module

_BUILT_IN = "_sha2" if sys.version_info >= (3, 12) else "_sha256"
_SMALL_BYTES = 2**18


def sha256_of(data: bytes) -> str:
    """In hexadecimal. `hashlib` loads OpenSSL, which takes longer than CPython's own code needs for a small input."""
    if len(data) <= _SMALL_BYTES:
        try:
            return str(import_module(_BUILT_IN).sha256(data).hexdigest())
        except ImportError:  # Python can be built without it.
            pass
    import hashlib

    return hashlib.sha256(data).hexdigest()
