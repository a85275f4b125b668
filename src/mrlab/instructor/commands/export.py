"""Makes an autograder, fills in a gradebook, or lays out code for a similarity check."""

import argparse
import shutil
import tempfile
import zipfile
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.execution import submission
from mrlab.grading import rubric
from mrlab.instructor import records, students_copy
from mrlab.instructor.gradebook import Gradebook
from mrlab.report.console import say
from mrlab.student import options

# A zip keeps local times. East of UTC, "now" lies in Gradescope's future, and Ninja never settles.
LONG_AGO = (2000, 1, 1, 0, 0, 0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)

    def kind(name: str, text: str, makes_file: bool) -> argparse.ArgumentParser:
        sub = kinds.add_parser(name, help=text, description=text)
        sub.add_argument(
            "--out",
            required=True,
            type=options.output_file if makes_file else _new_folder,
            metavar="FILE" if makes_file else "DIR",
        )
        return sub

    options.add_rubric(kind("gradescope", "an autograder zip", makes_file=True))
    options.add_rubric(kind("classroom50", "an assignment's autograder folder", makes_file=False))
    for name in ("canvas", "moodle"):
        book = kind(name, "an exported gradebook, filled in", makes_file=True)
        book.add_argument("results", type=Path, metavar="RESULTS", help="the --out of grade-class")
        book.add_argument("gradebook", type=Path, metavar="GRADEBOOK.csv")
        book.add_argument("--column", required=True, metavar="NAME", help="the assignment")
        book.add_argument(
            "--out-of", type=options.positive, metavar="POINTS", help="scale scores to this"
        )
    similarity = kind("similarity", "students' files for JPlag, MOSS or Dolos", makes_file=False)
    similarity.add_argument(
        "results", type=Path, metavar="RESULTS", help="the --out of grade-class"
    )


def _new_folder(text: str) -> Path:
    if Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} exists already")
    return Path(text)


async def run(arguments: argparse.Namespace) -> int:
    status = 0
    if arguments.kind in ("canvas", "moodle"):
        status = _gradebook(arguments)
    elif arguments.kind == "similarity":
        _similarity(arguments.results, arguments.out)
    else:
        _autograder(arguments.kind, rubric.load(arguments.rubric), arguments.out)
    say(f"*** Wrote {arguments.out}", "bold")
    return status


def _autograder(service: str, tests: rubric.Rubric, out: Path) -> None:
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


def _gradebook(arguments: argparse.Namespace) -> int:
    everyone = records.read_all(arguments.results)
    book = Gradebook.read(arguments.gradebook, arguments.kind)
    column = book.column(arguments.column)
    if arguments.out.exists() and arguments.out.samefile(arguments.gradebook):
        raise GraderError("--out must be another file than the gradebook")
    possible = book.points_possible(column)
    totals = {arguments.out_of or record["max_score"] for record in everyone if "score" in record}
    if len(totals) > 1:
        raise GraderError("students were graded out of different totals: pass --out-of POINTS")
    if possible and totals - {possible}:
        raise GraderError(
            f"the column is worth {possible:g} points, but the scores are out of {totals.pop()}:"
            f" pass --out-of {possible:g} to scale them"
        )
    problems = book.fill(column, everyone, arguments.out_of)
    book.write(arguments.out)
    for problem in problems:
        say(f"Not filled in: {problem}", "yellow")
    return 1 if problems else 0


def _similarity(results: Path, out: Path) -> None:
    layout = {Path("base"): students_copy.skeleton()}
    for record in records.read_all(results):
        own = records.folder_of(record["student"])
        if (results / own / "submission.zip").exists():
            layout[Path("submissions", own.name)] = submission.load(
                results / own / "submission.zip"
            )
    for folder, work in layout.items():
        work.unpack(out / folder)
