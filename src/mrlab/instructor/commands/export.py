"""Makes an autograder, fills in a gradebook, or lays out a class's code and reports."""

import argparse
import importlib
from pathlib import Path

from mrlab.instructor import exports
from mrlab.report.console import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    for file in sorted(Path(exports.__file__).parent.glob("[a-z]*.py")):
        if not file.stem.endswith("_test"):
            kind = importlib.import_module(f"{exports.__name__}.{file.stem}")
            sub = kinds.add_parser(file.stem, help=kind.__doc__, description=kind.__doc__)
            sub.set_defaults(export=kind.run)
            kind.add_arguments(sub)


async def run(arguments: argparse.Namespace) -> int:
    status: int = await arguments.export(arguments)
    say(f"*** Wrote {arguments.out}", "bold")
    return status
