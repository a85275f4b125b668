"""Builds the kit with CMake, then a submission against it.

Nothing of a submission is run to build it. Objects and programs are kept under a hash of all that
went into them, so only what changed is compiled, whichever folder it came from.
"""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
import resource
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mrlab import machine
from mrlab.causes import Cause, Failure, GraderError
from mrlab.launcher import Launcher
from mrlab.paths import BUILD, ROOT
from mrlab.submission import Submission
from mrlab.text import excerpt

CACHE = BUILD / "graded"
CACHE_SECONDS = 3 * 24 * 3600
COMPILER_LIMITS = {resource.RLIMIT_AS: 4 << 30, resource.RLIMIT_CPU: 120}


@dataclass(frozen=True)
class Programs:
    coordinator: Path
    worker: Path


@dataclass(frozen=True)
class Toolchain:
    """How to compile and link in one flavour, as CMake found it."""

    compiler: list[str]
    mains: dict[str, str]
    libraries: list[str]
    link_flags: list[str]
    compile_key: str  # Changes with the flags and the kit's headers.

    @staticmethod
    def read(flavour: str) -> "Toolchain":
        text = (BUILD / "grader" / f"{flavour}.toolchain").read_text()
        lines = (line.partition("=") for line in text.splitlines())
        lists = {key: [item for item in value.split(";") if item] for key, _, value in lines}
        includes = [path for path in lists["includes"] if path not in lists["system_includes"]]
        compiler = [
            *lists["compiler"],
            *(f"-D{name}" for name in lists["defines"]),
            *(f"-I{path}" for path in (".", "mr", *dict.fromkeys(includes))),
        ]
        headers = sorted((ROOT / "src" / "kit").rglob("*.h"))
        shared_folders = {str(Path(path).parent) for path in lists["shared"] if ".so" in path}
        return Toolchain(
            compiler,
            {name: lists[name][0] for name in ("mrcoordinator", "mrworker")},
            [*lists["libraries"], *lists["shared"]],
            [
                *lists["link_flags"],
                *(f"-Wl,-L,{path},-rpath,{path}" for path in sorted(shared_folders)),
            ],
            _digest([*compiler, *(header.read_bytes() for header in headers)]),
        )


class Builder:
    def __init__(self, launcher: Launcher) -> None:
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
            return Toolchain.read(flavour)

        if flavour not in self._toolchains:
            self._toolchains[flavour] = asyncio.create_task(prepare())
        return await self._toolchains[flavour]

    async def can_run(self, flavour: str) -> bool:
        """Whether this host can build and run programs under that sanitizer."""
        try:
            await self.toolchain(flavour)
        except GraderError:
            return False
        canary = await self._launcher.run([BUILD / "grader" / f"canary_{flavour}"], BUILD)
        return canary.status == 0

    async def build(self, submission: Submission, flavour: str = "plain") -> Programs:
        """Raises a Failure if the submission does not compile."""
        tools = await self.toolchain(flavour)
        mains = {program: [main] for program, main in tools.mains.items()}
        return Programs(*await self._build(submission, tools, mains))

    async def build_with_gtest(self, submission: Submission, optimise: bool) -> Path:
        """For a submission that has been given tests, and their main function."""
        tools = await self.toolchain("plain")
        tools = replace(tools, link_flags=[*tools.link_flags, "-lgtest"])
        if optimise:
            tools = replace(
                tools, compiler=[*tools.compiler, "-O1"], compile_key=f"{tools.compile_key} -O1"
            )
        (program,) = await self._build(submission, tools, {"checkpoints": []})
        return program

    async def _build(
        self, submission: Submission, tools: Toolchain, programs: Mapping[str, list[str]]
    ) -> list[Path]:
        """Links each program from the submission's objects and those listed for it."""
        if not submission.sources:
            raise Failure(Cause.COMPILE_ERROR, f"There is no .cc file in {submission.name}.")
        headers = sorted(item for item in submission.files.items() if not item[0].endswith(".cc"))
        common = _digest([tools.compile_key, *(_digest(header) for header in headers)])

        with tempfile.TemporaryDirectory(dir=CACHE) as stage:
            # As mr/, first on the include path: "mr/rpc.h" must not find the skeleton's.
            for name, contents in submission.files.items():
                (Path(stage) / "mr" / name).parent.mkdir(parents=True, exist_ok=True)
                (Path(stage) / "mr" / name).write_bytes(contents)

            def produce(
                file: str, key: Iterable[str | bytes], command: list[str]
            ) -> "asyncio.Task[Path]":
                name = _digest(key)
                if name not in self._products:
                    work = self._produce(CACHE / name / file, command, Path(stage), submission)
                    self._products[name] = asyncio.create_task(work)
                return self._products[name]

            objects = await _all(
                produce(
                    "object.o",
                    [common, name, submission.files[name]],
                    [*tools.compiler, "-c", f"mr/{name}"],
                )
                for name in submission.sources
            )
            links = []
            for program, own_objects in programs.items():
                files = [*own_objects, *tools.libraries]
                command = [*tools.compiler, *map(str, objects), *files, *tools.link_flags]
                stamps = [str(Path(file).stat().st_mtime_ns) for file in files]
                links.append(produce(program, [*command, *stamps], command))
            return await _all(links)

    async def _produce(
        self, product: Path, command: list[str], stage: Path, submission: Submission
    ) -> Path:
        if not product.exists():
            async with self._slots:
                tool = await self._launcher.run(
                    [*command, "-o", product.parent.name], stage, COMPILER_LIMITS
                )
            if tool.status != 0:
                raise _compiler_failure(tool.output, submission)
            product.parent.mkdir(exist_ok=True)
            (stage / product.parent.name).rename(product)
        os.utime(product.parent)
        return product


async def _all(tasks: Iterable["asyncio.Task[Path]"]) -> list[Path]:
    """Lets every task end, then raises the error of the first that failed."""
    started = list(tasks)
    await asyncio.gather(*started, return_exceptions=True)
    return [task.result() for task in started]


def _compiler_failure(output: str, submission: Submission) -> Exception:
    lines = re.sub(r"(?<![\w/])mr/", lambda _: f"{submission.name}/", output).splitlines()
    # The tool's own last words, not a line of source that it quotes.
    if any(re.match(r"\S.*(No space left on device|Killed signal)", line) for line in lines[-4:]):
        return GraderError(f"this machine ran out of disk or memory:\n{excerpt(lines[-4:])}")
    errors = [at for at, line in enumerate(lines) if re.search(r"error|undefined|multiple", line)]
    start = max(0, errors[0] - 3) if errors else 0
    seen = f"{submission.name} does not compile."
    return Failure(Cause.COMPILE_ERROR, seen, excerpt(lines[start : start + 25]))


def _digest(parts: Iterable[str | bytes]) -> str:
    digests: Sequence[bytes] = [hashlib.sha256(os.fsencode(part)).digest() for part in parts]
    return hashlib.sha256(b"".join(digests)).hexdigest()[:32]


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
