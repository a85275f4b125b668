"""Intermediate files that vanish."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import some
from mrlab.execution.sandbox.base import TEMPORARY
from mrlab.harness.actors import Worker
from mrlab.harness.job import Job, Message
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.faults import end_without_success


def _files(job: Job) -> Iterator[tuple[Path, int]]:
    """Each file with its open folder, so that no link can lead us to delete anything elsewhere."""
    with contextlib.suppress(OSError):
        for name, subfolders, files, folder in os.fwalk(job.world.folder):
            # $TMPDIR does not count: on a cluster, each machine has its own.
            subfolders[:] = [inner for inner in subfolders if inner != TEMPORARY]
            for file in sorted(files):
                yield Path(name, file), folder


@scenario("faults", rules=[11], sees_output=False)
async def lost_files(job: Job) -> None:
    """What one map task left is deleted. The job may fail, but must not seem to succeed."""
    job.start(maps=2, reducers=2, timeouts_expire=True)
    inputs = {job.world.folder / name for name in job.history.workload.files}
    files: set[Path] = set()

    def look_and_deliver(_worker: Worker, reply: Message) -> None:
        files.update(path for path, _ in _files(job))
        reply.deliver()

    # What was there when the worker was given its second map is what its first one left.
    job.carry_reply = look_and_deliver
    mapping = job.hold("map", most=2)
    job.start_workers(1)
    (await mapping).release()
    second = await mapping.catch(2)
    job.carry_reply = None

    left = []
    for path, folder in _files(job):
        if path in files - inputs:
            left.append(path)
            with contextlib.suppress(OSError):
                os.unlink(path.name, dir_fd=folder)
                job.note_erased(path)
    if not left:
        seen = "A map is done, but the job's folder has no new file."
        raise Failure(Cause.NO_INTERMEDIATE_FILES, seen)
    job.note_fault("the grader", f"deletes {some(path.name for path in left)}")
    job.start_workers(1)
    second.release()
    try:
        await end_without_success(job)
    except Failure as failure:
        _blame_whoever_listed(job, failure, {os.fsencode(path.name) for path in left})
        raise


def _blame_whoever_listed(job: Job, failure: Failure, lost: set[bytes]) -> None:
    """If nobody missed the files, then somebody took the names from a listing of the folder."""
    events = job.history.events
    since = events[max(at for at, event in enumerate(events) if event.kind == "note") :]
    if any(event.kind == "read" and event.name.rpartition(b"/")[2] in lost for event in since):
        return
    if listing := next((event for event in since if event.kind == "list"), None):
        who = job.history.actors[listing.process].name
        failure.seen += f" Nobody tried to open the lost files, because {who} listed the folder."
        failure.question = (
            f"A listing cannot show what is missing. Which names should {who} expect?"
        )
        failure.event = events.index(listing)
