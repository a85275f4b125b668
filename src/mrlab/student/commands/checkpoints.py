"""Runs the checkpoints in order, stops at the first that fails, and says what to do next."""

import argparse
import os

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import plural
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.grading.examiner import Examiner
from mrlab.grading.grader import Grader, open_grader
from mrlab.grading.slips import SlipFinder
from mrlab.report import console, html
from mrlab.report.console import say
from mrlab.scenarios.definition import Scenario
from mrlab.student import options, own_tests, stages
from mrlab.student.stages import ladder

NUMBERS = [*(stage.number for stage in stages.STAGES), *(rung.number for rung in ladder.RUNGS)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_submission(parser)
    options.add_rubric(parser)
    for flag, name, default, text in [
        ("--from", "first", NUMBERS[0], "skip the checkpoints before this one"),
        ("--to", "last", NUMBERS[-1], "stop after this one"),
    ]:
        parser.add_argument(
            flag, dest=name, type=int, choices=NUMBERS, default=default, metavar="N", help=text
        )


async def run(arguments: argparse.Namespace) -> int:
    work, graded = options.submission(arguments), rubric.load(arguments.rubric)
    wanted = range(arguments.first, max(arguments.first, arguments.last) + 1)
    with open_grader(options.isolation(arguments)) as grader:
        grader.finds_slips = True
        console.say_warnings(await grader.builder.warnings(work))
        for stage in (stage for stage in stages.STAGES if stage.number in wanted):
            say(f"--- Checkpoint {stage.number}: {stage.title}", "bold")
            passed, shown = await stages.check(grader, work, stage)
            say(shown, "dim" if passed else None, indent=4)
            if not passed:
                return _stop(stage.number, stage.next_step)

        narrator = console.Narrator(options.repeat_submission(arguments))
        async with grader.examining(work) as examiner:
            for rung in (rung for rung in ladder.RUNGS if rung.number in wanted):
                say(f"--- Checkpoint {rung.number}: {rung.title}", "bold")
                tests = ladder.tests_of(rung, graded)
                if not await _climb(grader, examiner, work, tests, narrator, arguments):
                    return _stop(rung.number, rung.next_step)

        if wanted[-1] < NUMBERS[-1]:
            say("*** Those checkpoints pass.", "bold green")
            return 0
        if work.tests:
            say("--- Your own tests", "bold")
            if not await own_tests.check(grader, work):
                say("Next: The checkpoints pass. Fix this with `make unit-tests`.", "bold cyan")
                return 1
    say("*** Those checkpoints pass.", "bold green")
    say("Next: Run ./test-mr.sh. It adds real sockets, other seeds and sanitizers.", "bold cyan")
    return 0


async def _climb(
    grader: Grader,
    examiner: Examiner,
    work: Submission,
    tests: list[Scenario],
    narrator: console.Narrator,
    arguments: argparse.Namespace,
) -> bool:
    """Plays one checkpoint's tests, and tells the outcome. Returns whether all passed."""
    if not tests:
        say("Your course has turned these tests off.", "dim", indent=4)
        return True
    try:
        results = await ladder.climb(examiner, tests)
    except Failure as failure:
        say(f"{failure.seen}\n{failure.excerpt}", indent=4)
        return False
    if passed := [result for result in results if not result.failure]:
        names = ", ".join(result.scenario.name for result in passed)
        if len(passed) > 6:
            names = plural(len(passed), "test")
        runs = sum(result.schedules for result in passed)
        how = plural(runs, "simulated run") if runs else "live"
        say(f"{names} ... ok ({how})", "dim", indent=4)
    if not (last := results[-1]).failure:
        return True
    if last.failure.cause is Cause.STUB:
        say(last.failure.seen, indent=4)
        return False
    await SlipFinder(grader.host, grader.builder, grader.sanitizers, work).add_to(last)
    narrator.result(last)
    page = html.write_result(None, work.name, last, options.repeat_submission(arguments))
    say(f"Timeline: {os.path.relpath(page)}", indent=4)
    return False


def _stop(number: int, next_step: str) -> int:
    say(f"Next: {next_step}", "bold cyan")
    shortcut = f" `make checkpoints FROM={number}` starts there." if number > NUMBERS[0] else ""
    say(f"docs/lab.md has hints under checkpoint {number}.{shortcut}")
    return 1
