"""Grades every submission in a folder, in a sandbox. Run it again to resume, or for changes."""

import argparse
import asyncio
import json
import math
import re
import secrets
import shutil
import time
from collections import Counter
from pathlib import Path

from mrlab.base import machine
from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.execution import limits
from mrlab.grading import rubric
from mrlab.grading.grader import Grader, open_grader
from mrlab.grading.results import FORMAT_VERSION, Report
from mrlab.instructor import overview, records, roster
from mrlab.instructor.records import ClassFile, Record
from mrlab.report.console import say
from mrlab.student import options

TESTS_FOR_EACH_CPU = 24  # The most that one student's grader runs side by side.
LONGEST = 1800  # Seconds for one student. Every test ends by itself long before.
WITHOUT_SANITIZERS = (
    "Nobody was graded. Use another host, or take that test out of everyone's maximum: in the"
    ' rubric, write off = ["asan", "tsan"].'
)


def _shard(text: str) -> list[int]:
    numbers = [int(n) for n in text.split("/")] if re.fullmatch(r"\d+/\d+", text) else [0, 0]
    if not 1 <= numbers[0] <= numbers[1]:
        raise argparse.ArgumentTypeError("must be I/N, with I from 1 to N")
    return numbers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="a folder or archive for each student"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    options.add_rubric(parser)
    options.add_isolation(parser, default="auto")
    parser.add_argument("--seed", type=int, metavar="N", help="default: as before, or else random")
    parser.add_argument(
        "--shard", type=_shard, default=[1, 1], metavar="I/N", help="every Nth student"
    )
    parser.add_argument(
        "--jobs",
        type=options.positive,
        metavar="N",
        help="students at once",
        default=max(1, min(math.floor(machine.cpus()), machine.memory() >> 31)),
    )


async def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out.resolve()
    tests = rubric.load(arguments.rubric)
    students, ignored = roster.find_students(arguments.folder, leave_out=out)
    for name in ignored:
        say(f"Not a submission, so left out: {name}", "yellow")
    students = students[arguments.shard[0] - 1 :: arguments.shard[1]]

    before = ClassFile.read(out) if (out / "class.json").exists() else None
    if before is None and out.is_dir() and any(out.iterdir()):
        raise GraderError(f"{arguments.out} holds other things: choose a new or empty folder")
    seed = arguments.seed
    if seed is None:
        seed = before.seed if before else secrets.randbelow(100_000)

    with open_grader(arguments.isolation) as grader:
        out.mkdir(parents=True, exist_ok=True)
        ClassFile(seed, arguments.shard, [student.name for student in students]).write(out)
        (out / "rubric.toml").write_text(rubric.dumps(tests))
        say(
            f"*** {len(students)} students, --seed {seed}, isolation: {grader.host.sandbox.name}",
            "bold",
        )
        course = Course(grader, arguments.folder.resolve(), out, tests, seed)
        try:
            await course.grade(students, _students_at_once(arguments.jobs))
        finally:
            everyone = overview.write(out)

    counts = Counter(record["status"] for record in everyone)
    say(
        f"*** {', '.join(f'{count} {status}' for status, count in sorted(counts.items()))}.", "bold"
    )
    say(f"See {arguments.out / 'index.html'} and {arguments.out / 'grades.csv'}.")
    return 2 if counts["grader-error"] else 0


def _students_at_once(wanted: int) -> int:
    """Each student's grader fits in the host's limits as if it were alone."""
    for_each = math.ceil(TESTS_FOR_EACH_CPU * machine.cpus())
    return max(1, limits.tests_at_once(wanted * for_each, [limits.TASKS]) // for_each)


class Course:
    """Each student gets a grader process of their own, just as if they were graded alone."""

    def __init__(
        self, grader: Grader, sent: Path, out: Path, tests: rubric.Rubric, seed: int
    ) -> None:
        self._grader = grader
        self._sent = sent
        self._out = out
        self._tests = tests
        self._seed = seed

    async def grade(self, students: list[roster.Student], jobs: int) -> None:
        waiting = [student for student in students if not self._is_up_to_date(student)]
        if len(waiting) < len(students):
            say(f"{len(students) - len(waiting)} are graded already, and have not changed.")
        for student in waiting:  # So that an interrupted run shows no outdated grade.
            (self._out / records.folder_of(student.name) / "result.json").unlink(missing_ok=True)
        if waiting:  # The kit is compiled here, once.
            await self._grader.builder.toolchain("plain")
            flavours = (test.flavour for test in self._tests)
            await self._grader.sanitizers.require(flavours, WITHOUT_SANITIZERS)

        started, finished = time.monotonic(), 0
        queue = iter(waiting)

        async def work() -> None:
            nonlocal finished
            for student in queue:
                record = await self._grade_one(student)
                finished += 1
                left = (time.monotonic() - started) / finished * (len(waiting) - finished)
                score = f"{record['score']} of {record['max_score']}" if "score" in record else ""
                progress = f"[{finished}/{len(waiting)}, about {left / 60:.1f} min left]"
                style = "red" if record["status"] == "grader-error" else None
                say(f"{progress:32} {student.name:30} {score:12} {record['status']}", style)

        await asyncio.gather(*(work() for _ in range(jobs)))

    def _is_up_to_date(self, student: roster.Student) -> bool:
        record = records.find(self._out, student.name)
        if record is None or record.get("seed") != self._seed:
            return False
        try:
            report = Report.begin(student.load(), self._tests, self._grader.host.sandbox.name)
        except (GraderError, OSError):
            return False
        return report.provenance().items() <= record.items()

    async def _grade_one(self, student: roster.Student) -> Record:
        folder = self._out / records.folder_of(student.name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            record = await self._run_grader(student, folder)
        except (GraderError, OSError) as error:
            with (folder / "output.txt").open("a", encoding="utf-8") as log:
                print(error, file=log)
            record = {"format": FORMAT_VERSION, "status": "grader-error", "message": str(error)}
        record |= {"student": student.name, "canvas_id": student.canvas_id}
        records.save(folder / "result.json", record)
        return record

    async def _run_grader(self, student: roster.Student, folder: Path) -> Record:
        work = student.load()
        work.pack(folder / "submission.zip")  # For an appeal.
        command: list[str | Path] = [ROOT / "test-mr.sh", "--submission", "submission.zip"]
        command += ["--seed", str(self._seed), "--rubric", "../../rubric.toml", "--keep-nothing"]
        command += ["--json", "raw.json", "--html", "report.html"]
        command += ["--isolation", self._grader.host.sandbox.name]
        command += ["--private", self._sent, "--private", self._out]
        process = await self._grader.host.launcher.run(command, folder, seconds=LONGEST)
        (folder / "output.txt").write_text(process.output, encoding="utf-8")
        if process.status not in (0, 1) or not (folder / "raw.json").exists():
            raise GraderError(f"the grader ended with status {process.status}: see output.txt")
        record: Record = json.loads((folder / "raw.json").read_text())
        (folder / "raw.json").unlink()
        if record["max_score"] != sum(test.points for test in self._tests):
            raise GraderError("this host could not run every test: see output.txt")
        return record | {
            "status": "refused" if work.refusal else "failed" if process.status else "passed"
        }
