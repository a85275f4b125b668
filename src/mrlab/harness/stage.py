"""Plays stories in a world: it moves the world on until something that a story waits for is so.

Stories are coroutines, but they run here and not in asyncio. They are resumed in a fixed order, and
only while a simulated world stands still. So they cannot make two runs differ.
"""

import inspect
import math
from collections.abc import Callable, Collection, Coroutine, Generator
from dataclasses import dataclass
from typing import Any

from mrlab.base.causes import Failure
from mrlab.harness.actors import Actor
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.rules import files
from mrlab.harness.rules.referee import Referee
from mrlab.harness.rules.terms import Terms
from mrlab.harness.world import CannotSimulate, World

Story = Coroutine[Any, Any, None]


@dataclass
class Wait:
    condition: Callable[[], object]
    deadline: float
    stops: Collection[str]  # The kinds of event that could make the condition true.

    def __await__(self) -> Generator["Wait", None, None]:
        yield self


class Stage:
    def __init__(self, world: World, terms: Terms, judged: bool = True) -> None:
        self.world = world
        self.terms = terms
        self.history = History(world.printed)
        self.referee = Referee(self.history, terms)
        self.judged = judged  # If not, no rule and no deadline applies.
        self.paced = True  # Whether idle workers may be slowed down.
        self.on_event: Callable[[Event], None] | None = None
        self._stories: dict[Story, Wait] = {}

    async def until(
        self,
        condition: Callable[[], object],
        at_most: float = math.inf,
        stops: Collection[str] = ("map", "reduce", "output"),
    ) -> None:
        """The condition is looked at after each exit, and each event of a kind in `stops`."""
        if not condition():
            await Wait(condition, self.world.now + at_most, stops)

    async def let_pass(self, seconds: float) -> None:
        """For a fault that is a stretch of time. Never a way to wait for something."""
        self.excuse_silence(seconds)
        await self.until(lambda: False, seconds, stops=())

    def excuse_silence(self, seconds: float) -> None:
        """A lack of progress counts towards a stall only after that long."""
        self.referee.waiting_until = max(self.referee.waiting_until, self.world.now + seconds)

    def spawn(self, story: Story) -> None:
        """Plays another story beside this one. If it raises, the run ends with that."""
        self._stories[story] = Wait(lambda: True, math.inf, ())

    def record(
        self, deed: str, actor: Actor | None = None, step: Event | None = None, text: str = ""
    ) -> None:
        """Puts a deed of the grader's in the history, with the step at which it struck."""
        number, site = (step.number, step.site) if step else (-1, b"")
        process = actor.number if actor else -1
        self._add(Event(self.world.now, deed, process, number, text.encode(), site=site))

    async def kill(self, actor: Actor, step: Event | None = None) -> None:
        if actor.alive:
            self.record("kill", actor, step)
            self.world.kill(actor.number)
        await self.until(lambda: actor.status is not None, stops=())

    async def play(self, story: Story) -> None:
        """Returns when the story has ended. The first broken rule ends it too, and is raised."""
        self.spawn(story)
        try:
            while self._resume_stories() and story in self._stories:
                waits = self._stories.values()
                until = min(wait.deadline for wait in waits)
                stops = frozenset(self.stops()).union(*(wait.stops for wait in waits))
                if self.judged:
                    until = min(until, self.referee.deadline)
                for event in await self.world.advance(until, stops, self.paced):
                    self._add(event)
                    self.react(event)
                if self.judged and not any(map(self._is_over, waits)):
                    self.referee.check_time(self.world.now)
            self.referee.conclude()
        except Failure as failure:
            files.find_last_change(self.history, failure)
            if story in self._stories and inspect.getcoroutinestate(story) != inspect.CORO_CLOSED:
                story.throw(failure)  # It may know more about the failure.
            raise
        finally:
            for unfinished in self._stories:
                unfinished.close()

    def stops(self) -> list[str]:
        """The kinds of event that `react` must see before they go on."""
        return []

    def react(self, event: Event) -> None:
        """Lets an event that waits go on."""
        if event.waits and event.kind in ("request", "reply"):
            self.world.deliver(event)
        elif event.waits:
            self.world.resume(event)

    def _add(self, event: Event) -> None:
        if event.kind == "unsupported":
            raise CannotSimulate(event.name.decode(errors="replace"))
        self.history.add(event)
        if self.on_event:
            self.on_event(event)
        if self.judged:
            self.referee.judge(event)

    def _is_over(self, wait: Wait) -> bool:
        return self.world.now >= wait.deadline or bool(wait.condition())

    def _resume_stories(self) -> bool:
        """Goes on until every story waits. Returns whether any is left."""
        while ready := next((s for s, wait in self._stories.items() if self._is_over(wait)), None):
            try:
                self._stories[ready] = ready.send(None)
            except StopIteration:
                del self._stories[ready]
        return bool(self._stories)
