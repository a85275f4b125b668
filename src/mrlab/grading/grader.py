"""Builds a submission and plays scenarios against it, side by side."""

import asyncio
import contextlib
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from mrlab.base.paths import BUILD
from mrlab.execution import sandbox
from mrlab.execution.build import Builder
from mrlab.execution.launcher import Launcher
from mrlab.execution.sanitizers import Sanitizers
from mrlab.execution.submission import Submission
from mrlab.grading.examiner import Examiner
from mrlab.grading.players import Host
from mrlab.grading.results import Result
from mrlab.grading.slips import SlipFinder
from mrlab.harness.live.inotify import FolderWatcher
from mrlab.scenarios.definition import Scenario

KEPT = BUILD / "failed"
BEFORE_SANITIZERS = ("wc", "crash")


class Grader:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.scratch = host.scratch
        self.builder = Builder(host.launcher, host.sandbox, host.scratch)
        self.sanitizers = Sanitizers(host.launcher, host.scratch, self.builder.canary)
        self.keep_in: Path | None = KEPT
        self.finds_slips = False  # That takes seconds, so it is only for a student who waits.

    @contextlib.asynccontextmanager
    async def examining(self, submission: Submission) -> AsyncIterator[Examiner]:
        examiner = Examiner(self.host, self.builder, submission, self.keep_in)
        try:
            yield examiner
        finally:
            await examiner.close()

    async def grade(
        self,
        submission: Submission,
        tests: Sequence[Scenario],
        seed: int,
        force_sanitizers: bool = False,
    ) -> AsyncIterator[Result]:
        """Yields the results in the order of `tests`. Those with builds of their own run last."""
        async with self.examining(submission) as examiner:
            passed = set()
            basic_cause = None
            slips = SlipFinder(self.host, self.builder, self.sanitizers, submission)
            plain = [test for test in tests if test.flavour == "plain"]
            async for result in self._side_by_side(examiner, plain, seed):
                if basic_cause and result.status == "passed" and not result.scenario.sees_output:
                    result.status, result.skipped_because = "skipped", "It counts once wc passes."
                if result.status == "passed":
                    passed.add(result.scenario.name)
                if result.failure:
                    if result.scenario.name == "wc":
                        basic_cause = result.failure.cause
                    result.basics_failed |= result.failure.cause is basic_cause
                if self.finds_slips:
                    await slips.add_to(result)
                yield result
            sanitized = [test for test in tests if test not in plain]
            needed = {test.name for test in plain if test.name in BEFORE_SANITIZERS}
            if force_sanitizers or needed <= passed:
                async for result in self._side_by_side(examiner, sanitized, seed):
                    yield result
                return
        reason = f"It runs once {' and '.join(BEFORE_SANITIZERS)} pass, or when it is named."
        for test in sanitized:
            yield Result(test, seed, "skipped", skipped_because=reason)

    async def _side_by_side(
        self, examiner: Examiner, tests: Sequence[Scenario], seed: int
    ) -> AsyncIterator[Result]:
        async def run(test: Scenario) -> Result:
            if problem := await self.sanitizers.problem(test.flavour):
                reason = f"This test is left out of the score. {problem}"
                return Result(test, seed, "skipped", skipped_because=reason, counts=False)
            return await examiner.examine(test, seed)

        running = [asyncio.create_task(run(test)) for test in tests]
        try:
            for task in running:
                yield await task
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)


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
        yield Grader(Host(launcher, watcher, scratch))
