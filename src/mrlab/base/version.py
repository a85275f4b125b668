"""Names the exact kit that gave a grade, whether or not it is in a git repository."""

import functools
import re
from pathlib import Path

from mrlab.base.digests import digest
from mrlab.base.paths import ROOT

# What a verdict depends on. The handout and every autograder hold all of it, unchanged.
GRADING_CODE = (
    "src/kit", "src/runtime", "src/sim", "main", "mrapps", "src/mrlab/base", "src/mrlab/execution",
    "src/mrlab/harness", "src/mrlab/scenarios", "src/mrlab/grading",
)  # fmt: skip
SOURCE = re.compile(r"[\w-]+\.(cc|h|py|cmake|supp)")
NO_PART = re.compile(r"_test\.|_fuzz\.|/testing/|/conftest\.py|phoenix|mrspark")


@functools.cache
def kit_version(root: Path = ROOT) -> str:
    """The release, and a hash of the code that a verdict depends on."""
    release = re.search(r"project\(mrlab VERSION (\S+)", (root / "CMakeLists.txt").read_text())
    names = sorted(
        str(file.relative_to(root))
        for folder in GRADING_CODE
        for file in (root / folder).rglob("*")
        if SOURCE.fullmatch(file.name) and not file.is_symlink()
    )
    code = digest((root / name).read_bytes() for name in names if not NO_PART.search(name))
    return f"{release[1] if release else 0}+{code[:12]}"
