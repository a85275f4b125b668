"""Puts each event to the checks that concern it, and keeps the deadlines."""

import math

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.rules import attempts, exits, files
from mrlab.harness.rules.stalls import Stall
from mrlab.harness.rules.terms import GRACE, Terms

# Only the tests of a deadline are strict about it. So a slow design loses those points alone.
PATIENCE = 20.0
INQUEST = (
    2.0  # A worker that leaves early may have been sent away by a coordinator that is leaving.
)


class Referee:
    """Its methods raise the Failure that they find."""

    def __init__(self, history: History, terms: Terms) -> None:
        self.expected: Failure | None = None  # The scenario's own account of a stall.
        self.expected_by = math.inf
        self.waiting_until = 0.0  # The scenario itself lets time pass until then.
        self._history = history
        self._terms = terms
        self._suspect: Failure | None = None
        self._inquest_ends = math.inf

    def judge(self, event: Event) -> None:
        """Call it once the history has the event."""
        history, terms, kind = self._history, self._terms, event.kind
        for check in terms.checks:
            if broken := check(event):
                broken.event = len(history.events) - 1
                raise broken
        if kind in ("map", "reduce"):
            failure = attempts.check(history, terms, event)
        elif kind == "output":
            failure = files.check_change(history, terms, event)
        elif kind == "exit":
            failure = exits.check(history, terms, history.actors[event.process])
        elif kind == "limit":
            seen = f"The job has passed the limit of {event.name.decode(errors='replace')}."
            failure = Failure(Cause.LIMIT, seen)
        elif kind == "loop":
            name = sentence(history.actors[event.process].name)
            failure = Failure(Cause.ENDLESS_LOOP, f"{name} is in a loop that does not end.")
        else:
            return
        if failure is None:
            return
        if failure.process is None:
            failure.event = len(history.events) - 1
        if failure.cause is not Cause.WORKER_LEFT_EARLY:
            raise failure
        if self._suspect is None:
            self._suspect, self._inquest_ends = failure, event.seconds + INQUEST

    @property
    def deadline(self) -> float:
        return min(self._stalled_at(), self.expected_by + self._terms.slack, self._inquest_ends)

    def check_time(self, now: float) -> None:
        if now < self.deadline:
            return
        self.conclude()
        since = max(self._history.progress_at, self.waiting_until)
        raise Stall(self._history, self._terms, now, now - since).explain(self.expected)

    def conclude(self) -> None:
        if self._suspect:
            raise self._suspect

    def _stalled_at(self) -> float:
        history, terms = self._history, self._terms
        since = max(history.progress_at, self.waiting_until) + terms.slack
        only_exits_are_left = 6 in terms.rules and history.output.complete
        if (only_exits_are_left and not terms.timeouts_expire) or (
            history.coordinator and history.coordinator.killed
        ):
            return since + GRACE
        patience = PATIENCE if not terms.slack else GRACE
        return since + patience + (terms.task_timeout if terms.timeouts_expire else 0)
