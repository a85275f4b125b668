"""Steps that several scenarios share."""

from mrlab.harness.actors import Worker
from mrlab.harness.job import Job
from mrlab.workloads import Workload


async def run_undisturbed(job: Job, workload: Workload, workers: int = 3) -> None:
    job.prepare(workload)
    job.start_coordinator()
    job.start_workers(workers)
    await job.finish()


async def answered(job: Job, worker: Worker) -> None:
    """Waits until the coordinator has next answered this worker."""
    before = worker.replies
    await job.until(lambda: worker.replies > before or not worker.alive)
