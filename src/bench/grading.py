"""Times what students and instructors wait for: builds, the grader, its reports, a class."""

import re
import shutil
import time
from pathlib import Path

from bench import texts
from bench.inputs import FOLDER
from bench.timing import Command, Contestant, race
from mrlab import scenarios
from mrlab.base.paths import REFERENCE, ROOT
from mrlab.execution import catalogue
from mrlab.execution.submission import Submission

GRADER = ROOT / "test-mr.sh"
MRLAB = ROOT / "main" / "mrlab"
GROUPS = list(dict.fromkeys(test.group for test in scenarios.ALL))
PLAIN = [group for group in GROUPS if group != "sanitizers"]


def _once(name: str, command: Command, status: int = 0) -> Contestant:
    """For what is too slow to repeat, or is cold only once."""
    step = Contestant(name, command, status=status)
    step.time_once()
    step.show()
    return step


def _repeatedly(steps: list[Contestant]) -> None:
    for step in steps:
        step.warm_up()
    race(steps)
    for step in steps:
        step.show()


def _empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def builds() -> None:
    print("a student's builds, in a new copy of the lab", flush=True)
    lab = _empty(FOLDER / "lab")
    shutil.copytree(ROOT, lab, ignore=shutil.ignore_patterns("build", ".git", "compile_*.json"))
    make: Command = ["make", "-C", lab]
    grade: Command = [lab / GRADER.name, "wc"]

    def save() -> None:
        with (lab / "src/mr/worker.cc").open("a") as source:
            source.write(f"// {time.time()}\n")

    _once("the first verdict", [lab / GRADER.name], status=1)
    _once("the first make checkpoints", [*make, "checkpoints"], status=2)
    _once("the first make", make)
    _once("make, with nothing to do", make)
    shutil.copytree(REFERENCE, lab / "src/mr", dirs_exist_ok=True, copy_function=shutil.copyfile)
    _repeatedly(
        [
            Contestant("save, then make", make, prepare=save),
            Contestant("save, then make checkpoints", [*make, "checkpoints"], prepare=save),
            Contestant("save, then grade wc", grade, prepare=save),
        ]
    )
    _once("the first sanitizer tests", [lab / GRADER.name, "sanitizers"])
    _once("the first make phoenix", [*make, "phoenix"])


def groups() -> None:
    print("the grader on the reference, once built", flush=True)
    chosen = {group: [group] for group in GROUPS}
    chosen |= {"all but the sanitizers": PLAIN, "all": []}
    chosen |= {"the same with no sandbox": ["--isolation", "none"]}
    steps = [Contestant(name, [GRADER, "--solution", *rest]) for name, rest in chosen.items()]
    stalls = next(mutant.path for mutant in catalogue.mutants() if mutant.cause == "no-reply")
    steps.append(Contestant("one that stalls", [GRADER, "--submission", stalls, *PLAIN], status=1))
    _repeatedly(steps)
    sweep = steps[GROUPS.index("sweep")]
    schedules = int(re.findall(r"(\d+) schedules", sweep.output)[-1])
    print(f"  sweep plays {schedules} schedules, or {schedules / sweep.seconds:.0f} a second")


def reports() -> None:
    print("reports", flush=True)
    grade: Command = [GRADER, "--solution", "inputs"]
    formats = [f"--{form}=report.{form}" for form in ("json", "junit", "html", "perfetto")]
    steps = [Contestant("inputs", grade), Contestant("with every report", [*grade, *formats])]
    for count in (100, 1000):
        command: Command = [MRLAB, "run", "--solution", "wc", *texts.english(1000)[:count]]
        steps.append(Contestant(f"mrlab run, {count} files", command))
    _repeatedly([*steps, Contestant("mrlab doctor", [MRLAB, "doctor"])])


def whole_class() -> None:
    """Every right design, and as many wrong ones. Each is changed, so that none is in the cache."""
    right = catalogue.right_solutions()
    sources = [*right, *(mutant.path for mutant in catalogue.mutants()[::7][: len(right)])]
    print(f"a class of {len(sources)}, half of them wrong", flush=True)
    handed_in, out = _empty(FOLDER / "class"), _empty(FOLDER / "grades")
    handed_in.mkdir()
    for source in sources:
        mark = f"// {source.stem} {time.time()}\n".encode()
        files = {name: text + mark for name, text in catalogue.load(source).files.items()}
        Submission(source.stem, files).pack(handed_in / f"{source.stem}.zip")
    grade: Command = [MRLAB, "grade-class", handed_in, "--out", out]
    first = _once("grade-class", grade)
    print(f"  {'for each student':32}{first.seconds / len(sources):9.4f} s")
    _once("again, with no change", grade)
