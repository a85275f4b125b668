"""The seven tests of MIT's lab."""

from mrlab.base.causes import Cause
from mrlab.harness import workloads
from mrlab.harness.actors import Phase
from mrlab.harness.job import Job
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import a_long_time, answered, run_undisturbed


@scenario("classic", rules=[1, 2, 3], points=8, orders=2)
async def wc(job: Job) -> None:
    """Three workers count the words of eight books."""
    await run_undisturbed(job, workloads.word_count(job.rng))


@scenario("classic", rules=[1, 2, 3], points=4, orders=2)
async def indexer(job: Job) -> None:
    """Two workers list the books that hold each word."""
    await run_undisturbed(job, workloads.index(job.rng), workers=2)


async def two_at_once(job: Job, phase: Phase) -> None:
    job.start(maps=8, reducers=10)
    job.terms.forbid_early_repeats = True
    trap = job.hold_all(phase)
    job.start_workers(2)
    first = await trap
    seen = f"While {first.worker.name} is in {first.task}, the other worker gets no {phase} task."
    with job.if_it_hangs(Cause.NOT_PARALLEL, seen):
        await job.until(lambda: len({held.task for held in trap.caught}) == 2)
    await job.let_pass(0.3)  # A worker that would take on a second task now has its chance.
    trap.release_all()
    await job.finish()


@scenario("classic", rules=[4], points=4)
async def map_parallelism(job: Job) -> None:
    """While one worker is held in a map, another starts a different one."""
    await two_at_once(job, "map")


@scenario("classic", rules=[4], points=4)
async def reduce_parallelism(job: Job) -> None:
    """While one worker is held in a reduce, another starts a different one."""
    await two_at_once(job, "reduce")


@scenario("classic", rules=[1, 4, 5], points=4)
async def job_count(job: Job) -> None:
    """One map is slow, but well within the timeout. Each task runs once.

    May a reduce start once every map has been given out, or only once every map is done?
    """
    job.start(maps=8, reducers=10)
    job.terms.forbid_early_repeats = True
    trap = job.hold("map")
    job.start_workers(3)
    slow = await trap
    await job.let_pass(a_long_time(job, 0.7 * job.task_timeout))
    (newcomer,) = job.start_workers(1)  # It asks at once, however long the others sleep.
    await answered(job, newcomer)
    slow.release()
    await job.finish()


@scenario("classic", rules=[6], points=4)
async def early_exit(job: Job) -> None:
    """Nobody leaves while one reduce is slow, and all leave once it is done."""
    job.start(maps=8, reducers=10)
    trap = job.hold(job.tasks.reduces[-1])
    job.start_workers(3)
    slow = await trap
    await job.let_pass(a_long_time(job, 0.7 * job.task_timeout))
    slow.release()
    await job.finish()


@scenario("classic", rules=[9, 5], points=8)
async def crash(job: Job) -> None:
    """In each phase, one worker is killed and another stalls for good.

    A task may be lost at any point. What does its next attempt need to find?
    """
    job.start(maps=8, reducers=10, timeouts_expire=True)
    traps = [job.hold(task) for task in job.rng.sample(job.tasks.maps, 2)]
    traps += [job.hold(task) for task in job.rng.sample(job.tasks.reduces, 2)]
    job.start_workers(5)
    for trap in traps[::2]:
        await (await trap).kill()
    await job.finish()
