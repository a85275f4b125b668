"""Grades one submission for Gradescope, Classroom 50 or a pull request, always in a sandbox."""

import argparse
import asyncio
import contextlib
import os
import time
from dataclasses import replace
from pathlib import Path

from mrlab.autograders import classroom50, github, gradescope
from mrlab.autograders.notes import NO_SANITIZER
from mrlab.base.causes import Cause
from mrlab.base.paths import SOLUTIONS, STUDENT
from mrlab.execution import submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.grading.grader import Grader, open_grader
from mrlab.grading.results import Report, Result
from mrlab.report import html
from mrlab.report.console import Narrator, say
from mrlab.scenarios.definition import Scenario
from mrlab.student import options

# In seconds. Gradescope allows 10 minutes, Classroom 50 allows 15, and our own workflow 30.
DEADLINES = {"gradescope": 540, "classroom50": 720, "github": 1500}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    services = parser.add_subparsers(dest="service", required=True)
    for name, deadline in DEADLINES.items():
        service = services.add_parser(name)
        options.add_seed(service, "the inputs and the faults")
        options.add_rubric(service)
        options.add_isolation(service, default="auto")
        service.add_argument(
            "--deadline",
            type=float,
            default=deadline,
            metavar="SECONDS",
            help="report what has been graded by then",
        )
        if name == "gradescope":
            service.add_argument("--root", type=Path, default=Path("/autograder"), metavar="DIR")
        if name == "github":
            service.add_argument("head", help="the pull request's last commit")


async def run(arguments: argparse.Namespace) -> int:
    summary_file = os.environ.get("GITHUB_STEP_SUMMARY")
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "ACTIONS_"))]:
        del os.environ[name]
    tests = rubric.load(arguments.rubric)

    if arguments.service == "gradescope":
        started = time.monotonic()
        private = [arguments.root / "source", arguments.root / "results"]
        sent = submission.load(arguments.root / "submission")
        work = sent.with_headers_from(submission.load(STUDENT))  # In the zip, that is the skeleton.
        report = await _grade(arguments, work, tests, private)
        gradescope.write(private[1] / "results.json", report, time.monotonic() - started)
        return 0

    if arguments.service == "classroom50":
        who = classroom50.identity(Path.cwd())
        with github.commands_stopped():
            report = await _grade(arguments, submission.load(Path()), rubric.visible(tests), [])
        classroom50.write(Path("result.json"), report, who)
        return 0

    head = github.resolve(arguments.head)
    if not github.changes_the_lab(head):
        say(f"This pull request does not change {github.FOLDER}, so there is nothing to grade.")
        return 0
    with github.commands_stopped():
        report = await _grade(arguments, github.read_submission(head), rubric.visible(tests), [])
    for line in github.annotations(report):
        print(line)
    if summary_file:
        with Path(summary_file).open("a", encoding="utf-8") as file:
            file.write(github.summary(report))
    # In the kit's own repository, src/mr is the skeleton, and is meant to stop at its stubs.
    causes = {result.failure.cause for result in report.results if result.failure}
    skeleton = SOLUTIONS.is_dir() and causes == {Cause.STUB}
    return 0 if skeleton or (report.score == report.max_score and not causes) else 1


async def _without_sanitizer(grader: Grader, test: Scenario) -> Scenario:
    """A service has a fixed maximum, so to leave the test out would take its points away."""
    note = f"{NO_SANITIZER} {await grader.sanitizers.problem(test.flavour)}"
    say(f"{test.name}: {note}", "yellow")
    return replace(test, flavour="plain", summary=f"{note}\n{test.summary}")


async def _grade(
    arguments: argparse.Namespace, work: Submission, tests: rubric.Rubric, private: list[Path]
) -> Report:
    started = time.monotonic()
    narrator = Narrator("")
    with open_grader(arguments.isolation) as grader:
        grader.keep_in = None
        for folder in private:
            grader.host.sandbox.close_off(folder)
        report = Report.begin(work, tests, grader.host.sandbox.name)
        report.seeds.append(arguments.seed)

        async def collect() -> None:
            unsanitized = []
            async for result in grader.grade(work, tests, arguments.seed):
                if result.counts:
                    report.add(result)
                    narrator.result(result)
                else:
                    unsanitized.append(await _without_sanitizer(grader, result.scenario))
            if unsanitized:
                async for result in grader.grade(work, unsanitized, arguments.seed):
                    report.add(result)
                    narrator.result(result)

        # The service would give nothing at all for a run that passed its own deadline.
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(collect(), arguments.deadline)
    graded = {result.scenario.name for result in report.results}
    for test in (test for test in tests if test.name not in graded):
        report.add(Result(test, arguments.seed, "skipped", skipped_because="Time ran out first."))
    narrator.summary(
        report, time.monotonic() - started, html.write_grades(None, work.name, report, "")
    )
    return report
