"""Watches a job's exits, output files, progress and limits while its scenario plays."""

import asyncio
from typing import TYPE_CHECKING

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import printable
from mrlab.harness import exits, hangs, inotify, watchdog
from mrlab.harness.actors import Actor
from mrlab.harness.output import PREFIX

if TYPE_CHECKING:
    from mrlab.harness.job import Job

GRACE = 5.5  # The 5 s of rules 4, 5, 6 and 12, and a little for us to see that they were kept.
START_UP = 10.0  # More, for a worker that has yet to make its first call.
INQUEST = (
    2.0  # A worker that leaves early may have been sent away by a coordinator that is leaving.
)


class Referee:
    def __init__(self, job: "Job") -> None:
        self.unjudged: set[Actor] = set()  # Those still running, or whose exit is in question.
        self.progress_at = 0.0
        self._job = job
        self._appeared: set[str] = set()
        self._seen_wrong: set[str] = set()

    async def follow(self, actor: Actor) -> None:
        job = self._job
        status = await actor.process.wait()
        actor.ended_at = job.log.now()
        job.host.watcher.catch_up()
        if not actor.killed:
            job.log.add(actor.name, "exit", exits.manner(status))
            job.changed()
            if job.supervised and (failure := exits.judge(job, actor, status)):
                if failure.cause is Cause.WORKER_LEFT_EARLY:
                    job.note_progress()
                    await job.until(lambda: job.coordinator not in self.unjudged, at_most=INQUEST)
                raise failure
        self.unjudged.remove(actor)
        job.changed()

    def file_changed(self, name: str, happened: int) -> None:
        job = self._job
        if not name.startswith(PREFIX):
            return
        job.output.refresh(name)
        if happened & (inotify.CREATE | inotify.MOVED_TO) and name in job.output.names:
            job.log.add(name, "output", "appears")
            if name not in self._appeared:
                self._appeared.add(name)
                job.note_progress()
        if job.judges(8) and (failure := self._judge_sight_of(name, happened)):
            job.decide(failure)
        job.changed()

    def _judge_sight_of(self, name: str, happened: int) -> Failure | None:
        job = self._job
        if name not in job.output.names:
            seen = f"A file called {printable(name)} appears in the job's folder."
            return Failure(Cause.STRAY_OUTPUT, seen)
        if happened & inotify.MODIFY:
            return Failure(Cause.PARTIAL_OUTPUT, f"{name} is being written under that very name.")
        wrong = job.output.difference([name]) if happened & inotify.MOVED_TO else None
        for worker in job.workers:
            if wrong and worker.doomed and worker.latest and worker.latest.task.phase == "reduce":
                seen = f"{name} is committed with what {worker.name} had written when it died."
                return Failure(Cause.SHARED_TEMPORARY, seen)
        if wrong:
            self._seen_wrong.add(name)  # If it stays so, the comparison at the end will say how.
        elif name in self._seen_wrong and job.output.is_right(name):
            return Failure(Cause.PARTIAL_OUTPUT, f"{name} was incomplete, until it was replaced.")
        return None

    async def keep_time(self, most_memory: int) -> None:
        job = self._job
        while True:
            await asyncio.sleep(watchdog.TICK)
            job.clock.tick(pid for actor in job.actors if actor.alive for pid in job.pids_of(actor))
            job.changed()
            if not job.supervised:
                continue
            members = job.host.census.members(job.actors, job.home, watchdog.CENSUS_INTERVAL)
            watchdog.check_limits(job.actors, members, job.home, most_memory)

            patience = GRACE + (job.task_timeout if job.timeouts_expire else 0)
            if any(worker.alive and not worker.requests for worker in job.workers):
                patience += START_UP
            if job.clock.now - self.progress_at > patience:
                for name in job.output.names:
                    job.output.refresh(name)
                raise hangs.explain(job, patience)
