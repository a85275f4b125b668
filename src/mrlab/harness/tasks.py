"""Works out from a worker's steps which task it is in. No message is read for that."""

import os
from collections import defaultdict

from mrlab.base.causes import Cause, Failure
from mrlab.harness.actors import Attempt, Task, Worker
from mrlab.harness.events import Event
from mrlab.harness.workloads import Workload


class Tasks:
    def __init__(self, workload: Workload) -> None:
        self.attempts: defaultdict[Task, list[Attempt]] = defaultdict(list)
        self.maps = [Task("map", name) for name in workload.files]
        self._workload = workload

    @property
    def reduces(self) -> list[Task]:
        """Those that have keys: the app never hears of the others."""
        numbers = sorted(set(self._workload.reducer_of.values()))
        if self._workload.placement and len(numbers) == 1:
            raise Failure(Cause.WRONG_PARTITION, f"Every key goes to reduce {numbers[0]}.")
        return [Task("reduce", str(number)) for number in numbers]

    def all_attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

    def unmapped(self) -> list[Task]:
        return [task for task in self.maps if all(a.in_map for a in self.attempts[task])]

    def note_step(self, worker: Worker, step: Event) -> None:
        if step.kind == "map":
            self._start(worker, Task("map", os.fsdecode(step.name)), step)
        elif step.kind == "reduce":
            self._reduce(worker, step)
        attempt = worker.attempt
        if step.kind == "call":
            # Otherwise it is a call from another thread, such as a heartbeat.
            worker.reporting = attempt is not None and not worker.held and not attempt.in_map
            if attempt and worker.reporting:
                attempt.reported_at = step.seconds
                attempt.steps.append(step)
                worker.attempt = None
        elif attempt:
            attempt.steps.append(step)
            if step.kind == "mapped":
                attempt.mapped_at = step.seconds

    def _reduce(self, worker: Worker, step: Event) -> None:
        key = self._workload.find_key(step)
        number = (
            int(step.data or 0) % self._workload.reducers
            if key is None
            else self._workload.reducer_of[key]
        )
        task, latest = Task("reduce", str(number)), worker.latest
        same_task = latest and latest.task == task and not latest.failed
        if latest and same_task and (worker.attempt or step.data not in latest.keys):
            # The same attempt goes on. If we took a call for its report, that was a heartbeat.
            worker.attempt, latest.reported_at = latest, None
        else:
            latest = self._start(worker, task, step)
        latest.keys.add(step.data)

    def _start(self, worker: Worker, task: Task, step: Event) -> Attempt:
        number = len(self.attempts[task]) + 1
        told_at = worker.answered_at or step.seconds
        attempt = Attempt(
            task, worker, worker.asked_at, told_at, step.seconds, number, worker.attempt
        )
        worker.attempt = worker.latest = attempt
        worker.attempts.append(attempt)
        self.attempts[task].append(attempt)
        return attempt
