"""Times every part of mrlab through the commands that its users type, and checks the answers."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from bench import engine, grading, runners
from bench.inputs import FOLDER
from bench.timing import RunFailed
from bench.workloads import all_workloads


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("only", nargs="*", help="suites, or workloads of the engine (default: all)")
    parser.add_argument("--peers", type=Path, help="a folder of PEER/EXAMPLE programs")
    parser.add_argument("--books", type=Path, help="a folder of .txt files, for the small text")
    arguments = parser.parse_args()
    for folder in (arguments.peers, arguments.books):
        if folder and not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    workloads = all_workloads(sorted(arguments.books.glob("*.txt")) if arguments.books else [])
    suites: dict[str, Callable[[], None]] = {
        "engine": lambda: engine.run_all(workloads, arguments.peers),
        "lab": lambda: runners.against_peers(arguments.peers),
        "runners": runners.every_app,
        "growth": runners.growth,
        "builds": grading.builds,
        "grader": grading.groups,
        "reports": grading.reports,
        "class": grading.whole_class,
    }
    names = [*suites, *(workload.name for workload in workloads)]
    if unknown := set(arguments.only) - set(names):
        parser.error(f"nothing is called {unknown.pop()}: choose from {' '.join(names)}")

    FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        engine.run_all([w for w in workloads if w.name in arguments.only], arguments.peers)
        for name, suite in suites.items():
            if name in (arguments.only or suites):
                suite()
    except RunFailed as error:
        sys.exit(str(error))


main()
