"""Writes grades.csv, and never loses what somebody has typed into it."""

import shutil
from pathlib import Path

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.text import some
from mrlab.instructor import records, tables
from mrlab.instructor.grades import Grade
from mrlab.instructor.records import Record
from mrlab.instructor.tables import as_text, identifier, written

FILE = "grades.csv"
AS_WRITTEN = ".grades-as-written.csv"
FIRST = ["student", "score", "max_score", "status"]


def write(out: Path, grades: list[Grade]) -> None:
    names = _test_names([grade.record for grade in grades])
    header = [*_cells(grades[0])] if grades else FIRST
    rows = [[*map(as_text, _cells(g).values()), *_scores(g.record, names)] for g in grades]
    text = tables.dumps([[*header, *names], *rows])
    # In this order, a kill at any moment leaves nothing that looks like an edit.
    (out / FILE).unlink(missing_ok=True)
    records.save_text(out / AS_WRITTEN, text)
    records.save_text(out / FILE, text)


def _cells(grade: Grade) -> dict[str, str]:
    facts = grade.work.facts if grade.work else records.Facts("")
    cells = {
        "student": grade.person.name,
        "score": grade.score,
        "max_score": None if grade.score is None else grade.max_score,
        "status": grade.status,
        "id": grade.person.id,
        "raw_score": grade.record.get("score"),
        "score_by_hand": grade.total("score"),
        "late_penalty": -grade.late_penalty or None,
        "points": grade.total("points"),
        "late": "yes" if facts.late or grade.days_late else "",
        "days_late": grade.days_late or None,
        "extension_days": grade.total("extension_days"),
        "handed_in": grade.handed_in.isoformat(timespec="seconds") if grade.handed_in else "",
        "submission": grade.work.name if grade.work else "",
        "commit": facts.commit,
        "comment": grade.comment,
        "note": " ".join(grade.notes),
    }
    return {
        name: written(cell) if isinstance(cell, int | float) else cell or ""
        for name, cell in cells.items()
    }


def _test_names(everyone: list[Record]) -> list[str]:
    found = dict.fromkeys(test["name"] for record in everyone for test in record.get("tests", []))
    known = [test.name for test in scenarios.with_challenges() if test.name in found]
    return list(dict.fromkeys([*known, *found]))


def _scores(record: Record, names: list[str]) -> list[str]:
    scores = {test["name"]: str(test["score"]) for test in record.get("tests", [])}
    return [scores.get(name, "") for name in names]


def edits(out: Path) -> str:
    """Says what has been changed by hand. Sorting, or saving in a spreadsheet, is no change."""
    file, copy = out / FILE, out / AS_WRITTEN
    if not file.exists() or (copy.exists() and file.read_bytes() == copy.read_bytes()):
        return ""
    try:
        ours = _read(copy) if copy.exists() else _as_version_0_1_wrote(out)
        known = [_filled(row) for row in ours]
        changed = [row for row in _read(file) if _filled(row) not in known]
    except GraderError:
        return "its header or its form"
    return some(f"the row of {row.get('student') or 'nobody'}" for row in changed)


def keep_edits(out: Path) -> str:
    """Moves a changed grades.csv out of harm's way, and returns what the instructor must know."""
    if changed := edits(out):
        kept = records.set_aside(out / FILE, out / "grades-edited.csv")
        return (
            f"{FILE} was changed by hand, in {changed}. That is kept as {kept}, and changes no"
            " grade. To make it count, write it in adjustments.csv."
        )
    if (out / FILE).exists() and not (out / AS_WRITTEN).exists():
        shutil.copyfile(out / FILE, out / AS_WRITTEN)
    return ""


def _read(file: Path) -> list[dict[str, str]]:
    table = tables.read(file, lambda header, _: len(set(header) & set(FIRST)), "has no header")
    names = [name or f"column {at}" for at, name in enumerate(table.header.cells)]
    return [dict(zip(names, row.cells, strict=True)) for row in table.rows]


def _filled(row: dict[str, str]) -> dict[str, str]:
    """Leaves out the columns that a spreadsheet rewrites by itself."""
    return {
        name: identifier(cell).replace(",", ".")
        for name, cell in row.items()
        if cell and name not in ("id", "handed_in", "commit")
    }


def _as_version_0_1_wrote(out: Path) -> list[dict[str, str]]:
    return [
        {name: str(record.get(name, "")) for name in FIRST}
        | {test["name"]: str(test["score"]) for test in record.get("tests", [])}
        for record in records.read_all(out)
    ]
