"""All the tests, in the order in which they are reported."""

from collections.abc import Sequence

from mrlab.base.errors import GraderError
from mrlab.base.text import suggest
from mrlab.scenarios import (
    classic,
    conduct,
    crashes,
    history,
    inputs,
    lost_files,
    messages,
    sanitizers,
    stragglers,
    sweep,
)
from mrlab.scenarios.definition import Scenario

MODULES = (
    classic, inputs, crashes, stragglers, lost_files, messages, conduct, sweep, history, sanitizers,
)  # fmt: skip
ALL = [
    value for module in MODULES for value in vars(module).values() if isinstance(value, Scenario)
]


def select(names: Sequence[str]) -> list[Scenario]:
    """Returns the tests that have these names or are in these groups. No names means all."""
    known = {name for test in ALL for name in (test.name, test.group)}
    for name in names:
        if name not in known:
            raise GraderError(
                f"there is no test or group called {name!r}: {suggest(name, sorted(known))}"
            )
    return [test for test in ALL if not names or test.name in names or test.group in names]
