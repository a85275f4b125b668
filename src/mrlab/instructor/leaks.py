"""Checks that a folder which students will get gives no solution and no private test away."""

import re
from collections.abc import Iterator
from pathlib import Path

from mrlab import scenarios
from mrlab.base.errors import GraderError

RUN_OF_LINES = 5
SENTENCE_OF_WORDS = 5


def check(folder: Path, root: Path) -> None:
    """Secret are the kit's solutions, and whatever the instructor has written in its src/mr."""
    solutions = root / "solutions"
    secret = {
        run: file for file in _files(solutions) if file.suffix != ".txt" for run in _runs(file)
    }
    tried = {run: file for file in _files(root / "src" / "mr") for run in _runs(file)}
    # A solution that grew from the skeleton still has parts of it. The reference has none.
    for run in _all_runs(solutions / "skeleton") - _all_runs(solutions / "reference"):
        secret.pop(run, None)
        tried.pop(run, None)
    # A private test often starts as a copy of a public one.
    for run in _all_runs(root / "src/mrlab/scenarios"):
        if run in secret and secret[run].is_relative_to(solutions / "tests"):
            del secret[run]
    private = _signs_of_private_tests()
    names = [file.stem for file in solutions.glob("mutants/*.patch")]
    for file in _files(folder):
        text = file.read_text(errors="replace")
        # The instructor may have copied lines from the kit or the docs, as a student would.
        like_a_solution = file.suffix in (".cc", ".h") and "namespace mr {" in text
        known = tried | secret if like_a_solution else secret
        sources = [known[run].relative_to(root) for run in _runs(file) if run in known]
        if found := [*sources, *(name for name in names if name in text)]:
            raise GraderError(f"{file.relative_to(folder)} would give away {found[0]}")
        for sign, test in private.items():
            if match := sign.search(f"{file.relative_to(folder)}\n{text}"):
                raise GraderError(
                    f"{file.relative_to(folder)} would give away the private test {test}, since it"
                    f" says {match[0]!r}. Change those words there, or in the test."
                )


def _signs_of_private_tests() -> dict[re.Pattern[str], str]:
    """Their names and their sentences. A name that is one ordinary word tells nobody anything."""
    public = {text for test in scenarios.PUBLIC for text in (test.summary, test.question)}
    signs: dict[re.Pattern[str], str] = {}
    for test in (test for test in scenarios.with_private() if test.private):
        patterns = [r"(?<![\w-])" + test.name.replace("-", "[-_]") + r"(?![\w-])"]
        patterns = patterns if "-" in test.name else []
        for text in {test.summary, test.question} - public:
            if len(words := text.split()) >= SENTENCE_OF_WORDS:
                patterns.append(r"\s+".join(map(re.escape, words)))
        signs |= {re.compile(pattern): test.name for pattern in patterns}
    return signs


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc")


def _all_runs(folder: Path) -> set[tuple[str, ...]]:
    return {run for file in _files(folder) for run in _runs(file)}


def _runs(file: Path) -> Iterator[tuple[str, ...]]:
    """Each run of telling lines. Short ones and includes are the same in any solution."""
    lines = (
        re.sub(r"^[+-]|\s", "", line) for line in file.read_text(errors="replace").splitlines()
    )
    telling = [line for line in lines if len(line) >= 25 and not line.startswith("#include")]
    return zip(*(telling[start:] for start in range(RUN_OF_LINES)), strict=False)
