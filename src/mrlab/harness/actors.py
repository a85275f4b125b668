"""What the grader knows of a job's processes and tasks, and how a scenario holds a worker still."""

from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal

from mrlab.launcher import Process
from mrlab.text import printable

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
        return f"map of {name}" if self.phase == "map" else f"reduce {name}"


@dataclass(eq=False)
class Attempt:
    """One worker's go at one task. Times are those of the job's log."""

    task: Task
    worker: "Worker"
    asked_at: float  # When the worker's last request before it reached the coordinator.
    started_at: float
    mapped_at: float | None = None  # When the app's map returned.
    reported_at: float | None = None  # When the worker next called the coordinator.
    disturbed: bool = False  # Whether the grader held it up.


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
    killed: bool = False
    excused: bool = False  # However it ends, that is not judged.

    @property
    def alive(self) -> bool:
        return not self.killed and not self.process.exited.done()


@dataclass(eq=False)
class Worker(Actor):
    requests: int = 0
    replies: int = 0
    asked_at: float = 0
    unanswered_since: float | None = None
    attempt: Attempt | None = None  # Until it is reported.
    held: bool = False
    doomed: bool = False  # It is to die in its next write.


@dataclass(eq=False)
class Held:
    """A worker that stands still until the scenario says what becomes of it."""

    job: "Job"
    attempt: Attempt
    point: Point
    resume: Callable[[bool], None]  # Takes whether the worker is to die in its next write.

    @property
    def worker(self) -> Worker:
        return self.attempt.worker

    @property
    def task(self) -> Task:
        return self.attempt.task

    def release(self) -> None:
        self.job.note_fault(self.worker.name, f"is released in {self.task}")
        self.worker.held = False
        self.resume(False)

    async def kill(self) -> None:
        await self.job.kill(self.worker)

    async def kill_in_write(self) -> None:
        """Lets it go on until it has written a few bytes to a file, and kills it there."""
        self.job.note_fault(self.worker.name, f"goes on with {self.task}, to die in mid-write")
        self.worker.held = False
        self.worker.doomed = self.worker.excused = True
        self.resume(True)
        await self.job.until(self.worker.process.exited.done)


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

    def release_all(self) -> None:
        """Catches no more, and lets go of those that it still holds."""
        self.close()
        for held in self.caught:
            if held.worker.held and held.worker.alive and held.worker.attempt is held.attempt:
                held.release()
