"""Bugs that only a long time, or a long past, brings out."""

from mrlab.base.causes import Cause
from mrlab.base.text import sentence
from mrlab.harness import workloads
from mrlab.harness.job import Job
from mrlab.harness.rules.terms import GRACE
from mrlab.scenarios import conduct, messages
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import (
    PHASES,
    a_long_time,
    kill_again_and_again,
    one_busy_and_one_idle,
)


@scenario("sweep", rules=[9, 6], points=1, orders=6)
async def everyone_is_slow(job: Job) -> None:
    """All the workers of a phase stall past the timeout. A new one asks, and then they all report.

    A report can come while its task is waiting to be given out again. Does the task stay there?
    """
    job.start(maps=3, reducers=1, timeouts_expire=True)
    stalled = job.hold("map", most=4)
    job.start_workers(3)
    await stalled.catch(3)
    await job.let_pass(1.3 * job.task_timeout)
    job.start_workers(1)
    await stalled.catch(4)
    stalled.release_all()
    await job.finish()


@scenario("sweep", rules=[4], orders=1)
async def long_idle(job: Job) -> None:
    """A worker has nothing to do for five minutes. Then it takes a new task within 5 s.

    Does an idle worker keep asking, however often it is told to wait?
    """
    job.start(maps=1, reducers=2, task_timeout=3600)
    job.terms.forbid_leaving = True
    idle, mapper = await one_busy_and_one_idle(job)
    await job.let_pass(a_long_time(job, 300))
    reducing = job.hold("reduce", most=len(job.tasks.reduces))
    mapper.release()
    await reducing
    seen = f"A reduce task is waiting, but {idle.name}, which has long been idle, does not get it."
    with job.if_it_hangs(Cause.SLOW_TO_ASK, sentence(seen), within=GRACE):
        await reducing.catch(2)
    reducing.release_all()
    await job.finish()


@scenario("sweep", rules=[10], points=1, orders=1)
async def long_outage(job: Job) -> None:
    """No request gets through for five minutes, though the coordinator is alive.

    No number of timeouts proves that the coordinator is gone. Does your worker count them?
    """
    await messages.cut_the_network(job, timeouts=113 if job.world.simulated else 25)


@scenario("sweep", rules=[5], points=1, orders=1)
async def many_deaths(job: Job) -> None:
    """In each phase, one task loses its worker 25 times.

    Is there a limit to how often a task is given out, or to how many workers there can be?
    """
    job.start(maps=1, reducers=1, timeouts_expire=True, task_timeout=1)
    job.start_workers(1)
    for phase in PHASES:
        await kill_again_and_again(job, phase, deaths=25 if job.world.simulated else 6)
    await job.finish()


@scenario("sweep", rules=[5], orders=1)
async def other_timeouts(job: Job) -> None:
    """Tasks time out after 0.7 s, 2.9 s, a minute and 12 s, in four jobs. Each timeout is on time.

    Does the timeout come from the options, with its fraction? Does anything restart a task's timer?
    """
    for timeout in (0.7, 2.9, 60):
        # A timer that ticks a few times in each timeout is allowed to be a tick late.
        await conduct.time_out_twice(job, "map", timeout, lateness=GRACE + timeout / 3)
        await job.abandon(keep_files=False)
    await time_out_while_others_report(job)


async def time_out_while_others_report(job: Job) -> None:
    job.start(maps=3, reducers=1, timeouts_expire=True, task_timeout=12)
    mapping = job.hold("map", most=3)
    job.start_workers(3)
    dead = await mapping.catch(3)
    await dead.kill()
    repeating = job.hold(dead.task)
    seen = f"{sentence(dead.task)} is not given out again in time, while other tasks are reported."
    with job.if_it_hangs(Cause.NOT_REPEATED, seen, within=job.task_timeout + GRACE):
        for held in mapping.caught[:2]:
            await job.let_pass(0.42 * job.task_timeout)
            held.release()
        await repeating
    repeating.release_all()
    await job.finish()


@scenario("sweep", rules=[11], points=1)
async def used_folder(job: Job) -> None:
    """A job is killed in its reduce phase. Then another, with other inputs, runs in that folder.

    Could a file that the first job left be taken for one of the second job's?
    """
    job.start(maps=3, reducers=2)
    reducing = job.hold("reduce")
    job.start_workers(1)
    await reducing
    await job.abandon(keep_files=True)
    job.prepare(workloads.plain(job.rng, maps=2, reducers=2))
    job.start_coordinator()
    job.start_workers(2)
    await job.finish()
