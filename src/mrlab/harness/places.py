"""Turns the return addresses in events into lines of the student's own files."""

import asyncio
import re
import socket
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Access
from mrlab.execution.submission import Submission
from mrlab.execution.toolchain import toolchain_environment

FIXED_ADDRESS = 0x400000  # Where a program starts that is not position-independent.


class Places:
    """Keeps one addr2line running, in the sandbox, since it takes a while to read a program."""

    def __init__(self, launcher: Launcher, program: Path, folder: Path, work: Submission) -> None:
        self._work = work
        self._known: dict[int, str] = {}
        self._answers: asyncio.Queue[str] = asyncio.Queue()
        self._turn = asyncio.Lock()
        with program.open("rb") as file:
            self._base = FIXED_ADDRESS if file.read(17)[16] == 2 else 0
        self._questions, theirs = socket.socketpair()
        with theirs:
            shown = launcher.sandbox.expose(program)
            script = f'exec addr2line -e "$0" <&{theirs.fileno()}'
            access = Access([folder], [shown], toolchain_environment())
            self._process = launcher.start(
                ["bash", "-c", script, shown], access, keep_fds=[theirs.fileno()]
            )
        self._process.on_line = self._answers.put_nowait

    async def find(self, sites: Iterable[bytes]) -> dict[bytes, list[str]]:
        """Gives each site's calls in the student's files, innermost first, as "worker.cc:41"."""
        stacks = {site: struct.unpack_from(f"={len(site) // 4}I", site) for site in sites}
        async with self._turn:
            for address in {a for stack in stacks.values() for a in stack} - self._known.keys():
                self._known[address] = own_line(await self._ask(address), self._work)
        return {
            site: [self._known[address] for address in stack if self._known[address]]
            for site, stack in stacks.items()
        }

    async def _ask(self, address: int) -> str:
        if self._process.exited.done():
            return ""
        # A return address may belong to the line after the call.
        self._questions.sendall(b"%x\n" % (self._base + address - 1), socket.MSG_NOSIGNAL)
        answer = asyncio.ensure_future(self._answers.get())
        either: list[asyncio.Future[Any]] = [answer, self._process.exited]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return "" if answer.cancel() else answer.result()

    def close(self) -> None:
        self._questions.close()
        self._process.kill()


def own_line(text: str, work: Submission) -> str:
    """Finds one of the submission's files with a line number in `text`, as "worker.cc:41"."""
    folder = re.escape(str(work.origin or f"/{work.name}"))
    match = re.search(rf"(?:{folder}/|(?<![\w/.])mr/)(?:\./)?([^:]+):(\d+)", text)
    return f"{match[1]}:{match[2]}" if match and match[1] in work.files else ""
