"""Keeps what the compiler and the linker made, up to a fixed size.

Files are copied in and out. So any grader may delete any entry at any time, and no other is harmed.
"""

import contextlib
import os
import secrets
from pathlib import Path

MOST_BYTES = 100 << 20


class Cache:
    def __init__(self, folder: Path, most_bytes: int = MOST_BYTES) -> None:
        self._folder = folder
        self._most_bytes = most_bytes

    def get(self, key: str) -> bytes | None:
        try:
            os.utime(self._folder / key)
            return (self._folder / key).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, contents: bytes) -> None:
        """Then deletes the entries that were used longest ago, until the rest fit."""
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f"partial-{secrets.token_hex(8)}"
        with contextlib.suppress(FileNotFoundError):  # Another grader has deleted it already.
            partial.write_bytes(contents)
            partial.rename(self._folder / key)
        entries = []
        for file in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                facts = file.stat()
                entries.append((facts.st_mtime_ns, max(facts.st_size, 4096), file))
        kept = 0
        for _, size, file in sorted(entries, reverse=True):
            kept += size
            if kept > self._most_bytes:
                file.unlink(missing_ok=True)
