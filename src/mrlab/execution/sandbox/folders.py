"""Keeps the separate user out of a folder, and never changes the folder's mode.

The folder's access control list (see `man 5 acl`) gets one entry, which denies all to a group that
only confined processes are in. The last grader that needs the entry removes it. If that grader is
killed, the entry affects nobody else, and the next grader removes it.
"""

import contextlib
import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path

CONFINED_GROUP = 65_432  # Distributions give out no id from 65000 to 65533.

# From <linux/posix_acl.h> and <linux/posix_acl_xattr.h>.
ATTRIBUTE = "system.posix_acl_access"
HEADER, ENTRY = struct.pack("<I", 2), struct.Struct("<HHI")
NO_ID = 0xFFFF_FFFF
OWNER, GROUP, MASK, OTHERS = ((tag, NO_ID) for tag in (0x01, 0x04, 0x10, 0x20))
CONFINED = (0x08, CONFINED_GROUP)

Entries = dict[tuple[int, int], int]  # For each tag and id, its permission bits.


@contextlib.contextmanager
def closed(folder: Path) -> Iterator[None]:
    """Does nothing where the file system has no such lists, so the caller must check the effect."""
    with contextlib.ExitStack() as stack:
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, handle)
        with contextlib.suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_SH)  # Held by every grader that needs the entry.
            stack.callback(_open_if_last, handle)
            entries = _read(handle)
            if entries[OTHERS]:
                _write(handle, {MASK: entries[GROUP], **entries, CONFINED: 0})
        yield


def _open_if_last(handle: int) -> None:
    with contextlib.suppress(OSError):
        fcntl.flock(handle, fcntl.LOCK_UN)
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        entries = _read(handle)
        if entries.pop(CONFINED, None) is not None:
            if entries.keys() == {OWNER, GROUP, MASK, OTHERS}:
                entries[GROUP] = entries.pop(MASK)  # Linux then keeps only the mode.
            _write(handle, entries)


def _read(handle: int) -> Entries:
    if ATTRIBUTE not in os.listxattr(handle):
        mode = os.fstat(handle).st_mode
        return {OWNER: mode >> 6 & 7, GROUP: mode >> 3 & 7, OTHERS: mode & 7}
    packed = os.getxattr(handle, ATTRIBUTE)[len(HEADER) :]
    return {(tag, who): bits for tag, bits, who in ENTRY.iter_unpack(packed)}


def _write(handle: int, entries: Entries) -> None:
    packed = (ENTRY.pack(tag, bits, who) for (tag, who), bits in sorted(entries.items()))
    os.setxattr(handle, ATTRIBUTE, HEADER + b"".join(packed))
