"""Counts words with the reference solution, and kills a worker in mid-job."""

import argparse
import shutil
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, REFERENCE
from mrlab.execution import submission
from mrlab.grading.grader import open_grader
from mrlab.report.console import say
from mrlab.student.commands.run import find_app, run_job
from mrlab.student.job.plan import Plan

RESULTS = BUILD / "demo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="UTF-8 text")


async def run(arguments: argparse.Namespace) -> int:
    files = [str(file.resolve()) for file in arguments.files]
    with open_grader() as grader:
        say("*** Building, and counting words in one process", "bold")
        await grader.builder.make("mrsequential")
        app = await find_app(grader, "wc")
        command: list[str | Path] = [BUILD / "bin" / "mrsequential", app, *files]
        sequential = await grader.host.launcher.run(command, grader.scratch)
        if sequential.status != 0:
            raise GraderError(sequential.output.strip())
        expected = _sorted_output(grader.scratch)

        say("*** Again, with the reference's coordinator and three workers", "bold")
        folder = grader.scratch / "job"
        folder.mkdir()
        plan = Plan(app, files, reducers=3, task_timeout=1, kills=1)
        RESULTS.mkdir(exist_ok=True)
        succeeded = await run_job(
            grader, submission.load(REFERENCE), plan, folder, RESULTS / "timeline.html"
        )
        if not succeeded or _sorted_output(folder) != expected:
            say("*** The two outputs differ.", "bold red")
            return 1
        shutil.copytree(folder, RESULTS, dirs_exist_ok=True)

    say(f"*** Both agree. {RESULTS} has the {len(expected)} words; the commonest are:", "bold")
    for word, count in sorted(map(bytes.split, expected), key=lambda pair: -int(pair[1]))[:10]:
        say(f"{int(count):9}  {word.decode()}")
    say()
    return 0


def _sorted_output(folder: Path) -> list[bytes]:
    return sorted(
        line for file in folder.glob("mr-out-*") for line in file.read_bytes().splitlines()
    )
