"""How much of this machine is ours to use."""

import ctypes
import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
ASK_PERSONALITY, ADDR_NO_RANDOMIZE = 0xFFFF_FFFF, 0x4_0000  # See `man 2 personality`.


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []


def _settings(modern: list[str], legacy: list[str]) -> Iterator[list[int]]:
    """Yields one limit as set in our cgroup and each one above it, in either version."""
    own = dict(
        line.split(":", 2)[1:] for line in _words(Path("/proc/self/cgroup")) if line.count(":") >= 2
    )

    def groups(controller: str) -> list[Path]:
        path = next((path for names, path in own.items() if controller in names.split(",")), "")
        return [Path(path.lstrip("/")), *Path(path.lstrip("/")).parents]

    found = [
        [word for name in modern for word in _words(CGROUPS / folder / name)]
        for folder in groups("")
    ]
    controller = modern[0].partition(".")[0]
    for folder in groups(controller):
        found.append(
            [word for name in legacy for word in _words(CGROUPS / controller / folder / name)]
        )
    for words in found:
        if words and all(word.isdigit() for word in words):  # "max" and "-1" mean no limit.
            yield [int(word) for word in words]


def cpus() -> float:
    quotas = _settings(["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([len(os.sched_getaffinity(0)), *(quota / period for quota, period in quotas)])


def memory() -> int:
    limits = _settings(["memory.max"], ["memory.limit_in_bytes"])
    return min([int(psutil.virtual_memory().available), *(limit for (limit,) in limits)])


def spare_tasks() -> float:
    """How many more processes and threads our cgroup may have."""
    files = ["pids.max", "pids.current"]
    return min([math.inf, *(most - now for most, now in _settings(files, files))])


def stop_randomising_addresses() -> None:
    """For all programs that we start from now on, if the host allows it. Docker does not.

    Sanitizers fail to start where addresses are very random. Fixed addresses also make a bug with
    pointers behave alike in every run.
    """
    personality = ctypes.CDLL(None).personality
    personality(personality(ASK_PERSONALITY) | ADDR_NO_RANDOMIZE)


def addresses_are_random() -> bool:
    ours = ctypes.CDLL(None).personality(ASK_PERSONALITY)
    return ours == -1 or not ours & ADDR_NO_RANDOMIZE


def compilers_at_once() -> int:
    return max(1, min(math.ceil(cpus()), memory() // (600 << 20)))
