"""Joins the results of the shards of one class."""

import argparse
import shutil
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.instructor import overview, records
from mrlab.instructor.records import ClassFile
from mrlab.report.console import say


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
    if len({(folder / "rubric.toml").read_text() for folder in shards}) > 1:
        raise GraderError("the shards were graded with different rubrics")
    students = sorted(name for shard in shards.values() for name in shard.students)
    if len(set(students)) < len(students):
        raise GraderError("a student is in two shards: they were cut from different folders")
    out: Path = arguments.out
    if out.exists() and any(out.iterdir()):
        raise GraderError(f"{out} holds other things: choose a new or empty folder")

    out.mkdir(parents=True, exist_ok=True)
    for folder, shard in shards.items():
        for own in map(records.folder_of, shard.students):
            if (folder / own).exists():
                shutil.copytree(folder / own, out / own)
    shutil.copyfile(arguments.shards[0] / "rubric.toml", out / "rubric.toml")
    ClassFile(shards[arguments.shards[0]].seed, [1, 1], students).write(out)
    ungraded = [record["student"] for record in overview.write(out) if "score" not in record]
    say(f"*** {len(students)} students are in {out / 'grades.csv'}.", "bold")
    if ungraded:
        say(f"These have no grade yet: {some(ungraded, 20)}", "red")
    return 2 if ungraded else 0
