"""One job of a submission, as a scenario sees it."""

import contextlib
import math
import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from mrlab.base.causes import Cause, Failure
from mrlab.harness import messages, workloads
from mrlab.harness.actors import Actor, Phase, Task, Worker
from mrlab.harness.events import Event
from mrlab.harness.figures import Figure, Figures, keep_worst
from mrlab.harness.output import PREFIX, Output
from mrlab.harness.rules import exits, files
from mrlab.harness.rules.terms import Terms
from mrlab.harness.schedule import Schedule
from mrlab.harness.stage import Stage
from mrlab.harness.tasks import Tasks
from mrlab.harness.traps import Held, Point, StepTrap, Trap
from mrlab.harness.workloads import Placements, Workload
from mrlab.harness.world import Role, World

# Where time is real, a timeout that must expire is short, and every deadline is long.
LIVE_TASK_TIMEOUT = 0.7
LIVE_RPC_TIMEOUT = 0.25
LIVE_SLACK = 10.0


@dataclass(frozen=True)
class Message:
    event: Event
    deliver: Callable[[], None]  # Call it at any time, any number of times.
    is_report: bool  # Whether it is the first request after a task, or the reply to that.

    def __str__(self) -> str:
        return messages.decode(self.event)[0]


Carrier = Callable[[Worker, Message], None]


def local_folder(worker: int) -> str:
    return f"local-{worker + 1}"


