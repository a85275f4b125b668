"""Gives a stored report its students' names, its present points, and a link to the class page.

A report has about a megabyte, too much to write again for a whole class when only points change.
So each value is followed by spare spaces, and the next value is written over both.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from mrlab.base.digests import digest
from mrlab.instructor.records import Record

LINK = re.compile(rb'<header>(<a id="back".*?</a> *)?')
# In JSON, every quote inside a string has a backslash. So no student's text can match these.
TITLE = re.compile(rb'\{"title":"(?:[^"\\]|\\.)*","heading":"\d+ of \d+ ([^"]*)" *')
POINTS = re.compile(rb'\{"name":"([^"\\]+)",[^{}\[\]]*?("score":\d+,"max_score":\d+ *)')
SPARE = b" " * 8
HEAD = 1 << 15  # The link stands within this many bytes of the start.


def label(file: Path, title: str, record: Record) -> None:
    """Does nothing if the page says so already. A test that is now off is shown with 0 points."""
    points = {test["name"]: (test["score"], test["max_score"]) for test in record["tests"]}
    stamp = digest([title, str(points)])[:16]
    link = f'<header><a id="back" href="../../index.html" data-stamp="{stamp}">The class</a>'
    with file.open("rb") as stream:
        page = stream.read(HEAD)
        if link.encode() in page:
            return
        page += stream.read()
    changes = list(_changes(page, title, points))
    if found := LINK.search(page):  # Last, so that a run which is killed before it does all again.
        changes.append((*found.span(), link.encode()))

    if all(len(new) <= end - start for start, end, new in changes):
        with file.open("r+b", buffering=0) as raw:
            for start, end, new in changes:
                raw.seek(start)
                raw.write(new.ljust(end - start))
    else:
        longer = bytearray(page)
        for start, end, new in sorted(changes, reverse=True):
            longer[start:end] = new + SPARE
        file.with_suffix(".partial").write_bytes(longer)
        file.with_suffix(".partial").replace(file)


def _changes(
    page: bytes, title: str, points: dict[str, tuple[int, int]]
) -> Iterator[tuple[int, int, bytes]]:
    """Yields where each value starts and ends, and what must stand there."""
    if found := TITLE.search(page):
        name = json.dumps(title).replace("<", "\\u003c")
        score, most = map(sum, zip(*points.values(), strict=True))
        heading = f'{{"title":{name},"heading":"{score} of {most} {found[1].decode()}"'
        yield *found.span(), heading.encode()
    for test in POINTS.finditer(page):
        new = b'"score":%d,"max_score":%d' % points.get(test[1].decode(), (0, 0))
        yield *test.span(2), new
