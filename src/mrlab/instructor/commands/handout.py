"""Writes the students' repository, or updates it by one commit, once a copy has been tried."""

import argparse
import json
import shutil
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import BUILD, REFERENCE
from mrlab.base.text import excerpt, plural
from mrlab.execution.launcher import Launcher
from mrlab.grading import rubric
from mrlab.grading.grader import open_grader
from mrlab.instructor import course, handout_repository, students_copy
from mrlab.instructor.handout_repository import Repository
from mrlab.report.console import say
from mrlab.student import options

DEFAULT = BUILD / "handout"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_rubric(parser)
    text = "a new folder, or the git repository of an earlier handout (default: build/handout)"
    parser.add_argument("--out", type=_folder, default=DEFAULT, metavar="DIR", help=text)


def _folder(text: str) -> Path:
    return Path(text).expanduser().resolve()  # make leaves the ~ in OUT=~/lab as it is.


async def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out
    repository = Repository(out) if (out / ".git").exists() else None
    if not repository and out != DEFAULT and out.exists() and any(out.iterdir()):
        raise GraderError(f"{out} is not empty, and is no git repository: choose a new folder")
    tests, engine = rubric.load(arguments.rubric), rubric.gives_engine(arguments.rubric)
    with open_grader() as grader:
        clean, trial = grader.scratch / "clean", grader.scratch / "trial"
        notes = students_copy.write(clean, tests, engine, course=course.load())
        handout_repository.list_files(clean)
        update = repository.plan(clean) if repository else None
        for note in [*notes, *students_copy.dead_links(clean), *(update.notes if update else [])]:
            say(note, "yellow")
        if update and not update.files:
            say(f"*** {out} is up to date.", "bold green")
            return 0
        shutil.copytree(clean, trial)
        if (out / "src/mr").is_dir() and repository:  # Students go on from the skeleton they have.
            _lay_in(out / "src/mr", trial)
        await _try(grader.host.launcher, trial)
        if repository and update:
            commit = repository.commit(clean, update)
            say(
                f"*** Commit {commit} in {out} changes {plural(len(update.files), 'file')}.", "bold"
            )
            say("Look at it with `git show`, and push it. Students then pull it.")
        else:
            if out == DEFAULT:
                shutil.rmtree(out, ignore_errors=True)
            shutil.copytree(clean, out, dirs_exist_ok=True)
            say(f"*** The handout is in {out}", "bold green")
    if repository and out.is_relative_to(BUILD):
        say("`make clean` deletes build/. Move the repository, and name it with OUT=DIR.", "yellow")
    return 0


async def _try(launcher: Launcher, trial: Path) -> None:
    say("No file gives away a solution or a private test. Building a copy...")
    await _run(launcher, ["make"], trial, expected=0)
    if (score := await _score(launcher, trial, expected=1))[0] != 0:
        raise GraderError(f"the skeleton scores {score[0]}, and not 0")
    say(f"The skeleton builds, and scores 0 of {score[1]}. Laying the reference in...")
    _lay_in(REFERENCE, trial)
    score = await _score(launcher, trial, expected=0)
    say(f"The reference scores {score[0]} of {score[1]}.")


def _lay_in(work: Path, trial: Path) -> None:
    shutil.rmtree(trial / "src" / "mr")
    shutil.copytree(work, trial / "src" / "mr")


async def _run(launcher: Launcher, command: list[str], folder: Path, expected: int) -> None:
    process = await launcher.run(command, folder)
    if process.status != expected:
        said = excerpt(process.output.splitlines()[-30:])
        raise GraderError(f"in the handout, {command[0]} exits with {process.status}:\n{said}")


async def _score(launcher: Launcher, folder: Path, expected: int) -> tuple[int, int]:
    await _run(launcher, ["./test-mr.sh", "--json", "score.json"], folder, expected)
    result = json.loads((folder / "score.json").read_text())
    return result["score"], result["max_score"]
