"""Writes the students' repository to build/handout, once a copy of it has been tried."""

import argparse
import json
import shutil
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, REFERENCE
from mrlab.base.text import excerpt
from mrlab.execution.launcher import Launcher
from mrlab.grading import rubric
from mrlab.grading.grader import open_grader
from mrlab.instructor import students_copy
from mrlab.report.console import say
from mrlab.student import options

DESTINATION = BUILD / "handout"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_rubric(parser)


async def run(arguments: argparse.Namespace) -> int:
    if (DESTINATION / ".git").exists():
        raise GraderError(f"{DESTINATION} has become a git repository: move it elsewhere first")
    with open_grader() as grader:
        clean, trial = grader.scratch / "clean", grader.scratch / "trial"
        tests = rubric.visible(rubric.load(arguments.rubric))
        notes = students_copy.write(clean, tests, rubric.gives_engine(arguments.rubric))
        for note in [*notes, *students_copy.dead_links(clean)]:
            say(note, "yellow")
        say("Its src/mr is the skeleton, and no file repeats a solution. Building a copy...")
        shutil.copytree(clean, trial)
        launcher = grader.host.launcher
        await _run(launcher, ["make"], trial, expected=0)
        if (score := await _score(launcher, trial, expected=1))[0] != 0:
            raise GraderError(f"the skeleton scores {score[0]}, and not 0")
        say(f"The skeleton builds, and scores 0 of {score[1]}. Laying the reference in...")
        shutil.rmtree(trial / "src" / "mr")
        shutil.copytree(REFERENCE, trial / "src" / "mr")
        score = await _score(launcher, trial, expected=0)
        say(f"The reference scores {score[0]} of {score[1]}.")
        shutil.rmtree(DESTINATION, ignore_errors=True)
        shutil.copytree(clean, DESTINATION)
    say(f"*** The handout is in {DESTINATION}", "bold green")
    return 0


async def _run(launcher: Launcher, command: list[str], folder: Path, expected: int) -> None:
    process = await launcher.run(command, folder)
    if process.status != expected:
        said = excerpt(process.output.splitlines()[-30:])
        raise GraderError(f"in the handout, {command[0]} exits with {process.status}:\n{said}")


async def _score(launcher: Launcher, folder: Path, expected: int) -> tuple[int, int]:
    await _run(launcher, ["./test-mr.sh", "--json", "score.json"], folder, expected)
    result = json.loads((folder / "score.json").read_text())
    return result["score"], result["max_score"]
