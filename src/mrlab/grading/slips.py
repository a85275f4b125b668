"""Adds to a failed test the line of the slip in C++ that caused it, if there is one."""

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from mrlab.base.causes import Cause, Failure
from mrlab.execution.build import Builder
from mrlab.execution.sanitizers import Sanitizers
from mrlab.execution.submission import Submission
from mrlab.grading import clues, second_look, stacks
from mrlab.grading.clues import Clue
from mrlab.grading.players import Host, LivePlayer, Outcome, SimulatedPlayer
from mrlab.grading.results import Result
from mrlab.grading.second_look import SANITIZERS, Tool
from mrlab.harness.history import History
from mrlab.harness.schedule import Schedule
from mrlab.harness.trace import Trace
from mrlab.harness.world import CannotSimulate
from mrlab.scenarios import basics
from mrlab.scenarios.definition import Scenario

NOTHING_RAN = (Cause.REFUSED, Cause.COMPILE_ERROR, Cause.STUB)
ALREADY_PLACED = (Cause.SANITIZER, Cause.ENDLESS_LOOP, Cause.LIMIT)
GARBAGE = (
    *(Cause.GAVE_UP, Cause.WRONG_INPUT, Cause.CHANGED_KEY, Cause.STRAY_LINES, Cause.WRONG_VALUES),
    *(Cause.MISSING_KEYS, Cause.DOUBLED_KEYS, Cause.EMPTY_OUTPUT, Cause.NEVER_STARTED),
    *(Cause.WRONG_PARTITION, Cause.WRONG_FILE),
)
LOST_PAIRS = (Cause.MISSING_KEYS, Cause.WRONG_VALUES)
BASIC = basics.shared_work
STACKS = Tool("plain", ("/usr/bin/env", f"{stacks.SETTING}=1"))


class SlipFinder:
    """Give it one submission's results, in the order in which they are shown."""

    def __init__(
        self, host: Host, builder: Builder, sanitizers: Sanitizers, work: Submission
    ) -> None:
        self._host = host
        self._builder = builder
        self._sanitizers = sanitizers
        self._work = work
        self._seen: set[Cause] = set()
        self._used: set[Tool] = set()
        self._found = False

    async def add_to(self, result: Result) -> None:
        """Looks only at the first failure of each cause, and stops once it has found a slip."""
        failure = result.failure
        if not failure or self._found or failure.cause in (*NOTHING_RAN, *ALREADY_PLACED):
            return
        if failure.cause in self._seen:
            return
        self._seen.add(failure.cause)
        test = BASIC if result.code.startswith(f"{BASIC.name}.") else result.scenario
        schedule = Schedule.parse(result.code) if result.code else Schedule(test.name, result.seed)
        with contextlib.suppress(CannotSimulate, Failure):
            clue = await self._find(test, schedule, result, failure)
            if clue:
                failure.excerpt = f"{failure.excerpt}\n{clue.text}".strip("\n")
                if clue.advice or failure.cause is Cause.CRASH:
                    failure.question = clue.advice or Cause.CRASH.question
                    failure.is_slip = self._found = True

    async def _find(
        self, test: Scenario, schedule: Schedule, result: Result, failure: Failure
    ) -> Clue | None:
        simulated = not result.live_because

        async def rerun(tool: Tool) -> Iterable[str]:
            self._used.add(tool)
            play = self._simulate(test, schedule, tool) if simulated else self._live(test, schedule)
            again = await play
            for actor in again.history.actors:
                if clues.in_report(
                    printed := again.world.printed.get(actor.number, ""), self._work
                ):
                    result.suspect = actor.name.removeprefix("the ").replace(" ", "")
                    return [printed]
            return []

        threw = any(stacks.HANDLER_FAILED in text for text in result.trace.printed.values())
        crashed = failure.cause is Cause.CRASH or threw
        if not simulated:
            tools = [SANITIZERS] if crashed or failure.cause in GARBAGE else []
            return await second_look.look(rerun, tools, self._work, self._sanitizers)
        outcome = await self._simulate(test, schedule, STACKS)
        place = await self._place(outcome)
        # A std::bad_alloc comes from garbage. Any other advice says what is wrong already.
        if place and place.advice and "bad_alloc" not in place.text:
            return place
        if failure.cause in LOST_PAIRS and (
            clue := self._unread_map(outcome.history, result.trace)
        ):
            return clue
        tools = [SANITIZERS, *second_look.valgrind()]
        if not crashed:
            # The tools take seconds. If a job with no faults works, the bug is in the protocol.
            plain = await self._simulate(BASIC, Schedule(BASIC.name, schedule.seed), STACKS)
            senseless = failure.cause in GARBAGE and (plain.failure or test.group == "inputs")
            tools = tools if senseless else second_look.valgrind() if plain.failure else []
            tools = [tool for tool in tools if tool not in self._used]
        clue = await second_look.look(rerun, tools, self._work, self._sanitizers)
        return clue or (
            place and replace(place, advice=place.advice or _early_reduce(outcome.history))
        )

    async def _place(self, outcome: Outcome) -> Clue | None:
        """Where the plain build crashes or throws."""
        program = await self._builder.program(self._work, "simulated")
        for actor in outcome.history.actors:
            printed = outcome.world.printed.get(actor.number, "")
            if not actor.killed and not actor.excused:
                failed = bool(actor.status)
                if clue := await stacks.explain(self._host, program, self._work, printed, failed):
                    return clue
        return None

    def _unread_map(self, history: History, trace: Trace) -> Clue | None:
        """A loop over the maps that is one too short leaves a map's files unopened."""
        opened = {Path(os.fsdecode(e.name)).name for e in history.events if e.kind == "read"}
        written = {
            attempt.task: {
                Path(os.fsdecode(s.name)).name for s in attempt.steps if s.kind == "renamed"
            }
            for attempt in history.tasks.all_attempts()
            if attempt.task.phase == "map" and attempt.reported_at
        }
        unread = [task for task, names in written.items() if names and not names & opened]
        read = {f"opens {name}" for names in written.values() for name in names}
        places = [
            line.place
            for line in trace.lines
            if line.place and re.sub(r"\S*/", "", line.text) in read
        ]
        if not unread or not places:
            return None
        heading = f"No reduce task opens a file of {unread[0]}, such as {min(written[unread[0]])}."
        advice = "Does each reduce task read from every map task, from the first to the last?"
        return clues.at(f"{heading} The other files are opened:", places[:1], self._work, advice)

    async def _simulate(self, test: Scenario, schedule: Schedule, tool: Tool) -> Outcome:
        program = await self._builder.program(self._work, "simulated", tool.flavour)
        # Valgrind needs the more generous limits of a sanitizer.
        player = SimulatedPlayer(self._host, program, tool is not STACKS, tool.words)
        with contextlib.closing(player):
            return await player.play(test, schedule)

    async def _live(self, test: Scenario, schedule: Schedule) -> Outcome:
        programs = await self._builder.build(self._work, SANITIZERS.flavour)
        return await LivePlayer(self._host, programs, sanitized=True).play(test, schedule)


def _early_reduce(history: History) -> str:
    """A worker that cannot read its input is seldom the one with the bug."""
    printed = "".join(history.printed.get(w.number, "") for w in history.workers if w.status)
    if "No such file" not in printed or any(history.tasks.attempts[t] for t in history.tasks.maps):
        return ""
    return "No map task has run yet. Does the coordinator make one for each input, with its name?"
