"""What job to run, and a stand-in for the user's folder in which it can be run again."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

NOT_INPUTS = ("mr-out-", ".mr-", "mr-intermediate")


@dataclass(frozen=True)
class Plan:
    app: Path
    files: list[str]
    workers: int = 3
    reducers: int = 10
    task_timeout: float = 10
    kills: int = 0
    seed: int = 0

    def coordinator(self, program: Path) -> list[str]:
        options = ["--reducers", str(self.reducers), "--task-timeout", f"{self.task_timeout:g}"]
        return [str(program), *options, "--", *self.files]


def stand_in(folder: Path, plan: Plan, scratch: Path) -> Path:
    """Returns a new folder in which each relative name means what it means in `folder`.

    An app may put an input's name in its output, so the names must stay as they are.
    """
    real, copy = Path(folder.anchor), Path(tempfile.mkdtemp(dir=scratch))
    inputs = {os.path.normpath(name).split("/")[0] for name in plan.files}
    for step in [*folder.resolve().parts[1:], None]:
        names = {entry.name for entry in real.iterdir()} if os.access(real, os.R_OK) else inputs
        for name in names:
            if name != step and (name in inputs or not name.startswith(NOT_INPUTS)):
                (copy / name).symlink_to(real / name)
        if step:
            real, copy = real / step, copy / step
            copy.mkdir()
    return copy
