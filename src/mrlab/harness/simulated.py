"""The world of the simulator (src/sim), where a run depends only on its seed and its order."""

import asyncio
import contextlib
import functools
import hashlib
import os
import shutil
import socket
import struct
import tempfile
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path

import msgpack

from mrlab.base.paths import APPS, SIMULATOR
from mrlab.execution.launcher import Launcher
from mrlab.execution.sandbox import Access
from mrlab.execution.sandbox.base import TEMPORARY
from mrlab.execution.toolchain import toolchain_environment
from mrlab.harness import limits
from mrlab.harness.events import Event
from mrlab.harness.world import CannotSimulate, Role, Verdict, World

# sim/wire.h has the same lists, and says what each command takes.
Command = IntEnum("Command", "RESET FILE START KILL RESUME DELIVER WATCH JUMP ADVANCE", start=0)
Mode = IntEnum("Mode", "QUICK TRACED DEBUGGED", start=0)
STOPS = (
    "map", "mapped", "reduce", "call", "list", "read", "create", "write", "rename", "renamed",
    "remove", "mkdir", "request", "reply", "output",
)  # fmt: skip
HEADER = struct.Struct("=qqqqII")
MEMORY_FOLDER = Path("/dev/shm")
KEPT_OUTPUT = 64 << 10
MOST_PRINTS = 5000


def built_apps() -> dict[Path, int]:
    """The real apps are built only when a test needs them. Gives the time at which each one was."""
    apps = (APPS / "wc.so", APPS / "indexer.so")
    return {app: app.stat().st_mtime_ns for app in apps if app.exists()}


class Simulator:
    """The simulator's kernel, in the sandbox, with one program. It plays one run at a time."""

    def __init__(
        self,
        launcher: Launcher,
        program: Path,
        scratch: Path,
        sanitized: bool,
        under: Sequence[str] = (),
    ) -> None:
        """`under` is a command that runs the program, such as Valgrind."""
        self._folder = tempfile.TemporaryDirectory(
            prefix="mrlab-", dir=_quickest_place(scratch), ignore_cleanup_errors=True
        )
        self.home = Path(self._folder.name)
        expose = launcher.sandbox.expose
        self.app_versions = built_apps()
        self.apps = {app: expose(app) for app in self.app_versions}
        environment = toolchain_environment() | (limits.SANITIZER_OPTIONS if sanitized else {})
        environment |= {"MRLAB_HOME": str(self.home), "LD_BIND_NOW": "1"}
        environment |= {"HOME": f"{self.home}/job", "TMPDIR": f"{self.home}/job/{TEMPORARY}"}
        files = [expose(SIMULATOR), expose(program)]
        access = Access([self.home], [*files, *self.apps.values()], environment)

        self._line, theirs = socket.socketpair()
        with theirs:
            command: list[str | Path] = [files[0], str(theirs.fileno()), *under, files[1]]
            self.process = launcher.start(
                command, access, {"fsize": limits.MOST_DISK}, keep_fds=[theirs.fileno()]
            )
        self._unpacker = msgpack.Unpacker(max_buffer_size=1 << 30, use_list=False)
        self._report: asyncio.Future[tuple[int, bytes, bytes] | None] | None = None
        self.usable = True  # Not after it has died, or while it owes a report.
        asyncio.get_running_loop().add_reader(self._line, self._read)

    async def exchange(self, commands: bytes) -> tuple[int, bytes, bytes]:
        self.usable = False
        self._report = asyncio.get_running_loop().create_future()
        with contextlib.suppress(ConnectionError):
            self._line.sendall(struct.pack("=I", len(commands) + 4) + commands)
            if report := await self._report:
                self.usable = True
                return report
        await self.process.wait()
        self.process.check_started()
        said = self.process.output.strip().rpartition("\n")[2][:200]
        raise CannotSimulate(f"something that stopped the simulator ({said or 'no message'})")

    def _read(self) -> None:
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self._line.recv(1 << 16)
        if not data:
            asyncio.get_running_loop().remove_reader(self._line)
        self._unpacker.feed(data)
        report = next(self._unpacker, None)
        if (report or not data) and self._report and not self._report.done():
            self._report.set_result(report)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._line)
        self._line.close()
        self.process.kill()
        self._folder.cleanup()


