"""What a class is graded by: its rubric, roster, course and adjustments.

The class keeps a copy of each, so that a later run or an export needs none of them named again.
"""

from pathlib import Path

from mrlab.grading import rubric
from mrlab.instructor import adjustments, course, grades, records, roster
from mrlab.instructor.grades import Sheet, Work
from mrlab.report.console import say


class Settings:
    def __init__(
        self, out: Path, points: str | None, roster_file: Path | None, course_file: Path | None
    ) -> None:
        """For each it takes the one that is named, or else the kit's, or else the class's copy."""
        self._out = out
        if not points and not rubric.DEFAULT.exists() and (out / "rubric.toml").exists():
            points = str(out / "rubric.toml")
            say(f"The rubric is as before: {points}")
        self.tests = rubric.load(points)
        roster_file = roster_file or _first(out / grades.ROSTER)
        course_file = course_file or _first(course.DEFAULT, out / grades.COURSE)
        self.roster = roster.read(roster_file) if roster_file else None
        self.course = course.load(course_file, False) if course_file else course.Course()
        self.adjustments = adjustments.read(out)
        named = {grades.ROSTER: roster_file, grades.COURSE: course_file}
        self._copies = {name: file.read_bytes() for name, file in named.items() if file}

    def store(self) -> None:
        records.save_text(self._out / "rubric.toml", rubric.dumps(self.tests))
        for name, contents in self._copies.items():
            copy = self._out / name
            if copy.exists() and copy.read_bytes() != contents:  # It may have been edited there.
                kept = records.set_aside(copy, self._out / records.EARLIER / name)
                say(f"The class has a new {name}. The old one is kept as {kept}.")
            if not copy.exists():
                records.save_text(copy, contents.decode())

    def sheet(self, works: list[Work], whole: bool) -> Sheet:
        total = sum(test.points for test in self.tests)
        return grades.work_out(works, self.roster, self.adjustments, self.course, total, whole)

    def extensions(self, works: list[Work]) -> dict[str, float]:
        """The longest extension, in days, among the authors of each, by its key."""
        days: dict[str, float] = {}
        for grade in self.sheet(works, whole=False).grades if works else []:
            for key in (work.facts.key for work in grade.candidates):
                days[key] = max(days.get(key, 0), grade.total("extension_days") or 0)
        return days


def _first(*files: Path) -> Path | None:
    return next((file for file in files if file.exists()), None)
