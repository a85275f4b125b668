"""Fills one column of a gradebook that Canvas or Moodle exported, and leaves the rest as it is."""

import codecs
import re
from collections import defaultdict
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import suggest
from mrlab.instructor import matching, roster, tables
from mrlab.instructor.grades import Grade, Sheet
from mrlab.instructor.matching import Match
from mrlab.instructor.roster import Person
from mrlab.instructor.tables import plain


class Gradebook:
    def __init__(self, file: Path, service: str) -> None:
        self._table = table = roster.read_table(file)
        self._kinds = roster.columns(table.header.cells, [row.cells for row in table.rows])
        if service == "canvas" and "canvas" not in self._kinds:
            if [*map(plain, table.header.cells[:2])] != ["student", "id"]:
                raise GraderError(f"{file} is no canvas gradebook: it needs the column ID")
            self._kinds[1] = "canvas"
        if service == "moodle" and "canvas" in self._kinds:
            raise GraderError(f"{file} is no moodle gradebook: use export canvas")
        self._people = roster.from_table(table, self._kinds)

    def column(self, wanted: str) -> int:
        """Canvas adds " (123)" to an assignment's name, and Moodle "Assignment: " and " (Real)"."""
        header = self._table.header.cells
        whole = [plain(cell) for cell in header]
        short = [re.sub(r" \([^()]*\)$", "", name) for name in whole]
        shorter = [] if "canvas" in self._kinds else [name.partition(": ")[2] for name in short]
        for names in (whole, short, shorter):
            found = [at for at, name in enumerate(names) if name and name == plain(wanted)]
            if len(found) > 1:
                raise GraderError(
                    f"{self._table.file} has {len(found)} columns called {wanted!r}: give a whole"
                    " name"
                )
            if found and not self._kinds[found[0]]:
                return found[0]
        others = [name for name, kind in zip(header, self._kinds, strict=True) if not kind]
        raise GraderError(
            f"{self._table.file} has no column of grades called {wanted!r}:"
            f" {suggest(wanted, others)}"
        )

    def maximum(self, column: int) -> float | None:
        """Canvas has a row for it, and Moodle's worksheet the column after the grade."""
        table = self._table
        if "moodle" in self._kinds:
            cells = [(row, [*row.cells, ""][column + 1]) for row in table.rows]
        else:
            students = {person.row.line for person in self._people.people if person.row}
            above = [row for row in table.rows if row.line < min(students)]
            labelled = [row for row in table.rows if roster.is_points_row(row.cells)]
            rows = labelled or [row for row in above if any(row.cells[:2])]
            cells = [(row, row.cells[column]) for row in rows]
        for row, cell in cells:
            try:
                if cell and (points := tables.number(cell)) > 0:
                    return points
            except ValueError as error:
                raise table.error(row, f"the column must be graded in points: {error}") from error
        return None

    def fill(self, column: int, sheet: Sheet, out_of: float | None) -> list[str]:
        """Returns a line for each student, on either side, who is left without a grade."""
        claims: defaultdict[Person, list[Grade]] = defaultdict(list)
        problems = []
        for grade in sheet.grades:
            found = self._rows_of(grade, sheet.has_roster)
            for person in found.people:
                claims[person].append(grade)
            if found.problem:
                problems.append(f"{grade.person}: {found.problem}")
        for person in self._people.people:
            if problem := self._fill_row(person, column, claims[person], out_of):
                problems.append(f"{person}: {problem}")
        return problems

    def write(self, file: Path) -> None:
        marked = self._table.file.read_bytes().startswith(codecs.BOM_UTF8)
        file.write_bytes(self._table.text().encode("utf-8-sig" if marked else "utf-8"))

    def _rows_of(self, grade: Grade, has_roster: bool) -> Match:
        if grade.known:
            found = self._people.same_as(grade.person)
            many = f"matches {len(found) or 'no'} rows"
            return Match(found) if len(found) == 1 else Match([], many)
        if has_roster or not grade.work:
            return Match([], " ".join(grade.notes))
        found_by_name = matching.match(grade.work.name, grade.work.facts, self._people)
        if found_by_name.problem:
            found_by_name.problem = f"matches no row. {found_by_name.problem}"
        return found_by_name

    def _fill_row(
        self, person: Person, column: int, claims: list[Grade], out_of: float | None
    ) -> str:
        if not claims or not person.row:
            return "" if person.is_test_student else "is in the gradebook, with no submission"
        grade = claims[0]
        versions = {(g.work.facts.digest if g.work else g, g.score, g.known and g) for g in claims}
        if len(versions) > 1:  # Moodle gives each member of a group a copy of the same work.
            return f"{' and '.join(str(g.person) for g in claims)} match this same row"
        if grade.score is None:
            return f"has no grade ({grade.status}). {' '.join(grade.notes)}".strip()
        if plain(person.row.cells[column]) == "ex":
            return "is excused in the gradebook"
        scaled = grade.score * out_of / grade.max_score if out_of else grade.score
        self._table.put(person.row, column, tables.written(scaled))
        return ""
