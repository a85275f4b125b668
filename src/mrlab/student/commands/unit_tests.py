"""Builds and runs your own GoogleTest tests, which are the *_test.cc files in src/mr."""

import argparse

from mrlab.base.errors import GraderError
from mrlab.grading.grader import open_grader
from mrlab.report.console import say
from mrlab.student import options, own_tests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_submission(parser)
    parser.add_argument(
        "--only", default="*", metavar="PATTERN", help="run only these tests, such as 'Example.*'"
    )


async def run(arguments: argparse.Namespace) -> int:
    work = options.submission(arguments)
    if not work.tests and not work.refusal:
        raise GraderError(f"{work.name} has no tests. Put them in a file such as mine_test.cc")
    with open_grader(options.isolation(arguments)) as grader:
        if not await own_tests.check(grader, work, arguments.only):
            return 1
    say("*** Your own tests pass.", "bold green")
    return 0
