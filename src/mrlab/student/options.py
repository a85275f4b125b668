"""Command-line options that several commands share."""

import argparse
import secrets
import shlex
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import REFERENCE, STUDENT
from mrlab.execution import catalogue, sandbox
from mrlab.execution.submission import Submission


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
    add_isolation(parser)


def add_rubric(parser: argparse.ArgumentParser) -> None:
    text = "a TOML file, or a preset: all or mit (default: rubric.toml, if the lab has one)"
    parser.add_argument("--rubric", metavar="FILE", help=text)


def add_isolation(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    text = (
        f"the sandbox (default: {default or 'auto; for your own code, the best that works here'})"
    )
    parser.add_argument("--isolation", choices=sandbox.KINDS, default=default, help=text)


def isolation(arguments: argparse.Namespace) -> str:
    return str(arguments.isolation or ("auto" if arguments.submission else sandbox.OWN_CODE))


def submission(arguments: argparse.Namespace) -> Submission:
    if arguments.solution and not REFERENCE.is_dir():
        raise GraderError("this copy of the lab has no reference solution")
    return catalogue.load(REFERENCE if arguments.solution else arguments.submission or STUDENT)


def repeat_submission(arguments: argparse.Namespace) -> str:
    """The options that pick the same submission again, each after a space."""
    if arguments.submission:
        return f" --submission {shlex.quote(str(arguments.submission))}"
    return " --solution" if arguments.solution else ""
