"""Plays one schedule of one test against a submission: in the simulator, or live."""

import asyncio
import contextlib
import math
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random

from mrlab.base import machine
from mrlab.base.causes import Cause, Failure
from mrlab.base.errors import GraderError
from mrlab.execution import limits
from mrlab.execution.build import Programs
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Sandbox
from mrlab.harness.figures import Figures
from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.limits import MOST_MEMORY
from mrlab.harness.live.inotify import FolderWatcher
from mrlab.harness.live.programs import Starter
from mrlab.harness.live.watchdog import Census
from mrlab.harness.live.world import LiveWorld
from mrlab.harness.schedule import Schedule
from mrlab.harness.simulated import Mode, SimulatedWorld, Simulator, built_apps
from mrlab.harness.workloads import Placements
from mrlab.harness.world import World
from mrlab.scenarios.basics import find_partitions
from mrlab.scenarios.definition import Scenario

LIVE_TESTS_FOR_EACH_CPU = 12  # They mostly wait.
LIVE_TRIES = 3
CERTAIN = (Cause.STUB, Cause.LIMIT, Cause.SANITIZER)  # No slow machine causes these.


class Host:
    """What all the jobs of one run of the grader share."""

    def __init__(self, launcher: Launcher, watcher: FolderWatcher, scratch: Path) -> None:
        self.launcher = launcher
        self.sandbox: Sandbox = launcher.sandbox
        self.scratch = scratch
        self.watcher = watcher
        self.census = Census()
        room = int(machine.memory() / MOST_MEMORY)
        # One more simulator than processors, since each waits for us now and then.
        self.lanes = limits.tests_at_once(max(1, min(math.ceil(machine.cpus()) + 1, room, 6)))
        live = min(int(LIVE_TESTS_FOR_EACH_CPU * machine.cpus()), room)
        self.simulating = asyncio.Semaphore(self.lanes)
        self.running_live = asyncio.Semaphore(limits.tests_at_once(max(2, live)))


@dataclass
class Outcome:
    schedule: Schedule
    history: History
    world: World
    failure: Failure | None
    unrepeatable: str = ""  # A live failure that did not come again.
    figures: Figures = field(default_factory=dict)


class Player(ABC):
    simulated: bool

    def __init__(self, host: Host) -> None:
        self.host = host
        self._placements: Placements = {}

    @abstractmethod
    def _world(
        self, schedule: Schedule, mode: Mode
    ) -> contextlib.AbstractAsyncContextManager[World]: ...

    async def play(
        self,
        test: Scenario,
        schedule: Schedule,
        mode: Mode = Mode.QUICK,
        keep_in: Path | None = None,
        prepare: Callable[[World], None] | None = None,
    ) -> Outcome:
        """If it fails, the job's folder is copied into `keep_in`."""
        # Only the tests of rule 2 insist on its hash. The others follow the submission's own.
        placements: Placements = {}
        while True:
            outcome = await self._play(test, schedule, mode, placements, keep_in, prepare)
            workload = outcome.history.workload
            misplaced = outcome.failure and outcome.failure.cause in (
                Cause.WRONG_PARTITION,
                Cause.WRONG_FILE,
            )
            if not misplaced or 2 in test.rules or workload.shape in placements:
                return outcome
            if workload.shape not in self._placements:
                finding = replace(test, story=partial(find_partitions, workload))
                found = await self._play(
                    finding, Schedule(test.name, schedule.seed), Mode.QUICK, {}
                )
                self._placements[workload.shape] = found.history.output.placement() or {}
            if not self._placements[workload.shape]:
                return outcome
            placements[workload.shape] = self._placements[workload.shape]

    async def _play(
        self,
        test: Scenario,
        schedule: Schedule,
        mode: Mode,
        placements: Placements,
        keep_in: Path | None = None,
        prepare: Callable[[World], None] | None = None,
    ) -> Outcome:
        async with self._world(schedule, mode) as world:
            if prepare:
                prepare(world)
            rng = Random(f"{schedule.seed} {test.name}")
            job = Job(world, rng, test.rules, schedule, placements)
            try:
                await job.play(test.story(job))
            except Failure as failure:
                if failure.cause is not Cause.LIMIT:
                    _check_disk(world.folder)
                    _copy_folder(world.folder, keep_in)
                return Outcome(schedule, job.history, world, failure, figures=job.figures)
        return Outcome(schedule, job.history, world, None, figures=job.figures)


class SimulatedPlayer(Player):
    simulated = True

    def __init__(
        self, host: Host, program: Path, sanitized: bool, under: Sequence[str] = ()
    ) -> None:
        super().__init__(host)
        self.program = program
        self._sanitized = sanitized
        self._under = under
        self._idle: list[Simulator] = []

    @contextlib.asynccontextmanager
    async def _world(self, schedule: Schedule, mode: Mode) -> AsyncIterator[World]:
        async with self.host.simulating:
            # A simulator's sandbox shows only the apps that were there when it started.
            while self._idle and self._idle[-1].app_versions != built_apps():
                self._idle.pop().close()
            simulator = (
                self._idle.pop()
                if self._idle
                else Simulator(
                    self.host.launcher,
                    self.program,
                    self.host.scratch,
                    self._sanitized,
                    self._under,
                )
            )
            try:
                yield SimulatedWorld(simulator, schedule.seed, schedule.order, mode)
            finally:
                if simulator.usable:
                    self._idle.append(simulator)
                else:
                    simulator.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


class LivePlayer(Player):
    simulated = False

    def __init__(self, host: Host, programs: Programs, sanitized: bool) -> None:
        super().__init__(host)
        self._programs = programs
        self._sanitized = sanitized

    @contextlib.asynccontextmanager
    async def _world(self, schedule: Schedule, mode: Mode) -> AsyncIterator[World]:
        async with self.host.running_live:
            with tempfile.TemporaryDirectory(
                dir=self.host.scratch, ignore_cleanup_errors=True
            ) as home:
                starter = Starter(self.host.launcher, self._programs, Path(home), self._sanitized)
                world = LiveWorld(starter, self.host.watcher, self.host.census)
                try:
                    yield world
                finally:
                    await world.close()

    async def play(
        self,
        test: Scenario,
        schedule: Schedule,
        mode: Mode = Mode.QUICK,
        keep_in: Path | None = None,
        prepare: Callable[[World], None] | None = None,
    ) -> Outcome:
        """A slow machine can spoil a live run, so a failure counts only if it comes every time."""
        earlier = ""
        for _ in range(LIVE_TRIES):
            outcome = await super().play(test, schedule, mode, keep_in, prepare)
            if outcome.failure is None:
                outcome.unrepeatable = earlier
            if outcome.failure is None or outcome.failure.cause in CERTAIN:
                break
            earlier = f"{outcome.failure.cause.label}: {outcome.failure.seen}"
        return outcome


def _check_disk(folder: Path) -> None:
    if shutil.disk_usage(folder.parent).free < 1 << 20:
        raise GraderError(f"the disk that holds {folder.parent} is full")


def _copy_folder(folder: Path, into: Path | None) -> None:
    if into and not folder.is_symlink():
        shutil.rmtree(into, ignore_errors=True)
        with contextlib.suppress(OSError):  # Another grader may be keeping the same test.
            shutil.copytree(folder, into / "job", symlinks=True)
