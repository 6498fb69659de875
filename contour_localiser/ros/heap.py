"""Keep glibc from sitting on the memory of freed frames. Elsewhere these do nothing."""

import ctypes
import os
import platform

_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8  # From malloc.h.


def share_among_threads() -> None:
    """Use one heap, since with one for each thread, each would keep its own freed frames."""
    if _LIBC and "MALLOC_ARENA_MAX" not in os.environ:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    """Return the free pages to the system. Using them again is slow, so call this rarely."""
    if _LIBC:
        _LIBC.malloc_trim(0)
