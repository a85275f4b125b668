"""Finds each student's submission in a class's folder, as Canvas, Moodle or a person left it."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from mrlab.base.errors import GraderError
from mrlab.base.text import printable
from mrlab.execution import archives, submission
from mrlab.execution.archives import Refusal
from mrlab.execution.submission import Submission

CANVAS = re.compile(r"(?P<name>[^_]+)_(?:LATE_)?(?P<id>\d+)_\d+_(?P<file>.+)", re.DOTALL)
MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_file_?(?P<file>.*)", re.DOTALL)
CANVAS_RESUBMISSION = re.compile(r"-\d+(?=\.\w+$)")  # worker-2.cc


@dataclass(frozen=True)
class Student:
    name: str
    canvas_id: str
    sent: tuple[tuple[Path, str], ...]  # Each file or folder, and what the student called it.

    def load(self) -> Submission:
        if len(self.sent) == 1 and not self.sent[0][1].endswith(".cc"):
            return submission.load(self.sent[0][0])
        # Files that were uploaded one by one.
        members = [archives.file_member(PurePosixPath(name), path) for path, name in self.sent]
        try:
            if len({member.path for member in members}) < len(members):
                raise Refusal("It has two files of one name.")
            return submission.gather(self.name, members, is_folder=True)
        except Refusal as refusal:
            return Submission(self.name, {}, printable(str(refusal)))


def find_students(folder: Path, leave_out: Path) -> tuple[list[Student], list[str]]:
    """Returns them by name, and the names of the files that are nobody's submission."""
    if not folder.is_dir():
        raise GraderError(f"{folder} is not a folder. If it is a download, unzip it first")
    sent: defaultdict[tuple[str, str, str], list[tuple[Path, str]]] = defaultdict(list)
    ignored = []
    for path in sorted(folder.iterdir()):
        name = printable(unicodedata.normalize("NFC", path.name)).replace("\n", "\\n")
        if name.startswith((".", "__MACOSX")) or path.resolve() == leave_out.resolve():
            continue
        if moodle := MOODLE.fullmatch(name):
            sent[moodle["name"], "", f"{moodle['name']}_{moodle['id']}"].append(
                (path, moodle["file"])
            )
        elif path.is_file() and (canvas := CANVAS.fullmatch(name)):
            label = f"{canvas['name']}_{canvas['id']}"
            sent[label, canvas["id"], f"{label} (Canvas)"].append(
                (path, CANVAS_RESUBMISSION.sub("", canvas["file"]))
            )
        elif path.is_dir():
            sent[name, "", f"{name}/"].append((path, ""))
        elif archives.is_archive(PurePosixPath(name)) or path.suffix in (".rar", ".7z"):
            sent[re.sub(r"(\.tar)?\.\w+$", "", name, flags=re.IGNORECASE), "", name].append(
                (path, "")
            )
        else:
            ignored.append(name)

    # Where two would have one name, both get their longer ones.
    uses = Counter(name.casefold() for name, _, _ in sent)
    students = []
    for (name, canvas_id, longer), files in sent.items():
        student = Student(name, canvas_id, tuple(files))
        students.append(replace(student, name=longer) if uses[name.casefold()] > 1 else student)
    if not students:
        raise GraderError(
            f"{folder} has no submissions: each must be a folder, a zip or a tar file"
        )
    return sorted(students, key=lambda student: student.name), ignored
