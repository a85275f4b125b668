"""Workers that wake up after their task has gone to another."""

from collections import Counter

from mrlab.harness.actors import Phase
from mrlab.harness.job import Job
from mrlab.harness.traps import Point
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import answered, hold_at_commit


async def finish_one_task_twice(job: Job, phase: Phase) -> None:
    job.start(maps=2, reducers=2, timeouts_expire=True)
    everyone = job.hold(phase, most=3)
    job.start_workers(3)
    await everyone.catch(3)  # Three workers and two tasks: two of them have the same one.
    ((twice, _),) = Counter(held.task for held in everyone.caught).most_common(1)
    (other,) = {*(job.tasks.maps if phase == "map" else job.tasks.reduces)} - {twice}
    unfinished = job.hold_all(other)
    older, newer, *_ = (held for held in everyone.caught if held.task == twice)
    newer.release()
    await answered(job, newer.worker)
    older.release()
    await unfinished.catch(2)  # Both have reported, and the phase has rightly gone on.
    (third,) = (held for held in everyone.caught if held not in (older, newer))
    await third.kill()
    await unfinished.spare_last()
    await job.finish()


@scenario("faults", rules=[9, 5])
async def map_done_twice(job: Job) -> None:
    """A map worker wakes after another has redone its task, while a second map is still running.

    What does a second report of one task change? What does a second attempt do to the files?
    """
    await finish_one_task_twice(job, "map")


@scenario("faults", rules=[9, 5])
async def reduce_done_twice(job: Job) -> None:
    """A reduce worker wakes after another has redone its task, while a second is still running.

    What does a second report of one task change? What does a second attempt do to the output?
    """
    await finish_one_task_twice(job, "reduce")


@scenario("faults", rules=[9, 5])
async def late_map_report(job: Job) -> None:
    """A map worker wakes in the reduce phase, and reports.

    Could a report about a map task be taken for a report about a reduce task?
    """
    job.start(maps=1, reducers=1, timeouts_expire=True)
    mapping, reducing = job.hold("map"), job.hold_all("reduce")
    job.start_workers(2)
    sleeper = await mapping
    await reducing
    sleeper.release()
    await reducing.catch(2)  # The sleeper has reported, and the reduce still counts as unfinished.
    await reducing.spare_last()
    await job.finish()


@scenario("faults", rules=[9, 5])
async def late_map_dies(job: Job) -> None:
    """A map worker wakes in the reduce phase and dies in mid-write. Then the reduce is redone.

    Can a second attempt at a map damage the files that the first one finished?
    """
    job.start(maps=1, reducers=1, timeouts_expire=True)
    mapping, reducing = job.hold("map"), job.hold("reduce")
    job.start_workers(3)
    sleeper, reducer = await mapping, await reducing
    await sleeper.kill_in_write()
    await reducer.kill()
    await job.finish()


@scenario("faults", rules=[9, 5])
async def wake_after_end(job: Job) -> None:
    """A reduce worker wakes after the job is over.

    What does it do to output that was already complete?
    """
    job.start(maps=2, reducers=2, timeouts_expire=True)
    trap = job.hold("reduce")
    job.start_workers(2)
    sleeper = await trap
    await job.finish()
    await job.all_exit(at_most=5)
    sleeper.release()
    await job.all_exit(at_most=5)
    job.check_output()


async def overlap_two_attempts(job: Job, phase: Phase) -> None:
    job.start(maps=2, reducers=2, timeouts_expire=True)
    first = await hold_at_commit(job, phase, Point.RENAME)
    rival = job.hold(first.task)
    job.start_workers(1)
    await (await rival).kill_in_write()
    first.release()
    await job.finish()


@scenario("faults", rules=[9, 5])
async def maps_overlap(job: Job) -> None:
    """One attempt at a map is about to commit when a second starts writing, and dies.

    Two attempts at one task can run at once. Which files do both write?
    """
    await overlap_two_attempts(job, "map")


@scenario("faults", rules=[9, 5, 8])
async def reduces_overlap(job: Job) -> None:
    """One attempt at a reduce is about to commit when a second starts writing, and dies.

    Two attempts at one task can run at once. Which files do both write?
    """
    await overlap_two_attempts(job, "reduce")
