"""Runs tests on one submission, each in the world that suits it, and explains their failures."""

import asyncio
import contextlib
import re
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import excerpt
from mrlab.execution.build import Builder
from mrlab.execution.submission import Submission
from mrlab.grading import clues
from mrlab.grading.players import Host, LivePlayer, Outcome, SimulatedPlayer
from mrlab.grading.results import Result
from mrlab.grading.search import Finding, search
from mrlab.grading.stacks import HANDLER_FAILED
from mrlab.harness.output import PREFIX, without_expected
from mrlab.harness.places import Places, own_line
from mrlab.harness.rules.exits import STACK_FRAME
from mrlab.harness.simulated import Mode
from mrlab.harness.trace import Trace, trace_of
from mrlab.harness.world import CannotSimulate
from mrlab.scenarios import basics
from mrlab.scenarios.definition import CHALLENGES, Scenario

T = TypeVar("T")

# What goes wrong like this in a plain job would do so in every test, and slowly.
HOPELESS = (Cause.STUB, Cause.LIMIT, Cause.ENDLESS_LOOP)
GIVEN_OUT_WRONGLY = (Cause.REDUCE_TOO_EARLY, Cause.REPEATED_WHEN_DONE, Cause.REPEATED_TOO_SOON)


class Examiner:
    """Close it when its tests are over."""

    def __init__(
        self, host: Host, builder: Builder, work: Submission, keep_in: Path | None
    ) -> None:
        self._host = host
        self._builder = builder
        self._work = work
        self._keep_in = keep_in
        self._started: dict[object, asyncio.Future[Any]] = {}
        self._to_close = contextlib.ExitStack()

    async def examine(self, test: Scenario, seed: int) -> Result:
        try:
            live_because = ""
            try:
                basic = await self._once((seed, "simulated"), lambda: self._try_basics(seed))
            except CannotSimulate as reason:
                basic, live_because = None, str(reason)
                if _is_about_sharing(test):
                    basic = await self._once((seed, "live"), lambda: self._try_basics(seed, True))
            if basic and basic.failure and _fails_with(test, basic.failure.cause):
                return replace(basic, scenario=test, basics_failed=True, live_because=live_because)
            return await self.run(test, seed, live_because)
        except Failure as failure:  # It does not build.
            return Result(test, seed, "failed", failure=failure)

    async def simulated(self, flavour: str) -> SimulatedPlayer:
        async def build() -> SimulatedPlayer:
            program = await self._builder.program(self._work, "simulated", flavour)
            # A simulator is kept for later tests, and sees only the apps that were there at first.
            await self._builder.make("wc", "indexer")
            player = SimulatedPlayer(self._host, program, flavour != "plain")
            self._to_close.callback(player.close)
            return player

        return await self._once(("simulated", flavour), build)

    async def live(self, flavour: str) -> LivePlayer:
        async def build() -> LivePlayer:
            programs = await self._builder.build(self._work, flavour)
            await self._builder.make("wc", "indexer")
            return LivePlayer(self._host, programs, flavour != "plain")

        return await self._once(("live", flavour), build)

    async def explain(self, test: Scenario, outcome: Outcome, always: bool = False) -> Result:
        """A simulated failure is played again, more slowly, to find the student's own lines."""
        schedule, places = outcome.schedule, {}
        kept = self._keep_in / test.name if self._keep_in and outcome.failure else None
        if outcome.world.simulated and (outcome.failure or always):
            player = await self.simulated(test.flavour)
            again = await player.play(test, schedule, Mode.TRACED, kept)
            # Code that reads uninitialised memory may take another path this time.
            outcome = again if bool(again.failure) == bool(outcome.failure) else outcome
            sites = {event.site for event in outcome.history.events}
            finder = await self._once(("places", test.flavour), lambda: self._places(player))
            places = await finder.find(sites | {*outcome.world.sites.values()})
        world, failure = outcome.world, outcome.failure
        history, files = outcome.history, self._work.files
        trace = trace_of(
            history, world.now, world.prints, failure, places, world.sites, files, world.simulated
        )
        result = Result(test, schedule.seed, "failed" if failure else "passed", trace=trace)
        if failure:
            result.failure = self._in_own_words(failure, trace)
            if test.hidden or test.private:
                result.failure.excerpt = without_expected(result.failure.excerpt)
            result.code = schedule.code if world.simulated else ""
            result.suspect = _suspect(failure, trace)
            result.kept = _write_logs(kept, trace) if kept else None
        return result

    async def close(self) -> None:
        for work in self._started.values():
            work.cancel()
        await asyncio.gather(*self._started.values(), return_exceptions=True)
        self._to_close.close()

    async def _try_basics(self, seed: int, live: bool = False) -> Result | None:
        player = await (self.live("plain") if live else self.simulated("plain"))
        found = await search(player, basics.shared_work, seed)
        failure = found.outcome.failure
        if not failure or failure.cause not in (*HOPELESS, Cause.NOT_DISTRIBUTED):
            return None  # The tests themselves will find it.
        result = await self.explain(basics.shared_work, found.outcome)
        return result if live else replace(result, schedules=1, trace_hash=found.trace_hash)

    async def run(self, test: Scenario, seed: int, live_because: str = "") -> Result:
        """As `examine`, without first trying a plain job. Raises a Failure if it does not build."""
        started = time.monotonic()
        simulated: Finding | None = None
        # ThreadSanitizer would take the simulator's hand-overs for locks, and miss every race.
        if not live_because and test.flavour != "tsan":
            try:
                simulated = await search(await self.simulated(test.flavour), test, seed)
            except CannotSimulate as reason:
                live_because = str(reason)
        if not simulated and test.group == CHALLENGES:
            obstacle = live_because or "ThreadSanitizer"
            why = f"A challenge is graded only in the simulator, which cannot follow {obstacle}."
            return Result(test, seed, "skipped", skipped_because=why, live_because=live_because)
        found = simulated
        if not simulated or (test.group == "classic" and not simulated.outcome.failure):
            kept = self._keep_in / test.name if self._keep_in else None
            found = await search(await self.live(test.flavour), test, seed, kept)
        assert found
        shown = simulated if simulated and not found.outcome.failure else found
        result = await self.explain(test, shown.outcome)
        if simulated:
            result.schedules, result.trace_hash = simulated.schedules, simulated.trace_hash
        result.live_because, result.unrepeatable = live_because, found.unrepeatable
        result.figures = found.figures
        result.seconds = time.monotonic() - started
        return result

    async def _places(self, player: SimulatedPlayer) -> Places:
        folder = Path(tempfile.mkdtemp(dir=self._host.scratch))
        places = Places(self._host.launcher, player.program, folder, self._work)
        self._to_close.callback(places.close)
        return places

    def _in_own_words(self, failure: Failure, trace: Trace) -> Failure:
        place = trace.culprit.place if trace.culprit else ""
        if failure.cause is Cause.STUB and (stub := self._work.first_stub()):
            return Failure(Cause.STUB, f"There are stubs left. The first to fill in is {stub}.")
        if failure.cause in (Cause.CRASH, Cause.ENDLESS_LOOP, Cause.LIMIT) and place:
            failure.seen += f" It is at {place}."
            if failure.cause is not Cause.CRASH:  # A crash gets a second look, in slips.py.
                source = excerpt(clues.frames([place], self._work))
                failure.excerpt, failure.is_slip = f"{failure.excerpt}\n{source}".strip("\n"), True
        printed = trace.printed.get(trace.culprit.actor, "") if trace.culprit else ""
        if failure.cause is Cause.SANITIZER and (
            clue := clues.in_report(printed, self._work, again=False)
        ):
            failure.excerpt, failure.question = clue.text, clue.advice
        elif failure.cause is Cause.SANITIZER:
            # Frames inside libraries would bury the few that the student wrote.
            lines = [
                re.sub(r"(#\d+) .*", rf"\1 {own}", line) if own else line
                for line in failure.excerpt.splitlines()
                if (own := own_line(line, self._work)) or not STACK_FRAME.match(line)
            ]
            failure.excerpt = excerpt(lines[:12])
        return failure

    async def _once(self, key: object, start: Callable[[], Awaitable[T]]) -> T:
        if key not in self._started:
            self._started[key] = asyncio.ensure_future(start())
        result: T = await asyncio.shield(self._started[key])
        return result


