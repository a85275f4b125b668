"""Steps that several scenarios share."""

from mrlab.harness.actors import Phase, Worker
from mrlab.harness.job import Job
from mrlab.harness.traps import Held, Point
from mrlab.harness.workloads import Workload

PHASES: tuple[Phase, Phase] = ("map", "reduce")


def a_long_time(job: Job, seconds: float) -> float:
    """Waiting is free only in the simulator."""
    return seconds if job.world.simulated else min(seconds / 12, 3)


async def run_undisturbed(job: Job, workload: Workload, workers: int = 3) -> None:
    job.prepare(workload)
    job.start_coordinator()
    job.start_workers(workers)
    await job.finish()


async def answered(job: Job, worker: Worker, at_most: float = 1) -> None:
    """Waits for the next reply to this worker, but not long: a coordinator may defer it."""
    before = worker.replies
    await job.until(
        lambda: worker.requests or not (worker.alive and job.coordinator.alive), stops=["request"]
    )
    await job.until(lambda: worker.replies > before or not worker.free, at_most, stops=["reply"])


async def kill_again_and_again(job: Job, phase: Phase, deaths: int) -> None:
    """Kills the next workers that start a task of this phase. Each has a successor."""
    trap = job.hold(phase, most=deaths)
    for death in range(1, deaths + 1):
        await (await trap.catch(death)).kill()
        job.start_workers(1)


async def hold_at_commit(job: Job, phase: Phase, point: Point) -> Held:
    """Starts the job's only worker, and holds it at a rename in its second task of `phase`.

    Its first task shows whether it renames at all. If not, it is held at its report.
    """
    starts = job.hold(phase, most=2)
    job.start_workers(1)
    first = await starts
    first.release()
    second = await starts.catch(2)
    renames = any(step.kind == "renamed" for step in first.worker.steps[first.step.number :])
    commit = job.hold(second.task, point if renames else Point.REPORT)
    second.release()
    return await commit


async def one_busy_and_one_idle(job: Job) -> tuple[Worker, Held]:
    """In a job with one map, returns a worker that has found nothing to do, and the busy one."""
    mapping = job.hold("map")
    job.start_workers(1)
    mapper = await mapping
    (idle,) = job.start_workers(1)
    await answered(job, idle)
    return idle, mapper
