"""Reads and checks course.toml: the course's name, deadline, late policy and extra pages."""

import math
import zoneinfo
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path, PurePosixPath
from typing import Any

import tomli

from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.base.text import read_text, suggest

DEFAULT = ROOT / "course.toml"
SETTINGS = ("name", "deadline", "timezone", "pages", "late")
LATE_LIMITS = {"percent_per_day": 100, "grace_minutes": 100_000, "most_days": 1000}
EXAMPLE = "2027-03-01T23:59:00-05:00"


@dataclass(frozen=True)
class LatePolicy:
    percent_per_day: float = 0  # Of the points earned, for each day that has begun.
    grace_minutes: float = 0  # Work within this is on time. After it, days count from the deadline.
    most_days: float | None = None  # Later work loses all of its points.

    def days(self, handed_in: datetime, deadline: datetime) -> int:
        late = timedelta(seconds=handed_in.timestamp() - deadline.timestamp())
        on_time = late <= timedelta(minutes=self.grace_minutes)
        return 0 if on_time else math.ceil(late / timedelta(days=1))

    def percent(self, days: float) -> float:
        too_late = self.most_days is not None and days > self.most_days
        return 100 if too_late else min(100, days * self.percent_per_day)


@dataclass(frozen=True)
class Course:
    """The defaults are those of a kit that has no course.toml."""

    name: str = ""
    deadline: datetime | None = None  # Always has a time zone.
    zone: tzinfo | None = None  # That of times which are written without one.
    late: LatePolicy | None = None
    pages: tuple[str, ...] = ()  # Paths from the folder of course.toml, such as docs/policy.md.

    def deadline_text(self) -> str:
        """Such as "Monday 1 March 2027, 23:59 EST", or "" if there is no deadline."""
        return f"{self.deadline:%A %-d %B %Y, %H:%M %Z}" if self.deadline else ""

    def late_text(self) -> str:
        """The late policy in a student's words, or "" if there is none."""
        late, parts = self.late or LatePolicy(), []
        if late.percent_per_day:
            parts.append(
                f"Late work loses {late.percent_per_day:g}% of its points for each day or part of"
                " a day."
            )
        if late.grace_minutes:
            parts.append(f"Up to {late.grace_minutes:g} minutes late counts as on time.")
        if late.most_days is not None:
            how = f"more than {late.most_days:g} days late" if late.most_days else "late"
            parts.append(f"Work that is {how} gets no points.")
        return " ".join(parts)


def load(file: Path | None = None, check_pages: bool = True) -> Course:
    """By default it reads course.toml at the top of the kit, if there is one."""
    if file is None and not DEFAULT.exists():
        return Course()
    file = file or DEFAULT
    text = read_text(file)
    if not text.strip():  # More likely a failed save than a wish for the defaults.
        raise GraderError(f"{file} is empty")
    try:
        course = _course(tomli.loads(text))
        for page in course.pages if check_pages else ():
            _check_page(page, file.parent)
    except (tomli.TOMLDecodeError, GraderError) as error:
        raise GraderError(f"{file}: {error}") from error
    return course


def moment(value: object, zone: tzinfo | None) -> datetime:
    """Reads a date and a time of day, year first. Without an offset, it is in `zone`."""
    written = value
    if isinstance(value, str) and ":" in value:
        try:
            value = datetime.fromisoformat(value.strip().replace("Z", "+00:00"))
        except ValueError:
            value = None
    if not isinstance(value, datetime):
        shown = str(written) if isinstance(written, date) else repr(written)
        raise GraderError(f"{shown} is not a date and a time of day, such as {EXAMPLE}")
    if value.tzinfo is None and zone is None:
        raise GraderError(
            f"{written} has no time zone: write it as {EXAMPLE}, or give course.toml a line such as"
            ' timezone = "America/New_York"'
        )
    return value if value.tzinfo else value.replace(tzinfo=zone)


def _course(settings: dict[str, Any]) -> Course:
    for key in LATE_LIMITS.keys() & settings.keys():
        raise GraderError(f"{key} must come after a line [late]")
    _check_keys(settings, SETTINGS)
    name, pages = settings.get("name", ""), settings.get("pages", [])
    if not isinstance(name, str) or "\n" in name:
        raise GraderError("name must be one line of text, in quotes")
    if not isinstance(pages, list) or not all(isinstance(page, str) for page in pages):
        raise GraderError('pages must be a list of files, such as ["docs/policy.md"]')
    zone = _zone(settings["timezone"]) if "timezone" in settings else None
    deadline = moment(settings["deadline"], zone) if "deadline" in settings else None
    if deadline and zone:
        deadline = deadline.astimezone(zone)
    late = _late(settings["late"]) if "late" in settings else None
    if late and not deadline:
        raise GraderError(f"[late] needs a line above it such as deadline = {EXAMPLE}")
    zone = zone or (deadline.tzinfo if deadline else None)
    pages = dict.fromkeys(str(PurePosixPath(page)) for page in pages)
    return Course(name.strip(), deadline, zone, late, tuple(pages))


def _check_keys(table: dict[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise GraderError(f"there is no setting called {key!r}: {suggest(key, known)}")


def _zone(name: object) -> tzinfo:
    try:
        return zoneinfo.ZoneInfo(str(name))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError) as error:
        known = sorted(zoneinfo.available_timezones())
        advice = suggest(str(name), known) if known else "install the package tzdata"
        raise GraderError(f"there is no timezone called {name!r}: {advice}") from error


def _late(table: object) -> LatePolicy:
    if not isinstance(table, dict) or not table:
        raise GraderError("[late] must be followed by lines such as percent_per_day = 10")
    for key in table.keys() & set(SETTINGS):
        raise GraderError(f"{key} must come before the line [late]")
    _check_keys(table, LATE_LIMITS)
    for key, value in table.items():
        if type(value) not in (int, float) or not 0 <= value <= LATE_LIMITS[key]:
            raise GraderError(f"{key} must be a number from 0 to {LATE_LIMITS[key]}, not {value!r}")
    return LatePolicy(**table)


def _check_page(page: str, top: Path) -> None:
    path = PurePosixPath(page)
    if path.is_absolute() or not (top / page).resolve().is_relative_to(top.resolve()):
        raise GraderError(f"the page {page} is outside {top.resolve()}")
    if ".." in path.parts or (top / page).resolve().is_relative_to(top.resolve() / "solutions"):
        raise GraderError(f"the page {page} must be named without .., and not be in solutions/")
    if not (top / page).is_file():
        raise GraderError(f"the page {page} is not a file in {top.resolve()}")
