"""Rules 6, 11, 12 and 13: a process that has ended by itself."""

import math
import re
import signal

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import excerpt, printable, sentence, some
from mrlab.harness.actors import Actor
from mrlab.harness.history import History
from mrlab.harness.rules.terms import Terms

SANITIZER_REPORT = re.compile(
    r"(?:ERROR|WARNING): (\w+Sanitizer: [\w -]+?)(?: on | \(|:|$)|(?<=\d: )(runtime error: .*)"
)
STACK_FRAME = re.compile(r"\s*#\d+ ")
STUB = re.compile(r"^not written yet: (.*) \(", re.MULTILINE)
USUAL_MEANINGS: dict[int, str] = {
    signal.SIGFPE: " That is usually % or / by zero.",
    signal.SIGABRT: " That is usually a failed assertion, or an exception that left a thread.",
}


def manner(status: int) -> str:
    if status >= 0:
        return f"exits with status {status}"
    return f"dies of signal {-status} ({signal.strsignal(-status)})"


def check(history: History, terms: Terms, actor: Actor) -> Failure | None:
    if actor.killed:
        return None
    printed = history.printed.get(actor.number, "")
    if actor.status and (stub := STUB.search(printed)):
        return Failure(Cause.STUB, f"{sentence(actor.name)} reached {printable(stub[1])}.")
    if actor is history.coordinator and actor.status == 0 and not history.output.complete:
        return _false_success(history) if terms.may_fail else _coordinator_left(history)
    if actor.excused or terms.may_fail:
        return None
    if actor.status:
        return sanitizer_report(actor, printed) or _bad_status(history, terms, actor, actor.status)
    if not has_left_early(history, actor):
        return None
    waited = (actor.ended_at or 0) - (actor.unanswered_since or math.inf)
    if history.coordinator and waited > terms.rpc_timeout / 2 and not actor.missed_a_reply:
        seen = f"The coordinator leaves a call by {actor.name} unanswered for {waited:.0f} s."
        seen += " The worker then exits, though it should retry."
        return Failure(Cause.NO_REPLY, seen, process=history.coordinator.number)
    if 6 in terms.rules or terms.forbid_leaving or actor.missed_a_reply:
        return _worker_left(history, actor)
    return None


def has_left_early(history: History, actor: Actor) -> bool:
    """A worker that follows a coordinator that has gone is right to do so."""
    waited_for = history.coordinator_alive and not history.hung_up and not history.output.complete
    return actor.is_worker and actor.status == 0 and waited_for


def _worker_left(history: History, worker: Actor) -> Failure:
    if not history.output.missing() and (difference := history.output.difference()):
        return difference
    seen = f"{sentence(worker.name)} exits while the coordinator runs and there is no"
    seen += f" {some(history.output.missing())}."
    if worker.missed_a_reply:
        seen += " Its last call had timed out."
    return Failure(Cause.WORKER_LEFT_EARLY, seen, history.last_words(worker))


def sanitizer_report(actor: Actor, printed: str) -> Failure | None:
    lines = printed.splitlines()[-400:]
    for at, line in enumerate(lines):
        if found := SANITIZER_REPORT.search(line):
            kept = [text for text in lines[at:] if text.strip()]
            seen = f"In {actor.name}: {printable(found[1] or found[2])}."
            return Failure(Cause.SANITIZER, seen, excerpt(kept, width=1000))
    return None


def _bad_status(history: History, terms: Terms, actor: Actor, status: int) -> Failure | None:
    seen = f"{sentence(actor.name)} {manner(status)}"
    last_words = history.last_words(actor)
    coordinator_killed = history.coordinator is not None and history.coordinator.killed
    if status == -signal.SIGXFSZ:
        return Failure(Cause.LIMIT, f"{seen}.")
    if history.output.complete or coordinator_killed:
        # Where tasks are repeated, a worker may still be in one, and find the job cleared away.
        # One that has never been answered may have started too late to find the job at all.
        straggler = actor.is_worker and (terms.timeouts_expire or not actor.replies)
        if straggler or not (6 in terms.rules or 12 in terms.rules):
            return None
        if status > 0:
            return Failure(Cause.EXIT_STATUS, f"{seen}, and not 0.", last_words)
    if status < 0:
        where = f" in {actor.attempt.task}" if actor.attempt else ""
        return Failure(Cause.CRASH, f"{seen}{where}.{USUAL_MEANINGS.get(-status, '')}", last_words)
    if actor.is_worker and history.hung_up:
        return None  # The coordinator's own exit will say more.
    if not history.output.missing():
        return history.output.difference()
    seen += f" before the output is complete.{_under_way(history)}"
    return Failure(Cause.GAVE_UP, seen, last_words)


def _false_success(history: History) -> Failure:
    wrong = history.output.difference()
    how = wrong.seen if wrong else f"There is no {some(history.output.missing())}."
    seen = f"The coordinator exits with status 0. {how}"
    return Failure(Cause.FALSE_SUCCESS, seen, wrong.excerpt if wrong else "")


def _coordinator_left(history: History) -> Failure:
    output = history.output
    if difference := output.difference():
        return difference
    missing = output.missing()
    if strays := output.surplus_files():
        seen = f"The job ends with {some(strays)}, and no {some(missing)}."
        return Failure(Cause.WRONG_FILE, seen)
    if gone := [name for name in missing if name in output.appeared]:
        return Failure(Cause.MISSING_FILE, f"{some(gone)} was written, but is gone again.")
    seen = f"The coordinator exits, but there is no {some(missing)}."
    if not any(output.keys[name] for name in missing):
        return Failure(Cause.MISSING_FILE, f"{seen} No key belongs there.")
    return Failure(Cause.COORDINATOR_LEFT_EARLY, seen + _under_way(history))


def _under_way(history: History) -> str:
    running = [f"{w.attempt.task} by {w.name}" for w in history.workers if w.attempt and w.alive]
    return f" Still under way: {some(running)}." if running else ""
