"""Stories for a coordinator and a worker that are only partly written. They carry no points.

Each ends once it has seen what its checkpoint asks for. What the code does next is not judged.
"""

from mrlab.base.causes import Cause, Failure
from mrlab.harness import workloads
from mrlab.harness.job import Job
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import one_busy_and_one_idle

STAYING = (
    "A process leaves too soon. Does the coordinator call serve_one in a loop? Does the worker run"
    " the task that it gets, and from checkpoint 8 on, report it and ask again?"
)


@scenario("first-steps", rules=[1], points=0, orders=1)
async def hello(job: Job) -> None:
    """A worker asks the coordinator for a task, and starts the map task that it gets.

    Does the reply hold the Task from Scheduler::assign? Does the worker pass it to run_map_task?
    """
    job.start(maps=1, reducers=1)
    job.terms.forbid_leaving = True
    mapping = job.hold("map")
    (worker,) = job.start_workers(1)
    try:
        await mapping
    except Failure as failure:
        if failure.cause is Cause.NEVER_STARTED:
            failure.question = hello.question
        raise _if_it_left(failure) from None
    if not worker.replies:
        seen = "Worker 1 starts a map, but the coordinator has not answered any call."
        raise Failure(Cause.NOT_DISTRIBUTED, seen)


@scenario("first-steps", rules=[1, 3], points=0, orders=1)
async def one_worker(job: Job) -> None:
    """One worker runs two maps and two reduces, and the output is right.

    After each task, does the worker report it and ask again? Does the report reach the Scheduler?
    """
    job.prepare(workloads.plain(job.rng, maps=2, reducers=2))
    job.terms.forbid_leaving = True
    job.start_coordinator()
    job.start_workers(1)
    try:
        await job.finish()
    except Failure as failure:
        raise _if_it_left(failure) from None


@scenario("first-steps", rules=[4], points=0, orders=1)
async def spare_worker(job: Job) -> None:
    """Two workers share one map. The one that has nothing to do waits, and then takes a reduce.

    What does the coordinator reply when assign returns nothing? Does the worker then ask again?
    """
    job.start(maps=1, reducers=2)
    job.terms.forbid_leaving = True
    reducing = job.hold("reduce", most=2)
    _, mapper = await one_busy_and_one_idle(job)
    await job.let_pass(1)
    mapper.release()
    await reducing
    with job.if_it_hangs(Cause.NOT_PARALLEL, "A reduce task is waiting, but no worker takes it."):
        await reducing.catch(2)
    reducing.release_all()
    await job.finish()


def _if_it_left(failure: Failure) -> Failure:
    """The usual questions for these causes are about faults, which come later."""
    if failure.cause in (Cause.WORKER_LEFT_EARLY, Cause.COORDINATOR_LEFT_EARLY):
        failure.question = STAYING
    return failure


ALL = (hello, one_worker, spare_worker)
