"""One job of a submission, as a scenario sees it."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import some
from mrlab.execution.build import Programs
from mrlab.execution.launcher import Launcher, kill_stray
from mrlab.execution.sandbox import Sandbox
from mrlab.harness import inotify, watchdog, workloads
from mrlab.harness.actors import Actor, Phase, Point, Task, Trap, Worker
from mrlab.harness.events import EventLog
from mrlab.harness.network import Network
from mrlab.harness.output import Output
from mrlab.harness.probe_server import ProbeServer
from mrlab.harness.programs import Starter
from mrlab.harness.referee import Referee
from mrlab.harness.tasks import Tasks


@dataclass
class Host:
    """What all the jobs of one run share."""

    launcher: Launcher
    sandbox: Sandbox
    watcher: inotify.FolderWatcher
    census: watchdog.Census = field(default_factory=watchdog.Census)


class Job:
    """Starts a submission's processes in a folder of their own, and judges them as they run.

    The first broken rule ends the scenario, whatever it is waiting for. So does a lack of progress,
    which is why no wait here takes a timeout.
    """

    def __init__(
        self,
        host: Host,
        programs: Programs,
        home: Path,
        rng: Random,
        rules: Collection[int] = (),
        stretch: float = 1,
        sanitized: bool = False,
        own_folder: Path | None = None,
    ) -> None:
        """In the user's `own_folder`, a job is only watched: no rule, deadline or limit applies."""
        self.home = home
        for name in ("job", "coordinator"):  # All that a submission may write.
            (home / name).mkdir(parents=True)
        home.chmod(0o755)
        self.folder = own_folder or home / "job"
        self.supervised = own_folder is None
        self.rng = rng
        self.stretch = stretch  # Lengthens every timeout, for a second try on a slow machine.
        self.log = EventLog()
        self.clock = watchdog.FairClock()
        self.coordinator: Actor | None = None
        self.workers: list[Worker] = []
        self.expecting: Failure | None = None  # The scenario's own account of a hang.
        self.inconclusive = False  # The machine was too slow for a pass to prove anything.
        self.lossy = False
        self.on_line: Callable[[str, str], None] | None = None  # Gets a name, and what it prints.

        self.host = host
        self._starter = Starter(self, programs, sanitized)
        self._rules = rules
        self._sanitized = sanitized
        self._verdict: asyncio.Future[BaseException | None] = asyncio.Future()
        self._background: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()

        self.tasks = Tasks(self)
        self.network = Network(self)
        self.probe = ProbeServer(self)
        self._referee = Referee(self)
        self._watch = host.watcher.watch(self.folder, self._referee.file_changed)
        self.prepare(workloads.Workload({}, {}, 1))

    # Setting the stage.

    def prepare(
        self, workload: workloads.Workload, *, timeouts_expire: bool = False, lossy: bool = False
    ) -> None:
        """Writes the inputs. Timeouts are short only where the scenario needs them to expire."""
        self.workload = workload
        self.output = Output(self.folder, workload)
        self.lossy = lossy
        self.timeouts_expire = timeouts_expire or lossy
        self.task_timeout = (1 if self.timeouts_expire else 10) * self.stretch
        self.rpc_timeout = (0.25 if lossy else 10) * self.stretch
        for name, contents in workload.files.items() if self.supervised else ():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(contents)

    def start(
        self, maps: int, reducers: int, *, timeouts_expire: bool = False, lossy: bool = False
    ) -> None:
        """Starts a coordinator on plain inputs."""
        workload = workloads.plain(self.rng, maps, reducers)
        self.prepare(workload, timeouts_expire=timeouts_expire, lossy=lossy)
        self.start_coordinator()

    def start_coordinator(self) -> None:
        self.coordinator = Actor("the coordinator", self._starter.coordinator())
        self._follow(self.coordinator)
        self.spawn(self.network.await_coordinator())

    def start_workers(self, count: int = 1) -> list[Worker]:
        first = len(self.workers)
        for index in range(first, first + count):
            self.workers.append(Worker(f"worker {index + 1}", self._starter.worker(index)))
            self._follow(self.workers[-1])
        return self.workers[first:]

    # Faults.

    def hold(self, target: Phase | Task, *points: Point, most: float = 1) -> Trap:
        """Sets a trap for the next attempt at `target`, by default where it starts."""
        self.tasks.traps.append(Trap(self, target, points or (Point.START,), most))
        return self.tasks.traps[-1]

    def hold_all(self, target: Phase | Task, *points: Point) -> Trap:
        return self.hold(target, *points, most=math.inf)

    def release_everyone(self) -> None:
        for trap in self.tasks.traps:
            trap.release_all()

    async def kill(self, actor: Actor) -> None:
        self.note_fault(actor.name, "is killed")
        actor.killed = True
        actor.held = False
        actor.process.kill()
        await actor.process.wait()

    def note_fault(self, actor: str, text: str) -> None:
        self.log.add(actor, "fault", text)
        self.note_progress()

    # Waiting.

    async def until(self, condition: Callable[[], object], at_most: float = math.inf) -> None:
        """`at_most` is in seconds of the fair clock."""
        deadline = self.clock.now + at_most
        while not condition() and self.clock.now < deadline:
            await self._changed.wait()

    async def let_pass(self, seconds: float) -> None:
        """For a fault that is a stretch of time. Never a way to wait for something."""
        await asyncio.sleep(seconds)
        self.note_progress()

    @contextlib.contextmanager
    def if_it_hangs(self, cause: Cause, seen: str) -> Iterator[None]:
        self.expecting = Failure(cause, seen)
        yield
        self.expecting = None

    async def all_exit(self) -> None:
        """Waits until every process that is not held has exited, and that has been judged."""
        await self.until(lambda: all(actor.held for actor in self._referee.unjudged))

    async def finish(self) -> None:
        """Waits for the right output and, if the scenario judges rule 6, for all to exit."""
        await self.until(lambda: self.output.complete)
        if self.judges(6):
            await self.all_exit()
        self.host.watcher.catch_up()
        if difference := self.output.difference():
            raise difference
        if missing := self.output.missing():
            raise Failure(Cause.MISSING_FILE, f"{some(missing)} was written, but is gone again.")
        if surplus := self.output.surplus_files():
            seen = f"There is {some(surplus)}, but the job has {self.workload.reducers} reducers."
            raise Failure(Cause.WRONG_FILE, seen)

    # For the parts of the harness.

    @property
    def actors(self) -> list[Actor]:
        return [*([self.coordinator] if self.coordinator else []), *self.workers]

    @property
    def coordinator_alive(self) -> bool:
        return self.coordinator is None or self.coordinator.alive

    def pids_of(self, actor: Actor) -> list[int]:
        """The submission's own processes that make up this actor, as of a moment ago."""
        return self.host.census.pids_in(actor.process.pid)

    def judges(self, rule: int) -> bool:
        return rule in self._rules

    def changed(self) -> None:
        self._changed.set()
        self._changed.clear()

    def note_progress(self) -> None:
        self._referee.progress_at = self.clock.now
        self.changed()

    def spawn(self, work: Awaitable[None]) -> None:
        """Runs `work` beside the scenario. If it raises, the scenario ends with that."""
        task = asyncio.ensure_future(work)
        self._background.add(task)
        task.add_done_callback(self._background_ended)

    async def run(self, story: Callable[["Job"], Awaitable[None]]) -> None:
        """Plays a scenario, raises its failure if it has one, and leaves no process behind."""

        async def play() -> None:
            await story(self)
            self.decide(None)

        self.spawn(play())
        self.spawn(self._referee.keep_time(watchdog.MOST_MEMORY * (4 if self._sanitized else 1)))
        try:
            if error := await self._verdict:
                raise error
        finally:
            await self._clean_up()

    def decide(self, error: BaseException | None) -> None:
        """The first verdict stands."""
        if not self._verdict.done():
            self.log.close()
            self._verdict.set_result(error)

    def _background_ended(self, task: "asyncio.Task[None]") -> None:
        self._background.discard(task)
        if not task.cancelled() and task.exception():
            self.decide(task.exception())

    def _follow(self, actor: Actor) -> None:
        self.log.add(actor.name, "start", "is started", notable=False)
        if self.on_line:
            actor.process.on_line = partial(self.on_line, actor.name)
        self._referee.unjudged.add(actor)
        self.spawn(self._referee.follow(actor))
        self.note_progress()

    async def _clean_up(self) -> None:
        self.decide(None)
        self.host.watcher.forget(self._watch)
        self.probe.close()
        self.network.close()
        for actor in self.actors:
            actor.process.kill()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        for actor in self.actors:
            await actor.process.wait()
        for stray in self.host.census.members(self.actors, self.home, watchdog.CENSUS_INTERVAL):
            kill_stray(stray)
