"""Makes each benchmark's input, and works out its answer with none of the project's C++."""

import ctypes
import gzip
import hashlib
import json
import re
import struct
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mrlab.base.paths import BUILD

FOLDER = BUILD / "bench"
DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
MB = 1_000_000
PASSWORDS = [b"Helloworld", b"howareyou", b"ferrari", b"whotheman"]


def cached(name: str, make: Callable[[Path], list[str]]) -> list[str]:
    """`make` writes the input at the path that it is given, and returns the expected lines."""
    answer = FOLDER / f"{name}.answer"
    if not answer.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        answer.write_text(json.dumps(make(FOLDER / name)))
    lines: list[str] = json.loads(answer.read_text())
    return lines


def _write(path: Path, data: bytes, times: int, header: bytes = b"") -> None:
    with path.open("wb") as file:
        file.write(header)
        for _ in range(times):
            file.write(data)


def dictionary() -> bytes:
    return gzip.decompress(DICTIONARY.read_bytes()).decode("ascii", errors="ignore").encode()


def _top_words(text: bytes, times: int = 1) -> list[str]:
    counts = Counter(re.findall(rb"[A-Z][A-Z']*", text.upper()))
    top = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]
    lines = [f"{word.decode()} {count * times}" for word, count in top]
    return [*lines, f"distinct {len(counts)}", f"total {counts.total() * times}"]


def english(path: Path, times: int) -> list[str]:
    _write(path, dictionary() + b"\n", times)
    return _top_words(dictionary(), times)


def english_for_wc(times: int) -> list[str]:
    """The hash of what wc.so must write for that many copies of the dictionary."""
    counts = Counter(re.findall(rb"[A-Za-z]+", dictionary()))
    output = b"".join(b"%s %d\n" % (word, counts[word] * times) for word in sorted(counts))
    return [hashlib.sha256(output).hexdigest()]


def small_text(path: Path, books: list[Path]) -> list[str]:
    text = b"".join(book.read_bytes() for book in books) or dictionary()[: 3 * MB]
    path.write_bytes(text)
    return _top_words(text)


def random_words(path: Path) -> list[str]:
    """Ten million words of nine letters, of which five million are distinct."""
    rng = np.random.default_rng(1)
    distinct = 5 * MB
    words = rng.integers(ord("a"), ord("z") + 1, (distinct, 10), dtype=np.uint8)
    words[:, 9] = np.where(rng.random(distinct) < 0.1, ord("\n"), ord(" "))
    picks = np.concatenate([np.arange(distinct), rng.integers(0, distinct, distinct)])
    rng.shuffle(picks)
    text = words[picks].tobytes()
    path.write_bytes(text)
    return _top_words(text)


def candidates(path: Path) -> list[str]:
    """416 MB of lines: English words, with the passwords among them."""
    lines = [word for word in re.findall(rb"[A-Za-z]+", dictionary()) if len(word) > 5]
    for number, password in enumerate(PASSWORDS):
        lines[number::100_000] = [password] * len(lines[number::100_000])
    block = b"\n".join(lines) + b"\n"
    block = block[: block.rindex(b"\n", 0, 13 * MB) + 1]
    _write(path, block, 32)
    counts = Counter(block.split(b"\n"))
    return [f"{password.decode()} {32 * counts[password]}" for password in PASSWORDS]


def points(path: Path) -> list[str]:
    block = np.random.default_rng(2).integers(-128, 128, 12 * MB, dtype=np.int8)
    _write(path, block.tobytes(), 100)
    x, y = block[0::2].astype(np.int64), block[1::2].astype(np.int64)
    sums = {"SX": x, "SY": y, "SXX": x * x, "SYY": y * y, "SXY": x * y}
    return [f"{name} {100 * int(terms.sum())}" for name, terms in sums.items()]


def picture(path: Path) -> list[str]:
    side = 20_000
    block = np.random.default_rng(3).integers(0, 256, (side * side // 100, 3), dtype=np.uint8)
    size = 3 * side * side
    header = struct.pack(
        "<2sIxxxxIIiiHHII16x", b"BM", 54 + size, 54, 40, side, side, 1, 24, 0, size
    )
    _write(path, block.tobytes(), 100, header)
    return [
        f"{colour} {level} {100 * count}"
        for channel, colour in enumerate(["blue", "green", "red"])
        for level, count in enumerate(np.bincount(block[:, channel], minlength=256))
    ]


def matrices(path: Path) -> list[str]:
    a, b = np.random.default_rng(4).integers(0, 11, (2, 1500, 1500), dtype=np.int32)
    a.tofile(f"{path}-a")
    b.tofile(f"{path}-b")
    total = int(a.sum(axis=0, dtype=np.int64) @ b.sum(axis=1, dtype=np.int64))
    return [f"sum {ctypes.c_int32(total).value}"]


def _rand(count: int, below: int) -> NDArray[np.int64]:
    """What the C library's unseeded rand() gives."""
    libc = ctypes.CDLL(None)
    libc.srand(1)
    return np.array([libc.rand() % below for _ in range(count)], dtype=np.int64)


def covariance() -> list[str]:
    matrix = _rand(2000 * 2000, 100).reshape(2000, 2000)
    centred = (matrix - matrix.sum(axis=1, keepdims=True) // 2000).astype(np.float64)  # Exact.
    return [f"covariance sum {int(np.triu(np.trunc(centred @ centred.T / 1999)).sum())}"]


def clusters() -> list[str]:
    drawn = _rand(3 * 100_100, 1000).reshape(-1, 3)
    data, means = drawn[:100_000].astype(np.float64), drawn[100_000:].astype(np.float64)  # Exact.
    rounds, before = 0, np.full(len(data), -1)
    while True:
        rounds += 1
        nearest = ((means**2).sum(axis=1) - 2 * data @ means.T).argmin(axis=1)
        if (nearest == before).all():
            return [f"rounds {rounds}", *(" ".join(f"{x:.0f}" for x in mean) for mean in means)]
        before = nearest
        for cluster in np.unique(nearest):
            members = data[nearest == cluster]
            means[cluster] = members.sum(axis=0) // len(members)
