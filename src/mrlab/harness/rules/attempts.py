"""Rules 1, 2, 4 and 5: what the app is given, and when a task may start."""

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import plural, quote, sentence, some
from mrlab.harness.actors import Attempt
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.output import most_alike
from mrlab.harness.rules.terms import Terms
from mrlab.harness.workloads import Workload

TIMEOUT_TOLERANCE = 0.1  # A coordinator that counts time in ticks may be a little early.


def check(history: History, terms: Terms, step: Event) -> Failure | None:
    """For a step of the kind map or reduce."""
    attempt = history.actors[step.process].attempt
    if attempt is None or terms.may_fail:
        return None
    starts = len(attempt.steps) == 1
    if step.kind == "map":
        failure = _input(history, attempt, step)
    else:
        failure = (_after_every_map(history, attempt) if starts else None) or _key(
            history, attempt, step
        )
    if failure or not starts:
        return failure
    return _one_at_a_time(history, attempt) or (
        too_soon(history, terms, attempt) if terms.forbid_early_repeats else None
    )


def _input(history: History, attempt: Attempt, step: Event) -> Failure | None:
    task = attempt.task
    contents = history.workload.files.get(task.name)
    if contents is None:
        seen = (
            f"{sentence(attempt.worker.name)} starts {task}, but the job has no input of that name."
        )
        return Failure(Cause.WRONG_INPUT, seen)
    if step.size != len(contents):
        seen = f"{sentence(task)} is given {step.size} bytes, but that file has {len(contents)}."
        return Failure(Cause.WRONG_INPUT, seen)
    return None


def _after_every_map(history: History, attempt: Attempt) -> Failure | None:
    if unfinished := history.tasks.unmapped():
        begun = "finished" if history.tasks.attempts[unfinished[0]] else "even started"
        seen = f"{sentence(attempt.worker.name)} starts {attempt.task}, but nobody has {begun}"
        return Failure(Cause.REDUCE_TOO_EARLY, f"{seen} {some(unfinished)}.")
    return None


def _key(history: History, attempt: Attempt, step: Event) -> Failure | None:
    if history.workload.find_key(step) is not None:
        return None
    seen = f"{sentence(attempt.worker.name)} reduces the key {quote(step.name)}"
    seen += f", of length {step.size}. No map emitted that key."
    return Failure(Cause.CHANGED_KEY, seen, _origin(history.workload, step))


def _origin(workload: Workload, step: Event) -> str:
    """Shows the emitted pair or key that the wrong key most probably came from."""
    keys, found = workload.results, step.name
    if not keys:
        return ""
    key = most_alike(found, keys)
    if (
        found not in key
        and (owner := next((key for key, result in keys.items() if found in result), None))
        is not None
    ):
        return (
            f"expected {quote(owner)}, which is the key of a value that holds these bytes\n"
            f"found    {quote(found)}"
        )
    return (
        f"expected {quote(key)} ({plural(len(key), 'byte')}), the most similar emitted key\n"
        f"found    {quote(found)} ({plural(step.size, 'byte')})"
    )


def _one_at_a_time(history: History, attempt: Attempt) -> Failure | None:
    worker, task, current = attempt.worker, attempt.task, attempt.interrupts
    if current and (worker.held or current.in_map):
        seen = f"{sentence(worker.name)} starts {task} while it is still in {current.task}."
        return Failure(Cause.TWO_TASKS, seen)
    if current and task.phase == current.task.phase == "reduce":
        return Failure(
            Cause.WRONG_PARTITION,
            f"In one task, {worker.name} reduces keys that belong to {current.task} and keys"
            f" that belong to {task}. The job has {history.workload.reducers} reducers.",
        )
    return None


def too_soon(history: History, terms: Terms, attempt: Attempt) -> Failure | None:
    if attempt.number == 1:
        return None
    before = history.tasks.attempts[attempt.task][attempt.number - 2]
    # Where time is real, a reply may be late. Counting from its request then errs on the safe side.
    waited = attempt.told_at - (before.asked_at if terms.slack else before.told_at)
    if waited >= (1 - TIMEOUT_TOLERANCE) * terms.task_timeout:
        return None
    return Failure(
        Cause.REPEATED_TOO_SOON,
        f"{sentence(attempt.worker.name)} gets {attempt.task} {max(waited, 0):.2f} s after"
        f" {before.worker.name} got it. Nobody reported a failure, and --task-timeout is"
        f" {terms.task_timeout:g} s.",
    )
