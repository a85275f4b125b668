"""Explains a job that has stalled, by the process that stays or the task that nobody holds."""

from dataclasses import dataclass

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import quote, sentence, some
from mrlab.harness.actors import Actor
from mrlab.harness.history import REDONE_WITHOUT_END, History
from mrlab.harness.rules.attempts import too_soon
from mrlab.harness.rules.terms import GRACE, Terms


@dataclass(frozen=True)
class Stall:
    """`seconds` have passed, up to `now`, since anything last happened."""

    history: History
    terms: Terms
    now: float
    seconds: float

    def explain(self, expected: Failure | None = None) -> Failure:
        """`expected` is the scenario's own account. It is used if nothing more basic is wrong."""
        failure = (
            self._never_met()
            or self._stays()
            or self.history.output.difference()
            or self._worker_is_stuck()
            or self._done_again_and_again()
            or self._fails_again_and_again()
            or self._nobody_asks()
            or expected
            or self._over_too_soon()
            or self._not_repeated()
            or self._not_given_out()
        )
        failure.excerpt = failure.excerpt or self._last_words()
        return failure

    def _blame(self, cause: Cause, seen: str, actor: Actor | None) -> Failure:
        return Failure(cause, seen, process=actor.number if actor else None)

    def _last_words(self) -> str:
        said = {self.history.last_words(actor, 2): actor for actor in reversed(self.history.actors)}
        return "\n".join(
            f"{actor.name}: {line}"
            for words, actor in list(said.items())[:3]
            for line in words.splitlines()
        )

    def _never_met(self) -> Failure | None:
        coordinator = self.history.coordinator
        if coordinator and coordinator.alive and not self.history.listening:
            seen = f"The coordinator is not listening after {self.seconds:.1f} s."
            return self._blame(Cause.NO_CONTACT, seen, coordinator)
        for worker in self.history.workers if self.history.coordinator_alive else ():
            if worker.free and not worker.requests and not worker.replaces:
                seen = f"{sentence(worker.name)} has made no call after {self.seconds:.1f} s."
                return self._blame(Cause.NO_CONTACT, seen, worker)
        return None

    def _stays(self) -> Failure | None:
        coordinator = self.history.coordinator
        workers = [worker for worker in self.history.workers if worker.free]
        names = some(worker.name for worker in workers)
        if coordinator and coordinator.killed and workers:
            seen = f"Still running {self.seconds:.1f} s after the coordinator died: {names}."
            return self._blame(Cause.OUTLIVED_COORDINATOR, seen, workers[0])
        if not self.history.output.complete or 6 not in self.terms.rules:
            return None
        seen = f"Still running {self.seconds:.1f} s after the output was complete:"
        if self.history.coordinator_alive:
            return self._blame(Cause.COORDINATOR_STAYS, f"{seen} the coordinator.", coordinator)
        return self._blame(Cause.WORKER_STAYS, f"{seen} {names}.", workers[0]) if workers else None

    def _worker_is_stuck(self) -> Failure | None:
        long_ago = self.now - self.seconds / 2
        for worker in (worker for worker in self.history.workers if worker.free):
            # A server that can keep a request for later may leave an idle worker's unanswered.
            reported_at = worker.latest and worker.latest.reported_at
            if (
                reported_at
                and worker.answered_at < reported_at < long_ago
                and not worker.missed_a_reply
            ):
                seen = f"The coordinator does not answer the report of {worker.name}."
                return self._blame(Cause.NO_REPLY, seen, self.history.coordinator)
            if worker.attempt and worker.attempt.started_at < long_ago:
                task = worker.attempt.task
                seen = f"{sentence(worker.name)} has made no call since it began {task}."
                return self._blame(Cause.WORKER_STUCK, seen, worker)
        waiting = [w for w in self.history.workers if w.free and w.requests]
        if waiting and all((w.unanswered_since or self.now) < long_ago for w in waiting):
            seen = f"The coordinator has answered no call for {self.seconds / 2:.0f} s or more."
            return self._blame(Cause.NO_REPLY, seen, self.history.coordinator)
        return None

    def _done_again_and_again(self) -> Failure | None:
        for task, attempts in self.history.tasks.attempts.items():
            reports = sum(attempt.reported_at is not None for attempt in attempts)
            if reports > REDONE_WITHOUT_END and not self.history.output.complete:
                seen = f"{sentence(task)} has been run {reports} times, and is still given out."
                return Failure(Cause.NEVER_DONE, seen)
        return None

    def _fails_again_and_again(self) -> Failure | None:
        """Such a task never gets as far as the app, so it does not count as started."""
        for worker in self.history.workers:
            since = self.history.progress_at + GRACE
            reads = [s for s in worker.steps if s.seconds > since and s.kind == "read"]
            if reads and worker.free and not self.history.output.complete:
                seen = f"{sentence(worker.name)} keeps getting a task, and gives it up after it"
                seen += f" tries to open {quote(reads[-1].name)}."
                return self._blame(Cause.GAVE_UP, seen, worker)
        return None

    def _nobody_asks(self) -> Failure | None:
        idle = [worker for worker in self.history.workers if worker.free]
        silence = self.now - max((worker.asked_at for worker in idle), default=self.now)
        if silence <= GRACE or any(
            w.unanswered_since or w.missed_a_reply or w.attempt for w in idle
        ):
            return None
        seen = f"No worker has asked for a task in the last {silence:.0f} s.{self._idle()}"
        return self._blame(Cause.SLOW_TO_ASK, seen, idle[0])

    def _over_too_soon(self) -> Failure | None:
        if not self.history.output.complete:
            return None
        for attempt in self.history.tasks.all_attempts():
            if failure := too_soon(self.history, self.terms, attempt):
                return failure
        seen = "The job has ended without ever coming to the situation that this test is about."
        return Failure(Cause.NOT_REACHED, seen)

    def _not_repeated(self) -> Failure | None:
        for task, attempts in (
            self.history.tasks.attempts.items() if self.terms.timeouts_expire else ()
        ):
            if attempts and (last := attempts[-1]).worker.latest is last and not last.worker.free:
                if last.reported_at and not (last.worker.killed or last.worker.held):
                    continue  # It reported, and then left.
                fate = "is held" if last.worker.alive else "has died"
                seen = (
                    f"{sentence(task)} has not been given out again in {self.seconds:.1f} s."
                    f" Attempt {len(attempts)} was by {last.worker.name}, which {fate}, and"
                    f" --task-timeout is {self.terms.task_timeout:g} s.{self._idle()}"
                )
                return self._blame(Cause.NOT_REPEATED, seen, self.history.coordinator)
        return None

    def _not_given_out(self) -> Failure:
        tasks = self.history.tasks
        maps = [task for task in tasks.maps if not tasks.attempts[task]]
        reduces = [task for task in tasks.reduces if not tasks.attempts[task]]
        stalled = f"Nothing has moved for {self.seconds:.1f} s."
        if not maps and not reduces:
            seen = f"{stalled} There is no {some(self.history.output.missing())}.{self._idle()}"
            return Failure(Cause.NEVER_DONE, seen)
        seen = f"{stalled} Nobody has started {some(maps or reduces)}.{self._idle()}"
        if self.terms.lossy or any(worker.killed or worker.held for worker in self.history.workers):
            return self._blame(Cause.NOT_REPEATED, seen, self.history.coordinator)
        if not maps and reduces == tasks.reduces:
            return Failure(Cause.NEVER_DONE, f"{seen} Every map has been run.")
        size = (
            f"The job has {len(tasks.maps)} inputs and {self.history.workload.reducers} reducers."
        )
        return Failure(Cause.NEVER_STARTED, f"{seen} {size}")

    def _idle(self) -> str:
        idle = [worker.name for worker in self.history.workers if worker.free]
        return f" Idle meanwhile: {some(idle)}." if idle else ""
