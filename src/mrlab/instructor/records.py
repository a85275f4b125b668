"""A class's results on disk: a folder for each student, and class.json, which says who belongs."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.grading.results import FORMAT_VERSION

Record = dict[str, Any]  # What --json writes, with student, canvas_id and status.


@dataclass
class ClassFile:
    seed: int
    shard: list[int]  # Which one, of how many.
    students: list[str]
    format: int = FORMAT_VERSION

    @staticmethod
    def read(out: Path) -> "ClassFile":
        if not (out / "class.json").exists():
            raise GraderError(f"{out} has no class.json: it must be the --out of grade-class")
        return ClassFile(**_read(out / "class.json"))

    def write(self, out: Path) -> None:
        save(out / "class.json", asdict(self))


def folder_of(student: str) -> Path:
    """A name that is safe in any file system and any link, and that no other student gets."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", student)[:80]
    return Path("students", plain if plain == student else f"{plain}-{digest([student])[:8]}")


def save(file: Path, contents: Record) -> None:
    """Whole or not at all, so that a run can be killed at any moment."""
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(contents, indent=2) + "\n")
    partial.replace(file)


def find(out: Path, student: str) -> Record | None:
    file = out / folder_of(student) / "result.json"
    return _read(file) if file.exists() else None


def read_all(out: Path) -> list[Record]:
    """One for each student, even if the run was stopped before it reached them."""
    return [
        find(out, student) or {"student": student, "status": "not-graded"}
        for student in ClassFile.read(out).students
    ]


def graded(out: Path) -> Iterator[tuple[Record, Path]]:
    """Yields each record that has a score, and its folder, which holds submission.zip."""
    for record in read_all(out):
        if "score" in record:
            yield record, out / folder_of(record["student"])


def _read(file: Path) -> Record:
    try:
        record: Record = json.loads(file.read_bytes())
        version = record["format"]
    except (ValueError, KeyError, TypeError) as error:
        raise GraderError(f"{file} is damaged: remove it to grade again") from error
    if version != FORMAT_VERSION:
        raise GraderError(f"{file} has format {version}, and this mrlab reads {FORMAT_VERSION}")
    return record
