"""Runs the compiler and the linker on a copy of a submission, unless the cache has the result.

The copy is the folder mr, beside a folder kit that holds the kit's headers. Nothing else of the
checkout can be included. Nothing of a submission is run to build it.

A result is reused only for a submission from the same place, and only if every file that the
compiler read is unchanged. So one student's build is never part of another student's program.
"""

import asyncio
import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mrlab.base import machine
from mrlab.base.causes import Cause, Failure
from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.paths import KIT
from mrlab.base.text import excerpt
from mrlab.execution import diagnostics
from mrlab.execution.cache import Cache
from mrlab.execution.launcher import Launcher, Process
from mrlab.execution.sandbox import Access, Sandbox
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import LinkCommand, Toolchain, Word, stamp, toolchain_environment

LIMITS = {"as": 4 << 30, "cpu": 120, "fsize": 256 << 20}
SECONDS = 300


@dataclass(frozen=True)
class Compiled:
    """What came of compiling one source file."""

    key: str  # A digest of all that went into it.
    object_file: bytes | None  # Nothing if it does not compile.
    messages: str  # The compiler's errors and warnings.
    includes: frozenset[str]  # The submission's other files that it read.


class Compiler:
    def __init__(self, launcher: Launcher, sandbox: Sandbox, scratch: Path, cache: Cache) -> None:
        self._launcher = launcher
        self._sandbox = sandbox
        self._scratch = scratch
        self._cache = cache
        self._slots = asyncio.Semaphore(machine.compilers_at_once())
        self._kit_headers = {
            f"kit/{file.relative_to(KIT)}": file.read_bytes()
            for file in sorted(KIT.rglob("*.h"))
            if file.parent.name != "testing"
        }

    async def compile(
        self, submission: Submission, source: str, tools: Toolchain, optimise: str
    ) -> Compiled:
        """`optimise` is a flag such as -O2, or empty."""
        files = self._kit_headers | {f"mr/{name}": text for name, text in submission.files.items()}
        command = [*tools.compiler, *([optimise] if optimise else []), "-c", f"mr/{source}"]
        precompiled = tools.precompiled if not optimise and _uses_rpc(submission, source) else None
        # The names count because a new file can hide a header, or change a __has_include. The
        # sandbox counts because it hides files too.
        request = digest(
            [
                *(str(submission.origin or submission.digest), self._sandbox.name),
                *(*command, stamp(Path(command[0])), stamp(precompiled) if precompiled else ""),
                *(json.dumps(toolchain_environment() | {"MR_TRACE": "", "PATH": ""}), *files),
            ]
        )

        def key_of(read: Iterable[str]) -> str:
            states = (digest([path, files.get(path) or stamp_outside(path)]) for path in read)
            return digest([request, *states])

        def stamp_outside(path: str) -> str:
            return stamp(Path(path)) if Path(path).is_absolute() else ""

        def result(read: list[str], object_file: bytes | None, messages: bytes) -> Compiled:
            own = {path[3:] for path in read if path.startswith("mr/")} - {source}
            return Compiled(key_of(read), object_file, messages.decode(), frozenset(own))

        if listed := self._cache.get(f"{request}.read"):
            read = json.loads(listed)
            key = key_of(read)
            object_file, messages = self._cache.get(f"{key}.o"), self._cache.get(f"{key}.txt")
            if object_file and messages is not None:
                return result(read, object_file, messages)

        async with self._stage(files) as stage:
            command += _debug_paths(stage, submission)
            tool = await self._run_compiler(command, stage, precompiled)
            if diagnostics.only_ends_after_switch(tool.output, submission):
                tool = await self._run([*command, "-Wno-error=return-type"], stage)
            read = sorted({f"mr/{source}", *_files_read(stage)})
            object_file = (stage / "product").read_bytes() if tool.status == 0 else None
        messages = tool.output.encode()
        compiled = result(read, object_file, messages)
        if object_file:
            self._cache.put(f"{compiled.key}.o", object_file)
            self._cache.put(f"{compiled.key}.txt", messages)
            self._cache.put(f"{request}.read", json.dumps(read).encode())
        return compiled

    async def _run_compiler(
        self, command: Sequence[Word], stage: Path, precompiled: Path | None
    ) -> Process:
        if not precompiled:
            return await self._run(command, stage)
        shown = self._sandbox.expose(precompiled)
        (stage / "precompiled.h.gch").symlink_to(shown)
        tool = await self._run([*command, "-include", "precompiled.h"], stage, shown)
        # The header is then read before line 1, and it must never be the reason for an error.
        return tool if tool.status == 0 else await self._run(command, stage)

    async def link(
        self, submission: Submission, parts: dict[str, Compiled], how: LinkCommand
    ) -> bytes:
        """Returns the program. Raises a Failure if a part did not compile, or they do not link."""
        objects = {}
        for source, part in parts.items():
            if part.object_file is None:
                raise _failure(part.messages, submission)
            objects[f"mr/{source}.o"] = part.object_file
        key = digest([how.key, *(part.key for part in parts.values())])
        if program := self._cache.get(key):
            return program
        async with self._stage(objects) as stage:
            tool = await self._run([how.linker, *objects, *how.arguments], stage)
            if tool.status != 0:
                raise _failure(tool.output, submission)
            program = (stage / "product").read_bytes()
        self._cache.put(key, program)
        return program

    @contextlib.asynccontextmanager
    async def _stage(self, files: dict[str, bytes]) -> AsyncIterator[Path]:
        """Waits for a free processor, and gives a new folder with those files."""
        async with self._slots:
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                for name, contents in files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(contents)
                yield Path(folder)

    async def _run(self, command: Sequence[Word], stage: Path, *also_read: Path) -> Process:
        words: list[Word] = [self._sandbox.expose(w) if isinstance(w, Path) else w for w in command]
        read = [*also_read, *(word for word in words if isinstance(word, Path))]
        environment = {**toolchain_environment(), "TMPDIR": str(stage)}
        access = Access([stage], read, environment=environment)
        tool = await self._launcher.run([*words, "-o", "product"], access, LIMITS, SECONDS)
        if tool.status != 0:
            _check_machine(tool.output)
        return tool


