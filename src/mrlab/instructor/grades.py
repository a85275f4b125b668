"""Works out the final grades from the results, the roster, the adjustments and the course.

Nothing here is stored, so a change to any of the four takes effect without running a test.
"""

import contextlib
import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.grading import rubric
from mrlab.instructor import adjustments, course, matching, records, roster
from mrlab.instructor.adjustments import Adjustment
from mrlab.instructor.course import Course
from mrlab.instructor.records import ClassFile, Facts, Record
from mrlab.instructor.roster import Person, Roster
from mrlab.instructor.tables import identifier

ROSTER = "roster.csv"  # The class's own copies, beside grades.csv.
COURSE = "course.toml"
MOODLE_TIMES = ("%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


@dataclass(eq=False)
class Work:
    name: str
    facts: Facts
    record: Record


@dataclass(eq=False)
class Grade:
    """One row of grades.csv: a student, or a submission that is nobody's."""

    person: Person
    known: bool = True  # False if all that we know of the person is the name of the submission.
    candidates: list[Work] = field(default_factory=list)
    changes: list[Adjustment] = field(default_factory=list)
    work: Work | None = None
    status: str = "missing"
    notes: list[str] = field(default_factory=list)
    handed_in: datetime | None = None
    days_late: float = 0  # After any extension.
    late_penalty: float = 0
    score: float | None = None  # The final one.
    max_score: int = 0

    @property
    def record(self) -> Record:
        return self.work.record if self.work else {}

    @property
    def comment(self) -> str:
        return " ".join(change.comment for change in self.changes if change.comment)

    def total(self, column: str) -> float | None:
        values = [v for change in self.changes if (v := getattr(change, column)) is not None]
        return float(sum(values)) if values else None

    def needs_review(self, reason: str) -> None:
        self.status, self.score = "needs-review", None
        self.notes.insert(0, reason)


@dataclass
class Sheet:
    grades: list[Grade]
    warnings: list[str]  # Adjustments that name nobody yet.
    has_roster: bool


def of_class(out: Path) -> Sheet:
    stored = ClassFile.read(out)
    works = [
        Work(name, stored.facts[name], records.record_of(out, name, stored.facts[name]))
        for name in stored.students
    ]
    people = roster.read(out / ROSTER) if (out / ROSTER).exists() else None
    policy = course.load(out / COURSE, check_pages=False) if (out / COURSE).exists() else Course()
    total = next((work.record["max_score"] for work in works if "score" in work.record), 0)
    total = total or sum(test.points for test in rubric.load(str(out / "rubric.toml")))
    return work_out(works, people, adjustments.read(out), policy, total, stored.shard[1] == 1)


def work_out(
    works: list[Work],
    people: Roster | None,
    changes: list[Adjustment],
    policy: Course,
    total: int,
    whole: bool = True,
) -> Sheet:
    """`whole` is false for a shard, where a student without work may be in another shard."""
    grades, unmatched = _by_roster(works, people) if people else (_by_submission(works), {})
    warnings = _hand_out(changes, grades, works, people, whole)
    named = {change.submission for change in changes}
    for grade in grades:
        _choose(grade, works)
        grade.max_score = grade.record.get("max_score", total)
        _score(grade, policy)
    for work, problem in unmatched.items():
        if work.name not in named:
            nobody = Grade(Person(work.name), known=False, work=work, max_score=total)
            nobody.needs_review(problem)
            if work.record.get("message"):
                nobody.notes.append(work.record["message"])
            grades.append(nobody)
    listed = [
        grade
        for grade in grades
        if grade.status != "missing" or (whole and not grade.person.is_test_student)
    ]
    return Sheet(listed, warnings, people is not None)


def _by_roster(works: list[Work], people: Roster) -> tuple[list[Grade], dict[Work, str]]:
    grades = {person: Grade(person) for person in people.people}
    unmatched = {}
    for work in works:
        found = matching.match(work.name, work.facts, people)
        for person in found.people:
            grades[person].candidates.append(work)
        if found.problem:
            unmatched[work] = found.problem
    return list(grades.values()), unmatched


def _by_submission(works: list[Work]) -> list[Grade]:
    """Without a roster, only Gradescope says who the authors are."""
    grades: dict[object, Grade] = {}
    for work in works:
        for person in matching.submitters(work.facts) or [Person(work.name)]:
            new = Grade(person, known=bool(work.facts.submitters))
            grades.setdefault(person.id or (work, person.name), new).candidates.append(work)
    return list(grades.values())


def _hand_out(
    changes: list[Adjustment],
    grades: list[Grade],
    works: list[Work],
    people: Roster | None,
    whole: bool,
) -> list[str]:
    """Gives each adjustment to its student, or to all authors of the submission that it names."""
    by_person = {grade.person: grade for grade in grades}
    everyone, warnings = people or Roster(list(by_person)), []
    for change in changes:
        found = [by_person[person] for person in everyone.called(change.student)]
        wanted = identifier(change.student)
        if len(found) > 1:
            options = " or ".join(str(grade.person) for grade in found[:4])
            raise GraderError(f"{change.where}: {change.student} may be {options}: use an id")
        found = found or [by_person[person] for person in everyone.members(change.student)]
        found = found or [g for g in grades if wanted in (identifier(w.name) for w in g.candidates)]
        for grade in found:
            grade.changes.append(change)
        if whole and change.submission and all(w.name != change.submission for w in works):
            raise GraderError(f"{change.where}: no submission is called {change.submission}")
        if whole and not found:
            if people:
                raise GraderError(f"{change.where}: {change.student} is not in the roster")
            warnings.append(f"{change.where}: no submission is called {change.student}.")
    for grade in grades:
        for column in ("score", "days_late", "submission"):
            rows = [c for c in grade.changes if getattr(c, column) not in (None, "")]
            if len(rows) > 1:
                raise GraderError(f"{rows[1].where}: {grade.person} has a {column} already")
    return warnings


def _choose(grade: Grade, works: list[Work]) -> None:
    chosen = {change.submission for change in grade.changes}
    options = [work for work in works if work.name in chosen] or grade.candidates
    # A note that says "see my partner's" is no second version.
    options = [work for work in options if not work.facts.empty] or options
    if len({work.facts.digest for work in options}) > 1:
        names = some(work.name for work in options)
        grade.needs_review(f"There are different submissions: {names}. Choose in adjustments.csv.")
    elif options:
        grade.work = min(options, key=lambda work: (work.facts.late, _timestamp(work.facts)))
        grade.status = grade.record["status"]
        grade.notes += [grade.record["message"]] if grade.record.get("message") else []
        grade.notes += grade.work.facts.notes
        if filled := grade.work.facts.from_skeleton:
            grade.notes.append(f"The skeleton's {some(filled)} was added.")
        if others := [work.name for work in grade.candidates if work not in options]:
            grade.notes.append(f"{some(others)} does not count.")


def _timestamp(facts: Facts) -> float:
    return datetime.fromisoformat(facts.handed_in).timestamp() if facts.handed_in else 0


def _score(grade: Grade, policy: Course) -> None:
    earned = grade.total("score")
    if earned is None:
        earned = grade.record.get("score")
    elif "score" not in grade.record:
        grade.status = "by-hand"
    try:
        grade.days_late = _days_late(grade, policy)
    except GraderError as error:
        if policy.late:
            grade.needs_review(f"{error}. Give days_late in adjustments.csv.")
            return
    if earned is not None:
        percent = policy.late.percent(grade.days_late) if policy.late else 0
        grade.late_penalty = round(earned * percent / 100, 2)
        grade.score = max(0, round(earned - grade.late_penalty + (grade.total("points") or 0), 2))


def _days_late(grade: Grade, policy: Course) -> float:
    """Raises if the work may be late, and we cannot tell by how much."""
    extension = grade.total("extension_days") or 0
    facts = grade.work.facts if grade.work else Facts("")
    if facts.handed_in:
        grade.handed_in = datetime.fromisoformat(facts.handed_in)
    if (given := grade.total("days_late")) is not None:
        return math.ceil(max(0, given - extension))
    if grade.work and not grade.handed_in and grade.person.handed_in:
        grade.handed_in = _moment(grade.person.handed_in, policy)
    if grade.handed_in and policy.deadline:
        deadline = policy.deadline + timedelta(days=extension)
        return (policy.late or course.LatePolicy()).days(grade.handed_in, deadline)
    if facts.late:
        raise GraderError("Canvas says that it is late, but not by how much")
    if facts.moodle:
        raise GraderError("Only Moodle's grading worksheet, in English, says when it was handed in")
    return 0


def _moment(text: str, policy: Course) -> datetime:
    for form in MOODLE_TIMES:
        with contextlib.suppress(ValueError):
            return course.moment(datetime.strptime(text, form), policy.zone)
    return course.moment(text, policy.zone)
