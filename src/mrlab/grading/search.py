"""Finds the first schedule of a test that fails. It also explores, and shrinks."""

import asyncio
import hashlib
import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from mrlab.grading.players import Outcome, Player
from mrlab.harness.figures import Figures, keep_worst
from mrlab.harness.schedule import Schedule
from mrlab.harness.simulated import SimulatedWorld
from mrlab.scenarios import basics
from mrlab.scenarios.definition import Scenario

# Of the schedules with one fault, and again of those with two. A design that takes very many steps
# gets a sample, chosen by the seed.
MOST_SIMULATED = 400
MOST_LIVE = 12
MOST_FAULTS = 6  # In exploring.


@dataclass
class Finding:
    outcome: Outcome  # The first that failed, or else the very first.
    schedules: int  # Up to that failure.
    trace_hash: str
    unrepeatable: str
    figures: Figures  # The worst of each, over all the schedules.


async def search(player: Player, test: Scenario, seed: int, keep_in: Path | None = None) -> Finding:
    """The result does not depend on how many schedules run at once, or on which ends first."""
    level = [
        Schedule(test.name, seed, order) for order in range(test.orders if player.simulated else 1)
    ]
    most = MOST_SIMULATED if player.simulated else MOST_LIVE
    first, count, unrepeatable, digest = None, 0, "", hashlib.sha256()
    figures: Figures = {}
    while level:
        next_level = []
        for outcome in await _play_until_failure(player, test, level, keep_in):
            first, count = first or outcome, count + 1
            unrepeatable = unrepeatable or outcome.unrepeatable
            keep_worst(figures, outcome.figures)
            if isinstance(outcome.world, SimulatedWorld):
                digest.update(outcome.world.trace_hash)
            if outcome.failure:
                return Finding(outcome, count, digest.hexdigest()[:16], unrepeatable, figures)
            plans = test.planner(outcome.schedule.faults, outcome.history) if test.planner else ()
            next_level += [replace(outcome.schedule, faults=faults) for faults in plans]
        chosen = Random(seed).sample(range(len(next_level)), min(most, len(next_level)))
        level = [next_level[at] for at in sorted(chosen)]
    assert first
    return Finding(first, count, digest.hexdigest()[:16], unrepeatable, figures)


async def _play_until_failure(
    player: Player, test: Scenario, schedules: Sequence[Schedule], keep_in: Path | None
) -> list[Outcome]:
    """Returns outcomes in order. Those after the first failure may be missing."""
    outcomes: dict[int, Outcome] = {}
    queue = enumerate(schedules)

    async def work() -> None:
        for at, schedule in queue:
            outcomes[at] = await player.play(test, schedule, keep_in=keep_in)
            if outcomes[at].failure:
                list(queue)

    # The few orders of a story run one by one, since there are other stories to fill the lanes.
    at_once = 1 if len(schedules) <= 3 else player.host.lanes if player.simulated else MOST_LIVE
    for ending in await asyncio.gather(*(work() for _ in range(at_once)), return_exceptions=True):
        if ending:
            raise ending
    return [outcomes[at] for at in sorted(outcomes)]


async def explore(player: Player, seed: int, seconds: float) -> tuple[int, Outcome | None]:
    """Piles random faults on random jobs. Returns how many it played, and a failure, shrunk."""
    deadline = time.monotonic() + seconds
    seeds = itertools.count(seed * 1000)
    failures: list[Outcome] = []
    played = 0

    async def work() -> None:
        nonlocal played
        while time.monotonic() < deadline and not failures:
            own = next(seeds)
            rng = Random(own)
            schedule = Schedule(basics.explore.name, own, rng.randrange(100))
            for _ in range(MOST_FAULTS + 1):
                outcome = await player.play(basics.explore, schedule)
                played += 1
                if outcome.failure:
                    return failures.append(outcome)
                if not (faults := basics.one_more_fault(schedule.faults, outcome.history, rng)):
                    break
                schedule = replace(schedule, faults=faults)
        return None

    await asyncio.gather(*(work() for _ in range(player.host.lanes)))
    return played, await shrink(player, basics.explore, failures[0]) if failures else None


async def shrink(player: Player, test: Scenario, failed: Outcome) -> Outcome:
    """Drops faults one at a time, for as long as the same cause remains."""
    faults = failed.schedule.faults
    for at in range(len(faults)):
        fewer = await player.play(
            test, replace(failed.schedule, faults=faults[:at] + faults[at + 1 :])
        )
        if fewer.failure and failed.failure and fewer.failure.cause is failed.failure.cause:
            return await shrink(player, test, fewer)
    return failed
