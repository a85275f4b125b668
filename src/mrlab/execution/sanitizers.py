"""Finds out whether this host can run programs under a sanitizer, before any submission does."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from mrlab.base import machine
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD
from mrlab.execution import limits
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Access
from mrlab.execution.toolchain import toolchain_environment

SECONDS = 20
MOST_OUTPUT = 16 << 10  # A sanitizer that cannot start may print one line for ever.
# With random addresses, ASan fails one start in five on some hosts. One trial would miss that.
TRIALS_WITH_RANDOM_ADDRESSES = 30


class Sanitizers:
    """Tries the canary, an empty program of the kit's. So no submission can change the answer."""

    def __init__(
        self, launcher: Launcher, scratch: Path, build_kit: Callable[[str], Awaitable[object]]
    ) -> None:
        self._launcher = launcher
        self._scratch = scratch
        self._build_kit = build_kit
        self._problems: dict[str, asyncio.Task[str]] = {}

    async def problem(self, flavour: str) -> str:
        """Says why that flavour of build cannot run here. It is empty if it can."""
        if flavour == "plain":
            return ""
        if flavour not in self._problems:
            self._problems[flavour] = asyncio.create_task(self._find_problem(flavour))
        return await self._problems[flavour]

    async def require(self, flavours: Iterable[str], advice: str = "") -> None:
        """Raises unless all of them can run here."""
        for flavour in sorted(set(flavours)):
            if problem := await self.problem(flavour):
                raise GraderError(f"{problem}\n{advice}".strip())

    async def _find_problem(self, flavour: str) -> str:
        try:
            await self._build_kit(flavour)
        except GraderError as error:
            return f"This host cannot run {flavour}, since with it {error}"
        canary = BUILD / "grader" / f"canary_{flavour}"
        problem = await try_canary(self._launcher, canary, self._scratch)
        return problem and f"This host cannot run {flavour}: {problem}"


async def try_canary(launcher: Launcher, program: Path, scratch: Path) -> str:
    """Runs it in the sandbox. Returns what went wrong and the likely cause, or nothing."""
    canary = launcher.sandbox.expose(program)
    random_addresses = machine.addresses_are_random()
    environment = {**toolchain_environment(), "ASAN_OPTIONS": "detect_leaks=0"}
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        access = Access([Path(folder)], [canary], environment)
        for _ in range(TRIALS_WITH_RANDOM_ADDRESSES if random_addresses else 1):
            run = await launcher.run([canary], access, seconds=SECONDS, most_output=MOST_OUTPUT)
            if run.status != 0:
                break
        else:
            return ""
    said = run.output.strip().partition("\n")[0][:200]
    ending = "does not end" if run.killed else f"ends with status {run.status}"
    problem = f"an empty program {ending}{f' ({said})' if said else ''}."
    if limit := limits.on_addresses():
        return f"{problem} Sanitizers cannot start under {limit}."
    if random_addresses:
        return f"{problem} Address randomisation may be why: try `sysctl vm.mmap_rnd_bits=28`."
    return problem
