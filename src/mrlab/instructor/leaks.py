"""Checks that a folder which students will get gives no solution away."""

import re
from collections.abc import Iterator
from pathlib import Path

from mrlab.base.errors import GraderError

RUN_OF_LINES = 5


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
    names = [file.stem for file in solutions.glob("mutants/*.patch")]
    for file in _files(folder):
        text = file.read_text(errors="replace")
        # The instructor may have copied lines from the kit or the docs, as a student would.
        like_a_solution = file.suffix in (".cc", ".h") and "namespace mr {" in text
        known = tried | secret if like_a_solution else secret
        sources = [known[run].relative_to(root) for run in _runs(file) if run in known]
        if found := [*sources, *(name for name in names if name in text)]:
            raise GraderError(f"{file.relative_to(folder)} would give away {found[0]}")


def _files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


def _all_runs(folder: Path) -> set[tuple[str, ...]]:
    return {run for file in _files(folder) for run in _runs(file)}


def _runs(file: Path) -> Iterator[tuple[str, ...]]:
    """Each run of telling lines. Short ones and includes are the same in any solution."""
    lines = (
        re.sub(r"^[+-]|\s", "", line) for line in file.read_text(errors="replace").splitlines()
    )
    telling = [line for line in lines if len(line) >= 25 and not line.startswith("#include")]
    return zip(*(telling[start:] for start in range(RUN_OF_LINES)), strict=False)
