"""Reads the reports of sanitizers and of Valgrind, and says in a few lines what they found."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mrlab.base.text import excerpt, sentence
from mrlab.execution.submission import Submission
from mrlab.harness.places import own_line

MOST_FRAMES = 3
FRAME = re.compile(r"\s*#\d+ |==\d+== +(at|by) 0x")
REPORT = re.compile(
    r"ERROR: AddressSanitizer: (?P<asan>[\w-]+)|: runtime error: (?P<ubsan>.*)"
    r"|^==\d+== (?P<valgrind>Conditional jump|Use of uninit|Syscall param|Invalid \w+)"
)
# A tool's words, the same in plain words, and what to look for. The first that matches counts.
MEANINGS = [
    (
        r"Conditional jump|uninitialised|not a valid value for type",
        "a variable or a member is used before it has a value",
        "Give each variable and each member a first value, as in `int count = 0;`.",
    ),
    (
        r"Assertion '__(n|pos) <|out of bounds|buffer-(over|under)flow|container-overflow",
        "an index or an iterator is out of range",
        "An index must be less than size(). Was the vector given its size? Is end() being used?",
    ),
    (
        r"_M_is_engaged",
        "* or -> is used on an empty std::optional",
        "Test the optional with `if` before you use its value.",
    ),
    (
        r"Assertion '!.*empty\(\)",
        "an element is taken from an empty container",
        "Test empty() before you call front(), back() or pop().",
    ),
    (
        r"use-after-|free'd",
        "memory is used after its object is gone",
        "Does a reference, an iterator, a std::string_view or a lambda outlive what it refers to?",
    ),
    (r"double-free|bad-free|Invalid free", "memory is freed wrongly", "Who owns that object?"),
    (
        r"null pointer|Address 0x[0-9a-f]{1,3} is not|zero page",
        "a null pointer is used",
        "On which path does that pointer get no value?",
    ),
    (r"division by zero|FPE", "a number is divided by zero", "Where should the divisor be set?"),
    (r"stack-overflow", "the stack is full", "Does a function call itself without an end?"),
]
# The later stacks of a report.
SIDE_STACKS = {
    "freed by|free'd": "It was freed at",
    "is located in stack": "It belonged to the function at",
    "created by a stack": "It was made in the function at",
    "created by a heap": "It was made at",
}


@dataclass(frozen=True)
class Clue:
    """Leads to a line of the student's."""

    text: str
    place: str  # As "worker.cc:41".
    advice: str = ""


def frames(places: Iterable[str], work: Submission, first: str = "at") -> list[str]:
    """Shows places such as "worker.cc:41", the innermost call first, each with its source."""
    shown = list(dict.fromkeys(places))[:MOST_FRAMES]
    labels = itertools.chain([first], itertools.repeat("called from"))
    return [
        f"  {label} {place}   {_source(place, work)}".rstrip()
        for label, place in zip(labels, shown, strict=False)
    ]


def at(heading: str, places: Sequence[str], work: Submission, advice: str = "") -> Clue | None:
    return Clue(excerpt([heading, *frames(places, work)]), places[0], advice) if places else None


def in_report(printed: str, work: Submission, again: bool = True) -> Clue | None:
    """Finds a tool's report in all that a process printed."""
    lines = printed.splitlines()
    start, found = next(
        ((n, match) for n, line in enumerate(lines) if (match := REPORT.search(line))), (0, None)
    )
    if not found or not (stacks := _stacks(lines[start:], work)):
        return None
    places = stacks[0][1]
    if not places:
        return None
    # A failed assertion prints its text, and then ASan reports the abort.
    before = [line for line in lines[max(0, start - 3) : start] if "Assertion '" in line]
    words = "\n".join([*before, lines[start], *(heading for heading, _ in stacks[1:2])])
    if found["asan"] == "ABRT" and not before:
        return None  # The program has said why it aborts.
    own_words = before[-1].rpartition(": ")[2] if before else found[found.lastgroup or 0]
    meaning, advice = next(
        ((meaning, advice) for sign, meaning, advice in MEANINGS if re.search(sign, words)),
        (own_words.rstrip("."), "Which value on that line is not what you expect?"),
    )
    tool = "Valgrind" if found["valgrind"] else "the sanitizers"
    heading = f"Run again under {tool}: {meaning}." if again else f"{sentence(meaning)}."
    told = [heading, *frames(places, work)]
    for heading, side in stacks[1:]:
        for sign, label in SIDE_STACKS.items():
            told += frames(side[:1], work, label) if re.search(sign, heading) else []
    return Clue(excerpt(told), places[0], advice)


def _stacks(lines: Sequence[str], work: Submission) -> list[tuple[str, list[str]]]:
    """Each stack of a report: the text above it, and its frames in the student's files."""
    stacks, heading = [], ""
    for are_frames, group in itertools.groupby(lines, lambda line: bool(FRAME.match(line))):
        if are_frames:
            stacks.append((heading, [place for line in group if (place := own_line(line, work))]))
        else:
            heading = "\n".join(group)
    return stacks


def _source(place: str, work: Submission) -> str:
    name, _, number = place.rpartition(":")
    lines = work.files[name].decode(errors="replace").split("\n")
    return "".join(lines[int(number) - 1 : int(number)]).strip()[:100]
