"""All that has happened in a job, and the state that it has led to."""

import os
from collections.abc import Mapping

from mrlab.base.text import excerpt, folded
from mrlab.harness.actors import Actor, Worker
from mrlab.harness.events import STEPS, Event
from mrlab.harness.output import Output
from mrlab.harness.tasks import Tasks
from mrlab.harness.workloads import Workload

FAULTS = frozenset({"kill", "hold", "release", "doom", "fail", "note"})
REDONE_WITHOUT_END = 3


class History:
    def __init__(self, printed: Mapping[int, str] | None = None) -> None:
        self.events: list[Event] = []
        self.actors: list[Actor] = []
        self.workers: list[Worker] = []
        self.coordinator: Actor | None = None
        self.listening = False
        self.hung_up = False  # The coordinator has closed its socket.
        self.progress_at = 0.0
        self.printed = {} if printed is None else printed
        self.expect(Workload({}, {}, 1))

    def expect(self, workload: Workload) -> None:
        """Begins a job with these inputs."""
        self.workload = workload
        self.output = Output(workload)
        self.tasks = Tasks(workload)

    @property
    def coordinator_alive(self) -> bool:
        return self.coordinator is None or self.coordinator.alive

    def last_words(self, actor: Actor, lines: int = 8) -> str:
        return excerpt(folded(self.printed.get(actor.number, ""))[-lines:])

    def add(self, event: Event) -> None:
        self.events.append(event)
        kind = event.kind
        if kind in STEPS:
            self._step(self.actors[event.process], event)
        elif kind in ("request", "reply"):
            self._message(self.actors[event.process], event)
        elif kind == "output":
            name = os.fsdecode(event.name)
            if name in self.output.names and name not in self.output.appeared:
                self.progress_at = event.seconds
            self.output.update(name, event.data if event.size >= 0 else None)
        elif kind == "start":
            self._start(event)
        elif kind in FAULTS:
            self.progress_at = event.seconds
            if event.process >= 0:
                _suffer(self.actors[event.process], kind)
        elif event.process >= 0:
            self._other(self.actors[event.process], event)

    def _step(self, actor: Actor, step: Event) -> None:
        actor.steps.append(step)
        before = actor.latest
        self.tasks.note_step(actor, step)
        if actor.latest and actor.latest is not before:
            attempts = self.tasks.attempts[actor.latest.task]
            if sum(a.reported_at is not None for a in attempts) < REDONE_WITHOUT_END:
                self.progress_at = step.seconds

    def _message(self, caller: Actor, message: Event) -> None:
        if message.kind == "request":
            if not caller.requests and not caller.replaces:
                self.progress_at = max(self.progress_at, message.seconds)
            caller.requests += message.size
            caller.asked_at = message.seconds
            caller.unanswered_since = caller.unanswered_since or message.seconds
        else:
            caller.replies += message.size
            caller.answered_at = message.seconds
            caller.unanswered_since = None
            caller.missed_a_reply = False

    def _start(self, event: Event) -> None:
        is_worker = event.name != b"coordinator"
        name = f"worker {len(self.workers) + 1}" if is_worker else "the coordinator"
        if not is_worker and self.coordinator:
            name = "the new coordinator"
        actor = Actor(len(self.actors), name, is_worker, replaces=event.name == b"replacement")
        self.actors.append(actor)
        if is_worker:
            self.workers.append(actor)
        else:
            self.coordinator, self.listening, self.hung_up = actor, False, False
        if not actor.replaces:
            self.progress_at = event.seconds

    def _other(self, actor: Actor, event: Event) -> None:
        if event.kind == "exit":
            actor.status, actor.ended_at, actor.holds = event.number, event.seconds, 0
        elif event.kind == "dial":
            actor.dialled = True
        elif event.kind == "withhold":
            actor.missed_a_reply, actor.unanswered_since = True, None
        elif event.kind == "listen" and actor is self.coordinator:
            self.listening, self.progress_at = True, event.seconds
        elif event.kind == "hang-up" and actor is self.coordinator:
            self.hung_up = True


def _suffer(actor: Actor, fault: str) -> None:
    if fault == "kill":
        actor.holds = 0
    elif fault != "note":
        actor.holds = max(0, actor.holds + (1 if fault == "hold" else -1))
    actor.killed |= fault == "kill"
    actor.doomed |= fault == "doom"
    actor.excused |= fault in ("doom", "fail")
    if fault == "fail" and actor.attempt:
        actor.attempt.failed = True
        actor.attempt = None
