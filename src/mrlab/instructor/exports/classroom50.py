"""An assignment's autograder folder for Classroom 50."""

import argparse

from mrlab.grading import rubric
from mrlab.instructor import exports
from mrlab.instructor.exports import _autograder
from mrlab.student import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_out_folder(parser)
    options.add_rubric(parser)


async def run(arguments: argparse.Namespace) -> int:
    _autograder.write("classroom50", rubric.load(arguments.rubric), arguments.out)
    return 0
