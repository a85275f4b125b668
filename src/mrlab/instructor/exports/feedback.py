"""Reports that are safe to hand back, with a zip to upload to Canvas or Moodle."""

import argparse
import io
import re
import zipfile
from collections import Counter
from pathlib import Path

from mrlab.base.text import some
from mrlab.instructor import course, exports, feedback, grades, records
from mrlab.instructor.exports import _students
from mrlab.instructor.grades import Grade
from mrlab.report.console import say

Files = dict[str, bytes]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_folder(parser)


async def run(arguments: argparse.Namespace) -> int:
    results: Path = arguments.results
    everyone = grades.of_class(results).grades
    stored = results / grades.COURSE
    title = course.load(stored, check_pages=False).name if stored.exists() else ""
    authors = Counter(grade.work for grade in everyone)
    written: Files = {}
    uploads: dict[str, Files] = {"canvas": {}, "moodle": {}}
    by_hand = []
    for name, grade in _students.by_file_name(g for g in everyone if g.score is not None).items():
        own = _files(results, grade, feedback.letter(grade, title), grade.person.name)
        written |= {f"students/{name}/{file}": contents for file, contents in own.items()}
        facts = grade.work.facts if grade.work else records.Facts("")
        if folder := _moodle_folder(grade):
            uploads["moodle"] |= {f"{folder}/{file}": contents for file, contents in own.items()}
        elif facts.upload and grade.work and (authors[grade.work] == 1 or "score" in grade.record):
            # Canvas may show it to a whole group. So it must say nothing about one member.
            if authors[grade.work] > 1:
                own = _files(results, grade, feedback.of_the_tests(grade.record), grade.work.name)
            # The student sees it under the name of their own upload, so it must be of that kind.
            is_zip = facts.upload.lower().endswith(".zip")
            uploads["canvas"][facts.upload] = _zip(own) if is_zip else own["feedback.txt"]
        elif facts.canvas or facts.moodle:
            by_hand.append(grade.person)
    written |= {f"{service}.zip": _zip(files) for service, files in uploads.items() if files}

    arguments.out.mkdir(parents=True)
    for name, contents in written.items():
        (arguments.out / name).parent.mkdir(parents=True, exist_ok=True)
        (arguments.out / name).write_bytes(contents)
    if by_hand:
        say(
            f"In no zip, so hand these back from students/: {some(by_hand, 50)}. Canvas needs an"
            " uploaded file, and Moodle needs its grading worksheet as grade-class's --roster.",
            "yellow",
        )
    waiting = [grade for grade in everyone if grade.score is None and grade.status != "missing"]
    for grade in waiting:
        say(f"No feedback for {grade.person}, who has no grade yet ({grade.status}).", "yellow")
    return 1 if waiting else 0


def _files(results: Path, grade: Grade, text: str, title: str) -> Files:
    files = {"feedback.txt": text}
    if grade.work and "score" in grade.record:
        report = results / records.folder_of(grade.work.name) / "report.html"
        if report.exists():
            files["report.html"] = feedback.timeline(report, title, grade.record)
    return {name: contents.encode() for name, contents in files.items() if contents}


def _moodle_folder(grade: Grade) -> str:
    """Only the worksheet's id will do. The one in a download may be a group's, and so a stranger's.

    Moodle splits the name at each _, and reads only the id and the plugin from it.
    """
    number = grade.person.ids.get("moodle", "")
    name = re.sub(r"[\W_]+", " ", grade.person.name).strip() or "Participant"
    return f"{name}_{number}_assignsubmission_file" if number.isdecimal() else ""


def _zip(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return packed.getvalue()
