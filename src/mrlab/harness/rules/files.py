"""Rules 3 and 8: the output files, as they appear and as they are left."""

import os
import re

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import printable, some
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.rules.terms import Terms


def check_change(history: History, terms: Terms, change: Event) -> Failure | None:
    """For an event of the kind output."""
    output, name = history.output, os.fsdecode(change.name)
    if 8 not in terms.rules or change.size < 0:
        return None
    if name not in output.names:
        seen = f"A file called {printable(name)} appears in the job's folder."
        return Failure(Cause.STRAY_OUTPUT, seen)
    earlier = [e for e in history.events[:-1] if e.kind == "output" and e.name == change.name]
    if change.number and (change.size or not output.is_right(name)):
        if earlier and not earlier[0].number and _was_renamed_to(history, change):
            seen = f"{name} is written to after its rename. Was the temporary file closed first?"
        else:
            seen = f"{name} is opened and written in place, so a reader could see half of it."
        return Failure(Cause.PARTIAL_OUTPUT, seen)
    if not output.is_right(name):
        for worker in history.workers:
            if worker.doomed and worker.latest and worker.latest.task.phase == "reduce":
                seen = f"{name} is committed with what {worker.name} had written when it died."
                return Failure(Cause.SHARED_TEMPORARY, seen)
        return None  # If it stays wrong, the comparison at the end will say how.
    if earlier and 0 <= earlier[-1].size < change.size:
        return Failure(Cause.PARTIAL_OUTPUT, f"{name} was incomplete, until it was replaced.")
    return None


def _was_renamed_to(history: History, change: Event) -> bool:
    return any(e.kind == "rename" and e.name.endswith(change.name) for e in history.events)


def find_last_change(history: History, failure: Failure) -> None:
    """Wrong output may be noticed late. The event to blame is the one that left the file so."""
    named = re.match(r"mr-out-\d+", failure.seen)
    for at, event in enumerate(history.events) if named else ():
        if named and event.kind == "output" and event.name == named[0].encode():
            failure.event = at


def check_result(history: History) -> Failure | None:
    """For when the output has been complete, and the job has had its chance to spoil it."""
    output = history.output
    if difference := output.difference():
        return difference
    if missing := output.missing():
        return Failure(Cause.MISSING_FILE, f"{some(missing)} was written, but is gone again.")
    if surplus := output.surplus_files():
        seen = f"There is {some(surplus)}, but the job has {len(output.names)} reducers."
        return Failure(Cause.WRONG_FILE, seen)
    return None
