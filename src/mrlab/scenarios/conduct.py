"""How the processes behave, apart from getting the output right."""

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness import workloads
from mrlab.harness.actors import Phase, Worker
from mrlab.harness.job import Job
from mrlab.harness.rules.terms import GRACE
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import PHASES, a_long_time, one_busy_and_one_idle, run_undisturbed

MOST_REQUESTS = 500
MOST_PROCESSOR = 0.25


async def time_out_twice(job: Job, phase: Phase, timeout: float, lateness: float = GRACE) -> None:
    job.start(maps=1, reducers=1, timeouts_expire=True, task_timeout=timeout)
    job.terms.forbid_early_repeats = True
    # The phase starts late, which shows up a timer that runs from the start of the job.
    await job.let_pass(0.45 * job.task_timeout)
    trap = job.hold(phase, most=3)
    job.start_workers(3)
    for attempt in (1, 2):
        stalled = await trap.catch(attempt)
        seen = f"{sentence(stalled.task)} is not given out again in time."
        with job.if_it_hangs(Cause.NOT_REPEATED, seen, within=job.task_timeout + lateness):
            # A new worker asks at once, however long the others sleep. It is still too early.
            await job.let_pass(0.8 * job.task_timeout)
            job.start_workers(1)
            await trap.catch(attempt + 1)
    await trap.spare_last()
    await job.finish()


@scenario("conduct", rules=[5])
async def map_timeout(job: Job) -> None:
    """A stalled map is given out a second and a third time, neither too soon nor too late."""
    await time_out_twice(job, "map", timeout=2)


@scenario("conduct", rules=[5])
async def reduce_timeout(job: Job) -> None:
    """A stalled reduce is given out a second and a third time, neither too soon nor too late."""
    await time_out_twice(job, "reduce", timeout=2)


@scenario("conduct", rules=[4])
async def done_stays_done(job: Job) -> None:
    """While one task of each phase stalls past the timeout, those that are done are left alone."""
    job.start(maps=2, reducers=2, timeouts_expire=True)
    job.start_workers(1)
    for phase in PHASES:
        starts = job.hold(phase, most=2)
        done = await starts
        done.release()
        # The only worker has moved on, so it must have reported its first task.
        stalled = await starts.catch(2)
        in_time = stalled.since < done.since + 0.7 * job.task_timeout
        repeating = job.hold(stalled.task)
        job.start_workers(2)
        repeat = await repeating
        await job.let_pass(0.3 * job.task_timeout)
        if in_time and stalled.task != done.task and len(job.tasks.attempts[done.task]) > 1:
            seen = f"{sentence(done.task)} is run again, though it was reported in time."
            raise Failure(Cause.REPEATED_WHEN_DONE, seen)
        for worker in job.workers:
            if worker is not repeat.worker:
                await job.kill(worker)
        repeat.release()
    await job.finish()


@scenario("conduct", rules=[6])
async def clean_exit(job: Job) -> None:
    """After an ordinary job, with workers to spare, every process exits with status 0."""
    await run_undisturbed(job, workloads.plain(job.rng, maps=2, reducers=2), workers=4)


@scenario("conduct", rules=[12], sees_output=False)
async def dead_coordinator(job: Job) -> None:
    """The coordinator is killed. An idle worker and a busy one both leave, with status 0.

    What should a worker do when a call says that the coordinator is gone?
    """
    job.start(maps=1, reducers=1)
    await one_busy_and_one_idle(job)
    await job.kill(job.coordinator)
    await job.let_pass(a_long_time(job, 3))  # The busy one may notice in mid-task.
    job.release_everyone()
    await job.all_exit()


@scenario("conduct", rules=[12], orders=1)
async def idle_worker(job: Job) -> None:
    """In each phase, an idle worker neither floods the coordinator nor burns a processor."""
    job.start(maps=1, reducers=1)
    job.paced = False
    reducing = job.hold("reduce")
    idle, mapper = await one_busy_and_one_idle(job)
    await watch_for_spinning(job, idle)
    mapper.release()
    reducer = await reducing
    await watch_for_spinning(job, mapper.worker if reducer.worker is idle else idle)
    job.release_everyone()
    await job.finish()


async def watch_for_spinning(job: Job, worker: Worker) -> None:
    """Watches for a second, or until the worker has used more than a second's allowance."""
    start, requests, spun = job.world.now, worker.requests, job.world.spun(worker.number)
    for _ in range(10):
        await job.let_pass(0.1)
        seconds = job.world.now - start
        calls, busy = worker.requests - requests, job.world.spun(worker.number) - spun
        allowed = 1.1 * max(seconds, 1)
        if calls > allowed * MOST_REQUESTS:
            seen = f"makes {calls / seconds:.0f} calls a second."
        elif busy > allowed * MOST_PROCESSOR:
            seen = f"uses {busy / seconds:.0%} of a processor."
        else:
            continue
        seen = f"{sentence(worker.name)}, which is idle, {seen}"
        raise Failure(Cause.SPINNING, seen, process=worker.number)


@scenario("conduct", rules=[8])
async def atomic_output(job: Job) -> None:
    """Every change to the job's folder is watched. Each output appears whole, and no other does."""
    await run_undisturbed(job, workloads.plain(job.rng, maps=2, reducers=4))
