"""Tells what happens to the names in a folder, in order and with nothing missed between looks."""

import asyncio
import contextlib
import ctypes
import os
import struct
from collections.abc import Callable
from pathlib import Path

from mrlab.base.errors import GraderError

MODIFY, MOVED_FROM, MOVED_TO, CREATE, DELETE = 0x2, 0x40, 0x80, 0x100, 0x200
EXCLUDE_UNLINKED = 0x4000000
HEADER = struct.Struct("iIII")

_libc = ctypes.CDLL(None, use_errno=True)


class FolderWatcher:
    """One serves all the tests, since a user may have only a few."""

    def __init__(self) -> None:
        self._fd = _checked(_libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._listeners: dict[int, Callable[[str, int], None]] = {}
        asyncio.get_running_loop().add_reader(self._fd, self.catch_up)

    def watch(self, folder: Path, listener: Callable[[str, int], None]) -> int:
        """Calls `listener` with a name and what happened to it. Returns the key for `forget`."""
        events = MODIFY | MOVED_FROM | MOVED_TO | CREATE | DELETE | EXCLUDE_UNLINKED
        key = _checked(_libc.inotify_add_watch(self._fd, bytes(folder), events))
        self._listeners[key] = listener
        return key

    def forget(self, key: int) -> None:
        del self._listeners[key]
        _libc.inotify_rm_watch(self._fd, key)

    def catch_up(self) -> None:
        """Delivers what has happened up to now."""
        with contextlib.suppress(BlockingIOError):
            data = os.read(self._fd, 1 << 20)
            at = 0
            while at < len(data):
                key, happened, _, length = HEADER.unpack_from(data, at)
                at += HEADER.size + length
                if listener := self._listeners.get(key):
                    listener(os.fsdecode(data[at - length : at].rstrip(b"\0")), happened)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._fd)
        os.close(self._fd)


def _checked(result: int) -> int:
    if result < 0:
        raise GraderError(f"cannot watch a folder with inotify: {os.strerror(ctypes.get_errno())}")
    return result
