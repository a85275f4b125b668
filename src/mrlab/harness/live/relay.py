"""Carries one worker's ZeroMQ traffic to the coordinator and back, a whole message at a time.

Each worker is given a relay of its own as its endpoint. So the grader knows who calls and when, and
can lose, delay or double a message, without knowing what any message means. The relay passes on the
byte stream (ZMTP 3) rather than being a ZeroMQ peer, so that the two ends shake hands with each
other, and each sees the other's death just as it would without us.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from mrlab.harness.live.sockets import HUNG_UP, connect, send

GREETING_SIZE = 64
MORE, LONG, COMMAND = 1, 2, 4  # The flags of a frame.
LARGEST_MESSAGE = 32 << 20


Carry = Callable[[list[bytes]], None]  # Sends a message's frames on. It may be called at any time.
OnMessage = Callable[[list[bytes], Carry], Awaitable[None]]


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
            flags, frames = message
            if flags & COMMAND:
                _send_message(sink, frames, COMMAND)
            else:
                await on(frames, partial(_send_message, sink))


async def _read_message(source: asyncio.StreamReader) -> tuple[int, list[bytes]] | None:
    """Returns the last frame's flags, and all the frames."""
    frames: list[bytes] = []
    room = LARGEST_MESSAGE
    while True:
        head = await source.readexactly(2)
        if head[0] & LONG:
            head += await source.readexactly(7)
        size = int.from_bytes(head[1:], "big")
        if (room := room - size - len(head)) < 0:
            return None
        frames.append(await source.readexactly(size))
        if not head[0] & MORE:
            return head[0], frames


def _send_message(sink: asyncio.StreamWriter, frames: list[bytes], flags: int = 0) -> None:
    wire = bytearray()
    for at, frame in enumerate(frames, 1):
        wire.append(flags | LONG | (MORE if at < len(frames) else 0))
        wire += len(frame).to_bytes(8, "big") + frame
    send(sink, bytes(wire))
