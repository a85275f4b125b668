"""All the tests, in the order in which they are reported."""

import functools
from collections.abc import Sequence

from mrlab.base.errors import GraderError
from mrlab.base.paths import PRIVATE_TESTS
from mrlab.base.text import suggest
from mrlab.scenarios import (
    challenges,
    classic,
    conduct,
    crashes,
    history,
    inputs,
    lost_files,
    messages,
    private,
    sanitizers,
    stragglers,
    sweep,
)
from mrlab.scenarios.definition import Scenario

MODULES = (
    classic, inputs, crashes, stragglers, lost_files, messages, conduct, sweep, history, sanitizers,
)  # fmt: skip
# The kit's own tests, whose source every student has.
ALL = [
    value for module in MODULES for value in vars(module).values() if isinstance(value, Scenario)
]
PUBLIC = [*ALL, *challenges.ALL]


@functools.cache
def with_private() -> list[Scenario]:
    """The kit's tests, and after them the instructor's own."""
    return [*ALL, *private.find(PRIVATE_TESTS, PUBLIC)]


def with_challenges() -> list[Scenario]:
    """Every test that there is."""
    return [*PUBLIC, *with_private()[len(ALL) :]]


def select(names: Sequence[str]) -> list[Scenario]:
    """Returns the tests that have these names or groups. No names: all but the challenges."""
    tests = with_challenges() if names else with_private()
    known = {name for test in tests for name in (test.name, test.group)}
    for name in names:
        if name not in known:
            raise GraderError(
                f"there is no test or group called {name!r}: {suggest(name, sorted(known))}"
            )
    return [test for test in tests if not names or test.name in names or test.group in names]
