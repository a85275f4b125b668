"""Works out from a simulated job's steps how its folder changes. No verdict depends on it.

A step is logged before it takes effect. If the grader holds it, it takes effect at the release,
and if the worker is killed there, it never does.
"""

import os
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mrlab.base.text import printable
from mrlab.execution.sandbox.base import TEMPORARY
from mrlab.harness.events import Event
from mrlab.harness.history import History

MOST_CHANGES = 20_000
CHANGING = frozenset({"create", "write", "rename", "renamed", "remove", "mkdir", "erase"})


class Change(NamedTuple):
    seconds: float
    name: str
    state: str  # Such as "written by worker 1". It is empty if the file is gone.


@lru_cache(maxsize=1 << 10)
def in_job(path: bytes) -> str:
    """Gives a path from the job's folder, safe to show."""
    name = os.fsdecode(path.rpartition(b"/job/")[2])
    return printable(posixpath.normpath(name)).replace("\n", "\\n") if name else ""


def changes_in(history: History) -> list[Change]:
    """The job's inputs are left out."""
    folder = Folder()
    for event, seconds in _in_effect(history.events):
        if len(folder.changes) < MOST_CHANGES:
            who = history.actors[event.process].name if event.process >= 0 else "the grader"
            folder.apply(event, who, seconds)
    return folder.changes


def _in_effect(events: list[Event]) -> Iterator[tuple[Event, float]]:
    """Yields the steps that happen, each with the moment when it does."""
    struck = {(e.process, e.number) for e in events if e.kind in ("hold", "kill")}
    held: dict[tuple[int, int], Event] = {}
    disk_full: set[int] = set()  # Until the process next calls the app's map or the coordinator.
    for event in events:
        kind, key, step = event.kind, (event.process, event.number), None
        if kind in ("map", "call"):
            disk_full.discard(event.process)
        elif kind in CHANGING and key in struck and kind != "renamed":  # That one is in the past.
            held[key] = event
        elif kind in CHANGING:
            step = event
        elif kind in ("release", "doom", "fail"):
            step = held.pop(key, None)
            if kind == "fail" and step and step.kind in ("create", "write"):
                disk_full.add(event.process)
        if kind == "doom":
            yield event, event.seconds
        if step and not (step.process in disk_full and step.kind in ("create", "write")):
            yield step, event.seconds


class Folder:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._files: dict[str, str] = {}
        self._folders = {"", str(TEMPORARY)}
        self._renames: dict[str, Event] = {}  # Each process's last try, which may have failed.
        self._moved: dict[str, str] = {}  # An open file can still be written after a rename.
        self._doomed: set[str] = set()

    def apply(self, step: Event, who: str, seconds: float) -> None:
        name = in_job(step.name)
        match step.kind:
            case "doom":
                self._doomed.add(who)
            case "mkdir":
                self._folders.add(name)
            case "create" if posixpath.dirname(name) in self._folders:
                self._moved.pop(name, None)
                verb = "opened again for writing" if name in self._files else "created, empty,"
                self._set(seconds, name, f"{verb} by {who}")
            case "write":
                name = self._moved.get(name, name)
                verb = "half written" if who in self._doomed else "written"
                if name:
                    self._set(seconds, name, f"{verb} by {who}")
            case "rename":
                self._renames[who] = step
            case "renamed" if rename := self._renames.pop(who, None):
                is_link = rename.size == 1
                if not is_link:
                    self._moved[in_job(rename.data)] = name
                    self._set(seconds, in_job(rename.data), "")
                self._set(
                    seconds, name, f"{'linked' if is_link else 'renamed'} into place by {who}"
                )
            case "remove" | "erase":
                self._moved[name] = ""
                self._set(seconds, name, "")

    def _set(self, seconds: float, name: str, state: str) -> None:
        if self._files.get(name, "") != state:
            self.changes.append(Change(seconds, name, state))
            self._files[name] = state
        if not state:
            self._files.pop(name, None)
