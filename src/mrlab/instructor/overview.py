"""Writes what an instructor reads: grades.csv, the class page, and the name on each report."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from mrlab import scenarios
from mrlab.base.causes import Cause
from mrlab.base.text import plural, shorten
from mrlab.instructor import course, grades, grades_file, records, report_page
from mrlab.instructor.grades import Grade, Sheet, Work
from mrlab.instructor.records import Record
from mrlab.instructor.tables import written
from mrlab.report.console import say

TEMPLATE = Path(__file__).parent / "templates" / "class.html"
STATUSES = {
    "needs-review": "A person must look. There is no score.",
    "grader-error": "The fault is the grader's or the machine's. There is no score.",
    "not-graded": "The run was stopped first. Run it again.",
    "missing": "Nothing was handed in. There is no score.",
    "passed": "Every test passed.",
    "failed": "At least one test failed.",
    "by-hand": "The score comes from adjustments.csv alone.",
    "refused": "An earlier version of the kit could not read it, and gave it 0.",
}
MOST_BARS = 10


def write(out: Path) -> Sheet:
    sheet = grades.of_class(out)
    if kept := grades_file.keep_edits(out):
        say(kept, "bold yellow")
    grades_file.write(out, sheet.grades)
    authors: defaultdict[Work, list[str]] = defaultdict(list)
    for grade in sheet.grades:
        if grade.work and "score" in grade.record:
            authors[grade.work].append(grade.person.name)
    for work, names in authors.items():
        if (report := out / records.folder_of(work.name) / "report.html").exists():
            report_page.label(report, " and ".join(names), work.record)
    records.save_text(out / "index.html", _page(out, sheet, [work.record for work in authors]))
    return sheet


def _page(out: Path, sheet: Sheet, results: list[Record]) -> str:
    shares = [100 * g.score / g.max_score for g in sheet.grades if g.score is not None]
    tenths = Counter(min(10, int(share // 10)) for share in shares)
    spread = [
        (f"{10 * n} to {10 * n + 9}%" if n < 10 else "100%", "", tenths[n])
        for n in range(10, -1, -1)
    ]
    heading = f"{len(shares)} of {len(sheet.grades)} students have a grade."
    if shares:
        heading += f" The median is {statistics.median(shares):.0f}%."
    summaries = {test.name: test.summary for test in scenarios.with_challenges()}
    # Work that does not build or is not finished fails every test, and says nothing about any.
    ran = [r for r in results if not set(_causes(r)) & {"refused", "compile-error", "stub"}]
    failed = Counter(t["name"] for r in ran for t in r["tests"] if t["status"] == "failed")
    tests = [(name, summaries.get(name, ""), n) for name, n in failed.most_common(MOST_BARS)]
    causes = Counter(cause for record in results for cause in _causes(record))
    statuses = Counter(grade.status for grade in sheet.grades)
    stored = out / grades.COURSE
    name = course.load(stored, check_pages=False).name if stored.exists() else ""
    return Template(TEMPLATE.read_text(encoding="utf-8")).substitute(
        title=escape(f"{name}: results" if name else "The class's results"),
        heading=heading,
        warnings="".join(f'<p class="warning">{escape(text)}' for text in sheet.warnings),
        statuses=_bars(
            [(name, text, statuses[name]) for name, text in STATUSES.items() if statuses[name]],
            len(sheet.grades),
        ),
        spread=_bars(spread, len(shares)),
        ran=plural(len(ran), "submission"),
        tests=_bars(tests, len(ran)),
        causes=_bars([(c, _explain(c, results), n) for c, n in causes.most_common()], len(results)),
        figures=_figures(sheet.grades),
        students="\n".join(_row(out, grade) for grade in sorted(sheet.grades, key=_place)),
    )


def _figures(all_grades: Iterable[Grade]) -> str:
    """A table for each figure of the challenges, with the best students that passed its test."""
    ranks: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for grade in all_grades:
        for test in grade.record.get("tests", []):
            for figure in test.get("figures", []) if test["status"] == "passed" else ():
                title = (
                    f"<h2>{escape(figure['name'])} ({escape(figure['unit'])})</h2><small>At most"
                )
                title += (
                    f" {figure['bound']:,g}. The model answer has {figure['model']:,g}.</small>"
                )
                ranks[title].append((figure["value"], grade.person.name))
    return "".join(
        f"<section>{title}<table>"
        + "".join(
            f'<tr><th>{escape(name)}<td class="n">{value:,g}'
            for value, name in sorted(rows)[:MOST_BARS]
        )
        + "</table></section>"
        for title, rows in ranks.items()
    )


def _place(grade: Grade) -> tuple[int, float, str]:
    """First whatever waits for the instructor, then by score from the lowest."""
    if grade.score is None:
        return list(STATUSES).index(grade.status), 0, grade.person.name.casefold()
    return len(STATUSES), grade.score, grade.person.name.casefold()


def _causes(record: Record) -> list[str]:
    return list(dict.fromkeys(test["cause"] for test in record.get("tests", []) if "cause" in test))


def _explain(label: str, results: list[Record]) -> str:
    """The rule, what one student was told about it, and the question that leads to the bug."""
    failures = (test for record in results for test in record["tests"] if "cause" in test)
    seen = next(test for test in failures if test["cause"] == label).get("message", "")
    example = shorten(seen.partition("\n")[0], 240)
    parts = [f"For example: {example}"] if example else []
    for cause in Cause:
        if cause.label == label and cause.rule:
            parts = [f"It breaks rule {cause.rule}.", *parts, f"Ask: {cause.question}"]
    return " ".join(parts)


def _bars(counts: Iterable[tuple[str, str, int]], whole: int) -> str:
    rows = [
        f'<tr><th>{escape(label)}<small>{escape(text)}</small><td class="n">{count}'
        f'<td><meter max="{whole}" value="{count}"></meter>'
        for label, text, count in counts
    ]
    return "".join(rows) or "<tr><td>None."


def _row(out: Path, grade: Grade) -> str:
    name = escape(grade.person.name)
    if grade.work:
        folder = records.folder_of(grade.work.name)
        if pages := [p for p in ("report.html", "output.txt") if (out / folder / p).exists()]:
            name = f'<a href="{folder / pages[0]}">{name}</a>'
    details = [*grade.notes, grade.comment]
    if grade.days_late:
        details.append(f"{plural(int(grade.days_late), 'day')} late.")
    if grade.score is not None and grade.score != grade.record.get("score", grade.score):
        details.append(f"The tests gave {grade.record['score']}.")
    details.append(", ".join(_causes(grade.record)))
    score = "" if grade.score is None else f"{written(grade.score)} of {grade.max_score}"
    return (
        f'<tr class="{grade.status}"><th>{name}<small>{escape(grade.person.id)}</small>'
        f'<td class="n">{score}<td class="status">{grade.status}'
        f'<td class="details">{escape(" ".join(filter(None, details)))}'
    )
