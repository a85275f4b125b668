"""Decodes requests and replies, for people only: no verdict depends on them."""

import json
from collections.abc import Iterable
from functools import lru_cache

import msgpack

from mrlab.base.text import printable, quote, shorten
from mrlab.harness.events import Event, split_frames

LARGEST_DECODED = 1 << 16


class Calls:
    """Numbers the calls of one job, from 1. It needs to be given the messages in order."""

    def __init__(self) -> None:
        self._count = 0
        # By link and envelope. After a timeout, a reply may be for a call before the latest.
        self._numbers: dict[tuple[int, tuple[bytes, ...]], int] = {}

    def number(self, message: Event) -> int:
        """A reply has the number of its request, or 0 if that is not known."""
        envelope = tuple(split_frames(message.data)[:-1])
        exact, latest = (message.number, envelope), (message.number, ())
        if message.kind == "reply":
            return self._numbers.get(exact if exact in self._numbers else latest, 0)
        self._count += 1
        self._numbers[exact] = self._numbers[latest] = self._count
        return self._count


def withheld(events: Iterable[Event]) -> set[int]:
    """The id() of each message that the grader did not deliver at once."""
    latest, found = {}, set()
    for event in events:
        if event.kind in ("request", "reply") and event.waits:
            latest[event.process] = id(event)
        elif event.kind == "withhold" and event.process in latest:
            found.add(latest[event.process])
    return found


def decode(message: Event) -> tuple[str, str]:
    """Returns one line, and a fuller form."""
    payload = (split_frames(message.data) or [b""])[-1]
    return _as_bytes(payload) if len(payload) > LARGEST_DECODED else _decode(payload)


@lru_cache(maxsize=1 << 10)  # An idle worker sends the same message again and again.
def _decode(payload: bytes) -> tuple[str, str]:
    try:
        match msgpack.unpackb(payload, unicode_errors="replace", strict_map_key=False):
            case [str() as label, body]:  # As the kit sends it.
                whole = f"{label} {_as_json(body)}"
            case value:
                whole = _as_json(value)
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException):
        return _as_bytes(payload)
    return printable(shorten(whole, 150)).replace("\n", " "), printable(shorten(whole, 2000))


def _as_bytes(payload: bytes) -> tuple[str, str]:
    return f"with {len(payload)} bytes", quote(payload, 400)


_as_json = json.JSONEncoder(default=repr, ensure_ascii=False, skipkeys=True).encode
