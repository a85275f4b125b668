"""Steps that several scenarios share."""

from mrlab.harness.actors import Held, Phase, Point, Worker
from mrlab.harness.job import Job
from mrlab.harness.workloads import Workload

PHASES: tuple[Phase, Phase] = ("map", "reduce")


async def run_undisturbed(job: Job, workload: Workload, workers: int = 3) -> None:
    job.prepare(workload)
    job.start_coordinator()
    job.start_workers(workers)
    await job.finish()


def start_in_a_hurry(job: Job, workload: Workload) -> None:
    """Starts a coordinator with a still shorter timeout, for the tests that a run ends on."""
    job.prepare(workload, timeouts_expire=True)
    job.task_timeout *= 0.7
    job.start_coordinator()


async def answered(job: Job, worker: Worker, at_most: float = 1) -> None:
    """Waits for the next reply to this worker, but not long: a coordinator may defer it."""
    before = worker.replies
    await job.until(lambda: worker.requests or not worker.alive)
    await job.until(lambda: worker.replies > before or not worker.alive, at_most)


async def hold_at_commit(job: Job, phase: Phase, point: Point) -> Held:
    """Starts the job's only worker, and holds it at a rename in its second task of `phase`.

    Its first task shows whether it renames at all. If not, its report is the nearest event.
    """
    starts = job.hold(phase, most=2)
    job.start_workers(1)
    first = await starts
    first.release()
    second = await starts.catch(2)
    commit = job.hold(second.task, point if first.attempt.renames else Point.REPORT)
    second.release()
    return await commit
