"""Grades a submission. Exits with 0 if all passed, 1 if not, and 2 if it could not be graded."""

import argparse
import json
import secrets
import shlex
import time
from pathlib import Path

from mrlab import catalogue, console, scenarios
from mrlab.causes import GraderError
from mrlab.grader import open_grader
from mrlab.paths import REFERENCE, STUDENT
from mrlab.results import Report


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prog = "./test-mr.sh"
    parser.add_argument("tests", nargs="*", metavar="TEST|GROUP", help="default: all")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--solution", action="store_true", help="grade the reference solution")
    what.add_argument(
        "--submission",
        type=Path,
        metavar="PATH",
        help="a copy of src/mr, a checkout, or a zip or tar of either (default: src/mr)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="fixes the inputs and the faults")
    parser.add_argument("--repeat", type=positive, default=1, metavar="N", help="try N seeds")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--list", action="store_true", help="list the tests, and run none")


async def run(arguments: argparse.Namespace) -> int:
    tests = scenarios.select(arguments.tests)
    if arguments.list:
        console.list_tests(tests)
        return 0
    if arguments.json and (arguments.json.is_dir() or not arguments.json.parent.is_dir()):
        raise GraderError(f"cannot write {arguments.json}: it must be a file in an existing folder")
    if arguments.solution:
        path, options = REFERENCE, " --solution"
    elif arguments.submission:
        path, options = (
            arguments.submission,
            f" --submission {shlex.quote(str(arguments.submission))}",
        )
    else:
        path, options = STUDENT, ""
    graded = catalogue.load(path)
    first_seed = secrets.randbelow(100_000) if arguments.seed is None else arguments.seed

    started = time.monotonic()
    report = Report({})
    narrator = console.Narrator(options, quiet=arguments.repeat > 1)
    with open_grader() as grader:
        for seed in range(first_seed, first_seed + arguments.repeat):
            console.say(f"*** Grading {graded.name} with --seed {seed}", "bold")
            results = report.runs[seed] = []
            async for result in grader.grade(graded, tests, seed, bool(arguments.tests)):
                results.append(result)
                narrator.result(result)
    if arguments.json:
        arguments.json.write_text(json.dumps(report.to_json(), indent=2) + "\n")
    narrator.summary(report, time.monotonic() - started)
    return 1 if report.failed_seeds else 0
