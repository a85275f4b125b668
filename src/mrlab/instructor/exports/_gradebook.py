"""Fills one column of an exported gradebook with a class's grades."""

import argparse
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.instructor import exports, records
from mrlab.instructor.gradebook import Gradebook
from mrlab.report.console import say
from mrlab.student import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_file(parser)
    parser.add_argument("gradebook", type=Path, metavar="GRADEBOOK.csv")
    parser.add_argument("--column", required=True, metavar="NAME", help="the assignment")
    parser.add_argument("--out-of", type=options.positive, metavar="POINTS", help="scale to this")


async def run(arguments: argparse.Namespace) -> int:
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
