"""Compares a job's mr-out-X files with what they must hold, and tells the difference in keys."""

import os
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from mrlab.base.causes import Cause, Failure
from mrlab.base.text import plural, quote, some
from mrlab.harness.workloads import Workload

PREFIX = "mr-out-"


def _lines(data: bytes) -> list[bytes]:
    """Splits after each LF only. A last line without one stays different from a whole line."""
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


class Output:
    """It is told each change of a file, and reads none itself."""

    def __init__(self, workload: Workload) -> None:
        self.names = [f"{PREFIX}{number}" for number in range(workload.reducers)]
        self.keys: dict[str, list[bytes]] = {name: [] for name in self.names}
        for key in sorted(workload.results):
            self.keys[self.names[workload.reducer_of[key]]].append(key)
        self.files: dict[str, bytes] = {}
        self.appeared: set[str] = set()  # Even if they are gone again.
        self._results = workload.results
        self._expected = {
            name: Counter(line for key in keys for line in self._lines_of(key))
            for name, keys in self.keys.items()
        }
        self._right: set[str] = set()

    def update(self, name: str, contents: bytes | None) -> None:
        """`contents` is None if the file is gone."""
        self._right.discard(name)
        self.files.pop(name, None)
        if contents is not None:
            self.files[name] = contents
            self.appeared.add(name)
            if self._read(name) == self._expected.get(name):
                self._right.add(name)

    @property
    def complete(self) -> bool:
        return len(self._right) == len(self.names)

    def is_right(self, name: str) -> bool:
        return name in self._right

    def missing(self) -> list[str]:
        return [name for name in self.names if name not in self.files]

    def surplus_files(self) -> list[str]:
        """Numbered outputs that no reduce task of this job should write."""
        found = self.files.keys() - self.names
        return sorted(name for name in found if name.removeprefix(PREFIX).isdecimal())

    def placement(self) -> dict[bytes, int] | None:
        """If the output is right but for which file each key is in, says which that is."""
        found = [self._read(name) or Counter() for name in self.names]
        if self.missing() or sum(found, Counter()) != sum(self._expected.values(), Counter()):
            return None
        texts = [b"\n" + self.files[name] for name in self.names]
        placement = {
            key: number
            for number, text in enumerate(texts)
            for key, result in self._results.items()
            if b"\n%s %s\n" % (key, result) in text
        }
        return placement if len(placement) == len(self._results) else None

    def difference(self) -> Failure | None:
        """Says what is wrong with those of the files that exist, most telling symptom first."""
        wrong = [name for name in self.names if name in self.files and name not in self._right]
        if not wrong:
            return None
        found = {name: lines for name in self.names if (lines := self._read(name)) is not None}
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
        expected, keys = self._expected[name], self.keys[name]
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
                side_by_side(right, line),
            )
        stray = next(iter(surplus), None)
        if missing:
            place = " (the last in sorted order)" if missing == keys[-1:] and len(keys) > 1 else ""
            seen = f"{name} lacks {len(missing)} of its {len(keys)} keys: "
            lacking = [b"".join(self._lines_of(key)) for key in missing]
            right = most_alike(stray, lacking) if stray else lacking[0]
            seen += f"{some(map(quote, missing))}{place}."
            return Failure(Cause.MISSING_KEYS, seen, side_by_side(right, stray))
        unexpected = f"unexpected: {some(map(quote, surplus))}"
        return Failure(Cause.STRAY_LINES, f"{name} has lines that no key accounts for.", unexpected)

    def _lines_of(self, key: bytes) -> list[bytes]:
        return _lines(b"%s %s\n" % (key, self._results[key]))

    def _read(self, name: str) -> Counter[bytes] | None:
        return Counter(_lines(self.files[name])) if name in self.files else None


def _keys(keys: Iterable[bytes]) -> str:
    quoted = [quote(key) for key in keys]
    return f"the key{'s' if len(quoted) > 1 else ''} {some(quoted)}"


def most_alike(found: bytes, candidates: Iterable[bytes]) -> bytes:
    """Guesses which candidate was damaged into `found`: best of all, one that was only cut up."""

    def likeness(candidate: bytes) -> tuple[bool, bool, float]:
        ratio = SequenceMatcher(None, found[:64], candidate[:64]).quick_ratio()
        return found in candidate.split(), found in candidate, ratio

    return max(candidates, key=likeness)


def without_expected(excerpt: str) -> str:
    """For a hidden test, which must keep its answers."""
    return "\n".join(line for line in excerpt.splitlines() if not line.startswith("expected "))


def side_by_side(expected: bytes, found: bytes | None) -> str:
    if found is None:
        return f"expected {quote(expected, 140)}\nfound    no such line"
    same = len(os.path.commonprefix([expected, found]))
    skip = same - 20 if same > 100 else 0
    where = f", from byte {skip}" if skip else ""
    return "\n".join(
        f"{label} {quote(line[skip:], 140)} ({plural(len(line), 'byte')}{where})"
        for label, line in (("expected", expected), ("found   ", found))
    )
