"""Starts every compiler and every program of a submission, and sees that none outlives us."""

import asyncio
import contextlib
import ctypes
import math
import os
import resource
import signal
import socket
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import psutil

from mrlab.base import machine
from mrlab.base.errors import GraderError
from mrlab.execution.limits import TASKS, within_ours
from mrlab.execution.sandbox import Access, Launch, Sandbox

KEPT_OUTPUT = 128 << 10
PR_SET_CHILD_SUBREAPER = 36


class Process:
    """A child that leads a session of its own. Its output comes through one pipe."""

    def __init__(
        self, child: "subprocess.Popen[bytes]", sandbox: Sandbox, herald: socket.socket | None
    ) -> None:
        """`herald` gets a byte when the sandbox starts the program. Our own tools have none."""
        assert child.stdout is not None
        self.pid = child.pid
        self.printed = 0  # Bytes, of which only the last are kept.
        self.exited: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.on_line: Callable[[str], None] | None = None
        self.killed = False  # By us.
        self.most_output = math.inf  # It is killed when it has printed more bytes.
        self._herald = herald
        self._started = herald is None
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
            self.killed = True
            self._kill_group()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)

    def check_started(self) -> None:
        """Raises if it ended before the program began. Its output is then not the program's."""
        if self.status is not None and not self._started and not self.killed:
            said = self.output.strip().partition("\n")[0][:300]
            raise GraderError(f"cannot start a process: {said or f'status {self.status}'}")

    async def wait(self) -> int:
        return await asyncio.shield(self.exited)

    def reap(self) -> None:
        self._kill_group()
        status = self._sandbox.status(self._child.wait())
        if self._herald:
            with self._herald, contextlib.suppress(BlockingIOError):
                self._started = bool(self._herald.recv(1, socket.MSG_DONTWAIT))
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
        if self.printed <= self.most_output:
            self._tail += data
        self.printed += len(data)
        if self.printed > self.most_output:
            self.kill()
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
        self.sandbox = sandbox
        self._running: dict[int, Process] = {}

    def __enter__(self) -> "Launcher":
        # Orphans then become our children, so even one that left its group can be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        machine.stop_randomising_addresses()
        asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, self._reap)
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._running.values():
            process.kill()
            process.reap()
        self._running.clear()
        while strays := psutil.Process().children():
            for stray in strays:
                kill_stray(stray)
                os.waitpid(stray.pid, 0)
        asyncio.get_running_loop().remove_signal_handler(signal.SIGCHLD)
        self.sandbox.close()

    def start(
        self,
        command: Sequence[str | Path],
        where: Path | Access,
        limits: Mapping[str, int] | None = None,
        keep_fds: Collection[int] = (),
    ) -> Process:
        """Runs it in the sandbox, with that Access. Only our own tools may get a plain folder.

        The command gets each of `keep_fds` under the same number. They stay open here too.
        """
        # Set before it starts, so that no child of the command can slip past them.
        bounds = [
            f"--{name}={within_ours(getattr(resource, f'RLIMIT_{name.upper()}'), amount)}"
            for name, amount in {"core": 0, **(limits or {})}.items()
        ]
        with contextlib.ExitStack() as childs_own:
            sandbox, launch, herald, stdin = Sandbox(), Launch(command), None, subprocess.DEVNULL
            if isinstance(where, Access):
                sandbox, launch = self.sandbox, self.sandbox.wrap(command, where)
                where = where.write[0]
                for descriptor in launch.descriptors:
                    childs_own.callback(os.close, descriptor)
                # Not a pipe, which the program could open again through /proc, and empty.
                herald, other_end = socket.socketpair()
                stdin = childs_own.enter_context(other_end).fileno()
            try:
                child = subprocess.Popen(
                    # So that it dies even if we are killed outright.
                    ["setpriv", "--pdeathsig", "KILL", "prlimit", *bounds, "--", *launch.command],
                    cwd=where,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                    pass_fds=[*keep_fds, *launch.descriptors],
                    preexec_fn=launch.before,  # Safe, since the grader has one thread.
                )
            except BlockingIOError as error:
                raise GraderError(f"this host's limit on {TASKS.name} is reached") from error
        process = self._running[child.pid] = Process(child, sandbox, herald)
        return process

    async def run(
        self,
        command: Sequence[str | Path],
        where: Path | Access,
        limits: Mapping[str, int] | None = None,
        seconds: float = 900,
        most_output: float = math.inf,
    ) -> Process:
        """Runs a tool to its end, or kills it at a bound. Raises if its sandbox did not start."""
        process = self.start(command, where, limits)
        process.most_output = most_output
        try:
            await asyncio.wait([process.exited], timeout=seconds)
        finally:
            process.kill()
        await process.wait()
        process.check_started()
        return process

    def _reap(self) -> None:
        # WNOWAIT keeps the id ours until the rest of that process's group has been killed.
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if process := self._running.pop(ended.si_pid, None):
                    process.reap()
                else:
                    os.waitpid(ended.si_pid, 0)


def kill_stray(descendant: psutil.Process) -> None:
    """Kills a descendant of ours that we did not start ourselves, and any group that it leads."""
    with contextlib.suppress(ProcessLookupError, psutil.Error):
        if descendant.is_running() and os.getpgid(descendant.pid) == descendant.pid:
            os.killpg(descendant.pid, signal.SIGKILL)
        descendant.kill()