def _quickest_place(scratch: Path) -> Path:
    """A run makes dozens of files, which is several times as quick in memory."""
    usable = os.access(MEMORY_FOLDER, os.W_OK)
    roomy = usable and shutil.disk_usage(MEMORY_FOLDER).free > 4 * limits.MOST_DISK
    return MEMORY_FOLDER if roomy else scratch


class SimulatedWorld(World):
    simulated = True

    def __init__(
        self, simulator: Simulator, seed: int, order: int, mode: Mode = Mode.QUICK
    ) -> None:
        super().__init__()
        self.simulator = simulator
        self.folder = simulator.home / "job"
        self.debug_at: dict[int, float] = {}  # When a process is to wait for a debugger.
        self._started = 0
        self._hash = hashlib.sha256()
        self._home = bytes(simulator.home)
        self._commands: list[bytes] = []
        self._spun: dict[int, float] = {}
        self._unpacker = msgpack.Unpacker(
            max_buffer_size=1 << 30, use_list=False, read_size=1 << 14
        )
        self._send(Command.RESET, seed % (1 << 63), order, mode)

    @property
    def trace_hash(self) -> bytes:
        """Of all events so far."""
        return self._hash.digest()

    def write(self, name: str, contents: bytes) -> None:
        self._send(Command.FILE, name=os.fsencode(name), data=contents)

    def start(self, role: Role) -> None:
        settings = (
            f"MRLAB_ENDPOINT=ipc://{self.simulator.home}/sockets/coordinator\0"
            f"MRLAB_TIMEOUT={round(role.timeout * 1000)}\0MRLAB_REDUCERS={role.reducers}\0"
            f"MRLAB_FILES={''.join(f'{os.fsencode(name).hex()},' for name in role.files)}\0"
            f"MRLAB_APP={self.simulator.apps[role.app] if role.app else ''}\0"
        )
        if role.flags or role.local_folder:
            settings += f"MRLAB_FLAGS={' '.join(role.flags)}\0"
            settings += f"MRLAB_LOCAL_FOLDER={role.local_folder}\0"
        if self._started in self.debug_at:
            settings += f"MRLAB_DEBUG_AT={round(self.debug_at[self._started] * 1e9)}\0"
        self._started += 1
        self._send(Command.START, data=os.fsencode(settings))

    def kill(self, process: int) -> None:
        self._send(Command.KILL, process)

    def resume(self, step: Event, verdict: Verdict = Verdict.GO) -> None:
        self._send(Command.RESUME, step.process, step.number, verdict)

    def deliver(self, message: Event) -> None:
        self._send(Command.DELIVER, message.number, message.kind == "request", data=message.data)

    def watch(self, process: int, step: int) -> None:
        self._send(Command.WATCH, process, step)

    def jump(self, seconds: float) -> None:
        self._send(Command.JUMP, round(seconds * 1e9))
        self.now += seconds

    def spun(self, process: int) -> float:
        return self._spun.get(process, 0)

    async def advance(self, until: float, stops: frozenset[str], paced: bool) -> list[Event]:
        # One nanosecond more, so that rounding cannot leave the clock just short of `until`.
        self._send(Command.ADVANCE, round(until * 1e9) + 1, _bits(stops), paced)
        commands, self._commands = b"".join(self._commands), []
        nanoseconds, events, asides = await self.simulator.exchange(commands)
        self.now = nanoseconds / 1e9
        self._hash.update(events.replace(self._home, b""))  # Its name is random.
        for aside in self._unpack(asides) if asides else ():
            if aside.kind == "status":
                self._spun[aside.process] = aside.size / 1e9
                self.sites[aside.process] = aside.site
                continue
            text = self.printed[aside.process] + aside.data.decode(errors="replace")
            self.printed[aside.process] = text[-KEPT_OUTPUT:]
            if len(self.prints) < MOST_PRINTS:
                self.prints.append(aside)
        return list(self._unpack(events))

    def _unpack(self, events: bytes) -> Iterator[Event]:
        self._unpacker.feed(events)
        return map(Event._make, self._unpacker)

    def _send(
        self, command: int, a: int = 0, b: int = 0, c: int = 0, name: bytes = b"", data: bytes = b""
    ) -> None:
        self._commands.append(HEADER.pack(command, a, b, c, len(name), len(data)) + name + data)


@functools.cache
def _bits(stops: frozenset[str]) -> int:
    return sum(1 << STOPS.index(kind) for kind in stops)
