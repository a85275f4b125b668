"""Strikes a small job with one fault, and asks what happens next. The run itself is the answer.

Each run is one that a sweep could play, so its code works with ./test-mr.sh --replay.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from mrlab.base.text import plural, printable, sentence
from mrlab.grading.examiner import Examiner
from mrlab.harness.actors import Attempt
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.rules.terms import Terms
from mrlab.harness.schedule import Fault, Schedule
from mrlab.harness.trace import Line
from mrlab.scenarios import faults, sweep
from mrlab.scenarios.definition import Scenario

MOST_TRIES = 8  # Of steps, for one question. A step may lie in no line of the student's.
MOST_FILES = 30
ABOUT_TO = {
    "create": "create a file",
    "write": "write to a file",
    "rename": "rename a file",
    "remove": "remove a file",
    "read": "open a file",
    "map": "call the app's map",
    "mapped": "return from the app's map",
    "call": "call the coordinator",
}


@dataclass(frozen=True)
class Kind:
    test: Scenario
    fault: str
    phase: str
    steps: Callable[[Attempt], list[Event]]  # Those at which the fault makes a good question.
    what_happens: str
    asked: str


def _after_a_change(attempt: Attempt) -> list[Event]:
    steps = [step for step in attempt.steps if step.kind in sweep.EVERYWHERE]
    first = next((at for at, step in enumerate(steps) if step.kind in sweep.CHANGES), -1)
    return steps[first + 1 :]


def _before_the_commit(attempt: Attempt) -> list[Event]:
    """After that the output may be whole, and the job over before the task has timed out."""
    steps = [step for step in attempt.steps if step.kind in sweep.CHANGES]
    commit = next((at for at, step in enumerate(steps) if step.kind == "rename"), len(steps))
    return steps[: commit + 1]


def _at_the_report(attempt: Attempt) -> list[Event]:
    return [step for step in attempt.steps if step.kind == "call"][-1:]


DEATH = Kind(
    sweep.sweep_kill,
    faults.KILL,
    "map",
    _after_a_change,
    "It is killed there, at the marked line.",
    "Which of its files are there now? Who does what next, and when?",
)
PAUSE = Kind(
    sweep.sweep_pause,
    faults.TIMED_OUT,
    "reduce",
    _before_the_commit,
    "It stands still there, at the marked line, until its task has timed out. Then it goes on.",
    "What has the coordinator done meanwhile? What does this worker now do to the files, and is"
    " the output still right?",
)
# This test waits until everyone has left, so the run shows what the worker does after its timeout.
LOST_REPLY = Kind(
    sweep.sweep_exits,
    faults.LOSE_REPLY,
    "map",
    _at_the_report,
    "It does so at the marked line. The request arrives, but the reply is lost.",
    "What does the coordinator believe now? What does the worker do next, and when? Is any task"
    " done twice?",
)
LOST_REQUEST = replace(
    LOST_REPLY,
    fault=faults.LOSE_REQUEST,
    what_happens="It does so at the marked line, but the request is lost.",
)
# A student gets one question from each of these.
TOPICS = ([DEATH], [PAUSE], [LOST_REPLY, LOST_REQUEST])


@dataclass
class Question:
    situation: str
    place: str  # Such as "worker.cc:41".
    asked: str
    files: list[str]  # In the job's folder as the fault strikes, without the inputs.
    answer: list[str]  # In a few sentences.
    events: list[Line]  # From the fault on.
    code: str


async def ask(examiner: Examiner, kind: Kind, seed: int, rng: Random) -> Question | None:
    """Gives nothing if the submission never comes to a step of that kind."""
    player = await examiner.simulated("plain")
    calm = await player.play(kind.test, Schedule(kind.test.name, seed))
    attempts = [a for a in calm.history.tasks.all_attempts() if a.task.phase == kind.phase]
    steps = [(attempt, step) for attempt in attempts for step in kind.steps(attempt)]
    for attempt, step in rng.sample(steps, min(len(steps), MOST_TRIES)):
        watcher = Watcher(kind.test, sweep.at(kind.fault, step))
        test = replace(kind.test, story=watcher.story)
        schedule = replace(calm.schedule, faults=(watcher.fault,))
        result = await examiner.explain(test, await player.play(test, schedule), always=True)
        if not watcher.struck:
            continue
        since, worker = watcher.struck.seconds, attempt.worker.name
        lines = [line for line in result.trace.lines if line.seconds >= since]
        own = ("request",) if kind.fault in faults.ON_THE_NETWORK else ("kill", "fault")
        first = next((line for line in lines if line.actor == worker and line.kind in own), None)
        if first is None or not first.place:
            continue
        ending = (
            f"This run breaks a rule. {result.failure.seen}"
            if result.failure
            else "The job ends with the right output."
        )
        situation = f"{_setting(calm.history, watcher.terms, attempt, step)} {kind.what_happens}"
        answer = [*_what_follows(watcher.history, attempt, step), ending]
        events = lines[lines.index(first) :]
        return Question(
            situation, first.place, kind.asked, watcher.files, answer, events, schedule.code
        )
    return None


class Watcher:
    """Plays a test's own story, and looks into the job's folder at the moment of the fault."""

    def __init__(self, test: Scenario, fault: Fault) -> None:
        self._test = test
        self.fault = fault
        self.struck: Event | None = None
        self.files: list[str] = []
        self.history = History()
        self.terms = Terms(())

    async def story(self, job: Job) -> None:
        def look(event: Event) -> None:
            at_the_step = (event.process, event.number) == (self.fault.process, self.fault.step)
            if event.kind == "hold" and at_the_step and not self.struck:
                self.struck = event
                self.files = _files(job.world.folder, job.history)

        self.struck, self.history, self.terms = None, job.history, job.terms
        job.on_event = look
        await self._test.story(job)


def _files(folder: Path, history: History) -> list[str]:
    """Follows no link, since the submission has made what is there."""
    makers = {
        Path(os.fsdecode(event.name)).name: history.actors[event.process].name
        for event in history.events
        if event.kind in ("create", "renamed")
    }
    found = []
    for inside, _, names, descriptor in os.fwalk(folder):
        for name in names:
            size = "size unknown"
            with contextlib.suppress(OSError):  # It may have closed the folder to us.
                size = plural(os.lstat(name, dir_fd=descriptor).st_size, "byte")
            by = f", by {makers[name]}" if name in makers else ""
            if (path := str(Path(inside, name).relative_to(folder))) not in history.workload.files:
                found.append(f"{printable(path)} ({size}{by})")
    more = len(found) - MOST_FILES
    return sorted(found)[:MOST_FILES] + ([f"and {more} more"] if more > 0 else [])


def _setting(history: History, terms: Terms, attempt: Attempt, step: Event) -> str:
    """One line may take several steps, or be in a loop. So this also tells which step is meant."""
    # A worker may create files before its first call of the app, which is where an attempt starts.
    before = attempt.worker.steps[: attempt.steps[0].number]
    told = max((earlier.number for earlier in before if earlier.kind == "call"), default=0)
    done = [earlier.kind for earlier in attempt.worker.steps[told : step.number]]
    inputs, reduces = len(history.workload.files), history.workload.reducers
    return (
        f"A job has {inputs} inputs, {reduces} reduce tasks and {len(history.workers)} workers."
        f" Tasks time out after {terms.task_timeout:g} s, and calls after {terms.rpc_timeout:g} s."
        f" {sentence(attempt.worker.name)} has {attempt.task}."
        f" For this task it has created {plural(done.count('create'), 'file')} and renamed"
        f" {done.count('rename')}. It is about to {ABOUT_TO.get(step.kind, 'take its next step')}."
    )


def _what_follows(history: History, struck: Attempt, step: Event) -> Iterator[str]:
    def later(seconds: float) -> str:
        passed = seconds - step.seconds
        return f"{passed:.1f} s later" if passed >= 0.05 else "at once"

    attempts = history.tasks.all_attempts()
    again = [a for a in attempts if a.number > 1 and a.started_at >= step.seconds]
    for attempt in sorted(again, key=lambda attempt: attempt.started_at)[:3]:
        who = sentence(attempt.worker.name)
        yield f"{who} starts {attempt.task} again {later(attempt.started_at)}."
    if all(attempt.task != struck.task for attempt in again):
        yield f"Nobody starts {struck.task} again."
    if step.kind != "call":
        return
    worker = history.actors[step.process]
    if calls := [call for call in worker.steps[step.number + 1 :] if call.kind == "call"]:
        yield f"{sentence(worker.name)} next calls the coordinator {later(calls[0].seconds)}."
    elif worker.ended_at is not None and not worker.killed:
        yield f"{sentence(worker.name)} makes no more calls, and ends {later(worker.ended_at)}."
