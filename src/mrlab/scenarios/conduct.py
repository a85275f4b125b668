"""How the processes behave, apart from getting the output right."""

import os

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness import workloads
from mrlab.harness.actors import Held, Phase, Point, Worker
from mrlab.harness.job import Job
from mrlab.harness.relay import Message
from mrlab.harness.watchdog import processor_use
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import PHASES, answered, run_undisturbed

MOST_REQUESTS = 500
MOST_PROCESSOR = 0.25


async def lull(job: Job) -> None:
    """Lets the rush of all tests starting go by. What is timed in it often must be timed again."""
    await job.until(lambda: job.clock.now and job.clock.lateness < 0.01, at_most=1)


async def time_out_twice(job: Job, phase: Phase) -> None:
    job.start(maps=1, reducers=1, timeouts_expire=True)
    job.tasks.forbid_early_repeats = True
    trap = job.hold(phase, most=3)
    mapping = job.hold("map", Point.MAPPED, most=1 if phase == "reduce" else 0)

    # Each worker's calls are kept back until its cue. So it asks at a moment of our choosing,
    # however long it takes to start, and however long it sleeps when idle.
    kept: dict[Worker, list[Message]] = {worker: [] for worker in job.start_workers(3)}

    def carry(worker: Worker, request: Message) -> None:
        if worker in kept:
            kept[worker].append(request)
        else:
            request.deliver()

    def cue(worker: Worker) -> None:
        for request in kept.pop(worker):
            request.deliver()

    job.network.carry_request = carry
    await job.until(lambda: all(kept.values()))
    await lull(job)
    # The phase starts late, which shows up a timer that runs from the start of the job.
    if phase == "reduce":
        cue(job.workers[0])
        mapper = await mapping
        await job.let_pass(0.5 * job.task_timeout)
        mapper.release()
    else:
        await job.let_pass(0.5 * job.task_timeout)
        cue(job.workers[0])
    lost_before, asked_in_time = job.clock.lost, True
    for attempt in (1, 2):
        await trap.catch(attempt)
        # The next worker asks after more than half a timeout, but while a repeat is still early.
        allowed_at = job.tasks.earliest_repeat(phase, attempt)
        spare = (allowed_at - job.log.now()) / job.task_timeout - 0.1
        await job.let_pass(min(0.55, spare) * job.task_timeout)
        asker = job.workers[attempt]
        cue(asker)
        await answered(job, asker, at_most=0.2 * job.task_timeout)
        asked_in_time &= spare >= 0.55 and 0 < asker.answered_at < allowed_at
    await trap.catch(3)
    job.inconclusive = not asked_in_time and job.clock.lost - lost_before > 0.1 * job.task_timeout
    await trap.spare_last()
    await job.finish()


@scenario("conduct", rules=[5])
async def map_timeout(job: Job) -> None:
    """A stalled map is given out a second and a third time, neither too soon nor too late."""
    await time_out_twice(job, "map")


@scenario("conduct", rules=[5])
async def reduce_timeout(job: Job) -> None:
    """A stalled reduce is given out a second and a third time, neither too soon nor too late."""
    await time_out_twice(job, "reduce")


@scenario("conduct", rules=[4])
async def done_stays_done(job: Job) -> None:
    """While one task of each phase stalls past the timeout, those that are done are left alone."""
    job.start(maps=2, reducers=2, timeouts_expire=True)
    job.start_workers(1)
    for phase in PHASES:
        starts = job.hold(phase, most=2)
        done = await starts
        done.release()
        # That the only worker has moved on proves, as no single call could, that it has reported.
        stalled = await starts.catch(2)
        in_time = stalled.since < job.tasks.earliest_start(phase) + 0.7 * job.task_timeout
        job.inconclusive |= not in_time and job.clock.lost > 0.1 * job.task_timeout
        repeating = job.hold(stalled.task)
        job.start_workers(2)
        repeat = await repeating
        await job.let_pass(0.3 * job.task_timeout)
        if in_time and stalled.task != done.task and len(job.tasks.attempts[done.task]) > 1:
            seen = f"{sentence(done.task)} is run again, though it was reported in time."
            raise Failure(Cause.REPEATED_WHEN_DONE, seen)
        for worker in job.workers:
            if worker.alive and worker is not repeat.worker:
                await job.kill(worker)
        repeat.release()
    await job.finish()


@scenario("conduct", rules=[6])
async def clean_exit(job: Job) -> None:
    """After an ordinary job, with workers to spare, every process exits with status 0."""
    await run_undisturbed(job, workloads.plain(job.rng, maps=2, reducers=2), workers=4)


async def one_busy_and_one_idle(job: Job) -> tuple[Worker, Held]:
    """Returns a worker that has found nothing to do, and the one that has the only map."""
    job.start(maps=1, reducers=1)
    mapping = job.hold("map")
    job.start_workers(1)
    mapper = await mapping
    (idle,) = job.start_workers(1)
    await answered(job, idle)
    return idle, mapper


@scenario("conduct", rules=[12], sees_output=False)
async def dead_coordinator(job: Job) -> None:
    """The coordinator is killed. An idle worker and a busy one both leave, with status 0.

    What should a worker do when a call says that the coordinator is gone?
    """
    await one_busy_and_one_idle(job)
    assert job.coordinator
    await job.kill(job.coordinator)
    job.release_everyone()
    await job.all_exit()


@scenario("conduct", rules=[12])
async def idle_worker(job: Job) -> None:
    """In each phase, an idle worker neither floods the coordinator nor burns a processor."""
    reducing = job.hold("reduce")
    idle, mapper = await one_busy_and_one_idle(job)
    job.network.paced = False
    await watch_for_spinning(job, idle)
    mapper.release()
    reducer = await reducing
    await watch_for_spinning(job, mapper.worker if reducer.worker is idle else idle)
    job.release_everyone()
    await job.finish()


async def watch_for_spinning(job: Job, worker: Worker) -> None:
    """A busy machine can hide spinning, but cannot fake it. So look again while there is doubt."""
    for _ in range(5):
        if not worker.alive or await looks_at_rest(job, worker):
            return
    job.inconclusive = True


async def looks_at_rest(job: Job, worker: Worker) -> bool:
    """Watches for a second. Raises if it spins, and returns whether it is far from doing so."""
    await job.until(lambda: job.pids_of(worker) or not worker.alive, at_most=1)
    await lull(job)
    own = job.pids_of(worker)
    everyone = [os.getpid(), *own, *job.pids_of(job.actors[0])]
    start, requests = job.log.now(), worker.requests
    ran_before, busy_before = processor_use(*own)[0], sum(processor_use(*everyone))
    await job.let_pass(1)
    ran, busy = processor_use(*own)[0], sum(processor_use(*everyone))
    seconds = job.log.now() - start
    rate = (worker.requests - requests) / seconds
    share = (ran - ran_before) / seconds
    if rate > 1.1 * MOST_REQUESTS or share > 1.1 * MOST_PROCESSOR:
        seen = f"makes {rate:.0f} calls a second and uses {share:.0%} of a processor."
        raise Failure(Cause.SPINNING, f"{sentence(worker.name)}, which is idle, {seen}")
    # While a worker spins, either it, the coordinator or our relay always wants a processor.
    return busy - busy_before < 0.6 * seconds


@scenario("conduct", rules=[8])
async def atomic_output(job: Job) -> None:
    """Every change to the job's folder is watched. Each output appears whole, and no other does."""
    await run_undisturbed(job, workloads.plain(job.rng, maps=2, reducers=4))
