"""A schedule is all that tells one run of a test from another. Its code is that, as one word."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from mrlab.base.errors import GraderError


class Fault(NamedTuple):
    """scenarios/faults.py says what each kind does."""

    kind: str  # One letter.
    process: int
    step: int

    def __str__(self) -> str:
        return f"{self.process}{self.kind}{self.step}"


@dataclass(frozen=True)
class Schedule:
    test: str
    seed: int  # Fixes the inputs, and the story's own choices.
    order: int = 0  # Fixes how long everything takes, and so who goes first. 0 is steady.
    faults: tuple[Fault, ...] = ()

    @property
    def code(self) -> str:
        """For example, sweep-pairs.7.0.1n2.1k5."""
        return ".".join(map(str, [self.test, self.seed, self.order, *self.faults]))

    @staticmethod
    def parse(code: str) -> "Schedule":
        fault = r"\.(\d{1,3})([a-zA-Z])(\d{1,6})"
        match = re.fullmatch(rf"([\w-]+)\.(-?\d+)\.(\d{{1,15}})((?:{fault})*)", code.strip())
        if not match:
            raise GraderError(f"{code!r} is not a code that a failure printed, such as crash.7.0")
        faults = (Fault(kind, int(who), int(n)) for who, kind, n in re.findall(fault, match[4]))
        return Schedule(match[1], int(match[2]), int(match[3]), tuple(faults))
