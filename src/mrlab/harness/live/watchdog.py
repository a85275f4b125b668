"""Finds the processes of a live test, and checks what they use against the limits."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import psutil

from mrlab.execution.launcher import Process
from mrlab.harness.limits import MIB, MOST_DISK, MOST_FILES, MOST_OUTPUT, MOST_PROCESSES

CENSUS_INTERVAL = 0.25


class Census:
    """Finds the descendants of each test. One look through all processes serves every test."""

    def __init__(self) -> None:
        self._taken = 0.0
        self._sessions: dict[int, list[psutil.Process]] = {}
        self._folders: dict[int, str] = {}  # Comparing Paths, for each test and tick, is too slow.

    def processor_time(self, leader: Process) -> float:
        """The seconds that a process and its descendants have run."""
        seconds = 0.0
        with contextlib.suppress(psutil.Error):
            top = psutil.Process(leader.pid)
            for process in [top, *top.children(recursive=True)]:
                seconds += sum(process.cpu_times()[:2])
        return seconds

    def members(self, leaders: Iterable[Process], home: Path) -> list[psutil.Process]:
        """Those in the leaders' sessions, and those that left them but still work in `home`."""
        if time.monotonic() - self._taken >= CENSUS_INTERVAL:
            self._take()
        own = {leader.pid for leader in leaders}
        inside = f"{home}/"
        return [
            process
            for session, processes in self._sessions.items()
            if session in own or self._folders[session].startswith(inside)
            for process in processes
        ]

    def _take(self) -> None:
        self._sessions = defaultdict(list)
        self._folders = {}
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(OSError):
                session = os.getsid(process.pid)
                self._sessions[session].append(process)
                self._folders.setdefault(session, "")
                if Path(f"/proc/{process.pid}/comm").read_bytes() not in (b"bwrap\n", b"sh\n"):
                    folder = Path(f"/proc/{process.pid}/cwd").readlink()
                    self._folders[session] = f"{folder}/"
        self._taken = time.monotonic()


def passed_limit(
    leaders: Iterable[Process], members: Collection[psutil.Process], home: Path, most_memory: int
) -> str:
    """Names a limit that the test has passed, if there is one."""
    if len(members) > MOST_PROCESSES:
        return f"{MOST_PROCESSES} processes"
    if any(leader.printed > MOST_OUTPUT for leader in leaders):
        return f"{MOST_OUTPUT // MIB} MiB printed by one process"
    memory = disk = files = 0
    for process in members:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > most_memory:
        return f"{most_memory // MIB} MiB of memory"
    for folder, subfolders, names in os.walk(home):
        files += len(names) + len(subfolders)
        if files > MOST_FILES:
            return f"{MOST_FILES} files"
        for name in names:
            with contextlib.suppress(OSError):
                disk += os.lstat(f"{folder}/{name}").st_size
    if disk >= MOST_DISK:
        return f"{MOST_DISK // MIB} MiB of files"
    return ""
