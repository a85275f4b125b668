"""How much of this machine is ours to use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []


def _settings(modern: str, *legacy: str) -> Iterator[list[int]]:
    """Yields one limit as set in our cgroup and each one above it, and in version 1 of cgroups."""
    own = [line[4:] for line in _words(Path("/proc/self/cgroup")) if line.startswith("0::/")]
    group = Path(own[0] if own else "")
    found = [_words(CGROUPS / folder / modern) for folder in (group, *group.parents)]
    found.append([word for name in legacy for word in _words(CGROUPS / name)])
    for words in found:
        if words and all(word.isdigit() for word in words):  # "max" and "-1" mean no limit.
            yield [int(word) for word in words]


def cpus() -> float:
    quotas = _settings("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min([len(os.sched_getaffinity(0)), *(quota / period for quota, period in quotas)])


def memory() -> int:
    limits = _settings("memory.max", "memory/memory.limit_in_bytes")
    return min([int(psutil.virtual_memory().available), *(limit for (limit,) in limits)])


def compilers_at_once() -> int:
    return max(1, min(math.ceil(cpus()), memory() // (600 << 20)))
