"""Reads adjustments.csv: the instructor's own changes, which no command overwrites."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from mrlab.base.text import suggest
from mrlab.instructor import tables
from mrlab.instructor.tables import Row, Table, heading

FILE = "adjustments.csv"
COLUMNS = ("student", "extension_days", "days_late", "points", "score", "submission", "comment")
NUMBERS = ("extension_days", "days_late", "points", "score")
HEADINGS = {heading(name): name for name in COLUMNS}


@dataclass(frozen=True)
class Adjustment:
    """One row. A student may have several."""

    where: str  # Its file and line, for messages.
    student: str
    extension_days: float | None = None
    days_late: float | None = None  # Replaces what the download says.
    points: float | None = None  # Added last, so no penalty is taken from them.
    score: float | None = None  # Replaces the score of the tests.
    submission: str = ""  # The one that counts for this student.
    comment: str = ""

    def cells(self) -> tuple[str, ...]:
        values = (getattr(self, name) for name in COLUMNS)
        return tuple(tables.written(v) if isinstance(v, float) else v or "" for v in values)


def start(out: Path) -> None:
    if not (out / FILE).exists():
        (out / FILE).write_text(tables.dumps([COLUMNS]))


def read(out: Path) -> list[Adjustment]:
    if not (out / FILE).exists():
        return []
    table = tables.read(out / FILE, _rate, f"needs a header such as {','.join(COLUMNS)}")
    names = [HEADINGS.get(heading(cell), "") for cell in table.header.cells]
    for at, (name, cell) in enumerate(zip(names, table.header.cells, strict=True)):
        if not name and _may_matter(cell, table.column(at)):
            problem = f"there is no column called {cell!r}: {suggest(cell, COLUMNS)}"
            raise table.error(table.header, problem)
        if name and names.count(name) > 1:
            raise table.error(table.header, f"there are two columns called {name}")
    return [_adjustment(table, row, names) for row in table.rows]


def _may_matter(name: str, cells: list[str]) -> bool:
    """A column of the instructor's own notes is fine. A misspelt one would change no grade."""
    has_numbers = any(re.match(r"[+-]?\d", cell) for cell in cells)
    return has_numbers or (any(cells) and bool(get_close_matches(heading(name), HEADINGS, 1, 0.75)))


def _rate(header: list[str], _below: list[list[str]]) -> int:
    known = {heading(cell) for cell in header} & HEADINGS.keys()
    return len(known) if "student" in known else 0


def _adjustment(table: Table, row: Row, names: list[str]) -> Adjustment:
    cells = {name: cell for name, cell in zip(names, row.cells, strict=True) if cell}
    if "student" not in cells:
        raise table.error(row, "it names no student")
    numbers: dict[str, float | None] = dict.fromkeys(NUMBERS)
    for name in cells.keys() & numbers.keys():
        try:
            numbers[name] = value = tables.number(cells[name])
        except ValueError as error:
            raise table.error(row, f"under {name}, {error}") from error
        if value < 0 and name != "points":
            raise table.error(row, f"{name} cannot be below 0")
    return Adjustment(
        where=f"{table.file}, line {row.line}",
        student=cells["student"],
        submission=cells.get("submission", ""),
        comment=" ".join(cells.get("comment", "").split()),
        **numbers,
    )
