"""Tells results to a person at a terminal."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.text import Text

from mrlab.base.causes import Cause
from mrlab.base.text import plural, printable, some
from mrlab.grading.results import Report, Result
from mrlab.scenarios.definition import Scenario

UNFINISHED = (Cause.REFUSED, Cause.COMPILE_ERROR, Cause.STUB)  # These fail every test alike.

SHORT_STORY = 3  # Events. After a slip in C++, its line says more than the history does.

terminal = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str = "", style: str | None = None, indent: int = 0) -> None:
    terminal.print(textwrap.indent(printable(text), " " * indent), style=style)


def say_labelled(label: str, line: str, style: str) -> None:
    terminal.print(Text.assemble((f"{label:>11} | ", style), printable(line.expandtabs())))


def say_warnings(warnings: str) -> None:
    if warnings:
        say(warnings.rstrip(), "yellow")


def list_tests(tests: Iterable[Scenario]) -> None:
    for test in tests:
        rules = ",".join(map(str, test.rules))
        facts = f"{test.points} points  rules {rules:10}"
        say(f"{test.group:10} {test.name:22} {facts} {test.summary}")


class Narrator:
    """Prints each result as it comes, and explains each cause once."""

    def __init__(self, options: str, quiet: bool = False, with_story: bool = True) -> None:
        self._options = options  # What the command line needs to pick this submission.
        self._quiet = quiet
        self._with_story = with_story
        self._explained: dict[tuple[Cause, str], str] = {}
        self._said_why_live = False
        self._slip_shown = False

    def result(self, result: Result) -> None:
        title = f"--- {result.scenario.name} test:"
        if result.live_because and not self._said_why_live:
            self._said_why_live = True
            say(
                f"Your code uses {result.live_because}, which the simulator cannot follow. That is"
                " allowed: the tests run live instead, with fewer schedules and no --replay.",
                "yellow",
            )
        if result.unrepeatable:
            say(f"In {result.scenario.name}, one live run failed and the next passed:", "yellow")
            say(result.unrepeatable, "yellow", indent=4)
        if result.failure is None:
            if result.status == "skipped" and not self._quiet:
                say(f"{title} SKIPPED   {result.skipped_because}", "yellow")
            elif not self._quiet:
                say(f"{title} PASS", "green")
                for figure, value in result.figures.items():
                    say(figure.shown(value), indent=4)
            return
        if self._slip_shown:
            return  # They may all follow from that slip. The summary names them.
        failure = result.failure
        rule = f"rule {result.rule}, " if result.rule else ""
        # One symptom under two rules is often two bugs, and each gets its own explanation.
        kind = (failure.cause, "" if failure.cause in UNFINISHED else str(result.rule))
        if first := self._explained.get(kind):
            if failure.cause not in UNFINISHED:
                say(f"{title} FAIL   ({rule}{failure.cause.label}, as in {first})", "red")
                say(failure.seen, indent=4)
            return
        self._explained[kind] = result.scenario.name
        if failure.is_slip:
            self._slip_shown = self._quiet = True
        self._quiet |= failure.cause in UNFINISHED and failure.cause is not Cause.STUB
        say(f"{title} FAIL   ({rule}{failure.cause.label})", "bold red")
        say(failure.seen, "bold", indent=4)
        if failure.excerpt:
            say(textwrap.indent(failure.excerpt, "| ", lambda _: True), indent=6)
        if failure.cause not in UNFINISHED:
            say(f"The test: {result.scenario.summary}", "dim", indent=4)
            story = result.trace.told() if self._with_story else []
            for line in story[-SHORT_STORY:] if failure.is_slip else story:
                say(line, "bold" if line.startswith(">") else "dim", indent=4)
        say(result.question, "cyan", indent=4)
        files = f"      Files: {os.path.relpath(result.kept)}" if result.kept else ""
        say(f"Again: {result.command(self._options)}{files}", indent=4)
        if failure.cause not in UNFINISHED:
            say(f"Debug: {self._debug_command(result)}", indent=4)

    def _debug_command(self, result: Result) -> str:
        if not result.code:  # A live run cannot be played again exactly.
            process = "worker" if result.suspect.startswith("worker") else "coordinator"
            note = "   # With this code in src/mr." if "--submission" in self._options else ""
            return f"main/mrlab run --gdb {process} wc README.md{note}"
        # gdb cannot reach into the sandbox.
        outside = " --isolation none" if "--submission" in self._options else ""
        return f"{result.command(self._options)}{outside} --gdb {result.suspect}"

    def summary(self, report: Report, seconds: float, page: Path) -> None:
        causes = defaultdict(list)
        for result in report.results:
            if result.failure:
                causes[result.failure.cause].append(result.scenario.name)
        say()
        if self._slip_shown:
            count = plural(sum(map(len, causes.values())), "test")
            say(f"{count} failed. Fix that mistake first: the other failures may follow from it.")
        for cause, names in {} if self._slip_shown else causes.items():
            say(f"Cause {cause.label}, in {plural(len(names), 'test')}: {some(names)}")
        if len(report.seeds) > 1:
            failed = " ".join(map(str, report.failed_seeds)) or "none"
            say(f"Of {len(report.seeds)} seeds, these failed: {failed}")
        say(f"Timeline: {os.path.relpath(page)}")
        sandbox = "" if report.isolation == "none" else f", isolated by {report.isolation}"
        played = plural(sum(result.schedules for result in report.results), "schedule")
        took = f"in {seconds:.1f} s, with {played}{sandbox}"
        say(f"Score: {report.score} of {report.max_score}, {took}")
        if causes or report.score < report.max_score:
            say("*** FAILED SOME TESTS", "bold red")
        else:
            say("*** PASSED ALL TESTS", "bold green")
