"""A test of the grader is a scenario: a short story told to a Job, and a few facts about it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from mrlab.harness.job import Job

Story = Callable[[Job], Awaitable[None]]


@dataclass(frozen=True)
class Scenario:
    name: str
    group: str
    rules: Sequence[int]  # Exits are judged only if 6 is here, and atomic output only if 8 is.
    points: int
    summary: str
    story: Story
    flavour: str  # How the submission is built: plain, asan or tsan.


def scenario(
    group: str, rules: Sequence[int], points: int = 2, flavour: str = "plain"
) -> Callable[[Story], Scenario]:
    """Names the test after the function. The first line of its docstring is its summary."""

    def describe(story: Story) -> Scenario:
        summary = (story.__doc__ or "").splitlines()[0]
        name = story.__name__.replace("_", "-")
        return Scenario(name, group, rules, points, summary, story, flavour)

    return describe
