"""Makes the students' copy of the lab, and checks that it gives no solution away."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import REFERENCE, ROOT, SOLUTIONS, STUDENT
from mrlab.execution import submission
from mrlab.grading import rubric

TEMPLATES = Path(__file__).parent / "templates"

# Only what is named here goes out.
GIVEN = """
    .ci/install-packages .clang-format .devcontainer .gitattributes .github/workflows/autograde.yml
    .gitignore CMakeLists.txt LICENSE Makefile environment.yml test-mr.sh docs/grader.md docs/lab.md
    docs/phoenix.md main mrapps src/kit src/mr src/mrlab src/phoenix src/runtime src/sim
""".split()  # noqa: SIM905
WITHHELD = shutil.ignore_patterns(
    "*_test.*", "*_fuzz.cc", "conftest.py", "__pycache__", "testing", "instructor",
    "*.orig", "*.rej", "*~", "*.swp", "*.key",
)  # fmt: skip
# Each of these files ends, for students, where that line starts.
CUTS = {"docs/grader.md": "## Adding a test"}
RUN_OF_LINES = 5


def write(folder: Path, tests: rubric.Rubric) -> None:
    """`folder` must not exist. Raises if what it then holds has a solution in it."""
    if not submission.load(STUDENT).first_stub():
        raise GraderError(
            "src/mr has no stubs left, so it may hold a solution: restore the skeleton"
        )
    for name in GIVEN:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=WITHHELD)
        else:
            shutil.copy2(ROOT / name, folder / name)
    for name, line in CUTS.items():
        text = (folder / name).read_text()
        (folder / name).write_text(text[: text.index(line)].rstrip() + "\n")
    shutil.copyfile(TEMPLATES / "README.md", folder / "README.md")
    (folder / "rubric.toml").write_text(rubric.dumps(tests))
    for page in folder.glob("docs/*.md"):
        _drop_dead_references(page)
    check_for_leaks(folder)


def _drop_dead_references(page: Path) -> None:
    """Drops each sentence that starts with a link to a page that students do not get."""

    def kept(sentence: re.Match[str]) -> str:
        return sentence[0] if (page.parent / sentence[1]).exists() else ""

    page.write_text(re.sub(r"\s\[[^]]+\]\(([\w.]+\.md)[^)]*\)[^.]*\.", kept, page.read_text()))


def check_for_leaks(folder: Path) -> None:
    secret = {
        run: file
        for file in SOLUTIONS.rglob("*")
        if file.suffix in (".cc", ".h", ".md", ".patch")
        for run in _runs(file)
    }
    # A variant that grew from the skeleton still has parts of it. The reference has none.
    for run in _all_runs(STUDENT) - _all_runs(REFERENCE):
        secret.pop(run, None)
    names = [file.stem for file in SOLUTIONS.glob("mutants/*.patch")]
    for file in (file for file in folder.rglob("*") if file.is_file()):
        text = file.read_text(errors="replace")
        sources = [secret[run].relative_to(ROOT) for run in _runs(file) if run in secret]
        if found := [*sources, *(name for name in names if name in text)]:
            raise GraderError(f"{file.relative_to(folder)} would give away {found[0]}")


def _all_runs(folder: Path) -> set[tuple[str, ...]]:
    return {run for file in folder.rglob("*") if file.is_file() for run in _runs(file)}


def _runs(file: Path) -> Iterator[tuple[str, ...]]:
    """Each run of telling lines. Short ones and includes are the same in any solution."""
    lines = (
        re.sub(r"^[+-]|\s", "", line) for line in file.read_text(errors="replace").splitlines()
    )
    telling = [line for line in lines if len(line) >= 25 and not line.startswith("#include")]
    return zip(*(telling[start:] for start in range(RUN_OF_LINES)), strict=False)
