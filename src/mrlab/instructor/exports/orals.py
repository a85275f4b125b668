"""For each student, three questions about their own code, with the answers."""

import argparse
import asyncio
import math
import shlex
from collections import defaultdict
from pathlib import Path
from random import Random

from mrlab.base import machine
from mrlab.base.causes import Failure
from mrlab.base.errors import GraderError
from mrlab.base.text import plural, suggest
from mrlab.execution import submission
from mrlab.grading.examiner import Examiner
from mrlab.grading.grader import Grader, open_grader
from mrlab.harness.world import CannotSimulate
from mrlab.instructor import exports, grades, records
from mrlab.instructor.exports import _students
from mrlab.instructor.grades import Grade
from mrlab.instructor.orals import page, questions
from mrlab.instructor.orals.questions import Question
from mrlab.report.console import say
from mrlab.student import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_folder(parser)
    text = "only this student: a name, an id, or a submission's name. It may be repeated."
    parser.add_argument("--student", action="append", default=[], metavar="WHO", help=text)
    text = "chooses the questions (default: the class's seed)"
    parser.add_argument("--seed", type=int, metavar="N", help=text)
    options.add_isolation(parser, default="auto")


async def run(arguments: argparse.Namespace) -> int:
    results: Path = arguments.results
    stored = records.ClassFile.read(results)
    seed = stored.seed if arguments.seed is None else arguments.seed
    everyone = _students.by_file_name(g for g in grades.of_class(results).grades if g.work)
    teams: defaultdict[Path, dict[str, Grade]] = defaultdict(dict)  # Partners share one build.
    for name, grade in _chosen(everyone, arguments.student).items():
        assert grade.work
        teams[results / records.folder_of(grade.work.name) / "submission.zip"][name] = grade
    rows: list[tuple[str, str, int]] = []
    queue = iter(teams.items())

    async def work(grader: Grader) -> None:
        for file, team in queue:
            rows.extend(await _write_pages(grader, file, team, seed, arguments.out / "students"))

    with open_grader(arguments.isolation) as grader:
        (arguments.out / "students").mkdir(parents=True)
        grader.keep_in = None
        downloads = {Path(facts.folder) for facts in stored.facts.values() if facts.folder}
        for folder in [results, arguments.out, *sorted(filter(Path.is_dir, downloads))]:
            grader.host.sandbox.close_off(folder)
        at_once = max(1, min(math.floor(machine.cpus()), machine.memory() >> 31))
        await asyncio.gather(*(work(grader) for _ in range(at_once)))
    (arguments.out / "index.html").write_text(page.index(sorted(rows)), encoding="utf-8")
    return 0


def _chosen(everyone: dict[str, Grade], wanted: list[str]) -> dict[str, Grade]:
    called = {
        name: {g.person.name, *g.person.ids.values(), g.work.name if g.work else ""}
        for name, g in everyone.items()
    }
    known = set().union(*called.values())
    for who in set(wanted) - known:
        raise GraderError(f"nobody called {who!r} has handed in: {suggest(who, sorted(known))}")
    return {name: g for name, g in everyone.items() if not wanted or called[name] & set(wanted)}


async def _write_pages(
    grader: Grader, file: Path, team: dict[str, Grade], seed: int, folder: Path
) -> list[tuple[str, str, int]]:
    work = submission.load(file) if file.exists() else submission.Submission(file.name, {})
    rows = []
    async with grader.examining(work) as examiner:
        for name, grade in team.items():
            asked: list[Question] = []
            problem = "There is no code that could be read."
            if work.files:
                asked, problem = await _ask(examiner, Random(f"{seed} {name}"))
            again = f" --submission {shlex.quote(str(file))}"
            text = page.for_student(str(grade.person), work, asked, again, problem)
            (folder / f"{name}.html").write_text(text, encoding="utf-8")
            said = f"{grade.person}: {plural(len(asked), 'question')}. {problem}".strip()
            say(said, "yellow" if problem else None)
            rows.append((name, str(grade.person), len(asked)))
    return rows


async def _ask(examiner: Examiner, rng: Random) -> tuple[list[Question], str]:
    """Returns the questions and, if there are too few, the reason."""
    asked, seed = [], rng.randrange(100_000)
    try:
        for kinds in questions.TOPICS:
            if question := await questions.ask(examiner, rng.choice(kinds), seed, rng):
                asked.append(question)
    except Failure:
        return asked, "The code does not build."
    except CannotSimulate as reason:
        return asked, f"The code uses {reason}, which cannot be simulated."
    if len(asked) < len(questions.TOPICS):
        return asked, "The code does not get far enough in a job for all three questions."
    return asked, ""
