"""Grades every submission in a folder, in a sandbox. Run it again to resume, or for changes."""

import argparse
import math
import re
import secrets
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from mrlab.base import machine
from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.text import plural, some
from mrlab.execution import limits
from mrlab.grading.grader import open_grader
from mrlab.instructor import adjustments, grades_file, overview, records, students_copy
from mrlab.instructor.grades import Sheet, Work
from mrlab.instructor.intake import batch, contents, layouts
from mrlab.instructor.intake.batch import Batch
from mrlab.instructor.intake.layouts import Handin
from mrlab.instructor.intake.repositories import Choice
from mrlab.instructor.marking import Marking
from mrlab.instructor.records import ClassFile, Record
from mrlab.instructor.settings import Settings
from mrlab.report.console import say
from mrlab.student import options

TESTS_FOR_EACH_CPU = 24  # The most that one student's grader runs side by side.


def _shard(text: str) -> list[int]:
    numbers = [int(n) for n in text.split("/")] if re.fullmatch(r"\d+/\d+", text) else [0, 0]
    if not 1 <= numbers[0] <= numbers[1]:
        raise argparse.ArgumentTypeError("must be I/N, with I from 1 to N")
    return numbers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a folder or archive for each student")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--roster", type=Path, metavar="FILE", help="a gradebook or a CSV (default: as before)")
    add("--layout", choices=layouts.LAYOUTS, help="where the files came from")
    add("--dry-run", action="store_true", help="show who matches whom, and write nothing")
    add("--course", type=Path, metavar="FILE", help="default: course.toml, or else as before")
    commit = parser.add_mutually_exclusive_group().add_argument
    commit("--tag", default="", metavar="NAME", help="grade git repositories at this tag")
    commit("--newest", action="store_true", help="or at their newest commit, not at the deadline")
    options.add_rubric(parser)
    options.add_isolation(parser, default="auto")
    add("--seed", type=int, metavar="N", help="default: as before, or else random")
    add("--shard", type=_shard, default=[1, 1], metavar="I/N", help="every Nth student")
    jobs = max(1, min(math.floor(machine.cpus()), machine.memory() >> 31))
    add("--jobs", type=options.positive, metavar="N", help="students at once", default=jobs)


