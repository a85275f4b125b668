"""Listens to the probe app (src/sim/probe) inside a job's workers.

The probe sends "TOKEN POINT DETAIL\\n" and waits for one byte. Workers are known by their token,
since a process id means nothing across a sandbox.
"""

import asyncio
import os
import secrets
from functools import partial
from typing import TYPE_CHECKING

from mrlab.base.text import quote
from mrlab.harness.actors import Point, Worker
from mrlab.harness.sockets import Listener, send

if TYPE_CHECKING:
    from mrlab.harness.job import Job


class ProbeServer:
    def __init__(self, job: "Job") -> None:
        self.socket = job.home / "probe.sock"
        self._job = job
        self._indexes: dict[str, int] = {}
        self._listener = Listener(self.socket, self._serve, job.spawn)

    def new_token(self, index: int) -> str:
        """Returns the token for the worker that will have this index."""
        token = secrets.token_hex(8)
        self._indexes[token] = index
        return token

    def close(self) -> None:
        self._listener.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while line := await reader.readline():
                token, point, detail = line.decode().removesuffix("\n").split(" ")
                worker = self._job.workers[self._indexes[token]]
                if worker.alive:
                    self._handle(worker, point, detail, writer)
        except (LookupError, ValueError):
            return  # Not our probe speaking.

    def _handle(self, worker: Worker, point: str, detail: str, line: asyncio.StreamWriter) -> None:
        tasks = self._job.tasks
        resume = partial(_resume, line)
        if point == "map":
            name, size = detail.split(":")
            tasks.start_map(worker, os.fsdecode(bytes.fromhex(name)), int(size), resume)
        elif point == "mapped":
            tasks.end_map(worker, resume)
        elif point == "reduce":
            number, key, size = detail.split(":")
            tasks.reduce_key(worker, int(number), bytes.fromhex(key), int(size), resume)
        else:
            if point == "renamed":
                text = f"commits {quote(bytes.fromhex(detail))}"
                self._job.log.add(worker.name, "commit", text, notable=False)
            where = Point.RENAMED if point == "renamed" else Point.RENAME
            if worker.latest:
                worker.latest.renames += 1
            tasks.reach(worker.latest, where, resume)


def _resume(line: asyncio.StreamWriter, dying: bool) -> None:
    send(line, b"w" if dying else b"g")
