"""Compares a job's mr-out-X files with what they must hold, and tells the difference in keys."""

import errno
import os
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import quote, some
from mrlab.harness.workloads import Workload, ihash

PREFIX = "mr-out-"


def _lines(data: bytes) -> list[bytes]:
    """Splits after each LF only. A last line without one stays different from a whole line."""
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


class Output:
    def __init__(self, folder: Path, workload: Workload) -> None:
        self.names = [f"{PREFIX}{number}" for number in range(workload.reducers)]
        self.shares: list[list[bytes]] = [[] for _ in self.names]
        for key in sorted(workload.results):
            self.shares[ihash(key) % workload.reducers].append(key)
        self._folder = folder
        self._results = workload.results
        self._keys = dict(zip(self.names, self.shares, strict=True))
        self._expected = {
            name: Counter(line for key in keys for line in self._lines_of(key))
            for name, keys in self._keys.items()
        }
        self._right: dict[str, bool] = {}  # What each file was when it last changed.

    def refresh(self, name: str) -> None:
        """Looks again at one file. Cheap to call for each of many writes."""
        self._right.pop(name, None)

    @property
    def complete(self) -> bool:
        return all(map(self.is_right, self.names))

    def is_right(self, name: str) -> bool:
        if name not in self._right:
            self._right[name] = self._read(name) == self._expected[name]
        return self._right[name]

    def missing(self) -> list[str]:
        return [name for name in self.names if not _is_regular(self._folder / name)]

    def surplus_files(self) -> list[str]:
        """Numbered outputs that no reduce task of this job should write."""
        found = {path.name for path in self._folder.glob(f"{PREFIX}*")} - set(self.names)
        return sorted(name for name in found if name.removeprefix(PREFIX).isdecimal())

    def difference(self, names: Iterable[str] | None = None) -> Failure | None:
        """Says what is wrong with those of the files that exist, most telling symptom first."""
        found = {n: lines for n in names or self.names if (lines := self._read(n)) is not None}
        wrong = [name for name, lines in found.items() if lines != self._expected[name]]
        if not wrong:
            return None
        if len(found) > 1 and not any(found.values()):
            return Failure(Cause.EMPTY_OUTPUT, f"Every output file is empty: {some(found)}.")
        surplus = {name: found[name] - self._expected[name] for name in wrong}
        home = {line: name for name, lines in self._expected.items() for line in lines}
        for name in wrong:
            if moved := [line for line in surplus[name] if home.get(line, name) != name]:
                seen = f"{name} has the line {quote(moved[0])}, which belongs in {home[moved[0]]}."
                return Failure(Cause.WRONG_FILE, seen)
        return self._difference_in(wrong[0], found[wrong[0]])

    def _difference_in(self, name: str, found: Counter[bytes]) -> Failure:
        expected, keys = self._expected[name], self._keys[name]
        surplus = found - expected
        missing, doubled, changed = [], [], []
        for key in keys:
            lines = self._lines_of(key)
            start = _lines(key + b" ")[0]
            others = [line for line in surplus.elements() if line.startswith(start)]
            intact = all(found[line] for line in lines)
            if len(others) + intact > 1:
                doubled.append(key)
            elif others:
                changed.append((key, others[0]))
            elif not intact:
                missing.append(key)

        if doubled:
            seen = f"{name} has more than one line for {_keys(doubled)}."
            return Failure(Cause.DOUBLED_KEYS, seen)
        if changed:
            key, line = changed[0]
            right = b"".join(self._lines_of(key))
            return Failure(
                Cause.WRONG_VALUES,
                f"{name} has a wrong value for {_keys(key for key, _ in changed)}.",
                _side_by_side(right, line),
            )
        unexpected = f"unexpected: {some(map(quote, surplus))}" if surplus else ""
        if missing:
            place = " (the last in sorted order)" if missing == keys[-1:] and len(keys) > 1 else ""
            seen = f"{name} lacks {len(missing)} of its {len(keys)} keys: "
            return Failure(
                Cause.MISSING_KEYS, f"{seen}{some(map(quote, missing))}{place}.", unexpected
            )
        return Failure(Cause.STRAY_LINES, f"{name} has lines that no key accounts for.", unexpected)

    def _lines_of(self, key: bytes) -> list[bytes]:
        return _lines(b"%s %s\n" % (key, self._results[key]))

    def _read(self, name: str) -> Counter[bytes] | None:
        path = self._folder / name
        # Enough to show that a file is too long, without reading all of a huge one.
        enough = 4 * sum(len(line) * n for line, n in self._expected[name].items()) + (1 << 16)
        try:
            # We are outside the sandbox, and would show what a link leads to.
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:  # noqa: PTH123
                regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
                return Counter(_lines(file.read(enough))) if regular else None
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO):
                raise  # Ours, and not the submission's.
            return None


def _is_regular(path: Path) -> bool:
    try:
        return stat.S_ISREG(path.lstat().st_mode)
    except OSError:
        return False


def _keys(keys: Iterable[bytes]) -> str:
    quoted = [quote(key) for key in keys]
    return f"the key{'s' if len(quoted) > 1 else ''} {some(quoted)}"


def _side_by_side(expected: bytes, found: bytes) -> str:
    same = len(os.path.commonprefix([expected, found]))
    skip = same - 20 if same > 100 else 0
    where = f", from byte {skip}" if skip else ""
    return "\n".join(
        f"{label} {quote(line[skip:], 140)} ({len(line)} bytes{where})"
        for label, line in (("expected", expected), ("found   ", found))
    )
