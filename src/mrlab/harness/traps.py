"""How a scenario holds a worker still, and what it can then do to it."""

from collections.abc import Collection, Generator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from mrlab.harness.actors import Attempt, Phase, Task, Worker
from mrlab.harness.events import Event
from mrlab.harness.stage import Stage
from mrlab.harness.world import Verdict


class Point(Enum):
    """Where a worker can be held in an attempt, and the kinds of step that are there."""

    START = ("map", "reduce")
    MAPPED = ("mapped",)
    RENAME = ("rename",)
    RENAMED = ("renamed",)
    REPORT = ("call",)


@dataclass(eq=False)
class Held:
    """A worker that stands still before a step, until the scenario says what becomes of it."""

    stage: Stage
    worker: Worker
    step: Event
    attempt: Attempt | None
    waiting: bool = True
    later_calls: list[Event] = field(default_factory=list)  # By its other threads.

    @property
    def task(self) -> Task:
        assert self.attempt, "it is held before its first task"
        return self.attempt.task

    @property
    def since(self) -> float:
        return self.step.seconds

    def release(self) -> None:
        self._go_on("release", Verdict.GO)

    def fail(self) -> None:
        """Makes the step fail: the app throws, or the disk is full."""
        self._go_on("fail", Verdict.FAIL)

    async def kill(self) -> None:
        self.waiting = False
        await self.stage.kill(self.worker, self.step)

    async def kill_in_write(self) -> None:
        """Lets it go on until it has written a part of a file, and kills it there."""
        self._go_on("doom", Verdict.DOOM)
        # If it gets that far, it had nothing to write.
        await self.stage.until(lambda: not self.worker.alive, stops=("call", "rename", "map"))

    def _go_on(self, deed: str, verdict: Verdict) -> None:
        self.waiting = False
        self.stage.record(deed, self.worker, self.step)
        self.stage.world.resume(self.step, verdict)
        for call in self.later_calls:
            self.stage.world.resume(call)


@dataclass(eq=False)
class Trap:
    """Holds workers that reach one of `points`. Await it for the first that it catches."""

    stage: Stage
    target: Phase | Task | None  # None is any task.
    points: Collection[Point]
    room: float  # How many more it may catch.
    caught: list[Held] = field(default_factory=list)

    def kinds(self) -> list[str]:
        """The kinds of step that it must see."""
        return [kind for point in self.points for kind in point.value] if self.room > 0 else []

    def fits(self, worker: Worker, step: Event) -> bool:
        attempt = worker.latest
        if attempt is None or step.kind not in self.kinds():
            return False
        if self.target not in (None, attempt.task, attempt.task.phase):
            return False
        if step.kind == "call":
            return worker.reporting
        return step.kind != "reduce" or len(attempt.steps) == 1

    async def catch(self, number: int) -> Held:
        """Waits until it has caught `number` workers, and returns the last of them."""
        await self.stage.until(lambda: len(self.caught) >= number, stops=())
        return self.caught[number - 1]

    def __await__(self) -> Generator[Any, None, Held]:
        return self.catch(1).__await__()

    def close(self) -> None:
        """Catches no more."""
        self.room = 0

    async def spare_last(self) -> None:
        """Catches no more, kills all that it holds but the last, and lets that one go."""
        self.close()
        for held in self.caught[:-1]:
            await held.kill()
        self.caught[-1].release()

    def release_all(self) -> None:
        """Catches no more, and lets go of those that it still holds."""
        self.close()
        for held in self.caught:
            if held.worker.alive and held.waiting:
                held.release()


@dataclass(eq=False)
class StepTrap(Trap):
    """Holds one process at the step with that number, whatever it is."""

    process: int = 0
    number: int = 0

    def fits(self, worker: Worker, step: Event) -> bool:
        return self.room > 0 and (step.process, step.number) == (self.process, self.number)
