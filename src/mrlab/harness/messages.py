"""Decodes requests and replies, for people only: no verdict depends on them."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import msgpack

from mrlab.base.text import printable, quote, shorten
from mrlab.harness.enums import Enums, Name
from mrlab.harness.events import Event, split_frames

LARGEST_DECODED = 1 << 16


class Call(NamedTuple):
    number: int
    method: str


class Messages:
    """Reads the messages of one job, in order, and finds the request that each reply answers."""

    def __init__(self, enums: Enums) -> None:
        self._enums = enums
        self._count = 0
        # By link and envelope. After a timeout, a reply may be for a call before the latest.
        self._calls: dict[tuple[int, tuple[bytes, ...]], Call] = {}

    def read(self, message: Event) -> tuple[int, str, str]:
        """Returns the number of its call (0 if unknown), one line, and a fuller form."""
        *envelope, payload = split_frames(message.data) or [b""]
        exact, latest = (message.number, tuple(envelope)), (message.number, ())
        if message.kind == "reply":
            call = self._calls.get(exact) or self._calls.get(latest) or Call(0, "")
            return call.number, *_decode(payload, self._enums, call.method)[1:]
        method, line, whole = _decode(payload, self._enums, None)
        self._count += 1
        self._calls[exact] = self._calls[latest] = Call(self._count, method)
        return self._count, line, whole


def withheld(events: Iterable[Event]) -> set[int]:
    """The id() of each message that the grader did not deliver at once."""
    latest, found = {}, set()
    for event in events:
        if event.kind in ("request", "reply") and event.waits:
            latest[event.process] = id(event)
        elif event.kind == "withhold" and event.process in latest:
            found.add(latest[event.process])
    return found


def summary(message: Event) -> str:
    return Messages(Enums()).read(message)[1]


@lru_cache(maxsize=1 << 10)
def _decode(payload: bytes, enums: Enums, answers: str | None) -> tuple[str, str, str]:
    """`answers` is the method, if this is a reply. Returns the label, a line, and the whole."""
    label = ""
    try:
        if len(payload) > LARGEST_DECODED:
            raise ValueError
        match msgpack.unpackb(payload, unicode_errors="replace", strict_map_key=False):
            case [str() as label, body]:  # As the kit sends it.
                method = label if answers is None else answers if label == "ok" else ""
                whole = f"{label} {_as_text(enums.name(body, method, answers is not None))}"
            case value:
                whole = _as_text(value)
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException):
        return "", f"with {len(payload)} bytes", quote(payload, 400)
    return label, printable(shorten(whole, 150)).replace("\n", " "), printable(shorten(whole, 2000))


def _as_text(value: object) -> str:
    """Like JSON, but the name of an enumerator has no quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_text(k)}: {_as_text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_text, value)) + "]"
    return str(value) if isinstance(value, Name) or type(value) is int else _as_json(value)


_as_json = json.JSONEncoder(default=repr, ensure_ascii=False).encode
