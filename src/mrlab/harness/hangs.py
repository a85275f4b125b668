"""Explains a job that has stalled, by the process that stays or the task that nobody holds."""

from typing import TYPE_CHECKING

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence, some
from mrlab.harness import exits

if TYPE_CHECKING:
    from mrlab.harness.job import Job


def explain(job: "Job", seconds: float) -> Failure:
    """`seconds` have passed, by the fair clock, since anything last happened."""
    return (
        _never_met(job, seconds)
        or _stays(job, seconds)
        or job.output.difference()
        or _worker_is_stuck(job, seconds)
        or _done_again_and_again(job)
        or job.expecting
        or _not_repeated(job, seconds)
        or _not_given_out(job, seconds)
    )


def _never_met(job: "Job", seconds: float) -> Failure | None:
    if job.coordinator and not job.network.listening:
        seen = f"The coordinator is not listening after {seconds:.1f} s."
        return Failure(Cause.NO_CONTACT, seen, job.coordinator.last_words())
    for worker in job.workers:
        if worker.alive and not worker.requests:
            seen = f"{sentence(worker.name)} has made no call after {seconds:.1f} s."
            return Failure(Cause.NO_CONTACT, seen, worker.last_words())
    return None


def _stays(job: "Job", seconds: float) -> Failure | None:
    workers = some(worker.name for worker in job.workers if worker.alive and not worker.held)
    if job.coordinator and job.coordinator.killed:
        seen = f"Still running {seconds:.1f} s after the coordinator died: {workers}."
        return Failure(Cause.OUTLIVED_COORDINATOR, seen)
    if not job.output.complete:
        return None
    seen = f"Still running {seconds:.1f} s after the output was complete:"
    if job.coordinator_alive:
        return Failure(Cause.COORDINATOR_STAYS, f"{seen} the coordinator.")
    return Failure(Cause.WORKER_STAYS, f"{seen} {workers}.")


def _worker_is_stuck(job: "Job", seconds: float) -> Failure | None:
    long_ago = job.log.now() - seconds / 2
    for worker in job.workers:
        if worker.process.status == 0 and not worker.excused and job.coordinator_alive:
            return exits.worker_left(job, worker)
        if not worker.alive or worker.held:
            continue
        if worker.unanswered_since and worker.unanswered_since < long_ago:
            seen = f"The coordinator has left a call by {worker.name} unanswered for seconds."
            return Failure(Cause.NO_REPLY, seen)
        if worker.attempt and worker.attempt.started_at < long_ago:
            seen = f"{sentence(worker.name)} has made no call since it began {worker.attempt.task}."
            return Failure(Cause.WORKER_STUCK, seen, worker.last_words())
    return None


def _done_again_and_again(job: "Job") -> Failure | None:
    for task, attempts in job.tasks.attempts.items():
        if (reports := sum(attempt.reported_at is not None for attempt in attempts)) > 3:
            seen = f"{sentence(task)} has been finished {reports} times, and is still given out."
            return Failure(Cause.NEVER_DONE, seen)
    return None


def _not_repeated(job: "Job", seconds: float) -> Failure | None:
    for task, attempts in job.tasks.attempts.items() if job.timeouts_expire else ():
        if attempts and attempts[-1].worker.attempt is attempts[-1]:
            fate = "is held" if attempts[-1].worker.alive else "was killed"
            return Failure(
                Cause.NOT_REPEATED,
                f"{sentence(task)} has not been given out again in {seconds:.1f} s, though attempt"
                f" {len(attempts)}, by {attempts[-1].worker.name}, {fate} and --task-timeout is"
                f" {job.task_timeout:g} s." + _idle(job),
            )
    return None


def _not_given_out(job: "Job", seconds: float) -> Failure:
    tasks = job.tasks
    maps = [task for task in tasks.maps if not tasks.attempts[task]]
    reduces = [task for task in tasks.reduces if not tasks.attempts[task]]
    stalled = f"Nothing has moved for {seconds:.1f} s."
    if not maps and not reduces:
        seen = f"{stalled} There is no {some(job.output.missing())}.{_idle(job)}"
        return Failure(Cause.NEVER_DONE, seen)
    seen = f"{stalled} Nobody has started {some(maps or reduces)}.{_idle(job)}"
    if job.lossy:
        return Failure(Cause.NOT_REPEATED, seen)
    if not maps and reduces == tasks.reduces:
        return Failure(Cause.NEVER_DONE, f"{seen} Every map has been run.")
    size = f"The job has {len(tasks.maps)} inputs and {job.workload.reducers} reducers."
    return Failure(Cause.NEVER_STARTED, f"{seen} {size}")


def _idle(job: "Job") -> str:
    idle = [worker.name for worker in job.workers if worker.alive and not worker.held]
    return f" Idle meanwhile: {some(idle)}." if idle else ""
