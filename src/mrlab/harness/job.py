"""One job of a submission, as a scenario sees it."""

import asyncio
import contextlib
import math
import os
import resource
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from mrlab import workloads
from mrlab.build import Programs
from mrlab.causes import Cause, Failure
from mrlab.harness import diagnosis, inotify, watchdog
from mrlab.harness.actors import Actor, Phase, Point, Task, Trap, Worker
from mrlab.harness.events import EventLog
from mrlab.harness.network import Network
from mrlab.harness.output import PREFIX, Output
from mrlab.harness.probe import ProbeServer
from mrlab.harness.tasks import Tasks
from mrlab.launcher import Launcher, Process, kill_stray
from mrlab.paths import APPS, PROBE, ROOT
from mrlab.text import printable, some

GRACE = 5.5  # The 5 s of rules 5, 6 and 12, and a little for us to see that they were kept.
START_UP = 10.0
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=1:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f'halt_on_error=1:suppressions="{ROOT}/src/mrlab/probe/tsan.supp"',
}


@dataclass
class Host:
    """What all the jobs of one run share."""

    launcher: Launcher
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
    ) -> None:
        self.home = home
        self.folder = home / "job"
        self.folder.mkdir(parents=True)
        self.rng = rng
        self.stretch = stretch  # Lengthens every timeout, for a second try on a slow machine.
        self.log = EventLog()
        self.clock = watchdog.FairClock()
        self.coordinator: Actor | None = None
        self.workers: list[Worker] = []
        self.expecting: Failure | None = None  # The scenario's own account of a hang.
        self.lossy = False
        self.supervised = True  # Whether deadlines and limits apply.

        self._host = host
        self._programs = programs
        self._rules = rules
        self._sanitized = sanitized
        self._verdict: asyncio.Future[BaseException | None] = asyncio.Future()
        self._background: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        self._progress_at = 0.0
        self._appeared: set[str] = set()

        self.tasks = Tasks(self)
        self.network = Network(self)
        self._probe = ProbeServer(self)
        self._watch = host.watcher.watch(self.folder, self._file_changed)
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
        for name, contents in workload.files.items():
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
        command: list[str | Path] = [self._programs.coordinator]
        command += ["--endpoint", f"ipc://{self.network.socket}"]
        command += ["--reducers", str(self.workload.reducers)]
        command += ["--task-timeout", f"{self.task_timeout:g}", "--", *self.workload.files]
        self.coordinator = Actor("the coordinator", self._launch(command, {}))
        self._follow(self.coordinator)
        self.spawn(self.network.await_coordinator())

    def start_workers(self, count: int = 1) -> list[Worker]:
        for index in range(len(self.workers), len(self.workers) + count):
            settings = {
                "MRLAB_PROBE": str(self._probe.socket),
                "MRLAB_TOKEN": self._probe.new_token(index),
                "MRLAB_REDUCERS": str(self.workload.reducers),
                "MRLAB_APP": str(APPS / f"{self.workload.app}.so") if self.workload.app else "",
            }
            probe = self.home / PROBE.name  # LD_PRELOAD cannot take a path with a space.
            if index == 0:
                probe.symlink_to(PROBE)
            if not self._sanitized:  # A sanitizer must be the first library.
                settings["LD_PRELOAD"] = str(probe)
            command: list[str | Path] = [self._programs.worker]
            command += ["--endpoint", f"ipc://{self.network.open_relay(index)}"]
            command += ["--rpc-timeout", f"{self.rpc_timeout:g}", probe]
            self.workers.append(Worker(f"worker {index + 1}", self._launch(command, settings)))
            self._follow(self.workers[-1])
        return self.workers[-count:]

    # Faults.

    def hold(self, target: Phase | Task, *points: Point, most: float = 1) -> Trap:
        """Sets a trap for the next attempt at `target`, by default where it starts."""
        self.tasks.traps.append(Trap(self, target, points or (Point.START,), most))
        return self.tasks.traps[-1]

    def hold_all(self, target: Phase | Task, *points: Point) -> Trap:
        return self.hold(target, *points, most=math.inf)

    async def kill(self, actor: Actor) -> None:
        self.note_fault(actor.name, "is killed")
        actor.killed = True
        actor.process.kill()
        await actor.process.wait()

    def note_fault(self, actor: str, text: str) -> None:
        self.log.add(actor, "fault", text)
        self.note_progress()

    # Waiting.

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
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

    async def finish(self) -> None:
        """Waits for the right output and, if the scenario judges rule 6, for all to exit."""
        await self.until(lambda: self.output.complete)
        if self.judges(6):
            await self.until(
                lambda: not any(actor.alive for actor in self.actors if not actor.excused)
            )
            await asyncio.sleep(0)  # The last exit is yet to be judged.
        self.check_output()

    def check_output(self) -> None:
        self._host.watcher.catch_up()
        if difference := self.output.difference():
            raise difference
        if missing := self.output.missing():
            raise Failure(Cause.MISSING_KEYS, f"{some(missing)} was written, but is gone again.")
        if strays := [name for name in self.output.strays() if name[len(PREFIX) :].isdigit()]:
            seen = f"There is {some(strays)}, but the job has {self.workload.reducers} reducers."
            raise Failure(Cause.WRONG_FILE, seen)

    # For the parts of the harness.

    @property
    def actors(self) -> list[Actor]:
        return [*([self.coordinator] if self.coordinator else []), *self.workers]

    @property
    def coordinator_alive(self) -> bool:
        return self.coordinator is None or self.coordinator.alive

    def judges(self, rule: int) -> bool:
        return rule in self._rules

    def changed(self) -> None:
        self._changed.set()
        self._changed.clear()

    def note_progress(self) -> None:
        self._progress_at = self.clock.now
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
            self._decide(None)

        self.spawn(play())
        self.spawn(self._supervise())
        try:
            if error := await self._verdict:
                raise error
        finally:
            await self._clean_up()

    def _decide(self, error: BaseException | None) -> None:
        if not self._verdict.done():
            self.log.close()
            self._verdict.set_result(error)

    def _background_ended(self, task: "asyncio.Task[None]") -> None:
        self._background.discard(task)
        if not task.cancelled() and task.exception():
            self._decide(task.exception())

    def _launch(self, command: list[str | Path], settings: dict[str, str]) -> Process:
        inherited = {k: v for k, v in os.environ.items() if k in ("PATH", "LD_LIBRARY_PATH")}
        environment = {**inherited, **SANITIZER_OPTIONS, "HOME": str(self.folder), **settings}
        limits = {resource.RLIMIT_FSIZE: watchdog.MOST_DISK} if self.supervised else {}
        return self._host.launcher.start(command, self.folder, environment, limits)

    def _follow(self, actor: Actor) -> None:
        def ended(exited: "asyncio.Future[int]") -> None:
            if self._verdict.done():
                return
            try:
                self._host.watcher.catch_up()
                if not actor.killed:
                    self.log.add(actor.name, "exit", diagnosis.manner_of_exit(exited.result()))
                    if failure := diagnosis.judge_exit(self, actor, exited.result()):
                        raise failure
            except Exception as error:
                self._decide(error)
            self.changed()

        self.log.add(actor.name, "start", "is started", notable=False)
        actor.process.exited.add_done_callback(ended)
        self.note_progress()

    def _file_changed(self, name: str, happened: int) -> None:
        if not name.startswith(PREFIX):
            return
        self.output.refresh(name)
        appeared = happened & (inotify.CREATE | inotify.MOVED_TO)
        if appeared and name in self.output.names:
            self.log.add(name, "output", "appears")
            if name not in self._appeared:
                self._appeared.add(name)
                self.note_progress()
        if self.judges(8):
            if appeared and name not in self.output.names:
                seen = f"A file called {printable(name)} appears in the job's folder."
                self._decide(Failure(Cause.STRAY_OUTPUT, seen))
            elif happened & inotify.MODIFY:
                seen = f"{printable(name)} is being written under that very name."
                self._decide(Failure(Cause.PARTIAL_OUTPUT, seen))
            elif happened & inotify.MOVED_TO and (wrong := self.output.difference([name])):
                self._decide(wrong)
        self.changed()

    async def _supervise(self) -> None:
        most_memory = watchdog.MOST_MEMORY * (4 if self._sanitized else 1)
        while True:
            await asyncio.sleep(watchdog.TICK)
            self.clock.tick(actor.process.pid for actor in self.actors if actor.alive)
            self.changed()
            if not self.supervised:
                continue
            members = self._host.census.members(self.actors, self.home, watchdog.TICK)
            watchdog.check_limits(self.actors, members, self.folder, most_memory)

            patience = GRACE + (self.task_timeout if self.timeouts_expire else 0)
            if any(worker.alive and not worker.requests for worker in self.workers):
                patience += START_UP
            if self.clock.now - self._progress_at > patience:
                for name in self.output.names:
                    self.output.refresh(name)
                raise diagnosis.judge_hang(self, patience)

    async def _clean_up(self) -> None:
        self._decide(None)
        self._host.watcher.forget(self._watch)
        self._probe.close()
        self.network.close()
        for actor in self.actors:
            actor.process.kill()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        for actor in self.actors:
            await actor.process.wait()
        for stray in self._host.census.members(self.actors, self.home, watchdog.TICK):
            kill_stray(stray)
