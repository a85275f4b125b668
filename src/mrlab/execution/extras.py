"""A student's own unit tests and notes. They are handed in with the code, but are never graded."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from mrlab.execution import archives
from mrlab.execution.archives import Member, Refusal

NOTE_SUFFIXES = (
    ".md", ".txt", ".rst", ".org", ".tex", ".pdf", ".odt", ".docx", ".png", ".jpg", ".jpeg", ".svg",
)  # fmt: skip
NOTE_NAMES = ("readme", "notes", "answers", "design")  # These need no suffix.
PROGRAM_STEMS = ("coordinator", "scheduler", "worker")
MOST_BYTES = 16 << 20
MOST_FILES = 100


def is_note(path: PurePosixPath) -> bool:
    return path.suffix.lower() in NOTE_SUFFIXES or path.name.lower() in NOTE_NAMES


def is_test(source: str, text: bytes) -> bool:
    """Whether a source file holds unit tests, though its name does not end in _test.

    It does if it includes GoogleTest outside any #if. A file such as worker.cc never does.
    """
    depth = 0
    for directive, rest in re.findall(rb"(?m)^[ \t]*#[ \t]*(if|endif|include)(.*)", text):
        depth += {b"if": 1, b"endif": -1}.get(directive, 0)
        if depth == 0 and re.match(rb'\s*["<](gtest/gtest|gmock/gmock)\.h', rest):
            return PurePosixPath(source).stem not in PROGRAM_STEMS
    return False


def read(members: Iterable[Member], top: PurePosixPath) -> dict[str, bytes]:
    """Skips what cannot be read or does not fit: an extra file must never cost a grade."""
    files: dict[str, bytes] = {}
    room = MOST_BYTES
    for member in sorted(members, key=lambda member: member.path)[:MOST_FILES]:
        name = str(member.path.relative_to(top))
        with contextlib.suppress(Refusal, *archives.DAMAGE):
            contents = member.read(room + 1)
            if len(contents) <= room and name.isprintable() and "\\" not in name:
                files[name] = contents
                room -= len(contents)
    return files
