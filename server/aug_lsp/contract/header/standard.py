"""Stand-ins for August's header and the system's headers. Unlike the host's real ones, they suit every target."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from aug_lsp.contract.header.text import includes_in

STUBS = Path(__file__).with_name("stubs")
AUGUST_HEADER = "aug-native-abi-1.h"
PRELUDE = "aug-source-prelude.h"
WHOLE = frozenset(
    {"stdint.h", "stddef.h", "stdbool.h", "stdalign.h", "stdnoreturn.h", "stdarg.h", "assert.h", AUGUST_HEADER, PRELUDE}
)
"""The stand-ins that declare all that the real header does. After any other, an unknown name may still be valid."""
_WITH_A_FILE = WHOLE | {"float.h", "inttypes.h", "limits.h", "sys/cdefs.h", "sys/types.h", "TargetConditionals.h"}
_WITHOUT_A_FILE = frozenset(
    """complex.h ctype.h errno.h fenv.h locale.h math.h setjmp.h signal.h stdatomic.h stdio.h stdlib.h string.h
    tgmath.h threads.h time.h uchar.h wchar.h wctype.h
    arpa/inet.h dirent.h dlfcn.h fcntl.h netdb.h netinet/in.h poll.h pthread.h sched.h semaphore.h strings.h
    sys/mman.h sys/select.h sys/socket.h sys/stat.h sys/time.h sys/uio.h unistd.h
    BaseTsd.h basetsd.h io.h malloc.h Windows.h windows.h WinSock2.h winsock2.h ws2tcpip.h""".split()  # noqa: SIM905
)
"""Headers of ISO C, POSIX and Windows from which an adapter's prototypes need only `size_t`."""
STANDARD = _WITH_A_FILE | _WITHOUT_A_FILE


def standard_texts(names: Iterable[str]) -> dict[str, bytes]:
    """The text of each named stand-in, and of those that they include."""
    texts = {}
    for name in names:
        texts[name] = _text(name)
        texts |= standard_texts(include.name for include in includes_in(texts[name]))
    return texts


@cache
def _text(name: str) -> bytes:
    return (STUBS / name).read_bytes() if name in _WITH_A_FILE else b"#include <stddef.h>\n"
