"""Carries one worker's ZeroMQ traffic to the coordinator and back, a whole message at a time.

Each worker is given a relay of its own as its endpoint. So the grader knows who calls and when, and
can lose, delay or double a message, without knowing what any message means. The relay passes on the
byte stream (ZMTP 3) rather than being a ZeroMQ peer, so that the two ends shake hands with each
other, and each sees the other's death just as it would without us.
"""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import msgpack

from mrlab.base.text import printable, quote, shorten
from mrlab.harness.sockets import HUNG_UP, connect, send

GREETING_SIZE = 64
MORE, LONG, COMMAND = 1, 2, 4  # The flags of a frame.
LARGEST_MESSAGE = 32 << 20
LARGEST_DECODED = 1 << 16


@dataclass(frozen=True)
class Message:
    payload: bytes  # The last frame.
    deliver: Callable[[], None]  # Call it at any time, any number of times.
    is_report: bool = False  # Whether it is the first request after a task, or the reply to that.

    def decode(self) -> tuple[str, str]:
        """Returns a line and a fuller form, for people only: no verdict depends on them."""
        try:
            if len(self.payload) > LARGEST_DECODED:
                raise ValueError
            value = msgpack.unpackb(self.payload, unicode_errors="replace", strict_map_key=False)
            whole = json.dumps(value, default=repr, ensure_ascii=False, skipkeys=True)
        except (ValueError, TypeError, RecursionError, msgpack.UnpackException):
            return f"with {len(self.payload)} bytes", quote(self.payload, 400)
        match value:
            case [str() as label, body]:  # As the kit sends it.
                line = (
                    f"{label} {json.dumps(body, default=repr, ensure_ascii=False, skipkeys=True)}"
                )
            case _:
                line = whole
        return printable(shorten(line, 150)).replace("\n", " "), printable(shorten(whole, 2000))

    def __str__(self) -> str:
        return self.decode()[0]


OnMessage = Callable[[Message], Awaitable[None]]


async def relay(
    worker: tuple[asyncio.StreamReader, asyncio.StreamWriter],
    coordinator: Path,
    on_request: OnMessage,
    on_reply: OnMessage,
) -> bool:
    """Serves one connection of a worker. Returns whether it was the coordinator that hung up."""
    try:
        reader, writer = await connect(coordinator)
    except OSError:
        return False  # The worker's ZeroMQ will try again.
    requests = asyncio.create_task(_pump(worker[0], writer, on_request))
    replies = asyncio.create_task(_pump(reader, worker[1], on_reply))
    try:
        ended, _ = await asyncio.wait([requests, replies], return_when=asyncio.FIRST_COMPLETED)
        for pump in ended:
            pump.result()
        return replies in ended
    finally:
        requests.cancel()
        replies.cancel()
        writer.close()


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter, on: OnMessage) -> None:
    with contextlib.suppress(*HUNG_UP):
        left = GREETING_SIZE
        while left and (part := await source.read(left)):  # Peers take turns within the greeting.
            send(sink, part)
            left -= len(part)
        while message := await _read_message(source):
            flags, wire, payload = message

            def deliver(wire: bytes = wire) -> None:
                send(sink, wire)

            if flags & COMMAND:
                deliver()
            else:
                await on(Message(payload, deliver))


async def _read_message(source: asyncio.StreamReader) -> tuple[int, bytes, bytes] | None:
    """Returns the last frame's flags, all the bytes, and the last frame's body."""
    wire = bytearray()
    while True:
        head = await source.readexactly(2)
        if head[0] & LONG:
            head += await source.readexactly(7)
        size = int.from_bytes(head[1:], "big")
        if len(wire) + size > LARGEST_MESSAGE:
            return None
        body = await source.readexactly(size)
        wire += head + body
        if not head[0] & MORE:
            return head[0], bytes(wire), body
