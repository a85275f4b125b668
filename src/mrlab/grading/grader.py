"""Builds a submission and plays scenarios against it, side by side."""

import asyncio
import contextlib
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from mrlab.base import machine
from mrlab.base.causes import Cause, Failure
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD
from mrlab.execution import limits, sandbox
from mrlab.execution.build import Builder, Programs
from mrlab.execution.launcher import Launcher
from mrlab.execution.sanitizers import Sanitizers
from mrlab.execution.submission import Submission
from mrlab.grading.results import Result
from mrlab.harness import watchdog
from mrlab.harness.inotify import FolderWatcher
from mrlab.harness.job import Host, Job
from mrlab.harness.trace import Trace
from mrlab.scenarios.definition import Scenario

KEPT = BUILD / "failed"
STRETCHES = (1, 3, 9)  # A test that a slow machine may have spoilt is run again, more patiently.
TESTS_FOR_EACH_CPU = 24  # They mostly wait.
BEFORE_SANITIZERS = ("wc", "crash")


class Grader:
    def __init__(self, host: Host, scratch: Path) -> None:
        self.host = host
        self.builder = Builder(host.launcher, host.sandbox, scratch)
        self.sanitizers = Sanitizers(host.launcher, scratch, self.builder.canary)
        self.scratch = scratch
        self.keep_in: Path | None = KEPT
        at_once = min(TESTS_FOR_EACH_CPU * machine.cpus(), machine.memory() / watchdog.MOST_MEMORY)
        self._at_once = limits.tests_at_once(max(2, int(at_once)))
        self._slots = asyncio.Semaphore(self._at_once)
        self._queue = asyncio.Lock()

    async def grade(
        self,
        submission: Submission,
        tests: Sequence[Scenario],
        seed: int,
        force_sanitizers: bool = False,
    ) -> AsyncIterator[Result]:
        """Yields the results in the order of `tests`. Those with builds of their own run last."""
        await self.builder.toolchain("plain")  # So that a kit that does not build stops us here.
        passed = set()
        basic_cause = None
        plain = [test for test in tests if test.flavour == "plain"]
        async for result in self._side_by_side(submission, plain, seed):
            if basic_cause and result.status == "passed" and not result.scenario.sees_output:
                result.status, result.skipped_because = "skipped", "It counts once wc passes."
            if result.status == "passed":
                passed.add(result.scenario.name)
            if result.failure:
                if result.scenario.name == "wc":
                    basic_cause = result.failure.cause
                result.basics_failed = result.failure.cause is basic_cause
            yield result
        sanitized = [test for test in tests if test not in plain]
        if force_sanitizers or all(t.name in passed for t in plain if t.name in BEFORE_SANITIZERS):
            async for result in self._side_by_side(submission, sanitized, seed):
                yield result
        else:
            reason = f"It runs once {' and '.join(BEFORE_SANITIZERS)} pass, or when it is named."
            for test in sanitized:
                yield Result(test, seed, "skipped", skipped_because=reason)

    async def _side_by_side(
        self, submission: Submission, tests: Sequence[Scenario], seed: int
    ) -> AsyncIterator[Result]:
        builds = {
            flavour: asyncio.create_task(self.build(submission, flavour))
            for flavour in {test.flavour for test in tests}
        }

        async def run(test: Scenario) -> Result:
            try:
                programs = await builds[test.flavour]
            except Failure as failure:
                return Result(test, seed, "failed", failure=failure)
            if programs is None:
                problem = await self.sanitizers.problem(test.flavour)
                reason = f"This test is left out of the score. {problem}"
                return Result(test, seed, "skipped", skipped_because=reason, counts=False)
            result = await self._run(programs, test, seed)
            at_stub = result.failure and result.failure.cause is Cause.STUB
            if at_stub and (stub := submission.first_stub()):
                seen = f"There are stubs left. The first to fill in is {stub}."
                return replace(result, failure=Failure(Cause.STUB, seen))
            return result

        running = [asyncio.create_task(run(test)) for test in tests]
        try:
            for task in running:
                yield await task
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def build(self, submission: Submission, flavour: str) -> Programs | None:
        """Returns nothing if this host cannot run that flavour."""
        if await self.sanitizers.problem(flavour):
            return None
        return await self.builder.build(submission, flavour)

    async def _run(self, programs: Programs, test: Scenario, seed: int) -> Result:
        seconds = 0.0
        alone = False
        for stretch in STRETCHES:
            async with self._turn(alone) as home:
                rng = Random(f"{seed} {test.name}")
                sanitized = test.flavour != "plain"
                job = Job(self.host, programs, home, rng, test.rules, stretch, sanitized)
                try:
                    await job.run(test.story)
                except Failure as failure:
                    self._check_own_disk(failure)
                    if stretch == STRETCHES[-1] or not _slowness_may_explain(job, failure):
                        seconds += job.log.now()
                        kept = self._keep(job, test, failure)
                        return Result(test, seed, "failed", seconds, failure, Trace.of(job), kept)
                    job.inconclusive = True
                else:
                    # Where no timeout expires, longer ones cannot help, but a quiet machine can.
                    alone = job.inconclusive and (stretch > 1 or not job.timeouts_expire)
                seconds += job.log.now()
            if not job.inconclusive:
                break
        return Result(test, seed, "passed", seconds, trace=Trace.of(job))

    @contextlib.asynccontextmanager
    async def _turn(self, alone: bool) -> AsyncIterator[Path]:
        """Waits until a test may run, and gives it a folder."""
        async with contextlib.AsyncExitStack() as held:
            async with self._queue:
                for _ in range(self._at_once if alone else 1):
                    await held.enter_async_context(self._slots)
            home = tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True)
            yield Path(held.enter_context(home))

    def _check_own_disk(self, failure: Failure) -> None:
        if failure.cause is not Cause.LIMIT and shutil.disk_usage(self.scratch).free < 1 << 20:
            raise GraderError(f"the disk that holds {self.scratch} is full")

    def _keep(self, job: Job, test: Scenario, failure: Failure) -> Path | None:
        if self.keep_in is None:
            return None
        kept = self.keep_in / test.name
        shutil.rmtree(kept, ignore_errors=True)
        with contextlib.suppress(OSError):  # Another grader may be keeping the same test.
            kept.mkdir(parents=True, exist_ok=True)
            for actor in job.actors:
                name = actor.name.removeprefix("the ").replace(" ", "-")
                (kept / f"{name}.log").write_text(actor.process.output, encoding="utf-8")
            events = "".join(f"{event}\n" for event in job.log.events)
            (kept / "events.log").write_text(events, encoding="utf-8")
            if failure.cause is not Cause.LIMIT:
                shutil.move(job.folder, kept)
        return kept


