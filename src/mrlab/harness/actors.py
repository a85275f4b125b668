"""What the grader knows of a job's processes and tasks, and how a scenario holds a worker still."""

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal

from mrlab.base.text import excerpt, printable
from mrlab.execution.launcher import Process

if TYPE_CHECKING:
    from mrlab.harness.job import Job

Phase = Literal["map", "reduce"]


@dataclass(frozen=True)
class Task:
    """A task as the app sees it: a map by its input, a reduce by the hash of its keys."""

    phase: Phase
    name: str

    def __str__(self) -> str:
        name = printable(self.name).replace("\n", "\\n")
        return f"the map of {name}" if self.phase == "map" else f"reduce {name}"


@dataclass(eq=False)
class Attempt:
    """One worker's go at one task. Times are those of the job's log."""

    task: Task
    worker: "Worker"
    asked_at: float  # When the worker's last request before it reached the coordinator.
    started_at: float
    mapped_at: float | None = None  # When the app's map returned.
    reported_at: float | None = None  # When the worker next called the coordinator.
    renames: int = 0
    keys: set[tuple[bytes, int]] = field(default_factory=set)  # Those reduced so far.
    disturbed: bool = False  # Whether the grader held it up.

    @property
    def in_map(self) -> bool:
        return self.task.phase == "map" and self.mapped_at is None


class Point(Enum):
    """Where a worker can be stopped in an attempt."""

    START = "as it starts"
    MAPPED = "as map returns"
    RENAME = "just before a rename"
    RENAMED = "just after a rename"
    REPORT = "as it next calls the coordinator"


@dataclass(eq=False)
class Actor:
    """A process of the submission."""

    name: str
    process: Process
    ended_at: float | None = None
    killed: bool = False
    held: bool = False
    excused: bool = False  # However it ends, that is not judged.

    @property
    def alive(self) -> bool:
        return not self.killed and not self.process.exited.done()

    def last_words(self) -> str:
        return excerpt(self.process.output.splitlines()[-8:])


@dataclass(eq=False)
class Worker(Actor):
    requests: int = 0
    replies: int = 0
    asked_at: float = 0
    answered_at: float = 0
    unanswered_since: float | None = None
    attempt: Attempt | None = None  # Until it is reported.
    latest: Attempt | None = None  # Also after that.
    doomed: bool = False  # It is to die in its next write.


@dataclass(eq=False)
class Held:
    """A worker that stands still until the scenario says what becomes of it."""

    job: "Job"
    attempt: Attempt
    point: Point
    resume: Callable[[bool], None]  # Takes whether the worker is to die in its next write.
    since: float
    until: float | None = None

    @property
    def worker(self) -> Worker:
        return self.attempt.worker

    @property
    def task(self) -> Task:
        return self.attempt.task

    def release(self) -> None:
        self.job.note_fault(self.worker.name, f"is released in {self.task}")
        self._go_on(dying=False)

    async def kill(self) -> None:
        await self.job.kill(self.worker)

    async def kill_in_write(self) -> None:
        """Lets it go on until it has written a few bytes to a file, and kills it there."""
        self.job.note_fault(self.worker.name, f"goes on with {self.task}, to die in mid-write")
        self.worker.doomed = self.worker.excused = True
        self._go_on(dying=True)
        await self.job.until(self.worker.process.exited.done)

    def _go_on(self, dying: bool) -> None:
        self.worker.held = False
        self.until = self.job.log.now()
        self.resume(dying)


@dataclass(eq=False)
class Trap:
    """Holds workers that reach one of `points`. Await it for the first that it catches."""

    job: "Job"
    target: Phase | Task
    points: Collection[Point]
    room: float  # How many more it may catch.
    caught: list[Held] = field(default_factory=list)

    def fits(self, attempt: Attempt, point: Point) -> bool:
        aimed = self.target in (attempt.task, attempt.task.phase)
        return self.room > 0 and aimed and point in self.points

    async def catch(self, number: int) -> Held:
        """Waits until it has caught `number` workers, and returns the last of them."""
        await self.job.until(lambda: len(self.caught) >= number)
        return self.caught[number - 1]

    def __await__(self) -> Generator[Any, None, Held]:
        return self.catch(1).__await__()

    def close(self) -> None:
        """Catches no more."""
        self.room = 0

    async def spare_last(self) -> None:
        """Catches no more, kills all that it holds but the last, and lets that one go.

        Released together they would race, and a buggy submission's score would be left to chance.
        """
        self.close()
        for held in self.caught[:-1]:
            await held.kill()
        self.caught[-1].release()

    def release_all(self) -> None:
        """Catches no more, and lets go of those that it still holds."""
        self.close()
        for held in self.caught:
            if held.worker.alive and held.until is None:
                held.release()
