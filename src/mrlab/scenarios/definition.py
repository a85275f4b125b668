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
    question: str  # For a failure with a general symptom, which is then laid to the first rule.
    story: Story
    flavour: str  # How the submission is built: plain, asan or tsan.
    sees_output: bool  # If not, a pass counts only beside a pass of wc.
    hidden: bool = False  # From students, by the rubric.


def scenario(
    group: str,
    rules: Sequence[int],
    points: int = 2,
    flavour: str = "plain",
    sees_output: bool = True,
) -> Callable[[Story], Scenario]:
    """Names the test after the function, whose docstring is the summary and then the question."""

    def describe(story: Story) -> Scenario:
        summary, _, rest = (story.__doc__ or "").partition("\n")
        name = story.__name__.replace("_", "-")
        return Scenario(
            name, group, rules, points, summary, " ".join(rest.split()), story, flavour, sees_output
        )

    return describe
