"""Stories that are not tests, but that the grader plays to know how to run the tests."""

from random import Random

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness.events import APP_STEPS
from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.workloads import Workload
from mrlab.scenarios import faults, sweep
from mrlab.scenarios.definition import Faults, scenario


@scenario("basics", rules=[4], orders=1)
async def shared_work(job: Job) -> None:
    """One worker finishes two maps, and is held in a third. A second worker then joins.

    The tests of faults and of scheduling would mean nothing if each worker did the whole job.
    """
    job.start(maps=4, reducers=2, timeouts_expire=True)
    starts = job.hold("map", most=3)
    job.start_workers(1)
    for number in (1, 2):
        (await starts.catch(number)).release()
    third = await starts.catch(3)
    finished = {held.task for held in starts.caught} - {third.task}
    (second,) = job.start_workers(1)
    await job.until(lambda: second.attempts)
    await job.let_pass(0.1 * job.task_timeout)
    redone = [attempt.task for attempt in second.attempts if attempt.task in finished]
    if len(set(redone)) == 2:
        seen = f"{sentence(second.name)} does {redone[0]} and {redone[1]} all over again"
        raise Failure(
            Cause.NOT_DISTRIBUTED, f"{seen}, though {third.worker.name} has finished them."
        )
    third.release()
    await job.finish()


async def find_partitions(workload: Workload, job: Job) -> None:
    """Runs a job to see where its keys go, for a submission that has another hash than rule 2's."""
    job.prepare(workload)
    job.judged = False
    job.start_coordinator()
    job.start_workers(1)
    await job.until(lambda: not job.coordinator.alive or job.output.placement(), 60, ["output"])


@scenario("explore", rules=[9, 5, 6, 8, 10])
async def explore(job: Job) -> None:
    """A job of a random size, with several faults of any kind.

    Follow the faults in order. After which one does the coordinator believe something untrue?
    """
    sizes = job.rng.randint(1, 4), job.rng.randint(1, 3), job.rng.randint(1, 3)
    await faults.with_faults(job, sizes)


def one_more_fault(so_far: Faults, history: History, rng: Random) -> Faults | None:
    """Adds a random fault, at a step that comes after all those so far."""
    struck = [
        e for e in sweep.steps(history) if any((e.process, e.number) == f[1:] for f in so_far)
    ]
    since = max((step.seconds for step in struck), default=-1)
    later = [step for step in sweep.steps(history) if step.seconds > since]
    if not later:
        return None
    step = rng.choice(later)
    kinds = faults.KILL + faults.PAUSES + faults.NEWCOMER
    if step.kind == "call":
        kinds += faults.ON_THE_NETWORK
    elif step.kind == "write":
        kinds += faults.KILL_IN_WRITE * 2 + faults.FAIL
    elif step.kind in APP_STEPS - {"mapped"} and rng.random() < 0.3:
        kinds += faults.FAIL
    return (*so_far, sweep.at(rng.choice(kinds), step))
