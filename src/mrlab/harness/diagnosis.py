"""Works out what to say when a process has ended, or a job has stopped moving."""

import re
import signal
from typing import TYPE_CHECKING

from mrlab.causes import Cause, Failure
from mrlab.harness.actors import Actor
from mrlab.text import excerpt, printable, some

if TYPE_CHECKING:
    from mrlab.harness.job import Job

SANITIZER_REPORT = re.compile(
    r"(?:ERROR|WARNING): (\w+Sanitizer: [\w -]+?)(?: on | \(|$)|(runtime error: .*)"
)
STUB = re.compile(r"^not written yet: (.*) \(", re.MULTILINE)


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def last_words(actor: Actor) -> str:
    return excerpt(actor.process.output.splitlines()[-8:])


def manner_of_exit(status: int) -> str:
    if status >= 0:
        return f"exits with status {status}"
    return f"dies of signal {-status} ({signal.strsignal(-status)})"


def judge_exit(job: "Job", actor: Actor, status: int) -> Failure | None:
    """For an exit that the grader did not cause."""
    if report := _sanitizer_report(actor):
        return report
    if actor.excused:
        return None
    if status != 0:
        return _bad_exit(job, actor, status)
    if job.output.complete:
        return None
    if actor is job.coordinator:
        return job.output.difference() or _coordinator_left(job)
    if job.network.coordinator_hung_up or not job.coordinator_alive:
        return None  # It was right to follow. The coordinator's own exit will be judged.
    if job.judges(6) or job.judges(10) or not any(worker.alive for worker in job.workers):
        return _worker_left(job, actor)
    return None


def judge_hang(job: "Job", seconds: float) -> Failure:
    """Names the task that nobody holds, or the process that stays."""
    tasks, output = job.tasks, job.output
    living = [worker for worker in job.workers if worker.alive]
    free = [worker for worker in living if not worker.held]
    stalled = f"Nothing has moved for {seconds:.1f} s."

    if job.coordinator and not job.network.listening:
        seen = f"The coordinator is not listening after {seconds:.1f} s."
        return Failure(Cause.NO_CONTACT, seen, last_words(job.coordinator))
    if silent := [worker for worker in living if not worker.requests]:
        seen = f"{sentence(silent[0].name)} has made no call after {seconds:.1f} s."
        return Failure(Cause.NO_CONTACT, seen, last_words(silent[0]))
    if output.complete:
        seen = f"is still running {seconds:.1f} s after the output was complete."
        if job.coordinator_alive:
            return Failure(Cause.COORDINATOR_STAYS, f"The coordinator {seen}")
        return Failure(Cause.WORKER_STAYS, f"{sentence(some(w.name for w in living))} {seen}")
    if difference := output.difference():
        return difference
    for worker in job.workers:
        if worker.process.status == 0 and not worker.excused and job.coordinator_alive:
            return _worker_left(job, worker)
    for worker in free:
        if worker.unanswered_since and job.log.now() - worker.unanswered_since > seconds / 2:
            return Failure(Cause.NO_REPLY, f"{stalled} A call by {worker.name} has had no reply.")
        if worker.attempt and job.log.now() - worker.attempt.started_at > seconds / 2:
            seen = f"{stalled} {sentence(worker.name)} has not reported {worker.attempt.task}."
            return Failure(Cause.WORKER_STUCK, seen, last_words(worker))

    for task, attempts in tasks.attempts.items():
        if (reports := sum(attempt.reported_at is not None for attempt in attempts)) > 3:
            seen = f"The {task} has been finished {reports} times, and is still given out."
            return Failure(Cause.NEVER_DONE, seen)
    if job.expecting:
        return job.expecting
    idle = f"{sentence(some(worker.name for worker in free))} had nothing to do."
    for task, attempts in tasks.attempts.items():
        if attempts and all(a.worker.attempt is a and a.disturbed for a in attempts[-1:]):
            fate = "is held" if attempts[-1].worker.alive else "was killed"
            if job.timeouts_expire or fate == "was killed":
                return Failure(
                    Cause.NOT_REPEATED,
                    f"The {task} has not been given out again in {seconds:.1f} s, though attempt"
                    f" {len(attempts)} {fate} and --task-timeout is {job.task_timeout:g} s. {idle}",
                )
    unstarted = [task for task in tasks.maps if not tasks.attempts[task]]
    unstarted = unstarted or [task for task in tasks.reduces if not tasks.attempts[task]]
    if unstarted:
        size = f"The job has {len(tasks.maps)} maps and {job.workload.reducers} reduces."
        if job.timeouts_expire or len(unstarted) == job.workload.reducers:
            seen = f"{stalled} Nobody has started the {some(unstarted)}. {idle}"
            return Failure(Cause.NOT_REPEATED if job.lossy else Cause.NEVER_DONE, seen)
        return Failure(
            Cause.NEVER_STARTED, f"Nobody ever starts the {some(unstarted)}. {size} {idle}"
        )
    return Failure(Cause.NEVER_DONE, f"{stalled} There is no {some(output.missing())}. {idle}")


