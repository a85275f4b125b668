"""A clock that is fair on a busy machine, and the limits on what one test may use."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import psutil

from mrlab.base.causes import Cause, Failure
from mrlab.harness.actors import Actor

TICK = 0.1
CENSUS_INTERVAL = 0.25
MIB = 1 << 20
MOST_MEMORY = 256 * MIB  # Resident, since sanitizers cannot start under a limit on addresses.
MOST_PROCESSES = 64
MOST_OUTPUT = 64 * MIB
MOST_DISK = 128 * MIB
MOST_FILES = 10_000


def processor_use(*pids: int) -> tuple[float, float]:
    """Returns the seconds that their threads have run, and have waited for a processor."""
    ran = waited = 0
    for pid in pids:
        with contextlib.suppress(OSError, ValueError):
            for thread in os.scandir(f"/proc/{pid}/task"):
                with open(f"{thread.path}/schedstat", "rb", buffering=0) as stats:  # noqa: PTH123
                    running, queued, _ = map(int, stats.read().split())
                ran += running
                waited += queued
    return ran / 1e9, waited / 1e9


class FairClock:
    """Counts only the time in which the job could have run.

    What any of its processes spent waiting for a processor is left out, and so is the time by which
    the grader itself was late. Some always counts, or a job that spins would never run out of it.
    """

    def __init__(self) -> None:
        self.now = 0.0
        self.lost = 0.0
        self.lateness = 0.0  # Of the last tick.
        self._last_tick = time.monotonic()
        self._waited: dict[int, float] = {}

    def tick(self, pids: Iterable[int]) -> None:
        wall = time.monotonic()
        elapsed, self._last_tick = wall - self._last_tick, wall
        waited = {pid: processor_use(pid)[1] for pid in pids}
        queued = max(
            (total - self._waited.get(pid, total) for pid, total in waited.items()), default=0
        )
        self._waited = waited
        usable = min(elapsed, TICK)
        self.lateness = elapsed - usable
        counted = max(usable - max(queued, 0), usable / 4)
        self.now += counted
        self.lost += elapsed - counted


class Census:
    """Finds the descendants of each test. One look through all processes serves every test."""

    def __init__(self) -> None:
        self._taken = 0.0
        self._sessions: dict[int, list[psutil.Process]] = {}
        self._folders: dict[int, str] = {}  # Comparing Paths, for each test and tick, is too slow.
        self._pids: dict[int, list[int]] = {}

    def pids_in(self, session: int) -> list[int]:
        """Without the sandbox's own processes, which only wait."""
        return self._pids.get(session, [])

    def members(self, actors: Iterable[Actor], home: Path, max_age: float) -> list[psutil.Process]:
        """Those in the actors' sessions, and those that left them but still work in `home`."""
        if time.monotonic() - self._taken >= max_age:
            self._take()
        own = {actor.process.pid for actor in actors}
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
        self._pids = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(OSError):
                session = os.getsid(process.pid)
                self._sessions[session].append(process)
                self._folders.setdefault(session, "")
                if Path(f"/proc/{process.pid}/comm").read_bytes() not in (b"bwrap\n", b"sh\n"):
                    self._pids[session].append(process.pid)
                    folder = Path(f"/proc/{process.pid}/cwd").readlink()
                    self._folders[session] = f"{folder}/"
        self._taken = time.monotonic()


def check_limits(
    actors: Iterable[Actor], members: Collection[psutil.Process], home: Path, most_memory: int
) -> None:
    def refuse(what: str) -> Failure:
        return Failure(Cause.LIMIT, f"The job has passed the limit of {what}.")

    if len(members) > MOST_PROCESSES:
        raise refuse(f"{MOST_PROCESSES} processes")
    if any(actor.process.printed > MOST_OUTPUT for actor in actors):
        raise refuse(f"{MOST_OUTPUT // MIB} MiB printed by one process")
    memory = disk = files = 0
    for process in members:
        with contextlib.suppress(psutil.Error):
            memory += process.memory_info().rss
    if memory > most_memory:
        raise refuse(f"{most_memory // MIB} MiB of memory")
    for folder, subfolders, names in os.walk(home):
        files += len(names) + len(subfolders)
        if files > MOST_FILES:
            raise refuse(f"{MOST_FILES} files")
        for name in names:
            with contextlib.suppress(OSError):
                disk += os.lstat(f"{folder}/{name}").st_size
    if disk >= MOST_DISK:
        raise refuse(f"{MOST_DISK // MIB} MiB of files")
