"""What can happen in a job. Both worlds tell it in these words, and so does the grader itself.

A *step* is something that a process is about to do. Its `number` counts that process's steps.

| kind                    | name          | size             | data                 | number      |
|-------------------------|---------------|------------------|----------------------|-------------|
| map (step)              | the input     | its bytes        |                      |             |
| reduce (step)           | start of key  | the key's length | its ihash, as digits |             |
| mapped, call, list      |               |                  |                      |             |
| read, create, write,    | the file      |                  |                      |             |
|   remove, mkdir (steps) |               |                  |                      |             |
| rename, renamed (steps) | the new name  |                  | the old name         |             |
| request, reply          |               | how many, if the | the frames           | the link    |
|   (of the caller)       |               |   worker polls   |                      |             |
| output                  | mr-out-*      | -1 if it is gone | its contents         | 1: in place |
| exit                    |               |                  |                      | the status  |
| listen, dial, hang-up   |               |                  |                      |             |
| limit, unsupported, loop| what          |                  |                      |             |
| print                   |               |                  | the text             |             |

The grader adds its own deeds: start, kill, hold, release, doom, fail, withhold and note.
"""

import json
from typing import NamedTuple

import msgpack

from mrlab.base.text import printable, quote, shorten

APP_STEPS = frozenset({"map", "mapped", "reduce"})
FILE_STEPS = frozenset({"list", "read", "create", "write", "rename", "renamed", "remove", "mkdir"})
STEPS = APP_STEPS | FILE_STEPS | {"call"}
LARGEST_DECODED = 1 << 16


class Event(NamedTuple):
    seconds: float
    kind: str
    process: int = -1  # In the order of starting, from 0.
    number: int = 0
    name: bytes = b""
    size: int = 0
    data: bytes = b""
    waits: bool = False  # Whether this step or message goes on only when the grader says so.
    site: bytes = b""  # Return addresses, which places.py turns into a file and a line.


def join_frames(frames: list[bytes]) -> bytes:
    return b"".join(len(frame).to_bytes(4, "little") + frame for frame in frames)


def split_frames(data: bytes) -> list[bytes]:
    frames, at = [], 0
    while at < len(data):
        start = at + 4
        at = start + int.from_bytes(data[at:start], "little")
        frames.append(data[start:at])
    return frames


def decode(message: Event) -> tuple[str, str]:
    """Returns a line and a fuller form, for people only: no verdict depends on them."""
    payload = (split_frames(message.data) or [b""])[-1]
    try:
        if len(payload) > LARGEST_DECODED:
            raise ValueError
        value = msgpack.unpackb(payload, unicode_errors="replace", strict_map_key=False)
        whole = _as_json(value)
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException):
        return f"with {len(payload)} bytes", quote(payload, 400)
    match value:
        case [str() as label, body]:  # As the kit sends it.
            line = f"{label} {_as_json(body)}"
        case _:
            line = whole
    return printable(shorten(line, 150)).replace("\n", " "), printable(shorten(whole, 2000))


_as_json = json.JSONEncoder(default=repr, ensure_ascii=False, skipkeys=True).encode
