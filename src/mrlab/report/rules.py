"""The text of the rules, taken from the handout so that it is written only once."""

import contextlib
import functools
import re

from mrlab.base.paths import ROOT

HANDOUT = ROOT / "docs" / "lab.md"
CHALLENGES = ROOT / "docs" / "challenges.md"
SECTION = re.compile(r"^#+ The rules\n(.*?)(?=^#{1,2} |\Z)", re.MULTILINE | re.DOTALL)
ITEM = re.compile(r"^(\d+)\. (.*(?:\n +\S.*)*)", re.MULTILINE)


@functools.cache
def load() -> dict[int, str]:
    """Backticks stay in the text. It is empty where the grader has no handout beside it."""
    items = []
    for page in (HANDOUT, CHALLENGES):
        with contextlib.suppress(OSError):
            section = SECTION.search(page.read_text(encoding="utf-8", errors="replace"))
            items += ITEM.findall(section[1]) if section else []
    return {int(number): _plain(text) for number, text in items}


def _plain(markdown: str) -> str:
    return " ".join(re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown).replace("**", "").split())
