"""What a student may be given back. Of the private tests, it has only the sum of their points.

A test is shown only if it is one of the kit's own. So a private test stays private even after it
has been renamed or deleted.
"""

import json
import re
from pathlib import Path

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.text import plural, printable
from mrlab.instructor.grades import Grade
from mrlab.instructor.records import Record
from mrlab.instructor.tables import written

DATA = re.compile(r'(?<=<script type="application/json" id="data">).*?(?=</script>)', re.DOTALL)
WAY_BACK = re.compile(r'<a id="back".*?</a>')
PUBLIC = {test.name: test for test in scenarios.PUBLIC}


def letter(grade: Grade, course: str) -> str:
    """For one student alone: it has their own adjustments, and the comments on them."""
    assert grade.score is not None
    lines = [course, grade.person.name, ""]
    lines.append(f"Your grade: {written(grade.score)} of {grade.max_score}")
    if (by_hand := grade.total("score")) is not None:
        lines.append(f"Score given by your instructor, in place of the tests': {written(by_hand)}")
    if grade.late_penalty:
        days = plural(round(grade.days_late), "day")
        lines.append(f"Late by {days}: -{written(grade.late_penalty)}")
    if points := grade.total("points"):
        lines.append(f"Changed by your instructor: {'+' if points > 0 else ''}{written(points)}")
    if grade.comment:
        lines.append(f"Comment: {grade.comment}")
    return printable("\n".join(lines).strip()) + "\n\n" + of_the_tests(grade.record)


def of_the_tests(record: Record) -> str:
    """The same for all who share a submission."""
    if "score" not in record:
        return ""
    tests = [test for test in record["tests"] if test["name"] in PUBLIC]
    lines = [f"The tests: {record['score']} of {record['max_score']}, with --seed {record['seed']}"]
    for test in tests:
        lines.append(f"  {test['name']:26} {test['status']:8} {_points(test)}")
    if others := [test for test in record["tests"] if test["name"] not in PUBLIC]:
        together = {key: sum(test[key] for test in others) for key in ("score", "max_score")}
        if together["max_score"]:
            lines.append(f"  {'other tests':35} {_points(together)}")
    told = set()
    for test in tests:
        # Work that does not build fails every test, with the same long message.
        if test["status"] == "failed" and test["message"] not in told:
            told.add(test["message"])
            again = f"{test['name']} --seed {record['seed']}"
            again = f"--replay {test['replay']}" if test.get("replay") else again
            lines += ["", f"{test['name']}: {PUBLIC[test['name']].summary}", test["message"]]
            lines += [*test.get("events", []), f"Again: ./test-mr.sh {again}"]
    return printable("\n".join(lines).expandtabs()) + "\n"


def timeline(stored: Path, title: str, record: Record) -> str:
    """The stored report, without the private tests and without its link to the class."""
    page = stored.read_text(encoding="utf-8")
    try:
        data = json.loads("".join(DATA.findall(page)))
        shown = {test["name"]: test for test in data["tests"]}
    except (ValueError, KeyError, TypeError) as error:
        raise GraderError(
            f"{stored} is damaged: remove result.json beside it, and grade again"
        ) from error
    tests = [
        shown[test["name"]] | {key: test[key] for key in ("score", "max_score")}
        for test in record["tests"]
        if test["name"] in PUBLIC and test["name"] in shown
    ]
    together = {key: sum(test[key] for test in tests) for key in ("score", "max_score")}
    heading = f"{_points(together)} points in these tests, with seed {record['seed']}"
    safe = json.dumps({"title": title, "heading": heading, "tests": tests}, separators=(",", ":"))
    page = DATA.sub(lambda _: safe.replace("<", "\\u003c"), page)
    return WAY_BACK.sub("", page, count=1) if tests else ""


def _points(test: Record) -> str:
    return f"{test['score']} of {test['max_score']}"
