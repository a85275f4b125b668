"""Writes made-up text files that are large enough to show a speed-up. They are always the same."""

import argparse
import itertools
from pathlib import Path
from random import Random

from mrlab.base.errors import GraderError
from mrlab.base.text import plural
from mrlab.report.console import say
from mrlab.student import options

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
WORDS = 50_000
LINES = 50_000
WORDS_IN_A_LINE = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="it is made if it is missing")
    for flag, default, text in [("--megabytes", 64, "in all"), ("--files", 16, "of equal size")]:
        text = f"{text} (default: {default})"
        parser.add_argument(flag, type=options.positive, default=default, metavar="N", help=text)


async def run(arguments: argparse.Namespace) -> int:
    files = [arguments.folder / f"text-{number}.txt" for number in range(arguments.files)]
    rng = Random(0)
    lines = _lines(rng)
    average = sum(map(len, lines)) / len(lines)
    count = max(1, round(arguments.megabytes * 1e6 / len(files) / average))
    if taken := next((file for file in files if file.exists()), None):
        raise GraderError(f"{taken} exists already: remove it, or choose another folder")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        with file.open("xb") as text:
            for written in range(0, count, LINES):
                text.writelines(rng.choices(lines, k=min(LINES, count - written)))
    say(f"Wrote {arguments.megabytes} MB to {plural(len(files), 'file')} in {arguments.folder}.")
    return 0


def _lines(rng: Random) -> list[bytes]:
    """As in a real language, the nth most common word occurs about 1/n as often as the first."""
    spellings = (itertools.product(SYLLABLES, repeat=length) for length in itertools.count(1))
    words = ["".join(w) for w in itertools.islice(itertools.chain.from_iterable(spellings), WORDS)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, WORDS + 1)))
    picks = (rng.choices(words, cum_weights=weights, k=WORDS_IN_A_LINE) for _ in range(LINES))
    return [f"{' '.join(line)}.\n".encode() for line in picks]
