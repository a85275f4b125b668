"""The tests that try a fault at every step.

Each plays a small job (faults.py) with no fault. Its function then looks at the steps that the
workers took, and lists the faults to try. It is called again on each of those runs, and may add a
second fault. Runs with fewer faults come first, so the failure that is shown is a simplest one.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import sentence
from mrlab.harness.actors import Attempt
from mrlab.harness.events import STEPS, Event
from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.schedule import Fault
from mrlab.scenarios import faults
from mrlab.scenarios.definition import Faults, Planner, Scenario, Teller, described

# A fault just after a rename is the same as one just before the next step.
EVERYWHERE = STEPS - {"renamed"}
CHANGES = {"create", "write", "rename", "remove"}


def sweep(
    rules: Sequence[int], points: int, orders: int = 3, story: Teller = faults.with_faults
) -> Callable[[Planner], Scenario]:
    def describe(planner: Planner) -> Scenario:
        name, summary, question = described(planner)
        facts = name, "sweep", rules, points, summary, question
        return Scenario(*facts, story, orders=orders, planner=planner)

    return describe


def steps(history: History, kinds: Collection[str] = EVERYWHERE) -> list[Event]:
    return [step for worker in history.workers for step in worker.steps if step.kind in kinds]


def at(kind: str, step: Event) -> Fault:
    return Fault(kind, step.process, step.number)


def attempt_at(history: History, fault: Fault) -> Attempt | None:
    attempts = history.actors[fault.process].attempts
    return next((a for a in attempts if any(s.number == fault.step for s in a.steps)), None)


async def each_task_once(job: Job) -> None:
    await faults.with_faults(job)
    # Live, a slow machine could make a task time out.
    for task, attempts in job.tasks.attempts.items() if job.world.simulated else ():
        if len(attempts) > 1:
            seen = f"{sentence(task)} is run {len(attempts)} times, though nothing has failed."
            raise Failure(Cause.REPEATED_WHEN_DONE, seen)


@sweep(rules=[4], points=2, orders=45, story=each_task_once)
def sweep_orders(so_far: Faults, history: History) -> Iterator[Faults]:
    """No fault, in many orders of threads and processes, and with a worker that joins in mid-task.

    Does the job rely on which worker, or which thread, gets somewhere first?
    """
    if not so_far and len(history.tasks.maps) == 1:
        yield from ((at(faults.NEWCOMER, step),) for step in steps(history, ["rename"])[-1:])


@sweep(rules=[9, 5, 8], points=6)
def sweep_kill(so_far: Faults, history: History) -> Iterator[Faults]:
    """A worker is killed: before each step in turn, and half way through each write.

    What has the worker left behind? Does the next attempt, or a reduce, take that for finished?
    """
    for step in steps(history) if not so_far else ():
        yield (at(faults.KILL, step),)
        if step.kind == "write":
            yield (at(faults.KILL_IN_WRITE, step),)


@sweep(rules=[9, 5], points=5)
def sweep_pause(so_far: Faults, history: History) -> Iterator[Faults]:
    """A worker stops at each step: until it has timed out, until the next phase, or for an hour.

    When the worker wakes, another has done its task. What do its late writes and its report change?
    """
    for step in steps(history) if not so_far else ():
        yield (at(faults.TIMED_OUT, step),)
        yield (at(faults.AFTER_THE_JOB, step),)
        if _is_mapping(history, step):
            yield (at(faults.NEXT_PHASE, step),)


@sweep(rules=[11], points=4)
def sweep_errors(so_far: Faults, history: History) -> Iterator[Faults]:
    """Each call of the app throws, and each write finds the disk full. The job may fail.

    A task that failed must not be committed, or reported as done. Is every write checked?
    """
    for step in steps(history, ["map", "reduce", "create", "write"]) if not so_far else ():
        yield (at(faults.FAIL, step),)
    # The same in a worker that is late, so that its news comes while another holds the task.
    for attempt in history.tasks.all_attempts() if not so_far else ():
        first, *later = attempt.steps
        for step in [s for s in later if s.kind in ("reduce", "write")][:1]:
            yield at(faults.TIMED_OUT, first), at(faults.FAIL, step)


@sweep(rules=[10], points=5)
def sweep_messages(so_far: Faults, history: History) -> Iterator[Faults]:
    """Each request and reply is lost, or arrives late, or arrives again during a later task.

    Is each handler idempotent? Does a report say which task it is about?
    """
    kinds = faults.ON_THE_NETWORK
    if not so_far:
        yield from ((at(kind, step),) for step in steps(history, ["call"]) for kind in kinds)
    elif len(so_far) == 1 and attempt_at(history, so_far[0]):
        # An old report may have been taken for the task that was running. Nobody would redo that.
        holds = [event for event in history.events if event.kind == "hold"]
        for hold in holds[1:][-1:]:
            yield (*so_far, Fault(faults.KILL, hold.process, hold.number + 1))


@sweep(rules=[9, 5], points=12)
def sweep_pairs(so_far: Faults, history: History) -> Iterator[Faults]:
    """A worker is late with a task. Then it dies at each step, or the worker that redoes it does.

    Two attempts at one task use the same names. Can one of them damage what the other finished?
    """
    if not so_far:
        for attempt in history.tasks.all_attempts():
            for step in (s for s in attempt.steps if s is attempt.steps[0] or s.kind in CHANGES):
                yield (at(faults.AFTER_THE_JOB, step),)
                if attempt.task.phase == "map":
                    yield (at(faults.NEXT_PHASE, step),)
    elif len(so_far) == 1 and (late := attempt_at(history, so_far[0])):
        (pause,) = so_far
        if pause.kind == faults.NEXT_PHASE or late.task.phase == "reduce":
            yield from ((pause, death) for death in _deaths(late, after=pause.step))
        rivals = [attempt for attempt in history.tasks.attempts[late.task] if attempt is not late]
        if pause.kind == faults.AFTER_THE_JOB and rivals:
            overlap = pause._replace(kind=faults.ANOTHER_DIES)
            yield from ((overlap, death) for death in _deaths(rivals[0]))


@sweep(rules=[6], points=2, orders=2)
def sweep_exits(so_far: Faults, history: History) -> Iterator[Faults]:
    """A worker dies or stops at each step. All the others still leave, once the job is done."""
    for step in steps(history, ["map", "rename", "call"]) if not so_far else ():
        yield from ((at(kind, step),) for kind in (faults.KILL, faults.TIMED_OUT))


def _is_mapping(history: History, step: Event) -> bool:
    reduces = steps(history, ["reduce"])
    return step.seconds < min((other.seconds for other in reduces), default=0)


def _deaths(attempt: Attempt, after: int = -1) -> Iterator[Fault]:
    """Only after a change to a file: until then, a death leaves nothing behind."""
    for before, step in zip(attempt.steps, attempt.steps[1:], strict=False):
        if before.kind in CHANGES and step.number > after:
            yield at(faults.KILL, step)
