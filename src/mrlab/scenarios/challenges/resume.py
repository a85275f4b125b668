"""Rules 16 and 17: the coordinator is killed at each step, and a new one takes over."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from math import inf

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness.actors import Attempt
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.traps import Trap
from mrlab.scenarios.definition import Faults, challenge
from mrlab.scenarios.faults import KILL, KILL_IN_WRITE
from mrlab.scenarios.sweep import EVERYWHERE, at

SHAPES = [(2, 2, 2), (3, 1, 1)]  # How many maps, reduces and workers.


def _deaths(so_far: Faults, history: History) -> Iterator[Faults]:
    """Here a fault names the step of any process, and it is the coordinator that dies there."""
    if not so_far:
        steps = [step for actor in history.actors for step in actor.steps]
    elif len(so_far) == 1 and so_far[0].process == 0 and history.coordinator:
        # The first died in its own files. Can the second leave them fit for a third?
        newest = history.actors[history.coordinator.number :]
        steps = [s for a in newest for s in a.steps if s.kind in ("write", "rename", "reduce")]
        steps = [s for s in steps if s.process == newest[0].number or s.kind == "rename"]
    else:
        return
    for step in (step for step in steps if step.kind in EVERYWHERE):
        yield (*so_far, at(KILL, step))
        if step.kind == "write" and not history.actors[step.process].is_worker:
            yield (*so_far, at(KILL_IN_WRITE, step))


@challenge(rules=[16, 17], orders=2, planner=_deaths)
async def coordinator_dies(job: Job) -> None:
    """The coordinator is killed at each step in turn, and a new one continues the job.

    Does the new coordinator believe only what is true? What does it make of a half-written file?
    """
    maps, reducers, workers = SHAPES[job.schedule.order % len(SHAPES)]
    job.flags = ["--resume"]
    job.terms.checks.append(partial(_not_redone, job))
    for fault in job.schedule.faults:
        trap = job.hold_at_step(fault.process, fault.step)
        job.spawn(_replace_coordinator(job, trap, fault.kind, workers))
    job.start(maps, reducers, timeouts_expire=True, task_timeout=3)
    job.start_workers(workers)
    await job.until(lambda: job.output.complete, stops=["output"])
    seen = "The output is complete, but the coordinator does not exit."
    with job.if_it_hangs(Cause.COORDINATOR_STAYS, seen):
        await job.until(lambda: job.coordinator.status == 0, stops=())
    job.check_output()


async def _replace_coordinator(job: Job, trap: Trap, kind: str, workers: int) -> None:
    held = await trap
    if held.worker is not job.coordinator:
        await job.kill(job.coordinator)
        held.release()
    elif kind == KILL_IN_WRITE:
        await held.kill_in_write()
    else:
        await held.kill()
    for worker in job.workers:
        worker.excused = True  # They may finish their tasks, and then they leave (rule 12).
    job.start_coordinator()
    job.start_workers(workers)


def _not_redone(job: Job, event: Event) -> Failure | None:
    if event.kind == "exit" and event.process == job.coordinator.number and event.number > 0:
        seen = f"{sentence(job.coordinator.name)} exits with status {event.number}."
        return Failure(Cause.GAVE_UP, seen, job.history.last_words(job.coordinator))
    attempt = job.history.actors[event.process].attempt if event.kind in ("map", "reduce") else None
    if attempt is None or attempt.worker.number < job.coordinator.number:
        return None
    for earlier in job.tasks.attempts[attempt.task]:
        if _acknowledged(job, earlier):
            return Failure(
                Cause.WORK_FORGOTTEN,
                f"{sentence(attempt.worker.name)} repeats {attempt.task}. Before it died, an"
                f" earlier coordinator had replied to the report of {earlier.worker.name}.",
            )
    return None


def _acknowledged(job: Job, attempt: Attempt) -> bool:
    """Whether a coordinator before the present one replied to the report of this attempt.

    A report that was on its way can reach the new coordinator, which may have given the task out
    by then. So only the events before its start count.
    """
    if attempt.reported_at is None:
        return False
    worker, born = attempt.worker, ("start", job.coordinator.number)
    before = takewhile(lambda event: (event.kind, event.number) != born, job.history.events)
    replies = [e.seconds for e in before if e.kind == "reply" and e.process == worker.number]
    # A call that comes before the task's last rename is only a heartbeat.
    end = min(
        (a.started_at for a in worker.attempts if a.started_at > attempt.started_at), default=inf
    )
    renames = [s.seconds for s in worker.steps if s.kind == "rename" and s.seconds < end]
    committed = max([attempt.reported_at, *renames])
    reports = [s.seconds for s in worker.steps if s.kind == "call" and s.seconds >= committed]
    return max(replies, default=0) > min(reports, default=inf)
