"""Staged GoogleTest checks of the suggested interfaces in src/mr. They carry no points."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.causes import Failure
from mrlab.base.text import excerpt
from mrlab.execution.build import Additions
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import toolchain_environment
from mrlab.grading.grader import Grader
from mrlab.harness.rules import exits
from mrlab.student.stages import interfaces

FOLDER = Path(__file__).parent
TASKS = ("tasks.cc", "brief_main.h")
SCHEDULING = ("scheduling.cc", "simulation.cc", "simulation.h", "brief_main.h")
# The explorer makes millions of calls to these.
OPTIMISED = ("scheduler.cc", "checkpoints/scheduling.cc", "checkpoints/simulation.cc")
SECONDS = 120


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
    try:
        additions = Additions(checks, dict.fromkeys(OPTIMISED, "-O1"))
        program = await grader.builder.program(submission, "checkpoints", additions=additions)
    except Failure as failure:
        return False, await interfaces.explain(grader.builder, submission, stage.number, failure)

    with tempfile.TemporaryDirectory(dir=grader.scratch) as folder:
        exposed = grader.host.sandbox.expose(program)
        access = Access([Path(folder)], [exposed], environment=toolchain_environment())
        command: list[str | Path] = [exposed, f"--gtest_filter=Stage{stage.number}.*"]
        process = await grader.host.launcher.run(command, access, seconds=SECONDS)
    lines = process.output.replace("(mr/", f"({submission.name}/").splitlines()
    if process.status is not None and process.status < 0:
        ending = "did not end" if process.status == -9 else exits.manner(process.status)
        lines.append(f"That check {ending}.")
    return process.status == 0, excerpt(lines[-40:], width=400)
