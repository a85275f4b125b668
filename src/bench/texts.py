"""Sets of text files for the lab's runners. Each function returns names relative to FOLDER."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from bench import inputs
from bench.inputs import FOLDER, MB, cached

ALPHABETS = [
    "aeiounrstlcdméèçüñ",
    "аеионтсрвлкмдпуяы",
    "αεοιτνσρπκμλη",
    "日本人中大年国生時行見月出",
]


def _files(name: str, make: Callable[[], Iterable[bytes]]) -> list[str]:
    def write(folder: Path) -> list[str]:
        folder.mkdir(exist_ok=True)
        names = []
        for number, contents in enumerate(make()):
            names.append(f"{name}/{number}")
            (FOLDER / names[-1]).write_bytes(contents)
        return names

    return cached(name, write)


def _cut(text: bytes, pieces: int) -> list[bytes]:
    """Between lines, into nearly equal pieces."""
    cuts = [text.find(b"\n", len(text) * number // pieces) + 1 for number in range(1, pieces)]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def english(pieces: int = 8) -> list[str]:
    """The 40 MB of the dictionary."""
    return _files(f"english-in-{pieces}", lambda: _cut(inputs.dictionary(), pieces))


def huge_english() -> list[str]:
    """4 GB: a hundred dictionaries, in four files that are each larger than a worker may grow."""
    return _files("english-4GB", lambda: [(inputs.dictionary() + b"\n") * 25] * 4)


def source_code() -> list[str]:
    """The C++ library's own headers: hundreds of small files, and nothing like prose."""
    headers = sorted(path for path in Path("/usr/include/c++").rglob("*") if path.is_file())
    return _files("headers", lambda: (re.sub(rb"[^\n -~]", b" ", h.read_bytes()) for h in headers))


def many_scripts(megabytes: int) -> list[str]:
    """Eight files of made-up words in four scripts, some far more common than others."""

    def make() -> list[bytes]:
        rng = np.random.default_rng(5)
        words = [
            "".join(rng.choice(list(ALPHABETS[number % 4]), rng.integers(2, 11))).encode()
            for number in range(200_000)
        ]
        picks = (len(words) ** rng.random((megabytes * MB // 130, 10)) - 1).astype(int)
        lines = (b" ".join(words[pick] for pick in line) + b".\n" for line in picks.tolist())
        return _cut(b"".join(lines), 8)

    return _files(f"scripts-{megabytes}MB", make)
