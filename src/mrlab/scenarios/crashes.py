"""Workers that die, each at an exact point."""

from mrlab.harness.actors import Phase
from mrlab.harness.job import Job
from mrlab.harness.traps import Point
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import PHASES, hold_at_commit, kill_again_and_again


async def kill_in_each_phase(job: Job, point: Point, in_write: bool = False) -> None:
    job.start(maps=3, reducers=3, timeouts_expire=True)
    targets = [job.rng.choice(job.tasks.maps), job.rng.choice(job.tasks.reduces)]
    traps = [job.hold(task, point) for task in targets]
    job.start_workers(3)
    for trap in traps:
        victim = await trap
        await (victim.kill_in_write() if in_write else victim.kill())
    await job.finish()


@scenario("faults", rules=[9, 5])
async def kill_in_task(job: Job) -> None:
    """A worker is killed inside the app's map, and another inside its reduce.

    What has a task already changed by then, and does its next attempt still find all it needs?
    """
    await kill_in_each_phase(job, Point.START)


@scenario("faults", rules=[9, 5])
async def kill_in_write(job: Job) -> None:
    """In each phase, a worker dies with a file half written.

    Who might read, or add to, what the dead worker left?
    """
    await kill_in_each_phase(job, Point.START, in_write=True)


async def kill_at_commit(job: Job, point: Point) -> None:
    job.start(maps=2, reducers=2, timeouts_expire=True)
    for phase in PHASES:
        await (await hold_at_commit(job, phase, point)).kill()
    job.start_workers(1)
    await job.finish()


@scenario("faults", rules=[9, 5])
async def kill_before_rename(job: Job) -> None:
    """In each phase, a worker is killed just before it renames its first file.

    Has the coordinator been told already? Could anyone take the temporary for a finished file?
    """
    await kill_at_commit(job, Point.RENAME)


@scenario("faults", rules=[9, 5])
async def kill_after_rename(job: Job) -> None:
    """In each phase, a worker is killed just after it renames its first file.

    Does one file of a task prove that the others are there? May a file exist already?
    """
    await kill_at_commit(job, Point.RENAMED)


@scenario("faults", rules=[9, 5, 6])
async def kill_before_report(job: Job) -> None:
    """In each phase, a worker finishes its task and is killed before it can say so.

    Can a task that has run to its end be run again, with the same result?
    """
    await kill_in_each_phase(job, Point.REPORT)


async def keep_dying(job: Job, phase: Phase) -> None:
    job.start(maps=1, reducers=1, timeouts_expire=True)
    job.start_workers(1)
    await kill_again_and_again(job, phase, deaths=5)
    await job.finish()


@scenario("faults", rules=[5], points=1)
async def map_keeps_dying(job: Job) -> None:
    """One map task loses its worker five times.

    Is there a limit to how often a task is given out?
    """
    await keep_dying(job, "map")


@scenario("faults", rules=[5], points=1)
async def reduce_keeps_dying(job: Job) -> None:
    """One reduce task loses its worker five times.

    Is there a limit to how often a task is given out?
    """
    await keep_dying(job, "reduce")


@scenario("faults", rules=[9, 5])
async def kill_everyone(job: Job) -> None:
    """In each phase, every worker is killed, and new ones come only after the timeout.

    Does the coordinator rely on any worker that it has met before?
    """
    job.start(maps=3, reducers=3, timeouts_expire=True)
    for phase in PHASES:
        trap = job.hold(phase, most=2)
        job.start_workers(2)
        await trap.catch(2)
        for victim in trap.caught:
            await victim.kill()
        await job.let_pass(1.1 * job.task_timeout)
    job.start_workers(2)
    await job.finish()
