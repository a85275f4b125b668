"""An example of a private test. To turn it on, copy this file to a name that has no _ in front.

This file is public, so change the story if it is to be a secret.
"""

from mrlab.harness.job import Job
from mrlab.harness.traps import Point
from mrlab.scenarios.definition import scenario


@scenario("private", rules=[9, 5, 6], points=4)
async def heir_dies_too(job: Job) -> None:
    """The last reduce loses one worker at its start, and the next one just before its report.

    Does the second attempt get a timeout of its own? Can a third run after the output exists?
    """
    job.start(maps=2, reducers=3, timeouts_expire=True)
    task = job.tasks.reduces[-1]
    first = job.hold(task)
    job.start_workers(2)
    await (await first).kill()
    second = job.hold(task, Point.REPORT)
    await (await second).kill()
    job.start_workers(1)
    await job.finish()  # The output is whole by now. Under rule 6, everyone must also exit.
