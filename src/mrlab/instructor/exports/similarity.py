"""Students' files for JPlag, MOSS or Dolos."""

import argparse
from pathlib import Path

from mrlab.execution import submission
from mrlab.instructor import exports, records, students_copy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_folder(parser)


async def run(arguments: argparse.Namespace) -> int:
    layout = {Path("base"): students_copy.skeleton()}
    for _, folder in records.graded(arguments.results):
        layout[Path("submissions", folder.name)] = submission.load(folder / "submission.zip")
    for folder, work in layout.items():
        work.unpack(arguments.out / folder)
    return 0
