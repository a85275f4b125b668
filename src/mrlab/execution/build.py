"""Builds the kit with CMake, then a submission against it.

Nothing of a submission is run to build it. Objects and programs are kept under a hash of all that
went into them, so only what changed is compiled, whichever folder it came from.
"""

import asyncio
import contextlib
import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mrlab.base import machine
from mrlab.base.causes import Cause, Failure
from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, KIT, ROOT
from mrlab.base.text import excerpt
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Access, Sandbox
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import Toolchain, toolchain_environment

CACHE = BUILD / "graded"
CACHE_SECONDS = 3 * 24 * 3600
COMPILER_LIMITS = {"as": 4 << 30, "cpu": 120, "fsize": 256 << 20}


@dataclass(frozen=True)
class Programs:
    coordinator: Path
    worker: Path


class Builder:
    def __init__(self, launcher: Launcher, sandbox: Sandbox, scratch: Path) -> None:
        self._sandbox = sandbox
        self._scratch = scratch
        self._launcher = launcher
        self._at_once = machine.compilers_at_once()
        self._slots = asyncio.Semaphore(self._at_once)
        self._toolchains: dict[str, asyncio.Task[Toolchain]] = {}
        self._products: dict[str, asyncio.Task[Path]] = {}
        CACHE.mkdir(parents=True, exist_ok=True)
        _forget_old_products()

    async def make(self, *targets: str) -> None:
        """Brings targets of the kit up to date."""
        with (BUILD / "grader.lock").open("w") as lock:
            while not _try_lock(lock.fileno()):  # Another grader is building.
                await asyncio.sleep(0.02)
            commands = [["ninja", "-C", "build", f"-j{self._at_once}", *targets]]
            if not (BUILD / "build.ninja").exists():
                commands.insert(0, ["make", "build/build.ninja"])
            for command in commands:
                tool = await self._launcher.run(command, ROOT)
                if tool.status != 0:
                    tail = excerpt(tool.output.splitlines()[-30:])
                    raise GraderError(f"the kit itself does not build:\n{tail}")

    async def toolchain(self, flavour: str) -> Toolchain:
        async def prepare() -> Toolchain:
            await self.make(f"grader_{flavour}")
            tools = Toolchain.read(flavour)
            await self._show(tools.folders)
            return tools

        if flavour not in self._toolchains:
            self._toolchains[flavour] = asyncio.create_task(prepare())
        return await self._toolchains[flavour]

    async def _show(self, folders: list[Path]) -> None:
        """A compiler that missed one would quietly use another version, and fail right code."""
        for folder in folders:
            self._sandbox.show(folder)
        with tempfile.TemporaryDirectory(dir=self._scratch) as empty:
            look = await self._launcher.run(
                ["/bin/ls", "-dL", *(f"{f}/." for f in folders)], Access([Path(empty)])
            )
        if look.status != 0:
            problem = look.output.splitlines()[0]
            raise GraderError(f"the sandbox cannot read the libraries that the kit uses: {problem}")

    async def build(self, submission: Submission, flavour: str = "plain") -> Programs:
        """Raises a Failure if the submission does not compile."""
        tools = await self.toolchain(flavour)
        mains = {program: [main] for program, main in tools.mains.items()}
        return Programs(*await self._build(submission, tools, mains))

    async def build_with_gtest(self, submission: Submission, optimised: Collection[str]) -> Path:
        """For a submission that has been given tests, and their main function."""
        tools = await self.toolchain("plain")
        tools = replace(tools, link_flags=[*tools.link_flags, "-lgtest"])
        (program,) = await self._build(submission, tools, {"checkpoints": []}, optimised)
        return program

    async def _build(
        self,
        submission: Submission,
        tools: Toolchain,
        programs: Mapping[str, list[str]],
        optimised: Collection[str] = (),
    ) -> list[Path]:
        """Links each program from the submission's objects and those listed for it."""
        if submission.refusal:
            raise Failure(Cause.REFUSED, f"The submission is refused. {submission.refusal}")
        if not submission.sources:
            raise Failure(Cause.COMPILE_ERROR, f"There is no .cc file in {submission.name}.")
        headers = sorted(item for item in submission.files.items() if not item[0].endswith(".cc"))
        # What compiles outside a sandbox may have included a file that it cannot see inside.
        common = digest([self._sandbox.name, tools.compile_key, *map(digest, headers)])

        def produce(
            file: str, key: list[str | bytes], command: list[str | Path]
        ) -> "asyncio.Task[Path]":
            name = digest(key)[:32]
            if name not in self._products:
                work = self._produce(CACHE / name / file, command, submission)
                self._products[name] = asyncio.create_task(work)
            return self._products[name]

        def compile_one(name: str) -> "asyncio.Task[Path]":
            flags = ["-O1"] if name in optimised else []
            key: list[str | bytes] = [common, name, submission.files[name], *flags]
            return produce("object.o", key, [*tools.compiler, *flags, "-c", f"mr/{name}"])

        objects = await _all(map(compile_one, submission.sources))
        links = []
        for program, own_objects in programs.items():
            files = [Path(file) for file in (*own_objects, *tools.libraries)]
            stamps = [str(file.stat().st_mtime_ns) for file in files]
            command: list[str | Path] = [*tools.compiler, *objects, *files, *tools.link_flags]
            links.append(produce(program, [*map(str, command), *stamps], command))
        return await _all(links)

    async def _produce(
        self, product: Path, command: list[str | Path], submission: Submission
    ) -> Path:
        """The compiler sees the submission, the kit's headers, and each Path in its command."""
        if not product.exists():
            async with self._slots:
                with tempfile.TemporaryDirectory(dir=self._scratch) as name:
                    stage = Path(name)
                    submission.unpack(stage / "mr")
                    shutil.copytree(
                        KIT, stage / "kit", ignore=shutil.ignore_patterns("*.cc", "testing")
                    )
                    words = [
                        self._sandbox.expose(w)
                        if isinstance(w, Path) and w.is_relative_to(ROOT)
                        else w
                        for w in command
                    ]
                    inputs = [word for word in words if isinstance(word, Path)]
                    access = Access(
                        [stage], inputs, environment={**toolchain_environment(), "TMPDIR": name}
                    )
                    tool = await self._launcher.run(
                        [*words, "-o", "product"], access, COMPILER_LIMITS, 300
                    )
                    if tool.status != 0:
                        raise _compiler_failure(tool.output, submission)
                    product.parent.mkdir(exist_ok=True)
                    copy = shutil.copy(stage / "product", product.with_suffix(f".{os.getpid()}"))
                    Path(copy).rename(product)
        os.utime(product.parent)
        return product


