"""Runs a GoogleTest program on the student's code, and leads from a crash or a hang to its line."""

import asyncio
import re
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.text import excerpt, folded
from mrlab.execution import diagnostics
from mrlab.execution.launcher import Process
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import toolchain_environment
from mrlab.grading import second_look, stacks
from mrlab.grading.grader import Grader
from mrlab.grading.second_look import Tool
from mrlab.harness import limits
from mrlab.harness.rules import exits
from mrlab.student import debugger

BUSY_SECONDS = 2.0  # Of processor time. A long check prints a "progress" stack to get more.
ASLEEP_SECONDS = 8.0
SECONDS = 120
TOOL_FACTOR = 4  # How much more time and memory a program gets under a tool.
MOST_LINES = 40
ENTRIES = [
    "mr::run_map_task",
    "mr::run_reduce_task",
    "mr::Scheduler::assign",
    "mr::Scheduler::report",
]

Build = Callable[[str], Awaitable[Path]]  # Gives the program in that flavour.


@dataclass(frozen=True)
class Run:
    status: int
    printed: str
    stopped_because: str = ""


async def run_checks(
    grader: Grader,
    work: Submission,
    build: Build,
    flags: Sequence[str],
    *,
    faster: Path | None = None,
    checks_data: bool = True,
) -> tuple[bool, str]:
    """Returns whether the program passes, and what to show. Raises if it does not build.

    `faster` is the same program, optimised. `checks_data` says that a failed check can mean
    garbage, and not only a wrong decision.
    """
    program = faster or await build("plain")
    run = await _run(grader, program, flags)
    lines = folded(diagnostics.with_own_paths(stacks.without_stacks(run.printed), work))[
        -MOST_LINES:
    ]
    if run.stopped_because or run.status < 0:
        lines.append(f"That check {run.stopped_because or exits.manner(run.status)}.")
    if run.status == 0 or not grader.finds_slips or exits.STUB.search(run.printed):
        return run.status == 0, excerpt(lines, width=400)

    # Only the check that failed is run again.
    if failed := re.findall(r"(?m)^(\w+) \.\.\. (?!.*\bok$)", run.printed):
        flags = [*flags, f"--gtest_filter=*.{failed[-1]}"]

    async def rerun(tool: Tool) -> list[str]:
        return [(await _run(grader, await build(tool.flavour), flags, tool)).printed]

    threw = "C++ exception" in run.printed  # GoogleTest has caught it.
    crashed = run.status < 0 and not run.stopped_because
    clue = await stacks.explain(grader.host, program, work, run.printed, threw)
    if not run.stopped_because and (crashed or not faster):
        tools = second_look.valgrind()
        if crashed or threw or checks_data or not tools:  # They need a build, which takes seconds.
            tools.insert(0, second_look.SANITIZERS)
        clue = await second_look.look(rerun, tools, work, grader.sanitizers) or clue
    lines += [*clue.text.splitlines(), *filter(None, [clue.advice])] if clue else []
    stops = [] if crashed else [clue.place] if clue else ENTRIES
    lines.append(f"Debug: {debugger.keep_check(await build('plain'), flags, stops, work)}")
    return False, excerpt(lines, width=400)


async def _run(
    grader: Grader, program: Path, arguments: Sequence[str], tool: Tool | None = None
) -> Run:
    environment = toolchain_environment() | {stacks.SETTING: "1"}
    environment |= limits.SANITIZER_OPTIONS if tool else {}
    with tempfile.TemporaryDirectory(dir=grader.scratch, ignore_cleanup_errors=True) as folder:
        exposed = grader.host.sandbox.expose(program)
        process = grader.host.launcher.start(
            [*(tool.words if tool else ()), exposed, *arguments],
            Access([Path(folder)], [exposed], environment),
            {"fsize": limits.MOST_DISK},
        )
        try:
            if reason := await _watch(process, TOOL_FACTOR if tool else 1):
                await stacks.await_stack(process, exposed)
        finally:
            process.kill()
        status = await process.wait()
    process.check_started()
    return Run(status, process.output, reason)


async def _watch(process: Process, factor: int) -> str:
    """Waits for its end. Returns early, with the reason, if it must be stopped."""
    began = moved = time.monotonic()
    used = at_progress = stacks.Usage()
    progress: list[str] = []
    process.on_line = lambda line: progress.append(line) if stacks.PROGRESS in line else None
    while not (await asyncio.wait([process.exited], timeout=0.05))[0]:
        before, used = used, stacks.usage(process)
        now = time.monotonic()
        if progress:
            at_progress = used
            progress.clear()
        if used.seconds > before.seconds:
            moved = now
        if used.memory > factor * limits.MOST_MEMORY:
            return f"is stopped: it uses over {limits.MOST_MEMORY // limits.MIB} MiB of memory"
        if used.seconds - at_progress.seconds > factor * BUSY_SECONDS:
            return "is in a loop that does not end"
        if now - moved > ASLEEP_SECONDS or now - began > SECONDS:
            return "is stopped: it waits for something that does not happen"
    return ""
