"""Gives a stored report its students' names, its present points, and a link to the class page."""

import json
import re
from pathlib import Path

from mrlab.base.digests import digest
from mrlab.instructor import records
from mrlab.instructor.records import Record

LINK = re.compile(r'<header>(<a id="back".*?</a>)?')
# In JSON, every quote inside a string has a backslash. So no student's text can match these.
TITLE = re.compile(r'\{"title":"(?:[^"\\]|\\.)*","heading":"\d+ of \d+ ')
POINTS = re.compile(r'(\{"name":"([\w-]+)",[^{}\[\]]*?)"score":\d+,"max_score":\d+')


def label(file: Path, title: str, record: Record) -> None:
    """Does nothing if the page says so already. A test that is now off is shown with 0 points."""
    points = {test["name"]: (test["score"], test["max_score"]) for test in record["tests"]}
    stamp = digest([title, str(points)])[:16]
    page = file.read_text(encoding="utf-8")
    link = f'<a id="back" href="../../index.html" data-stamp="{stamp}">The class</a>'
    if link in page:
        return
    name = json.dumps(title).replace("<", "\\u003c")
    heading = f'{{"title":{name},"heading":"{record["score"]} of {record["max_score"]} '

    def rescored(test: re.Match[str]) -> str:
        score, most = points.get(test[2], (0, 0))
        return f'{test[1]}"score":{score},"max_score":{most}'

    page = LINK.sub(f"<header>{link}", page, count=1)
    page = TITLE.sub(lambda _: heading, page, count=1)
    records.save_text(file, POINTS.sub(rescored, page))
