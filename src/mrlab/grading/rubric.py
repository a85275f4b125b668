"""Which tests count, and for how much. Every score in every output comes from here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import tomli

from mrlab import scenarios
from mrlab.base.digests import digest
from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.base.text import read_text, suggest
from mrlab.scenarios import challenges
from mrlab.scenarios.definition import Scenario

DEFAULT = ROOT / "rubric.toml"
FORMAT_VERSION = 2
# A rubric of format 1 was written before these groups existed. It keeps its tests, and its total.
NEW_IN_FORMAT_2 = ("sweep",)
PRESETS: dict[str, list[str]] = {"all": [], "mit": ["classic"]}
SETTINGS = ("format", "preset", "off", "hidden", "engine", "points")

Rubric = list[Scenario]  # The tests that are on, with their points.


def load(choice: str | None = None) -> Rubric:
    """`choice` is a file or a preset. By default it is rubric.toml, if the lab has one."""
    return _read(choice)[0]


def gives_engine(choice: str | None = None) -> bool:
    """Whether the handout has the threaded engine. `engine = false` leaves it out."""
    return _read(choice)[1].get("engine", True) is True


def _read(choice: str | None) -> tuple[Rubric, dict[str, object]]:
    if choice in PRESETS:
        return _apply({"preset": choice}), {}
    if choice is None and not DEFAULT.exists():
        return _apply({}), {}
    file = DEFAULT if choice is None else Path(choice)
    text = read_text(file)
    if not text.strip():  # More likely a failed save than a wish for the defaults.
        raise GraderError(f"{file} is empty")
    try:
        settings = tomli.loads(text)
        return _apply(settings), settings
    except (tomli.TOMLDecodeError, GraderError) as error:
        raise GraderError(f"{file}: {error}") from error


def dumps(rubric: Rubric, private: bool = True) -> str:
    """Spells a rubric out in full, as a file that loads to the same.

    Without `private` it is for a copy of the lab that has no private tests, and names none.
    """
    rubric = [test for test in rubric if private or not test.private]
    on = {test.name for test in rubric}
    # The oldest format that can say it, so that a stored rubric keeps its fingerprint.
    version = FORMAT_VERSION if any(map(_is_new, rubric)) else 1
    known = scenarios.with_private() if private else scenarios.ALL
    off = [t.name for t in known if t.name not in on and (version > 1 or not _is_new(t))]
    hidden = [test.name for test in rubric if test.hidden]
    points = "".join(f"{test.name} = {test.points}\n" for test in rubric)
    return f"format = {version}\noff = {off}\nhidden = {hidden}\n\n[points]\n{points}"


def fingerprint(rubric: Rubric) -> str:
    return digest([dumps(rubric)])[:16]


def visible(rubric: Rubric) -> Rubric:
    return [test for test in rubric if not test.hidden and not test.private]


def choose(rubric: Rubric, names: Sequence[str]) -> Rubric:
    """A challenge that is named is run even if the rubric does not have it."""
    named, on = scenarios.select(names), {test.name for test in rubric}
    extra = [test for test in named if test in challenges.ALL and test.name not in on]
    wanted = {test.name for test in named} if names else on
    if chosen := [test for test in rubric if test.name in wanted] + extra:
        return chosen
    raise GraderError(f"the rubric has turned off {' and '.join(names)}")


def _apply(settings: dict[str, object]) -> Rubric:
    for key in settings:
        if key not in SETTINGS:
            raise GraderError(f"there is no setting called {key!r}: {suggest(key, SETTINGS)}")
    version = settings.get("format", FORMAT_VERSION)
    if version not in (1, FORMAT_VERSION):
        raise GraderError(
            f"its format is {settings['format']!r}, and this mrlab reads 1 and {FORMAT_VERSION}"
        )
    if not isinstance(settings.get("engine", True), bool):
        raise GraderError("engine must be true or false")
    preset = settings.get("preset", "all")
    if not isinstance(preset, str) or preset not in PRESETS:
        raise GraderError(f"there is no preset called {preset!r}: {suggest(str(preset), PRESETS)}")

    off, hidden = _names(settings, "off"), _names(settings, "hidden")
    points = _points(settings.get("points", {}))
    if version == 1:
        off |= {test.name for test in scenarios.ALL if _is_new(test)}
    in_preset = {test.name for test in scenarios.select(PRESETS[preset])}
    in_preset |= {test.name for test in challenges.ALL if {test.name, test.group} & points.keys()}
    rubric = [
        replace(
            test,
            points=points.get(test.name, points.get(test.group, test.points)),
            hidden=test.name in hidden,
        )
        for test in scenarios.with_challenges()
        if (test.name in in_preset or test.private) and test.name not in off
    ]
    for name, amount in points.items():
        if amount and not any(name in (test.name, test.group) for test in rubric):
            raise GraderError(f"{name} is given points, but it is off or not in the preset")
    if not any(test.points for test in rubric):
        raise GraderError("no test is left that has any points")
    return rubric


def _is_new(test: Scenario) -> bool:
    return test.group in NEW_IN_FORMAT_2 and not test.private


def _names(settings: dict[str, object], key: str) -> set[str]:
    names = settings.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise GraderError(f'{key} must be a list of names, such as ["crash", "network"]')
    return {test.name for test in scenarios.select(names)} if names else set()


def _points(table: object) -> dict[str, int]:
    if not isinstance(table, dict):
        raise GraderError("points must be a table: [points], and then lines such as wc = 10")
    for name, amount in table.items():
        if name in SETTINGS:
            raise GraderError(f"{name} must come before the line [points]")
        scenarios.select([name])
        if type(amount) is not int or amount < 0:
            raise GraderError(
                f"the points for {name} must be a whole number from 0, not {amount!r}"
            )
    return table
