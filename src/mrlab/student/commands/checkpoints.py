"""Runs the staged checks in order, stops at the first that fails, and says what to do next."""

import argparse

from mrlab.grading.grader import open_grader
from mrlab.report.console import say
from mrlab.student import options, stages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_submission(parser)
    numbers = [stage.number for stage in stages.STAGES]
    parser.add_argument(
        "--from",
        dest="first",
        type=int,
        choices=numbers,
        default=1,
        metavar="N",
        help="skip the stages before this one",
    )


async def run(arguments: argparse.Namespace) -> int:
    submission = options.submission(arguments)
    with open_grader(options.isolation(arguments)) as grader:
        for stage in stages.STAGES[arguments.first - 1 :]:
            say(f"--- Checkpoint {stage.number}: {stage.title}", "bold")
            passed, shown = await stages.check(grader, submission, stage)
            say(shown, "dim" if passed else None, indent=4)
            if not passed:
                say(f"Next: {stage.next_step}", "bold cyan")
                say(f"docs/lab.md has hints under checkpoint {stage.number}.")
                return 1
    say("*** Those checkpoints pass.", "bold green")
    if stub := submission.first_stub():
        say(f"Next: {stub}. Then run ./test-mr.sh.", "bold cyan")
    else:
        say("Next: run ./test-mr.sh.", "bold cyan")
    return 0