def _is_about_sharing(test: Scenario) -> bool:
    return test.group != "inputs" and 2 not in test.rules


def _fails_with(test: Scenario, basic_cause: Cause) -> bool:
    """A test gives points only if the job really did what the test is about."""
    return basic_cause in HOPELESS or _is_about_sharing(test)


def _suspect(failure: Failure, trace: Trace) -> str:
    """The process that broke the rule. A worker that runs the wrong task was told to do so."""
    culprit = trace.culprit.actor if trace.culprit else ""
    if HANDLER_FAILED in trace.printed.get("the coordinator", ""):
        return "coordinator"
    if culprit.startswith("worker ") and failure.cause not in GIVEN_OUT_WRONGLY:
        return culprit.replace(" ", "")
    writers = [line.actor for line in trace.lines if line.kind in ("commit", "reduce")]
    if writers and (culprit.startswith(PREFIX) or failure.cause.rule == 3):
        return writers[-1].replace(" ", "")
    return "coordinator"


def _write_logs(folder: Path, trace: Trace) -> Path:
    with contextlib.suppress(OSError):  # Another grader may be keeping the same test.
        folder.mkdir(parents=True, exist_ok=True)
        for name, printed in trace.printed.items():
            file = folder / f"{name.removeprefix('the ').replace(' ', '-')}.log"
            file.write_text(printed, encoding="utf-8")
        events = "".join(f"{line}\n" for line in trace.lines)
        (folder / "events.log").write_text(events, encoding="utf-8")
    return folder
