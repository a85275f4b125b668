"""Grades a submission. Exits with 0 if all passed, 1 if not, and 2 if it could not be graded."""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.grading import rubric
from mrlab.grading.grader import open_grader
from mrlab.grading.results import Report
from mrlab.report import console, html, junit, perfetto
from mrlab.student import options, replay


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prog = "./test-mr.sh"
    parser.add_argument("tests", nargs="*", metavar="TEST|GROUP", help="default: all")
    options.add_submission(parser)
    options.add_rubric(parser)
    options.add_seed(parser, "the inputs and the faults")
    parser.add_argument(
        "--repeat", type=options.positive, default=1, metavar="N", help="try N seeds"
    )
    parser.add_argument(
        "--sanitizer", choices=["asan", "tsan"], help="run the tests under this one"
    )
    for name, text in [
        ("--json", "write the results here"),
        ("--junit", "write them here as JUnit XML"),
        ("--html", "write the timeline here (default: build/report/index.html)"),
        ("--perfetto", "write the events here, as a trace for Perfetto"),
    ]:
        parser.add_argument(name, type=options.output_file, metavar="FILE", help=text)
    parser.add_argument(
        "--private",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="one more folder that the sandbox must hide",
    )
    parser.add_argument(
        "--keep-nothing", action="store_true", help="do not keep failed tests' folders"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--replay", metavar="CODE", help="play one failure again, with every event"
    )
    parser.add_argument(
        "--gdb", metavar="PROCESS", help="with --replay: debug coordinator or workerN"
    )
    instead.add_argument(
        "--explore",
        type=options.positive,
        metavar="SECONDS",
        help="try random schedules, for no score",
    )
    instead.add_argument("--list", action="store_true", help="list the tests, and run none")


async def run(arguments: argparse.Namespace) -> int:
    if arguments.gdb and not arguments.replay:
        raise GraderError("--gdb goes with --replay CODE: each failure prints its code")
    if arguments.replay:
        return await replay.replay(arguments)
    if arguments.explore:
        return await replay.explore(arguments)
    whole = rubric.load(arguments.rubric)
    tests = rubric.choose(whole, arguments.tests)
    if arguments.list:
        console.list_tests(tests)
        return 0
    graded = options.submission(arguments)
    again = options.repeat_submission(arguments)
    if arguments.sanitizer:
        tests = [replace(test, flavour=arguments.sanitizer) for test in tests]
        again += f" --sanitizer {arguments.sanitizer}"
    sanitizers_named = bool(arguments.tests or arguments.sanitizer)

    started = time.monotonic()
    narrator = console.Narrator(again, quiet=arguments.repeat > 1)
    with open_grader(options.isolation(arguments)) as grader:
        for folder in arguments.private:
            grader.host.sandbox.close_off(folder)
        if arguments.keep_nothing:
            grader.keep_in = None
        grader.finds_slips = True
        report = Report.begin(graded, whole, grader.host.sandbox.name)
        for seed in range(arguments.seed, arguments.seed + arguments.repeat):
            console.say(f"*** Grading {graded.name} with --seed {seed}", "bold")
            report.seeds.append(seed)
            async for result in grader.grade(graded, tests, seed, sanitizers_named):
                if not report.results:
                    console.say_warnings(await grader.builder.warnings(graded))
                report.add(result)
                narrator.result(result)

    if arguments.json:
        arguments.json.write_text(json.dumps(report.to_json(), indent=2) + "\n")
    if arguments.junit:
        junit.write(arguments.junit, report)
    if arguments.perfetto:
        perfetto.write(arguments.perfetto, {r.scenario.name: r.trace for r in report.results})
    page = html.write_grades(arguments.html, graded.name, report, again)
    if graded.tests and not arguments.solution:
        console.say("Your own tests are not part of this. `make unit-tests` runs them.", "dim")
    narrator.summary(report, time.monotonic() - started, page)
    return 1 if report.failed_seeds else 0
