"""Builds and runs the GoogleTest tests that a student has written."""

from dataclasses import replace
from functools import partial

from mrlab.base.causes import Failure
from mrlab.execution.submission import Submission
from mrlab.grading.grader import Grader
from mrlab.report.console import say
from mrlab.student.stages import running


async def check(grader: Grader, work: Submission, only: str = "*") -> bool:
    """Prints the outcome, and returns whether all passed. `only` is a GoogleTest filter."""
    whole = replace(work, files={**work.files, **work.tests})
    build = partial(grader.builder.program, whole, "unit_tests")
    grader.finds_slips = True
    try:
        passed, shown = await running.run_checks(
            grader, whole, build, [f"--gtest_filter={only}"], checks_data=False
        )
    except Failure as failure:
        passed, shown = False, f"{failure.seen}\n{failure.excerpt}"
    if passed and "[  PASSED  ] 0 tests" in shown:
        passed, shown = False, f"No test has run. Is there a TEST whose Suite.Name matches {only}?"
    say(shown, indent=4)
    return passed
