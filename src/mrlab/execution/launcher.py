"""Starts every compiler and every program of a submission, and sees that none outlives us."""

import asyncio
import contextlib
import ctypes
import os
import resource
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from mrlab.execution.sandbox import Access, Sandbox

KEPT_OUTPUT = 128 << 10
PR_SET_CHILD_SUBREAPER = 36


class Process:
    """A child that leads a session of its own. Its output comes through one pipe."""

    def __init__(self, child: "subprocess.Popen[bytes]", sandbox: Sandbox) -> None:
        assert child.stdout is not None
        self.pid = child.pid
        self.printed = 0  # Bytes, of which only the last are kept.
        self.exited: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.on_line: Callable[[str], None] | None = None
        self._unfinished_line = b""
        self._child = child
        self._sandbox = sandbox
        self._pipe = child.stdout
        self._tail = bytearray()
        os.set_blocking(self._pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(self._pipe, self._read)

    @property
    def status(self) -> int | None:
        """Nothing while it runs; then its exit status, or minus the signal that killed it."""
        return (
            None if self._child.returncode is None else self._sandbox.status(self._child.returncode)
        )

    @property
    def output(self) -> str:
        return self._tail[-KEPT_OUTPUT:].decode(errors="replace")

    def kill(self) -> None:
        """Kills it and its group. Once it has been reaped, its id may be somebody else's."""
        if self.status is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    async def wait(self) -> int:
        return await asyncio.shield(self.exited)

    def reap(self) -> None:
        self.kill()
        status = self._sandbox.status(self._child.wait())
        for _ in range(32):  # A bound, since a descendant may still be writing.
            if not self._read():
                break
        asyncio.get_running_loop().remove_reader(self._pipe)
        self._pipe.close()
        self.exited.set_result(status)

    def _read(self) -> bool:
        try:
            data = os.read(self._pipe.fileno(), 1 << 16)
        except BlockingIOError:
            return False
        if not data:
            asyncio.get_running_loop().remove_reader(self._pipe)
        self._pass_on_lines(data)
        self.printed += len(data)
        self._tail += data
        if len(self._tail) > 2 * KEPT_OUTPUT:
            del self._tail[:-KEPT_OUTPUT]
        return bool(data)

    def _pass_on_lines(self, data: bytes) -> None:
        if self.on_line:
            *lines, rest = (self._unfinished_line + data).split(b"\n")
            if rest and (not data or len(rest) > KEPT_OUTPUT):
                lines, rest = [*lines, rest], b""
            self._unfinished_line = rest
            for line in lines:
                self.on_line(line.decode(errors="replace"))


class Launcher:
    """Use one for the whole program, in a `with` block inside the event loop."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._running: dict[int, Process] = {}

    def __enter__(self) -> "Launcher":
        # Orphans then become our children, so even one that left its group can be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._running.values():
            process.reap()
        self._running.clear()
        while strays := psutil.Process().children():
            for stray in strays:
                kill_stray(stray)
                os.waitpid(stray.pid, 0)
        asyncio.get_running_loop().remove_signal_handler(signal.SIGCHLD)

    def start(
        self,
        command: Sequence[str | Path],
        where: Path | Access,
        limits: Mapping[str, int] | None = None,
    ) -> Process:
        """Runs it in the sandbox, with that Access. Only our own tools may get a plain folder."""
        sandbox = self._sandbox if isinstance(where, Access) else Sandbox()
        if isinstance(where, Access):
            command, where = sandbox.wrap(command, where), where.write[0]
        # Set before it starts, so that no child of the command can slip past them.
        bounds = [
            f"--{name}={_within_ours(name, n)}" for name, n in {"core": 0, **(limits or {})}.items()
        ]
        child = subprocess.Popen(
            # So that it dies even if we are killed outright.
            ["setpriv", "--pdeathsig", "KILL", "prlimit", *bounds, "--", *command],
            cwd=where,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        process = self._running[child.pid] = Process(child, sandbox)
        return process

    async def run(
        self,
        command: Sequence[str | Path],
        where: Path | Access,
        limits: Mapping[str, int] | None = None,
        seconds: float = 900,
    ) -> Process:
        """Runs a tool to its end, or kills it after `seconds`."""
        process = self.start(command, where, limits)
        try:
            await asyncio.wait([process.exited], timeout=seconds)
        finally:
            process.kill()
        await process.wait()
        return process

    def _reap(self) -> None:
        # WNOWAIT keeps the id ours until the rest of that process's group has been killed.
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if process := self._running.pop(ended.si_pid, None):
                    process.reap()
                else:
                    os.waitpid(ended.si_pid, 0)


def _within_ours(limit: str, amount: int) -> int:
    _, ours = resource.getrlimit(getattr(resource, f"RLIMIT_{limit.upper()}"))
    return amount if ours == resource.RLIM_INFINITY else min(amount, ours)


def kill_stray(descendant: psutil.Process) -> None:
    """Kills a descendant of ours that we did not start ourselves, and any group that it leads."""
    with contextlib.suppress(ProcessLookupError, psutil.Error):
        if descendant.is_running() and os.getpgid(descendant.pid) == descendant.pid:
            os.killpg(descendant.pid, signal.SIGKILL)
        descendant.kill()