async def _all(tasks: Iterable["asyncio.Task[Path]"]) -> list[Path]:
    """Lets every task end, then raises the error of the first that failed."""
    started = list(tasks)
    await asyncio.gather(*started, return_exceptions=True)
    return [task.result() for task in started]


def _compiler_failure(output: str, submission: Submission) -> Exception:
    lines = re.sub(r"(?<![\w/])mr/", lambda _: f"{submission.name}/", output).splitlines()
    # The tool's own words, and not a message about a line of source, which a submission can choose.
    trouble = r"[\w/+.-]+: (?:fatal error: Killed signal|.*No space left on device)"
    if shutil.disk_usage("/tmp").free < 1 << 20 or any(
        re.match(trouble, line) for line in lines[-3:]
    ):
        return GraderError(f"this machine ran out of disk or memory:\n{excerpt(lines[-4:])}")
    errors = [at for at, line in enumerate(lines) if re.search(r"error|undefined|multiple", line)]
    start = max(0, errors[0] - 3) if errors else 0
    seen = f"{submission.name} does not compile."
    return Failure(Cause.COMPILE_ERROR, seen, excerpt(lines[start : start + 25]))


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _forget_old_products() -> None:
    for product in CACHE.iterdir():
        with contextlib.suppress(FileNotFoundError):  # Another grader was quicker.
            if product.stat().st_mtime < time.time() - CACHE_SECONDS:
                shutil.rmtree(product)
