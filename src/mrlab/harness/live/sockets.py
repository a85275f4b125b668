"""Listening on file sockets."""

import asyncio
import contextlib
import os
import socket
import stat
from collections.abc import Awaitable, Callable
from pathlib import Path

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
HUNG_UP = (ConnectionError, asyncio.IncompleteReadError)


class Listener:
    """Listens from the moment it is made. Serves each connection until either side ends."""

    def __init__(
        self, path: Path, handler: Handler, spawn: Callable[[Awaitable[None]], object]
    ) -> None:
        self._handler = handler
        self._spawn = spawn
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        self._socket.bind(str(path))
        path.chmod(0o666)  # For a separate user. The folders above it keep everybody else out.
        self._socket.listen(128)
        asyncio.get_running_loop().add_reader(self._socket, self._accept)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()

    def _accept(self) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            self._spawn(self._serve(self._socket.accept()[0]))

    async def _serve(self, connection: socket.socket) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=connection)
        with contextlib.closing(writer), contextlib.suppress(*HUNG_UP):
            await self._handler(reader, writer)


async def connect(path: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Follows no link: a submission made this path, and could point it at any socket of ours."""
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        if not stat.S_ISSOCK(os.fstat(handle).st_mode):
            raise ConnectionRefusedError
        return await asyncio.open_unix_connection(f"/proc/self/fd/{handle}")
    finally:
        os.close(handle)


def send(writer: asyncio.StreamWriter, data: bytes) -> None:
    if not writer.is_closing():
        writer.write(data)
