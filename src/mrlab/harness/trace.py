"""All that is worth keeping of a job once its processes are gone."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mrlab.harness.events import Event, EventLog

if TYPE_CHECKING:
    from mrlab.harness.job import Job


@dataclass(frozen=True)
class Span:
    """A stretch of one process's time. A hold lies within its attempt."""

    actor: str
    kind: str  # map, reduce or hold.
    label: str
    start: float
    end: float


@dataclass
class Trace:
    log: EventLog = field(default_factory=EventLog)
    spans: list[Span] = field(default_factory=list)
    printed: dict[str, str] = field(default_factory=dict)  # By process, in the order of starting.
    seconds: float = 0

    @staticmethod
    def of(job: "Job") -> "Trace":
        end = job.log.closed_at or job.log.now()
        holds = [held for trap in job.tasks.traps for held in trap.caught]
        spans = []
        limits = {worker: min(worker.ended_at or end, end) for worker in job.workers}
        for attempt in sorted(job.tasks.all_attempts(), key=lambda a: -a.started_at):
            worker, task = attempt.worker, attempt.task
            limit = max(limits[worker], attempt.started_at)
            limits[worker] = attempt.started_at  # Its attempt before this one ended by now.
            own = [
                Span(
                    worker.name,
                    "hold",
                    f"held {h.point.value}",
                    min(h.since, limit),
                    min(h.until or limit, limit),
                )
                for h in holds
                if h.attempt is attempt
            ]
            stop = max([min(attempt.reported_at or limit, limit), *(span.end for span in own)])
            spans += [
                Span(
                    worker.name,
                    task.phase,
                    str(task).removeprefix("the "),
                    attempt.started_at,
                    stop,
                ),
                *own,
            ]
        printed = {actor.name: actor.process.output for actor in job.actors}
        return Trace(job.log, sorted(spans, key=lambda span: span.start), printed, end)

    def culprit(self, seen: str) -> Event | None:
        """The last deed of the first process or file that a failure names, or else of anyone."""
        deeds = [event for event in self.log.events if event.notable and event.kind != "request"]
        named = re.search(r"worker \d+|the coordinator|mr-out-\d+", seen.lower())
        own = [event for event in deeds if named and event.actor == named[0]]
        return (own or deeds)[-1] if deeds else None
