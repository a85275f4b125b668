"""Follows each attempt at each task, springs the traps, and checks rules 1, 2 and 5 on the way."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import quote, sentence, some
from mrlab.harness.actors import Attempt, Held, Phase, Point, Task, Trap, Worker

if TYPE_CHECKING:
    from mrlab.harness.job import Job

Resume = Callable[[bool], None]

# A coordinator that counts time in ticks may be a little early.
TIMEOUT_TOLERANCE = 0.1


class Tasks:
    def __init__(self, job: "Job") -> None:
        self.attempts: defaultdict[Task, list[Attempt]] = defaultdict(list)
        self.traps: list[Trap] = []
        self.forbid_early_repeats = False
        self._job = job

    @property
    def maps(self) -> list[Task]:
        return [Task("map", name) for name in self._job.workload.files]

    @property
    def reduces(self) -> list[Task]:
        """Those that have keys: the app never hears of the others."""
        shares = enumerate(self._job.output.shares)
        return [Task("reduce", str(number)) for number, keys in shares if keys]

    def all_attempts(self) -> list[Attempt]:
        return [attempt for attempts in self.attempts.values() for attempt in attempts]

    def earliest_start(self, phase: Phase) -> float:
        """No task of this phase can have been given out before."""
        if phase == "map":
            return self._job.network.opened_at or 0
        return max(map(self._mapped_at, self.maps))

    def earliest_repeat(self, phase: Phase, number: int) -> float:
        """A task that is given out again for the `number`th time before this breaks rule 5."""
        return self.earliest_start(phase) + (number - TIMEOUT_TOLERANCE) * self._job.task_timeout

    def start_map(self, worker: Worker, name: str, size: int, resume: Resume) -> None:
        task = Task("map", name)
        if self._job.supervised:
            self._check_input(worker, task, size)
        self._start(worker, task, resume)

    def end_map(self, worker: Worker, resume: Resume) -> None:
        attempt = worker.attempt

        def go_on(dying: bool) -> None:
            if attempt:
                attempt.mapped_at = self._job.log.now()
            resume(dying)

        self.reach(attempt, Point.MAPPED, go_on)

    def reduce_key(
        self, worker: Worker, number: int, key: bytes, size: int, resume: Resume
    ) -> None:
        """`key` is the start of a key of `size` bytes, which belongs to reduce `number`."""
        task = Task("reduce", str(number))
        if self._job.supervised:
            self._check_key(worker, task, key, size)
        latest = worker.latest
        if latest and latest.task == task and (worker.attempt or (key, size) not in latest.keys):
            # The same attempt goes on. If we took a call for its report, that was a heartbeat.
            if worker.attempt is None:
                worker.attempt = latest
                latest.reported_at = None
            latest.keys.add((key, size))
            resume(False)
        else:
            self._start(worker, task, resume).keys.add((key, size))

    def note_request(self, worker: Worker) -> Attempt | None:
        """Returns the attempt that this request must be reporting, if it is the first after one."""
        attempt = worker.attempt
        if not attempt or worker.held or attempt.in_map:
            return None  # A call from another thread, such as a heartbeat.
        attempt.reported_at = self._job.log.now()
        return attempt

    def reach(self, attempt: Attempt | None, point: Point, resume: Resume) -> None:
        """A worker waits at `point`. Holds it if a trap is set there, or else lets it go on."""
        if attempt is None:
            resume(False)
        elif attempt.worker.doomed and point is not Point.MAPPED:
            # It came through its write alive: the write was cut short, or there was none.
            self._job.spawn(self._job.kill(attempt.worker))
        elif trap := next((trap for trap in self.traps if trap.fits(attempt, point)), None):
            trap.room -= 1
            trap.caught.append(Held(self._job, attempt, point, resume, self._job.log.now()))
            attempt.worker.held = attempt.disturbed = True
            text = f"is held in {attempt.task}, {point.value}"
            self._job.log.add(attempt.worker.name, "fault", text)
        else:
            resume(False)
        self._job.changed()

    def _start(self, worker: Worker, task: Task, resume: Resume) -> Attempt:
        if self._job.supervised and worker.attempt:
            self._check_one_at_a_time(worker, worker.attempt, task)
        earlier = self.attempts[task]
        worker.attempt = worker.latest = Attempt(task, worker, worker.asked_at, self._job.log.now())
        self._job.log.add(worker.name, task.phase, f"{'repeats' if earlier else 'starts'} {task}")
        if sum(attempt.reported_at is not None for attempt in earlier) < 3:
            self._job.note_progress()  # A task that is redone without end is no progress.
        earlier.append(worker.attempt)
        if self.forbid_early_repeats:
            self._check_not_too_soon(task)
        self.reach(worker.attempt, Point.START, resume)
        return earlier[-1]

    def _mapped_at(self, task: Task) -> float:
        """When a map of this input first returned, or 0."""
        return min((a.mapped_at for a in self.attempts[task] if a.mapped_at), default=0)

    def _check_input(self, worker: Worker, task: Task, size: int) -> None:
        contents = self._job.workload.files.get(task.name)
        if contents is None:
            seen = f"{sentence(worker.name)} starts {task}, but the job has no input of that name."
            raise Failure(Cause.WRONG_INPUT, seen)
        if size != len(contents):
            seen = f"{sentence(task)} is given {size} bytes, but that file has {len(contents)}."
            raise Failure(Cause.WRONG_INPUT, seen)

    def _check_key(self, worker: Worker, task: Task, key: bytes, size: int) -> None:
        if unfinished := [map_task for map_task in self.maps if not self._mapped_at(map_task)]:
            self._job.log.add(worker.name, "reduce", f"starts {task}")
            begun = "finished" if self.attempts[unfinished[0]] else "even started"
            seen = f"{sentence(worker.name)} starts {task}, but nobody has {begun}"
            raise Failure(Cause.REDUCE_TOO_EARLY, f"{seen} {some(unfinished)}.")
        share = self._job.output.shares[int(task.name)]
        if not any(len(known) == size and known.startswith(key) for known in share):
            seen = f"{sentence(worker.name)} reduces the key {quote(key)}, of length {size}."
            raise Failure(Cause.CHANGED_KEY, f"{seen} No map emitted that.")

    def _check_one_at_a_time(self, worker: Worker, current: Attempt, task: Task) -> None:
        if worker.held or current.in_map:
            seen = f"{sentence(worker.name)} starts {task} while it is still in {current.task}."
            raise Failure(Cause.TWO_TASKS, seen)
        if task.phase == current.task.phase == "reduce":
            raise Failure(
                Cause.WRONG_PARTITION,
                f"In one task, {worker.name} reduces keys that belong to {current.task} and keys"
                f" that belong to {task}. The job has {self._job.workload.reducers} reducers.",
            )

    def _check_not_too_soon(self, task: Task) -> None:
        """We cannot see when a task is given out, so count from the earliest that it can have been.

        A slow machine only lengthens what is measured here, and cannot cause a failure.
        """
        job = self._job
        first, last = self.attempts[task][0], self.attempts[task][-1]
        repeats = len(self.attempts[task]) - 1
        told_at = last.worker.answered_at or last.started_at
        if repeats and told_at < self.earliest_repeat(task.phase, repeats):
            waited = told_at - self.earliest_start(task.phase)
            raise Failure(
                Cause.REPEATED_TOO_SOON,
                f"{sentence(last.worker.name)} gets attempt {repeats + 1} at {task} at most"
                f" {waited:.2f} s after {first.worker.name} got it. Nobody reported a failure, and"
                f" --task-timeout is {job.task_timeout:g} s.",
            )
