"""Inputs made from a seed, with the output that they must give, worked out here."""

import itertools
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random

from mrlab.base.paths import APPS
from mrlab.harness.events import Event

Pair = tuple[bytes, bytes]


@lru_cache(maxsize=1 << 13)
def ihash(key: bytes) -> int:
    """Rule 2's hash, written apart from the kit's so that each checks the other."""
    value = 2166136261
    for byte in key:
        value = ((value ^ byte) * 16777619) & 0xFFFFFFFF
    return value & 0x7FFFFFFF


@dataclass(frozen=True)
class Workload:
    files: Mapping[str, bytes]  # In the order of the command line.
    results: Mapping[bytes, bytes]  # What reduce returns for each key.
    reducers: int
    app: Path | None = None  # Or else the probe's own pairs app.
    arguments: Sequence[str] = ()  # The command line's files, if it names one more than once.
    placement: Mapping[bytes, int] | None = None  # Each key's reducer, if not by rule 2's hash.

    @cached_property
    def reducer_of(self) -> Mapping[bytes, int]:
        return self.placement or {key: ihash(key) % self.reducers for key in self.results}

    @property
    def shape(self) -> tuple[int, frozenset[bytes]]:
        """All that decides which reducer a key goes to."""
        return self.reducers, frozenset(self.results)

    def find_key(self, step: Event) -> bytes | None:
        """A reduce step has only the start of its key, with the key's length and hash."""
        return self._keys.get((step.name, step.size, step.data))

    @cached_property
    def _keys(self) -> dict[tuple[bytes, int, bytes], bytes]:
        return {(key[:64], len(key), b"%d" % ihash(key)): key for key in self.results}


# Where a submission with another hash puts the keys, for each shape of workload.
Placements = dict[tuple[int, frozenset[bytes]], Mapping[bytes, int]]


def from_pairs(files: Mapping[str, Iterable[Pair]], reducers: int) -> Workload:
    """Each file makes map emit just the given pairs. Reduce lists all the values of a key."""
    contents = {}
    values = defaultdict(list)
    for name, pairs in files.items():
        lines = []
        for key, value in pairs:
            lines.append(f"{key.hex()}:{value.hex()}\n")
            values[key].append(value)
        contents[name] = "".join(lines).encode()
    results = {
        key: b"%d" % len(listed) + b"".join(b" <%s>" % value for value in sorted(listed))
        for key, listed in values.items()
    }
    return Workload(contents, results, reducers)


def _word(rng: Random, letters: str = string.ascii_lowercase) -> str:
    return "".join(rng.choices(letters, k=rng.randint(2, 9)))


def plain_pairs(rng: Random, maps: int, reducers: int) -> dict[str, list[Pair]]:
    """Short words only, so that any format can hold them. Each map feeds each reduce."""
    keys: list[list[bytes]] = [[] for _ in range(reducers)]
    while min(map(len, keys)) < 3:
        key = _word(rng).encode()
        if len(share := keys[ihash(key) % reducers]) < 3 and key not in share:
            share.append(key)
    files = {}
    for number in range(maps):
        pairs = [(key, f"in{number}{_word(rng)}".encode()) for key in itertools.chain(*keys)]
        pairs += rng.sample(pairs, 2)  # The very same pair twice counts twice.
        rng.shuffle(pairs)
        files[f"in-{number}.txt"] = pairs
    return files


def plain(rng: Random, maps: int, reducers: int) -> Workload:
    return from_pairs(plain_pairs(rng, maps, reducers), reducers)


def _books(rng: Random) -> dict[str, list[str]]:
    letters = string.ascii_lowercase * 4 + "AEIOUéñßя"
    vocabulary = [_word(rng, letters) for _ in range(800)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    return {
        f"book-{number}.txt": rng.choices(vocabulary, cum_weights=weights, k=rng.randint(500, 2500))
        for number in range(8)
    }


def _print_books(rng: Random, books: Mapping[str, list[str]]) -> dict[str, bytes]:
    gaps = [" "] * 12 + [", ", ".\n", "\r\n", "\t", "-", "'", " 42 ", " — "]
    return {
        name: "".join(map(str.__add__, words, rng.choices(gaps, k=len(words)))).encode()
        for name, words in books.items()
    }


def word_count(rng: Random) -> Workload:
    books = _books(rng)
    counts = Counter(itertools.chain(*books.values()))
    results = {word.encode(): b"%d" % count for word, count in counts.items()}
    return Workload(_print_books(rng, books), results, 10, APPS / "wc.so")


def index(rng: Random) -> Workload:
    books = _books(rng)
    names = defaultdict(list)
    for name, words in sorted(books.items()):
        for word in dict.fromkeys(words):
            names[word].append(name)
    results = {w.encode(): f"{len(held)} {','.join(held)}".encode() for w, held in names.items()}
    return Workload(_print_books(rng, books), results, 10, APPS / "indexer.so")
