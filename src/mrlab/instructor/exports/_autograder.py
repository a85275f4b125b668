"""Packs the students' copy of the kit as an autograder."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from mrlab import scenarios
from mrlab.base.paths import PRIVATE_TESTS, ROOT
from mrlab.grading import rubric
from mrlab.instructor import students_copy
from mrlab.report.console import say

# A zip keeps local times. East of UTC, "now" lies in Gradescope's future, and Ninja never settles.
LONG_AGO = (2000, 1, 1, 0, 0, 0)


def write(service: str, tests: rubric.Rubric, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "bundle")
        for note in students_copy.write(bundle / "kit", tests, engine=False):
            say(note, "yellow")
        if service == "gradescope":  # Students cannot read this one. Classroom 50's is public.
            _add_the_rest(bundle / "kit", tests)
        for name in (
            ["setup.sh", "run_autograder"] if service == "gradescope" else ["autograder.py"]
        ):
            shutil.copy(students_copy.TEMPLATES / name, bundle)
        shutil.move(_zip(bundle) if service == "gradescope" else bundle, out)


def _add_the_rest(kit: Path, tests: rubric.Rubric) -> None:
    """Hidden and private tests."""
    (kit / "rubric.toml").write_text(rubric.dumps(tests))
    if any(test.private for test in scenarios.with_private()):
        caches = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(PRIVATE_TESTS, kit / PRIVATE_TESTS.relative_to(ROOT), ignore=caches)


def _zip(folder: Path) -> Path:
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            entry = zipfile.ZipInfo(str(file.relative_to(folder)), LONG_AGO)
            entry.external_attr = file.stat().st_mode << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return folder.with_suffix(".zip")
