"""Staged GoogleTest checks of the suggested interfaces in src/mr. They carry no points."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.causes import Failure
from mrlab.execution.build import Additions
from mrlab.execution.submission import Submission
from mrlab.grading.grader import Grader
from mrlab.student.stages import interfaces, running

FOLDER = Path(__file__).parent
TASKS = ("tasks.cc", "brief_main.h")
SCHEDULING = ("scheduling.cc", "simulation.cc", "simulation.h", "brief_main.h")
# The explorer makes millions of calls to these.
OPTIMISED = ("checkpoints/scheduling.cc", "checkpoints/simulation.cc")


@dataclass(frozen=True)
class Stage:
    number: int
    title: str
    sources: tuple[str, ...]
    next_step: str


STAGES = [
    Stage(1, "the map task", TASKS, "Work on run_map_task, in worker.cc."),
    Stage(2, "the reduce task", TASKS, "Work on run_reduce_task, in worker.cc."),
    Stage(3, "the scheduler", SCHEDULING, "Work on assign, report and done, in scheduler.cc."),
    Stage(4, "timeouts", SCHEDULING, "Have assign notice a task whose time is up."),
    Stage(5, "late and repeated reports", SCHEDULING, "Make such a report harmless, in report."),
    Stage(6, "the explorer", SCHEDULING, "Follow those steps through scheduler.cc by hand."),
]
EXPLORER = STAGES[-1]


async def check(grader: Grader, submission: Submission, stage: Stage) -> tuple[bool, str]:
    """Returns whether the stage passes, and what to show."""
    checks = {f"checkpoints/{name}": (FOLDER / name).read_bytes() for name in stage.sources}

    async def build(flavour: str, optimise: Sequence[str] = ()) -> Path:
        optimised = dict.fromkeys([*OPTIMISED, *optimise], "-O1")
        additions = Additions(checks, optimised, sanitized=False)
        return await grader.builder.program(submission, "checkpoints", flavour, additions)

    try:
        return await running.run_checks(
            grader,
            submission,
            build,
            [f"--gtest_filter=Stage{stage.number}.*"],
            faster=await build("plain", ["scheduler.cc"]) if stage is EXPLORER else None,
            checks_data=stage.sources is TASKS,
        )
    except Failure as failure:
        return False, await interfaces.explain(grader.builder, submission, stage.number, failure)
