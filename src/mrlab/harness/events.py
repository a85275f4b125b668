"""What can happen in a job. Both worlds tell it in these words, and so does the grader itself.

A *step* is something that a process is about to do. Its `number` counts that process's steps.

| kind                    | name          | size             | data                 | number      |
|-------------------------|---------------|------------------|----------------------|-------------|
| map (step)              | the input     | its bytes        |                      |             |
| reduce (step)           | start of key  | the key's length | its ihash, as digits |             |
| mapped, call, list      |               |                  |                      |             |
| read, create, write,    | the file      |                  |                      |             |
|   remove, mkdir (steps) |               |                  |                      |             |
| rename (step)           | the new name  | 1 for a link     | the old name         |             |
| renamed (step)          | the new name  |                  |                      |             |
| request, reply          |               | how many, if the | the frames           | the link    |
|   (of the caller)       |               |   worker polls   |                      |             |
| output                  | mr-out-*      | -1 if it is gone | its contents         | 1: in place |
| exit                    |               |                  |                      | the status  |
| listen, dial, hang-up   |               |                  |                      |             |
| limit, unsupported, loop| what          |                  |                      |             |
| print                   |               |                  | the text             |             |

The grader adds its own deeds: start, kill, hold, release, doom, fail, withhold, erase and note.
"""

from typing import NamedTuple

APP_STEPS = frozenset({"map", "mapped", "reduce"})
FILE_STEPS = frozenset({"list", "read", "create", "write", "rename", "renamed", "remove", "mkdir"})
STEPS = APP_STEPS | FILE_STEPS | {"call"}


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
