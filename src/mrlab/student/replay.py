"""./test-mr.sh --replay, --gdb and --explore: single simulated runs, with no score."""

import argparse
import contextlib
import os
import time
from collections.abc import AsyncIterator
from dataclasses import replace

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.text import plural
from mrlab.execution.submission import Submission
from mrlab.grading import search
from mrlab.grading.examiner import Examiner
from mrlab.grading.grader import open_grader
from mrlab.grading.results import Result
from mrlab.grading.slips import SlipFinder
from mrlab.harness.schedule import Schedule
from mrlab.harness.world import CannotSimulate
from mrlab.report import console, html
from mrlab.scenarios import basics, first_steps
from mrlab.scenarios.definition import Scenario
from mrlab.scenarios.faults import DEEDS
from mrlab.student import debugger, options

STYLES = {"fault": "yellow", "kill": "yellow", "print": "cyan"}


async def replay(arguments: argparse.Namespace) -> int:
    schedule = Schedule.parse(arguments.replay)
    test = _test_called(schedule.test, arguments)
    for fault in schedule.faults:
        if fault.kind not in DEEDS or fault.process == 0:
            raise GraderError(f"there is no fault called {fault}: was the code copied whole?")
    work = options.submission(arguments)
    async with _examining(arguments, work, test) as (examiner, slips):
        player = await examiner.simulated(test.flavour)
        outcome = await player.play(test, schedule)
        result = await examiner.explain(test, outcome, always=True)
        if not arguments.gdb:
            await slips.add_to(result)
        for line in result.trace.lines:
            place = f"   ({line.place})" if line.place and line.place not in line.text else ""
            is_culprit = line is result.trace.culprit
            style = (
                "bold red"
                if is_culprit
                else STYLES.get(line.kind, "none" if line.notable else "dim")
            )
            console.say(f"{'>' if is_culprit else ' '}{line}{place}", style)
        _conclude(arguments, work, result)
        if arguments.gdb:
            culprit = result.trace.culprit if arguments.gdb == result.suspect else None
            place = culprit.place if culprit else ""
            await debugger.debug(player, test, outcome, arguments.gdb, work, place)
    return 1 if result.failure else 0


async def explore(arguments: argparse.Namespace) -> int:
    work, started = options.submission(arguments), time.monotonic()
    test = _test_called(basics.explore.name, arguments)
    console.say(f"*** Exploring {work.name} with --seed {arguments.seed}", "bold")
    async with _examining(arguments, work, test) as (examiner, slips):
        player = await examiner.simulated(test.flavour)
        played, failed = await search.explore(player, arguments.seed, arguments.explore)
        if failed:
            result = await examiner.explain(test, failed)
            await slips.add_to(result)
            _conclude(arguments, work, result)
    took = f"{plural(played, 'schedule')}, in {time.monotonic() - started:.1f} s"
    console.say(
        f"*** {'A' if failed else 'No'} failure in {took}", "bold red" if failed else "bold green"
    )
    return 1 if failed else 0


def _test_called(name: str, arguments: argparse.Namespace) -> Scenario:
    unscored = (basics.explore, basics.shared_work, *first_steps.ALL)
    outside_the_score = {test.name: test for test in unscored}
    test = outside_the_score.get(name) or scenarios.select([name])[0]
    if test.name != name:
        raise GraderError(f"{name} is a group, and a code starts with the name of one test")
    test = replace(test, flavour=arguments.sanitizer or test.flavour)
    if test.flavour == "tsan":
        raise GraderError("ThreadSanitizer runs only live, so it cannot replay or explore")
    return test


@contextlib.asynccontextmanager
async def _examining(
    arguments: argparse.Namespace, work: Submission, test: Scenario
) -> AsyncIterator[tuple[Examiner, SlipFinder]]:
    if arguments.gdb:
        debugger.require_gdb()
    isolation = options.isolation(arguments)
    if arguments.gdb and arguments.submission and isolation != "none":
        raise GraderError(
            "gdb cannot reach into the sandbox: if you trust this code, add --isolation none"
        )
    with open_grader("none" if arguments.gdb else isolation) as grader:
        await grader.sanitizers.require([test.flavour])
        try:
            async with grader.examining(work) as examiner:
                yield examiner, SlipFinder(grader.host, grader.builder, grader.sanitizers, work)
        except CannotSimulate as reason:
            raise GraderError(f"{work.name} uses {reason}, which cannot be simulated") from reason


def _conclude(arguments: argparse.Namespace, work: Submission, result: Result) -> None:
    again = options.repeat_submission(arguments)
    again += f" --sanitizer {arguments.sanitizer}" if arguments.sanitizer else ""
    console.say()
    console.Narrator(again, with_story=not arguments.replay).result(result)
    page = html.write_result(arguments.html, work.name, result, again)
    console.say(f"Timeline: {os.path.relpath(page)}")
