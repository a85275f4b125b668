"""Notices that a real job is stuck, and finds the student's line when a job has gone wrong."""

import asyncio
import contextlib
import os
import signal
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path

from mrlab import scenarios
from mrlab.base import machine
from mrlab.base.causes import Cause
from mrlab.execution.build import Programs
from mrlab.execution.launcher import Process
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.grading import second_look, stacks
from mrlab.grading.clues import Clue
from mrlab.grading.grader import Grader
from mrlab.grading.results import Result
from mrlab.grading.second_look import Tool
from mrlab.harness import limits
from mrlab.harness.actors import Actor, Task
from mrlab.harness.events import APP_STEPS, STEPS, Event
from mrlab.harness.job import Job
from mrlab.harness.live.world import LiveWorld
from mrlab.report import console
from mrlab.student.job.plan import Plan, stand_in

QUIET_SECONDS = 3  # Without a new task. Then the simulator is asked whether a job can end at all.
BUSY_SECONDS = 5  # Of processor time without a step, and as many more as the input has megabytes.
MOST_MEMORY = 0.75  # Of the machine's.
RERUN_SECONDS = 30
NEVER_ENDS = (
    *(Cause.ENDLESS_LOOP, Cause.LIMIT, Cause.NEVER_DONE, Cause.NEVER_STARTED, Cause.NO_CONTACT),
    *(Cause.NO_REPLY, Cause.WORKER_STUCK, Cause.COORDINATOR_STAYS, Cause.GAVE_UP, Cause.CRASH),
)


