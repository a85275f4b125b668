"""Writes a class's grades.csv and index.html from its records."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from mrlab import scenarios
from mrlab.instructor import records
from mrlab.instructor.records import Record
from mrlab.instructor.students_copy import TEMPLATES


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from taking a cell for a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"\s*[+-][\d.,]*\s*", cell) else cell


def write(out: Path) -> list[Record]:
    everyone = records.read_all(out)
    _write_csv(out / "grades.csv", everyone)
    _write_page(out / "index.html", everyone)
    return everyone


def _write_csv(file: Path, everyone: list[Record]) -> None:
    scores = [{test["name"]: test["score"] for test in r.get("tests", [])} for r in everyone]
    names = [test.name for test in scenarios.ALL if any(test.name in found for found in scores)]
    with file.open("w", newline="", encoding="utf-8") as stream:
        table = csv.writer(stream)
        table.writerow(["student", "score", "max_score", "status", *names])
        for record, own in zip(everyone, scores, strict=True):
            totals = [record.get(column, "") for column in ("score", "max_score", "status")]
            table.writerow([as_text(record["student"]), *totals, *(own.get(n, "") for n in names)])


def _causes(record: Record) -> list[str]:
    return list(dict.fromkeys(test["cause"] for test in record.get("tests", []) if "cause" in test))


def _bars(counts: Iterable[tuple[str, int]], whole: int) -> str:
    return "".join(
        f'<tr><th>{escape(label)}<td class="n">{count}'
        f'<td><meter max="{whole}" value="{count}"></meter>'
        for label, count in counts
    )


def _student_row(record: Record) -> str:
    folder = records.folder_of(record["student"])
    page = folder / ("report.html" if "score" in record else "output.txt")
    score = f"{record['score']} of {record['max_score']}" if "score" in record else ""
    return (
        f'<tr><th><a href="{page}">{escape(record["student"])}</a><td class="n">{escape(score)}'
        f"<td>{escape(record['status'])}<td>{escape(', '.join(_causes(record)))}"
    )


def _write_page(file: Path, everyone: list[Record]) -> None:
    graded = [record for record in everyone if "score" in record]
    shares = [100 * record["score"] / max(record["max_score"], 1) for record in graded]
    tenths = Counter(int(share // 10) for share in shares)
    spread = [
        (f"{10 * n} to {10 * n + 9}%" if n < 10 else "100%", tenths[n]) for n in range(10, -1, -1)
    ]
    causes = Counter(cause for record in graded for cause in _causes(record))
    heading = f"{len(graded)} of {len(everyone)} students have a grade."
    if graded:
        heading += f" The median is {statistics.median(shares):.0f}%."
    page = Template((TEMPLATES / "class.html").read_text()).substitute(
        heading=heading,
        spread=_bars(spread, len(graded)),
        causes=_bars(causes.most_common(11), len(graded)),
        students="\n".join(map(_student_row, everyone)),
    )
    file.write_text(page, encoding="utf-8")