def _sanitizer_report(actor: Actor) -> Failure | None:
    lines = actor.process.output.splitlines()[-400:]
    for at, line in enumerate(lines):
        if found := SANITIZER_REPORT.search(line):
            # Frames inside libraries would bury the few that the student wrote.
            kept = [x for x in lines[at:] if x.strip() and (" mr/" in x or "#" not in x[:6])]
            seen = f"In {actor.name}: {printable(found[1] or found[2])}."
            return Failure(Cause.SANITIZER, seen, excerpt(kept[:14]))
    return None


def _bad_exit(job: "Job", actor: Actor, status: int) -> Failure | None:
    if stub := STUB.search(actor.process.output):
        return Failure(Cause.STUB, f"{sentence(actor.name)} reached {printable(stub[1])}.")
    seen = f"{sentence(actor.name)} {manner_of_exit(status)}"
    if status == -signal.SIGXFSZ:
        return Failure(Cause.LIMIT, f"{seen}.")
    if job.output.complete or (job.coordinator and job.coordinator.killed):
        if not job.judges(6) and not job.judges(12):
            return None
        if status > 0:
            return Failure(Cause.EXIT_STATUS, f"{seen}, and not 0.", last_words(actor))
    if status < 0:
        attempt = getattr(actor, "attempt", None)
        where = f" in {attempt.task}" if attempt else ""
        return Failure(Cause.CRASH, f"{seen}{where}.", last_words(actor))
    if actor is not job.coordinator and job.network.coordinator_hung_up:
        return None  # The coordinator's own exit will say more.
    return Failure(Cause.GAVE_UP, f"{seen} before the output is complete.", last_words(actor))


def _coordinator_left(job: "Job") -> Failure:
    missing = job.output.missing()
    if strays := [name for name in job.output.strays() if name[-1].isdigit()]:
        seen = f"The job ends with {some(strays)}, and no {some(missing)}."
        return Failure(Cause.WRONG_FILE, seen)
    running = [f"{w.attempt.task} by {w.name}" for w in job.workers if w.attempt and w.alive]
    seen = f"The coordinator exits, but there is no {some(missing)}."
    if running:
        seen += f" Still under way: {some(running)}."
    elif not any(job.output.shares[job.output.names.index(name)] for name in missing):
        return Failure(Cause.MISSING_KEYS, f"{seen} A reduce task with no keys writes a file too.")
    return Failure(Cause.COORDINATOR_LEFT_EARLY, seen)


def _worker_left(job: "Job", worker: Actor) -> Failure:
    if difference := job.output.difference():
        return difference
    if not any(worker.attempt for worker in job.workers if worker.alive) and job.output.strays():
        return _coordinator_left(job)
    missing = some(job.output.missing())
    seen = (
        f"{sentence(worker.name)} exits, but the coordinator is running and there is no {missing}."
    )
    return Failure(Cause.WORKER_LEFT_EARLY, seen, last_words(worker))
