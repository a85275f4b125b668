"""Where a job's processes run. simulated.py and live/world.py are the two kinds."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from mrlab.harness.events import Event


class Verdict(IntEnum):
    """How a step goes on. sim/wire.h has the same list."""

    GO = 0
    FAIL = 1  # The app throws, or the disk is full.
    DOOM = 2  # The process dies half way through its next write.


@dataclass(frozen=True)
class Role:
    """What a process is started as. One with files is a coordinator."""

    timeout: float  # For tasks in a coordinator, and for calls in a worker.
    reducers: int
    files: Sequence[str] = ()
    app: Path | None = None  # Or else the probe's own pairs app.
    # Those of docs/challenges.md. Only the simulator passes them on.
    flags: Sequence[str] = ()
    local_folder: str = ""


class CannotSimulate(Exception):
    """The submission does something that only a live run can follow."""


class World(ABC):
    """Commands take effect at once or, at the latest, as the next `advance` begins."""

    simulated: bool
    folder: Path

    def __init__(self) -> None:
        self.now = 0.0
        self.printed: defaultdict[int, str] = defaultdict(str)  # The end of each process's output.
        self.prints: list[Event] = []  # The same, as it came.
        self.sites: dict[int, bytes] = {}  # Where each process last was, if that is known.

    @abstractmethod
    def write(self, name: str, contents: bytes) -> None:
        """Writes an input."""

    @abstractmethod
    def start(self, role: Role) -> None:
        """Starts the next process."""

    @abstractmethod
    def kill(self, process: int) -> None: ...

    @abstractmethod
    def resume(self, step: Event, verdict: Verdict = Verdict.GO) -> None:
        """Lets a step that waits go on."""

    @abstractmethod
    def deliver(self, message: Event) -> None:
        """Carries a request or a reply that waits. It may be called again for the same one."""

    @abstractmethod
    def watch(self, process: int, step: int) -> None:
        """Makes that step wait when it comes."""

    @abstractmethod
    def jump(self, seconds: float) -> None:
        """Moves the clocks, if they can be moved, as if the whole machine had been asleep."""

    @abstractmethod
    def spun(self, process: int) -> float:
        """The seconds of processor time that a process has used, as far as this world can tell."""

    @abstractmethod
    async def advance(self, until: float, stops: frozenset[str], paced: bool) -> list[Event]:
        """Runs the job until that time at most, and returns what happened.

        It returns early after an exit, and after any event whose kind is in `stops`. Such a step
        or message waits, and so may others. If `paced`, idle workers may be slowed down.
        """