class Job(Stage):
    """Starts a submission's processes in a folder of their own, and judges them as they run.

    The first broken rule ends the scenario, whatever it is waiting for. So does a lack of progress,
    which is why no wait here needs a timeout.
    """

    def __init__(
        self,
        world: World,
        rng: Random,
        rules: Collection[int] = (),
        schedule: Schedule | None = None,
        placements: Placements | None = None,
    ) -> None:
        super().__init__(world, Terms(rules, slack=0 if world.simulated else LIVE_SLACK))
        self.rng = rng
        self.schedule = schedule or Schedule("", 0)  # It has the faults that a sweep has planned.
        # A scenario sets these to lose, delay or repeat messages.
        self.carry_request: Carrier | None = None
        self.carry_reply: Carrier | None = None
        self.flags: list[str] = []  # For every process, such as "--resume".
        self.local_folders = False  # Whether each worker gets a folder and an endpoint of its own.
        self.figures: Figures = {}
        self._placements = placements or {}
        self._traps: list[Trap] = []
        self._held_at_calls: list[Held] = []

    @property
    def tasks(self) -> Tasks:
        return self.history.tasks

    @property
    def output(self) -> Output:
        return self.history.output

    @property
    def workers(self) -> list[Worker]:
        return self.history.workers

    @property
    def coordinator(self) -> Actor:
        assert self.history.coordinator, "none has been started"
        return self.history.coordinator

    @property
    def task_timeout(self) -> float:
        return self.terms.task_timeout

    @property
    def rpc_timeout(self) -> float:
        return self.terms.rpc_timeout

    # Setting the stage.

    def prepare(
        self,
        workload: Workload,
        *,
        timeouts_expire: bool = False,
        lossy: bool = False,
        task_timeout: float = 10,
    ) -> None:
        """Writes the inputs. Say whether a task is meant to time out, or a message to be lost."""
        if placement := self._placements.get(workload.shape):
            workload = replace(workload, placement=placement)
        self.history.expect(workload)
        terms = self.terms
        terms.lossy = lossy
        terms.timeouts_expire = timeouts_expire or lossy
        terms.task_timeout = task_timeout
        if not self.world.simulated:
            terms.task_timeout = LIVE_TASK_TIMEOUT if terms.timeouts_expire else task_timeout
            terms.rpc_timeout = LIVE_RPC_TIMEOUT if lossy else 10
        for name, contents in workload.files.items():
            self.world.write(name, contents)

    def start(
        self,
        maps: int,
        reducers: int,
        *,
        timeouts_expire: bool = False,
        lossy: bool = False,
        task_timeout: float = 10,
    ) -> None:
        """Starts a coordinator on plain inputs."""
        workload = workloads.plain(self.rng, maps, reducers)
        self.prepare(
            workload, timeouts_expire=timeouts_expire, lossy=lossy, task_timeout=task_timeout
        )
        self.start_coordinator()

    def start_coordinator(self) -> None:
        workload = self.history.workload
        inputs = workload.arguments or list(workload.files)
        self._start("coordinator", Role(self.task_timeout, workload.reducers, inputs))

    def start_workers(self, count: int = 1, called: str = "worker") -> list[Worker]:
        first, workload = len(self.workers), self.history.workload
        for _ in range(count):
            self._start(called, Role(self.rpc_timeout, workload.reducers, app=workload.app))
        return self.workers[first:]

    def _start(self, called: str, role: Role) -> None:
        if self.local_folders and not role.files:
            role = replace(role, local_folder=local_folder(len(self.workers)))
            self.world.write(f"{role.local_folder}/.keep", b"")
        self.world.start(replace(role, flags=self.flags) if self.flags else role)
        number = len(self.history.actors)
        self._add(Event(self.world.now, "start", number=number, name=called.encode()))
        for trap in self._traps:
            if isinstance(trap, StepTrap) and trap.process == number:
                self.world.watch(trap.process, trap.number)

    # Faults.

    def hold(self, target: Phase | Task | None, *points: Point, most: float = 1) -> Trap:
        """Sets a trap for the next attempt at `target`, by default where it starts."""
        self._traps.append(Trap(self, target, points or (Point.START,), most))
        return self._traps[-1]

    def hold_all(self, target: Phase | Task, *points: Point) -> Trap:
        return self.hold(target, *points, most=math.inf)

    def hold_at_step(self, process: int, number: int) -> Trap:
        """Sets a trap at one step of one process, which need not have been started yet."""
        self._traps.insert(0, StepTrap(self, None, (), 1, process=process, number=number))
        if process < len(self.history.actors):
            self.world.watch(process, number)
        return self._traps[0]

    def release_everyone(self) -> None:
        for trap in self._traps:
            trap.release_all()

    async def abandon(self, keep_files: bool) -> None:
        """Kills every process, so that another job can start. Its output goes in any case."""
        for trap in self._traps:
            trap.close()
        for actor in reversed(self.history.actors):
            await self.kill(actor)
        for name, _, names, folder in os.fwalk(self.world.folder):
            for file in names:
                if not keep_files or (file.startswith(PREFIX) and Path(name) == self.world.folder):
                    os.unlink(file, dir_fd=folder)
                    self.note_erased(Path(name, file))
        self.note_fault("the grader", "starts another job in the same folder")

    def note_fault(self, subject: str, text: str) -> None:
        """For example, "the network" and "goes down"."""
        self.record("note", text=f"{subject}: {text}")

    def note_erased(self, path: Path) -> None:
        """The grader has deleted this file. The report's list of files needs to know."""
        self._add(Event(self.world.now, "erase", name=bytes(path)))

    # Waiting.

    @contextlib.contextmanager
    def if_it_hangs(self, cause: Cause, seen: str, within: float = math.inf) -> Iterator[None]:
        """Names the failure if the block stalls, or if it takes longer than `within` seconds."""
        self.referee.expected = Failure(cause, seen)
        self.referee.expected_by = self.world.now + within
        yield
        self.referee.expected, self.referee.expected_by = None, math.inf

    async def all_exit(self, at_most: float = math.inf) -> None:
        """Waits until every process that is not held has exited.

        A worker that has made no call may have started too late to find the job, so it may stay.
        """
        actors = self.history.actors
        might_fail = self.terms.may_fail

        def all_have_left() -> bool:
            if self.terms.may_fail and not might_fail:
                return True  # A step has failed meanwhile, so the job need not end any more.
            return not any(a.free and (a.requests or not a.is_worker) for a in actors)

        await self.until(all_have_left, at_most, stops=())

    async def finish(self) -> None:
        """Waits for the right output and, if the scenario judges rule 6, for all to exit."""
        await self.until(lambda: self.output.complete, stops=("output",))
        if 6 in self.terms.rules:
            await self.all_exit()
        self.check_output()

    def check_output(self) -> None:
        if failure := files.check_result(self.history):
            raise failure

    def measure(self, figure: Figure, value: float, context: str = "") -> None:
        """Puts a figure in the results, and fails the test if it is over its bound."""
        value = round(max(value, 0), 1)
        keep_worst(self.figures, {figure: value})
        if value > figure.bound:
            raise Failure(figure.cause, f"{figure.shown(value)}. {context}".strip())

    # What happens to each event.

    def stops(self) -> list[str]:
        kinds = [kind for trap in self._traps for kind in trap.kinds()]
        kinds += ["request"] if self.carry_request else []
        kinds += ["reply"] if self.carry_reply else []
        return [*kinds, "call"] if any(held.waiting for held in self._held_at_calls) else kinds

    def react(self, event: Event) -> None:
        if event.waits:
            actor = self.history.actors[event.process]
            if event.kind in ("request", "reply"):
                self._carry(actor, event)
            elif actor.alive:
                self._reach(actor, event)
        elif event.kind == "exit" and self.judged:
            if exits.has_left_early(self.history, self.history.actors[event.process]):
                self.spawn(self._replace_worker())

    async def _replace_worker(self) -> None:
        """Leaving early fails the tests of rule 6. Any other test can go on with a new worker."""
        await self.until(lambda: False, self.task_timeout / 4, stops=())
        if self.history.coordinator_alive and not self.output.complete:
            self.start_workers(called="replacement")

    def _reach(self, worker: Worker, step: Event) -> None:
        # A worker that is held at one call must not get by with another, from a second thread.
        for held in self._held_at_calls if step.kind == "call" else ():
            if held.waiting and held.worker is worker:
                return held.later_calls.append(step)
        if worker.doomed and step.kind in ("call", "rename", "map"):
            return self.spawn(self.kill(worker, step))
        trap = next((trap for trap in self._traps if trap.fits(worker, step)), None)
        if trap is None:
            return self.world.resume(step)
        trap.room -= 1
        trap.caught.append(Held(self, worker, step, worker.latest))
        if step.kind == "call":
            self._held_at_calls.append(trap.caught[-1])
        return self.record("hold", worker, step)

    def _carry(self, worker: Worker, event: Event) -> None:
        carrier = self.carry_request if event.kind == "request" else self.carry_reply
        if carrier is None:
            return self.world.deliver(event)
        deliveries = []

        def deliver() -> None:
            deliveries.append(event)
            self.world.deliver(event)

        carrier(worker, Message(event, deliver, worker.reporting))
        if not deliveries:
            self.record("withhold", worker)
        return None
