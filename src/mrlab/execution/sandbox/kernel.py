"""Two guards that a process puts on itself just before it starts a program. Neither needs root.

Every child of that process inherits them, and none can take them off.
"""

import ctypes
import errno
import functools
import os
import socket
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

from mrlab.base.errors import GraderError

LIBC = ctypes.CDLL(None, use_errno=True)

# From <seccomp.h>.
ALLOW, REFUSE, NOT_EQUAL = 0x7FFF_0000, 0x0005_0000 | errno.EACCES, 1

# From <linux/landlock.h> and <linux/prctl.h>. These system calls have one number on all processors.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION = PATH_BENEATH = 1
EVERY_CHANGE = 0x3FF2  # To write a file, and to make, remove or move a file of any kind.
NO_NEW_PRIVILEGES = 38
DEVICES = ("null", "zero", "full", "random", "urandom")
WRITE_FILE = 0x2


@functools.cache
def _network_filter() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    """Made with libseccomp's C interface: conda-forge has no package of its Python module."""
    own = Path(sys.prefix, "lib", "libseccomp.so.2")
    try:
        library = ctypes.CDLL(str(own) if own.exists() else own.name)
    except OSError as error:
        raise GraderError("libseccomp is not installed") from error
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(ALLOW))
    not_unix = struct.pack("IIQQ", 0, NOT_EQUAL, socket.AF_UNIX, 0)
    # io_uring can make a socket without calling socket().
    refused: dict[bytes, list[bytes]] = {b"socket": [not_unix], b"io_uring_setup": []}
    for call, conditions in refused.items():
        number = library.seccomp_syscall_resolve_name(call)
        joined = b"".join(conditions)
        if library.seccomp_rule_add_array(rules, REFUSE, number, len(conditions), joined) != 0:
            raise GraderError(f"libseccomp cannot filter {call.decode()}")
    return library, rules


def prepare() -> None:
    """Does the slow part of close_network() once, in the parent. Raises if it cannot."""
    _network_filter()


def close_network() -> None:
    """From now on this process can make only Unix sockets."""
    library, rules = _network_filter()
    if code := library.seccomp_load(rules):
        raise OSError(-code, os.strerror(-code))


def open_network_filter() -> int:
    """Returns a new descriptor from which bubblewrap can read the same filter."""
    library, rules = _network_filter()
    descriptor = os.memfd_create("network-filter")
    library.seccomp_export_bpf(rules, descriptor)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return descriptor


@functools.cache
def can_limit_writing() -> bool:
    """Landlock's first version, before Linux 5.19, refuses all renames between two folders."""
    return bool(LIBC.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), ASK_VERSION) >= 2)


def write_only_in(folders: Iterable[Path]) -> None:
    """From now on this process can change files only in these folders."""
    rules = _checked(
        LIBC.syscall(CREATE_RULESET, struct.pack("Q", EVERY_CHANGE), ctypes.c_size_t(8), 0)
    )
    devices = [(path, WRITE_FILE) for name in DEVICES if (path := Path("/dev", name)).exists()]
    for path, rights in [*((folder, EVERY_CHANGE) for folder in folders), *devices]:
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        _checked(LIBC.syscall(ADD_RULE, rules, PATH_BENEATH, rule, 0))
    _checked(LIBC.prctl(NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(LIBC.syscall(RESTRICT_SELF, rules, 0))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
