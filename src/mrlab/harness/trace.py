"""A job's history in words, for people. No verdict depends on it."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import printable, quote, shorten
from mrlab.harness import events, messages
from mrlab.harness.actors import Actor, Attempt
from mrlab.harness.events import Event
from mrlab.harness.folder import Change, changes_in, in_job
from mrlab.harness.history import FAULTS, History
from mrlab.harness.rules.exits import manner
from mrlab.harness.spans import Span, spans_of

MOST_LINES = 20_000
# Each kind of step, as it is being done and when it has been done.
VERBS = {
    "list": ("lists", "listed"),
    "read": ("opens", "opened"),
    "create": ("creates", "created"),
    "write": ("writes to", "wrote to"),
    "remove": ("removes", "removed"),
    "mkdir": ("makes the folder", "made the folder"),
}
# What to say of the process at fault, when the failure is that something never happened.
OVERDUE = {
    Cause.COORDINATOR_STAYS: "should have exited by now",
    Cause.WORKER_STAYS: "should have exited by now",
    Cause.OUTLIVED_COORDINATOR: "should have exited by now",
    Cause.NO_REPLY: "should have replied by now",
    Cause.NOT_REPEATED: "should have given the task out again by now",
    Cause.WORKER_STUCK: "should have reported its task by now",
}


class Line(NamedTuple):
    seconds: float
    actor: str  # "worker 2", "the coordinator", "the grader", or a file's name.
    # start, exit, kill, map, reduce, file, commit, output, request, reply, print, fault or verdict.
    kind: str
    text: str  # Completes a sentence that starts with the actor.
    notable: bool  # Whether it belongs in the few lines that explain a failure.
    detail: str = ""  # A whole message, as JSON where it can be decoded.
    place: str = ""  # The student's line, as "worker.cc:41".
    call: int = 0  # A request and its replies have the same number, from 1.
    withheld: bool = False  # Whether the grader lost or delayed this message.

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s  {self.actor} {self.text}"


@dataclass
class Trace:
    lines: list[Line] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    printed: dict[str, str] = field(default_factory=dict)  # By process, in the order of starting.
    seconds: float = 0
    culprit: Line | None = None  # What broke the rule, or the moment by which something was due.
    changes: list[Change] = field(default_factory=list)  # To the folder of a simulated job.
    sources: Mapping[str, bytes] = field(default_factory=dict)  # The files that places name.

    def story(self, length: int = 10) -> list[Line]:
        """The last notable lines, and the last faults even if they lie further back."""
        # A death in the same moment often explains the culprit.
        until = self.culprit.seconds + 0.005 if self.culprit else self.seconds
        end = self.lines.index(self.culprit) + 1 if self.culprit else len(self.lines)
        deaths = [line for line in self.lines[end:] if line.kind == "kill" and line.seconds < until]
        notable = [line for line in self.lines[:end] if line.notable or line is self.culprit]
        calls = [line for line in notable if line.kind in ("request", "reply")]
        notable = [line for line in notable if line not in calls[:-2]]
        faults = [line for line in notable[:-length] if line.kind in ("fault", "kill")]
        return faults[-4:] + notable[-length:] + deaths[:1]

    def told(self) -> list[str]:
        """The story, with a mark on the line that broke the rule."""
        return [f"{'>' if line is self.culprit else ' '}{line}" for line in self.story()]


def trace_of(
    history: History,
    end: float,
    prints: Sequence[Event] = (),
    failure: Failure | None = None,
    places: Mapping[bytes, Sequence[str]] | None = None,
    last_sites: Mapping[int, bytes] | None = None,
    sources: Mapping[str, bytes] | None = None,
    simulated: bool = False,
) -> Trace:
    teller = Teller(history, places or {})
    trace = Trace(seconds=end, spans=spans_of(history, end), sources=sources or {})
    trace.changes = changes_in(history) if simulated else []
    trace.printed = {actor.name: history.printed.get(actor.number, "") for actor in history.actors}
    first_steps = {id(attempt.steps[0]) for actor in history.actors for attempt in actor.attempts}
    for at, event in enumerate(history.events):
        is_culprit = failure is not None and failure.event == at
        if event.kind == "reduce" and not (failure or places or id(event) in first_steps):
            continue  # There are thousands of keys, and only a failure or a replay needs them.
        if (len(trace.lines) < MOST_LINES or is_culprit) and (line := teller.tell(event)):
            trace.lines.append(line)
            trace.culprit = line if is_culprit else trace.culprit
    for event in prints:
        name = history.actors[event.process].name
        for text in event.data.decode(errors="replace").splitlines()[-20:]:
            said = f"prints: {shorten(printable(text.expandtabs()), 300)}"
            trace.lines.append(Line(event.seconds, name, "print", said, False))
    trace.lines.sort(key=lambda line: (line.seconds, line.kind != "print"))
    if failure and not trace.culprit and trace.lines:
        trace.culprit = teller.tell_absence(failure, end, last_sites or {})
        trace.lines.append(trace.culprit)
    return trace


class Teller:
    """Puts events into words. It needs to be given them in order."""

    def __init__(self, history: History, places: Mapping[bytes, Sequence[str]]) -> None:
        self._history = history
        self._places = places
        self._calls: dict[int, Event] = {}  # Each process's last step of that kind.
        self._numbering = messages.Calls()
        self._withheld = messages.withheld(history.events)
        self._faults_at = Counter(
            (e.process, e.number, e.seconds) for e in history.events if e.kind in FAULTS
        )

    def tell(self, event: Event) -> Line | None:
        actor = self._history.actors[event.process] if event.process >= 0 else None
        # Unless it crashed, the site of an exit is only where the process last waited.
        place = "" if event.kind == "exit" and event.number >= 0 else self._place(event.site)
        if event.kind == "output":
            name = printable(os.fsdecode(event.name))
            text = "is gone" if event.size < 0 else f"now has {event.size} bytes"
            return Line(event.seconds, name, "output", text, True)
        if event.kind == "start":
            return Line(
                event.seconds, self._history.actors[event.number].name, "start", "is started", False
            )
        if event.kind == "note":
            subject, _, text = event.name.decode().partition(": ")
            return Line(event.seconds, subject, "fault", text, True)
        if event.kind == "erase":
            return None  # A note tells of all the files at once.
        if actor is None:
            return Line(
                event.seconds, "the job", "kill", f"passes the limit of {event.name.decode()}", True
            )
        if event.kind in ("request", "reply"):
            return self._message(actor, event)
        if not (told := self._deed(actor, event) or self._fault(actor, event)):
            return None
        kind, text, notable = told
        return Line(event.seconds, actor.name, kind, text, notable, place=place)

    def tell_absence(self, failure: Failure, end: float, last_sites: Mapping[int, bytes]) -> Line:
        if failure.process is None:
            return Line(end, "the grader", "verdict", "ends the test here", True)
        place = self._place(last_sites.get(failure.process, b""))
        text = OVERDUE.get(failure.cause, "has not done what it should have by now")
        text += f". It was last at {place}" if place else ""
        return Line(
            end, self._history.actors[failure.process].name, "verdict", text, True, place=place
        )

    def _place(self, site: bytes) -> str:
        """A line in a header is often that of a small helper, which says less than its caller."""
        places = self._places.get(site) or [""]
        return next((place for place in places if ".c" in place), places[0])

    def _at(self, site: bytes) -> str:
        return f" at {place}" if (place := self._place(site)) else ""

    def _message(self, caller: Actor, message: Event) -> Line:
        text, whole = messages.decode(message)
        call, kept = self._numbering.number(message), id(message) in self._withheld
        if message.kind == "reply":
            notable, place = text.startswith("error"), ""
            text = f"{'misses the reply' if kept else 'is told'} {text}"
        else:
            step = self._calls.pop(caller.number, None)
            times = f", the last of {message.size} calls" if message.size > 1 else ""
            text, place = f"calls {text}{times}", self._place(step.site) if step else ""
            notable = step is not None and _attempt_with(self._history, step) is not None
        who = caller.name
        return Line(message.seconds, who, message.kind, text, notable, whole, place, call, kept)

    def _deed(self, actor: Actor, event: Event) -> tuple[str, str, bool] | None:
        if event.kind == "call":
            self._calls[actor.number] = event
        elif event.kind in ("map", "reduce"):
            attempt = _attempt_with(self._history, event)
            if attempt and attempt.steps[0] is event:
                return (
                    event.kind,
                    f"{'repeats' if attempt.number > 1 else 'starts'} {attempt.task}",
                    True,
                )
            if event.kind == "reduce":
                return "file", f"reduces the key {quote(event.name)}", False
        elif event.kind == "renamed":
            return "commit", f"has committed {_file(event.name)}", False
        elif event.kind in VERBS or event.kind == "rename":
            return "file", _step(event, 0), False
        elif event.kind == "exit" and not actor.killed:
            crashed = event.number < 0
            if crashed and actor.doomed:
                return "kill", "dies half way through a write", True
            where = self._at(event.site) if crashed else ""
            return "kill" if crashed else "exit", manner(event.number) + where, True
        elif event.kind in ("loop", "limit"):
            return "kill", f"is stopped{self._at(event.site)}", True
        return None

    def _fault(self, actor: Actor, fault: Event) -> tuple[str, str, bool] | None:
        step = actor.steps[fault.number] if 0 <= fault.number < len(actor.steps) else None
        at = self._at(fault.site)
        # A hold that ends at once is only how the grader gets at a step.
        moment = fault.process, fault.number, fault.seconds
        if fault.kind in ("hold", "release") and self._faults_at[moment] > 1:
            return None
        if fault.kind == "release":
            return "fault", "goes on", True
        if fault.kind == "doom":
            return "fault", "is to die in its next write", True
        if fault.kind == "fail" and step:
            what = (
                "gets an exception from the app"
                if step.kind in events.APP_STEPS
                else "finds the disk full"
            )
            return "fault", f"{what}{at}, as it {_step(step, 0)}", True
        if fault.kind == "hold" and step:
            return "fault", f"is held{at}, just before it {_step(step, 0)}", True
        if fault.kind == "kill":
            earlier = actor.steps[: max(fault.number, 0)]
            done = next((e for e in reversed(earlier) if e.kind not in ("mapped", "renamed")), None)
            return "kill", f"is killed{at}{f', after it {_step(done, 1)}' if done else ''}", True
        return None


def _file(name: bytes) -> str:
    return shorten(in_job(name), 60)


def _step(step: Event, tense: int) -> str:
    """`tense` is 0 for "removes mr-0-1", and 1 for "removed mr-0-1"."""
    name = _file(step.name)
    match step.kind:
        case "map":
            return f"{('maps', 'began to map')[tense]} {name}"
        case "mapped":
            return "returns from the app's map"
        case "reduce":
            return f"{('reduces', 'reduced')[tense]} the key {quote(step.name)}"
        case "call":
            return f"{('calls', 'called')[tense]} the coordinator"
        case "rename":
            return f"{('renames', 'renamed')[tense]} {_file(step.data) or 'a file'} to {name}"
        case "renamed":
            return f"continues after its rename to {name}"
    return f"{VERBS[step.kind][tense]} {name or 'a folder'}"


def _attempt_with(history: History, step: Event) -> Attempt | None:
    attempts = history.actors[step.process].attempts
    return next(
        (a for a in attempts if a.steps[0].number <= step.number <= a.steps[-1].number), None
    )
