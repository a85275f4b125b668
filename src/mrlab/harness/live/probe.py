"""Listens to the probe app (src/sim/probe) inside a job's workers.

The probe sends "TOKEN KIND NAME SIZE DETAIL\\n", with NAME and DETAIL in hex, and waits for one
byte. Workers are known by their token, since a process id means nothing across a sandbox.
"""

import asyncio
import secrets
from collections.abc import Callable

from mrlab.harness.events import Event
from mrlab.harness.live.sockets import send
from mrlab.harness.world import Verdict

KINDS = ("map", "mapped", "reduce", "rename", "renamed")
WORDS = {Verdict.GO: b"g", Verdict.FAIL: b"f", Verdict.DOOM: b"w"}

# Gets a step, and the function that lets it go on.
OnStep = Callable[[Event, Callable[[Verdict], None]], None]


class ProbeServer:
    def __init__(self, on_step: OnStep) -> None:
        self._on_step = on_step
        self._processes: dict[str, int] = {}

    def new_token(self, process: int) -> str:
        token = secrets.token_hex(8)
        self._processes[token] = process
        return token

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while line := await reader.readline():
                token, kind, name, size, detail = line.decode().removesuffix("\n").split(" ")
                facts = bytes.fromhex(name), int(size), bytes.fromhex(detail)
                step = Event(0, KINDS[KINDS.index(kind)], self._processes[token], 0, *facts)
                self._on_step(step, lambda verdict: send(writer, WORDS[verdict]))
        except (LookupError, ValueError):
            return  # Not our probe speaking.
