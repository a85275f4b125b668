"""Tests the grader: every right solution must pass, and every mutant must fail as it declares."""

import argparse
import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.paths import MODEL_ANSWER, REFERENCE, SECOND_ANSWER
from mrlab.execution import catalogue
from mrlab.execution.catalogue import Mutant
from mrlab.grading.grader import Grader, open_grader
from mrlab.grading.results import Result
from mrlab.report.console import say
from mrlab.scenarios import challenges
from mrlab.scenarios.definition import CHALLENGES, Scenario
from mrlab.student import options, stages

SUITES_AT_ONCE = 2


@dataclass(frozen=True)
class Entry:
    path: Path
    tests: Sequence[Scenario]
    mutant: Mutant | None = None

    def complaints(self, results: Sequence[Result]) -> list[str]:
        if self.mutant is None:
            live = {
                f"it runs live, since it uses {r.live_because}" for r in results if r.live_because
            }
            failed = [f"{r.scenario.name} fails: {r.failure.seen}" for r in results if r.failure]
            return failed if self.path.stem.startswith("live-") else [*live, *failed]
        (own,) = (result for result in results if result.scenario.name == self.mutant.test)
        if own.failure and own.failure.cause.label == self.mutant.cause:
            return []
        found = f"{own.failure.cause.label}: {own.failure.seen}" if own.failure else own.status
        return [f"{self.mutant.test} should give {self.mutant.cause}, not {found}"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "only", nargs="*", metavar="TEXT", help="only solutions whose path has this"
    )
    quick = "give each mutant only its own test, and the variants no sanitizers"
    parser.add_argument("--quick", action="store_true", help=quick)
    options.add_isolation(parser, default="none")
    options.add_seed(parser, "the inputs and the faults")
    parser.add_argument(
        "--repeat", type=options.positive, default=1, metavar="N", help="try N seeds"
    )


def _entries(only: list[str], quick: bool) -> list[Entry]:
    entries = []
    for path in catalogue.right_solutions():
        plain_only = quick and path != REFERENCE
        tests = [t for t in scenarios.with_private() if t.flavour == "plain" or not plain_only]
        entries.append(Entry(path, tests))
    # In a quick audit, these two are graded only on the challenges.
    base_lab = [] if quick else scenarios.with_private()
    entries += [Entry(path, [*base_lab, *challenges.ALL]) for path in (MODEL_ANSWER, SECOND_ANSWER)]
    for mutant in catalogue.mutants():
        own = scenarios.select([mutant.test])
        # The sanitizers cost two more builds, so only the mutants that are meant for them get them.
        tests = [
            t for t in scenarios.with_private() if t in own or (t.flavour == "plain" and not quick)
        ]
        entries.append(Entry(mutant.path, own if own[0].group == CHALLENGES else tests, mutant))
    chosen = [
        e for e in entries if any(text in "/".join(e.path.parts[-2:]) for text in only or [""])
    ]
    if not chosen:
        raise GraderError(f"no solution's path has {' or '.join(only)}")
    return chosen


async def _grade(grader: Grader, entry: Entry, seed: int) -> tuple[list[Result], float]:
    started = time.monotonic()
    graded = grader.grade(catalogue.load(entry.path), entry.tests, seed, force_sanitizers=True)
    return [result async for result in graded], time.monotonic() - started


async def run(arguments: argparse.Namespace) -> int:
    entries = _entries(arguments.only, arguments.quick)
    runs = [(entry, arguments.seed + n) for entry in entries for n in range(arguments.repeat)]
    idle_tests = {test.name for entry in entries if entry.mutant for test in entry.tests}
    wrong = 0
    with open_grader(arguments.isolation) as grader:
        grader.keep_in = None
        await grader.sanitizers.require(test.flavour for entry in entries for test in entry.tests)
        if any(test.group == CHALLENGES for entry in entries for test in entry.tests):
            # Once, and first. Each of its mutants then compiles only the file that it changes.
            await grader.builder.program(catalogue.load(MODEL_ANSWER), "simulated")
        suites = asyncio.Semaphore(SUITES_AT_ONCE)
        singles = asyncio.Semaphore(3)

        async def grade(entry: Entry, seed: int) -> tuple[list[Result], float]:
            async with suites if len(entry.tests) > 1 else singles:
                return await _grade(grader, entry, seed)

        _print_heading(arguments.seed)
        tasks = [asyncio.create_task(grade(entry, seed)) for entry, seed in runs]
        try:
            for (entry, seed), task in zip(runs, tasks, strict=True):
                results, seconds = await task
                say(f"{entry.path.stem:32} {_row(entry, results)} {seconds:5.1f} s")
                idle_tests -= {result.scenario.name for result in results if result.failure}
                complaints = entry.complaints(results)
                wrong += bool(complaints)
                for complaint in complaints:
                    say(f"with --seed {seed}, {complaint}", "red", indent=4)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        explored = [e.mutant for e in entries if e.mutant and e.mutant.changes_scheduler]
        wrong += await _explore(grader, explored)

    if not arguments.quick:
        say(f"\nTests that caught no mutant: {', '.join(sorted(idle_tests)) or 'none'}")
    say(
        f"audit: {len(runs) + len(explored) - wrong} passed, {wrong} failed",
        "red" if wrong else "green",
    )
    return 1 if wrong else 0


async def _explore(grader: Grader, mutants: Sequence[Mutant]) -> int:
    """Returns how many of these bugs in the scheduler the explorer misses."""
    checks = (stages.check(grader, catalogue.load(m.path), stages.EXPLORER) for m in mutants)
    missed = 0
    for mutant, (_, shown) in zip(mutants, await asyncio.gather(*checks), strict=True):
        if "a shortest schedule" in shown:
            steps = len(re.findall(r"^ *\d+\. ", shown, re.MULTILINE))
            say(f"{mutant.path.stem:32} the explorer, after step {steps}: {shown.splitlines()[-1]}")
        else:
            missed += 1
            say(f"{mutant.path.stem:32} the explorer finds no schedule: {shown}", "red")
    return missed


def _print_heading(seed: int) -> None:
    say(f"*** Grading from --seed {seed}.   . passed   x failed   X its own test failed", "bold")
    for column, test in enumerate(scenarios.with_challenges()):
        say(f"{'':32} {'|' * column}{test.name}", "dim")


def _row(entry: Entry, results: Sequence[Result]) -> str:
    marks = {
        r.scenario.name: {"passed": ".", "failed": "x", "skipped": "-"}[r.status] for r in results
    }
    if entry.mutant:
        marks[entry.mutant.test] = marks[entry.mutant.test].upper()
    return "".join(marks.get(test.name, " ") for test in scenarios.with_challenges())
