"""Builds and runs the GoogleTest tests that a student has written."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from mrlab.base.causes import Failure
from mrlab.base.text import excerpt
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import toolchain_environment
from mrlab.grading.grader import Grader
from mrlab.harness.rules import exits
from mrlab.report.console import say

SECONDS = 10


async def check(grader: Grader, work: Submission, only: str = "*") -> bool:
    """Prints the outcome, and returns whether all passed. `only` is a GoogleTest filter."""
    whole = replace(work, files={**work.files, **work.tests})
    try:
        program = await grader.builder.program(whole, "unit_tests")
    except Failure as failure:
        say(f"{failure.seen}\n{failure.excerpt}", indent=4)
        return False
    with tempfile.TemporaryDirectory(dir=grader.scratch) as folder:
        exposed = grader.host.sandbox.expose(program)
        access = Access([Path(folder)], [exposed], environment=toolchain_environment())
        command: list[str | Path] = [exposed, f"--gtest_filter={only}"]
        process = await grader.host.launcher.run(command, access, seconds=SECONDS)
    lines = re.sub(r"(?<![\w/])mr/", f"{work.name}/", process.output).splitlines()
    if process.status is not None and process.status < 0:
        lines.append(f"That test {exits.manner(process.status)}.")
    say(excerpt(lines[-40:], width=400), indent=4)
    return process.status == 0
