"""The one log of what happened in a job. Diagnoses and timelines are drawn from it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

MOST_EVENTS = 20_000


@dataclass(frozen=True)
class Event:
    seconds: float
    actor: str  # "worker 2", "the coordinator", "the grader", or a file's name.
    kind: str  # start, exit, map, reduce, commit, request, reply, fault or output.
    text: str  # Completes a sentence that starts with the actor.
    notable: bool  # Whether it belongs in the few lines that explain a failure.
    detail: str = ""  # A whole message, as JSON where it can be decoded.

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s  {self.actor} {self.text}"


@dataclass
class EventLog:
    events: list[Event] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    closed_at: float | None = None
    listener: Callable[[Event], None] | None = None

    def close(self) -> None:
        """Leaves out what comes after the verdict."""
        self.closed_at = self.now()

    def now(self) -> float:
        return time.monotonic() - self.started

    def add(self, actor: str, kind: str, text: str, notable: bool = True, detail: str = "") -> None:
        if self.closed_at is None and len(self.events) < MOST_EVENTS * (2 if notable else 1):
            self.events.append(Event(self.now(), actor, kind, text, notable, detail))
            if self.listener:
                self.listener(self.events[-1])

    def story(self, length: int = 10) -> list[Event]:
        """The last notable events, and the last faults even if they lie further back."""
        calls = [event for event in self.events if event.notable and event.kind == "request"]
        notable = [e for e in self.events if e.notable and (e.kind != "request" or e in calls[-2:])]
        faults = [event for event in notable[:-length] if event.kind == "fault"]
        return faults[-4:] + notable[-length:]
