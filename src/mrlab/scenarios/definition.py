"""A test of the grader is a scenario: a short story told to a Job, and a few facts about it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from mrlab.harness.history import History
from mrlab.harness.job import Job
from mrlab.harness.schedule import Fault
from mrlab.harness.stage import Story

CHALLENGES = "challenges"  # The group. Its tests run only in the simulator.

Faults = tuple[Fault, ...]
Teller = Callable[[Job], Story]
# Gets the faults of a run that passed, and what happened in it. Gives those to try next.
Planner = Callable[[Faults, History], Iterable[Faults]]


@dataclass(frozen=True)
class Scenario:
    name: str
    group: str
    rules: Sequence[int]  # Exits are judged only if 6 is here, and atomic output only if 8 is.
    points: int
    summary: str
    question: str  # For a failure with a general symptom, which is then laid to the first rule.
    story: Teller
    flavour: str = "plain"  # How the submission is built: plain, asan or tsan.
    sees_output: bool = True  # If not, a pass counts only beside a pass of wc.
    orders: int = 3  # In how many orders of threads and processes the story is played.
    planner: Planner | None = None  # Only a sweep has one.
    hidden: bool = False  # From students, by the rubric.
    private: bool = False  # It is from solutions/tests, so students never learn even its name.


def described(function: Callable[..., object]) -> tuple[str, str, str]:
    """The test's name is the function's. Its docstring is the summary, and then the question."""
    summary, _, rest = (function.__doc__ or "").partition("\n")
    return function.__name__.replace("_", "-"), summary, " ".join(rest.split())


def scenario(
    group: str,
    rules: Sequence[int],
    points: int = 2,
    flavour: str = "plain",
    sees_output: bool = True,
    orders: int = 3,
) -> Callable[[Teller], Scenario]:
    def describe(story: Teller) -> Scenario:
        name, summary, question = described(story)
        return Scenario(
            name, group, rules, points, summary, question, story, flavour, sees_output, orders
        )

    return describe


def challenge(
    rules: Sequence[int], points: int = 10, orders: int = 3, planner: Planner | None = None
) -> Callable[[Teller], Scenario]:
    describe = scenario(CHALLENGES, rules, points, orders=orders)
    return lambda story: replace(describe(story), planner=planner)
