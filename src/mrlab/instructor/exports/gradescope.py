"""An autograder zip for Gradescope."""

import argparse

from mrlab.grading import rubric
from mrlab.instructor import exports
from mrlab.instructor.exports import _autograder
from mrlab.student import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_out_file(parser)
    options.add_rubric(parser)


async def run(arguments: argparse.Namespace) -> int:
    _autograder.write("gradescope", rubric.load(arguments.rubric), arguments.out)
    return 0
