"""What the engine is timed on, and what it is timed against."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import inputs
from bench.inputs import FOLDER, cached
from bench.timing import Command
from mrlab.base.paths import APPS, BUILD


@dataclass(frozen=True)
class Workload:
    name: str
    example: str  # Which of the phoenix-* programs does this work. Peers go by the same name.
    arguments: Command
    answer: Callable[[], list[str]]  # Makes the input too. Our output must start with these lines.
    target: float  # Times the best peer.
    app: str | None = None  # If set, we run this under mrphoenix, and the answer is a file's hash.

    def ours(self, threads: int) -> Command:
        if self.app:
            program: Command = [BUILD / "bin" / "mrphoenix", APPS / f"{self.app}.so"]
        else:
            program = [BUILD / "bin" / f"phoenix-{self.example}"]
        return [*program, "--threads", str(threads), *self.arguments]

    def baselines(self, threads: int) -> Iterator[tuple[str, Command]]:
        """What one would use without an engine. They are not peers, DuckDB aside."""
        if self.app:
            yield (
                "mrsequential",
                [BUILD / "bin" / "mrsequential", APPS / f"{self.app}.so", *self.arguments],
            )
        if self.name in ("words-3MB", "words-40MB"):
            yield "coreutils", ["sh", "-c", PIPELINE, "sh", *self.arguments, str(threads)]

    def peers(self, threads: int, folder: Path | None) -> Iterator[tuple[str, Command]]:
        if self.example == "word-count" and not self.app and shutil.which("duckdb"):
            words = SPLIT_WORDS if self.name == "many-keys" else FIND_WORDS
            yield "DuckDB", ["duckdb", "-c", QUERY % (threads, words, self.arguments[0])]
        for program in sorted(folder.resolve().glob(f"*/{self.example}")) if folder else ():
            yield program.parent.name, [program, *self.arguments]


PIPELINE = """export LC_ALL=C; tr a-z A-Z <"$1" | grep -oE "[A-Z][A-Z']*" | sort --parallel="$2" |
    uniq -c | sort -k1,1nr -k2 | head"""

FIND_WORDS = "regexp_extract_all(upper(line), '[A-Z][A-Z'']*')"
SPLIT_WORDS = "string_split(upper(line), ' ')"  # Faster, where the text has nothing but words.
QUERY = """SET threads = %d;
    CREATE TEMP TABLE counts AS SELECT word, count(*) AS n FROM (
        SELECT unnest(%s) AS word
        FROM read_csv('%s', columns = {line: 'VARCHAR'}, delim = '\x01', quote = '', escape = '',
                      header = false, auto_detect = false, strict_mode = false))
    GROUP BY word ORDER BY n DESC, word;
    SELECT * FROM counts LIMIT 10;"""


def all_workloads(books: list[Path]) -> list[Workload]:
    """Inputs are named relative to FOLDER, where everything runs."""
    small = "books" if books else "english-3MB"

    def words(name: str, file: str, make: Callable[[Path], list[str]], target: float) -> Workload:
        return Workload(name, "word-count", [file], lambda: cached(file, make), target)

    def wc_answer() -> list[str]:
        large.answer()
        return cached("wc-400MB", lambda _: inputs.english_for_wc(10))

    def small_answer() -> list[str]:
        FOLDER.mkdir(parents=True, exist_ok=True)
        return inputs.small_text(FOLDER / small, books)

    large = words("words-400MB", "english-400MB", lambda path: inputs.english(path, 10), 4)
    return [
        Workload("words-3MB", "word-count", [small], small_answer, 1.5),
        words("words-40MB", "english-40MB", lambda path: inputs.english(path, 1), 4),
        large,
        words("many-keys", "random-words", inputs.random_words, 3),
        Workload("mrphoenix-wc", "word-count", large.arguments, wc_answer, 2.5, app="wc"),
        Workload(
            "string-match", "string-match", ["lines"], lambda: cached("lines", inputs.candidates), 4
        ),
        Workload("kmeans", "kmeans", [], lambda: cached("kmeans", lambda _: inputs.clusters()), 5),
        Workload(
            "pca",
            "pca",
            ["--rows", "2000", "--columns", "2000"],
            lambda: cached("pca", lambda _: inputs.covariance()),
            2.5,
        ),
        Workload(
            "matrix-multiply",
            "matrix-multiply",
            ["1500", "matrix-a", "matrix-b"],
            lambda: cached("matrix", inputs.matrices),
            4,
        ),
        Workload(
            "linear-regression",
            "linear-regression",
            ["points"],
            lambda: cached("points", inputs.points),
            1.7,
        ),
        Workload(
            "histogram",
            "histogram",
            ["picture.bmp"],
            lambda: cached("picture.bmp", inputs.picture),
            1.25,
        ),
    ]
