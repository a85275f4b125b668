"""Rules 14 and 15. This is the shortest challenge, so copy it to write your own."""

import itertools
from functools import partial

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence, some
from mrlab.harness.actors import Phase
from mrlab.harness.events import Event
from mrlab.harness.figures import Figure
from mrlab.harness.job import Job
from mrlab.harness.rules.attempts import TIMEOUT_TOLERANCE
from mrlab.harness.rules.terms import GRACE
from mrlab.harness.traps import Held
from mrlab.scenarios.definition import challenge

# Four workers need 3 s for the maps and 2 s for the reduces. The fifth is the slow one.
MAPS, REDUCERS, WORKERS = 12, 8, 5
USUAL, SLOW = 1, 9  # Seconds for each task. The timeout is 10.

JOB_TIME = Figure("Job time with a straggler", "s", bound=8, model=5.6, cause=Cause.SLOW_JOB)
REPEATS = Figure("Extra attempts", "in a job", bound=8, model=1, cause=Cause.TOO_MANY_BACKUPS)


@challenge(rules=[14, 15, 5], orders=6)
async def stragglers(job: Job) -> None:
    """One worker is nine times slower than the others, but within the timeout.

    Two attempts at one task can now run at once. Does the second report change anything?
    """
    job.flags = ["--backup-tasks"]
    job.paced = False
    job.terms.checks.append(partial(_one_backup_at_a_time, job))
    job.start(MAPS, REDUCERS, timeouts_expire=True)
    if job.schedule.order % 3 == 2:
        return await _both_attempts_die(job)

    slow_in: Phase = "reduce" if job.schedule.order % 3 else "map"
    job.spawn(_make_tasks_take_time(job, slow_in))
    job.start_workers(WORKERS)
    await job.finish()
    job.measure(REPEATS, len(job.tasks.all_attempts()) - MAPS - REDUCERS)
    return job.measure(JOB_TIME, job.world.now, f"Without the slow {slow_in} worker, it takes 5 s.")


async def _make_tasks_take_time(job: Job, slow_in: Phase) -> None:
    """The first worker that starts a task of that phase is slow from then on."""

    async def release_after(held: Held, seconds: float) -> None:
        await job.let_pass(seconds)
        held.release()

    starts, slow = job.hold(None, most=float("inf")), None
    for number in itertools.count(1):
        held = await starts.catch(number)
        if slow is None and held.task.phase == slow_in:
            slow = held.worker
            job.note_fault(slow.name, f"is slow: it needs {SLOW} s for each task")
        job.spawn(release_after(held, SLOW if held.worker is slow else USUAL))


async def _both_attempts_die(job: Job) -> None:
    task = job.tasks.maps[-1]
    attempts = job.hold(task, most=3)
    job.start_workers(WORKERS)
    first = await attempts
    seen = f"{sentence(task)} is the last one left, and gets no backup though workers are idle."
    with job.if_it_hangs(Cause.SLOW_JOB, seen, within=SLOW - USUAL):
        backup = await attempts.catch(2)
    await first.kill()
    await backup.kill()
    seen = f"Both attempts at {task} have died, and it is not given out again."
    with job.if_it_hangs(Cause.NOT_REPEATED, seen, within=job.task_timeout + GRACE):
        await attempts.catch(3)
    attempts.release_all()
    await job.finish()


def _one_backup_at_a_time(job: Job, event: Event) -> Failure | None:
    attempt = job.history.actors[event.process].attempt if event.kind in ("map", "reduce") else None
    if attempt is None:
        return None
    timed_out = event.seconds - (1 - TIMEOUT_TOLERANCE) * job.task_timeout
    running = [
        other.worker.name
        for other in job.tasks.attempts[attempt.task]
        if other.reported_at is None and other.started_at > timed_out and other.worker.alive
    ]
    if len(running) <= 2:
        return None
    seen = f"{sentence(attempt.task)} is being run by {len(running)} workers: {some(running)}."
    return Failure(Cause.TOO_MANY_BACKUPS, seen)
