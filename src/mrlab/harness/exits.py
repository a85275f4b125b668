"""Judges a process that has ended by itself."""

import re
import signal
from typing import TYPE_CHECKING

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import excerpt, printable, sentence, some
from mrlab.harness.actors import Actor, Worker

if TYPE_CHECKING:
    from mrlab.harness.job import Job

SANITIZER_REPORT = re.compile(
    r"(?:ERROR|WARNING): (\w+Sanitizer: [\w -]+?)(?: on | \(|:|$)|(?<=\d: )(runtime error: .*)"
)
STACK_FRAME = re.compile(r"\s*#\d+ ")
STUB = re.compile(r"^not written yet: (.*) \(", re.MULTILINE)
USUAL_MEANINGS: dict[int, str] = {
    signal.SIGFPE: " That is usually % or / by zero: a member left out of MSGPACK_DEFINE_MAP is 0.",
    signal.SIGSEGV: " Add --sanitizer asan to the command to see where.",
    signal.SIGABRT: " That is usually a failed assertion, or an exception that left a thread.",
}


def manner(status: int) -> str:
    if status >= 0:
        return f"exits with status {status}"
    return f"dies of signal {-status} ({signal.strsignal(-status)})"


def judge(job: "Job", actor: Actor, status: int) -> Failure | None:
    actor.process.check_started()
    if status != 0 and (stub := STUB.search(actor.process.output)):
        return Failure(Cause.STUB, f"{sentence(actor.name)} reached {printable(stub[1])}.")
    if actor.excused:
        return None
    if status != 0:
        return sanitizer_report(actor) or _bad_status(job, actor, status)
    if job.output.complete:
        return None
    if actor is job.coordinator:
        return job.output.difference() or _coordinator_left(job)
    if job.network.coordinator_hung_up or not job.coordinator_alive:
        return None  # It was right to follow. The coordinator's own exit will be judged.
    if job.judges(6) or not any(worker.alive for worker in job.workers):
        return worker_left(job, actor)
    return None


def worker_left(job: "Job", worker: Actor) -> Failure:
    missing = some(job.output.missing())
    seen = f"{sentence(worker.name)} exits while the coordinator runs and there is no {missing}."
    return job.output.difference() or Failure(Cause.WORKER_LEFT_EARLY, seen, worker.last_words())


def sanitizer_report(actor: Actor) -> Failure | None:
    lines = actor.process.output.splitlines()[-400:]
    for at, line in enumerate(lines):
        if found := SANITIZER_REPORT.search(line):
            # Frames inside libraries would bury the few that the student wrote.
            kept = [
                re.sub(r"(#\d+) .* (mr/\S+).*", r"\1 \2", text)
                for text in lines[at:]
                if text.strip() and (" mr/" in text or not STACK_FRAME.match(text))
            ]
            seen = f"In {actor.name}: {printable(found[1] or found[2])}."
            return Failure(Cause.SANITIZER, seen, excerpt(kept[:12]))
    return None


def _bad_status(job: "Job", actor: Actor, status: int) -> Failure | None:
    seen = f"{sentence(actor.name)} {manner(status)}"
    if status == -signal.SIGXFSZ:
        return Failure(Cause.LIMIT, f"{seen}.")
    if job.output.complete or (job.coordinator and job.coordinator.killed):
        # Where tasks are repeated, a worker may still be in one, and find the job cleared away.
        straggler = job.timeouts_expire and actor is not job.coordinator
        if straggler or not (job.judges(6) or job.judges(12)):
            return None
        if status > 0:
            return Failure(Cause.EXIT_STATUS, f"{seen}, and not 0.", actor.last_words())
    if status < 0:
        where = f" in {actor.attempt.task}" if isinstance(actor, Worker) and actor.attempt else ""
        return Failure(
            Cause.CRASH, f"{seen}{where}.{USUAL_MEANINGS.get(-status, '')}", actor.last_words()
        )
    if actor is not job.coordinator and job.network.coordinator_hung_up:
        return None  # The coordinator's own exit will say more.
    seen += f" before the output is complete.{_under_way(job)}"
    return Failure(Cause.GAVE_UP, seen, actor.last_words())


def _coordinator_left(job: "Job") -> Failure:
    missing = job.output.missing()
    if strays := job.output.surplus_files():
        seen = f"The job ends with {some(strays)}, and no {some(missing)}."
        return Failure(Cause.WRONG_FILE, seen)
    seen = f"The coordinator exits, but there is no {some(missing)}."
    if not any(job.output.shares[job.output.names.index(name)] for name in missing):
        return Failure(Cause.MISSING_FILE, f"{seen} No key belongs there.")
    return Failure(Cause.COORDINATOR_LEFT_EARLY, seen + _under_way(job))


def _under_way(job: "Job") -> str:
    running = [f"{w.attempt.task} by {w.name}" for w in job.workers if w.attempt and w.alive]
    return f" Still under way: {some(running)}." if running else ""
