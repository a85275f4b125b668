"""The solutions that test the grader: right ones in solutions/variants, wrong ones in mutants.

A patch applies to a variant that never changes, so a change to the reference breaks no patch. Only
the mutants of the challenges apply to their model answer.
"""

import subprocess
import tempfile
from dataclasses import dataclass, replace
from email.parser import HeaderParser
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.paths import MODEL_ANSWER, MUTANTS, REFERENCE, VARIANTS
from mrlab.execution import submission
from mrlab.execution.submission import Submission

BASE = VARIANTS / "frozen-base"


@dataclass(frozen=True)
class Mutant:
    """A patch headed by lines for its Bug, its Test and its Cause, and its Base if not BASE."""

    path: Path
    bug: str
    test: str
    cause: str
    base: str

    @property
    def changes_scheduler(self) -> bool:
        """Whether it changes a Scheduler with the skeleton's interface."""
        return (
            not self.base.endswith(MODEL_ANSWER.name)
            and "+++ b/scheduler." in self.path.read_text()
        )


def mutants() -> list[Mutant]:
    found = []
    for path in sorted(MUTANTS.glob("*.patch")):
        head = HeaderParser().parsestr(path.read_text())
        if not all(head[field] for field in ("Bug", "Test", "Cause")):
            raise GraderError(f"{path} must start with lines for Bug:, Test: and Cause:")
        found.append(Mutant(path, head["Bug"], head["Test"], head["Cause"], head["Base"] or ""))
    return found


def right_solutions() -> list[Path]:
    variants = (path for path in VARIANTS.iterdir() if path.is_dir() or path.suffix == ".patch")
    return [REFERENCE, *sorted(variants)]


def load(path: Path) -> Submission:
    """Loads any submission. A patch is applied only if it is ours: a student must not get BASE."""
    if path.suffix != ".patch" or path.resolve().parent not in (MUTANTS, VARIANTS):
        return submission.load(path)
    base = VARIANTS / HeaderParser().parsestr(path.read_text()).get("Base", BASE.name)
    with tempfile.TemporaryDirectory() as folder:
        submission.load(base).unpack(Path(folder))
        command = ["patch", "--strip=1", "--fuzz=0", "--force", f"--input={path.resolve()}"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise GraderError(f"{path} does not apply to {base}:\n{done.stdout}{done.stderr}")
        return replace(submission.load(Path(folder)), name=path.stem, origin=base)
