"""What a test measures, in virtual time or in bytes. Less is always better."""

from dataclasses import dataclass

from mrlab.base.causes import Cause


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    bound: float  # Any more fails the test.
    model: float  # What solutions/challenges gets. A test of the kit keeps this true.
    cause: Cause

    def shown(self, value: float) -> str:
        limits = f"at most {self.bound:,g}; the model answer has {self.model:,g}"
        return f"{self.name}: {value:,g} {self.unit} ({limits})"


Figures = dict[Figure, float]


def keep_worst(figures: Figures, more: Figures) -> None:
    for figure, value in more.items():
        figures[figure] = max(value, figures.get(figure, value))
