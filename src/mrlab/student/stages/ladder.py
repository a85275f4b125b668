"""Checkpoints 7 to 12: the real coordinator and worker, on the simulator.

Each checkpoint plays only the tests that need nothing from a later one. ladder_test.py proves that.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mrlab import scenarios
from mrlab.grading.examiner import Examiner
from mrlab.grading.results import Result
from mrlab.grading.rubric import Rubric
from mrlab.scenarios import first_steps
from mrlab.scenarios.definition import Scenario

SEED = 0  # Always the same, so that a result changes only when the code does.


@dataclass(frozen=True)
class Rung:
    number: int
    title: str
    names: str  # Of tests and groups.
    next_step: str


RUNGS = [
    Rung(
        7,
        "hello",
        "hello",
        "Design a request for a task in rpc.h. Answer it in run_coordinator, in a loop."
        " In run_worker, send it and run the task.",
    ),
    Rung(
        8,
        "one worker",
        "one-worker",
        "Make run_worker a loop: ask for a task, run it, report it. Handle the report.",
    ),
    Rung(
        9,
        "many workers",
        "spare-worker map-parallelism reduce-parallelism job-count wc indexer idle-worker long-idle"
        " one-of-each many-tasks empty-inputs white-space empty-strings binary-bytes large-records"
        " odd-names late-worker atomic-output",
        'When there is no task just now, reply "wait". The worker then sleeps, and asks again.',
    ),
    Rung(
        10,
        "leaving",
        "clean-exit early-exit dead-coordinator sweep-orders",
        "Return from run_coordinator when the job is done, and from run_worker on `gone`.",
    ),
    Rung(
        11,
        "crashes",
        "crash map-timeout reduce-timeout done-stays-done other-timeouts faults many-deaths"
        " everyone-is-slow used-folder sweep-kill sweep-pause sweep-pairs sweep-exits sweep-errors",
        "Make every task safe to run again, and give Scheduler::assign the real time.",
    ),
    Rung(
        12,
        "a lossy network",
        "network workers-first long-outage sweep-messages",
        "Retry a call that times out, and make each handler safe to run twice (idempotent).",
    ),
]


def tests_of(rung: Rung, rubric: Rubric) -> list[Scenario]:
    """Leaves out the tests that the course has turned off."""
    own = {test.name: test for test in first_steps.ALL}
    on = {test.name for test in rubric} | own.keys()
    named = (
        [own[name]] if name in own else scenarios.select([name]) for name in rung.names.split()
    )
    # In the group `classic`, a test would also be played live, which needs a longer build.
    return [replace(t, group="checkpoints") for tests in named for t in tests if t.name in on]


async def climb(examiner: Examiner, tests: Sequence[Scenario]) -> list[Result]:
    """Returns the results in order, up to the first failure. Raises a Failure if nothing builds."""
    # The first test plays alone. Unfinished code fails it, and would fail the others slowly.
    results = [await examiner.run(test, SEED) for test in tests[:1]]
    if not results or results[0].failure:
        return results
    running = [asyncio.create_task(examiner.run(test, SEED)) for test in tests[1:]]
    try:
        for task in running:
            results.append(await task)
            if results[-1].failure:
                break
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    return results