def _slowness_may_explain(job: Job, failure: Failure) -> bool:
    """Whether a timeout expired that the scenario did not mean to."""
    if failure.cause in (Cause.STUB, Cause.LIMIT, Cause.SANITIZER, Cause.REPEATED_TOO_SOON):
        return False
    stalled = failure.cause in STALLS
    # In a stall, an attempt that was never reported is the stall itself.
    end = 0 if stalled else job.log.closed_at or 0
    outlasted = any(
        (attempt.reported_at or min(attempt.worker.ended_at or end, end)) - attempt.asked_at
        > job.task_timeout
        for attempt in job.tasks.all_attempts()
        if not attempt.disturbed
    )
    late_reply = job.stretch == 1 and job.network.slowest_answer > job.rpc_timeout / 2
    stays = failure.cause in (Cause.COORDINATOR_STAYS, Cause.WORKER_STAYS)
    return outlasted or (late_reply and not stays) or (stalled and job.clock.lost > job.clock.now)


STALLS = {
    Cause.NOT_PARALLEL,
    Cause.NEVER_DONE,
    Cause.NEVER_STARTED,
    Cause.NOT_REPEATED,
    Cause.REPEATED_WHEN_DONE,
    Cause.NO_REPLY,
    Cause.NO_CONTACT,
    Cause.WORKER_STUCK,
    Cause.COORDINATOR_STAYS,
}


@contextlib.contextmanager
def open_grader(isolation: str = "none") -> Iterator[Grader]:
    """Call inside the event loop. When the block ends, so has every process."""
    # In /tmp whatever TMPDIR says: the path of a socket must be short.
    with contextlib.ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(
            prefix="mrlab-", dir="/tmp", ignore_cleanup_errors=True
        )
        scratch = Path(stack.enter_context(folder)).resolve()
        box = sandbox.choose(isolation, scratch)
        if box.caveat:
            print(box.caveat, file=sys.stderr)
        launcher = stack.enter_context(Launcher(box))
        watcher = stack.enter_context(contextlib.closing(FolderWatcher()))
        yield Grader(Host(launcher, box, watcher), scratch)
