"""Fills one column of an exported gradebook with a class's final grades."""

import argparse
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.instructor import exports, grades, grades_file, overview, tables
from mrlab.instructor.gradebook import Gradebook
from mrlab.report.console import say


def _points(text: str) -> float:
    if (points := tables.number(text)) <= 0:
        raise argparse.ArgumentTypeError("must be above 0")
    return points


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_file(parser)
    parser.add_argument("gradebook", type=Path, metavar="GRADEBOOK.csv")
    parser.add_argument("--column", required=True, metavar="NAME", help="the assignment")
    parser.add_argument(
        "--out-of", type=_points, metavar="POINTS", help="default: the gradebook's maximum"
    )


async def run(arguments: argparse.Namespace) -> int:
    results: Path = arguments.results
    sheet = grades.of_class(results)
    if changed := grades_file.edits(results):
        raise GraderError(
            f"{results / grades_file.FILE} was changed by hand, in {changed}, and that would not be"
            " exported. Write it in adjustments.csv, and then rename or remove grades.csv"
        )
    book = Gradebook(arguments.gradebook, arguments.kind)
    column = book.column(arguments.column)
    if arguments.out.exists() and arguments.out.samefile(arguments.gradebook):
        raise GraderError("--out must be another file than the gradebook")
    maximum = book.maximum(column)
    if maximum and arguments.out_of not in (None, maximum):
        raise GraderError(f"the column is worth {maximum:g} points: leave out --out-of")
    out_of = maximum or arguments.out_of
    totals = {grade.max_score for grade in sheet.grades if grade.score is not None}
    if len(totals) > 1 and not out_of:
        raise GraderError("students were graded out of different totals: pass --out-of POINTS")

    problems = book.fill(column, sheet, out_of)
    book.write(arguments.out)
    if (results / grades_file.AS_WRITTEN).exists():  # So that it shows the newest adjustments too.
        overview.write(results)
    for total in totals:
        scaled = f"are scaled from {total} to {out_of:g}" if out_of else f"are out of {total}"
        say(f"The scores {scaled} points.")
    for line in [*(f"Not filled in: {problem}" for problem in problems), *sheet.warnings]:
        say(line, "yellow")
    return 1 if problems or sheet.warnings else 0
