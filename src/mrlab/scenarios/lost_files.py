"""Intermediate files that vanish."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import some
from mrlab.execution.sandbox.base import TEMPORARY
from mrlab.harness.actors import Worker
from mrlab.harness.job import Job
from mrlab.harness.network import deliver
from mrlab.harness.relay import Message
from mrlab.scenarios.definition import scenario


def _files(job: Job) -> Iterator[tuple[Path, int]]:
    """Each file with its open folder, so that no link can lead us to delete anything elsewhere."""
    with contextlib.suppress(OSError):
        for name, subfolders, files, folder in os.fwalk(job.folder):
            # $TMPDIR does not count: on a cluster, each machine has its own.
            subfolders[:] = [inner for inner in subfolders if inner != TEMPORARY]
            for file in sorted(files):
                yield Path(name, file), folder


@scenario("faults", rules=[11, 2], sees_output=False)
async def lost_files(job: Job) -> None:
    """What one map task left is deleted. The job may fail, but must not seem to succeed."""
    job.start(maps=2, reducers=2, timeouts_expire=True)
    inputs = {path for path, _ in _files(job)}
    files: set[Path] = set()

    def look_and_deliver(_worker: Worker, reply: Message) -> None:
        files.update(path for path, _ in _files(job))
        reply.deliver()

    # What was there when the worker was given its second map is what its first one left.
    job.network.carry_reply = look_and_deliver
    mapping = job.hold("map", most=2)
    job.start_workers(1)
    (await mapping).release()
    second = await mapping.catch(2)
    job.network.carry_reply = deliver

    left = []
    for path, folder in _files(job):
        if path in files - inputs:
            left.append(path)
            with contextlib.suppress(OSError):
                os.unlink(path.name, dir_fd=folder)
    if not left:
        seen = "A map is done, but the job's folder has no new file."
        raise Failure(Cause.NO_INTERMEDIATE_FILES, seen)
    job.note_fault("the grader", f"deletes {some(path.name for path in left)}")
    job.start_workers(1)
    for actor in job.actors:
        actor.excused = True
    second.release()

    # Never finishing is allowed, so there may be no event to wait for.
    await job.until(lambda: not job.coordinator_alive or not job.output.missing(), at_most=3)
    job.note_progress()
    if job.output.difference():
        await job.until(lambda: not job.coordinator_alive, at_most=5)
    job.host.watcher.catch_up()
    if job.coordinator and job.coordinator.process.status == 0 and not job.output.complete:
        wrong = job.output.difference()
        how = wrong.seen if wrong else f"There is no {some(job.output.missing())}."
        raise Failure(Cause.FALSE_SUCCESS, f"The coordinator exits with status 0. {how}")
