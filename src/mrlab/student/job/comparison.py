"""Compares the output of a job with what mrsequential makes of the same app and inputs."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.paths import APPS, BUILD
from mrlab.base.text import plural, quote
from mrlab.execution.sandbox import Access
from mrlab.grading.grader import Grader
from mrlab.harness.workloads import ihash
from mrlab.student.job.plan import Plan, stand_in

MEANT_TO_VARY = ("jobcount", "mtiming", "rtiming")  # They report on the run itself.
SAME_ANSWER = {"crash": "nocrash"}
LONG_LINE = 2000

Lines = Counter[bytes]


@dataclass(frozen=True)
class Verdict:
    wrong: bool
    text: str


async def compare(grader: Grader, plan: Plan, folder: Path) -> Verdict:
    """Writes nothing in `folder`."""
    app = plan.app
    if app.parent == APPS.resolve():
        if app.stem in MEANT_TO_VARY:
            return Verdict(False, f"It is not checked: the output of {app.stem} is meant to vary.")
        app = app.with_stem(SAME_ANSWER.get(app.stem, app.stem))
    outputs = [(folder / f"mr-out-{n}").read_bytes().split(b"\n") for n in range(plan.reducers)]
    found = Counter(line for lines in outputs for line in lines if line)
    expected = await _sequential(grader, plan, folder, app, plan.files)
    if isinstance(expected, str):
        return Verdict(False, f"It is not checked, since mrsequential fails: {expected}")
    said = "It matches mrsequential's."
    if found != expected:
        # Values reach reduce in any order, and some apps read the clock.
        if expected == await _sequential(grader, plan, folder, app, plan.files[::-1]):
            return Verdict(True, difference(expected, found))
        expected, found = _first_words(expected), _first_words(found)
        if found != expected:
            return Verdict(True, difference(expected, found))
        said = "Its keys match mrsequential's. The app's values vary, so they are not checked."
    problem = misplaced(outputs)
    return Verdict(bool(problem), problem or said)


async def _sequential(
    grader: Grader, plan: Plan, folder: Path, app: Path, files: list[str]
) -> Lines | str:
    """Returns the lines, or why there are none."""
    await grader.builder.make("mrsequential")
    there = stand_in(folder, plan, grader.scratch)
    command = [str(BUILD / "bin" / "mrsequential"), "--", str(app), *files]
    run = await grader.host.launcher.run(command, Access([there], inherits=True), seconds=math.inf)
    if run.status != 0:
        return run.output.strip().rpartition("\n")[2] or f"status {run.status}"
    return Counter(filter(None, (there / "mr-out-0").read_bytes().split(b"\n")))


def _first_words(lines: Lines) -> Lines:
    return Counter(line.partition(b" ")[0] for line in lines.elements())


def difference(expected: Lines, found: Lines) -> str:
    lacking, surplus = expected - found, found - expected
    told = [
        f"Of mrsequential's {plural(expected.total(), 'line')}, your output lacks"
        f" {lacking.total()}. It has {surplus.total()} that should not be there."
    ]
    right = {line.partition(b" ")[0]: line for line in sorted(lacking, reverse=True)}
    wrong = {line.partition(b" ")[0]: line for line in sorted(surplus, reverse=True)}
    key = min(right.keys() & wrong.keys() or right or wrong)
    for label, lines in (("expected", right), ("found   ", wrong)):
        told.append(f"  {label} {quote(lines[key], 140) if key in lines else 'no such line'}")
    return "\n".join(told)


def misplaced(outputs: list[list[bytes]]) -> str:
    """A key may hold spaces, so a line is in place if its text up to any space belongs there."""

    def homes(line: bytes) -> list[int]:
        ends = [at for at, byte in enumerate(line) if byte == ord(" ")]
        return [ihash(line[:end]) % len(outputs) for end in ends]

    # Only a file's first line surely starts with a key: a value may hold a newline.
    for number, (line, *_) in enumerate(outputs):
        if len(line) < LONG_LINE and homes(line) and number not in homes(line):
            return (
                f"mr-out-{number} has the line {quote(line)}, which belongs in"
                f" mr-out-{homes(line)[0]}.\nSend each key to kit::ihash(key) % reducers (rule 2)."
            )
    return ""
