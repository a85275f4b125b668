"""What the grader knows of a job's processes and tasks."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mrlab.base.text import printable
from mrlab.harness.events import Event

Phase = Literal["map", "reduce"]


class Task(NamedTuple):
    """A task as the app sees it: a map by its input, a reduce by the hash of its keys."""

    phase: Phase
    name: str

    def __str__(self) -> str:
        name = printable(self.name).replace("\n", "\\n")
        return f"the map of {name}" if self.phase == "map" else f"reduce {name}"


@dataclass(eq=False)
class Attempt:
    """One worker's go at one task."""

    task: Task
    worker: "Actor"
    asked_at: float  # The coordinator gave the task out after this time...
    told_at: float  # ...and before this one.
    started_at: float
    number: int  # From 1, among the attempts at its task.
    interrupts: "Attempt | None" = None  # What that worker had begun, and not yet reported.
    mapped_at: float | None = None  # When the app's map returned.
    reported_at: float | None = None  # When the worker next called the coordinator.
    failed: bool = False  # The grader made it fail.
    steps: list[Event] = field(
        default_factory=list
    )  # From its first call of the app to its report.
    keys: set[bytes] = field(default_factory=set)  # Those reduced so far.

    @property
    def in_map(self) -> bool:
        return self.task.phase == "map" and self.mapped_at is None


@dataclass(eq=False)
class Actor:
    """A process of the submission."""

    number: int
    name: str
    is_worker: bool
    replaces: bool = False  # Whether it stands in for a worker that left early.
    status: int | None = None  # Once it has ended. Below 0, it is the signal that ended it.
    ended_at: float | None = None
    killed: bool = False
    holds: int = 0  # Each of its threads may be held.
    doomed: bool = False  # It is to die in its next write.
    excused: bool = False  # However it ends, that is not judged.
    steps: list[Event] = field(default_factory=list)

    dialled: bool = False
    requests: int = 0
    replies: int = 0
    asked_at: float = 0
    answered_at: float = 0
    unanswered_since: float | None = None
    missed_a_reply: bool = False  # The grader kept back its last request, or the reply.
    attempts: list[Attempt] = field(default_factory=list)
    attempt: Attempt | None = None  # Until it is reported.
    latest: Attempt | None = None  # Also after that.
    reporting: bool = False  # Its last request was the first after a task.

    @property
    def alive(self) -> bool:
        return not self.killed and self.status is None

    @property
    def held(self) -> bool:
        return self.holds > 0

    @property
    def free(self) -> bool:
        return self.alive and not self.held


Worker = Actor