def _uses_rpc(submission: Submission, source: str) -> bool:
    """Whether the precompiled kit/rpc.h would help. A wrong answer only costs time."""
    found = [source]
    included = set()
    for name in found:
        text = submission.files[name].decode(errors="replace")
        if re.search(r"#\s*define\s+(_GLIBCXX|MSGPACK|NDEBUG)", text):  # These change the header.
            return False
        for path in re.findall(r'(?m)^#include\s*["<](.*?)[">]', text):
            included.add(path)
            places = (os.path.normpath(Path(name).parent / path), path, path.removeprefix("mr/"))
            found += {place for place in places if place in submission.files} - set(found)
    return "kit/rpc.h" in included


def _debug_paths(stage: Path, submission: Submission) -> list[str]:
    """Flags that lead a debugger to the real files, since the copies will be gone."""
    own = submission.origin or Path("/", submission.name)
    places = {str(stage): KIT.parent, "mr": own, "./mr": own}
    return [f"-fdebug-prefix-map={copy}={real}" for copy, real in places.items()]


def _files_read(stage: Path) -> Iterable[str]:
    """Reads the Makefile rules in which the compiler and the assembler list their inputs."""
    for rule in stage.glob("*.d"):
        text = os.fsdecode(rule.read_bytes()).replace("\\\n", " ").partition(":")[2]
        for word in re.findall(r"(?:\\.|[^ \n])+", text):
            path = re.sub(r"\\([ #:])", r"\1", word).replace("$$", "$")
            if not Path(path).is_absolute():
                path = os.path.normpath(path)
            if path.startswith("../"):
                yield os.path.normpath(stage / path)
            elif not path.startswith(str(stage)):  # Those are the compiler's temporary files.
                yield path


def _check_machine(output: str) -> None:
    lines = output.splitlines()
    # The tool's own words, and not a message about a line of source, which a submission can choose.
    trouble = r"[\w/+.-]+: (?:fatal error: Killed signal|.*No space left on device)"
    if shutil.disk_usage("/tmp").free < 1 << 20 or any(
        re.match(trouble, line) for line in lines[-3:]
    ):
        raise GraderError(f"this machine ran out of disk or memory:\n{excerpt(lines[-4:])}")


def _failure(output: str, submission: Submission) -> Failure:
    seen = f"{submission.name} does not compile."
    return Failure(Cause.COMPILE_ERROR, seen, diagnostics.errors(output, submission))
