"""Rules 18 to 20: few bytes, few calls, and no delay."""

import contextlib
import os
from pathlib import Path
from random import Random

from mrlab.base.causes import Cause, Failure
from mrlab.harness import workloads
from mrlab.harness.figures import Figure
from mrlab.harness.job import Job
from mrlab.harness.traps import Trap
from mrlab.scenarios.definition import challenge

WORKERS = 4
IDLE = 20  # Seconds.

SHUFFLED = Figure("Map output", "bytes", bound=45_000, model=30_769, cause=Cause.BIG_SHUFFLE)
CALLS = Figure("Calls by an idle worker", "a minute", bound=60, model=39, cause=Cause.IDLE_CALLS)
DELAY = Figure("Wait of a ready task", "ms", bound=50, model=0.8, cause=Cause.SLOW_START)


@challenge(rules=[18, 19, 20, 6], orders=1)
async def efficiency(job: Job) -> None:
    """Four workers count words. Three wait for the last map, and later for a reduce to time out."""
    job.flags = ["--efficient"]
    job.paced = False
    # The same books for every seed, so that the figures of a class can be compared.
    job.prepare(workloads.word_count(Random(0)), timeouts_expire=True, task_timeout=30.13)
    job.start_coordinator()
    last_map = job.hold(job.tasks.maps[-1])
    reducing = job.hold("reduce", most=WORKERS)
    job.start_workers(WORKERS)

    mapper = await last_map
    await job.let_pass(1)
    idle = {worker: worker.requests for worker in job.workers if worker is not mapper.worker}
    await job.let_pass(IDLE)
    calls = max(worker.requests - before for worker, before in idle.items())
    job.measure(CALLS, calls * 60 / IDLE)
    await job.let_pass(0.37)  # So that a worker that asks at round times has no luck.
    mapper.release()

    await job.until(lambda: mapper.worker.attempt is None, stops=["call"])
    await _time_start(job, reducing, WORKERS, job.world.now, "The last map was reported")
    shuffled = _bytes_in_files(job)
    if not shuffled:
        raise Failure(Cause.NO_INTERMEDIATE_FILES, "The maps are done, but have left no file.")
    job.measure(SHUFFLED, shuffled)

    victim = reducing.caught[0]
    await victim.kill()
    repeating = job.hold(victim.task)
    reducing.release_all()
    ready_at = victim.since + job.task_timeout
    await _time_start(job, repeating, 1, ready_at, f"The timeout of {victim.task} ended")
    repeating.release_all()
    await job.finish()


async def _time_start(job: Job, trap: Trap, count: int, ready_at: float, why_ready: str) -> None:
    """Measures how long it takes until `count` idle workers have started a task."""
    patience = max(ready_at - job.world.now, 0) + 5
    job.excuse_silence(patience)
    await job.until(lambda: len(trap.caught) >= count, patience, stops=())
    still = "" if len(trap.caught) >= count else " A worker is still idle."
    job.measure(
        DELAY, 1000 * (job.world.now - ready_at), f"{why_ready} at {ready_at:.3f} s.{still}"
    )


def _bytes_in_files(job: Job) -> int:
    inputs = {job.world.folder / name for name in job.history.workload.files}
    total = 0
    for place, _, names, folder in os.fwalk(job.world.folder):
        for name in (name for name in names if Path(place, name) not in inputs):
            with contextlib.suppress(OSError):
                total += os.lstat(name, dir_fd=folder).st_size
    return total
