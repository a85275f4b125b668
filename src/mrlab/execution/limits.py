"""The host's limits (`ulimit -a`). The grader fits in them, or stops and names the one too low.

Otherwise a submission would be blamed for a thread, a file or memory that the host refused it.
"""

import contextlib
import math
import os
import resource
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from mrlab.base import machine
from mrlab.base.errors import GraderError

MIB = 1 << 20
MOST_OPEN_FILES = 8192


@dataclass(frozen=True)
class Limit:
    resource: int
    name: str
    least: int  # With less, even a right solution may fail.
    for_each_test: int = 0  # Ample for any design. It is 0 where tests do not share the limit.


TASKS = Limit(resource.RLIMIT_NPROC, "processes and threads (ulimit -u, or pids.max)", 64, 128)
FILES = Limit(resource.RLIMIT_NOFILE, "open files (ulimit -n)", 128, 96)
ADDRESSES = Limit(resource.RLIMIT_AS, "bytes of virtual memory (ulimit -v)", 1024 * MIB)
DATA = Limit(resource.RLIMIT_DATA, "bytes of data (ulimit -d)", 1024 * MIB)
FILE_SIZE = Limit(resource.RLIMIT_FSIZE, "bytes in a file (ulimit -f)", 64 * MIB)
SECONDS = Limit(resource.RLIMIT_CPU, "seconds of processor time (ulimit -t)", 60)
STACK = Limit(resource.RLIMIT_STACK, "bytes of stack (ulimit -s)", 1 * MIB)
ALL = (TASKS, FILES, ADDRESSES, DATA, FILE_SIZE, SECONDS, STACK)


def take_all_allowed() -> None:
    """Raises our soft limits, which children inherit. Raises an error if one is still too low."""
    usual = {FILES: MOST_OPEN_FILES, STACK: 8 * MIB}  # More of these would only do harm.
    for limit in ALL:
        hard = resource.getrlimit(limit.resource)[1]
        soft = within_ours(limit.resource, usual[limit]) if limit in usual else hard
        resource.setrlimit(limit.resource, (soft, hard))
        if (left := _left(limit)) < limit.least:
            raise GraderError(
                f"this host's limit on {limit.name} leaves the grader {max(0, left):.0f},"
                f" and it needs {limit.least}. Raise that limit, and try again"
            )


def tests_at_once(wanted: int, shared: Sequence[Limit] = (TASKS, FILES)) -> int:
    """How many tests may run side by side, up to `wanted`. Ask before any of them starts."""
    room = [_left(limit) / limit.for_each_test for limit in shared]
    return max(1, int(min(wanted, *room)))


def caveat() -> str:
    """Names a limit that is enough for the usual designs, but that an unusual one could reach."""
    if (left := _left(TASKS)) >= TASKS.for_each_test:
        return ""
    return (
        f"This host's limit on {TASKS.name} leaves {left:.0f}, so tests run one at a time."
        " A design with many threads may fail because of that limit."
    )


def on_addresses() -> str:
    """Names a limit on address space, if there is one."""
    limited = (limit for limit in (ADDRESSES, DATA) if _left(limit) < math.inf)
    return next((f"this host's limit on {limit.name}" for limit in limited), "")


def within_ours(which: int, amount: int) -> int:
    """A child cannot be given more than our own hard limit."""
    hard = resource.getrlimit(which)[1]
    return amount if hard == resource.RLIM_INFINITY else min(amount, hard)


def _left(limit: Limit) -> float:
    soft = resource.getrlimit(limit.resource)[0]
    amount = math.inf if soft == resource.RLIM_INFINITY else soft
    return min(amount - _own_tasks(), machine.spare_tasks()) if limit is TASKS else amount


def _own_tasks() -> int:
    """The limit is on all threads of one user. Root's own do not count."""
    count = 0
    for process in psutil.process_iter() if os.getuid() != 0 else ():
        with contextlib.suppress(psutil.Error):
            if process.uids().real == os.getuid():
                count += process.num_threads()
    return count
