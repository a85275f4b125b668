"""Packs your code, tests and notes, and shows the score that the package gets."""

import argparse
import os
import shutil
from dataclasses import replace
from pathlib import Path, PurePosixPath

from mrlab.base.paths import ROOT, STUDENT
from mrlab.base.text import plural, some
from mrlab.execution import archives, extras, pristine_kit, sandbox, submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.grading.grader import Grader, open_grader
from mrlab.grading.results import Report
from mrlab.report.console import say
from mrlab.student import options

SEED = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=options.output_file,
        default="submission.zip",
        metavar="FILE",
        help="default: submission.zip",
    )
    parser.add_argument(
        "--folder", type=Path, default=STUDENT, metavar="DIR", help="default: src/mr"
    )
    options.add_rubric(parser)


async def run(arguments: argparse.Namespace) -> int:
    work, tests = submission.load(arguments.folder), rubric.load(arguments.rubric)
    with open_grader(sandbox.OWN_CODE) as grader:
        if changed := pristine_kit.changes(ROOT):
            return await _with_pristine_kit(grader, changed, tests, arguments)
        package = grader.scratch / "submission.zip"
        work.pack(package)
        # What is built is read back from the package. An earlier one is replaced only if it builds.
        packed = replace(submission.load(package), name=work.name, origin=work.origin)
        _list_files(packed)
        await grader.builder.build(packed)
        shutil.copyfile(package, arguments.out)
        out = os.path.relpath(arguments.out)
        say(f"{out} builds. Grading it...")
        if stub := work.first_stub():
            say(f"It still has a stub: {stub}.", "yellow")
        grader.keep_in = None
        report = Report.begin(packed, tests, grader.host.sandbox.name)
        async for result in grader.grade(packed, tests, SEED):
            report.add(result)
    _tell_score(report, out)
    return 0


def _list_files(packed: Submission) -> None:
    kinds = {"": packed.files, "your tests": packed.tests, "your notes": packed.notes}
    for kind, names in kinds.items():
        for name in sorted(names):
            say(f"src/mr/{name}   ({kind})" if kind else f"src/mr/{name}")
    if not packed.origin or not packed.origin.is_dir():
        return
    with archives.open_package(packed.origin) as members:
        present = {str(member.path) for member in members if archives.matters(member.path)}
    for name in sorted(present.difference(*kinds.values())):
        why = "it is not C++, and notes need a suffix such as .md, .txt or .pdf"
        if extras.is_note(PurePosixPath(name)) or name.endswith(submission.SOURCE_SUFFIXES):
            room = f"{extras.MOST_BYTES >> 20} MiB and {extras.MOST_FILES} files"
            why = f"it is a link, cannot be read, or does not fit in {room}"
        say(f"Left out {name}: {why}.", "yellow")


def _tell_score(report: Report, out: str) -> None:
    for result in (result for result in report.results if not result.counts):
        say(f"{result.scenario.name}: {result.skipped_because}", "yellow")
    score = f"*** {out} scores {report.score} of {report.max_score} here."
    failed = [result for result in report.results if result.failure]
    if not failed or not failed[0].failure:
        return say(f"{score} Hand that in.", "bold green")
    names = some(result.scenario.name for result in failed)
    say(f"It fails {plural(len(failed), 'test')}: {names}.", "yellow")
    say(failed[0].failure.seen, indent=4)
    say(f"To see why: ./test-mr.sh {failed[0].scenario.name} --seed {SEED}", indent=4)
    return say(f"{score} You can hand it in, or fix it and submit again.", "bold yellow")


async def _with_pristine_kit(
    grader: Grader, changed: list[str], tests: rubric.Rubric, arguments: argparse.Namespace
) -> int:
    """Runs this command again, in a copy of the lab whose kit has none of the student's changes."""
    say(f"You have changed {some(changed)}, but only src/mr is handed in.", "yellow")
    say("Building with the kit as it was handed out. That takes a while...")
    lab = grader.scratch / "lab"
    pristine_kit.copy_lab(ROOT, lab)
    (lab / rubric.DEFAULT.name).write_text(rubric.dumps(tests))
    command = [lab / "main" / "mrlab", "submit", "--folder", arguments.folder]
    process = await grader.host.launcher.run([*command, "--out", arguments.out], Path.cwd())
    say(process.output.rstrip())
    if process.status == 1:
        advice = "Move what you added to src/kit into src/mr."
        say(f"*** It will not build for your instructor. {advice}", "bold red")
    return process.status if process.status in (0, 1) else 2
