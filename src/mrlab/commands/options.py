"""Command-line options that several commands share."""

import argparse
import secrets
import shlex
from pathlib import Path

from mrlab import catalogue
from mrlab.causes import GraderError
from mrlab.paths import REFERENCE, STUDENT
from mrlab.submission import Submission


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def output_file(text: str) -> Path:
    """Checked before the work starts, so that no result is lost for want of a place to put it."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} must be a file in an existing folder")
    return path


def add_seed(parser: argparse.ArgumentParser, fixes: str) -> None:
    default = secrets.randbelow(100_000)
    parser.add_argument("--seed", type=int, default=default, metavar="N", help=f"fixes {fixes}")


def add_submission(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--solution", action="store_true", help="use the reference solution")
    what.add_argument(
        "--submission",
        type=Path,
        metavar="PATH",
        help="a copy of src/mr, a checkout, or a zip or tar of either (default: src/mr)",
    )


def submission(arguments: argparse.Namespace) -> Submission:
    if arguments.solution and not REFERENCE.is_dir():
        raise GraderError("this copy of the lab has no reference solution")
    return catalogue.load(REFERENCE if arguments.solution else arguments.submission or STUDENT)


def repeat_submission(arguments: argparse.Namespace) -> str:
    """The options that pick the same submission again, each after a space."""
    if arguments.submission:
        return f" --submission {shlex.quote(str(arguments.submission))}"
    return " --solution" if arguments.solution else ""
