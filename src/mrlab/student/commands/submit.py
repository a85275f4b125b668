"""Packs exactly the files that will be graded, and checks that the package builds."""

import argparse
import os
import shutil
from dataclasses import replace
from pathlib import Path

from mrlab.base.paths import STUDENT
from mrlab.execution import submission
from mrlab.grading.grader import open_grader
from mrlab.report.console import say
from mrlab.student import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=options.output_file,
        default="submission.zip",
        metavar="FILE",
        help="default: submission.zip",
    )
    parser.add_argument(
        "--folder", type=Path, default=STUDENT, metavar="DIR", help="default: src/mr"
    )


async def run(arguments: argparse.Namespace) -> int:
    work = submission.load(arguments.folder)
    with open_grader() as grader:
        package = grader.scratch / "submission.zip"
        work.pack(package)
        for name in sorted(work.files):
            say(f"src/mr/{name}")
        # What is built is read back from the package. An earlier one is replaced only if it builds.
        await grader.builder.build(replace(submission.load(package), name=work.name))
        shutil.copyfile(package, arguments.out)
    if stub := work.first_stub():
        say(f"It still has a stub: {stub}.", "yellow")
    say(f"*** {os.path.relpath(arguments.out)} builds. Hand that in.", "bold green")
    return 0
