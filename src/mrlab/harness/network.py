"""The network between a job's workers and its coordinator, as the scenario wants it."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mrlab.harness.actors import Point, Worker
from mrlab.harness.relay import Message, relay
from mrlab.harness.sockets import Listener

if TYPE_CHECKING:
    from mrlab.harness.job import Job

Carrier = Callable[[Worker, Message], None]

# Past a burst, a worker's requests are spaced out, or one that spins would starve the other tests.
BURST = 80
SPACING = 0.02


def deliver(_worker: Worker, message: Message) -> None:
    message.deliver()


class Network:
    def __init__(self, job: "Job") -> None:
        # A scenario sets these to lose, delay or double messages.
        self.carry_request: Carrier = deliver
        self.carry_reply: Carrier = deliver
        self.paced = True

        self.socket = job.home / "coordinator" / "socket"
        self.opened_at: float | None = None  # No task can have been given out before this.
        self.coordinator_hung_up = False
        self.slowest_answer = 0.0  # As a worker may have seen it.
        self.dialled: set[int] = set()  # The workers that have tried to connect.
        self._job = job
        self._listeners: list[Listener] = []
        self._listening = asyncio.Event()
        self._next_slot: dict[Worker, float] = {}
        self._reporting: set[Worker] = set()

    @property
    def listening(self) -> bool:
        return self._listening.is_set()

    async def await_coordinator(self) -> None:
        while not os.path.lexists(self.socket):
            await asyncio.sleep(0.005)
        self._listening.set()
        self._job.note_progress()

    def open_relay(self, index: int) -> Path:
        """Returns the socket to give to the worker that will have this index."""

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            worker = self._job.workers[index]
            self.dialled.add(index)
            self._job.changed()
            await self._listening.wait()
            on_request, on_reply = partial(self._request, worker), partial(self._reply, worker)
            if await relay((reader, writer), self.socket, on_request, on_reply):
                self.coordinator_hung_up = True

        path = self._job.home / f"worker-{index + 1}.sock"
        self._listeners.append(Listener(path, serve, self._job.spawn))
        return path

    def close(self) -> None:
        for listener in self._listeners:
            listener.close()

    def _all_connected(self) -> bool:
        return all(worker.requests for worker in self._job.workers if worker.alive)

    async def _request(self, worker: Worker, message: Message) -> None:
        job = self._job
        arrived = job.log.now() - job.clock.lateness
        worker.requests += 1
        if worker.requests == 1:
            job.note_progress()
        await self._pace(worker)
        # The job cannot end without a request, so none ends before its last worker has joined.
        await job.until(self._all_connected)
        # A worker that is held at one call must not get by with another, from a second thread.
        await job.until(lambda: not (worker.held and worker.attempt and worker.attempt.reported_at))

        attempt = job.tasks.note_request(worker)
        message = replace(message, is_report=attempt is not None)
        text, whole = message.decode()
        job.log.add(worker.name, "request", f"calls {text}", message.is_report, whole)

        def send() -> None:
            worker.asked_at = job.log.now()
            worker.unanswered_since = worker.unanswered_since or arrived
            self.opened_at = self.opened_at or worker.asked_at
            if message.is_report:
                self._reporting.add(worker)
            message.deliver()

        def go_on(_dying: bool = False) -> None:
            if attempt and worker.attempt is attempt:
                worker.attempt = None
            self.carry_request(worker, replace(message, deliver=send))
            job.changed()

        if attempt:
            job.tasks.reach(attempt, Point.REPORT, go_on)
        else:
            go_on()

    async def _reply(self, worker: Worker, message: Message) -> None:
        message = replace(message, is_report=worker in self._reporting)
        self._reporting.discard(worker)
        worker.answered_at = self._job.log.now()
        felt_at = worker.answered_at + self._job.clock.lateness
        self.slowest_answer = max(
            self.slowest_answer, felt_at - (worker.unanswered_since or felt_at)
        )
        worker.replies += 1
        worker.unanswered_since = None
        text, whole = message.decode()
        self._job.log.add(worker.name, "reply", f"is told {text}", text.startswith("error"), whole)
        self.carry_reply(worker, message)
        self._job.changed()

    async def _pace(self, worker: Worker) -> None:
        now = self._job.log.now()
        earliest = now - BURST * SPACING
        slot = self._next_slot[worker] = (
            max(self._next_slot.get(worker, earliest), earliest) + SPACING
        )
        if self.paced and slot > now:
            await asyncio.sleep(slot - now)
