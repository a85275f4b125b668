"""Builds a submission into programs. `make` and the grader both come here, so they always agree.

submission.py says which files count. main/submission.cmake gives the flags, and each call of
mrlab_program in a CMakeLists.txt describes one program.
"""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from mrlab.base.causes import Cause, Failure
from mrlab.base.errors import GraderError
from mrlab.execution import diagnostics
from mrlab.execution.cache import Cache
from mrlab.execution.compiler import Compiled, Compiler
from mrlab.execution.kit_build import KitBuild, KitBuildOnDemand
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Access, Sandbox
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import LinkCommand, Toolchain

T = TypeVar("T")


@dataclass(frozen=True)
class Programs:
    coordinator: Path
    worker: Path


@dataclass(frozen=True)
class Additions:
    """Sources of ours that include the submission's headers, and so are compiled with it."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    # For the sources that must run fast, ours or the submission's: a flag such as -O2.
    optimised: Mapping[str, str] = field(default_factory=dict)
    sanitized: bool = True  # If not, every flavour shares their plain objects, which saves seconds.


class Builder:
    """Builds each thing when it is first asked for. Programs last as long as `scratch` does."""

    def __init__(
        self, launcher: Launcher, sandbox: Sandbox, scratch: Path, kit: KitBuild | None = None
    ) -> None:
        self._sandbox = sandbox
        self._scratch = scratch
        self._launcher = launcher
        self._kit = kit or KitBuildOnDemand(launcher)
        cache = Cache(self._kit.folder / "grader" / "cache")
        self._compiler = Compiler(launcher, sandbox, scratch, cache)
        self._started: dict[Hashable, asyncio.Future[Any]] = {}
        self._left_out: dict[str, set[str]] = {}  # By the submission's digest.

    async def make(self, *targets: str) -> None:
        """Brings targets of the kit up to date."""
        await self._kit.make(*targets)

    async def toolchain(self, flavour: str) -> Toolchain:
        async def prepare() -> Toolchain:
            await self.make("build.ninja")
            tools = Toolchain.read(self._kit.folder, flavour)
            await self._show(tools.folders)
            return tools

        return await self._once(flavour, prepare)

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

    async def canary(self, flavour: str) -> None:
        """Builds the empty program that shows whether a sanitizer can run."""
        await self.make(f"canary_{flavour}")
        await self.toolchain(flavour)

    async def build(
        self, submission: Submission, flavour: str = "plain", additions: Additions | None = None
    ) -> Programs:
        """Links the two real programs, and builds the apps that the grader runs them with."""
        names = ("mrcoordinator", "mrworker")
        await self.make("grader_apps", *(f"link_{name}_{flavour}" for name in names))
        linking = (self.program(submission, name, flavour, additions) for name in names)
        return Programs(*await _all(linking))

    async def program(
        self,
        submission: Submission,
        name: str,
        flavour: str = "plain",
        additions: Additions | None = None,
    ) -> Path:
        """Links the program `name` of mrlab_program. Raises a Failure if that does not build."""
        if submission.refusal:
            raise Failure(Cause.REFUSED, f"The submission is refused. {submission.refusal}")
        if not submission.sources:
            seen = f"There is no .cc or .cpp file in {submission.name}."
            raise Failure(Cause.COMPILE_ERROR, seen)
        target = f"link_{name}_{flavour}"
        added = additions or Additions()
        whole = replace(submission, files={**submission.files, **added.files})

        async def link() -> Path:
            await self.make(target)
            plain = set() if added.sanitized else set(added.files)
            if plain:
                await self.make("compile_plain")
            # The linker keeps the first copy of a template, and that should be a sanitized one.
            sources = sorted(whole.sources, key=lambda source: source in plain)
            compiled = await _all(
                self._compile(
                    whole if source in added.files else submission,
                    source,
                    "plain" if source in plain else flavour,
                    added.optimised.get(source, ""),
                )
                for source in sources
            )
            how = LinkCommand.read(self._kit.folder, target)
            contents = await self._link(whole, dict(zip(sources, compiled, strict=True)), how)
            file = Path(tempfile.mkdtemp(dir=self._scratch), name)
            file.write_bytes(contents)
            file.chmod(0o755)
            return file

        key = (target, whole.name, whole.origin, whole.digest, *added.optimised.items())
        return await self._once(key, link)

    async def warnings(self, submission: Submission, optimise: str = "") -> str:
        """What the compiler says about the files that compile, with the student's own paths."""
        await self.make("compile_plain")
        parts = await _all(
            self._compile(submission, name, "plain", optimise) for name in submission.sources
        )
        included = {name for part in parts for name in part.includes}
        said = (
            part.messages
            for name, part in zip(submission.sources, parts, strict=True)
            if part.object_file and name not in included
        )
        notes = (
            f"{submission.name}/{name} is left out: the programs build without it, but not with it."
            for name in sorted(self._left_out.get(submission.digest, ()))
        )
        told = [diagnostics.warnings("".join(said), submission), *notes]
        return "".join(f"{text}\n" for text in told if text)

    async def _compile(
        self, submission: Submission, source: str, flavour: str, optimise: str = ""
    ) -> Compiled:
        tools = await self.toolchain(flavour)
        key = (submission.origin, submission.digest, source, flavour, optimise)
        try:
            return await self._once(
                key, lambda: self._compiler.compile(submission, source, tools, optimise)
            )
        finally:
            self._started.pop(key, None)  # Objects are large, and the cache has them now.

    async def _link(
        self, submission: Submission, parts: dict[str, Compiled], how: LinkCommand
    ) -> bytes:
        # A source that another source includes is a header, whatever its name.
        included = {name for part in parts.values() for name in part.includes}
        chosen = {name: part for name, part in parts.items() if name not in included}
        try:
            return await self._compiler.link(submission, chosen, how)
        except Failure as failure:
            # If the .cc files are a whole program, then a stray .cpp file must not spoil it.
            only_cc = {name: part for name, part in parts.items() if name.endswith(".cc")}
            if not only_cc or only_cc.keys() == chosen.keys():
                raise
            try:
                program = await self._compiler.link(submission, only_cc, how)
            except Failure:
                raise failure from None
            self._left_out[submission.digest] = chosen.keys() - only_cc.keys()
            return program

    async def _once(self, key: Hashable, start: Callable[[], Awaitable[T]]) -> T:
        """All who ask for the same key share one piece of work, and none of them can cancel it."""
        if key not in self._started:
            self._started[key] = asyncio.ensure_future(start())
        result: T = await asyncio.shield(self._started[key])
        return result


async def _all(work: Iterable[Awaitable[T]]) -> list[T]:
    """Lets all the work end, then raises the error of the first piece that failed."""
    started = [asyncio.ensure_future(piece) for piece in work]
    await asyncio.gather(*started, return_exceptions=True)
    return [task.result() for task in started]
