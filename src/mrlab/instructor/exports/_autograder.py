"""Packs the students' copy of the kit as an autograder."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from mrlab.grading import rubric
from mrlab.instructor import students_copy
from mrlab.report.console import say

# A zip keeps local times. East of UTC, "now" lies in Gradescope's future, and Ninja never settles.
LONG_AGO = (2000, 1, 1, 0, 0, 0)


def write(service: str, tests: rubric.Rubric, out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "bundle")
        # Students can read a Classroom 50 bundle.
        given = tests if service == "gradescope" else rubric.visible(tests)
        for note in students_copy.write(bundle / "kit", given, engine=False):
            say(note, "yellow")
        for name in (
            ["setup.sh", "run_autograder"] if service == "gradescope" else ["autograder.py"]
        ):
            shutil.copy(students_copy.TEMPLATES / name, bundle)
        shutil.move(_zip(bundle) if service == "gradescope" else bundle, out)


def _zip(folder: Path) -> Path:
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for file in sorted(file for file in folder.rglob("*") if file.is_file()):
            entry = zipfile.ZipInfo(str(file.relative_to(folder)), LONG_AGO)
            entry.external_attr = file.stat().st_mode << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return folder.with_suffix(".zip")
