"""A job with faults in it, on builds that notice what a plain build gets away with."""

from mrlab.harness import workloads
from mrlab.harness.job import Job
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import answered


async def crash_and_stall(job: Job) -> None:
    files = workloads.plain_pairs(job.rng, maps=4, reducers=3)
    for pairs in files.values():  # A short std::string is not on the heap.
        pairs += [(key * 20, value * 20) for key, value in pairs[:3]]
    job.prepare(workloads.from_pairs({**files, "empty.txt": []}, 3), timeouts_expire=True)
    job.start_coordinator()
    dying, sleeping = job.hold(job.tasks.maps[0]), job.hold(job.tasks.maps[1])
    reducing = job.hold(job.tasks.reduces[1])
    job.start_workers(4)
    await (await dying).kill()
    sleeper, reducer = await sleeping, await reducing
    sleeper.release()
    await answered(job, sleeper.worker)
    await reducer.kill()
    await job.finish()


@scenario("sanitizers", rules=[13], points=3, flavour="asan")
async def asan(job: Job) -> None:
    """Workers die and wake late under AddressSanitizer and UndefinedBehaviorSanitizer."""
    await crash_and_stall(job)


@scenario("sanitizers", rules=[13], points=3, flavour="tsan")
async def tsan(job: Job) -> None:
    """Workers die and wake late under ThreadSanitizer."""
    await crash_and_stall(job)
