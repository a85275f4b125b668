"""A job on real processes. Every step and every message waits for the grader's word.

coordinator <-- relay <-- worker, with the probe app inside;  inotify watches the folder
"""

import asyncio
import errno
import os
import stat
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from mrlab.execution.launcher import Process, kill_stray
from mrlab.harness import limits
from mrlab.harness.events import Event, join_frames, split_frames
from mrlab.harness.live import inotify, watchdog
from mrlab.harness.live.probe import ProbeServer
from mrlab.harness.live.programs import Starter
from mrlab.harness.live.relay import Carry, relay
from mrlab.harness.live.sockets import Listener
from mrlab.harness.output import PREFIX
from mrlab.harness.world import Role, Verdict, World

STEPS_AFTER_WORK = 3  # As in the simulator: later requests only poll, and are not steps.
SPACING = 0.02  # Between polls. A worker that spins would otherwise starve the other tests.
LONGEST_OUTPUT = 4 << 20


class LiveWorld(World):
    simulated = False

    def __init__(
        self, starter: Starter, watcher: inotify.FolderWatcher, census: watchdog.Census
    ) -> None:
        super().__init__()
        for folder in (starter.home / "job", starter.socket.parent):
            folder.mkdir(parents=True)  # All that a submission may write.
        starter.home.chmod(0o755)
        self.folder = starter.folder
        self.processes: list[Process] = []
        self.on_line: Callable[[int, str], None] | None = None  # Gets what a process prints.
        self._starter, self._watcher, self._census = starter, watcher, census
        self._began = time.monotonic()
        self._events: list[Event] = []
        self._news = asyncio.Event()
        self._error: BaseException | None = None
        self._background: set[asyncio.Future[None]] = set()
        self._paced = True
        self._coordinator = -1
        self._listening = asyncio.Event()
        self._steps: Counter[int] = Counter()
        self._calls_since_work: defaultdict[int, Counter[int]] = defaultdict(Counter)
        self._waiting: dict[tuple[int, int], Callable[[Verdict], None]] = {}
        self._links: list[dict[str, Carry]] = []
        self._probe = ProbeServer(self._reach)
        self._listeners = [Listener(starter.home / "probe.sock", self._probe.serve, self._spawn)]
        self._watch = watcher.watch(self.folder, self._file_changed)
        if not starter.own_folder:
            self._spawn(self._keep_limits())

    def write(self, name: str, contents: bytes) -> None:
        if not self._starter.own_folder:
            file = self.folder / name
            file.parent.mkdir(exist_ok=True)
            file.unlink(missing_ok=True)  # An earlier job may have left a link there.
            with file.open("xb") as stream:
                stream.write(contents)

    def start(self, role: Role) -> None:
        number, home = len(self.processes), self._starter.home
        if role.files:
            self._coordinator = number
            self._listening.clear()
            self._starter.socket.unlink(missing_ok=True)
            process = self._starter.coordinator(role, number)
            self._spawn(self._await_listener())
        else:
            socket = home / f"worker-{number}.sock"
            self._listeners.append(Listener(socket, partial(self._relay, number), self._spawn))
            token = self._probe.new_token(number)
            process = self._starter.worker(role, number, socket, home / "probe.sock", token)
        if self.on_line:
            process.on_line = partial(self.on_line, number)
        self.processes.append(process)
        self._spawn(self._follow(number))

    def kill(self, process: int) -> None:
        self.processes[process].kill()

    def resume(self, step: Event, verdict: Verdict = Verdict.GO) -> None:
        self._waiting.pop((step.process, step.number))(verdict)

    def deliver(self, message: Event) -> None:
        self._links[message.number][message.kind](split_frames(message.data))

    def watch(self, process: int, step: int) -> None:
        """Every step waits already."""

    def jump(self, seconds: float) -> None:
        """Real clocks cannot be moved."""

    def spun(self, process: int) -> float:
        return self._census.processor_time(self.processes[process])

    async def advance(self, until: float, stops: frozenset[str], paced: bool) -> list[Event]:
        self._paced = paced
        if not self._events and not self._error:
            self._news.clear()
            left = min(max(until - self._clock(), 0), 1)
            alarm = asyncio.get_running_loop().call_later(left, self._news.set)
            await self._news.wait()
            alarm.cancel()
        if self._error:
            raise self._error
        # One event at a time, so that a story sees each state that a simulated one would.
        events, self._events = self._events[:1], self._events[1:]
        self.now = events[0].seconds if events else self._clock()
        if not events or events[0].kind == "exit":
            self._note_printed()
        return events

    async def close(self) -> None:
        """Leaves no process behind."""
        self._watcher.forget(self._watch)
        for listener in self._listeners:
            listener.close()
        for process in self.processes:
            process.kill()
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        for process in self.processes:
            await process.wait()
        self._note_printed()
        for stray in self._census.members(self.processes, self._starter.home):
            kill_stray(stray)

    def _clock(self) -> float:
        return time.monotonic() - self._began

    def _note_printed(self) -> None:
        self.printed.update(enumerate(process.output for process in self.processes))

    def _tell(self, event: Event) -> None:
        self._events.append(event._replace(seconds=self._clock()))
        self._news.set()

    def _spawn(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._background.add(task)
        task.add_done_callback(self._background_ended)

    def _background_ended(self, task: "asyncio.Future[None]") -> None:
        self._background.discard(task)
        if not task.cancelled() and task.exception():
            self._error = task.exception()
            self._news.set()

    async def _follow(self, number: int) -> None:
        status = await self.processes[number].wait()
        self.processes[number].check_started()
        self._watcher.catch_up()
        self._tell(Event(0, "exit", number, status))

    async def _await_listener(self) -> None:
        while not os.path.lexists(self._starter.socket):
            await asyncio.sleep(0.005)
        self._tell(Event(0, "listen", self._coordinator))
        self._listening.set()

    async def _keep_limits(self) -> None:
        most_memory = limits.MOST_MEMORY * (4 if self._starter.sanitized else 1)
        while True:
            await asyncio.sleep(watchdog.CENSUS_INTERVAL)
            members = self._census.members(self.processes, self._starter.home)
            if limit := watchdog.passed_limit(
                self.processes, members, self._starter.home, most_memory
            ):
                self._tell(Event(0, "limit", name=limit.encode()))

    def _reach(self, step: Event, go_on: Callable[[Verdict], None]) -> None:
        number = self._steps[step.process]
        self._steps[step.process] += 1
        if step.kind != "call":
            self._calls_since_work[step.process].clear()
        self._waiting[step.process, number] = go_on
        self._watcher.catch_up()
        self._tell(step._replace(number=number, waits=True))

    async def _relay(
        self, worker: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._tell(Event(0, "dial", worker))
        await self._listening.wait()
        link, coordinator = len(self._links), self._coordinator
        self._links.append({})

        async def on_message(kind: str, frames: list[bytes], carry: Carry) -> None:
            if kind == "request":
                await self._before_request(worker, link)
            self._links[link][kind] = carry
            self._tell(Event(0, kind, worker, link, size=1, data=join_frames(frames), waits=True))
            while self._events:  # If the other end hangs up next, this must be on its way by then.
                await asyncio.sleep(0)

        on_request, on_reply = partial(on_message, "request"), partial(on_message, "reply")
        if await relay((reader, writer), self._starter.socket, on_request, on_reply):
            self._watcher.catch_up()
            self._tell(Event(0, "hang-up", coordinator))

    async def _before_request(self, worker: int, link: int) -> None:
        self._calls_since_work[worker][link] += 1
        if self._calls_since_work[worker][link] <= STEPS_AFTER_WORK:
            gate = asyncio.Event()
            self._reach(Event(0, "call", worker), lambda _: gate.set())
            await gate.wait()
        elif self._paced:
            await asyncio.sleep(SPACING)

    def _file_changed(self, name: str, happened: int) -> None:
        if name.startswith(PREFIX):
            contents = self._read(name)
            size = -1 if contents is None else len(contents)
            in_place = int(bool(happened & inotify.MODIFY))
            self._tell(Event(0, "output", -1, in_place, os.fsencode(name), size, contents or b""))

    def _read(self, name: str) -> bytes | None:
        # We are outside the sandbox, and must not show what a link leads to.
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            with open(os.open(self.folder / name, flags), "rb") as file:  # noqa: PTH123
                regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
                return file.read(LONGEST_OUTPUT) if regular else None
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO):
                self._error = error  # Ours, and not the submission's.
            return None