async def run(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out.resolve()
    settings = Settings(out, arguments.rubric, arguments.roster, arguments.course)
    handins, ignored = layouts.find(arguments.folder, arguments.layout, leave_out=out)
    for name in ignored:
        say(f"Not a submission, so left out: {name}", "yellow")
    stored = _open_class(out, arguments, handins)
    handins = handins[arguments.shard[0] - 1 :: arguments.shard[1]]
    joined = _take_in(handins, out, stored, settings, arguments)

    marking = Marking(out, settings.tests, stored.seed, students_copy.skeleton())
    results, waiting = _sort_out(out, joined, marking, arguments.isolation)
    works = [Work(name, joined.facts[name], results[name]) for name in sorted(results)]
    # A mistake in the adjustments stops us here, before anything is written.
    sheet = settings.sheet(works, whole=arguments.shard[1] == 1)
    if arguments.dry_run:
        _show_plan(sheet, waiting)
        return 0

    out.mkdir(parents=True, exist_ok=True)
    if not (out / "class.json").exists():
        stored.write(out)
    if kept := grades_file.keep_edits(out):
        say(kept, "bold yellow")
    settings.store()
    adjustments.start(out)
    joined.store(out, stored)
    for name, record in results.items():
        file = out / records.folder_of(name) / "result.json"
        if name in waiting and file.exists():  # So that an interrupted run shows no outdated grade.
            records.set_aside(file, out / records.EARLIER / f"{file.parent.name}-result.json")
        elif "tests" in record and record != records.find(out, name):
            records.save(file, record)
    try:
        if waiting:
            with open_grader(arguments.isolation) as grader:
                how = f"--seed {stored.seed}, isolation: {grader.host.sandbox.name}"
                say(f"*** {plural(len(waiting), 'submission')} to grade, {how}", "bold")
                facts = {name: joined.facts[name] for name in waiting}
                await marking.run(grader, facts, _students_at_once(arguments.jobs))
    finally:
        sheet = overview.write(out)
    _show_summary(sheet)
    say(f"See {arguments.out / 'index.html'} and {arguments.out / 'grades.csv'}.")
    return 2 if any(g.record.get("status") == "grader-error" for g in sheet.grades) else 0


def _open_class(out: Path, arguments: argparse.Namespace, handins: list[Handin]) -> ClassFile:
    if (out / "class.json").exists():
        stored = ClassFile.read(out)
    elif {path.name for path in out.glob("*")} - {adjustments.FILE, "class.partial"}:
        raise GraderError(f"{arguments.out} holds other things: choose a new or empty folder")
    elif arguments.shard[1] > 1:  # Every machine must choose the same seed.
        stored = ClassFile(int(digest(h.facts.key for h in handins), 16) % 100_000, [], [])
    else:
        stored = ClassFile(secrets.randbelow(100_000), [], [])
    seed = stored.seed if arguments.seed is None else arguments.seed
    return replace(stored, seed=seed, shard=arguments.shard)


def _take_in(
    handins: list[Handin],
    out: Path,
    stored: ClassFile,
    settings: Settings,
    arguments: argparse.Namespace,
) -> Batch:
    skeleton, loaded = students_copy.skeleton(), []
    policy = settings.course
    repositories = [handin for handin in handins if handin.facts.git]
    if arguments.tag and not repositories:
        raise GraderError(f"--tag is for git repositories, and {arguments.folder} has none")
    unread = [Work(one.names[0], one.facts, {"status": "not-graded"}) for one in repositories]
    extensions = settings.extensions(unread)
    for handin in handins:
        choice = Choice(arguments.tag)
        if handin.facts.git and policy.deadline and not (arguments.tag or arguments.newest):
            grace = policy.late.grace_minutes if policy.late else 0
            more = timedelta(days=extensions.get(handin.facts.key, 0), minutes=grace)
            choice = Choice(deadline=policy.deadline + more)
        handin.facts.folder = str(arguments.folder.resolve())
        loaded.append((handin, contents.load(handin, choice, skeleton)))
    joined = batch.join(out, stored.facts, loaded)
    if repositories and policy.deadline:
        joined.notes.append("A commit's date is the student's to set. It does not prove when.")
    if policy.late and any(handin.facts.name and not handin.facts.git for handin in handins):
        joined.notes.append(
            "A plain folder or archive has no time, so it counts as on time, unless the roster has"
            " handed_in or adjustments.csv has days_late."
        )
    for note in joined.notes:
        say(note, "yellow")
    return joined


def _sort_out(
    out: Path, joined: Batch, marking: Marking, isolation: str
) -> tuple[dict[str, Record], list[str]]:
    """Returns what is known of each submission without a run, and those that need one."""
    results, waiting, added_up, outdated = {}, [], 0, []
    for name, facts in sorted(joined.facts.items()):
        record = records.record_of(out, name, facts)
        new = marking.added_up(record, facts)
        same_kit = marking.is_by_this_kit(record) and isolation in ("auto", record["isolation"])
        has_files = name in joined.arrived or facts.digest
        if new and (same_kit or name not in joined.arrived):
            added_up += new != record
            outdated += [] if same_kit else [name]
            record = new
        elif has_files and not facts.status:
            waiting.append(name)
            record = {"student": name, "status": "not-graded"}
        results[name] = record
    if kept := sum("tests" in record for record in results.values()):
        points = f" The points of {added_up} are added up again." if added_up else ""
        say(f"{kept} are graded already, and have not changed.{points}")
    if outdated:
        advice = "To grade them again, run this on their folder."
        say(f"Another kit or sandbox graded {some(outdated)}. {advice}", "yellow")
    return results, waiting


def _students_at_once(wanted: int) -> int:
    """Each student's grader fits in the host's limits as if it were alone."""
    for_each = math.ceil(TESTS_FOR_EACH_CPU * machine.cpus())
    return max(1, limits.tests_at_once(wanted * for_each, [limits.TASKS]) // for_each)


def _show_plan(sheet: Sheet, waiting: list[str]) -> None:
    for grade in sheet.grades:
        name = grade.work.name if grade.work else ""
        plan = "to grade" if grade.status == "not-graded" else grade.status
        commit = grade.work.facts.commit[:12] if grade.work else ""
        late = "Late." if grade.days_late or (grade.work and grade.work.facts.late) else ""
        who = "?" if sheet.has_roster and not grade.known else str(grade.person)
        details = " ".join(filter(None, [commit, late, *grade.notes]))
        style = "yellow" if grade.status in ("needs-review", "missing") else None
        say(f"{who:36} {name:30} {plan:13} {details}".rstrip(), style)
    for warning in sheet.warnings:
        say(warning, "yellow")
    say(f"*** {plural(len(waiting), 'submission')} would be graded. Nothing was written.", "bold")


def _show_summary(sheet: Sheet) -> None:
    for grade in sheet.grades:
        if grade.status in ("needs-review", "grader-error"):
            say(f"{grade.person}: {grade.status}. {' '.join(grade.notes)}", "yellow")
    if missing := [grade.person for grade in sheet.grades if grade.status == "missing"]:
        say(f"Nothing was found for {some(missing, 50)}.", "yellow")
    for warning in sheet.warnings:
        say(warning, "yellow")
    counts = sorted(Counter(grade.status for grade in sheet.grades).items())
    say(f"*** {', '.join(f'{count} {status}' for status, count in counts) or 'Nobody'}.", "bold")
