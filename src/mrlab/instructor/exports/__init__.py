"""The kinds of `mrlab export`. Each module here is one kind, and the command finds it by itself.

A kind has a docstring, `add_arguments(parser)`, which must add --out, and `async run(arguments)`,
which returns the exit status. A module whose name starts with _ holds what several kinds share.
"""

import argparse
from pathlib import Path

from mrlab.student import options


def add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="the --out of grade-class")


def add_out_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=options.output_file, metavar="FILE")


def add_out_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=_new_folder, metavar="DIR")


def _new_folder(text: str) -> Path:
    if Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} exists already")
    return Path(text)
