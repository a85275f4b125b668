"""Has CMake and Ninja build the parts of the kit that are asked for, and no others."""

import asyncio
import fcntl
import re
from pathlib import Path

from mrlab.base import machine
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, ROOT
from mrlab.base.text import excerpt
from mrlab.execution.launcher import Launcher


class KitBuild:
    """A build folder whose targets are up to date already, because Ninja itself has started us."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    async def make(self, *targets: str) -> None:
        """Brings targets up to date. Raises a GraderError if they do not build."""


class KitBuildOnDemand(KitBuild):
    def __init__(self, launcher: Launcher) -> None:
        super().__init__(BUILD)
        self._launcher = launcher
        self._made: set[str] = set()

    async def make(self, *targets: str) -> None:
        if self._made.issuperset(targets):
            return
        BUILD.mkdir(exist_ok=True)
        with (BUILD / "grader.lock").open("w") as lock:
            while not _try_lock(lock.fileno()):  # One Ninja at a time, also among graders.
                await asyncio.sleep(0.01)
            if self._made.issuperset(targets):
                return
            if not (BUILD / "build.ninja").exists():
                await self._run("make", "--silent", "build/build.ninja")
            await self._run("ninja", "-C", "build", f"-j{machine.compilers_at_once()}", *targets)
            self._made.update([*targets, "build.ninja"])

    async def _run(self, *command: str) -> None:
        tool = await self._launcher.run(command, ROOT)
        if tool.status != 0:
            lines = re.sub(r"(?m)^make(\[\d+\])?: \*\*\*.*\n", "", tool.output).splitlines()
            if len(lines) == 1:
                raise GraderError(lines[0])
            raise GraderError(f"the kit itself does not build:\n{excerpt(lines[-30:])}")


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
