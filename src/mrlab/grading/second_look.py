"""Runs something that has failed again, under tools that find slips in C++. No score depends on it.

The checkpoints, the tests and `mrlab run` each say how to run their own thing again.
"""

import shutil
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from mrlab.base.causes import Failure
from mrlab.base.errors import GraderError
from mrlab.execution.sanitizers import Sanitizers
from mrlab.execution.submission import Submission
from mrlab.grading import clues
from mrlab.grading.clues import Clue
from mrlab.harness.world import CannotSimulate

VALGRIND_OPTIONS = (
    *("--quiet", "--vgdb=no", "--track-origins=yes", "--read-inline-info=no", "--num-callers=60"),
    *("--fullpath-after=", "--exit-on-first-error=yes", "--error-exitcode=1"),
)


@dataclass(frozen=True)
class Tool:
    flavour: str  # Of the build.
    words: tuple[str, ...] = ()  # They go before the program, on its command line.


SANITIZERS = Tool("asan")  # ASan, UBSan and the standard library's assertions.
Rerun = Callable[[Tool], Awaitable[Iterable[str]]]  # Returns what each process printed.


def valgrind() -> list[Tool]:
    """Only Valgrind sees a value that was never set. It needs no build, but may be missing."""
    path = shutil.which("valgrind")
    return [Tool("plain", (path, *VALGRIND_OPTIONS))] if path else []


async def look(
    rerun: Rerun, tools: Iterable[Tool], work: Submission, sanitizers: Sanitizers
) -> Clue | None:
    """Returns what the first tool finds that finds anything."""
    for tool in tools:
        if await sanitizers.problem(tool.flavour):
            continue
        try:
            outputs = await rerun(tool)
        except (Failure, CannotSimulate, GraderError):
            continue  # It does not build that way, or the tool cannot run here.
        for printed in outputs:
            if clue := clues.in_report(printed, work):
                return clue
    return None
