"""A class's results on disk: a folder for each submission, and class.json, which lists them."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.grading.results import FORMAT_VERSION

Record = dict[str, Any]  # What --json writes, with student, canvas_id and status.
EARLIER = "earlier"  # The folder for whatever a newer version has replaced.


@dataclass
class Facts:
    """What the download says about one submission. The roster has no part in this."""

    key: str  # The same for the same author in every download. "" in a class from version 0.1.
    # Who handed it in. One of these four is set.
    name: str = ""
    canvas: list[list[str]] = field(default_factory=list)  # Each reading: a name and an id.
    moodle: list[str] = field(default_factory=list)  # A name, and a participant's or group's id.
    submitters: list[dict[str, str]] = field(default_factory=list)  # Name, number and email.
    upload: str = ""  # Canvas's name for one of the files. Feedback goes back under that name.
    sure: bool = False  # The instructor has said that these names are Canvas's own.

    handed_in: str = ""  # In ISO 8601.
    late: bool = False  # Canvas says so, but not by how much.
    git: bool = False
    commit: str = ""
    folder: str = ""  # Where it was found.
    digest: str = ""  # Of its files.
    replaced: list[str] = field(default_factory=list)  # The digests of its earlier versions.
    empty: bool = False  # It has no source file at all.
    from_skeleton: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    status: str = ""  # Set if it cannot be graded, with the reason in `message`.
    message: str = ""


@dataclass
class ClassFile:
    seed: int
    shard: list[int]  # Which one, of how many.
    students: list[str]  # The names of the submissions.
    format: int = FORMAT_VERSION
    facts: dict[str, Facts] = field(default_factory=dict)

    @staticmethod
    def read(out: Path) -> "ClassFile":
        if not (out / "class.json").exists():
            raise GraderError(f"{out} has no class.json: it must be the --out of grade-class")
        stored = _read(out / "class.json")
        try:
            facts = {name: Facts(**entry) for name, entry in stored.pop("facts", {}).items()}
            found = ClassFile(**stored, facts=facts)
        except (TypeError, AttributeError) as error:
            raise GraderError(f"{out / 'class.json'} is damaged: {error}") from error
        for name in set(found.students) - facts.keys():
            facts[name] = _facts_of_version_0_1(name, find(out, name) or {})
        return found

    def write(self, out: Path) -> None:
        stored = asdict(self)
        stored["facts"] = {
            name: {key: value for key, value in facts.items() if value or key == "key"}
            for name, facts in sorted(stored["facts"].items())
        }
        save(out / "class.json", stored)


def _facts_of_version_0_1(name: str, record: Record) -> Facts:
    facts = Facts("", digest=record.get("submission_hash", ""))
    if record.get("canvas_id"):
        facts.canvas = [[name.rpartition("_")[0], record["canvas_id"]]]
    else:
        facts.name = name
    return facts


def folder_of(student: str) -> Path:
    """A name that is safe in any file system and any link, and that no other student gets."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", student)[:80]
    return Path("students", plain if plain == student else f"{plain}-{digest([student])[:8]}")


def save(file: Path, contents: Record) -> None:
    save_text(file, json.dumps(contents, indent=2) + "\n")


def save_text(file: Path, text: str) -> None:
    """Whole or not at all, so that a run can be killed at any moment."""
    partial = file.with_suffix(".partial")
    partial.write_bytes(text.encode())
    partial.replace(file)


def set_aside(path: Path, new: Path) -> Path:
    """Moves a file or folder to `new`, with the first number that nothing has there yet."""
    new.parent.mkdir(parents=True, exist_ok=True)
    count = 1
    while (free := new.with_name(f"{new.stem}-{count}{new.suffix}")).exists():
        count += 1
    return path.rename(free)


def find(out: Path, student: str) -> Record | None:
    file = out / folder_of(student) / "result.json"
    return _read(file) if file.exists() else None


def read_all(out: Path) -> list[Record]:
    """One for each submission, even if it was not graded."""
    stored = ClassFile.read(out)
    return [record_of(out, name, stored.facts[name]) for name in stored.students]


def record_of(out: Path, student: str, facts: Facts) -> Record:
    if facts.status:
        return {"student": student, "status": facts.status, "message": facts.message}
    return find(out, student) or {"student": student, "status": "not-graded"}


def graded(out: Path) -> Iterator[tuple[Record, Path]]:
    """Yields each record that has a score, and its folder, which holds submission.zip.

    Partners share one. The score is the tests' own: grades.of_class gives the final grades.
    """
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
