"""Names the exact kit that gave a grade, whether or not it is in a git repository."""

import functools
import re

from mrlab.base.digests import digest
from mrlab.base.paths import ROOT

GRADING_CODE = ("src/kit", "src/runtime", "src/sim", "src/mrlab", "main", "mrapps")


@functools.cache
def kit_version() -> str:
    """The release, and a hash of the code that a verdict depends on."""
    release = re.search(r"project\(mrlab VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    files = sorted(
        file
        for folder in GRADING_CODE
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".cc", ".h", ".py") and not file.stem.endswith("_test")
    )
    return f"{release[1] if release else 0}+{digest(file.read_bytes() for file in files)[:12]}"