class Watcher:
    """Looks after one job. Give it each event."""

    def __init__(
        self, grader: Grader, work: Submission, programs: Programs, plan: Plan, job: Job
    ) -> None:
        assert isinstance(job.world, LiveWorld)
        self.reason_to_stop = ""
        self.suspect = "coordinator"
        self._grader, self._work, self._programs, self._plan = grader, work, programs, plan
        self._job, self._folder, self._processes = job, job.world.folder, job.world.processes
        self._moved: set[int] = set()
        self._small_job: asyncio.Future[Result] | None = None

    def note(self, event: Event) -> None:
        if event.kind in STEPS or event.kind == "request":
            self._moved.add(event.process)
        elif event.kind == "reply":
            self._moved.add(self._job.coordinator.number)

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        watch = asyncio.ensure_future(self._watch())
        try:
            yield
        finally:
            watch.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await watch

    async def aclose(self) -> None:
        if self._small_job:
            self._small_job.cancel()
            await asyncio.gather(self._small_job, return_exceptions=True)

    async def explain(self) -> bool:
        """Call it when the job is over. Returns whether a command for gdb is still needed."""
        clue, crashed = None, False
        for actor in sorted(self._job.history.actors, key=lambda actor: actor.is_worker):
            process = self._processes[actor.number]
            failed = bool(actor.status) and not process.killed
            if clue := await self._place(actor, failed):
                self.suspect = "worker" if actor.is_worker else "coordinator"
                crashed = failed and (actor.status or 0) < 0
                break
        if not clue and self._job.coordinator.status and not self._job.history.listening:
            return False  # It has refused its arguments, before any code of the student's ran.
        if crashed:
            clue = await self._look_again() or clue
        elif (result := await self._start_small_job()).failure:
            console.say("A small job in the simulator fails too:")
            console.Narrator("").result(result)
            return False
        elif not self.reason_to_stop and not self._app_failed():
            clue = await self._look_again() or clue
        if clue:
            console.say(f"In the {self.suspect}:\n{clue.text}", "bold")
        if clue and clue.advice:
            console.say(clue.advice, "cyan")
        return True

    def _app_failed(self) -> bool:
        """The app has refused an input, or has ended the process on purpose."""
        return any(
            w.status == 1 and w.steps and w.steps[-1].kind in APP_STEPS for w in self._job.workers
        )

    async def _watch(self) -> None:
        files = (self._folder / name for name in self._plan.files)
        budget = BUSY_SECONDS + sum(f.stat().st_size for f in files if f.is_file()) / limits.MIB
        at_last_step: dict[int, float] = {}
        told: set[Actor] = set()
        tasks, quiet_since = 0, time.monotonic()
        while not self.reason_to_stop:
            await asyncio.sleep(0.2)
            moved, self._moved = self._moved, set()
            alive = [actor for actor in self._job.history.actors if actor.alive]
            usages = {actor: stacks.usage(self._processes[actor.number]) for actor in alive}
            if sum(used.memory for used in usages.values()) > MOST_MEMORY * machine.memory():
                largest = max(usages, key=lambda actor: usages[actor].memory)
                await self._stop(largest, "is about to use up this machine's memory")
            for actor, used in usages.items():
                if actor.number in moved:
                    at_last_step[actor.number] = used.seconds
                # A step may take longer the more work there has been, as in sorting it all.
                busy = used.seconds - at_last_step.get(actor.number, 0)
                if busy > budget + 5 * sum(at_last_step.values()) and actor not in told:
                    told.add(actor)
                    await self._busy(actor, f"has computed for {busy:.0f} s without a step")
            if task := self._fatal_task():
                self.reason_to_stop = f"Two workers have died in {task}, and so would the next."
            if (begun := sum(map(bool, self._job.tasks.attempts.values()))) > tasks:
                tasks, quiet_since = begun, time.monotonic()
            if time.monotonic() - quiet_since > QUIET_SECONDS + self._waiting_for_timeout():
                small = self._start_small_job()
                failure = small.result().failure if small.done() else None
                if failure and (failure.cause in NEVER_ENDS or failure.is_slip):
                    self.reason_to_stop = "The job makes no progress."

    def _fatal_task(self) -> Task | None:
        """Only a crash or an exception counts. The app `crash` ends workers in another way."""
        deaths = Counter(
            worker.latest.task
            for worker in self._job.workers
            if worker.status and worker.latest and not worker.killed
            if stacks.last_stack(self._processes[worker.number].output)
        )
        return next((task for task, count in deaths.items() if count > 1), None)

    def _waiting_for_timeout(self) -> float:
        return self._plan.task_timeout if any(w.killed for w in self._job.workers) else 0

    async def _stop(self, actor: Actor, deed: str) -> None:
        await stacks.await_stack(self._processes[actor.number], self._program(actor))
        self.reason_to_stop = f"Stopped, because {actor.name} {deed}."

    async def _busy(self, actor: Actor, deed: str) -> None:
        if not actor.steps or actor.steps[-1].kind not in ("map", "reduce"):
            return await self._stop(actor, deed)
        # The time may be the app's, and an app may take as long as it likes.
        await stacks.await_stack(self._processes[actor.number], self._program(actor))
        clue = await self._place(actor, failed=False)
        place = "".join(clue.text.splitlines(keepends=True)[1:]) if clue else ""
        console.say(f"Note: {actor.name} {deed}. Ctrl-C ends the job.\n{place}".strip(), "yellow")
        return None

    def _program(self, actor: Actor) -> Path:
        return self._programs.worker if actor.is_worker else self._programs.coordinator

    async def _place(self, actor: Actor, failed: bool) -> Clue | None:
        printed = self._processes[actor.number].output
        return await stacks.explain(
            self._grader.host, self._program(actor), self._work, printed, failed
        )

    def _start_small_job(self) -> "asyncio.Future[Result]":
        async def play() -> Result:
            # Outside the group `classic`, a test that passes is not run live as well.
            test = replace(scenarios.select(["wc"])[0], group="basics")
            (result,) = [r async for r in self._grader.grade(self._work, [test], self._plan.seed)]
            return result

        self._small_job = self._small_job or asyncio.ensure_future(play())
        return self._small_job

    async def _look_again(self) -> Clue | None:
        tools = [second_look.SANITIZERS, *second_look.valgrind()]
        return await second_look.look(self._rerun, tools, self._work, self._grader.sanitizers)

    async def _rerun(self, tool: Tool) -> list[str]:
        """Runs the same job in a stand-in folder, until one of its processes ends."""
        programs = await self._grader.builder.build(self._work, tool.flavour)
        there = stand_in(self._folder, self._plan, self._grader.scratch)
        access = Access([there], environment=dict(limits.SANITIZER_OPTIONS), inherits=True)
        commands = [self._plan.coordinator(programs.coordinator)]
        commands += [[str(programs.worker), str(self._plan.app)]] * min(self._plan.workers, 2)
        running = [self._grader.host.launcher.start([*tool.words, *c], access) for c in commands]
        try:
            endings = [process.exited for process in running]
            await asyncio.wait(endings, timeout=RERUN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait(endings, timeout=0.5)  # A report may still be on its way.
        finally:
            await end(running)
        return [process.output for process in running]


async def end(processes: Sequence[Process]) -> None:
    """The first is the coordinator. SIGTERM lets it remove its folder."""
    for coordinator in processes[:1]:
        if coordinator.status is None:
            coordinator.killed = True
            os.kill(coordinator.pid, signal.SIGTERM)
            await asyncio.wait([coordinator.exited], timeout=2)
    for process in processes:
        process.kill()
        await process.wait()
