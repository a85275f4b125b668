"""Joins the results of the shards of one class."""

import argparse
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.instructor import adjustments, grades, grades_file, overview, records, tables
from mrlab.instructor.records import ClassFile
from mrlab.report.console import say

SHARED = {"rubric.toml": "rubrics", grades.ROSTER: "rosters", grades.COURSE: "courses"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="DIR", help="each shard's --out")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")


async def run(arguments: argparse.Namespace) -> int:
    shards = {folder: ClassFile.read(folder) for folder in arguments.shards}
    count = max(shard.shard[1] for shard in shards.values())
    found = sorted(shard.shard for shard in shards.values())
    if found != [[index, count] for index in range(1, count + 1)]:
        given = ", ".join(f"{index}/{of}" for index, of in found)
        raise GraderError(f"each of the {count} shards is needed once, but these are {given}")
    _check_alike(shards)
    students = sorted(name for shard in shards.values() for name in shard.students)
    if len(set(students)) < len(students):
        raise GraderError("a student is in two shards: they were cut from different folders")
    out: Path = arguments.out
    if out.exists() and any(out.iterdir()):
        raise GraderError(f"{out} holds other things: choose a new or empty folder")

    changes = _adjustments(list(shards))

    out.mkdir(parents=True, exist_ok=True)
    for folder, shard in shards.items():
        for own in map(records.folder_of, shard.students):
            if (folder / own).exists():
                shutil.copytree(folder / own, out / own)
        if (folder / records.EARLIER).exists():
            shutil.copytree(folder / records.EARLIER, out / records.EARLIER, dirs_exist_ok=True)
    first = arguments.shards[0]
    for name in SHARED:
        if (first / name).exists():
            shutil.copyfile(first / name, out / name)
    records.save_text(out / adjustments.FILE, changes)
    facts = {name: one for shard in shards.values() for name, one in shard.facts.items()}
    ClassFile(shards[first].seed, [1, 1], students, facts=facts).write(out)
    everyone = overview.write(out).grades
    say(f"*** {len(everyone)} students are in {out / 'grades.csv'}.", "bold")
    if ungraded := [grade.person for grade in everyone if grade.score is None]:
        say(f"These have no grade yet: {some(ungraded, 20)}", "red")
    return 2 if any(grade.status in ("grader-error", "not-graded") for grade in everyone) else 0


def _check_alike(shards: dict[Path, ClassFile]) -> None:
    """One class has one seed, one kit and one set of rules."""
    results = [record for folder in shards for record in records.read_all(folder)]
    results = [record for record in results if "tests" in record]
    found: dict[str, set[Any]] = {
        "seeds": {shard.seed for shard in shards.values()},
        "kits": {record["kit_version"] for record in results},
        "private tests": {record.get("private_hash", "none") for record in results},
    }
    for what, values in found.items():
        if len(values) > 1:
            raise GraderError(
                f"the shards were graded with different {what}: {some(sorted(values))}"
            )
    for name, what in SHARED.items():
        files = [folder / name for folder in shards]
        if len({file.exists() and file.read_bytes() for file in files}) > 1:
            raise GraderError(f"the shards were graded with different {what}")
    for folder in shards:
        if changed := grades_file.edits(folder):
            raise GraderError(
                f"{folder / grades_file.FILE} was changed by hand, in {changed}: write that in"
                " adjustments.csv, and then rename or remove grades.csv"
            )


def _adjustments(folders: list[Path]) -> str:
    """Every shard's rows. A row that was copied to several shards counts once."""
    rows: Counter[tuple[str, ...]] = Counter()
    for folder in folders:
        rows |= Counter(change.cells() for change in adjustments.read(folder))
    return tables.dumps([adjustments.COLUMNS, *rows.elements()])
