"""Rules 21 and 22: each worker keeps its map output in a folder that dies with it."""

import contextlib
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import printable, sentence, some
from mrlab.harness.actors import Task, Worker
from mrlab.harness.events import Event
from mrlab.harness.history import History
from mrlab.harness.job import Job, local_folder
from mrlab.scenarios import faults
from mrlab.scenarios.definition import Faults, challenge
from mrlab.scenarios.sweep import at, steps

SHAPES: list[faults.Shape] = [(2, 2, 2), (3, 2, 3)]  # The order after these has a story of its own.
STALLS = (Cause.GAVE_UP, Cause.NEVER_DONE, Cause.NOT_REPEATED, Cause.NEVER_STARTED)


def _faults(so_far: Faults, history: History) -> Iterator[Faults]:
    if so_far or any(worker.killed for worker in history.workers):
        return
    for step in steps(history):
        yield (at(faults.KILL, step),)
        # No pause at a file: that may be the serving thread, and the worker would then seem held.
        if step.kind == "call" and len(history.tasks.maps) == 2:
            kinds = faults.TIMED_OUT, faults.LOSE_REQUEST, faults.LOSE_REPLY, faults.DELAY_REPLY
            yield from ((at(kind, step),) for kind in kinds)


@challenge(rules=[22, 21, 6], orders=len(SHAPES) + 1, planner=_faults)
async def no_shared_disk(job: Job) -> None:
    """A worker is killed at each step in turn, and its folder is lost. Fetches are lost or slow.

    What does a reduce task do when a fetch fails? What does the coordinator then run again?
    """
    job.local_folders = True
    job.terms.checks.append(partial(_reads_no_file_of_another, job, {}))
    job.spawn(_erase_folders_of_the_dead(job))
    try:
        if job.schedule.order < len(SHAPES):
            await faults.with_faults(job, SHAPES[job.schedule.order])
        else:
            await _lose_every_map_again_and_again(job)
    except Failure as failure:
        if failure.cause in STALLS and (lost := _lost_maps(job)):
            seen = f"A worker has died with the output of {some(lost)}. Nobody makes it again."
            seen += f" {failure.seen}" if failure.cause is Cause.GAVE_UP else ""
            raise Failure(Cause.MAPS_NOT_REDONE, seen, failure.excerpt) from None
        if failure.cause is Cause.NEVER_DONE and any(worker.killed for worker in job.workers):
            failure.question = "When a map is run again, do the reduce tasks learn its new place?"
        raise


async def _lose_every_map_again_and_again(job: Job) -> None:
    """There is one worker at a time. It does every map, and dies in its first reduce task."""
    deaths = 4
    job.start(maps=2, reducers=2, timeouts_expire=True, task_timeout=3)
    reducing = job.hold("reduce", most=deaths + 1)
    for number in range(1, deaths + 2):
        job.start_workers(1)
        held = await reducing.catch(number)
        if lost := _lost_maps(job):
            seen = f"{sentence(held.worker.name)} starts {held.task}, though the output of"
            seen += f" {some(lost)} should have died with its worker."
            raise Failure(Cause.SHARED_MAP_OUTPUT, seen)
        if number <= deaths:
            await held.kill()
    reducing.release_all()
    await job.finish()


def _lost_maps(job: Job) -> list[Task]:
    """Those that were reported, but only by workers that are now dead."""
    return [
        task
        for task in job.tasks.maps
        if any(attempt.reported_at for attempt in job.tasks.attempts[task])
        and all(attempt.worker.killed for attempt in job.tasks.attempts[task])
    ]


async def _erase_folders_of_the_dead(job: Job) -> None:
    erased: list[Worker] = []

    def newly_dead() -> list[Worker]:
        return [w for w in job.workers if w.killed and w.status is not None and w not in erased]

    while True:
        await job.until(newly_dead, stops=())
        erased.append(worker := newly_dead()[0])
        own = job.world.folder / local_folder(job.workers.index(worker))
        # From the top and by descriptor, so that no link can lead us to delete anything elsewhere.
        for place, _, names, folder in os.fwalk(job.world.folder):
            for name in names if Path(place).is_relative_to(own) else ():
                with contextlib.suppress(OSError):
                    os.unlink(name, dir_fd=folder)
                    job.note_erased(Path(place, name))
        job.note_fault(worker.name, "loses its local folder")


def _reads_no_file_of_another(job: Job, writers: dict[str, int], event: Event) -> Failure | None:
    if event.kind not in ("create", "rename", "read"):
        return None
    name = os.path.normpath(os.fsdecode(event.name)).removeprefix(f"{job.world.folder}/")
    if event.kind != "read":
        writers[name] = event.process
    elif writers.get(name, event.process) != event.process and not name.startswith("mr-out-"):
        reader, writer = (job.history.actors[n].name for n in (event.process, writers[name]))
        seen = f"{sentence(reader)} opens {printable(name)}, which {writer} wrote."
        return Failure(Cause.SHARED_MAP_OUTPUT, seen)
    return None
