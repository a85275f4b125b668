"""Packs exactly the files that will be graded, and tries them as the instructor will."""

import argparse
import os
import shutil
from dataclasses import replace
from pathlib import Path

from mrlab import scenarios
from mrlab.base.paths import ROOT, STUDENT
from mrlab.base.text import some
from mrlab.execution import pristine_kit, sandbox, submission
from mrlab.grading.grader import Grader, open_grader
from mrlab.report.console import say
from mrlab.student import options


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


async def run(arguments: argparse.Namespace) -> int:
    work = submission.load(arguments.folder)
    with open_grader(sandbox.OWN_CODE) as grader:
        if changed := pristine_kit.changes(ROOT):
            return await _with_pristine_kit(grader, changed, arguments)
        package = grader.scratch / "submission.zip"
        work.pack(package)
        for name in sorted(work.files):
            say(f"src/mr/{name}")
        # What is built is read back from the package. An earlier one is replaced only if it builds.
        packed = replace(submission.load(package), name=work.name, origin=work.origin)
        await grader.builder.build(packed)
        shutil.copyfile(package, arguments.out)
        out = os.path.relpath(arguments.out)
        if stub := work.first_stub():
            say(f"It still has a stub: {stub}.", "yellow")
        else:
            grader.keep_in = None
            (result,) = [r async for r in grader.grade(packed, scenarios.select(["wc"]), seed=0)]
            if result.failure:
                say(f"{result.failure.seen}\n{result.failure.excerpt}".strip(), "yellow")
                say(f"*** {out} builds, but fails the first test: ./test-mr.sh wc", "bold yellow")
                return 0
    say(f"*** {out} builds. Hand that in.", "bold green")
    return 0


async def _with_pristine_kit(
    grader: Grader, changed: list[str], arguments: argparse.Namespace
) -> int:
    """Runs this command again, in a copy of the lab whose kit has none of the student's changes."""
    say(f"You have changed {some(changed)}, but only src/mr is handed in.", "yellow")
    say("Building with the kit as it was handed out. That takes a while...")
    lab = grader.scratch / "lab"
    pristine_kit.copy_lab(ROOT, lab)
    command = [lab / "main" / "mrlab", "submit", "--folder", arguments.folder]
    process = await grader.host.launcher.run([*command, "--out", arguments.out], Path.cwd())
    say(process.output.rstrip())
    if process.status == 1:
        advice = "Move what you added to src/kit into src/mr."
        say(f"*** It will not build for your instructor. {advice}", "bold red")
    return process.status if process.status in (0, 1) else 2
